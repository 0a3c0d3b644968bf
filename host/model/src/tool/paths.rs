//! The files that a tool's arguments may mean.

use percent_encoding::percent_decode_str;
use url::Url;

use super::ToolCall;

/// The lines of an `apply_patch` text that name a file.
const PATCH_HEADERS: &[&str] =
    &["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];

/// How many of a path's colons are tried as the end of its file's name.
const MAX_COLONS: usize = 8;

/// A path as written, and as agents tidy it before use: they trim it, drop a leading `@`, turn odd
/// spaces into plain ones, drop NULs, decode a `file:` URL and percent signs, and take what follows a colon for lines or for a member
/// of an archive. A policy must see every file that may be meant.
pub fn readings(path: &str) -> Vec<String> {
    let without_nuls = path.replace('\0', "");
    let trimmed = without_nuls.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let spaced = trimmed.replace(|c: char| c.is_whitespace() && !c.is_ascii(), " ");
    let bare = spaced.strip_prefix('@').unwrap_or(&spaced);
    let decoded = Url::parse(bare)
        .ok()
        .filter(|url| url.scheme() == "file")
        .and_then(|url| url.to_file_path().ok());
    let mut readings = [path, trimmed, &spaced, bare].map(String::from).to_vec();
    readings.extend(decoded.map(|path| path.to_string_lossy().into_owned()));
    if readings.iter().any(|it| it.contains('%')) {
        let unescaped =
            readings.iter().map(|it| percent_decode_str(it).decode_utf8_lossy().replace('\0', ""));
        readings.extend(Vec::from_iter(unescaped.filter(|it| !readings.contains(it))));
    }
    if !Url::parse(bare).is_ok_and(|url| url.has_authority()) {
        let colons = bare.match_indices(':').filter(|(at, _)| *at > 0).take(MAX_COLONS);
        readings.extend(colons.map(|(at, _)| bare[..at].to_owned()));
    }
    readings.dedup();
    readings
}

/// Whether a text begins as an `apply_patch` text does, after any white space.
pub fn is_patch(text: &str) -> bool {
    text.trim_start().starts_with("*** Begin Patch")
}

/// The files that a call's patches name. A patch tool skips what comes before a patch, such as the
/// start of a here-document, and may need no space after a header.
pub fn in_patches(call: &ToolCall) -> Vec<String> {
    let is_patch_tool = call.name.to_ascii_lowercase().contains("patch");
    let texts = call.arguments.node().entries().filter_map(|member| member.value.text());
    let mut files = Vec::new();
    for patch in texts.filter(|it| is_patch_tool || is_patch(it)) {
        let file =
            |line| PATCH_HEADERS.iter().find_map(|header| str::trim(line).strip_prefix(header));
        let named = patch.lines().filter_map(file).filter(|file| !file.is_empty());
        files.extend(named.map(|file| file.strip_prefix(' ').unwrap_or(file).to_owned()));
    }
    files
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_path_is_also_read_with_its_escapes_undone() {
        for path in ["/%61/b", "@/a%2Fb", "/\0a/b", "file:///%2561/b"] {
            assert!(super::readings(path).contains(&"/a/b".into()), "{path:?}");
        }
    }
}
