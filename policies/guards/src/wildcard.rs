//! Patterns with `*` and `?`.

/// Whether all of `text` fits `pattern`, where `*` is any run of characters and `?` is any one.
pub fn matches(pattern: &str, text: &str) -> bool {
    let text: Vec<char> = text.chars().collect();
    // `fits[n]`: whether the pattern so far fits the first `n` characters.
    let mut fits = vec![false; text.len() + 1];
    fits[0] = true;
    for wanted in pattern.chars() {
        if wanted == '*' {
            for end in 1..fits.len() {
                fits[end] |= fits[end - 1];
            }
        } else {
            for end in (1..fits.len()).rev() {
                fits[end] = fits[end - 1] && (wanted == '?' || wanted == text[end - 1]);
            }
            fits[0] = false;
        }
    }
    fits[text.len()]
}
