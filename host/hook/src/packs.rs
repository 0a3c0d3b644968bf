//! Finds a hook by its name: among the packs that come with Checkrein, or in a pack's folder.

use std::borrow::Cow;
use std::path::Path;

use checkrein_config::read_document;
use serde::Deserialize;

use crate::dialect::Dialect;

/// An entry of the `hook.yaml` of a pack that comes with Checkrein.
pub struct Embedded {
    pub name: &'static str,
    agent: &'static str,
    pub about: Option<&'static str>,
    json: &'static str,
    script: Option<&'static str>,
}

pub static EMBEDDED: &[Embedded] = include!(concat!(env!("OUT_DIR"), "/dialects.rs"));

/// A hook that is ready to answer.
pub struct Hook {
    /// Its word on the command line.
    pub name: String,
    /// Its pack's name, by which the server knows the agent's tools and its agent level.
    pub agent: String,
    pub dialect: Dialect,
    /// The text of the script that `--setup` prints, if it has one and that is wanted.
    pub script: Option<Cow<'static, str>>,
}

impl Hook {
    pub fn embedded(name: &str) -> Option<Self> {
        let Embedded { name, agent, json, script, .. } =
            EMBEDDED.iter().find(|it| it.name.eq_ignore_ascii_case(name))?;
        let dialect = completed(serde_json::from_str(json).ok()?).ok()?;
        Some(Self {
            name: name.to_string(),
            agent: agent.to_string(),
            dialect,
            script: script.map(Cow::Borrowed),
        })
    }

    /// An error never repeats `name`, which may be a key that was pasted by mistake.
    pub fn in_folder(folder: &Path, name: &str, with_script: bool) -> Result<Self, String> {
        let file = folder.join("hook.yaml");
        let document = read_document(&file).map_err(|mistakes| mistakes.to_string())?;
        let wrong = |cause: String| format!("{}: {cause}.", file.display());
        let written = document
            .value()
            .get(name)
            .ok_or_else(|| wrong("it has no hook of the name that was given".into()))?;
        let dialect = Dialect::deserialize(written)
            .map_err(|error| error.to_string())
            .and_then(completed)
            .map_err(wrong)?;
        let script =
            dialect.setup.as_ref().and_then(|setup| setup.script.as_ref()).filter(|_| with_script);
        let script = script.map(|file| std::fs::read_to_string(folder.join(file))).transpose();
        let script =
            script.map_err(|error| wrong(format!("its `script` cannot be read: {error}")))?;
        let folder = folder.canonicalize().map_err(|error| wrong(error.to_string()))?;
        let agent = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name: name.into(), agent, dialect, script: script.map(Cow::Owned) })
    }
}

/// The dialect with all that it inherits, checked.
fn completed(own: Dialect) -> Result<Dialect, String> {
    let dialect = match own.like.as_deref().map(Hook::embedded) {
        None => own,
        Some(Some(base)) => own.over(base.dialect),
        Some(None) => return Err(format!("`like` must be one of {}", names())),
    };
    dialect.check().map(|()| dialect)
}

/// The names of the hooks that come with Checkrein, in a list for people.
pub fn names() -> String {
    Vec::from_iter(EMBEDDED.iter().map(|it| it.name)).join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_embedded_hook_is_sound_and_can_be_installed() {
        assert_eq!(EMBEDDED.len(), 7);
        for Embedded { name, json, script, .. } in EMBEDDED {
            let setup = completed(serde_json::from_str(json).unwrap()).unwrap().setup.unwrap();
            assert!(setup.settings.is_some() != script.is_some(), "{name}");
        }
    }
}
