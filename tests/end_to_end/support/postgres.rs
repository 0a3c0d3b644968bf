//! A PostgreSQL of a test's own, which it can crash.

use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use tempfile::TempDir;

use super::harness::Site;
use super::server::{ADMIN, Server};

/// It listens on a socket in its folder, and is stopped when dropped.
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
        self.start_with("-h ''");
    }

    fn start_with(&self, options: &str) {
        let options = format!("--options={options} -k {}", self.0.path().display());
        assert!(self.tool("pg_ctl", &["start", "--log=log", &options]));
    }

    /// Starts it again on the returned port of loopback, for TLS alone, with the site's `NAME.crt`.
    pub fn listen_with_tls(&self, site: &Site, name: &str) -> u16 {
        self.crash();
        let read = |ending| site.read(&format!("{name}.{ending}")).unwrap();
        let access = "hostssl all all 127.0.0.1/32 trust".to_owned();
        for (file, text) in
            [("server.crt", read("crt")), ("server.key", read("key")), ("pg_hba.conf", access)]
        {
            std::fs::write(self.0.path().join(file), text).unwrap();
            assert!(self.tool("install", &["--mode=600", file, "data"]));
        }
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        self.start_with(&format!("-h 127.0.0.1 -p {port} -c ssl=on"));
        port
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
