//! Paths as text.

/// Makes `path` absolute against `workspace`, if there is one, and resolves `.` and `..`.
/// A path that starts with `~` is left to mean the agent's home.
pub fn normalise(path: &str, workspace: Option<&str>) -> String {
    let joined = match workspace {
        Some(workspace) if !path.starts_with(['/', '~']) => format!("{workspace}/{path}"),
        _ => path.to_owned(),
    };
    let absolute = joined.starts_with('/');
    let mut parts: Vec<&str> = Vec::new();
    for part in joined.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| !matches!(*last, ".." | "~")) => {
                _ = parts.pop()
            }
            ".." if absolute && parts.is_empty() => {}
            part => parts.push(part),
        }
    }
    match (absolute, parts.join("/")) {
        (true, rest) => format!("/{rest}"),
        (false, rest) if rest.is_empty() => ".".into(),
        (false, rest) => rest,
    }
}

#[cfg(test)]
mod tests {
    use super::normalise;

    #[test]
    fn dots_are_resolved_against_the_workspace() {
        for (path, workspace, expected) in [
            ("src/./a.rs", Some("/w"), "/w/src/a.rs"),
            ("../../../etc//passwd", Some("/w"), "/etc/passwd"),
            ("/a/b/../c/", Some("/w"), "/a/c"),
            ("~/../x", Some("/w"), "~/../x"),
            ("a/../../b", None, "../b"),
            ("a/..", None, "."),
        ] {
            assert_eq!(normalise(path, workspace), expected);
        }
    }
}
