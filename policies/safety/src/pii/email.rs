//! Email addresses.

/// Local parts that name no person.
const IMPERSONAL: &[&str] = &["git", "noreply", "no-reply"];

pub fn occurs_in(text: &str) -> bool {
    text.match_indices('@').any(|(at, _)| is_address(&text[..at], &text[at + 1..]))
}

/// Whether the text on the two sides of an `@` makes an address.
fn is_address(left: &str, right: &str) -> bool {
    let before = left.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "._%+-".contains(c));
    let after = right.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || ".-".contains(c));
    let local = left[before.len()..].trim_start_matches(['.', '+', '-']);
    let domain = &right[..right.len() - after.len()];

    let is_login = before.ends_with("://") || after.starts_with(":/") || after.starts_with(":~");
    !local.is_empty()
        && !is_login
        && !IMPERSONAL.iter().any(|name| local.eq_ignore_ascii_case(name))
        && is_domain(domain)
}

fn is_domain(domain: &str) -> bool {
    let Some((first, rest)) = domain.split_once('.') else {
        return false;
    };
    let is_scaled_image = matches!(first.as_bytes(), [b'1'..=b'4', b'x']);
    // Any later label may be the last, since prose can go on with a dot or a dash.
    let ends_domain = |label: &str| {
        let word = label.split('-').next().unwrap_or_default();
        word.len() >= 2 && word.bytes().all(|b| b.is_ascii_alphabetic())
    };
    !first.is_empty() && !is_scaled_image && rest.split('.').any(ends_domain)
}
