//! Where several fixed texts occur in a text. One pass finds them all, where a search for each would take many.

use std::ops::Range;

/// At most 32 texts of two bytes or more, each with a value.
pub struct Marks<T: 'static> {
    all: &'static [(&'static str, T)],
    /// For a mark's first byte and its second: one bit for each mark that may have a given byte there.
    by_byte: [[u32; 64]; 2],
}

impl<T> Marks<T> {
    pub const fn new(all: &'static [(&'static str, T)]) -> Self {
        let (mut by_byte, mut index) = ([[0; 64]; 2], 0);
        while index < all.len() {
            let mark = all[index].0.as_bytes();
            by_byte[0][slot(mark[0])] |= 1 << index;
            by_byte[1][slot(mark[1])] |= 1 << index;
            index += 1;
        }
        Self { all, by_byte }
    }

    /// Gives the bytes and the value of each mark in the text, from its start to its end.
    pub fn each(&self, text: &str, mut found: impl FnMut(Range<usize>, &T)) {
        let bytes = text.as_bytes();
        for (at, pair) in bytes.windows(2).enumerate() {
            let mut likely = self.by_byte[0][slot(pair[0])] & self.by_byte[1][slot(pair[1])];
            while likely != 0 {
                let (mark, value) = &self.all[likely.trailing_zeros() as usize];
                likely &= likely - 1;
                if bytes[at..].starts_with(mark.as_bytes()) {
                    found(at..at + mark.len(), value);
                }
            }
        }
    }
}

const fn slot(byte: u8) -> usize {
    byte as usize % 64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_a_search_for_each_finds() {
        const ALL: [(&str, ()); 5] = [("ab", ()), ("aba", ()), ("!b", ()), ("密", ()), ("ba!", ())];
        let (marks, letters) = (Marks::new(&ALL), ["a", "b", "!", "密", ""]);
        for number in 0..letters.len().pow(5) {
            let text = String::from_iter((0..5).map(|at| letters[number / 5_usize.pow(at) % 5]));
            let mut found = Vec::new();
            marks.each(&text, |span, ()| found.push(span));
            let searched = text.char_indices().flat_map(|(at, _)| {
                let rest = &text[at..];
                ALL.iter()
                    .filter(move |it| rest.starts_with(it.0))
                    .map(move |it| at..at + it.0.len())
            });
            assert_eq!(found, Vec::from_iter(searched), "{text}");
        }
    }
}
