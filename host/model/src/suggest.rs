//! Remedies for a name that is not known.

const MAX_LISTED: usize = 16;

/// A sentence that offers the nearest valid name, or lists them when none is near.
pub fn hint<'a>(unknown: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    let valid: Vec<&str> = valid.into_iter().collect();
    match nearest(unknown, valid.iter().copied()) {
        Some(nearest) => format!("Did you mean `{nearest}`?"),
        None if valid.is_empty() => "Remove it.".into(),
        None => format!("Use {}.", choices(valid)),
    }
}

/// The valid name that was probably meant.
pub fn nearest<'a>(unknown: &str, valid: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let unknown = unknown.to_lowercase();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        let contained = unknown.len() > 2 && (name.contains(&unknown) || unknown.contains(&name));
        strsim::normalized_damerau_levenshtein(&unknown, &name) + if contained { 0.4 } else { 0.0 }
    };
    valid
        .into_iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
        .filter(|name| likeness(name) >= 0.6)
}

/// "`a`, `b` or `c`".
pub fn choices<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names: Vec<String> = names.into_iter().map(|name| format!("`{name}`")).collect();
    if names.len() > MAX_LISTED {
        let more = names.split_off(MAX_LISTED).len();
        names.push(format!("{more} more"));
    }
    match names.pop() {
        Some(last) if names.is_empty() => last,
        Some(last) => format!("{} or {last}", names.join(", ")),
        None => String::new(),
    }
}
