//! A data folder whose parts do not belong together is refused, and left as it is.

use std::fs;

use super::released::site_with;
use crate::support::harness::{Ran, Site};
use crate::support::provider::Provider;

const KEY: &str = "home/.local/share/checkrein/checkrein.key";
const STORE: &str = "home/.local/share/checkrein/checkrein.db";

fn run(site: &Site) -> Ran {
    site.run(&["--agent", "builtin"])
}

#[test]
fn a_missing_or_wrong_key_is_refused_until_the_right_one_is_back() {
    let provider = Provider::start(Vec::new());
    let fresh = Site::new(&provider.config("openai_compatible"));
    run(&fresh).ended(0, "completed");
    // The release kept no mark of its key.
    for site in [fresh, site_with("sqlite")] {
        let key = site.read(KEY).unwrap();
        fs::remove_file(site.path(KEY)).unwrap();
        run(&site).refused("is missing, and the store beside it needs it. Put it back");
        assert_eq!(site.read(KEY), None);

        site.write(KEY, "ab".repeat(32));
        let format = || site.column("SELECT CAST(user_version AS TEXT) FROM pragma_user_version");
        let before = format();
        run(&site).refused("Put that one back");
        assert_eq!(format(), before);
        site.invoke("serve", &["--listen", "0"], "").refused("Put that one back");
        site.command(&["audit", "verify", "--json"]).said(r#""whole":true"#);
        site.write(KEY, key);
        run(&site).ended(0, "completed");
    }
}

#[test]
fn an_empty_store_beside_a_full_log_is_refused_and_the_log_is_kept() {
    let site = site_with("sqlite");
    let log = || fs::read(site.path(&format!("{STORE}-wal"))).unwrap();
    let before = log();
    site.write(STORE, "");
    for ran in [run(&site), site.command(&["sessions"]), site.command(&["audit", "verify"])] {
        assert!(ran.status != Some(0) && ran.stderr.contains("from a backup"), "{}", ran.stderr);
    }
    assert!(!before.is_empty() && log() == before);
}
