//! The little that the sandbox reads of git's configuration. A line that is not a plain setting
//! is taken for one that could run a program.

use super::redact::without_login;

/// What `git init`, `git clone` and naming an author write.
const HARMLESS: &[(&str, &[&str])] = &[
    (
        "core",
        &[
            "bare",
            "filemode",
            "ignorecase",
            "logallrefupdates",
            "precomposeunicode",
            "repositoryformatversion",
            "symlinks",
        ],
    ),
    ("remote", &["url", "fetch", "tagopt"]),
    ("branch", &["remote", "merge"]),
    ("user", &["name", "email"]),
    ("extensions", &["objectformat", "refstorage"]),
];

/// Each line that is not a section's heading, with its section, key and value. Names are in lower case.
fn settings(config: &str) -> impl Iterator<Item = (String, String, &str)> {
    let mut section = String::new();
    config.lines().map(str::trim).filter(|line| !line.is_empty()).filter_map(move |line| {
        let heading = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        if let Some(heading) = heading.filter(|it| !it.contains(']')) {
            section = heading.split([' ', '.']).next().unwrap_or_default().to_ascii_lowercase();
            return None;
        }
        let (key, value) = line.split_once('=').unwrap_or((line, ""));
        Some((section.clone(), key.trim().to_ascii_lowercase(), value.trim()))
    })
}

/// Whether every setting is known to name no program.
pub(super) fn runs_nothing(config: &str) -> bool {
    settings(config).all(|(section, key, value)| {
        let is_listed = |(own, keys): &(&str, &[&str])| *own == section && keys.contains(&&*key);
        HARMLESS.iter().any(is_listed) && !value.ends_with('\\') && !value.contains("::")
    })
}

/// The configuration without the logins in its web addresses and its extra headers, if it has any.
pub(super) fn without_credentials(config: &str) -> Option<String> {
    let clean = |line: &str| {
        if line.trim_start().to_ascii_lowercase().starts_with("extraheader") {
            return String::new();
        }
        without_login(line)
    };
    Some(config.split_inclusive('\n').map(clean).collect()).filter(|cleaned| cleaned != config)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_known_settings_run_nothing() {
        let cloned = "[core]\n\tbare = false\n[remote \"origin\"]\n\turl = https://a.example/b\n";
        assert!(runs_nothing(cloned));
        for more in [
            "[core]\nfsmonitor = x",
            "[core] pager = x",
            "[core] pager = x]",
            "[include]\npath = x",
            "[remote \"a\"]\nurl = ext::x",
            "[user]\nname = a\\\n[core]\nbare = x",
        ] {
            assert!(!runs_nothing(&format!("{cloned}{more}")), "{more}");
        }
    }
}
