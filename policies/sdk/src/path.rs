//! Comparing paths as text.

mod normalise;

pub(crate) use self::normalise::normalise;

/// The rest of `path` if it is `folder` or lies under it. Give both normalised, as
/// [`context::path`](crate::context::path) does.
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

#[cfg(test)]
mod tests {
    use super::under;

    #[test]
    fn a_folder_holds_itself_and_what_lies_beneath() {
        for (path, folder, rest) in [
            ("/w", "/w/", Some("")),
            ("/w/a/b", "/w", Some("a/b")),
            ("/a", "/", Some("a")),
            ("a", ".", Some("a")),
            ("/work", "/w", None),
            ("~/../a", "~", None),
            ("../a", ".", None),
        ] {
            assert_eq!(under(path, folder), rest, "{path} in {folder}");
        }
    }
}
