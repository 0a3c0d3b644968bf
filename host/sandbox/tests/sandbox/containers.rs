//! What only containers do.

use std::fs;
use std::os::unix::net::UnixListener;
use std::path::Path;

use checkrein_sandbox::{
    Command, Engine, EngineError, EngineKind, EngineLocation, Error, container,
};
use tokio::io::AsyncReadExt;

use crate::machine::{IMAGE, Machine, Mode, argv, engines, run, script, sh};

in_modes!([docker, podman]:
    a_command_has_no_privilege_and_the_callers_id,
    memory_cpu_and_processes_are_limited,
    an_engines_socket_is_hidden_even_in_a_folder_that_is_shown,
    the_engine_learns_no_secret_and_keeps_no_container,
    a_container_whose_host_is_gone_is_swept,
    the_agent_is_looked_up_in_the_image,
    a_missing_image_is_not_pulled,
    a_name_that_an_engine_could_misread_is_hidden_or_refused,
);

/// Runs the engine's own client, and gives what it prints.
fn client(mode: Mode, arguments: &[&str]) -> String {
    let program = engines().join("bin").join(mode.name());
    let output = std::process::Command::new(program).args(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().into()
}

async fn a_command_has_no_privilege_and_the_callers_id(mode: Mode) {
    let machine = Machine::new(mode);
    let text = "grep -E '^(Cap|NoNewPrivs)' /proc/self/status | cut -f2; id -u; ls /sys/class/net";
    let ended = sh(&*machine.sandbox().await, text).await;
    let (none, uid) = ("0000000000000000\n".repeat(5), rustix::process::getuid().as_raw());
    assert!(ended.stdout.starts_with(&format!("{none}1\n{uid}\n")), "{ended:?}");
    assert!(ended.stdout.contains("lo\n") && !ended.stdout.contains("eth"), "{ended:?}");
}

async fn memory_cpu_and_processes_are_limited(mode: Mode) {
    let mut machine = Machine::new(mode);
    (machine.limits.memory_mb, machine.limits.cpus, machine.limits.processes) = (64, 0.75, 32);
    let sandbox = machine.sandbox().await;
    let allocate = |mb: u32| format!("dd if=/dev/zero of=/dev/null bs={mb}M count=1");
    let start = |count: u32| format!("for n in $(seq {count}); do sleep 600 & done");
    for (text, fits) in
        [(allocate(8) + ";" + &start(8), true), (allocate(128), false), (start(40), false)]
    {
        let ended = sh(&*sandbox, &text).await;
        assert_eq!(ended.code == 0, fits, "{text}: {ended:?}");
    }
    let quota = sh(&*sandbox, "cd /sys/fs/cgroup; cat cpu.max cpu/cpu.cfs_quota_us").await;
    assert_eq!(quota.stdout.split_whitespace().next(), Some("75000"), "{quota:?}");
}

async fn an_engines_socket_is_hidden_even_in_a_folder_that_is_shown(mode: Mode) {
    let mut machine = Machine::new(mode);
    let [named, other] = ["named", "other"].map(|name| machine.spec.workspace.join(name));
    let _listeners = [&named, &other].map(|socket| UnixListener::bind(socket).unwrap());
    machine.host.env.insert("DOCKER_HOST".into(), format!("unix://{}", named.display()).into());
    machine.spec.read_paths = vec![mode.socket()];
    let text = format!("for s in named other {:?}; do test -S $s; echo $?; done", mode.socket());
    assert_eq!(sh(&*machine.sandbox().await, &text).await.stdout, "1\n0\n1\n");
}

async fn the_engine_learns_no_secret_and_keeps_no_container(mode: Mode) {
    let machine = Machine::new(mode);
    let sandbox = machine.sandbox().await;
    let env = vec![("TOKEN".into(), "made-up-token".into())];
    let command = Command { env, ..script("echo $TOKEN; sleep 600 # made-up-prompt") };
    let mut process = sandbox.spawn(command).unwrap();
    process.stdout.read_u8().await.unwrap();
    let ours = format!("volume={}", sandbox.home().display());
    let list = || client(mode, &["ps", "--all", "--quiet", "--filter", &ours]);
    let details = client(mode, &["inspect", &list()]);
    assert!(details.contains("checkrein.owner") && !details.contains("made-up"), "{details}");
    let log = client(mode, &["inspect", "--format", "{{.HostConfig.LogConfig.Type}}", &list()]);
    assert_eq!(log, "none");
    process.tree.kill().await;
    assert_eq!(list(), "");
}

async fn a_container_whose_host_is_gone_is_swept(mode: Mode) {
    let namespace = fs::read_link("/proc/self/ns/pid").unwrap().display().to_string();
    let namespace = namespace.trim_matches(|c: char| !c.is_ascii_digit());
    // No process can have this id.
    let gone = i32::MAX;
    let owners = [
        format!("{namespace}:{gone}"),
        format!("{namespace}:{}", std::process::id()),
        format!("1:{gone}"),
    ];
    let ids = owners.map(|owner| {
        let label = format!("checkrein.owner={owner}");
        client(mode, &["create", "--network", "none", "--label", &label, IMAGE, "true"])
    });
    drop(Machine::new(mode).sandbox().await);
    let left = client(mode, &["ps", "--all", "--quiet", "--no-trunc"]);
    assert_eq!(ids.each_ref().map(|id| left.contains(id)), [false, true, true]);
    client(mode, &["rm", &ids[1], &ids[2]]);
}

async fn the_agent_is_looked_up_in_the_image(mode: Mode) {
    let mut machine = Machine::new(mode);
    // This image has no C library, so the helper must bring its own.
    machine.image = "checkrein-test-bare";
    machine.spec.program = Some("busybox".into());
    let ended = run(&*machine.sandbox().await, argv(&["sh", "-c", "echo $SHELL $PATH"])).await;
    assert_eq!(ended.stdout, "/bin/sh /usr/bin:/bin\n");
    machine.spec.program = Some(machine.executable("tools/agent", "#!/bin/sh"));
    assert!(matches!(machine.try_sandbox().await, Err(Error::NotInImage { .. })));
}

async fn a_missing_image_is_not_pulled(mode: Mode) {
    let engine = Machine::new(mode).engine().await;
    assert_eq!(engine.kind.name(), mode.name());
    assert!(matches!(engine.image("localhost/absent").await, Err(EngineError::NoImage { .. })));
}

async fn a_name_that_an_engine_could_misread_is_hidden_or_refused(mode: Mode) {
    let mut machine = Machine::new(mode);
    machine.spec.hidden = vec![machine.write("home/work/a,b=c \"d", "text")];
    assert_eq!(sh(&*machine.sandbox().await, "cat a*; ls | wc -l").await.stdout, "1\n");
    machine.spec.hidden.push(machine.write("home/work/a:b", "text"));
    match machine.try_sandbox().await {
        Ok(sandbox) => assert_eq!(sh(&*sandbox, "cat a*; ls | wc -l").await.stdout, "2\n"),
        Err(error) => assert!(matches!((mode, error), (Mode::Podman, Error::Unmountable(_)))),
    }
}

#[tokio::test]
#[ignore = "needs Podman, from .ci/engines"]
async fn without_a_service_podman_is_asked_for_a_private_one() {
    let mut machine = Machine::new(Mode::Podman);
    machine.host.env.insert("XDG_RUNTIME_DIR".into(), machine.path("home").into());
    machine.host.env.insert("PATH".into(), engines().join("bin").into());
    let Machine { spec, host, limits, .. } = &machine;
    let place = EngineLocation::Usual(EngineKind::Podman);
    let engine = Engine::connect(&place, host, &spec.workspace).await.unwrap();
    let (socket, image) = (engine.socket.clone(), engine.image(IMAGE).await.unwrap());
    let sandbox = container(spec.clone(), host.clone(), image, *limits).await.unwrap();
    assert_eq!(sh(&*sandbox, "exit 7").await.code, 7);
    let is_served = || crate::processes::running(socket.to_str().unwrap()) > 0;
    assert!(is_served());
    drop((sandbox, engine));
    while is_served() {
        tokio::task::yield_now().await;
    }
    assert!(!socket.exists());
}

#[tokio::test]
async fn an_engine_that_cannot_be_had_is_reported_with_the_cause() {
    let mut machine = Machine::new(Mode::Bare);
    machine.executable("tools/podman", "#!/bin/sh\necho no storage >&2; exit 1");
    machine.executable("home/work/bin/podman", "#!/bin/sh\necho planted >&2; exit 1");
    machine.host.env.insert("XDG_RUNTIME_DIR".into(), machine.path("home").into());
    let path = |name: &str| machine.path(name).display().to_string();
    for (variable, value, words) in [
        ("PATH", path("tools"), "no storage"),
        ("PATH", path("home/work/bin"), "no podman engine was found"),
        ("CONTAINER_HOST", "ssh://engine.invalid".into(), "is not a unix:// address"),
        ("CONTAINER_HOST", format!("unix://{}", path("absent")), "no engine answers at"),
    ] {
        let mut host = machine.host.clone();
        host.env.insert(variable.into(), value.into());
        let workspace: &Path = &machine.spec.workspace;
        let refused =
            Engine::connect(&EngineLocation::Usual(EngineKind::Podman), &host, workspace).await;
        let error = refused.err().unwrap().to_string();
        assert!(error.contains(words), "{error}");
    }
}
