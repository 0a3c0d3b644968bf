//! The settings, or the extension, that make an agent run the hook.

use std::io;
use std::io::Write;
use std::path::PathBuf;

use serde_json::json;

use super::options::Options;
use crate::dialect::Folder;
use crate::packs::Hook;
use crate::template::{as_text, fill};

/// The command in a pack's script, which an installed copy has in full.
const COMMAND: &str = r#"["checkrein", "hook", "AGENT"]"#;

/// How much longer the agent waits than the hook, since most agents go ahead when they give up.
const MARGIN_SECONDS: u64 = 30;

/// The deadline of an installed hook, in seconds. The agent's own limit is raised to match.
const DEFAULT_DEADLINE: u64 = 300;

/// Prints what installs the hook with these options. A repository can set variables for some agents'
/// hooks, so the server's address is always written.
pub fn print(hook: &Hook, options: &Options, server: &str) -> Result<(), String> {
    let text = |path: io::Result<PathBuf>| {
        let path = path.map_err(|error| format!("a path cannot be found: {error}."))?;
        path.into_os_string()
            .into_string()
            .map_err(|_| "a path is not UTF-8. Rename it.".to_owned())
    };
    let own = text(std::env::current_exe())?;
    let small = PathBuf::from(&own).with_file_name(crate::PROGRAM);
    let mut argv = if small.is_file() { vec![text(Ok(small))?] } else { vec![own, "hook".into()] };
    let deadline = options.deadline.unwrap_or(DEFAULT_DEADLINE);
    argv.extend(
        [&hook.name, "--server", server, "--deadline", &deadline.to_string()].map(String::from),
    );
    if let Some(file) = &options.token_file {
        argv.extend(["--token-file".into(), text(std::path::absolute(file))?]);
    }
    if let Some(pack) = &options.pack {
        argv.extend(["--pack".into(), text(std::path::absolute(pack))?]);
    }
    let (settings, place) = settings(hook, &argv, deadline).ok_or(
        "its pack has no `setup`, or one with a name that is not known. Mend its hook.yaml.",
    )?;
    io::stdout().write_all(settings.as_bytes()).map_err(|error| format!("{error}."))?;
    crate::note(&place);
    Ok(())
}

/// The text to install, and where it goes. `argv` runs the hook with this deadline.
fn settings(hook: &Hook, argv: &[String], deadline: u64) -> Option<(String, String)> {
    let words: Vec<_> =
        argv.iter().map(|word| format!("'{}'", word.replace('\'', r"'\''"))).collect();
    let (command, timeout) = (words.join(" "), deadline + MARGIN_SECONDS);
    let setup = hook.dialect.setup.as_ref()?;
    let variables = |name: &str| match name {
        // If the program is missing or killed, an action must be blocked, and the end of a turn must not.
        "blocking_command" => Some(format!("{command} || exit 2").into()),
        "yielding_command" => Some(format!("{command} || exit 1").into()),
        "timeout" => Some(timeout.into()),
        "folder" => Some(folder(setup.folder.as_ref()?).display().to_string().into()),
        _ => None,
    };
    let text = match &hook.script {
        Some(source) => source.replacen(COMMAND, &json!(argv).to_string(), 1),
        None => format!("{:#}\n", fill(setup.settings.as_ref()?, &variables)?),
    };
    Some((
        text,
        setup
            .steps
            .iter()
            .map(|step| fill(step, &variables).map(as_text))
            .collect::<Option<_>>()?,
    ))
}

fn folder(Folder { variable, usual }: &Folder) -> PathBuf {
    let named = std::env::var_os(variable).filter(|it| !it.is_empty()).map(PathBuf::from);
    let folder = named.unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join(usual));
    std::path::absolute(&folder).unwrap_or(folder)
}
