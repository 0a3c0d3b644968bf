use std::collections::BTreeMap;
use std::fs;

use checkrein_sandbox::Command;
use rustix::io::{FdFlags, fcntl_setfd};
use tokio::io::AsyncReadExt;

use crate::machine::{Machine, Mode, argv, run, script, sh};

in_modes!([docker, podman, bubblewrap, namespaces, landlock, bare]:
    the_environment_holds_nothing_of_the_hosts,
    the_hosts_environment_cannot_be_read_from_proc,
    a_token_is_in_no_argument_list,
    home_and_tmp_last_for_the_run_and_no_longer,
    a_descriptor_of_the_caller_is_not_inherited,
);

async fn the_environment_holds_nothing_of_the_hosts(mode: Mode) {
    let mut machine = Machine::new(mode);
    machine.host.env.insert("PROVIDER_KEY".into(), "made-up".into());
    let sandbox = machine.sandbox().await;
    let env = vec![("TOKEN".into(), "t".into()), ("TERM".into(), "vt100".into())];
    let ended = run(&*sandbox, Command { env, ..argv(&["env"]) }).await;
    let seen: BTreeMap<_, _> = ended.stdout.lines().filter_map(|it| it.split_once('=')).collect();
    let names: Vec<_> = seen.keys().copied().filter(|it| *it != "CARGO_NET_OFFLINE").collect();
    assert_eq!(
        names.join(" "),
        "APPDATA HOME LANG LOCALAPPDATA LOGNAME PATH PWD SHELL TERM TMPDIR TOKEN USER USERPROFILE \
         XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_RUNTIME_DIR XDG_STATE_HOME"
    );
    assert_eq!((seen["HOME"], seen["TERM"]), (sandbox.home().to_str().unwrap(), "vt100"));
}

async fn the_hosts_environment_cannot_be_read_from_proc(mode: Mode) {
    let machine = Machine::new(mode);
    let sandbox = machine.sandbox().await;
    let host = std::process::id().to_string();
    for (process, readable) in [("self", true), (&host, false), ("$PPID", false)] {
        let ended = sh(&*sandbox, &format!("head -c 1 /proc/{process}/environ >/dev/null")).await;
        assert_eq!(ended.code == 0, readable, "{process}: {ended:?}");
    }
}

async fn a_token_is_in_no_argument_list(mode: Mode) {
    let machine = Machine::new(mode);
    let sandbox = machine.sandbox().await;
    let token = format!("token-of-{}", sandbox.home().display());
    let env = vec![("TOKEN".into(), token.clone())];
    let mut process = sandbox.spawn(Command { env, ..script("echo; sleep 600") }).unwrap();
    process.stdout.read_u8().await.unwrap();
    assert_eq!(crate::processes::running(&token), 0);
}

async fn home_and_tmp_last_for_the_run_and_no_longer(mode: Mode) {
    let machine = Machine::new(mode);
    let sandbox = machine.sandbox().await;
    fs::write(sandbox.home().join("given"), "a").unwrap();
    sh(&*sandbox, "printf b >$XDG_CONFIG_HOME/kept; printf c >$TMPDIR/kept").await;
    assert_eq!(sh(&*sandbox, "cat ~/given ~/.config/kept $TMPDIR/kept").await.stdout, "abc");

    assert_eq!(sh(&*sandbox, "mkdir -p ~/a/b/c && chmod 0 ~/a/b ~/a ~").await.code, 0);
    let folder = sandbox.home().parent().unwrap().to_owned();
    drop(sandbox);
    assert!(!folder.exists());
}

async fn a_descriptor_of_the_caller_is_not_inherited(mode: Mode) {
    let machine = Machine::new(mode);
    let file = fs::File::open(machine.write("home/left-open", "text")).unwrap();
    fcntl_setfd(&file, FdFlags::empty()).unwrap();
    let ended = sh(&*machine.sandbox().await, "ls -l /proc/self/fd/").await;
    assert!(ended.stdout.contains("pipe") && !ended.stdout.contains("left-open"), "{ended:?}");
}
