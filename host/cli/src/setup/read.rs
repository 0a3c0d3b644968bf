//! Reading a file, up to a limit.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use checkrein_model::{Document, Mistake, Mistakes};

/// Reads one byte past the limit, so that the caller can tell that it was passed.
pub fn read_bounded(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn read_document(path: &Path) -> Result<Arc<Document>, Mistakes> {
    let bytes = read_bounded(path, Document::MAX_BYTES).map_err(|error| Mistake {
        file: path.into(),
        line: None,
        message: format!("the file cannot be read: {error}. Check its path."),
    })?;
    Ok(Document::parse(path, &bytes)?)
}

/// A file of settings that says nothing is a failed copy or a half-saved edit, and not a choice.
pub fn read_settings(path: &Path) -> Result<Arc<Document>, Mistakes> {
    let document = read_document(path)?;
    if document.value().is_null() {
        let message = "the file is empty. Write the settings in it, or leave it out.".into();
        return Err(Mistake { file: path.into(), line: None, message }.into());
    }
    Ok(document)
}
