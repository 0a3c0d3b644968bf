//! The configuration that a git command is given on its own line.

use checkrein_sdk::shell::Word;

/// Settings from `-c`, `--config-env` and the `GIT_CONFIG_` variables.
#[derive(Default)]
pub struct Settings {
    /// Each key in lower case, with its value.
    entries: Vec<(String, Word)>,
    open: bool,
}

impl Settings {
    pub fn from_environment(assignments: &[(String, Word)]) -> Self {
        let mut settings = Self::default();
        for (name, key) in assignments {
            settings.open |= name == "GIT_CONFIG_PARAMETERS";
            let Some(index) = name.strip_prefix("GIT_CONFIG_KEY_") else { continue };
            let value = assignments
                .iter()
                .rfind(|(name, _)| name.strip_prefix("GIT_CONFIG_VALUE_") == Some(index));
            let (text, known) = value.map_or(("", false), |(_, value)| (&value.text, value.known));
            settings.add(&Word {
                text: format!("{}={text}", key.text),
                known: key.known && known,
                glob: false,
            });
        }
        settings
    }

    /// Adds `key=value`. A key alone means true.
    pub fn add(&mut self, setting: &Word) {
        let (key, value) = setting.text.split_once('=').unwrap_or((&setting.text, "true"));
        self.open |= !setting.known && key.contains(['$', '`']);
        self.entries.push((key.to_lowercase(), Word { text: value.into(), ..*setting }));
    }

    /// Whether there may be settings besides those that are known.
    pub fn is_open(&self) -> bool {
        self.open
    }

    pub fn alias(&self, name: &str) -> Option<&Word> {
        self.values("alias", &name.to_lowercase()).next_back()
    }

    /// The values of `section.name` and of any `section.SUBSECTION.name`.
    pub fn values<'a>(
        &'a self,
        section: &str,
        name: &str,
    ) -> impl DoubleEndedIterator<Item = &'a Word> + use<'a> {
        let (start, end) = (format!("{section}."), format!(".{name}"));
        let fits = move |key: &str| key.starts_with(&start) && key.ends_with(&end);
        self.entries.iter().filter(move |(key, _)| fits(key)).map(|(_, value)| value)
    }

    pub fn is_on(&self, section: &str, name: &str) -> bool {
        self.values(section, name)
            .any(|value| !matches!(&*value.text.to_lowercase(), "false" | "no" | "off" | "0" | ""))
    }
}

/// The words of git that an alias stands for, if they are plain.
pub fn alias_words(alias: &Word) -> Option<Vec<Word>> {
    if !alias.known || alias.text.contains(|letter| "\"'\\$`;&|<>(){}*?[\n".contains(letter)) {
        return None;
    }
    let words = match alias.text.strip_prefix('!') {
        Some(shell) => shell.trim_start().strip_prefix("git ")?,
        None => &alias.text,
    };
    Some(words.split_whitespace().map(Word::literal).collect())
}
