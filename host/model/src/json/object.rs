//! Objects whose keys have been checked, and whose members are at hand.

use std::collections::HashSet;
use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::inside::Inside;
use super::node::{
    MOST_ENTRIES, Malformed, Member, Node, collect_limited, members_in, too_many_entries,
};

/// Up to this many keys, comparing each pair is faster than hashing them.
const FEW_KEYS: usize = 16;

impl<'a> Node<'a> {
    /// An object in which no key appears twice.
    pub fn object(self) -> Result<Object<'a>, Malformed> {
        self.object_of(self.members()?)
    }

    fn object_of(self, members: Vec<Member<'a>>) -> Result<Object<'a>, Malformed> {
        let mut seen = HashSet::new();
        let is_repeated = |(index, member): &(usize, &Member<'_>)| match members.len() {
            ..=FEW_KEYS => {
                members[..*index].iter().any(|it| it.name.eq_ignore_ascii_case(&member.name))
            }
            _ => !seen.insert(member.name.to_ascii_lowercase()),
        };
        match members.iter().enumerate().find(is_repeated) {
            Some((_, twice)) => Err(Malformed(format!("the key `{}` appears twice", twice.name))),
            None => Ok(Object { node: self, members }),
        }
    }
}

/// A JSON object in which no key appears twice.
///
/// Keys match in any case, because servers written in Go read `Content` as `content`.
#[derive(Clone, Debug)]
pub struct Object<'a> {
    /// The object as a whole.
    pub node: Node<'a>,
    /// Its members, in order.
    pub members: Vec<Member<'a>>,
}

impl<'a> Object<'a> {
    /// Checks a document, which must be an object.
    pub fn parse(text: &'a str) -> Result<Self, Malformed> {
        let node = Node::own(text);
        if !node.is_object() {
            return Node(serde_json::from_str::<&RawValue>(text)?.get()).object();
        }
        let mut reader = serde_json::Deserializer::from_str(text);
        let members = reader.deserialize_map(Members)?;
        reader.end()?;
        node.object_of(collect_limited(members.into_iter())?)
    }

    /// A document that the host has written, or spliced from one that it checked.
    pub fn own(json: &'a str) -> Result<Self, Malformed> {
        Node::own(json).object()
    }

    /// A member that is present, even as null.
    pub fn member(&self, key: &str) -> Option<Node<'a>> {
        self.members.iter().find(|member| member.name.eq_ignore_ascii_case(key)).map(|m| m.value)
    }

    /// A member that is present and not null.
    pub fn get(&self, key: &str) -> Option<Node<'a>> {
        self.member(key).filter(|value| value.0 != "null")
    }

    /// A member that must be present and not null.
    pub fn require(&self, key: &str) -> Result<Node<'a>, Malformed> {
        self.get(key).ok_or_else(|| Malformed(format!("`{key}` is missing")))
    }

    /// A string member, which is empty if absent.
    pub fn text(&self, key: &str) -> Result<String, Malformed> {
        let Some(value) = self.get(key) else { return Ok(String::new()) };
        value.string().ok_or_else(|| Malformed(format!("`{key}` is not a string")))
    }

    /// An array member, which is empty if absent.
    pub fn list(&self, key: &str) -> Result<Vec<Node<'a>>, Malformed> {
        let items = self.get(key).map_or(Ok(Vec::new()), Node::items);
        items.map_err(|_| Malformed(format!("`{key}` is not an array")))
    }

    /// The objects in an array member that must be present, one by one. A long history is passed over once, where
    /// [`Self::list`] and [`Node::object`] would each do so.
    pub fn objects(
        &self,
        key: &str,
    ) -> Result<impl Iterator<Item = Result<Self, Malformed>> + use<'a>, Malformed> {
        let list = Some(self.require(key)?).filter(|it| it.is_array());
        let mut items =
            Inside::of(list.ok_or_else(|| Malformed(format!("`{key}` is not an array")))?.0);
        let next = move || items.next_with(|inside| collect_limited(members_in(inside)));
        Ok(std::iter::from_fn(next).enumerate().map(|(index, (item, members))| match members {
            _ if index >= MOST_ENTRIES => Err(too_many_entries()),
            Some(members) => Node(item).object_of(members?),
            None => Node(item).object(),
        }))
    }

    /// An object member, if it is present.
    pub fn child(&self, key: &str) -> Result<Option<Self>, Malformed> {
        self.get(key).map(Node::object).transpose()
    }

    /// An object member, which is empty if absent. The empty one is in no document, so it cannot
    /// be edited in place.
    pub fn child_or_empty(&self, key: &str) -> Result<Self, Malformed> {
        self.get(key).unwrap_or(Node("{}")).object()
    }

    /// A member that is a whole number, and not negative.
    pub fn count(&self, key: &str) -> Option<u64> {
        self.get(key)?.0.parse().ok()
    }

    /// A boolean member, which is false if absent.
    pub fn flag(&self, key: &str) -> Result<bool, Malformed> {
        let flag = self.get(key).map_or(Ok(false), |value| value.0.parse());
        flag.map_err(|_| Malformed(format!("`{key}` is not true or false")))
    }

    /// A copy with each of these members set to some JSON, or left out.
    pub fn with(&self, changes: &[(&str, Option<&str>)]) -> String {
        self.node.with(&self.members, changes, str::eq_ignore_ascii_case)
    }
}

/// Finds an object's members in the same pass that checks it. It keeps one more than [`MOST_ENTRIES`],
/// so that the caller can tell that there are too many.
struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<Member<'a>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::with_capacity(8);
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            let (key, value) = (Node(key.get()), Node(value.get()));
            if members.len() <= MOST_ENTRIES {
                members.push(Member { name: key.text().unwrap_or_default(), key, value });
            }
        }
        Ok(members)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;
    use crate::json::inside::tests::value;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), cases: 500, failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn one_pass_gives_the_objects_that_two_would(items in prop::collection::vec(value(), 0..5)) {
            let shown = |object: Result<Object<'_>, Malformed>| format!("{object:?}");
            for text in [json!({"a": items}).to_string(), format!("{:#}", json!({"a": items}))] {
                let root = Object::parse(&text).unwrap();
                let in_two = Vec::from_iter(root.list("a").unwrap().into_iter().map(Node::object).map(shown));
                prop_assert_eq!(Vec::from_iter(root.objects("a").unwrap().map(shown)), in_two);
            }
        }
    }

    #[test]
    fn a_key_is_a_duplicate_however_it_is_spelt() {
        for source in [r#"{"a":1,"a":2}"#, r#"{"a":1,"\u0061":2}"#, r#"{"a":1,"A":2}"#] {
            assert!(Object::parse(source).is_err(), "{source}");
        }
    }
}
