//! Swapping a stateful policy under traffic.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::{fs, thread};

use serde_json::{Value, json};

use crate::support::harness::{Site, eventually, text};
use crate::support::server::{ADMIN, Server};
use crate::support::uploads::{broken, install, tally, upload};

const SWAPS: usize = 100;
const CLIENTS: usize = 4;
const POLICY: &str = "policies: {tally: {handler: test.tally, factory_params: {reversible: true}}}";

/// Goes from version to version, with a broken module before every fourth swap. Each call of each
/// client gets the next number of one shared count, so the numbers must be 1 to the last, once each.
fn swap_under_traffic(server: &Server, swap: impl Fn(usize, usize), fail: impl Fn(Vec<u8>)) {
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }
    let call = |session: &str| {
        let reason = text(&server.shell(session, "ls")["reason"]);
        let parsed = reason
            .split_once(' ')
            .and_then(|(version, count)| Some((version.to_owned(), count.parse::<usize>().ok()?)));
        parsed.unwrap_or_else(|| panic!("a call failed: {reason}"))
    };
    let (stopped, (counted, counts)) = (AtomicBool::new(false), mpsc::channel());
    thread::scope(|scope| {
        let _stop = Stop(&stopped);
        for _ in 0..CLIENTS {
            scope.spawn(|| {
                let (session, _) = server.session(json!({}));
                while !stopped.load(Ordering::Relaxed) {
                    counted.send(call(&session).1).unwrap();
                }
            });
        }
        let ((session, _), broken) = (server.session(json!({})), broken());
        let expect = |version: usize| {
            let (found, count) = call(&session);
            assert_eq!(found, format!("v{version}"));
            counted.send(count).unwrap();
        };
        for number in 0..SWAPS {
            if number % 4 == 0 {
                fail(broken[number % broken.len()].0.clone());
                expect(1 + number % 2);
            }
            swap(number, 2 - number % 2);
            expect(2 - number % 2);
        }
    });
    let mut counts: Vec<usize> = counts.try_iter().collect();
    counts.sort_unstable();
    assert!(counts.len() > 2 * SWAPS, "there was no traffic");
    assert!(counts.iter().copied().eq(1..=counts.len()), "{counts:?}");
}

#[test]
fn a_hundred_uploads_and_rollbacks_fail_no_request_and_lose_no_count() {
    let site = Site::new("");
    let server = Server::start(&site);
    let digests = [2, 1].map(|version| install(&server, version));
    site.write("c.yaml", POLICY);
    server.ok(ADMIN, "POST /v1/config/reload", Value::Null);
    let swap = |number, version: usize| match number % 3 {
        0 => {
            _ = server.ok(
                ADMIN,
                &format!("POST /v1/modules/{}/activate", digests[2 - version]),
                Value::Null,
            )
        }
        _ => _ = install(&server, version),
    };
    swap_under_traffic(&server, swap, |bytes| {
        assert!([400, 409].contains(&upload(&server, bytes).0))
    });
}

#[test]
fn a_hundred_changes_to_a_folder_fail_no_request_and_lose_no_count() {
    let site = Site::new(&format!("policy_modules: [modules]\n{POLICY}"));
    let put = |bytes: Vec<u8>| {
        site.write("modules/.next", bytes);
        fs::rename(site.path("modules/.next"), site.path("modules/tally.wasm")).unwrap();
    };
    put(tally(1));
    let server = Server::start(&site);
    let reload = || server.call(ADMIN, "POST /v1/config/reload", Value::Null).0;
    // Only some wait for the watcher, which takes its time on purpose.
    let swap = |number, version| {
        let before = server.get("/v1/config")["loads"].take();
        put(tally(version));
        match number % 20 {
            0 => eventually(|| (server.get("/v1/config")["loads"] != before).then_some(())),
            _ => assert_eq!(reload(), 200),
        }
    };
    swap_under_traffic(&server, swap, |bytes| {
        put(bytes);
        assert_eq!(reload(), 409);
    });
}
