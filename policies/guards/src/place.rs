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

/// Joins a relative `path` to `base`, and resolves `.` and `..` as the host does.
pub fn resolve(path: &str, base: Option<&str>) -> String {
    let base = base.filter(|_| !path.starts_with(['/', '~']));
    let absolute = base.unwrap_or(path).starts_with('/');
    let mut parts = Vec::new();
    for part in base.unwrap_or_default().split('/').chain(path.split('/')) {
        match (part, parts.last()) {
            ("" | ".", _) => {}
            ("..", None) if absolute => {}
            ("..", Some(&last)) if last != ".." && last != "~" => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    match parts.join("/") {
        rest if absolute => format!("/{rest}"),
        rest if rest.is_empty() => ".".into(),
        rest => rest,
    }
}
