//! Which of several fixed texts occur in a text. One pass finds that out, where a search for each would take many.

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

    /// Those that the text holds, in their own order.
    pub fn within(&self, text: &str) -> impl Iterator<Item = &(&'static str, T)> {
        let (bytes, mut missing) = (text.as_bytes(), u32::MAX);
        for (at, pair) in bytes.windows(2).enumerate() {
            let mut likely =
                self.by_byte[0][slot(pair[0])] & self.by_byte[1][slot(pair[1])] & missing;
            while likely != 0 {
                let index = likely.trailing_zeros();
                likely &= likely - 1;
                if bytes[at..].starts_with(self.all[index as usize].0.as_bytes()) {
                    missing &= !(1 << index);
                }
            }
        }
        (0..).zip(self.all).filter(move |(index, _)| missing & 1 << index == 0).map(|(_, it)| it)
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
            assert!(marks.within(&text).eq(ALL.iter().filter(|it| text.contains(it.0))), "{text}");
        }
    }
}
