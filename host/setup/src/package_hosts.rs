//! The hosts from which a project gets its packages, as its own files name them. They are only ever proposed, since a
//! project is not trusted.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use checkrein_config::read_bounded;
use checkrein_model::{Destination, decode, http_url, is_loopback};
use fast_glob::glob_match;
use ignore::WalkBuilder;

const MAX_DEPTH: usize = 4;
const MAX_ENTRIES: usize = 100_000;
const MAX_FILE_BYTES: usize = 64 << 20;

/// Globs of files' names, each with the keys on whose lines a package's address stands. Other lines name home pages.
const SOURCES: [(&str, &[&str]); 11] = [
    ("{package-lock.json,npm-shrinkwrap.json,yarn.lock}", &["resolved"]),
    ("pnpm-lock.yaml", &["tarball"]),
    ("{.npmrc,.yarnrc,.yarnrc.yml,bunfig.toml}", &["registry", "npmRegistryServer"]),
    (
        "{uv.lock,poetry.lock,pdm.lock,pylock.toml,Pipfile,Pipfile.lock,uv.toml}",
        &["url", "registry", "git"],
    ),
    ("pyproject.toml", &["url"]),
    ("{requirements*.txt,constraints*.txt,pip.conf}", &["index-url", "find-links", "-i"]),
    // A `registry+` source names a git index, which Cargo no longer fetches.
    ("Cargo.lock", &["sparse+", "git+"]),
    ("config.toml", &["sparse+"]),
    ("Gemfile.lock", &["remote"]),
    ("{NuGet,nuget}.{c,C}onfig", &["value"]),
    ("{gradle,maven}-wrapper.properties", &["distributionUrl"]),
];

/// Each host, as an entry of `downloads`, with the names of the files that give it.
pub type PackageHosts = BTreeMap<String, BTreeSet<String>>;

/// Looks through a project's folder. It follows no link, and skips what git ignores and what cannot be read.
pub fn package_hosts(folder: &Path) -> PackageHosts {
    let mut walk = WalkBuilder::new(folder);
    walk.hidden(false).max_depth(Some(MAX_DEPTH)).filter_entry(|it| {
        ![".git", "node_modules", ".venv"].iter().any(|name| it.file_name() == *name)
    });
    let is_home = std::env::home_dir().is_some_and(|home| home.starts_with(folder));
    let files = walk
        .build()
        .take(if is_home { 0 } else { MAX_ENTRIES })
        .flatten()
        .filter(|it| it.file_type().is_some_and(|kind| kind.is_file()));
    let mut hosts = PackageHosts::new();
    for file in files {
        let name = file.file_name().to_string_lossy();
        let Some((_, keys)) = SOURCES.iter().find(|(glob, _)| glob_match(glob, name.as_bytes()))
        else {
            continue;
        };
        let bytes = read_bounded(file.path(), MAX_FILE_BYTES).unwrap_or_default();
        for host in decode(&bytes)
            .iter()
            .flat_map(|text| text.lines())
            .flat_map(|line| hosts_in(line, keys))
        {
            hosts.entry(host).or_default().insert(name.clone().into_owned());
        }
    }
    hosts
}

fn hosts_in(line: &str, keys: &[&str]) -> Vec<String> {
    let line = line.trim().replace("\\:", ":");
    let named = line.match_indices("http").filter(|(at, _)| {
        let before =
            line[..*at].trim_end_matches("git+").trim_end_matches([' ', '\t', '"', '\'', ':', '=']);
        !line.starts_with(['#', ';'])
            && keys.iter().any(|key| before.ends_with(key) || line[..*at].ends_with(key))
    });
    let host = |(at, _): (usize, _)| {
        let url = http_url(line[at..].split([' ', '"', '\'', ',', '}']).next()?)
            .filter(|url| !is_loopback(url))?;
        let host = url.domain().and_then(Destination::canonical)?;
        Some(url.port().map_or(host.clone(), |port| format!("{host}:{port}")))
    };
    named.filter_map(host).collect()
}

/// The block that opens the hosts for downloads, if there are any.
pub fn network_proposal(hosts: &PackageHosts) -> Option<String> {
    let entries = hosts.iter().map(|(host, files)| {
        format!(
            "\n        - {host:?} # {}",
            checkrein_model::escape_line(&Vec::from_iter(files.iter().cloned()).join(", "))
        )
    });
    let block = "agent:\n  sandbox:\n    network:\n      mode: governed\n      downloads:";
    (!hosts.is_empty()).then(|| block.to_owned() + &String::from_iter(entries))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hosts_come_from_where_packages_do_however_the_files_were_saved() {
        let files = [
            (
                "package-lock.json",
                "\"resolved\": \"https://NPM.example/a.tgz\",\n\"url\": \"https://funding.example\"\n",
            ),
            (
                "web/.npmrc",
                "@a:registry=https://me:pw@scoped.example:8443/\n# registry=https://old.example\n",
            ),
            (
                "uv.lock",
                "source = { registry = \"https://index.example/simple\" }\nsdist = { url = \"https://files.example/a\" }\n",
            ),
            (
                "requirements-dev.txt",
                "--extra-index-url https://extra.example/simple\n-i http://localhost:3141\n",
            ),
            (
                "Cargo.lock",
                "source = \"registry+https://old-index.example/a\"\nsource = \"git+https://git.example/a#1\"\n",
            ),
            ("node_modules/a/yarn.lock", "resolved \"https://inner.example/a\"\n"),
        ];
        let saves: [fn(&str) -> Vec<u8>; 3] = [
            |text| text.into(),
            |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
            |text| {
                "\u{feff}"
                    .encode_utf16()
                    .chain(text.encode_utf16())
                    .flat_map(u16::to_le_bytes)
                    .collect()
            },
        ];
        for save in saves {
            let folder = tempfile::tempdir().unwrap();
            for (name, text) in files {
                let path = folder.path().join(name);
                std::fs::create_dir_all(path.parent().unwrap()).unwrap();
                std::fs::write(path, save(text)).unwrap();
            }
            let found = Vec::from_iter(package_hosts(folder.path()).into_keys()).join(" ");
            assert_eq!(
                found,
                "extra.example files.example git.example index.example npm.example scoped.example:8443"
            );
        }
    }
}
