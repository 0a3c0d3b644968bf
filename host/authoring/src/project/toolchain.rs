//! Each language's own tools, driven to make a component.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use anyhow::{Context, anyhow};
use checkrein_config::CommandError;
use serde::Deserialize;
use wit_component::ComponentEncoder;

const RUST_TARGET: &str = "wasm32-unknown-unknown";
const WORLD: &str = "migrating-policy";
const WIT: &str = "checkrein-sdk/wit";

const GET_RUST: &str =
    "Install Rust from https://rustup.rs, and run `rustup target add wasm32-unknown-unknown`.";
const GET_PYTHON: &str = "Install it in the project: `python3 -m venv .venv && .venv/bin/pip install componentize-py==0.25.1`.";
const GET_NODE: &str = "Install Node.js 22.18 or later, with npm, from https://nodejs.org.";

/// A line of cargo's JSON output.
#[derive(Deserialize)]
struct Artifact {
    filenames: Vec<PathBuf>,
}

pub fn rust(project: &Path) -> Result<Vec<u8>, CommandError> {
    let rustc = env::var_os("RUSTC").unwrap_or("rustc".into());
    let library = run(
        tool(project, rustc).args(["--print", "target-libdir", "--target", RUST_TARGET]),
        GET_RUST,
    )?;
    if !Path::new(library.trim_end()).is_dir() {
        return Err(CommandError::usage(format!(
            "Rust's target {RUST_TARGET} is not installed. Run `rustup target add {RUST_TARGET}`."
        )));
    }
    let mut cargo = tool(project, "cargo");
    cargo.args(["rustc", "--lib", "--release", "--crate-type", "cdylib", "--target", RUST_TARGET]);
    let messages = run(cargo.args(["--message-format", "json-render-diagnostics"]), GET_RUST)?;
    let artifacts = messages.lines().filter_map(|line| serde_json::from_str::<Artifact>(line).ok());
    let module = artifacts
        .flat_map(|it| it.filenames)
        .rfind(|it| it.extension().is_some_and(|end| end == "wasm"));
    let module = fs::read(module.context("cargo made no `.wasm` file")?)?;
    let component =
        ComponentEncoder::default().validate(true).module(&module).and_then(|mut it| it.encode());
    Ok(component
        .context("the module cannot be made a component. It may import only what the SDK does")?)
}

pub fn python(project: &Path) -> Result<Vec<u8>, CommandError> {
    let own = Some(project.join(".venv/bin/componentize-py")).filter(|path| path.exists());
    let mut command = tool(project, own.unwrap_or("componentize-py".into()));
    command.args(["--quiet", "--wit-path", WIT, "--world", WORLD, "componentize"]);
    command.args(["--python-path", ".", "--python-path", "checkrein-sdk/python"]);
    // The project's other packages are found through this.
    if project.join(".venv").is_dir() {
        command.env("VIRTUAL_ENV", project.join(".venv"));
    }
    written_by(command.args(["checkrein_sdk.component", "--output"]), GET_PYTHON)
}

pub fn typescript(project: &Path) -> Result<Vec<u8>, CommandError> {
    let version = run(tool(project, "node").arg("--version"), GET_NODE)?;
    let numbers: Vec<u32> =
        version.trim().trim_start_matches('v').split('.').map_while(|it| it.parse().ok()).collect();
    if numbers[..] < [22, 18][..] {
        return Err(CommandError::usage(format!(
            "Node.js {} is too old. {GET_NODE}",
            version.trim()
        )));
    }
    let jco = project.join("node_modules/.bin/jco");
    if !jco.exists() {
        run(
            tool(project, "npm").args([
                "install",
                "--ignore-scripts",
                "--no-audit",
                "--no-fund",
                "--include=dev",
            ]),
            GET_NODE,
        )?;
    }
    let mut command = tool(project, jco);
    command.args(["componentize", "src/component.ts", "--wit", WIT, "--world-name", WORLD]);
    command.args(["--bundle", "--bundle-config", "checkrein-sdk/typescript/bundle.config.mjs"]);
    written_by(
        command.args(["--disable", "http", "fetch-event", "--out"]),
        "Run `npm install --save-dev @bytecodealliance/jco`.",
    )
}

fn tool(project: &Path, program: impl Into<OsString>) -> Command {
    let mut command = Command::new(program.into());
    command.current_dir(project).stdin(Stdio::null()).stderr(Stdio::inherit());
    command
}

/// Runs a tool whose last argument is to be the file that it writes, and returns that file.
fn written_by(command: &mut Command, remedy: &str) -> Result<Vec<u8>, CommandError> {
    let scratch = tempfile::tempdir()?;
    let output = scratch.path().join("component.wasm");
    run(command.arg(&output), remedy)?;
    Ok(fs::read(output)?)
}

/// Returns what a tool prints. Its complaints go straight to the author.
fn run(command: &mut Command, remedy: &str) -> Result<String, CommandError> {
    let name = Path::new(command.get_program())
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    let output = command.output().map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => {
            CommandError::usage(format!("`{name}` is not installed. {remedy}"))
        }
        _ => CommandError::usage(format!("`{name}` cannot be run: {error}. {remedy}")),
    })?;
    if !output.status.success() {
        return Err(anyhow!("`{name}` failed, for the reason above.").into());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
