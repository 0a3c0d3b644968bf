//! The `state`, `memos` and `originals` tables, which hold what sessions' decisions read.

use checkrein_model::{Masked, Secret};

use super::cell::{Row, cells, unreadable};
use super::db::Db;
use crate::{
    DataKey, LoadedState, Result, StateKey, StateOwner, StateSelection, StoredValue, Subject,
};

pub async fn read(db: &Db, key: &DataKey, at: &StateKey) -> Result<Option<StoredValue>> {
    let sql = "SELECT value AS bytes, sealed AS number, version AS detail FROM state
               WHERE holder = ?1 AND owner = ?2 AND key = ?3";
    db.first(sql, cells![at.holder.name(), *at.owner, at.key], |row| stored(row, key)).await
}

fn stored(row: &dyn Row, key: &DataKey) -> Result<StoredValue> {
    let (bytes, sealed): (Vec<u8>, _) = (row.get("bytes")?, row.get("number")?);
    Ok(StoredValue {
        bytes: if sealed { key.open(&bytes)? } else { bytes },
        version: row.get("detail")?,
        sealed,
    })
}

/// Gathers the rows of a [`StateSelection`]. Both databases give them with the same columns:
///
/// | `kind` | `place` | `owner` | `key` | `detail` | `bytes` | `number` |
/// |---|---|---|---|---|---|---|
/// | `revision` | subject | | | | | revision |
/// | `state` | holder | owner | key | version | value | whether sealed |
/// | `memo` | | | key | value | | |
/// | `original` | | | tag | kind | sealed value | |
pub struct Loader {
    pub subjects: Vec<(String, Subject)>,
    pub holders: Vec<(String, StateOwner)>,
    loaded: LoadedState,
}

impl Loader {
    pub fn new(selection: &StateSelection) -> Self {
        let sessions = selection.lineage.iter().cloned();
        let counted =
            selection.shared.iter().cloned().chain([StateOwner::Tree(selection.root().clone())]);
        let holders = counted.clone().chain(sessions.clone().map(StateOwner::Session));
        let subjects = counted.map(Subject::State).chain(sessions.map(Subject::Session));
        Self {
            subjects: subjects.chain([Subject::Rules]).map(|it| (it.name(), it)).collect(),
            holders: holders.map(|it| (it.name(), it)).collect(),
            loaded: LoadedState::default(),
        }
    }

    pub fn take(&mut self, row: &dyn Row, key: &DataKey) -> Result<()> {
        let loaded = &mut self.loaded;
        match row.get::<String>("kind")?.as_str() {
            "revision" => {
                _ = loaded.revisions.insert(place(&self.subjects, row)?, row.get("number")?)
            }
            "state" => {
                let values = loaded.values.entry(place(&self.holders, row)?).or_default();
                let owned = values.entry(row.get::<String>("owner")?.into()).or_default();
                owned.insert(row.get("key")?, stored(row, key)?);
            }
            "memo" => loaded.memos.push((row.get("key")?, row.get::<String>("detail")?.into())),
            _ => {
                let original =
                    Secret::new(String::from_utf8_lossy(&key.open(&row.get::<Vec<u8>>("bytes")?)?));
                loaded
                    .originals
                    .insert(row.get("key")?, Masked { kind: row.get("detail")?, original });
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> LoadedState {
        self.subjects
            .into_iter()
            .for_each(|(_, it)| _ = self.loaded.revisions.entry(it).or_default());
        self.holders.into_iter().for_each(|(_, it)| _ = self.loaded.values.entry(it).or_default());
        self.loaded
    }
}

fn place<T: Clone>(named: &[(String, T)], row: &dyn Row) -> Result<T> {
    let place: String = row.get("place")?;
    let found = named.iter().find(|(name, _)| *name == place);
    found.map(|(_, it)| it.clone()).ok_or_else(|| unreadable("place"))
}
