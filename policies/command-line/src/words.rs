//! Searching and respelling the words of a command.

use checkrein_sdk::shell::Word;

/// Whether `name` is in a list that is parted by spaces.
pub fn is_among(name: &str, list: &str) -> bool {
    // Splitting text at a `char` sets up a search for each word, which takes several times as long.
    list.as_bytes().split(|byte| *byte == b' ').any(|listed| listed == name.as_bytes())
}

/// The words as one text.
pub fn joined(words: &[Word]) -> String {
    words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
}

/// Whether one of `words` stands in the text as a whole word.
pub fn mentions(text: &str, words: &[&str]) -> bool {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .any(|word| words.contains(&word))
}

/// Whether a word begins with an expansion, and so may turn out to be an option.
pub fn may_be_option(word: &Word) -> bool {
    !word.known
        && !word.text.starts_with(|letter: char| letter.is_alphanumeric() || "/.~".contains(letter))
}

/// Writes out each abbreviated long option as the first of `names` that it begins.
pub fn unabbreviated(args: &[Word], names: &[&str]) -> Vec<Word> {
    let expand = |arg: &Word| {
        let (given, value) = arg.text.split_at(arg.text.find('=').unwrap_or(arg.text.len()));
        let name = names.iter().find(|name| given.len() > 2 && name.starts_with(given));
        Word { text: format!("{}{value}", name.unwrap_or(&given)), ..*arg }
    };
    args.iter().map(expand).collect()
}
