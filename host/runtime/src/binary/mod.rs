//! What a component's file says of itself. Nothing here compiles or runs it.

mod signature;

use checkrein_config::Signer;
use wasmparser::{Chunk, Parser, Payload};

use crate::{LoadError, Runtime};
pub use signature::SigningKey;

/// The version of the package in `wit/`.
pub const WIT_VERSION: [u64; 3] = [1, 1, 0];
const PACKAGE: &str = "checkrein:plugin/";
const PACK_SECTION: &str = "checkrein-pack";

/// The worlds that a host runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum World {
    /// Policies.
    Policy,
    /// An agent's adapter.
    Adapter,
}

impl World {
    /// Its name in the WIT.
    pub fn name(self) -> &'static str {
        match self {
            Self::Policy => "policy",
            Self::Adapter => "adapter",
        }
    }
}

/// A component that is whole, and whose signature holds if it has one.
#[derive(Debug, Default)]
pub struct Outline {
    /// The interfaces that it imports.
    pub imports: Vec<String>,
    /// The interfaces that it exports.
    pub exports: Vec<String>,
    /// Who signed it.
    pub signer: Option<Signer>,
    /// The pack that it carries, as JSON.
    pub pack: Option<String>,
}

impl Outline {
    /// Reads a component's outer sections.
    pub fn read(bytes: &[u8]) -> Result<Self, LoadError> {
        match bytes {
            _ if bytes.len() > Runtime::MAX_COMPONENT_BYTES => return Err(LoadError::TooLarge),
            [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => return Err(LoadError::CoreModule),
            [0, b'a', b's', b'm', ..] => {}
            _ => return Err(LoadError::NotWasm),
        }
        let outline = Self::sections(bytes).map_err(LoadError::Invalid)?;
        Ok(Self { signer: signature::signer(bytes)?, ..outline })
    }

    fn sections(mut rest: &[u8]) -> Result<Self, String> {
        let (mut outline, mut parser) = (Self::default(), Parser::new(0));
        let flaw = |error: wasmparser::BinaryReaderError| error.message().to_owned();
        loop {
            let Chunk::Parsed { mut consumed, payload } = parser.parse(rest, true).map_err(flaw)?
            else {
                return Err("it ends early".into());
            };
            match payload {
                Payload::ModuleSection { unchecked_range: inner, .. }
                | Payload::ComponentSection { unchecked_range: inner, .. } => {
                    consumed += inner.len();
                }
                Payload::ComponentImportSection(imports) => {
                    for import in imports {
                        outline.imports.push(import.map_err(flaw)?.name.name.into());
                    }
                }
                Payload::ComponentExportSection(exports) => {
                    for export in exports {
                        outline.exports.push(export.map_err(flaw)?.name.name.into());
                    }
                }
                Payload::CustomSection(section) if section.name() == PACK_SECTION => {
                    outline.pack = Some(String::from_utf8_lossy(section.data()).into());
                }
                Payload::End(_) => return Ok(outline),
                _ => {}
            }
            rest = rest.get(consumed..).ok_or("it ends inside a section")?;
        }
    }

    /// Checkrein's own interfaces among `names`, each without its package, and with its version.
    fn own(names: &[String]) -> impl Iterator<Item = (&str, &str)> {
        names.iter().filter_map(|name| name.strip_prefix(PACKAGE)?.split_once('@'))
    }

    /// Which world it is of, unless that is none that this host knows.
    pub fn world(&self) -> Result<World, LoadError> {
        let numbers = |version: &str| {
            version.split(['.', '-', '+']).map_while(|it| it.parse().ok()).collect::<Vec<u64>>()
        };
        let mut versions =
            Self::own(&self.imports).chain(Self::own(&self.exports)).map(|(_, it)| it);
        if let Some(newer) = versions.find(|version| numbers(version)[..] > WIT_VERSION[..]) {
            return Err(LoadError::NewerWit(newer.into()));
        }
        let world = Self::own(&self.exports).find_map(|(name, _)| match name {
            "judge" => Some(World::Policy),
            "renderer" => Some(World::Adapter),
            _ => None,
        });
        world.ok_or_else(|| {
            LoadError::ForeignWorld(
                self.exports.first().map_or("nothing".into(), |it| format!("{it:?}")),
            )
        })
    }
}

/// The pack renderer with one pack inside it, which makes the pack a file to sign and ship.
pub fn with_pack(renderer: &[u8], pack: &str) -> Result<Vec<u8>, LoadError> {
    let section = wasmsign2::CustomSection::new(PACK_SECTION.into(), pack.into());
    let mut bytes = renderer.to_vec();
    let written = wasmsign2::Section::Custom(section).serialize(&mut bytes);
    written.map(|()| bytes).map_err(|error| LoadError::Invalid(error.to_string()))
}
