//! What a path holds, and how that has changed.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use checkrein_model::Timestamp;

/// A path inside the workspace, as bytes with `/` between its parts. The workspace itself is empty.
pub type Key = Vec<u8>;
/// The SHA-256 of some content.
pub type ContentId = [u8; 32];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Link,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct State {
    pub kind: Kind,
    pub mode: u16,
    pub size: u64,
    /// A file's bytes or a link's text, if they are saved.
    pub content: Option<ContentId>,
    /// A digest of its inode and times, by which it is known to be unchanged. Zero matches nothing.
    pub stamp: u64,
}

impl State {
    /// Whether two states, or the lack of them, are the same to a person.
    pub fn same(a: Option<&Self>, b: Option<&Self>) -> bool {
        let seen =
            |it: &Self| (it.kind, it.mode, it.content, if it.is_saved() { 0 } else { it.stamp });
        a.map(seen) == b.map(seen)
    }

    pub fn is_saved(&self) -> bool {
        self.content.is_some() || self.kind == Kind::Folder
    }

    pub fn is_executable(&self) -> bool {
        self.kind == Kind::File && self.mode & 0o111 != 0
    }

    /// The stored form. The content's id comes first, where a query can find it.
    pub fn encode(&self) -> Vec<u8> {
        let (content, kind) = (self.content.unwrap_or_default(), [self.kind as u8]);
        [
            &content[..],
            &kind,
            &self.mode.to_le_bytes(),
            &self.size.to_le_bytes(),
            &self.stamp.to_le_bytes(),
        ]
        .concat()
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (content, rest) = bytes.split_first_chunk::<32>()?;
        let (kind, rest) = rest.split_first()?;
        let (mode, rest) = rest.split_first_chunk()?;
        let (size, stamp) = rest.split_first_chunk()?;
        Some(Self {
            kind: *[Kind::File, Kind::Folder, Kind::Link].get(usize::from(*kind))?,
            mode: u16::from_le_bytes(*mode),
            size: u64::from_le_bytes(*size),
            content: Some(*content).filter(|it| *it != [0; 32]),
            stamp: u64::from_le_bytes(stamp.try_into().ok()?),
        })
    }
}

/// A path with what it held, or with its absence.
#[derive(PartialEq, Eq, Hash)]
pub struct Version(Key, Option<(u8, u16, Option<ContentId>)>);

/// One path's change.
#[derive(Clone, Debug)]
pub struct Change {
    pub(crate) key: Key,
    pub(crate) before: Option<State>,
    pub(crate) after: Option<State>,
}

impl Change {
    /// Relative to the workspace.
    pub fn path(&self) -> &Path {
        path_of(&self.key)
    }

    /// Whether it concerns only a folder itself.
    pub fn is_of_a_folder(&self) -> bool {
        self.before.iter().chain(&self.after).all(|it| it.kind == Kind::Folder)
    }

    /// The path's version before, and after. A version that was not saved equals no other, and is none.
    pub fn versions(&self) -> [Option<Version>; 2] {
        [self.before, self.after].map(|state| {
            let seen = state.map(|it| (it.kind as u8, it.mode, it.content));
            state.is_none_or(|it| it.is_saved()).then(|| Version(self.key.clone(), seen))
        })
    }

    pub(crate) fn is_real(&self) -> bool {
        !State::same(self.before.as_ref(), self.after.as_ref())
    }
}

/// What made a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepKind {
    /// The agent.
    Agent,
    /// A policy's denial, which put files back.
    Revert,
    /// The user's undo.
    Undo,
}

/// The changes between two checkpoints.
#[derive(Clone, Debug)]
pub struct Step {
    /// The session that it belongs to.
    pub session: String,
    /// Its place in that session, from 1.
    pub number: u32,
    /// What made it.
    pub kind: StepKind,
    /// That in words, such as a call's headline.
    pub label: String,
    /// When it was taken.
    pub at: Timestamp,
    /// In the order of their paths.
    pub changes: Vec<Change>,
}

pub fn path_of(key: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(key))
}

pub fn child(folder: &[u8], name: &[u8]) -> Key {
    if folder.is_empty() { name.into() } else { [folder, b"/", name].concat() }
}

/// A key's folder and its last part.
pub fn split(key: &[u8]) -> (&[u8], &[u8]) {
    key.iter().rposition(|byte| *byte == b'/').map_or((&[], key), |at| (&key[..at], &key[at + 1..]))
}

/// The folders above a key, outermost first, without the workspace itself.
pub fn folders_above(key: &[u8]) -> impl Iterator<Item = &[u8]> {
    (0..key.len()).filter(|at| key[*at] == b'/').map(|at| &key[..at])
}

/// All that lies beneath a folder.
pub fn beneath<'m, V>(
    map: &'m BTreeMap<Key, V>,
    folder: &[u8],
) -> impl Iterator<Item = (&'m Key, &'m V)> + use<'m, V> {
    let start = child(folder, b"");
    map.range(start.clone()..).take_while(move |(key, _)| key.starts_with(&start))
}
