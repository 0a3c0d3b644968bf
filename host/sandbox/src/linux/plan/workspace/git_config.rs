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
    let mut is_continued = false;
    let clean = |line: &str| {
        // A setting may share a line with its section's heading, or be commented out.
        let start = line.to_ascii_lowercase().find("extraheader").filter(|_| !is_continued);
        let before = start.map(|at| line[..at].trim_end_matches([' ', '\t', '#', ';']));
        let heading = before.filter(|it| it.is_empty() || it.ends_with(']'));
        let Some(kept) = heading.or(is_continued.then_some("")) else { return without_login(line) };
        is_continued = line.trim_end().ends_with('\\');
        if kept.is_empty() { String::new() } else { without_login(kept) + "\n" }
    };
    Some(config.split_inclusive('\n').map(clean).collect()).filter(|cleaned| cleaned != config)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_credential_is_removed_wherever_git_would_read_it() {
        assert_eq!(
            without_credentials("[branch \"extraheader\"]\n\tremote = git@a.example:b\n"),
            None
        );
        for (written, shown) in [
            ("[http]\n\textraHeader = A: x\n\tproxy = p\n", "[http]\n\tproxy = p\n"),
            ("[http] extraheader = A: x\n", "[http]\n"),
            ("# extraheader = A: x\n", ""),
            ("extraheader = A: \\\n x\nproxy = p\n", "proxy = p\n"),
            (
                "[url \"https://u@a.example/\"] insteadOf = https://u:p@b.example/\n",
                "[url \"https://a.example/\"] insteadOf = https://b.example/\n",
            ),
        ] {
            assert_eq!(without_credentials(written).unwrap(), shown);
        }
    }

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
