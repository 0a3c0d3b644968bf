//! Concealing a request without searching again the messages that an earlier request had.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use checkrein_model::json::{Edits, Malformed, Node, Object};
use checkrein_model::{Vault, prefix};
use checkrein_wire::mask::{conceal_value, is_prose};
use parking_lot::Mutex;

use crate::fingerprint::{Fingerprint, MIN_CACHED_BYTES, fingerprint};

/// When a session's cached splices come to this many bytes, the cache is emptied.
const MAX_CACHE_BYTES: usize = 1 << 20;
const ENTRY_BYTES: usize = 64;

type Splices = Arc<[(Range<usize>, String)]>;

/// Remembers where the originals are in each message and tool of one session's requests.
#[derive(Default)]
pub struct Concealer(Mutex<SpliceCache>);

#[derive(Default)]
struct SpliceCache {
    /// The size of the vault when the splices were found. A new original makes them stale.
    vault_size: usize,
    splices: HashMap<Fingerprint, Splices>,
    bytes: usize,
}

impl Concealer {
    /// A request with no original left in it.
    pub fn conceal(&self, vault: &Vault, body: String) -> Result<String, Malformed> {
        if vault.is_empty() {
            return Ok(body);
        }
        let (root, mut edits) = (Object::own(&body)?, Edits::new(&body));
        // No member of the request itself holds a call's arguments: its `input` is a prompt.
        for member in root.members.iter().filter(|member| is_prose(&member.name)) {
            if member.value.is_array() {
                member
                    .value
                    .inside()
                    .try_for_each(|item| self.conceal_item(vault, item, &mut edits))?;
            } else {
                conceal_value(vault, member.value, &mut edits)?;
            }
        }
        Ok(if edits.is_empty() { body } else { edits.apply() })
    }

    fn conceal_item<'a>(
        &self,
        vault: &Vault,
        item: Node<'a>,
        edits: &mut Edits<'a>,
    ) -> Result<(), Malformed> {
        if item.raw().len() < MIN_CACHED_BYTES {
            return conceal_value(vault, item, edits);
        }
        let (name, vault_size) = (fingerprint(&[item.raw()]), vault.size());
        let known = Some(self.0.lock())
            .filter(|it| it.vault_size == vault_size)
            .and_then(|it| it.splices.get(&name).cloned());
        if let Some(splices) = known {
            edits.splice_within(item, &splices);
            return Ok(());
        }
        let mut own = Edits::new(item.raw());
        conceal_value(vault, item, &mut own)?;
        let narrow = |(at, new): (Range<usize>, String)| narrowed(item.raw(), at, &new);
        let splices: Vec<_> = own.into_splices().into_iter().flat_map(narrow).collect();
        edits.splice_within(item, &splices);
        let bytes =
            ENTRY_BYTES + splices.iter().map(|(_, json)| ENTRY_BYTES + json.len()).sum::<usize>();
        let mut known = self.0.lock();
        if known.vault_size != vault_size || known.bytes > MAX_CACHE_BYTES {
            *known = SpliceCache { vault_size, ..SpliceCache::default() };
        }
        if bytes <= MAX_CACHE_BYTES / 16 {
            known.bytes += bytes;
            known.splices.insert(name, splices.into());
        }
        Ok(())
    }
}

/// Splices that turn the text `at` into `new`, and hold little more than its placeholders.
fn narrowed(document: &str, mut at: Range<usize>, mut new: &str) -> Vec<(Range<usize>, String)> {
    let mut splices = Vec::new();
    loop {
        let same =
            document[at.clone()].chars().zip(new.chars()).take_while(|(old, new)| old == new);
        let length: usize = same.map(|(it, _)| it.len_utf8()).sum();
        (at.start, new) = (at.start + length, &new[length..]);
        // The original ends where the text that follows its placeholder is found.
        let next = new.split_inclusive(']').next().and_then(|placeholder| {
            let following =
                new[placeholder.len()..].split('[').next().filter(|it| !it.is_empty())?;
            Some((placeholder, document[at.clone()].find(prefix(following, 16))?))
        });
        let Some((placeholder, original)) = next else { break };
        splices.push((at.start..at.start + original, placeholder.into()));
        (at.start, new) = (at.start + original, &new[placeholder.len()..]);
    }
    splices.extend((!at.is_empty() || !new.is_empty()).then(|| (at, new.into())));
    splices
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn only_the_placeholders_are_kept() {
        let (old, new) = (r#""To ann@a.org, and bob@a.org.""#, r#""To [EMAIL_1], and [EMAIL_2].""#);
        assert_eq!(narrowed(old, 0..old.len(), new)[0], (4..13, "[EMAIL_1]".into()));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), cases: 2000, failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn narrow_splices_make_the_same_text(old in r"<[ab\[\]语]{0,12}>", new in r"[<ab\[\]语>]{0,12}") {
            let mut edits = Edits::new(&old);
            edits.splice_within(Node::own(&old), &narrowed(&old, 0..old.len(), &new));
            prop_assert_eq!(edits.apply(), new);
        }
    }
}
