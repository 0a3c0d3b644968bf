//! A PostgreSQL of a test's own, which it can crash.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use tempfile::TempDir;

use crate::harness::Site;
use crate::server::{ADMIN, Server};

/// It listens only on a socket in its folder, and is stopped when dropped.
pub struct Postgres(TempDir);

impl Postgres {
    pub fn new() -> Self {
        let postgres = Self(tempfile::tempdir().unwrap());
        std::fs::set_permissions(postgres.0.path(), PermissionsExt::from_mode(0o777)).unwrap();
        assert!(postgres.tool(
            "initdb",
            &[
                "--no-sync",
                "--auth=trust",
                "--username=checkrein",
                "--encoding=UTF8",
                "--no-locale"
            ]
        ));
        postgres.start();
        postgres
    }

    fn tool(&self, program: &str, args: &[&str]) -> bool {
        let mut command = Command::new("env");
        if rustix::process::geteuid().is_root() {
            command.args(["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"]);
        }
        command
            .arg(program)
            .args(args)
            .env("PGDATA", self.0.path().join("data"))
            .current_dir(self.0.path());
        command.output().unwrap().status.success()
    }

    pub fn start(&self) {
        assert!(self.tool(
            "pg_ctl",
            &["start", "--log=log", &format!("--options=-h '' -k {}", self.0.path().display())]
        ));
    }

    /// Stops it with no time to tidy up, so that its next start is a recovery.
    pub fn crash(&self) {
        assert!(self.tool("pg_ctl", &["stop", "--mode=immediate"]));
    }

    pub fn url(&self) -> String {
        format!(
            "postgres://checkrein@{}/postgres",
            self.0.path().to_str().unwrap().replace('/', "%2F")
        )
    }

    /// One more server on it. Those of one site share its data key.
    pub fn replica(&self, site: &Site) -> Server {
        Server::spawn(
            Server::command(site)
                .env("CHECKREIN_ADMIN_TOKEN", ADMIN)
                .env("CHECKREIN_DATABASE_URL", self.url()),
        )
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.tool("pg_ctl", &["stop", "--mode=immediate"]);
    }
}
