//! Matching the names of tools, hosts and variables.

/// Whether a configured name means this tool: the whole name, or what follows an MCP server's `__`.
pub fn names_tool(name: &str, tool: &str) -> bool {
    tool.strip_suffix(name).is_some_and(|server| server.is_empty() || server.ends_with("__"))
}

/// The words of a name or an address, in lower case: `prodDb-1` gives `prod` and `db`.
pub fn words_of(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for c in text.chars() {
        if previous.is_ascii_lowercase() && c.is_ascii_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_ascii_alphabetic() { c.to_ascii_lowercase() } else { ' ' });
        previous = c;
    }
    spaced.split_whitespace().map(String::from).collect()
}

/// Whether one of `words` is a word of `text`.
pub fn has_word(text: &str, words: &[&str]) -> bool {
    words_of(text).iter().any(|word| words.contains(&word.as_str()))
}
