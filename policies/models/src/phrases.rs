//! Finding phrases in a message. In a list, `|` parts the entries, and a `*` stands for any ending.

/// Lower-case words with one space between them. Chinese and Japanese are written without spaces,
/// so each of their characters is a word.
pub fn normalised(text: &str) -> String {
    let mut spaced = String::new();
    for c in text.chars().flat_map(char::to_lowercase) {
        match c {
            '\u{3040}'..='\u{9fff}' => spaced.extend([' ', c, ' ']),
            _ if c.is_alphanumeric() || c == '_' => spaced.push(c),
            _ => spaced.push(' '),
        }
    }
    spaced.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether the normalised words hold the entry.
pub fn has(words: &str, entry: &str) -> bool {
    let end = if entry.ends_with('*') { "" } else { " " };
    format!(" {words} ").contains(&format!(" {}{end}", normalised(entry)))
}

/// Whether they hold an entry of the list.
pub fn has_one(words: &str, list: &str) -> bool {
    list.split('|').any(|entry| has(words, entry))
}

/// The words after `entry`, if they begin with it.
pub fn after<'a>(words: &'a str, entry: &str) -> Option<&'a str> {
    let rest = words.strip_prefix(&normalised(entry))?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix(' ') }
}

/// The words after the first entry of the list that they begin with.
pub fn after_one<'a>(words: &'a str, list: &str) -> Option<&'a str> {
    list.split('|').find_map(|entry| after(words, entry))
}

/// The words from the first that begins no entry of the lists.
pub fn after_all<'a>(mut words: &'a str, lists: &[&str]) -> &'a str {
    while let Some(rest) = lists.iter().find_map(|list| after_one(words, list)) {
        words = rest;
    }
    words
}
