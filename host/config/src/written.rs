//! The values of an `agent` block as they were written, which is the form in which layers merge.

use std::fmt;
use std::path::PathBuf;

use indexmap::IndexMap;
use serde_json::{Map, Value};

use crate::Place;

/// The maps that merge by name. Their entries are replaced whole, and keep their own places.
const BY_NAME: [&str; 2] = ["policies", "labels"];

/// Where a value came from.
#[derive(Clone, Debug)]
pub struct Source {
    /// The layer, or the flag.
    pub layer: String,
    /// Its spot, if it is in a file.
    pub place: Option<Place>,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Some(place) => write!(f, "{}, {}", place.position(), self.layer),
            None => f.write_str(&self.layer),
        }
    }
}

/// Every value that is not itself a map, by the keys that lead to it.
#[derive(Clone, Debug, Default)]
pub struct WrittenValues(IndexMap<Vec<String>, (Value, Source)>);

impl WrittenValues {
    pub(super) fn read(block: &Place, layer: &str) -> Self {
        let mut written = Self::default();
        written.collect_values(Vec::new(), block, layer);
        written
    }

    fn collect_values(&mut self, keys: Vec<String>, place: &Place, layer: &str) {
        let is_gate =
            matches!(&keys[..], [block, _, gates, _] if block == "loops" && gates == "gates");
        let is_bare =
            |value: &Value| value.is_null() || value.as_object().is_some_and(Map::is_empty);
        let value =
            if is_gate && is_bare(place.value()) { &Value::Bool(true) } else { place.value() };
        match value {
            // A gate's parameter can be null, to lift a limit.
            Value::Null if !(keys.len() > 4 && keys[0] == "loops") => {}
            Value::Object(members) if !(keys.len() == 2 && is_by_name(&keys)) => {
                for key in members.keys() {
                    let keys = keys.iter().chain([key]).cloned().collect();
                    self.collect_values(keys, &place.under(&[key]), layer);
                }
            }
            value => {
                let source = Source { layer: layer.into(), place: Some(place.clone()) };
                self.0.insert(keys, (value.clone(), source));
            }
        }
    }

    /// Each dotted key, with its value and its source.
    pub fn iter(&self) -> impl Iterator<Item = (String, &Value, &Source)> {
        self.0.iter().map(|(keys, (value, source))| (keys.join("."), value, source))
    }

    /// The value at a dotted key, and its source.
    pub fn get(&self, key: &str) -> Option<(&Value, &Source)> {
        self.iter().find(|(own, ..)| own == key).map(|(_, value, source)| (value, source))
    }

    /// Where the value under these keys was written, or else the nearest that was.
    pub fn place_of(&self, keys: &[&str]) -> Option<Place> {
        let shared = |own: &[String]| own.iter().zip(keys).take_while(|(a, b)| a == *b).count();
        let (own, (_, source)) = self.0.iter().rev().max_by_key(|(own, _)| shared(own))?;
        let deeper = if shared(own) == own.len() { &keys[own.len()..] } else { &[] };
        source
            .place
            .as_ref()
            .map(|place| place.unwritten(keys).unwrap_or_else(|| place.under(deeper)))
    }

    pub(super) fn overlay(&mut self, later: &Self) {
        for (keys, (value, source)) in later.0.clone() {
            self.set(keys.clone(), Value::Null, source.clone());
            self.0.insert(keys, (value, source));
        }
    }

    pub(super) fn set(&mut self, keys: Vec<String>, value: Value, source: Source) {
        self.0.retain(|own, _| !own.starts_with(&keys) && !keys.starts_with(own));
        if !value.is_null() {
            self.0.insert(keys, (value, source));
        }
    }

    /// The block as one value, without the maps that merge by name.
    pub(super) fn value(&self) -> Value {
        let mut block = Value::Object(Map::new());
        for (keys, (value, _)) in self.0.iter().filter(|(keys, _)| !is_by_name(keys)) {
            *keys.iter().fold(&mut block, |map, key| &mut map[key]) = value.clone();
        }
        block
    }

    /// Makes the paths of one dotted key relative to the file that gave them.
    pub(super) fn resolve<'a>(&self, key: &str, paths: impl IntoIterator<Item = &'a mut PathBuf>) {
        if let Some(place) = self.get(key).and_then(|(_, source)| source.place.as_ref()) {
            paths.into_iter().for_each(|path| *path = place.resolve(path));
        }
    }
}

fn is_by_name(keys: &[String]) -> bool {
    keys.first().is_some_and(|key| BY_NAME.contains(&key.as_str()))
}
