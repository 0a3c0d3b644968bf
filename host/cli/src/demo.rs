//! `checkrein demo`: the quick start, which is `examples/quickstart` run in a temporary folder.

use std::fs;

use checkrein_config::{CommandError, NativeMode};

use crate::changes::UndoArgs;
use crate::config_args::ConfigArgs;
use crate::exit::Exit;
use crate::run::RunArgs;
use crate::{changes, run, terminal};
use checkrein_admin::ServerArgs;

macro_rules! quickstart {
    ($($path:literal),+) => {
        [$(($path, include_bytes!(concat!("../../../examples/quickstart/", $path)).as_slice())),+]
    };
}

pub async fn demo() -> Result<Exit, CommandError> {
    let folder = tempfile::Builder::new().prefix("checkrein-demo-").tempdir()?;
    let at = |path: &str| folder.path().join(path);
    fs::create_dir(at("project"))?;
    for (path, contents) in quickstart![
        "checkrein.yaml",
        "replies.yaml",
        "protected_files.wasm",
        "project/NOTES.md",
        "project/greet.sh",
        "project/tidy.sh",
        "project/test.sh"
    ] {
        fs::write(at(path), contents)?;
    }
    let args = RunArgs {
        prompt: Some("Fix the failing test.".into()),
        config: ConfigArgs { config: Some(at("checkrein.yaml")), ..ConfigArgs::default() },
        dir: Some(at("project")),
        write: true,
        // No isolation is needed, since the model is a script and the folder is a temporary one.
        weakest_sandbox: Some(NativeMode::None),
        server: ServerArgs { data_dir: Some(at("data")), ..ServerArgs::default() },
        ..RunArgs::default()
    };
    match run::run(args).await? {
        Exit::Stopped => {
            terminal::note(
                "\nThat stop is how the demo is meant to end. Its policies are in examples/quickstart/checkrein.yaml.\n\
                 The script has also removed NOTES.md, which no policy protects. So now for `checkrein undo --yes`:\n",
            );
            changes::undo(UndoArgs::of_all(at("project"), at("data"))).await
        }
        other => Ok(other),
    }
}
