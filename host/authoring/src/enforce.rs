//! Taking an entry of a configuration file out of shadow mode.

use std::path::Path;

use checkrein_config::{CommandError, Document, Mode, read_document, replace_file};
use serde_json::{Value, json};

/// Sets a policy's mode to `enforce` by changing one word, so that comments and layout stay. Each
/// `shadow` in the file is tried, until the result parses to exactly the configuration that is wanted.
pub fn enforce_in_file(path: &Path, name: &str) -> Result<(), CommandError> {
    let mut wanted = read_document(path)?.value().clone();
    let file = path.display();
    if enforce_in(&mut wanted, name) == 0 {
        return Err(CommandError::usage(format!(
            "{file} has no policy `{name}` with `mode: shadow`. If it is the preset `observe`'s, choose `balanced`, or give it an entry of its own."
        )));
    }
    let bytes = std::fs::read(path)?;
    let (old, new) = (b"shadow", b"enforce");
    let places = (0..bytes.len()).filter(|at| bytes[*at..].starts_with(old));
    let mut edits = places.map(|at| [&bytes[..at], new, &bytes[at + old.len()..]].concat());
    let edited =
        edits.find(|edited| Document::parse(path, edited).is_ok_and(|it| *it.value() == wanted));
    let edited = edited.ok_or_else(|| {
        CommandError::usage(format!("`{name}` has no `mode` of its own in {file}, or has several. Set `mode: enforce` by hand."))
    })?;
    replace_file(path, &edited)
}

/// Enforces every shadow entry of this name, at any level, and returns how many there were.
fn enforce_in(block: &mut Value, name: &str) -> usize {
    let mode = block.get_mut("policies").and_then(|it| it.get_mut(name)?.get_mut("mode"));
    let own =
        mode.filter(|mode| **mode == json!(Mode::Shadow)).map(|mode| *mode = json!(Mode::Enforce));
    let inner = block.as_object_mut().into_iter().flatten().filter(|(key, _)| *key != "policies");
    own.iter().count() + inner.map(|(_, value)| enforce_in(value, name)).sum::<usize>()
}
