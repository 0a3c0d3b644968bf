use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;

use checkrein_sandbox::{Command, Error, find_program};

use crate::machine::{Machine, Mode, has_gap, sh};

#[tokio::test]
#[ignore = "needs user namespaces"]
async fn without_a_working_bubblewrap_it_makes_the_namespaces_itself() {
    for folder in ["tools", "empty", "home/work/bin"] {
        let mut machine = Machine::new(Mode::Bubblewrap);
        for bwrap in ["tools/bwrap", "home/work/bin/bwrap"] {
            machine.executable(bwrap, "#!/bin/sh\necho no namespaces >&2; exit 1");
        }
        machine.host.env.insert("PATH".into(), machine.path(folder).into());
        let sandbox = machine.try_sandbox().await.unwrap();
        let isolation = sandbox.isolation();
        assert_eq!(
            (isolation.mechanism.name(), &isolation.gaps),
            ("namespaces", &vec![]),
            "{folder}"
        );
    }
}

#[tokio::test]
async fn a_weaker_mode_than_the_one_that_is_named_is_refused_with_a_remedy() {
    use checkrein_sandbox::Mode::{Landlock, Namespaces};
    for (had, named) in
        [(Mode::Landlock, Namespaces), (Mode::Bare, Namespaces), (Mode::Bare, Landlock)]
    {
        let mut machine = Machine::new(had);
        machine.spec.weakest = named;
        let refused = machine.try_sandbox().await.err().unwrap();
        assert!(matches!(&refused, Error::NoIsolation { remedy, .. } if !remedy.is_empty()));
        assert!(refused.to_string().contains("agent.sandbox.weakest"), "{refused}");
    }
}

#[tokio::test]
async fn a_workspace_that_is_the_home_folder_must_be_asked_for() {
    for folder in ["home", ""] {
        let mut machine = Machine::new(Mode::Bare);
        (machine.spec.workspace, machine.spec.write_paths) = (machine.path(folder), Vec::new());
        let refused = machine.try_sandbox().await.err().map(|error| error.to_string());
        assert_eq!(refused.is_some_and(|it| it.contains("show_home")), folder == "home");
        machine.spec.show_home = true;
        machine.sandbox().await;
    }
}

#[tokio::test]
async fn a_bare_sandbox_admits_what_it_leaves_open() {
    let machine = Machine::new(Mode::Bare);
    let sandbox = machine.sandbox().await;
    for gap in ["Files are not protected", "TCP is not restricted", "can signal"] {
        assert!(has_gap(&*sandbox, gap), "{gap}");
    }
    assert_eq!(sh(&*sandbox, "touch ../outside").await.code, 0);
}

#[tokio::test]
async fn the_socket_is_private_and_can_be_bound_under_a_long_tmpdir() {
    let mut machine = Machine::new(Mode::Bare);
    let long = machine.path(&"long".repeat(40));
    fs::create_dir(&long).unwrap();
    machine.host.env.insert("TMPDIR".into(), long.into());
    let sandbox = machine.sandbox().await;
    UnixListener::bind(sandbox.gateway_socket()).unwrap();
    let folder = sandbox.gateway_socket().parent().unwrap();
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[tokio::test]
async fn a_missing_read_path_and_an_empty_command_are_errors() {
    let mut machine = Machine::new(Mode::Bare);
    assert!(matches!(machine.sandbox().await.spawn(Command::default()), Err(Error::EmptyCommand)));
    machine.spec.read_paths = vec![machine.path("absent")];
    let error = machine.try_sandbox().await.err().unwrap();
    assert!(error.to_string().contains("absent as an entry of read_paths"), "{error}");
}

#[test]
fn only_executables_are_found_and_links_are_kept() {
    let machine = Machine::new(Mode::Bare);
    machine.executable("tool", "");
    let link = machine.link("link", "tool");
    assert_eq!(find_program(&link), Some(link));
    assert!(find_program("sh".as_ref()).unwrap().is_absolute());
    for path in [machine.write("text", ""), machine.path("home"), "no-such-program".into()] {
        assert_eq!(find_program(&path), None);
    }
}
