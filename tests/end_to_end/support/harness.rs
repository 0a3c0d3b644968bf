//! A temporary home and workspace, and the binary run inside them.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_checkrein");
pub const KEY: &str = "provider-key-5f2c";

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path).canonicalize().unwrap()
}

/// The folder of the engines that were started for these tests.
pub fn engines() -> PathBuf {
    std::env::var_os("CHECKREIN_TEST_ENGINES").expect("run this test under .ci/engines").into()
}

/// A `policy_modules` line that loads the test guests.
pub fn probe() -> String {
    format!("policy_modules: [{:?}]\n", repository("tests/guests/probe.wasm"))
}

/// Holds `home`, the workspace `work`, and the configuration `c.yaml`.
pub struct Site(TempDir);

pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Site {
    /// With an empty `config`, the file asks for no policy.
    pub fn new(config: &str) -> Self {
        let site = Self(tempfile::tempdir().unwrap());
        ["home", "work"].into_iter().for_each(|folder| fs::create_dir(site.path(folder)).unwrap());
        site.write("c.yaml", if config.is_empty() { "preset: none" } else { config });
        site
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), contents).unwrap();
    }

    pub fn read(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.path(path)).ok()
    }

    /// A program that starts in the workspace, with a clean environment and piped streams.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.path("work"))
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.path("home"))
            .env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"))
            .env("MAIN_KEY", KEY)
            // The tests that are not about isolation pass on a machine that can give none.
            .env("CHECKREIN_WEAKEST_SANDBOX", "none")
            // No engine of the machine's is asked, so a run with no `kind` is native.
            .env("DOCKER_HOST", format!("unix://{}", self.path("docker.sock").display()))
            .env("CONTAINER_HOST", format!("unix://{}", self.path("podman.sock").display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// Lets runs find `docker` or `podman`, as `.ci/engines` started it.
    pub fn offer(&self, engine: &str) {
        let socket = format!("{engine}.sock");
        std::os::unix::fs::symlink(engines().join(&socket), self.path(&socket)).unwrap();
    }

    pub fn checkrein(&self, args: &[&str]) -> Command {
        let mut command = self.program(BINARY);
        command.args(args);
        command
    }

    /// Runs a subcommand on `c.yaml`.
    pub fn invoke(&self, subcommand: &str, args: &[&str], stdin: impl AsRef<[u8]>) -> Ran {
        finish(self.checkrein(&[subcommand, "-c", "../c.yaml"]).args(args), stdin)
    }

    /// Runs a command in the workspace, with no input.
    pub fn command(&self, args: &[&str]) -> Ran {
        finish(&mut self.checkrein(args), "")
    }

    pub fn policy(&self, args: &[&str]) -> Ran {
        self.command(&[&["policy"], args].concat())
    }

    /// Runs `adapter render` on `c.yaml`.
    pub fn render(&self, agent: &str, model: &str) -> Ran {
        self.command(&["adapter", "render", "-c", "../c.yaml", "--agent", agent, "--model", model])
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        self.invoke("run", &[&["--json", "Do the task."], args].concat(), "")
    }

    /// The answers to some `eval` lines.
    pub fn eval(&self, lines: &[Value]) -> Vec<Value> {
        let ran = self.invoke(
            "eval",
            &[],
            lines.iter().map(|line| format!("{line}\n")).collect::<String>(),
        );
        assert_eq!(ran.status, Some(0), "{}", ran.stderr);
        ran.lines()
    }

    /// Every event of a type in the audit trail, as JSON text.
    pub fn events(&self, phase: &str) -> Vec<String> {
        self.query(&format!("SELECT event FROM audit WHERE phase = '{phase}' ORDER BY id"))
    }

    /// One column of a query on the store, whose trail has first been brought up to date.
    pub fn query(&self, sql: &str) -> Vec<String> {
        if !self.column("SELECT '' FROM journal").is_empty() {
            self.command(&["audit", "list", "--limit", "1"]).said("");
        }
        self.column(sql)
    }

    /// The same with the store as it is, which may be in an earlier format.
    pub fn column(&self, sql: &str) -> Vec<String> {
        let store =
            rusqlite::Connection::open(self.path("home/.local/share/checkrein/checkrein.db"))
                .unwrap();
        store
            .prepare(sql)
            .unwrap()
            .query_map([], |row| row.get(0))
            .unwrap()
            .map(Result::unwrap)
            .collect()
    }
}

pub fn finish(command: &mut Command, stdin: impl AsRef<[u8]>) -> Ran {
    let mut child = command.spawn().unwrap();
    let (mut pipe, input) = (child.stdin.take().unwrap(), stdin.as_ref());
    std::thread::scope(|scope| {
        // The command stops reading while its output is not read. One that refuses its arguments never reads.
        scope.spawn(move || _ = pipe.write_all(input));
        Ran::of(child)
    })
}

impl Ran {
    pub fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    pub fn lines(&self) -> Vec<Value> {
        json_lines(&self.stdout)
    }

    /// The answer of a hook that must succeed. It is null if the hook says nothing.
    #[track_caller]
    pub fn hook_answer(&self) -> Value {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self.lines().pop().unwrap_or_default()
    }

    /// Checks how a `--json` run ended, and returns its last line.
    #[track_caller]
    pub fn ended(&self, status: i32, outcome: &str) -> Value {
        let summary = self.lines().pop().unwrap_or_default();
        assert_eq!(
            (self.status, summary["outcome"].as_str()),
            (Some(status), Some(outcome)),
            "{}{}",
            self.stderr,
            self.stdout
        );
        summary
    }

    /// Checks that the command succeeded, and printed these words.
    #[track_caller]
    pub fn said(&self, words: &str) -> &Self {
        self.exited(0, words)
    }

    /// Checks that the command succeeded, and wrote these words to standard error.
    #[track_caller]
    pub fn noted(&self, words: &str) -> &Self {
        assert!(
            self.status == Some(0) && self.stderr.contains(words),
            "{:?}, and no {words:?} in:\n{}",
            self.status,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn exited(&self, status: i32, words: &str) -> &Self {
        let Self { stdout, stderr, .. } = self;
        assert!(
            self.status == Some(status) && stdout.contains(words),
            "{:?}, and no {words:?} in:\n{stdout}{stderr}",
            self.status
        );
        self
    }

    /// Checks that the command started and then failed, with these words.
    #[track_caller]
    pub fn failed(&self, words: &str) {
        self.complained(1, words);
    }

    /// Checks that the command refused to start, with these words.
    #[track_caller]
    pub fn refused(&self, words: &str) {
        self.complained(2, words);
    }

    #[track_caller]
    fn complained(&self, status: i32, words: &str) {
        assert!(
            self.status == Some(status) && self.stderr.contains(words),
            "{:?}: {}",
            self.status,
            self.stderr
        );
    }
}

/// Whether any process has these words in its command line.
pub fn is_running(words: &str) -> bool {
    let lines = fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter_map(|entry| fs::read(entry.path().join("cmdline")).ok());
    lines.into_iter().any(|line| String::from_utf8_lossy(&line).replace('\0', " ").contains(words))
}

#[track_caller]
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text")).into()
}

/// Looks until there is something. The limit only ends a test that would hang.
#[track_caller]
pub fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < Duration::from_secs(300), "it never happened");
        std::thread::sleep(Duration::from_millis(25));
    }
}

/// Checks that the reason in a run's summary holds these words.
#[track_caller]
pub fn assert_says(summary: &Value, words: &str) {
    assert!(summary["reason"].as_str().is_some_and(|it| it.contains(words)), "{summary}");
}

/// Parses text that has one JSON value on each line.
pub fn json_lines(text: &str) -> Vec<Value> {
    let parse = |line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}"));
    text.lines().map(parse).collect()
}

/// Checks that the text holds each of the parts, one after another.
#[track_caller]
pub fn assert_in_order<'p>(text: &str, parts: impl IntoIterator<Item = &'p str>) {
    let mut rest = text;
    for part in parts {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in {text}")).1;
    }
}
