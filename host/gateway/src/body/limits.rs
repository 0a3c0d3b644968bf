//! How large a body may be, and why one is refused.

/// The most that a request or a reply may hold.
pub const LIMIT: usize = 128 << 20;

/// A server counts uploads as they arrive, so a small compressed one must not turn into a large body.
pub const ANY_MAY_REACH: usize = 16 << 20;
pub const MAX_RATIO: usize = 100;

/// Why a body could not be read, as a clause.
#[derive(Debug, thiserror::Error)]
pub enum BodyError {
    #[error("it is larger than {} MiB", LIMIT >> 20)]
    TooLarge,
    #[error("it is not UTF-8 text")]
    NotText,
    #[error("its `Content-Encoding` is not gzip, deflate or zstd")]
    UnknownCoding,
    #[error("it is not compressed as its `Content-Encoding` says ({0})")]
    Corrupt(std::io::Error),
    #[error("it expands to more than {} MiB, and to more than {} times its size", ANY_MAY_REACH >> 20, MAX_RATIO)]
    ExpandsTooFar,
    #[error("it broke off ({0})")]
    Broken(String),
}
