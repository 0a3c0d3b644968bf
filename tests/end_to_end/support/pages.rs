//! Reading the manual's pages.

/// The fenced blocks of a page, each with its language.
pub fn blocks(text: &str) -> Vec<(&str, &str)> {
    text.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap()).collect()
}
