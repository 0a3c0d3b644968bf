//! What is hidden in a project, and the folders that are linked into its home.

use checkrein_sandbox::Error;

use crate::machine::{Machine, Mode, sh};

in_modes!([docker, podman, bubblewrap, namespaces, landlock]:
    secrets_and_agent_settings_are_hidden_at_any_depth,
    a_link_does_not_bring_settings_into_view,
    linked_folders_are_read_only_for_a_child_of_a_child,
);
in_modes!([docker, podman, bubblewrap, namespaces]:
    settings_planted_by_one_run_are_hidden_from_the_next,
    a_file_of_secrets_keeps_its_harmless_parts_and_is_listed,
    removing_a_link_does_not_uncover_what_it_led_to,
);

async fn secrets_and_agent_settings_are_hidden_at_any_depth(mode: Mode) {
    let mut machine = Machine::new(mode);
    machine.spec.write_paths.retain(|_| mode != Mode::Landlock);
    machine.spec.patterns.hidden =
        ["*.sqlite", "/prod", "/node_modules/a/b"].map(String::from).into();
    machine.spec.patterns.visible = vec!["fixtures/*.key".into()];
    let hidden = ".env .envrc a/b/.env.local a/id_rsa tls.key .mcp.json a/opencode.jsonc \
        .claude/settings.local.json .claude/hooks/a .kilo/plugin/a.js a/.pi/a .github/hooks/a \
        a/b.sqlite prod/a node_modules/a/b target/.env";
    let shown = ".env.example AGENTS.md .claude/CLAUDE.md .github/workflows/a id_rsa.pub \
        cacert.pem a/CACHEDIR.TAG target/CACHEDIR.TAG a/pyvenv.cfg a/prod/a a/fixtures/tls.key \
        .claude/commands/a.md .claude/skills/a/SKILL.md .opencode/command/a.md .kilo/rules/a.md .npmrc";
    let paths = |names: &str, readable| -> Vec<_> {
        names.split_whitespace().map(|name| (format!("home/work/{name}"), readable)).collect()
    };
    let cases = [paths(hidden, false), paths(shown, true)].concat();
    let cases: Vec<_> = cases.iter().map(|(path, readable)| (path.as_str(), *readable)).collect();
    machine.assert_readable(&cases).await;
}

async fn a_file_of_secrets_keeps_its_harmless_parts_and_is_listed(mode: Mode) {
    let machine = Machine::new(mode);
    let registry = "registry=https://npm.example/\n";
    let hidden = [
        machine.write("home/work/.env", "PORT=3000\nAPI_KEY=hush-hush-hush\n"),
        machine.write("home/work/.npmrc", &format!("{registry}//npm.example/:_authToken=hush\n")),
    ];
    machine.write("home/work/plain/.npmrc", registry);
    let sandbox = machine.sandbox().await;
    assert_eq!(sandbox.isolation().hidden, hidden);
    let seen = sh(&*sandbox, "cat .env .npmrc && echo fund=false >>plain/.npmrc").await;
    assert_eq!((seen.code, seen.stdout), (0, format!("PORT=3000\nAPI_KEY=********\n{registry}")));
}

async fn removing_a_link_does_not_uncover_what_it_led_to(mode: Mode) {
    let machine = Machine::new(mode);
    machine.write("home/work/config/live", "API_KEY=hush");
    machine.link("home/work/.env", "config/live");
    for script in
        ["rm .env; cat config/live", "mv .env a; ln -sf b .env; cat config/live", "cat config/live"]
    {
        let seen = sh(&*machine.sandbox().await, script).await;
        assert_eq!(seen.stdout, "API_KEY=****", "{script}: {seen:?}");
    }
}

async fn a_link_does_not_bring_settings_into_view(mode: Mode) {
    let mut machine = Machine::new(mode);
    machine.spec.write_paths.clear();
    machine.link("home/work/.mcp.json", "plain");
    machine.link("home/work/.claude", "other");
    let cases = [("home/work/plain", false), ("home/work/other/settings.json", false)];
    machine.assert_readable(&cases).await;

    machine.link("home/work/.kilo", ".");
    let refused = machine.try_sandbox().await.err();
    assert!(matches!(refused, Some(Error::CannotHide(_))), "{refused:?}");
}

#[tokio::test]
async fn settings_behind_a_link_through_proc_are_refused() {
    for (name, text) in [
        (".opencode", "/proc/self/cwd/stuff"),
        (".claude", "root/proc/0/cwd"),
        ("kilo.json", "/dev/fd/9"),
    ] {
        let machine = Machine::new(Mode::Bare);
        machine.link("home/work/root", "/");
        machine.link(&format!("home/work/{name}"), text);
        let refused = machine.try_sandbox().await.err();
        assert!(matches!(refused, Some(Error::LinkThroughProc(_))), "{name}: {refused:?}");
    }
}

#[tokio::test]
async fn a_project_with_too_much_to_hide_is_refused_unless_it_is_visible() {
    let mut machine = Machine::new(Mode::Bare);
    (0..=500).for_each(|number| drop(machine.write(&format!("home/work/keys/{number}.key"), "")));
    let refused = machine.try_sandbox().await.err();
    assert!(matches!(refused, Some(Error::TooLarge { most: 500, .. })), "{refused:?}");
    machine.spec.patterns.visible = vec!["keys".into()];
    machine.sandbox().await;
}

/// An agent starts its MCP servers as children, with little more of its environment than `HOME`.
async fn linked_folders_are_read_only_for_a_child_of_a_child(mode: Mode) {
    let mut machine = Machine::new(mode);
    machine.write("home/skills/a.md", "skill");
    let diary = machine.write("home/diary", "text");
    machine.spec.linked_folders = vec![(machine.path("home/skills"), ".agents/skills".into())];
    let sandbox = machine.sandbox().await;
    for (step, allowed) in [
        ("test $(cat ~/.agents/skills/a.md) = skill", true),
        ("test $USERPROFILE = $HOME && touch $APPDATA/a ~/.config/b && test -e ~/.config/a", true),
        ("touch ~/.agents/skills/b.md", false),
        ("echo x >>~/.agents/skills/a.md", false),
        (&format!("cat {}", diary.display()), false),
    ] {
        let ended = sh(&*sandbox, &format!("setsid -w sh -c '{step}'")).await;
        assert_eq!(ended.code == 0, allowed, "{step}: {ended:?}");
    }
}

async fn settings_planted_by_one_run_are_hidden_from_the_next(mode: Mode) {
    let machine = Machine::new(mode);
    let plant = "mkdir .kilo .claude && echo planted | tee .kilo/a .claude/settings.json .mcp.json";
    assert_eq!(sh(&*machine.sandbox().await, plant).await.code, 0);
    let sandbox = machine.sandbox().await;
    let seen = sh(&*sandbox, "cat .kilo/a .claude/settings.json .mcp.json").await;
    assert!(!seen.stdout.contains("planted"), "{seen:?}");
    for change in
        ["echo x >.mcp.json", "chmod 700 .kilo/a", "mv .kilo old", "rm .mcp.json", "mv .claude old"]
    {
        assert_ne!(sh(&*sandbox, change).await.code, 0, "{change}");
    }
}
