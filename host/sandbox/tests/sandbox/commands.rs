//! The allowlist of programs.

use checkrein_sandbox::Error;

use crate::machine::{Machine, Mode, argv, run, sh};

in_modes!([docker, podman, bubblewrap, namespaces, landlock]: only_listed_programs_the_agent_and_the_shell_are_executed);

async fn only_listed_programs_the_agent_and_the_shell_are_executed(mode: Mode) {
    let mut machine = Machine::new(mode);
    let agent = machine.executable("home/bin/agent", "#!/usr/bin/env sh\necho agent");
    machine.executable("home/work/bin/cat", "#!/bin/sh\n");
    machine.put_on_path("home/work/bin");
    machine.spec.program = Some(agent.clone());
    if matches!(mode, Mode::Docker | Mode::Podman) {
        machine.spec.read_paths = vec![agent.clone()];
    }
    machine.spec.commands = Some(["cat", "cp", "ln", "absent"].map(Into::into).into());
    let sandbox = machine.sandbox().await;
    assert_eq!(run(&*sandbox, argv(&[agent.to_str().unwrap()])).await.stdout, "agent\n");
    for (script, code) in [
        ("/bin/cat /dev/null", 0),
        ("echo >a && ln a bin/a", 0),
        ("ls", 126),
        ("env ls", 126),
        ("x=l; /bin/${x}s", 126),
        ("cp /bin/ls cp && ./cp", 126),
        ("bin/cat", 126),
    ] {
        let ended = sh(&*sandbox, script).await;
        assert_eq!(ended.code, code, "{script}: {ended:?}");
    }
}

#[tokio::test]
async fn a_list_that_cannot_be_enforced_fails() {
    let mut machine = Machine::new(Mode::Bare);
    machine.spec.commands = Some(Vec::new());
    let refused = machine.try_sandbox().await.err();
    assert!(matches!(refused, Some(Error::CommandAllowlist)), "{refused:?}");
}
