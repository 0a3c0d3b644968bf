//! Drive files, named by id or by address.

const EDITORS: &[&str] = &["document", "spreadsheets", "presentation", "file"];
const HOSTS: &[&str] = &["drive.google.com", "docs.google.com"];

/// The id in a file's address. Any other text is taken to be an id already.
pub fn of(reference: &str) -> String {
    let reference = reference.trim();
    id_in_address(reference).unwrap_or(reference).to_owned()
}

fn id_in_address(address: &str) -> Option<&str> {
    let address = address.split('#').next()?;
    let (place, query) = address.split_once('?').unwrap_or((address, ""));
    let place = place.split_once("://").map_or(place, |(_, rest)| rest);
    let segments: Vec<&str> = place.split('/').collect();
    // With `..`, the server would open another file than the one that is named first.
    if segments.contains(&"..") {
        return None;
    }

    let in_path = (0..segments.len()).find_map(|at| match segments[at..] {
        [editor, "d", id, ..] | [editor, "u", _, "d", id, ..] if EDITORS.contains(&editor) => {
            Some(id)
        }
        _ => None,
    });
    let in_query = || {
        HOSTS.iter().find(|host| host.eq_ignore_ascii_case(segments[0]))?;
        query.split('&').find_map(|pair| pair.strip_prefix("id="))
    };
    in_path.or_else(in_query).filter(|id| !id.is_empty())
}
