//! The files that a project starts with. Its SDK is among them, so it needs no unpublished package.

use std::fs;
use std::io;
use std::path::Path;

use super::Language;

/// Each file's path in Checkrein's own tree, and its text.
static FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/embedded_files.rs"));

/// The folder of a project that holds its SDK.
pub const SDK: &str = "checkrein-sdk";

/// The name that the templates give their project.
const PLACEHOLDER: &str = "acme";

/// Writes a language's template, with `name` for the project and for its handlers' family.
pub fn write_template(language: Language, folder: &Path, name: &str) -> io::Result<()> {
    let own = match language {
        Language::Rust => "templates/rust/",
        Language::Python => "templates/python/",
        Language::Typescript => "templates/typescript/",
    };
    for (path, text) in moved(&[(own, ""), ("templates/scenarios/", "scenarios/")]) {
        let path = path.replace("gitignore", ".gitignore");
        write(&folder.join(path), &text.replace(PLACEHOLDER, name))?;
    }
    Ok(())
}

/// Writes a language's SDK anew.
pub fn write_sdk(language: Language, project: &Path) -> io::Result<()> {
    let folder = project.join(SDK);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    sdk(language).try_for_each(|(path, text)| write(&folder.join(path), text))
}

fn sdk(language: Language) -> impl Iterator<Item = (String, &'static str)> {
    let own: &[_] = match language {
        Language::Rust => &[
            ("policies/sdk/", "policies/sdk/"),
            ("templates/rust-sdk.toml", "policies/sdk/Cargo.toml"),
        ],
        Language::Python => &[("sdks/python/", "python/")],
        Language::Typescript => &[("sdks/typescript/", "typescript/")],
    };
    moved(own).chain(moved(&[("wit/", "wit/")]))
}

/// The files whose paths begin with the first of a pair, with the second in its place.
fn moved<'a>(moves: &'a [(&str, &str)]) -> impl Iterator<Item = (String, &'static str)> + 'a {
    moves.iter().flat_map(|(from, to)| {
        FILES.iter().filter_map(move |(path, text)| {
            Some((format!("{to}{}", path.strip_prefix(from)?), *text))
        })
    })
}

fn write(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    fs::write(path, text)
}
