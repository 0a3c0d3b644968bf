//! Checks what an adapter asks for, and carries it out.

use std::path::{Component, Path};
use std::{fs, io};

use checkrein_config::is_variable_name;
use checkrein_model::{Secret, choices};
use checkrein_runtime::{EnvValue, Launch};
use checkrein_sandbox::Command;

use super::Features;

/// Linux starts no program that has a longer argument or variable.
const MAX_WORD_BYTES: usize = (128 << 10) - 1;

const GATEWAY_TOKEN: &str = "gateway-token";

pub fn check(launch: &Launch, features: &Features) -> Result<(), String> {
    for path in launch.files.keys().chain(launch.captured_files.keys()) {
        if !is_plain(Path::new(path)) || path.contains('\0') {
            return Err(format!("the file {path:?} is not a relative path inside the run's home"));
        }
    }
    let captures = launch.captured_files.values().flat_map(|capture| &capture.args);
    launch.args.iter().chain(captures).try_for_each(|arg| check_word("an argument", arg))?;
    let granted = || [GATEWAY_TOKEN].into_iter().chain(features.granted());
    for (name, value) in &launch.env {
        if !is_variable_name(name) {
            return Err(format!("{name:?} cannot name an environment variable"));
        }
        match value {
            EnvValue::Text(text) => check_word(name, &format!("{name}={text}"))?,
            EnvValue::Secret { secret } if granted().any(|granted| granted == secret) => {}
            EnvValue::Secret { secret } => {
                let granted = choices(granted());
                return Err(format!(
                    "it asks for the secret {secret:?}, and may have only {granted}"
                ));
            }
        }
    }
    Ok(())
}

fn check_word(what: &str, text: &str) -> Result<(), String> {
    if text.len() > MAX_WORD_BYTES || text.contains('\0') {
        return Err(format!(
            "{what} would hold a NUL or 128 KiB of text. If that is the prompt, put the material in the workspace instead"
        ));
    }
    Ok(())
}

/// Writes a checked launch's files, and gives the captured ones open and empty, in order. Call it only
/// before the agent has run in the sandbox: after that, any path under `home` may be a link that
/// leads out of it.
pub fn write_files(launch: &Launch, home: &Path) -> io::Result<Vec<fs::File>> {
    let create = |path: &String| {
        let path = home.join(path);
        // A folder that the configuration lends is a link to the user's real one.
        if path.ancestors().take_while(|it| *it != home).any(Path::is_symlink) {
            return Err(io::Error::other(format!(
                "the pack's file {} lies in a folder that is linked",
                path.display()
            )));
        }
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::File::create(path)
    };
    for (path, contents) in &launch.files {
        io::Write::write_all(&mut create(path)?, contents.as_bytes())?;
    }
    launch.captured_files.keys().map(create).collect()
}

pub fn command(launch: Launch, program: &Path, token: &Secret, features: &Features) -> Command {
    let value = |value| match value {
        EnvValue::Text(text) => text,
        EnvValue::Secret { secret } if secret == GATEWAY_TOKEN => token.expose().to_owned(),
        EnvValue::Secret { secret } => {
            features.stand_ins.get(&secret).map(Secret::expose).unwrap_or_default().to_owned()
        }
    };
    Command {
        argv: [program.to_string_lossy().into_owned()].into_iter().chain(launch.args).collect(),
        env: launch.env.into_iter().map(|(name, setting)| (name, value(setting))).collect(),
        stdin: launch.stdin.into_bytes(),
        ..Command::default()
    }
}

/// Whether a path leads down from a folder, and nowhere else.
pub fn is_plain(path: &Path) -> bool {
    path.file_name().is_some() && path.components().all(|part| matches!(part, Component::Normal(_)))
}
