//! `policy keygen` and `policy sign`.

use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use checkrein_model::decode;
use checkrein_runtime::SigningKey;

use super::{Component, refusal, replace_file};
use crate::exit::Fault;
use crate::oci::SCHEME;
use crate::setup::read_bounded;
use crate::terminal::{escape_line, note, print};

const MAX_KEY_BYTES: usize = 4096;

#[derive(clap::Args)]
pub struct SignArgs {
    /// The component [default: the project's]
    file: Option<PathBuf>,

    /// The private key
    #[arg(long, value_name = "FILE")]
    key: PathBuf,

    /// Where to write the signed component [default: over the file]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// Writes a new private key, never over another file, and prints its public key.
pub fn keygen(path: &Path) -> Result<(), Fault> {
    let key = SigningKey::generate();
    let file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(path);
    file.and_then(|mut file| file.write_all(key.to_pem().expose().as_bytes())).map_err(
        |error| {
            Fault::usage(format!(
                "{} cannot be made: {error}. Give the path of a new file.",
                path.display()
            ))
        },
    )?;
    note(&escape_line(&format!(
        "The private key is in {}. An admin lists this public one under `trust.keys`:",
        path.display()
    )));
    Ok(print(&key.signer().to_string())?)
}

pub async fn sign(args: SignArgs) -> Result<(), Fault> {
    let component = Component::open(args.file.as_deref()).await?.signed_with(Some(&args.key))?;
    let own =
        Some(PathBuf::from(&component.source)).filter(|_| !component.source.starts_with(SCHEME));
    let output = args
        .output
        .or(own)
        .ok_or_else(|| Fault::usage("a registry's copy cannot be changed. Give --output."))?;
    replace_file(&output, &component.bytes)?;
    let signer = component.outline.signer.map(|signer| signer.to_string()).unwrap_or_default();
    Ok(print(&escape_line(&format!("Signed {} as {signer}", output.display())))?)
}

impl Component {
    /// The component with the signature of the key in this file, if one is given.
    pub fn signed_with(self, key: Option<&Path>) -> Result<Self, Fault> {
        let Some(path) = key else { return Ok(self) };
        // The path is not shown: a key pasted in its place must not reach a log.
        let bytes = read_bounded(path, MAX_KEY_BYTES).map_err(|error| {
            Fault::usage(format!(
                "the file that --key names cannot be read: {error}. Check its path."
            ))
        })?;
        let key = decode(&bytes)
            .ok()
            .and_then(|text| SigningKey::from_pem(text.replace('\r', "").trim()));
        let key = key.ok_or_else(|| {
            Fault::usage("the file that --key names is not an Ed25519 private key in PEM. Make one with `checkrein policy keygen`.")
        })?;
        let signed = key.sign(&self.bytes).map_err(|error| refusal(&self.source, error))?;
        Self::of(self.source, signed)
    }
}
