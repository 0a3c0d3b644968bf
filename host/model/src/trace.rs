//! A caller's place in a distributed trace.

/// The header that W3C Trace Context defines.
pub const TRACE_HEADER: &str = "traceparent";

/// The span under which a request was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TraceParent {
    /// The trace's id.
    pub trace: [u8; 16],
    /// The span's id.
    pub span: [u8; 8],
    /// Whether the caller records this trace.
    pub is_sampled: bool,
}

impl TraceParent {
    /// Reads the header. One that is not valid is ignored, as the standard asks.
    pub fn parse(header: &[u8]) -> Option<Self> {
        let mut parts = header.split(|byte| *byte == b'-');
        let ([version], trace, span, [flags]) = (
            bytes(parts.next())?,
            bytes(parts.next())?,
            bytes(parts.next())?,
            bytes(parts.next())?,
        );
        let is_whole = version != 0xff && (version > 0 || parts.next().is_none());
        (is_whole && trace != [0; 16] && span != [0; 8]).then_some(Self {
            trace,
            span,
            is_sampled: flags & 1 == 1,
        })
    }
}

fn bytes<const N: usize>(digits: Option<&[u8]>) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    hex::decode_to_slice(digits?, &mut bytes).ok().map(|()| bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_valid_header_is_read() {
        let (trace, span) = ("ab".repeat(16), "cd".repeat(8));
        for (header, is_sampled) in [
            (format!("00-{trace}-{span}-01"), Some(true)),
            (format!("00-{trace}-{span}-00"), Some(false)),
            (format!("01-{trace}-{span}-03-more"), Some(true)),
            (format!("00-{trace}-{span}-01-more"), None),
            (format!("ff-{trace}-{span}-01"), None),
            (format!("00-{}-{span}-01", "0".repeat(32)), None),
            (format!("00-{span}-{span}-01"), None),
            (String::new(), None),
        ] {
            assert_eq!(
                TraceParent::parse(header.as_bytes()).map(|it| it.is_sampled),
                is_sampled,
                "{header}"
            );
        }
    }
}
