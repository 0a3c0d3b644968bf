use std::fs;

use checkrein_sandbox::{Command, Process, Sandbox};
use tokio::io::AsyncReadExt;

use crate::machine::{Machine, Mode, argv, run, script, sh};

in_modes!([docker, podman, bubblewrap, namespaces, landlock, bare]:
    input_arrives_whole_and_is_closed,
    the_status_is_reported_as_a_shell_would,
    killing_leaves_no_process_and_no_late_file,
    dropping_the_tree_kills_it,
    the_rest_die_when_the_command_exits,
    a_command_outlives_the_thread_that_spawned_it,
);

/// Counts the processes that have `marker` among their arguments.
pub fn running(marker: &str) -> usize {
    let processes = fs::read_dir("/proc").unwrap().flatten();
    let arguments = processes.filter_map(|it| fs::read(it.path().join("cmdline")).ok());
    arguments.filter(|it| String::from_utf8_lossy(it).contains(marker)).count()
}

/// Starts a daemon that has left its session, and then `rest`. Gives the daemon's marker.
async fn daemon(sandbox: &dyn Sandbox, rest: &str) -> (Process, String) {
    let text = format!("(setsid sh -c 'echo; sleep 600; touch late' $HOME/daemon &); {rest}");
    let mut process = sandbox.spawn(script(&text)).unwrap();
    process.stdout.read_u8().await.unwrap();
    let marker = format!("{}/daemon", sandbox.home().display());
    assert_ne!(running(&marker), 0);
    (process, marker)
}

async fn input_arrives_whole_and_is_closed(mode: Mode) {
    let machine = Machine::new(mode);
    let sandbox = machine.sandbox().await;
    // Its last two bytes are the keys with which a user detaches from a container.
    let long = "line\n\0é\x10\x11".repeat(200_000);
    for (program, input, output) in [("cat", "", ""), ("cat", &long, &long), ("true", &long, "")] {
        let ended = run(&*sandbox, Command { stdin: input.into(), ..argv(&[program]) }).await;
        assert!(ended.code == 0 && ended.stdout == output, "{program}: {}", ended.stderr);
    }
}

async fn the_status_is_reported_as_a_shell_would(mode: Mode) {
    let machine = Machine::new(mode);
    machine.write("home/work/text", "");
    let sandbox = machine.sandbox().await;
    for (command, code, stderr) in [
        (script("test -e text"), 0, ""),
        (script("echo oops >&2; exit 7"), 7, "oops"),
        (script("kill -TERM $$"), 143, ""),
        (script("trap 'exit 3' TERM; kill 0"), 3, ""),
        (argv(&["absent"]), 127, "cannot run absent"),
        (argv(&["./text"]), 126, "cannot run ./text"),
    ] {
        let ended = run(&*sandbox, command).await;
        assert!(ended.code == code && ended.stderr.contains(stderr), "{code}: {ended:?}");
    }
}

async fn killing_leaves_no_process_and_no_late_file(mode: Mode) {
    let machine = Machine::new(mode);
    let sandbox = machine.sandbox().await;
    let (mut process, marker) = daemon(&*sandbox, "sleep 600").await;
    process.tree.kill().await;
    assert_eq!(running(&marker), 0);
    assert_eq!(process.tree.wait().await.unwrap(), 137);
    // The stream ends only when no process holds it.
    process.stdout.read_to_end(&mut Vec::new()).await.unwrap();
    assert!(!machine.path("home/work/late").exists());
    assert_eq!(sh(&*sandbox, "true").await.code, 0);
}

async fn dropping_the_tree_kills_it(mode: Mode) {
    let machine = Machine::new(mode);
    let sandbox = machine.sandbox().await;
    let (process, marker) = daemon(&*sandbox, "sleep 600").await;
    let home = sandbox.home().to_owned();
    drop((sandbox, process));
    assert_eq!(running(&marker), 0);
    assert!(!home.exists());
}

async fn the_rest_die_when_the_command_exits(mode: Mode) {
    let machine = Machine::new(mode);
    let sandbox = machine.sandbox().await;
    let (mut process, marker) = daemon(&*sandbox, "until test -e go; do sleep 0.01; done").await;
    machine.write("home/work/go", "");
    assert_eq!(process.tree.wait().await.unwrap(), 0);
    assert_eq!(running(&marker), 0);
}

async fn a_command_outlives_the_thread_that_spawned_it(mode: Mode) {
    let machine = Machine::new(mode);
    let sandbox = machine.sandbox().await;
    let runtime = tokio::runtime::Handle::current();
    let spawn = || {
        let _entered = runtime.enter();
        let waiting = "touch up; until test -e go; do sleep 0.01; done";
        let process = sandbox.spawn(script(waiting)).unwrap();
        while !machine.path("home/work/up").exists() {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        process
    };
    let mut process = std::thread::scope(|scope| scope.spawn(spawn).join().unwrap());
    machine.write("home/work/go", "");
    assert_eq!(process.tree.wait().await.unwrap(), 0);
}
