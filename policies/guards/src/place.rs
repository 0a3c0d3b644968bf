//! Comparing paths as text.

/// The rest of `path` if it is `folder` or lies under it. Both are normalised.
pub fn under<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = if folder == "." && !path.starts_with(['/', '~']) {
        path
    } else {
        match path.strip_prefix(folder.trim_end_matches('/'))? {
            "" => "",
            rest => rest.strip_prefix('/')?,
        }
    };
    (rest.split('/').next() != Some("..")).then_some(rest)
}
