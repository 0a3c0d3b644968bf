//! What a write through `gh api` does to branches and tags.

use checkrein_sdk::shell::{Options, Word};

use super::operation::Operation;

const RAW_FIELDS: &[&str] = &["-f", "--raw-field"];
const TYPED_FIELDS: &[&str] = &["-F", "--field"];

/// Adds the branches, tags and forcing that the endpoint and the fields name.
pub fn add_targets(operation: &mut Operation, args: &Options) {
    let Some(endpoint) = args.operands.first().filter(|endpoint| endpoint.known) else {
        return;
    };
    let address = endpoint.text.split('#').next().unwrap_or_default();
    let (path, query) = address.split_once('?').unwrap_or((address, ""));
    let request = Request { args, query };
    let path = decoded(path);
    let parts: Vec<&str> = path
        .split('/')
        .filter(|part| !matches!(*part, "" | "."))
        .skip_while(|part| !part.eq_ignore_ascii_case("repos"))
        .skip(3)
        .collect();
    let (names, required) = match parts.as_slice() {
        ["git", "refs"] => (request.field("ref"), true),
        ["git", "refs", name @ ..] => {
            for force in request.field("force") {
                operation.forces |= force.as_ref().is_some_and(|force| force != "false");
                operation.unsure |= force.is_none();
            }
            (vec![literal(&format!("refs/{}", name.join("/")))], true)
        }
        ["branches", name @ .., "rename"] => {
            ([vec![literal(&name.join("/"))], request.field("new_name")].concat(), true)
        }
        ["branches", rest @ ..] => {
            let name = rest.split(|part| *part == "protection").next().unwrap_or_default();
            (vec![literal(&name.join("/"))], true)
        }
        ["contents", ..] | ["merge-upstream"] => (request.field("branch"), true),
        ["merges"] => (request.field("base"), true),
        ["pulls"] | ["pulls", _] => (request.field("base"), false),
        ["pulls", _, "update-branch"] => (Vec::new(), true),
        _ => return,
    };
    operation.needs_branch = required;
    let takes_tags = parts.first() == Some(&"git");
    for name in names {
        match name {
            Some(tag) if takes_tags && tag.starts_with("refs/tags/") => {
                operation.pushes_tags = true;
                operation.needs_branch = false;
            }
            Some(branch) => operation.branches.push(branch),
            None => {
                operation.hides_branch = true;
                operation.unsure |= takes_tags;
            }
        }
    }
}

/// The places where a field can be given.
struct Request<'a> {
    args: &'a Options,
    query: &'a str,
}

impl Request<'_> {
    /// Each value that the field may have, with `None` for one that cannot be known.
    fn field(&self, key: &str) -> Vec<Option<String>> {
        let in_query = self.query.split('&').filter_map(|pair| {
            let (name, value) = pair.split_once('=')?;
            (decoded(name) == key).then(|| literal(&decoded(value)))
        });
        let raw = self.args.values(RAW_FIELDS).filter_map(|field| value_of(field, key));
        // A typed value that starts with `@` is read from a file.
        let typed = self.args.values(TYPED_FIELDS).filter_map(|field| value_of(field, key));
        let typed = typed.map(|value| literal(&value.filter(|value| !value.starts_with('@'))?));
        let in_body = self.args.has(&["--input"]).then_some(None);
        in_query.chain(raw).chain(typed).chain(in_body).collect()
    }
}

/// The value of a `key=value` word, if it may have this key.
fn value_of(field: &Word, key: &str) -> Option<Option<String>> {
    let is_plain =
        |name: &str| name.chars().all(|letter| letter.is_alphanumeric() || "_-[]".contains(letter));
    match field.text.split_once('=') {
        Some((name, value)) if name == key => Some(field.known.then(|| value.into())),
        Some((name, _)) if is_plain(name) => None,
        _ => (!field.known).then_some(None),
    }
}

/// The text, unless `gh` would fill the current branch into it.
fn literal(text: &str) -> Option<String> {
    (!text.contains("{branch}") && !text.contains(":branch")).then(|| text.into())
}

/// Part of an address, without its `%` escapes.
fn decoded(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let escape = piece
            .split_at_checked(2)
            .and_then(|(digits, rest)| Some((u8::from_str_radix(digits, 16).ok()?, rest)));
        let (byte, rest) = escape.unwrap_or((b'%', piece));
        bytes.push(byte);
        bytes.extend(rest.bytes());
    }
    String::from_utf8_lossy(&bytes).into()
}
