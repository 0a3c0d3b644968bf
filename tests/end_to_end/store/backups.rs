//! Backups of a store that is in use.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use super::released::site_with;
use crate::support::harness::{Ran, Site, finish};
use crate::support::postgres::Postgres;
use crate::support::provider::Provider;
use crate::support::server::Server;

const DATA: &str = "home/.local/share/checkrein";
const POLICIES: &str = "policies:
  mask: {handler: pii.mask}
  calls: {handler: safety.max_tool_calls_per_session, factory_params: {limit: 1}}";

/// Backs a server's store up while it decides, loses it, and checks that a session goes on from the backup.
fn outlasts_its_loss(from: Option<&Postgres>, to: Option<&Postgres>) {
    let provider = Provider::start(Vec::new());
    let site = Site::new(&(provider.config("openai_compatible") + POLICIES));
    let start =
        |on: Option<&Postgres>| on.map_or_else(|| Server::start(&site), |it| it.replica(&site));
    let store = |on: Option<&Postgres>, action: &str| -> Ran {
        let mut command = site.checkrein(&["store", action, "../backup.db"]);
        finish(command.envs(on.map(|it| ("CHECKREIN_DATABASE_URL", it.url()))), "")
    };
    let server = start(from);
    let ((session, token), (busy, _)) = (server.session(json!({})), server.session(json!({})));
    assert_eq!(server.chat(&token, "m1", "ada@lovelace.org"), 200);
    assert_eq!(server.shell(&session, "a\0b")["decision"], "ALLOW");
    let views = |server: &Server| {
        [format!("sessions/{session}"), format!("audit?session={session}")]
            .map(|it| server.get(&format!("/v1/{it}")))
    };
    let (before, is_done) = (views(&server), AtomicBool::new(false));
    let made = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::SeqCst) {
                server.shell(&busy, "ls");
            }
        });
        let made = store(from, "backup");
        is_done.store(true, Ordering::SeqCst);
        made
    });
    made.said("The trail is whole").said("checkrein.key");
    store(from, "backup").refused("is already there");
    assert_ne!(store(from, "restore").status, Some(0));
    drop(server);

    let (key_file, backup) = (format!("{DATA}/checkrein.key"), site.path("backup.db"));
    let key = site.read(&key_file).unwrap();
    assert!(!String::from_utf8_lossy(&fs::read(&backup).unwrap()).contains(key.trim()));
    assert_eq!(backup.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    fs::remove_dir_all(site.path(DATA)).unwrap();
    store(to, "restore").refused("holds no data key");
    site.write(&key_file, "ab".repeat(32));
    store(to, "restore").refused("first used with another");
    site.write(&key_file, key);
    store(to, "restore").said("The trail is whole");

    let server = start(to);
    assert_eq!(views(&server), before);
    assert_eq!(server.shell(&session, "ls")["policy"], "calls");
    assert_eq!(server.chat(&token, "m1", "ada@lovelace.org"), 200);
    assert_eq!(provider.requests()[0], provider.requests()[1]);
}

#[test]
fn a_data_folders_store_outlasts_its_loss() {
    outlasts_its_loss(None, None);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_database_outlasts_its_loss() {
    outlasts_its_loss(Some(&Postgres::new()), Some(&Postgres::new()));
    outlasts_its_loss(Some(&Postgres::new()), None);
}

#[test]
fn a_released_store_keeps_its_format_and_what_is_in_its_log() {
    let site = site_with("sqlite");
    let made = site.command(&["store", "backup", "old.db"]);
    let backup = rusqlite::Connection::open(site.path("work/old.db")).unwrap();
    assert_eq!(backup.pragma_query_value(None, "user_version", |row| row.get(0)), Ok(6));
    made.said(site.command(&["audit", "verify"]).said("is whole").stdout.trim());
}

#[test]
fn an_empty_trail_and_a_file_that_is_no_backup_are_called_so() {
    let site = Site::new("");
    site.write(&format!("{DATA}/checkrein.key"), "ab".repeat(32));
    for (contents, words) in [("", "holds no store"), ("some notes", "is not a database")] {
        site.write("work/other.db", contents);
        site.command(&["store", "restore", "other.db"]).failed(words);
    }
    assert_eq!(fs::read_dir(site.path(DATA)).unwrap().count(), 1);
    site.write(&format!("{DATA}/checkrein.db"), "");
    site.command(&["audit", "verify"]).said("The trail is empty");
}
