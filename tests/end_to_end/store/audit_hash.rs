//! A verifier of the audit trail that follows "Verifying" in docs/reference/operations.md, and uses none of the product's code.

use rusqlite::types::ValueRef;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::entries::ASK;
use crate::support::harness::{Site, repository, text};
use crate::support::server::{ADMIN, Server};

fn hexadecimal(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn encoded(value: ValueRef<'_>) -> Vec<u8> {
    let (letter, bytes) = match value {
        ValueRef::Text(text) => (b't', text.to_vec()),
        ValueRef::Integer(number) => (b'i', number.to_be_bytes().to_vec()),
        _ => (b'n', Vec::new()),
    };
    [&[letter], &(bytes.len() as u64).to_be_bytes()[..], &bytes].concat()
}

#[test]
fn the_manual_says_all_that_is_needed_to_verify_a_trail() {
    let site = Site::new(ASK);
    let server = Server::start(&site);
    let (session, _) = server.session(json!({"agent": "pi"}));
    server.key("zoë", "user");
    server.ok(ADMIN, "POST /v1/teams", json!({"name": "payments"}));
    server.answer(ADMIN, &text(&server.shell(&session, "ls é\0")["approval_id"]), "decline");
    let head = text(&server.get("/v1/audit/verify")["head"]);

    let manual = std::fs::read_to_string(repository("docs/reference/operations.md")).unwrap();
    let query = manual.lines().find(|line| line.ends_with("FROM audit ORDER BY id")).unwrap();
    let store =
        rusqlite::Connection::open(site.path("home/.local/share/checkrein/checkrein.db")).unwrap();
    let mut statement = store.prepare(query).unwrap();
    let (columns, mut rows) = (statement.column_count(), statement.query([]).unwrap());
    let (mut last, mut previous, mut sources) = (0, String::new(), 0);
    while let Some(row) = rows.next().unwrap() {
        let is_hashed =
            |column: &usize| *column + 1 < columns || row.get_ref_unwrap(*column) != ValueRef::Null;
        let values = (0..columns).filter(is_hashed).map(|column| row.get_ref_unwrap(column));
        let values = [ValueRef::from(&*previous)].into_iter().chain(values);
        previous = hexadecimal(&values.flat_map(encoded).collect::<Vec<_>>());
        last = row.get("id").unwrap();

        let steps: Vec<Value> =
            serde_json::from_str(&row.get::<_, String>("steps").unwrap()).unwrap();
        for id in steps.iter().map(|step| text(&step["by"])) {
            let [source] = site
                .query(&format!("SELECT source FROM step_sources WHERE id = '{id}'"))
                .try_into()
                .unwrap();
            assert_eq!(hexadecimal(source.as_bytes())[..32], id);
            sources += 1;
        }
    }
    assert!(last >= 4 && sources > 0, "{last} {sources}");
    assert_eq!(format!("{last}:{previous}"), head);
}
