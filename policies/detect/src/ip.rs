//! Public IP addresses. Those kept for documentation count, since people try masking with them.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::ops::Range;

use crate::Kind;
use crate::context::{Context, Cue};
use crate::scanning::{is_word_next, run, run_back, starts_word};

pub fn scan(text: &str, found: &mut dyn FnMut(Kind, Range<usize>)) {
    let (bytes, mut at) = (text.as_bytes(), 0);
    while let Some(skip) = bytes[at..].iter().position(|b| matches!(b, b'.' | b':')) {
        let mark = at + skip;
        let is_v4 = bytes[mark] == b'.';
        let is_digit = |b: u8| if is_v4 { b.is_ascii_digit() } else { b.is_ascii_hexdigit() };
        let start = mark - run_back(&bytes[at..mark], is_digit);
        at = mark + 1;
        if start == mark || !starts_word(bytes, start) {
            continue;
        }
        at = mark + run(&bytes[mark..], |b| is_digit(b) || b == bytes[mark]);
        let span = start..start + text[start..at].trim_end_matches(['.', ':']).len();
        let is_joined = is_word_next(bytes[span.end..].iter());
        if !is_joined
            && if is_v4 { is_v4_address(text, &span) } else { is_v6_address(&text[span.clone()]) }
        {
            found(Kind::Ip, span);
        }
    }
}

fn is_v4_address(text: &str, span: &Range<usize>) -> bool {
    let Some(address) = text[span.clone()].parse().ok().filter(is_public) else {
        return false;
    };
    let (context, octets) = (Context::of(text, span), address.octets());

    let is_named = context.is_beside(Cue::Network) || context.before.ends_with("://");
    let has_port = matches!(context.after.as_bytes(), [b':', b'1'..=b'9', b'0'..=b'9', ..]);
    let is_version = context.has(Cue::Version)
        || context.before.ends_with("==")
        || matches!(context.before.as_bytes(), [.., b'a'..=b'z', b'-' | b'.']);
    // Versions, sections and object identifiers are mostly made of small numbers.
    let is_large = octets.iter().filter(|octet| **octet >= 32).count() >= 2
        && !matches!(octets, [1 | 2, 0..40, ..]);
    let is_resolver = matches!(octets, [8, 8, 8, 8] | [8, 8, 4, 4]);
    match is_large || is_resolver {
        true => is_named || has_port || !is_version,
        false => {
            !is_version && (is_named || has_port || octets[0] > 9 && context.has(Cue::Network))
        }
    }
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

/// Whether it is a host's address in `2000::/3`, or one written in full that is not for local use.
fn is_v6_address(written: &str) -> bool {
    let Ok(address) = written.parse::<Ipv6Addr>() else {
        return false;
    };
    let groups = written.split(':').filter(|group| !group.is_empty()).count();
    match address.segments()[0] {
        0x2001..0x4000 => groups >= 3,
        0x200..0xfc00 => groups == 8,
        _ => false,
    }
}
