//! Objects as Google's servers read them: `inlineData` and `inline_data` are one key.

use checkrein_model::json::{Malformed, Member, Node, Object};

/// An object in which no key appears twice, in any spelling.
#[derive(Clone)]
pub struct Fields<'a>(pub Object<'a>);

/// A key without what sets its spellings apart.
fn letters(key: &str) -> impl Iterator<Item = u8> {
    key.bytes().filter(|it| *it != b'_').map(|it| it.to_ascii_lowercase())
}

/// Whether a member has one of these keys, which are set apart by spaces.
pub fn is_any(member: &Member<'_>, keys: &str) -> bool {
    keys.split_ascii_whitespace().any(|key| letters(key).eq(letters(&member.name)))
}

impl<'a> Fields<'a> {
    pub fn new(object: Object<'a>) -> Result<Self, Malformed> {
        if object.members.iter().any(|member| member.name.contains('_')) {
            let mut seen = std::collections::HashSet::new();
            if let Some(twice) =
                object.members.iter().find(|it| !seen.insert(Vec::from_iter(letters(&it.name))))
            {
                return Err(Malformed(format!("the key `{}` appears twice", twice.name)));
            }
        }
        Ok(Self(object))
    }

    pub fn of(node: Node<'a>) -> Result<Self, Malformed> {
        Self::new(node.object()?)
    }

    /// The spelling that this object has for a key, or else the usual one.
    pub fn key<'k>(&'k self, key: &'k str) -> &'k str {
        self.0.members.iter().find(|member| is_any(member, key)).map_or(key, |member| &member.name)
    }

    pub fn get(&self, key: &str) -> Option<Node<'a>> {
        self.0.get(self.key(key))
    }

    pub fn text(&self, key: &str) -> Result<String, Malformed> {
        self.0.text(self.key(key))
    }

    pub fn count(&self, key: &str) -> Option<u64> {
        self.0.count(self.key(key))
    }

    pub fn flag(&self, key: &str) -> Result<bool, Malformed> {
        self.0.flag(self.key(key))
    }

    pub fn child(&self, key: &str) -> Result<Option<Self>, Malformed> {
        self.get(key).map(Self::of).transpose()
    }

    pub fn child_or_empty(&self, key: &str) -> Result<Self, Malformed> {
        Self::new(self.0.child_or_empty(self.key(key))?)
    }

    /// The items of a list. A single value stands for a list of one.
    pub fn nodes(&self, key: &str) -> Result<Vec<Node<'a>>, Malformed> {
        match self.get(key) {
            Some(list) if list.is_array() => list.items(),
            single => Ok(Vec::from_iter(single)),
        }
    }

    pub fn list(&self, key: &str) -> Result<Vec<Self>, Malformed> {
        self.nodes(key)?.into_iter().map(Self::of).collect()
    }

    /// The members that hold something, and have none of these keys.
    pub fn others<'s>(&'s self, keys: &'s str) -> impl Iterator<Item = &'s Member<'a>> {
        self.0.members.iter().filter(|member| !member.value.is_null() && !is_any(member, keys))
    }
}
