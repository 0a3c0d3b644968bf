//! Finding where values end, in JSON that is known to be valid. A parser would check a long history
//! again at each level of its nesting.

use memchr::memchr_iter;

/// What is left between the brackets of an array or an object.
pub struct Inside<'a>(&'a str);

impl<'a> Inside<'a> {
    pub fn of(container: &'a str) -> Self {
        Self(container.get(1..container.len().saturating_sub(1)).unwrap_or_default())
    }

    /// Takes the next value, and gives `read` what is inside it if it is an object. Where `read` has gone through
    /// the members, the end of the object is found without a second pass.
    pub fn next_with<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> T,
    ) -> Option<(&'a str, Option<T>)> {
        let rest = &self.0[self.0.bytes().position(|byte| !separates(byte))?..];
        let Some(members) = rest.strip_prefix('{') else { return Some((self.next()?, None)) };
        let mut members = Self(members);
        let result = read(&mut members);
        members.by_ref().for_each(drop);
        let object;
        (object, self.0) =
            rest.split_at_checked(rest.len() - members.0.trim_ascii_start().len() + 1)?;
        Some((object, Some(result)))
    }
}

impl<'a> Iterator for Inside<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let rest = &self.0[self.0.bytes().position(|byte| !separates(byte))?..];
        let value;
        (value, self.0) = rest.split_at(value_length(rest.as_bytes()));
        Some(value).filter(|it| !it.is_empty())
    }
}

/// About how many values a text holds: one for each comma and opening bracket outside its strings.
pub fn count_values(text: &str) -> usize {
    let (json, mut at, mut count) = (text.as_bytes(), 0, 0);
    while let Some(&byte) = json.get(at) {
        count += usize::from(matches!(byte, b',' | b'[' | b'{'));
        at += if byte == b'"' { string_length(&json[at..]) } else { 1 };
    }
    count
}

fn separates(byte: u8) -> bool {
    matches!(byte, b',' | b':') || byte.is_ascii_whitespace()
}

fn value_length(json: &[u8]) -> usize {
    let (mut at, mut depth) = (0, 0_usize);
    while let Some(&byte) = json.get(at) {
        match byte {
            b'"' => at += string_length(&json[at..]) - 1,
            b'[' | b'{' => depth += 1,
            b']' | b'}' if depth == 0 => break,
            b']' | b'}' => depth -= 1,
            _ if depth == 0 && separates(byte) => break,
            _ => {}
        }
        at += 1;
    }
    at
}

/// A quote ends the string unless an odd number of backslashes comes before it.
pub fn string_length(json: &[u8]) -> usize {
    let backslashes = |at: usize| json[..at].iter().rev().take_while(|it| **it == b'\\').count();
    let end = memchr_iter(b'"', json).skip(1).find(|at| backslashes(*at).is_multiple_of(2));
    end.map_or(json.len(), |at| at + 1)
}

#[cfg(test)]
pub(super) mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::Value;

    use super::*;

    const AWKWARD: &str = r#"["\\\[\]{},: \na语]{0,12}"#;

    pub fn value() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            AWKWARD.prop_map(Value::from),
            any::<Option<bool>>().prop_map(Value::from),
            any::<i64>().prop_map(Value::from),
            Just(Value::from(-1.5e300)),
        ];
        leaf.prop_recursive(4, 40, 5, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
                prop::collection::vec((AWKWARD, inner), 0..5).prop_map(Value::from_iter),
            ]
        })
    }

    fn rebuilt(json: &str) -> Value {
        assert_eq!(json, json.trim());
        let inside: Vec<&str> = Inside::of(json).collect();
        let member =
            |pair: &[&str]| (serde_json::from_str::<String>(pair[0]).unwrap(), rebuilt(pair[1]));
        match json.as_bytes()[0] {
            b'[' => inside.into_iter().map(rebuilt).collect(),
            b'{' => inside.chunks(2).map(member).collect(),
            _ => serde_json::from_str(json).unwrap(),
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), cases: 1000, failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn it_finds_the_values_that_the_parser_finds(value in value()) {
            let spaced = format!("{value:#}").replace('\n', " \t\r\n");
            prop_assert_eq!(&rebuilt(&value.to_string()), &value);
            prop_assert_eq!(&rebuilt(&spaced), &value);
        }

        #[test]
        fn it_comes_to_an_end_on_any_text(text in AWKWARD) {
            prop_assert!(Inside::of(&text).all(|value| !value.is_empty()));
        }
    }
}
