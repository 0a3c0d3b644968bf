//! The files that a tool's arguments may mean.

use serde_json::Value;
use url::Url;

/// The lines of an `apply_patch` text that name a file.
const PATCH_HEADERS: &[&str] =
    &["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];

/// A path as written, and as agents tidy it before use: they trim it, drop a leading `@`, turn odd
/// spaces into plain ones and decode a `file:` URL. A policy must see every file that may be meant.
pub fn readings(path: &str) -> Vec<String> {
    let trimmed = path.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let spaced = trimmed.replace(|c: char| c.is_whitespace() && !c.is_ascii(), " ");
    let bare = spaced.strip_prefix('@').unwrap_or(&spaced);
    let decoded = Url::parse(bare)
        .ok()
        .filter(|url| url.scheme() == "file")
        .and_then(|url| url.to_file_path().ok());
    let mut readings = [path, trimmed, &spaced, bare].map(String::from).to_vec();
    readings.extend(decoded.map(|path| path.to_string_lossy().into_owned()));
    readings.dedup();
    readings
}

pub fn in_patch(value: &Value) -> impl Iterator<Item = &str> {
    let patch = value.as_str().filter(|text| text.trim_start().starts_with("*** Begin Patch"));
    let file = |line| PATCH_HEADERS.iter().find_map(|header| str::trim(line).strip_prefix(header));
    patch.into_iter().flat_map(str::lines).filter_map(file)
}
