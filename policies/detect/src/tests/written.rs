//! The cases of `written.txt`, each with several random values.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::values;

const ALPHABETS: [(&str, &str); 3] = [
    ("{hex:", "0123456789abcdef"),
    ("{lower:", "abcdefghijklmnopqrstuvwxyz"),
    ("{mixed:", "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"),
];

#[test]
fn a_secret_is_found_however_it_is_written_and_its_likenesses_are_not() {
    let (mut random, mut wrong) = (TestRng::from_seed(RngAlgorithm::ChaCha, &[1; 32]), Vec::new());
    for case in include_str!("written.txt").lines().filter(|line| !line.starts_with("##")) {
        let case = case.replace('⏎', "\n");
        let Some(((before, rest), alphabet)) =
            ALPHABETS.iter().find_map(|(mark, it)| Some((case.split_once(mark)?, it.as_bytes())))
        else {
            wrong.extend(
                (!values(&case).is_empty()).then(|| format!("{case:?} gave {:?}", values(&case))),
            );
            continue;
        };
        let (length, after) = rest.split_once('}').unwrap();
        let mut draw = || {
            String::from_iter(
                (0..length.parse().unwrap())
                    .map(|_| char::from(alphabet[random.next_u32() as usize % alphabet.len()])),
            )
        };
        // A password of letters alone is sometimes taken for a name.
        let secrets = std::iter::repeat_with(&mut draw).filter(|it| {
            alphabet[0] == b'0' || alphabet.len() == 26 || it.contains(|c: char| c.is_ascii_digit())
        });
        for secret in secrets.take(5) {
            let text = format!("{before}{secret}{after}");
            wrong.extend(
                (!values(&text)
                    .iter()
                    .any(|(kind, value)| kind.is_secret() && value.contains(&secret)))
                .then_some(text),
            );
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
