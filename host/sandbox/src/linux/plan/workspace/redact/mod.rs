//! What can be shown of a file that holds secrets among other settings.

mod packages;
mod variables;

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub(super) use self::packages::without_login;
use self::packages::without_logins;
use self::variables::without_values;
use crate::patterns::PACKAGE_SETTINGS;

/// A larger file is hidden whole.
const MAX_BYTES: u64 = 1 << 20;

const STAND_IN: &str = "********";

/// How much of a file is hidden.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Redaction {
    Whole,
    /// Comments, and each variable's value unless it is plainly harmless.
    Values,
    /// Logins and tokens.
    Logins,
    /// All of an agent's settings but the files of instructions that they name.
    Settings,
}

impl Redaction {
    /// For a path that may hold secrets. None if it has been read, and holds none.
    pub fn of(path: &Path) -> Option<Self> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.ends_with(".pem")
            && read(path)
                .is_some_and(|text| text.contains("-----BEGIN ") && !text.contains("PRIVATE KEY"))
        {
            return None;
        }
        if !PACKAGE_SETTINGS.contains(&&*name) {
            let has_variables =
                name.starts_with(".env") || name.ends_with(".env") || name.starts_with(".dev.vars");
            return Some(if has_variables { Self::Values } else { Self::Whole });
        }
        read(path).is_none_or(|text| without_logins(&text) != text).then_some(Self::Logins)
    }

    /// What is shown of a file, if anything. It is no longer than the file.
    pub fn shown(self, path: &Path) -> Option<String> {
        match self {
            Self::Whole => None,
            Self::Values => read(path).map(|text| without_values(&text)),
            Self::Logins => read(path).map(|text| without_logins(&text)),
            Self::Settings => only_instructions(&read(path)?),
        }
    }
}

fn read(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|it| it.is_file() && it.len() <= MAX_BYTES)?;
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(MAX_BYTES).read_to_end(&mut bytes).ok()?;
    Some(encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n"))
}

fn lists(words: &str, word: &str) -> bool {
    words.split_ascii_whitespace().any(|listed| listed.eq_ignore_ascii_case(word))
}

/// An entry with braces would be filled in from the environment, and an address would be fetched.
fn only_instructions(text: &str) -> Option<String> {
    let settings: serde_json::Value = serde_json::from_str(text).ok()?;
    let named = settings["instructions"].as_array()?.iter().filter_map(|it| it.as_str());
    let files: Vec<_> = named.filter(|it| !it.contains(['{', ':'])).collect();
    Some(serde_json::json!({"instructions": files}).to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agents_settings_show_only_the_files_of_instructions() {
        let settings =
            r#"{"mcp": {"a": 1}, "instructions": ["docs/*.md", "https://a.example", "{env:A}"]}"#;
        assert_eq!(only_instructions(settings).unwrap(), r#"{"instructions":["docs/*.md"]}"#);
    }

    #[test]
    fn a_secret_is_found_whatever_ends_the_lines() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join(".npmrc");
        for end in ["\n", "\r\n", "\r"] {
            std::fs::write(&file, format!("\u{feff}fund=false{end}_auth=abc{end}")).unwrap();
            assert_eq!(
                Redaction::of(&file).and_then(|it| it.shown(&file)).unwrap(),
                "fund=false\n"
            );
        }
    }
}
