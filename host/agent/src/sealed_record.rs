//! A file that holds one byte for its format, and then encrypted JSON.

use std::path::Path;
use std::{fs, io};

use checkrein_config::write_atomically;
use checkrein_store::DataKey;
use serde::Serialize;
use serde::de::DeserializeOwned;

const FORMAT: u8 = 1;

/// Why a record cannot be read.
pub enum ReadError {
    Io(io::Error),
    /// A later release wrote it.
    LaterFormat,
    /// It is damaged, or was written with another key.
    Damaged,
}

/// Replaces the record as a whole, so that it survives a crash.
pub fn write(path: &Path, key: &DataKey, value: &impl Serialize) -> io::Result<()> {
    let record = [&[FORMAT], &key.seal(&serde_json::to_vec(value)?)[..]].concat();
    write_atomically(path, &record, None)
}

pub fn read<T: DeserializeOwned>(path: &Path, key: &DataKey) -> Result<T, ReadError> {
    let record = fs::read(path).map_err(ReadError::Io)?;
    let (format, sealed) = record.split_first().ok_or(ReadError::Damaged)?;
    if *format != FORMAT {
        return Err(if *format > FORMAT { ReadError::LaterFormat } else { ReadError::Damaged });
    }
    let json = key.open(sealed).map_err(|_| ReadError::Damaged)?;
    serde_json::from_slice(&json).map_err(|_| ReadError::Damaged)
}
