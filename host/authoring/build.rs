//! Embeds the files that `policy new` writes: the templates, the SDKs and the WIT.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

const FOLDERS: [&str; 6] = [
    "templates",
    "wit",
    "policies/sdk/src",
    "sdks/python/checkrein_sdk",
    "sdks/typescript/src",
    "sdks/typescript/bundle.config.mjs",
];

/// What tools leave beside the sources.
const IGNORED: [&str; 4] = ["__pycache__", "node_modules", "target", "Cargo.lock"];

fn main() -> io::Result<()> {
    let variable = |name| PathBuf::from(env::var_os(name).unwrap_or_default());
    let (root, mut table) = (variable("CARGO_MANIFEST_DIR").join("../.."), String::new());
    for folder in FOLDERS {
        println!("cargo::rerun-if-changed=../../{folder}");
        list(&root, folder, &mut table)?;
    }
    fs::write(variable("OUT_DIR").join("embedded_files.rs"), format!("&[{table}]"))
}

fn list(root: &Path, path: &str, table: &mut String) -> io::Result<()> {
    if !root.join(path).is_dir() {
        *table += &format!(
            "({path:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/../../\", {path:?}))),\n"
        );
        return Ok(());
    }
    let entries = fs::read_dir(root.join(path))?;
    let mut names = entries
        .map(|it| Ok(it?.file_name().to_string_lossy().into_owned()))
        .collect::<io::Result<Vec<_>>>()?;
    names.retain(|name| !name.starts_with('.') && !IGNORED.contains(&name.as_str()));
    names.sort();
    names.iter().try_for_each(|name| list(root, &format!("{path}/{name}"), table))
}
