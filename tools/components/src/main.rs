//! Rebuilds the committed components and the WIT reference: `cargo run -p build-components`.
//!
//! It needs Rust's `wasm32-unknown-unknown` target. `WASM_RUSTC` names a compiler that has it, if
//! the default one does not.

mod reference;
mod stamp;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use wit_component::ComponentEncoder;

const TARGET: &str = "wasm32-unknown-unknown";

/// A guest crate, and where its component is committed.
struct Guest {
    package: String,
    folder: String,
    component: String,
}

/// The folders of `policies/` that hold builtins.
const BUILTINS: [&str; 10] =
    ["access", "cel", "cost", "google", "guards", "loops", "models", "pii", "review", "safety"];

fn guests() -> Vec<Guest> {
    let guest = |package: &str, folder: &str, component: &str| Guest {
        package: package.into(),
        folder: folder.into(),
        component: component.into(),
    };
    let builtin = |name| {
        guest(
            &format!("checkrein-{name}"),
            &format!("policies/{name}"),
            &format!("components/{name}.wasm"),
        )
    };
    let others = [
        guest("checkrein-renderer", "adapters/renderer", "components/renderer.wasm"),
        guest(
            "example-protected-files",
            "examples/policies/protected-files",
            "examples/quickstart/protected_files.wasm",
        ),
        guest("example-adapter", "examples/adapters/component", "examples/adapters/one-shot.wasm"),
        guest("test-probe", "tests/guests/probe", "tests/guests/probe.wasm"),
        guest("test-tally-1", "tests/guests/tally-1", "tests/guests/tally-1.wasm"),
        guest("test-tally-2", "tests/guests/tally-2", "tests/guests/tally-2.wasm"),
    ];
    BUILTINS.map(builtin).into_iter().chain(others).collect()
}

/// Builds the packages that are named, or else all of them.
fn main() -> Result<()> {
    let (root, named): (_, Vec<String>) = (repository(), env::args().skip(1).collect());
    for guest in guests().iter().filter(|guest| named.is_empty() || named.contains(&guest.package))
    {
        let module = compile(&root, guest)?;
        let component = ComponentEncoder::default().validate(true).module(&module)?.encode()?;
        fs::write(root.join(&guest.component), &component)?;
        println!("{}: {} KB", guest.component, component.len() / 1000);
    }
    // The record vouches for every component, so only a full build may write it.
    if named.is_empty() {
        fs::write(root.join(stamp::FILE), stamp::compute(&root)?)?;
        fs::write(root.join(reference::FILE), reference::page(&root)?)?;
    }
    Ok(())
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).map(Path::to_owned).unwrap_or_default()
}

fn compile(root: &Path, guest: &Guest) -> Result<Vec<u8>> {
    // Beside this program's own profile folder, wherever the target folder has been put.
    let target_dir =
        env::current_exe()?.ancestors().nth(2).context("no target folder")?.join("guests");
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo
        .current_dir(root)
        .args(["rustc", "--locked", "--lib", "--crate-type", "cdylib", "--profile", "guest"])
        .args(["--target", TARGET, "--package", &guest.package, "--target-dir"])
        .arg(&target_dir)
        .env("CARGO_ENCODED_RUSTFLAGS", path_remapping()?.join("\x1f"));
    if let Some(rustc) = env::var_os("WASM_RUSTC") {
        cargo.env("RUSTC", rustc);
    }
    ensure!(
        cargo.status()?.success(),
        "{} did not build. If the target is missing, run `rustup target add {TARGET}`.",
        guest.package
    );
    let name = guest.package.replace('-', "_");
    Ok(fs::read(target_dir.join(format!("{TARGET}/guest/{name}.wasm")))?)
}

/// Keeps the builder's own folders out of panic messages, so that any machine builds the same bytes.
fn path_remapping() -> Result<Vec<String>> {
    let cargo_home = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cargo")))
        .context("set CARGO_HOME")?;
    let registries = fs::read_dir(cargo_home.join("registry/src")).into_iter().flatten().flatten();
    let flag = |entry: fs::DirEntry| format!("--remap-path-prefix={}=deps", entry.path().display());
    Ok(registries.map(flag).collect())
}
