//! Email addresses.

use std::ops::Range;

use crate::Kind;
use crate::context::{Context, Cue};
use crate::scanning::{is_escape, is_word_next};
use crate::secret::url::login_with_slash;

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
                || login_with_slash(&text[span.start - authority.len()..])
                    .is_some_and(|login| login.len() > authority.len())
        });
        // SSH names its algorithms like addresses.
        let is_name = context.after.starts_with('(')
            || context.after.starts_with('_') && is_word_next(context.after.as_bytes().iter())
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
        let before = before_local_part(left, after);
        let start = before.len() + usize::from(is_escape(left.as_bytes(), before.len()));
        let is_emphasis = |c| c == '_' && after.starts_with('_');
        let local = left[start..].trim_start_matches(|c| ".+-".contains(c) || is_emphasis(c));

        let is_login =
            before.ends_with("://") || after.starts_with(":/") || after.starts_with(":~");
        let is_personal = !IMPERSONAL.iter().any(|name| local.eq_ignore_ascii_case(name));
        (!local.is_empty() && !is_login && is_personal)
            .then(|| (at, at - local.len()..at + 1 + domain.len()))
    })
}

/// The text before the local part that ends `left`. `after` follows the address.
fn before_local_part<'a>(left: &'a str, after: &str) -> &'a str {
    const STRING_PREFIXES: [&str; 10] = ["b", "f", "r", "u", "e", "n", "br", "rb", "fr", "rf"];
    let trim =
        |text: &'a str| text.trim_end_matches(|c| is_letter_or_digit(c) || "._+-".contains(c));
    let mut before = trim(left);
    // An apostrophe is part of a name, as in `o'brien`, unless it opens a string.
    if let Some(rest) =
        before.strip_suffix(['\'', '’']).filter(|rest| rest.ends_with(is_letter_or_digit))
    {
        let name = &rest[trim(rest).len()..];
        if !after.starts_with('\'') && !STRING_PREFIXES.contains(&name)
            || name.eq_ignore_ascii_case("o")
        {
            before = trim(rest);
        }
    }
    // The digits of a URL's escape, which is `%25` and two more if it was escaped twice.
    let digits = left[before.len()..].bytes().take(4).take_while(u8::is_ascii_hexdigit).count();
    match digits {
        4 if left[before.len()..].starts_with("25") && before.ends_with('%') => {
            &left[..before.len() + 4]
        }
        2.. if before.ends_with('%') => &left[..before.len() + 2],
        _ => before,
    }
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
