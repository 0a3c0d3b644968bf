use crate::machine::{Machine, Mode, argv, run, sh};

in_modes!([bubblewrap, namespaces, landlock]:
    a_toolchain_under_home_runs_but_cannot_be_changed,
    a_toolchain_brings_what_it_needs_and_no_more,
    the_agent_starts_through_links_and_its_interpreter,
    a_native_agent_brings_its_folder_unless_that_is_home,
    a_projects_links_on_path_reveal_only_toolchains,
    cargo_gets_its_downloads_and_mirrors_but_no_token,
);

async fn a_toolchain_under_home_runs_but_cannot_be_changed(mode: Mode) {
    let mut machine = Machine::new(mode);
    machine.executable("home/kit/bin/tool", "#!/bin/sh\ncat ${0%/*}/../lib/data");
    machine.write("home/kit/lib/data", "text");
    machine.put_on_path("home/kit/bin");
    let sandbox = machine.sandbox().await;
    assert_eq!(sh(&*sandbox, "tool").await.stdout, "text");
    for file in ["bin/tool", "bin/new", "lib/data"] {
        assert_ne!(sh(&*sandbox, &format!("echo x >../kit/{file}")).await.code, 0, "{file}");
    }
}

async fn a_toolchain_brings_what_it_needs_and_no_more(mode: Mode) {
    let mut machine = Machine::new(mode);
    for folder in [".local/bin", "kit/bin", "conda/bin", ".pyenv/shims", "bin"] {
        machine.write(&format!("home/{folder}/file"), "");
        machine.put_on_path(&format!("home/{folder}"));
    }
    machine.put_on_path("home");
    machine.put_on_path("");
    machine.executable("home/.local/share/pipx/tool/bin/tool", "#!/bin/sh");
    machine.link("home/.local/bin/tool", "../share/pipx/tool/bin/tool");
    let cases = [
        ("home/.local/lib/file", true),
        ("home/.local/share/keyrings/file", false),
        ("home/.local/share/pipx/tool/pyvenv.cfg", true),
        ("home/kit/share/file", true),
        ("home/kit/settings", false),
        ("home/conda/conda-meta/history", true),
        ("home/conda/ssl/file", true),
        ("home/.pyenv/versions/3/file", true),
        ("home/share/file", false),
        ("home/diary", false),
    ];
    machine.assert_readable(&cases).await;
}

async fn the_agent_starts_through_links_and_its_interpreter(mode: Mode) {
    let mut machine = Machine::new(mode);
    let interpreter = machine.link("home/runtime/sh", "/bin/sh");
    let data = machine.write("home/real/node_modules/dependency/data", "text");
    let text = format!("#!{}\ncat {}", interpreter.display(), data.display());
    machine.executable("home/real/node_modules/a/node_modules/agent/cli", &text);
    machine.link("home/real/node_modules/.bin/agent", "../a/node_modules/agent/cli");
    machine.link("home/current", "real");
    let agent = machine.link("home/links/agent", "../current/node_modules/.bin/agent");
    machine.spec.program = Some(agent.clone());
    let ended = run(&*machine.sandbox().await, argv(&[agent.to_str().unwrap()])).await;
    assert_eq!(ended.stdout, "text", "{ended:?}");
    machine.assert_readable(&[("home/real/notes", false), ("home/links/notes", false)]).await;
}

async fn a_native_agent_brings_its_folder_unless_that_is_home(mode: Mode) {
    for (folder, shown) in [("home/agent", true), ("home", false)] {
        let mut machine = Machine::new(mode);
        machine.spec.program = Some(machine.executable(&format!("{folder}/cli"), "\x7fELF"));
        machine.assert_readable(&[(&format!("{folder}/data"), shown)]).await;
    }
}

async fn a_projects_links_on_path_reveal_only_toolchains(mode: Mode) {
    let mut machine = Machine::new(mode);
    machine.executable("home/python/bin/python", "#!/bin/sh");
    machine.executable("home/deploy", "");
    machine.link("home/work/bin/python", "../../python/bin/python");
    machine.link("home/work/bin/deploy", "../../deploy");
    machine.link("home/work/bin/diary", "../../diary");
    machine.link("home/work/tools", "../private");
    machine.put_on_path("home/work/bin");
    machine.put_on_path("home/work/tools");
    let cases = [
        ("home/python/lib/file", true),
        ("home/deploy", false),
        ("home/diary", false),
        ("home/private/file", false),
    ];
    machine.assert_readable(&cases).await;
}

async fn cargo_gets_its_downloads_and_mirrors_but_no_token(mode: Mode) {
    let mut machine = Machine::new(mode);
    machine.executable("home/.cargo/bin/cargo", "#!/bin/sh");
    machine.put_on_path("home/.cargo/bin");
    machine.write("home/.cargo/registry/cache/crate", "a");
    machine.write("home/.rustup/settings.toml", "b");
    let mirror = "[registries.ours]\nindex = 'sparse+https://mirror.invalid/'\n";
    machine.write("home/.cargo/config.toml", &format!("{mirror}token = 'x'\n[env]\nindex = 'x'"));
    let read = "cat ~/.cargo/registry/cache/crate $RUSTUP_HOME/settings.toml ~/.cargo/config.toml";
    assert_eq!(sh(&*machine.sandbox().await, read).await.stdout, format!("ab{mirror}"));

    machine.spec.read_paths = vec![machine.path("home/.cargo")];
    machine.assert_readable(&[("home/.cargo/credentials.toml", false)]).await;
}
