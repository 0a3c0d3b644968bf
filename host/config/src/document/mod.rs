//! A YAML file that can say on which line each of its values stands.

mod locate;
mod mistake;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use checkrein_model::decode;
use checkrein_model::strict::Strict;
use schemars::JsonSchema;
use serde::de::{DeserializeOwned, DeserializeSeed};
use serde_json::Value;

use crate::schema::Schema;
pub use mistake::{Mistake, Mistakes};

/// A parsed YAML file, with its anchors and merge keys resolved.
#[derive(Debug)]
pub struct Document {
    path: PathBuf,
    text: String,
    value: Value,
}

impl Document {
    /// The largest file that is read.
    pub const MAX_BYTES: usize = 4 << 20;

    /// Parses the contents of the file at `path`.
    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Arc<Self>, Mistake> {
        let mistake = |line, message: String| Mistake { file: path.to_owned(), line, message };
        if bytes.len() > Self::MAX_BYTES {
            return Err(mistake(
                None,
                "the file is larger than 4 MiB. Is it the right one?".into(),
            ));
        }
        let text = decode(bytes).map_err(|line| {
            mistake(Some(line), "this is not UTF-8 text. Save the file as UTF-8.".into())
        })?;
        let mut value =
            Strict.deserialize(serde_yaml::Deserializer::from_str(&text)).map_err(|error| {
                let line = error.location().map(|location| location.line());
                let remedy = syntax_remedy(&text, line.unwrap_or(1));
                mistake(line, format!("{error}. {remedy}"))
            })?;
        apply_merge_keys(&mut value);
        if let Some(top) = value.as_object_mut() {
            top.retain(|key, _| !key.starts_with("x-"));
        }
        Ok(Arc::new(Self { path: path.to_owned(), text, value }))
    }

    /// A document with nothing in it.
    pub fn empty(path: &Path) -> Arc<Self> {
        Arc::new(Self { path: path.into(), text: String::new(), value: Value::Null })
    }

    /// A document that was never a file of its own. Its paths are relative to this place's file, and a
    /// mistake in it has the dotted path of its key in the place of a file.
    pub fn embedded(place: &Place, value: Value) -> Arc<Self> {
        Arc::new(Self { path: place.document.path.clone(), text: String::new(), value })
    }

    fn is_embedded(&self) -> bool {
        self.text.is_empty() && !self.value.is_null()
    }

    /// The whole content.
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// The place of the whole content.
    pub fn root(self: &Arc<Self>) -> Place {
        Place { document: Arc::clone(self), path: Vec::new() }
    }

    /// Reads the content as a `T`, noting every mistake. What is wrong is left out of the result,
    /// so that the caller can go on and find the mistakes in the rest.
    pub fn read<T>(self: &Arc<Self>, mistakes: &mut Mistakes) -> T
    where
        T: DeserializeOwned + JsonSchema + Default,
    {
        let schema = Schema::of::<T>();
        let mut value = self.value.clone();
        schema.fill_empty_blocks(&mut value);

        let mut problems = schema.problems(&value);
        mistakes.extend(problems.iter().map(|problem| self.root().problem(problem)));
        while !problems.is_empty() {
            // Last first, so that removing an item does not move the ones before it.
            for problem in problems.iter().rev() {
                if remove(&mut value, &problem.path).is_none() && problem.path.is_empty() {
                    return T::default();
                }
            }
            problems = schema.problems(&value);
        }
        serde_json::from_value(value).unwrap_or_else(|error| {
            mistakes.push(self.root().mistake(error.to_string()));
            T::default()
        })
    }
}

/// One spot in a document.
#[derive(Clone, Debug)]
pub struct Place {
    document: Arc<Document>,
    path: Vec<String>,
}

impl Place {
    /// The spot under these keys or indexes.
    pub fn under(&self, keys: &[impl ToString]) -> Self {
        let path = self.path.iter().cloned().chain(keys.iter().map(ToString::to_string)).collect();
        Self { document: Arc::clone(&self.document), path }
    }

    /// What is written at this spot. Only maps are looked into.
    pub fn value(&self) -> &Value {
        self.path.iter().fold(self.document.value(), |value, key| &value[key])
    }

    /// For an embedded document, the place of these keys from the root, whether or not they are
    /// written. A file has none.
    pub(crate) fn unwritten(&self, keys: &[&str]) -> Option<Self> {
        self.document.is_embedded().then(|| self.document.root().under(keys))
    }

    /// A mistake on this spot's line.
    pub fn mistake(&self, message: impl Into<String>) -> Mistake {
        if self.document.is_embedded() {
            return Mistake {
                file: self.path.join(".").into(),
                line: None,
                message: message.into(),
            };
        }
        let line = locate::line(&self.document.text, &self.path);
        Mistake { file: self.document.path.clone(), line, message: message.into() }
    }

    /// The file that it is in.
    pub fn file(&self) -> &Path {
        &self.document.path
    }

    /// The file and the line, as `file:line`.
    pub fn position(&self) -> String {
        let line = locate::line(&self.document.text, &self.path).map(|line| format!(":{line}"));
        format!("{}{}", self.document.path.display(), line.unwrap_or_default())
    }

    /// A problem with the value at this spot, as a mistake.
    pub fn problem(&self, problem: &crate::schema::Problem) -> Mistake {
        self.under(&problem.path).mistake(&problem.message)
    }

    /// A path written in this document, which is relative to the document's folder.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        self.document.path.parent().unwrap_or(Path::new("")).join(path).components().collect()
    }
}

const QUOTE_IT: &str =
    "A value that begins with `*`, `!`, `@` or `%` means something else in YAML. Put it in quotes.";

/// Whether a value on this line begins with a sign that YAML keeps for itself.
fn has_bare_sign(line: &str) -> bool {
    let values = ["- ", ": ", "[", ","].into_iter().flat_map(|before| line.split(before).skip(1));
    values.map(str::trim_start).any(|value| value.starts_with(['*', '!', '@', '%']))
}

/// Names the causes that are hard to see. The parser may notice one a line after it stands.
fn syntax_remedy(text: &str, line: usize) -> &'static str {
    let near = || text.lines().take(line).skip(line.saturating_sub(2));
    if near().any(|line| line.trim_start_matches(' ').starts_with('\t')) {
        "Indent with spaces, not tabs."
    } else if near().any(|line| line.contains('\u{a0}')) {
        "Replace the no-break space on or above that line with a plain one."
    } else if near().any(|line| line.starts_with("```")) {
        "Remove the Markdown fence."
    } else if text.lines().nth(line.saturating_sub(1)).is_some_and(has_bare_sign) {
        QUOTE_IT
    } else {
        "Mend the YAML there."
    }
}

/// Applies `<<: *anchor`. A map's own keys win, then earlier anchors; merged keys take the place
/// of the `<<`, because the order of policies matters.
fn apply_merge_keys(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(apply_merge_keys),
        Value::Object(members) => {
            members.values_mut().for_each(apply_merge_keys);
            let sources = match members.get("<<") {
                Some(Value::Array(sources)) if sources.iter().all(Value::is_object) => {
                    sources.clone()
                }
                Some(source @ Value::Object(_)) => vec![source.clone()],
                _ => return,
            };
            for (key, own) in std::mem::take(members) {
                if key != "<<" {
                    members.insert(key, own);
                    continue;
                }
                for (key, merged) in sources.iter().filter_map(Value::as_object).flatten() {
                    members.entry(key).or_insert_with(|| merged.clone());
                }
            }
        }
        _ => {}
    }
}

fn remove(value: &mut Value, path: &[String]) -> Option<Value> {
    let (key, rest) = path.split_first()?;
    match value {
        Value::Object(members) if rest.is_empty() => members.shift_remove(key),
        Value::Object(members) => remove(members.get_mut(key)?, rest),
        Value::Array(items) => {
            let index = key.parse().ok().filter(|index| *index < items.len())?;
            if rest.is_empty() {
                Some(items.remove(index))
            } else {
                remove(&mut items[index], rest)
            }
        }
        _ => None,
    }
}
