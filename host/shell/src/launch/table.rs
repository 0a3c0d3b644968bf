//! The programs that run the command in their arguments, and their options.

pub struct Wrapper {
    pub name: &'static str,
    /// The options that take a value. `_` stands for those that have only a long name.
    pub valued: &'static str,
    /// The options that take a value only when it is attached.
    pub optionally_valued: &'static str,
    /// The long options that matter, each as `name=letter`.
    long: &'static str,
    /// The options with which it runs nothing.
    pub inert: &'static str,
    /// The operands that come before the command.
    pub operands: usize,
}

/// Options that take no value in any package manager.
const USUAL_FLAGS: &str = "-m -q -r -s -v -y --active --all-extras --all-groups --all-packages --bun --dev --exact --frozen \
    --if-present --isolated --live-stream --locked --module --offline --parallel --prefer-offline --quiet --recursive \
    --refresh --script --silent --verbose --workspaces --yes";

impl Wrapper {
    const fn new(name: &'static str, valued: &'static str, long: &'static str) -> Self {
        Self { name, valued, optionally_valued: "", long, inert: "", operands: 0 }
    }

    /// Whether an option that is not in the table may take the next word as its value.
    pub fn may_take_value(&self, option: &str) -> bool {
        let is_listed = match option.strip_prefix("--") {
            Some(long) => long.is_empty() || long.starts_with("no-") || self.letter(long).is_some(),
            None => option.len() > 2 || option.contains(|c| self.valued.contains(c)),
        };
        !is_listed
            && !option.contains('=')
            && !USUAL_FLAGS.split_ascii_whitespace().any(|it| it == option)
    }

    /// The letter for a long option, which may be abbreviated.
    pub fn letter(&self, name: &str) -> Option<char> {
        let options = || self.long.split_whitespace().filter_map(|option| option.split_once('='));
        let exact = options().find(|(long, _)| *long == name);
        exact.or_else(|| options().find(|(long, _)| long.starts_with(name)))?.1.chars().next()
    }
}

pub fn wrapper(name: &str) -> Option<&'static Wrapper> {
    WRAPPERS.iter().find(|wrapper| wrapper.name == name)
}

pub const SWITCH_USER: Wrapper = Wrapper::new(
    "su",
    "cgGsuw",
    "command=c session-command=c group=g supp-group=G shell=s user=u whitelist-environment=w login=l help=h version=V",
);

pub const FISH: Wrapper = Wrapper::new(
    "fish",
    "cCdDfop_",
    "command=c init-command=C debug=d debug-output=o debug-stack-frames=D features=f profile=p
    profile-startup=_ help=h version=v",
);

pub const SEND_KEYS: Wrapper = Wrapper::new("send-keys", "cNt", "");

pub const SCRIPT: Wrapper = Wrapper {
    inert: "hV",
    ..Wrapper::new(
        "script",
        "cBEImoOT",
        "command=c log-io=B echo=E log-in=I logging-format=m output-limit=o log-out=O log-timing=T help=h version=V",
    )
};

pub const PARALLEL: Wrapper = Wrapper {
    inert: "hV",
    ..Wrapper::new(
        "parallel",
        "aCdEIjLnNPSs_",
        "arg-file=a colsep=C delimiter=d jobs=j max-args=n max-procs=P sshlogin=S block=_ delay=_ env=_ halt=_ joblog=_
         load=_ memfree=_ results=_ retries=_ tagstring=_ timeout=_ tmpdir=_ workdir=_ tag=t help=h version=V citation=V",
    )
};

const WRAPPERS: &[Wrapper] = &[
    // The parser takes these for programs when they follow `time`.
    Wrapper::new("!", "", ""),
    Wrapper::new("coproc", "", ""),
    Wrapper::new("builtin", "", ""),
    Wrapper { inert: "_", ..Wrapper::new("busybox", "", "install=_ list=_ help=_") },
    Wrapper::new("caffeinate", "tw", ""),
    Wrapper {
        inert: "mp",
        operands: 1,
        ..Wrapper::new("chrt", "DPT", "sched-deadline=D sched-period=P sched-runtime=T max=m pid=p")
    },
    Wrapper { inert: "vV", ..Wrapper::new("command", "", "") },
    Wrapper { inert: "CL", ..Wrapper::new("doas", "aCu", "") },
    Wrapper::new("env", "aCPSu", "argv0=a chdir=C split-string=S unset=u"),
    Wrapper::new("exec", "a", ""),
    Wrapper { operands: 1, ..Wrapper::new("flock", "Ew", "conflict-exit-code=E timeout=w wait=w") },
    Wrapper { inert: "pPu", ..Wrapper::new("ionice", "cnpPu", "class=c classdata=n pid=p pgid=P uid=u") },
    Wrapper::new("nice", "n", "adjustment=n"),
    Wrapper::new("nocorrect", "", ""),
    Wrapper::new("noglob", "", ""),
    Wrapper::new("nohup", "", ""),
    Wrapper::new("setsid", "", ""),
    Wrapper::new("chronic", "", ""),
    Wrapper::new("cross-env", "", ""),
    Wrapper::new("fakeroot", "is", ""),
    Wrapper { operands: 1, ..Wrapper::new("gtimeout", "ks", "kill-after=k signal=s") },
    Wrapper::new("pkexec", "_", "user=_"),
    Wrapper::new("proxychains", "f", ""),
    Wrapper::new("sshpass", "dfpP", ""),
    Wrapper::new("unbuffer", "", ""),
    Wrapper::new("xvfb-run", "efnpsw", "error-file=e auth-file=f server-num=n server-args=s wait=w"),
    Wrapper::new("stdbuf", "eio", "error=e input=i output=o"),
    Wrapper {
        inert: "eKlvV",
        ..Wrapper::new(
            "sudo",
            "acCDghpRrTtUu",
            "auth-type=a login-class=c close-from=C chdir=D group=g host=h prompt=p chroot=R role=r
             command-timeout=T type=t other-user=U user=u login=i shell=s edit=e list=l validate=v version=V",
        )
    },
    Wrapper { inert: "p", operands: 1, ..Wrapper::new("taskset", "", "pid=p") },
    Wrapper::new("time", "fo", "format=f output=o"),
    Wrapper { operands: 1, ..Wrapper::new("timeout", "ks", "kill-after=k signal=s") },
    Wrapper { optionally_valued: "d", ..Wrapper::new("watch", "nq", "interval=n equexit=q exec=x") },
    Wrapper {
        optionally_valued: "eil",
        ..Wrapper::new(
            "xargs",
            "adEIJLnPRsS_",
            "arg-file=a delimiter=d max-args=n max-procs=P max-chars=s process-slot-var=_ replace=i",
        )
    },
];

/// A program that can run a command, after one of its subcommands if it has any. Among its
/// options, `c` holds shell text and `C` moves to another folder.
pub struct Runner {
    pub options: Wrapper,
    pub subcommands: &'static [&'static str],
}

pub fn runner(name: &str) -> Option<&'static Runner> {
    RUNNERS.iter().find(|runner| runner.options.name == name)
}

const CONDA_OPTIONS: &str = "cwd=C name=n prefix=p";
const NPM_OPTIONS: &str = "call=c package=p workspace=w prefix=C registry=_";
const UV_OPTIONS: &str =
    "allow-insecure-host=_ cache-dir=_ color=_ config-file=_ directory=C env-file=_ extra=_ from=_
    group=_ index=_ package=_ project=_ python=p with=w with-editable=_ with-requirements=_";

const RUNNERS: &[Runner] = &[
    Runner { options: Wrapper::new("bundle", "", ""), subcommands: &["exec"] },
    Runner { options: Wrapper::new("asdf", "", ""), subcommands: &["exec"] },
    Runner { options: Wrapper::new("bun", "p", "package=p"), subcommands: &["x"] },
    Runner { options: Wrapper::new("conda", "Cnp", CONDA_OPTIONS), subcommands: &["run"] },
    Runner { options: Wrapper::new("direnv", "", ""), subcommands: &["exec ."] },
    Runner {
        options: Wrapper::new("doppler", "_cp", "config=_ project=p command=c"),
        subcommands: &["run"],
    },
    Runner {
        options: Wrapper::new("infisical", "_c", "env=_ path=_ command=c"),
        subcommands: &["run"],
    },
    Runner { options: Wrapper::new("op", "_", "account=_ env-file=_"), subcommands: &["run"] },
    Runner { options: Wrapper::new("shx", "", ""), subcommands: &[] },
    Runner { options: Wrapper::new("dotenv", "efv", "file=f"), subcommands: &[] },
    Runner { options: Wrapper::new("hatch", "e", "env=e"), subcommands: &["run"] },
    Runner { options: Wrapper::new("ltrace", "eopsu", ""), subcommands: &[] },
    Runner { options: Wrapper::new("micromamba", "Cnp", CONDA_OPTIONS), subcommands: &["run"] },
    Runner {
        options: Wrapper { operands: 1, ..Wrapper::new("mise", "cC", "command=c cd=C") },
        subcommands: &["exec", "x"],
    },
    Runner { options: Wrapper::new("pdm", "p", "project=p"), subcommands: &["run"] },
    Runner { options: Wrapper::new("pixi", "e", "environment=e"), subcommands: &["run"] },
    Runner { options: Wrapper::new("pyenv", "", ""), subcommands: &["exec"] },
    Runner { options: Wrapper::new("rbenv", "", ""), subcommands: &["exec"] },
    Runner { options: Wrapper::new("strace", "aeEIoOpPsSuX", "output=o"), subcommands: &[] },
    Runner { options: Wrapper::new("bunx", "p", "package=p"), subcommands: &[] },
    Runner { options: Wrapper::new("npm", "cCpw_", NPM_OPTIONS), subcommands: &["exec", "x"] },
    Runner { options: Wrapper::new("npx", "cCpw_", NPM_OPTIONS), subcommands: &[] },
    Runner { options: Wrapper::new("pipenv", "", ""), subcommands: &["run"] },
    Runner { options: Wrapper::new("pipx", "_", "python=_ spec=_"), subcommands: &["run"] },
    Runner {
        options: Wrapper::new("pnpm", "CF_", "dir=C filter=F package=_"),
        subcommands: &["exec", "dlx"],
    },
    Runner {
        options: Wrapper::new("poetry", "CP", "directory=C project=P"),
        subcommands: &["run"],
    },
    Runner { options: Wrapper::new("uv", "Cpw_", UV_OPTIONS), subcommands: &["run", "tool run"] },
    Runner { options: Wrapper::new("uvx", "Cpw_", UV_OPTIONS), subcommands: &[] },
    Runner {
        options: Wrapper::new("yarn", "Cp", "cwd=C package=p"),
        subcommands: &["exec", "dlx"],
    },
];
