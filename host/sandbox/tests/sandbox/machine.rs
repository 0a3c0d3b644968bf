//! A pretend machine in a temporary folder: a home, a workspace and a `PATH`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::sync::Arc;

use checkrein_sandbox::{
    Command, Engine, EngineLocation, Error, Host, Limits, Process, Sandbox, Spec, container,
    find_program, native_on,
};
use tempfile::TempDir;
use tokio::io::AsyncReadExt;

pub const HELPER: &str = env!("CARGO_BIN_EXE_checkrein-sandbox-helper");

/// A few of this machine's programs, and Busybox for the rest.
pub const IMAGE: &str = "checkrein-test";

/// What enforces a sandbox.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Docker,
    Podman,
    Bubblewrap,
    Namespaces,
    Landlock,
    Bare,
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Docker => "docker",
            Self::Podman => "podman",
            Self::Bubblewrap => "bubblewrap",
            Self::Namespaces => "namespaces",
            Self::Landlock => "landlock",
            Self::Bare => "none",
        }
    }

    pub fn socket(self) -> PathBuf {
        engines().join(format!("{}.sock", self.name()))
    }
}

/// The folder of the engines that were started for these tests.
pub fn engines() -> PathBuf {
    std::env::var_os("CHECKREIN_TEST_ENGINES").expect("run this test under .ci/engines").into()
}

/// The helper as a command inside, where it plays a client.
pub fn helper(sandbox: &dyn Sandbox, arguments: &[&str]) -> Command {
    let start: &[&str] = match sandbox.isolation().mechanism.name() {
        "docker" | "podman" => {
            &["/.checkrein/loader", "--library-path", "/.checkrein", "/.checkrein/helper"]
        }
        _ => &[HELPER],
    };
    argv(&[start, arguments].concat())
}

pub struct Machine {
    mode: Mode,
    pub image: &'static str,
    pub limits: Limits,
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
            weakest: checkrein_sandbox::Mode::Bare,
            ..Spec::default()
        };
        fs::create_dir_all(&spec.workspace).unwrap();
        let tools = ["sh", "cat", "setsid", "bwrap"].map(|name| find_program(name.as_ref()));
        let path = tools.iter().flatten().map(|program| program.parent().unwrap());
        let env = [
            ("HOME".into(), root.path().join("home").into()),
            ("PATH".into(), std::env::join_paths(path).unwrap()),
        ];
        let strongest = match mode {
            Mode::Bare => checkrein_sandbox::Mode::Bare,
            Mode::Landlock => checkrein_sandbox::Mode::Landlock,
            Mode::Namespaces => checkrein_sandbox::Mode::Namespaces,
            _ => checkrein_sandbox::Mode::Bubblewrap,
        };
        let limits = Limits { memory_mb: 512, cpus: 2.0, processes: 256 };
        Self {
            mode,
            image: IMAGE,
            limits,
            root,
            spec,
            host: Host { mode: strongest, env: env.into() },
        }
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

    pub async fn engine(&self) -> Arc<Engine> {
        let place = EngineLocation::Socket(self.mode.socket());
        Engine::connect(&place, &self.host, &self.spec.workspace).await.unwrap()
    }

    pub async fn try_sandbox(&self) -> Result<Box<dyn Sandbox>, Error> {
        let (spec, host) = (self.spec.clone(), self.host.clone());
        if matches!(self.mode, Mode::Docker | Mode::Podman) {
            let image = self.engine().await.image(self.image).await.unwrap();
            return container(spec, host, image, self.limits).await;
        }
        native_on(spec, host).await
    }

    /// Fails if the mode that was asked for is not to be had.
    pub async fn sandbox(&self) -> Box<dyn Sandbox> {
        let sandbox = self.try_sandbox().await.unwrap();
        assert_eq!(
            sandbox.isolation().mechanism.name(),
            self.mode.name(),
            "{:?}",
            sandbox.isolation()
        );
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
