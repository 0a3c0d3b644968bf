//! Email addresses.

use std::ops::Range;

use crate::Kind;
use crate::context::{Context, Cue, is_escape};

/// Local parts that name no person.
const IMPERSONAL: &[&str] = &["git", "noreply", "no-reply"];

/// The longer top-level domains that mark an address with no other sign of one.
const DOMAINS: &str = "com org net edu gov mil int info biz name pro dev app xyz tech online site \
    cloud email shop store blog club live mobi asia eus cat coop aero museum travel agency \
    company digital solutions systems network studio design group team world space website \
    academy consulting ninja example test invalid local internal corp lan";

/// Pairs of letters that end a file's name or a field's more often than a domain.
const NOT_COUNTRIES: &[&str] = &["js", "ts", "md", "py", "rb", "gz", "db"];

pub fn occurs_in(text: &str) -> bool {
    candidates(text).next().is_some()
}

pub fn scan(text: &str, found: &mut dyn FnMut(Kind, Range<usize>)) {
    for (at, span) in candidates(text) {
        let domain = &text[at + 1..span.end];
        // Prose can go on with a dot or a dash, so the address ends at its last known label.
        let ends = domain.rmatch_indices(['.', '-']).map(|(end, _)| end).take(3);
        let known = std::iter::once(domain.len()).chain(ends).find(|end| is_known(&domain[..*end]));
        let span = span.start..known.map_or(span.end, |end| at + 1 + end);
        let context = Context::of(text, &span);
        let is_marked = context.is_beside(Cue::Mail)
            || context.before.ends_with('<') && context.after.starts_with('>');
        let in_url = context.before.rsplit_once("://").is_some_and(|(_, authority)| {
            !authority.contains(|c: char| c.is_whitespace() || "/?\",".contains(c))
        });
        // SSH names its algorithms like addresses.
        let is_name = context.after.starts_with(['(', '_'])
            || matches!(domain, "openssh.com" | "ssh.com" | "libssh.org")
                && text[span.start..at].contains('-');
        if (known.is_some() || is_marked) && !in_url && !is_name && span.len() <= 254 {
            found(Kind::Email, span);
        }
    }
}

/// The place of each `@` that has the form of an address around it, and that address.
fn candidates(text: &str) -> impl Iterator<Item = (usize, Range<usize>)> {
    text.match_indices('@').filter_map(|(at, _)| {
        let (left, right) = (&text[..at], &text[at + 1..]);
        let after = right.trim_start_matches(|c| is_letter_or_digit(c) || c == '.' || c == '-');
        let domain = right[..right.len() - after.len()].trim_end_matches(['.', '-']);
        if !is_domain(domain) {
            return None;
        }
        let before = left.trim_end_matches(|c| is_letter_or_digit(c) || "._%+-".contains(c));
        let start = before.len() + usize::from(is_escape(left.as_bytes(), before.len()));
        let local = left[start..].trim_start_matches(['.', '+', '-']);

        let is_login =
            before.ends_with("://") || after.starts_with(":/") || after.starts_with(":~");
        let is_personal = !IMPERSONAL.iter().any(|name| local.eq_ignore_ascii_case(name));
        (!local.is_empty() && !is_login && is_personal)
            .then(|| (at, at - local.len()..at + 1 + domain.len()))
    })
}

/// Latin letters only, since Chinese and Japanese put no space before an address.
fn is_letter_or_digit(c: char) -> bool {
    c.is_ascii_alphanumeric() || ('À'..='ɏ').contains(&c)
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

fn is_known(domain: &str) -> bool {
    let Some((rest, last)) = domain.rsplit_once('.') else {
        return false;
    };
    let is_version =
        rest.contains('.') && rest.split('.').take(2).all(|n| n.parse::<u32>().is_ok());
    let is_country = last.len() == 2
        && last.bytes().all(|b| b.is_ascii_alphabetic())
        && (!NOT_COUNTRIES.contains(&last) || rest.ends_with(".com"));
    !is_version && (is_country || DOMAINS.split(' ').any(|known| known.eq_ignore_ascii_case(last)))
}
