//! A pretend machine in a temporary folder: a home, a workspace and a `PATH`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use checkrein_sandbox::{Command, Host, Mode, Process, Sandbox, Spec, find_program, native_on};
use tempfile::TempDir;
use tokio::io::AsyncReadExt;

pub const HELPER: &str = env!("CARGO_BIN_EXE_checkrein-sandbox-helper");

pub struct Machine {
    root: TempDir,
    pub spec: Spec,
    pub host: Host,
}

impl Machine {
    /// The workspace is `home/work`, and is writable.
    pub fn new(mode: Mode) -> Self {
        let root = tempfile::tempdir_in(std::env::temp_dir().canonicalize().unwrap()).unwrap();
        let spec = Spec {
            workspace: root.path().join("home/work"),
            write_paths: vec![root.path().join("home/work")],
            repository: true,
            gateway: true,
            helper: HELPER.into(),
            ..Spec::default()
        };
        fs::create_dir_all(&spec.workspace).unwrap();
        let tools = ["sh", "cat", "setsid", "bwrap"].map(|name| find_program(name.as_ref()));
        let path = tools.iter().flatten().map(|program| program.parent().unwrap());
        let env = [
            ("HOME".into(), root.path().join("home").into()),
            ("PATH".into(), std::env::join_paths(path).unwrap()),
        ];
        Self { root, spec, host: Host { mode, env: env.into() } }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.make_room(name);
        fs::write(&path, text).unwrap();
        path
    }

    pub fn executable(&self, name: &str, text: &str) -> PathBuf {
        let path = self.write(name, text);
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    pub fn link(&self, name: &str, text: &str) -> PathBuf {
        let path = self.make_room(name);
        symlink(text, &path).unwrap();
        path
    }

    fn make_room(&self, name: &str) -> PathBuf {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        self.path(name)
    }

    pub fn put_on_path(&mut self, name: &str) {
        let mut path = self.path(name).into_os_string();
        path.extend([":".as_ref(), self.host.env[std::ffi::OsStr::new("PATH")].as_os_str()]);
        self.host.env.insert("PATH".into(), path);
    }

    /// Fails if the mode that was asked for is not to be had.
    pub async fn sandbox(&self) -> Box<dyn Sandbox> {
        let sandbox = native_on(self.spec.clone(), self.host.clone()).await.unwrap();
        let name = match self.host.mode {
            Mode::Bubblewrap => "bubblewrap",
            Mode::Landlock => "landlock",
            Mode::Bare => "none",
        };
        assert_eq!(sandbox.isolation().name, name, "{:?}", sandbox.isolation());
        sandbox
    }

    /// Checks, for each file, whether a command can read what it holds.
    pub async fn assert_readable(&self, cases: &[(&str, bool)]) {
        let files: Vec<_> = cases.iter().map(|(name, _)| self.write(name, "text")).collect();
        let sandbox = self.sandbox().await;
        for (file, (name, readable)) in files.iter().zip(cases) {
            let ended = run(&*sandbox, argv(&["cat", file.to_str().unwrap()])).await;
            assert_eq!(ended.stdout == "text", *readable, "{name}: {ended:?}");
        }
    }
}

#[derive(Debug)]
pub struct Ended {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn argv(words: &[&str]) -> Command {
    Command { argv: words.iter().map(|word| word.to_string()).collect(), ..Command::default() }
}

pub fn script(text: &str) -> Command {
    argv(&["sh", "-c", text])
}

pub async fn sh(sandbox: &dyn Sandbox, text: &str) -> Ended {
    run(sandbox, script(text)).await
}

pub async fn run(sandbox: &dyn Sandbox, command: Command) -> Ended {
    let Process { mut stdout, mut stderr, mut tree } = sandbox.spawn(command).unwrap();
    let (mut out, mut err) = (String::new(), String::new());
    let (code, ..) = tokio::try_join!(
        tree.wait(),
        stdout.read_to_string(&mut out),
        stderr.read_to_string(&mut err)
    )
    .unwrap();
    Ended { code, stdout: out, stderr: err }
}

pub fn has_gap(sandbox: &dyn Sandbox, words: &str) -> bool {
    sandbox.isolation().gaps.iter().any(|gap| gap.contains(words))
}
