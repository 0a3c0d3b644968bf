//! Paths as the host resolves them. A test of the host's holds the two together.

pub fn normalise(text: &str, folder: Option<&str>) -> String {
    let whole = match folder.filter(|_| !text.starts_with(['/', '~'])) {
        Some(folder) => format!("{folder}/{text}"),
        None => text.into(),
    };
    let mut parts = Vec::new();
    for part in whole.split('/').filter(|part| !["", "."].contains(part)) {
        match parts.last() {
            Some(last) if part == ".." && !["..", "~"].contains(last) => _ = parts.pop(),
            None if part == ".." && whole.starts_with('/') => {}
            _ => parts.push(part),
        }
    }
    match parts.join("/") {
        rest if whole.starts_with('/') => format!("/{rest}"),
        rest if rest.is_empty() => ".".into(),
        rest => rest,
    }
}
