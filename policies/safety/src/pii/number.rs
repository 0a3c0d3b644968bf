//! Finds groups of digits that may be one number, in time linear in the text.

/// The digits of the shortest phone number and of the longest card number.
const DIGITS: std::ops::RangeInclusive<usize> = 8..=19;
/// The most separators in a row, as in ` - ` or `) - `.
const MAX_GAP: usize = 4;

/// Groups of digits with separators between them, standing apart from the words around.
pub struct Number<'a> {
    /// As written, with a leading `+` or `(`.
    pub written: &'a str,
    /// The digits alone.
    pub digits: &'a str,
    /// The length of each group.
    pub groups: &'a [usize],
    /// Whether more digits come just before or after it, as in a row of a table.
    pub among_others: bool,
}

impl Number<'_> {
    /// Whether it is written exactly so, where `#` stands for a digit.
    pub fn has_shape(&self, shape: &str) -> bool {
        self.written.len() == shape.len() && self.starts_with_shape(shape)
    }

    /// Whether it begins so.
    pub fn starts_with_shape(&self, shape: &str) -> bool {
        let blanked = self.written.bytes().map(|b| if b.is_ascii_digit() { b'#' } else { b });
        blanked.take(shape.len()).eq(shape.bytes())
    }
}

/// Whether any number in the text passes the test. Each run of whole groups is tried, so a number
/// is found even when others stand beside it.
pub fn any(text: &str, test: fn(&Number) -> bool) -> bool {
    let bytes = text.as_bytes();
    let (mut digits, mut groups) = (String::new(), Vec::new());
    for start in (0..bytes.len()).filter(|at| starts_number(bytes, *at)) {
        digits.clear();
        groups.clear();
        let follows_digits = leads_to_digit(bytes[..start].iter().rev());
        let mut end = start + usize::from(!bytes[start].is_ascii_digit());
        loop {
            let length = bytes[end..].iter().take_while(|b| b.is_ascii_digit()).count();
            if digits.len() + length > *DIGITS.end() {
                break;
            }
            digits.push_str(&text[end..end + length]);
            groups.push(length);
            end += length;

            let goes_on = leads_to_digit(bytes[end..].iter());
            if DIGITS.contains(&digits.len()) && !is_attached(bytes[end..].iter()) {
                let (written, among_others) = (&text[start..end], follows_digits || goes_on);
                if test(&Number { written, digits: &digits, groups: &groups, among_others }) {
                    return true;
                }
            }
            if !goes_on {
                break;
            }
            end += bytes[end..].iter().take_while(|b| is_separator(**b)).count();
        }
    }
    false
}

fn starts_number(bytes: &[u8], at: usize) -> bool {
    let opens = match bytes[at] {
        b'+' | b'(' => bytes.get(at + 1).is_some_and(u8::is_ascii_digit),
        byte => byte.is_ascii_digit(),
    };
    opens && !is_attached(bytes[..at].iter().rev())
}

fn is_separator(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'-' | b'.' | b'(' | b')')
}

/// Whether the bytes next to a number, read away from it, reach a digit over separators alone.
fn leads_to_digit<'a>(outward: impl Iterator<Item = &'a u8>) -> bool {
    outward.take(MAX_GAP + 1).find(|b| !is_separator(**b)).is_some_and(u8::is_ascii_digit)
}

/// Whether the bytes next to a number, read away from it, make it part of something longer: a word,
/// or a UUID, version or decimal whose next part has a digit too.
fn is_attached<'a>(mut outward: impl Iterator<Item = &'a u8>) -> bool {
    match outward.next() {
        Some(b'-' | b'.') => {
            outward.take_while(|b| b.is_ascii_alphanumeric()).any(u8::is_ascii_digit)
        }
        Some(byte) => byte.is_ascii_alphanumeric() || *byte == b'_',
        None => false,
    }
}
