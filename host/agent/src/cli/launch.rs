//! Checks what an adapter asks for, and carries it out.

use std::path::{Component, Path};
use std::{fs, io};

use checkrein_model::Secret;
use checkrein_runtime::{EnvValue, Launch};
use checkrein_sandbox::Command;

const GATEWAY_TOKEN: &str = "gateway-token";

pub fn check(launch: &Launch) -> Result<(), String> {
    for path in launch.files.keys() {
        let stays_inside =
            Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
        if !stays_inside || path.is_empty() || path.contains('\0') {
            return Err(format!("the file {path:?} is not a relative path inside the run's home"));
        }
    }
    for (name, value) in &launch.env {
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            return Err(format!("{name:?} cannot name an environment variable"));
        }
        if let EnvValue::Secret { secret } = value
            && secret != GATEWAY_TOKEN
        {
            return Err(format!(
                "it asks for the secret {secret:?}, and is granted only {GATEWAY_TOKEN:?}"
            ));
        }
    }
    Ok(())
}

/// Writes a checked launch's files. Call it only before anything has run in the sandbox: after
/// that, any path under `home` may be a link that leads out of it.
pub fn write_files(launch: &Launch, home: &Path) -> io::Result<()> {
    for (path, contents) in &launch.files {
        let path = home.join(path);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, contents)?;
    }
    Ok(())
}

pub fn command(launch: Launch, program: &Path, token: &Secret) -> Command {
    let value = |value| match value {
        EnvValue::Text(text) => text,
        EnvValue::Secret { .. } => token.expose().to_owned(),
    };
    Command {
        argv: [program.to_string_lossy().into_owned()].into_iter().chain(launch.args).collect(),
        env: launch.env.into_iter().map(|(name, setting)| (name, value(setting))).collect(),
        stdin: launch.stdin.into_bytes(),
    }
}
