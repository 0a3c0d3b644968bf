//! Public IP addresses. Those kept for documentation count, since people try masking with them.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::ops::Range;

use crate::Kind;
use crate::context::{Context, Cue, is_word_byte, run, starts_word};

pub fn scan(text: &str, found: &mut dyn FnMut(Kind, Range<usize>)) {
    let (bytes, mut at) = (text.as_bytes(), 0);
    while at < bytes.len() {
        at += run(&bytes[at..], |b| !b.is_ascii_digit());
        let mut length = run(&bytes[at..], |b| b.is_ascii_digit() || b == b'.');
        if length >= 4 || bytes.get(at + length).is_some_and(u8::is_ascii_hexdigit) {
            let address = v6(text, at).or_else(|| v4(text, at..at + length));
            if let Some(span) = address.filter(|span| stands_apart(bytes, span)) {
                length = span.len();
                found(Kind::Ip, span);
            }
        }
        at += length;
    }
}

fn stands_apart(bytes: &[u8], span: &Range<usize>) -> bool {
    starts_word(bytes, span.start) && !bytes.get(span.end).copied().is_some_and(is_word_byte)
}

fn v4(text: &str, digits_and_dots: Range<usize>) -> Option<Range<usize>> {
    let written = text[digits_and_dots.clone()].trim_end_matches('.');
    let span = digits_and_dots.start..digits_and_dots.start + written.len();
    let address = written.parse::<Ipv4Addr>().ok().filter(is_public)?;
    let (context, octets) = (Context::of(text, &span), address.octets());

    let is_named = context.is_beside(Cue::Network) || context.before.ends_with("://");
    let has_port = matches!(context.after.as_bytes(), [b':', b'1'..=b'9', b'0'..=b'9', ..]);
    let is_version = context.has(Cue::Version)
        || context.before.ends_with("==")
        || matches!(context.before.as_bytes(), [.., b'a'..=b'z', b'-' | b'.']);
    // Versions, sections and object identifiers are mostly made of small numbers.
    let is_large = octets.iter().filter(|octet| **octet >= 32).count() >= 2;
    let is_resolver = matches!(octets, [8, 8, 8, 8] | [8, 8, 4, 4]);
    let is_address = match is_large || is_resolver {
        true => is_named || has_port || !is_version,
        false => {
            !is_version && (is_named || has_port || octets[0] > 9 && context.has(Cue::Network))
        }
    };
    is_address.then_some(span)
}

fn is_public(address: &Ipv4Addr) -> bool {
    // This network, carrier NAT, protocol use, benchmarks, multicast and above, and whole networks.
    let is_special = matches!(
        address.octets(),
        [0, ..]
            | [100, 64..=127, ..]
            | [192, 0, 0, _]
            | [198, 18 | 19, ..]
            | [224..=255, ..]
            | [_, _, 0, 0]
    );
    !(is_special || address.is_private() || address.is_loopback() || address.is_link_local())
}

/// A global unicast address, which lies in `2000::/3`, that is more than a network's prefix.
fn v6(text: &str, start: usize) -> Option<Range<usize>> {
    let bytes = &text.as_bytes()[start..text.len().min(start + 42)];
    if !matches!(bytes, [b'2' | b'3', _, _, _, b':', ..]) {
        return None;
    }
    let written = &text[start..start + run(bytes, |b| b.is_ascii_hexdigit() || b == b':')];
    let written = written.strip_suffix(':').unwrap_or(written);
    let [first, ..] = written.parse::<Ipv6Addr>().ok()?.segments();
    let groups = written.split(':').filter(|group| !group.is_empty()).count();
    (first >= 0x2001 && groups >= 3).then_some(start..start + written.len())
}
