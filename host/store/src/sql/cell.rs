//! Values on their way into and out of a statement.

use std::borrow::Cow;

use checkrein_model::{Digest, Json, SessionId, Timestamp};
use serde::de::DeserializeOwned;

use crate::{AccountKey, RecordKind, Result, StoreError};

/// One value. Text is kept as bytes, since a hash must cover whatever is stored.
#[derive(Clone, Debug)]
pub enum Cell<'a> {
    Null,
    Integer(i64),
    Real(f64),
    Text(Cow<'a, [u8]>),
    Blob(Cow<'a, [u8]>),
}

impl Cell<'_> {
    pub fn into_owned(self) -> Cell<'static> {
        match self {
            Self::Null => Cell::Null,
            Self::Integer(number) => Cell::Integer(number),
            Self::Real(number) => Cell::Real(number),
            Self::Text(text) => Cell::Text(text.into_owned().into()),
            Self::Blob(bytes) => Cell::Blob(bytes.into_owned().into()),
        }
    }

    /// The length of text or bytes.
    pub fn size(&self) -> usize {
        if let Self::Text(bytes) | Self::Blob(bytes) = self { bytes.len() } else { 0 }
    }
}

/// The values of a statement's `?1`, `?2` and so on.
macro_rules! cells {
    ($($value:expr),* $(,)?) => { &[$($crate::sql::cell::ToCell::cell(&$value)),*] };
}
pub(super) use cells;

pub trait ToCell {
    fn cell(&self) -> Cell<'_>;
}

macro_rules! to_cell {
    ($($kind:ty => |$it:ident| $cell:expr,)*) => {$(
        impl ToCell for $kind {
            fn cell(&self) -> Cell<'_> {
                let $it = self;
                $cell
            }
        }
    )*};
}

to_cell! {
    str => |it| Cell::Text(it.as_bytes().into()),
    String => |it| it.as_str().cell(),
    AccountKey => |it| it.0.cell(),
    RecordKind => |it| Cell::Text(it.name().as_bytes().into()),
    SessionId => |it| it.as_str().cell(),
    Vec<u8> => |it| Cell::Blob(it.into()),
    i64 => |it| Cell::Integer(*it),
    u32 => |it| Cell::Integer((*it).into()),
    u64 => |it| Cell::Integer((*it).try_into().unwrap_or(i64::MAX)),
    bool => |it| Cell::Integer((*it).into()),
    Json => |it| it.as_str().cell(),
    Timestamp => |it| Cell::Integer(it.as_millisecond()),
}

impl<T: ToCell + ?Sized> ToCell for &T {
    fn cell(&self) -> Cell<'_> {
        T::cell(self)
    }
}

impl<T: ToCell> ToCell for Option<T> {
    fn cell(&self) -> Cell<'_> {
        self.as_ref().map_or(Cell::Null, T::cell)
    }
}

/// A type that a column can be read as. None means that the column holds something else.
pub trait FromCell: Sized {
    fn from_cell(cell: Cell<'_>) -> Option<Self>;
}

macro_rules! from_cell {
    ($($kind:ty: $variant:ident($it:ident) => $value:expr,)*) => {$(
        impl FromCell for $kind {
            fn from_cell(cell: Cell<'_>) -> Option<Self> {
                if let Cell::$variant($it) = cell { $value } else { None }
            }
        }
    )*};
}

from_cell! {
    String: Text(it) => String::from_utf8(it.into()).ok(),
    SessionId: Text(it) => str::from_utf8(&it).ok().map(SessionId::from),
    Digest: Text(it) => str::from_utf8(&it).ok()?.parse().ok(),
    Json: Text(it) => Json::stored(String::from_utf8(it.into()).ok()?).ok(),
    Vec<u8>: Blob(it) => Some(it.into()),
    i64: Integer(it) => Some(it),
    u64: Integer(it) => Some(it.unsigned_abs()),
    bool: Integer(it) => Some(it != 0),
    Timestamp: Integer(it) => Timestamp::from_millisecond(it).ok(),
}

impl<T: FromCell> FromCell for Option<T> {
    fn from_cell(cell: Cell<'_>) -> Option<Self> {
        if let Cell::Null = cell { Some(None) } else { T::from_cell(cell).map(Some) }
    }
}

/// One row of a result.
pub trait Row {
    fn cell(&self, column: &str) -> Result<Cell<'_>>;
}

impl dyn Row + '_ {
    pub fn get<T: FromCell>(&self, column: &str) -> Result<T> {
        T::from_cell(self.cell(column)?).ok_or_else(|| unreadable(column))
    }

    /// A column of JSON text, in which SQL's null is JSON's.
    pub fn json<T: DeserializeOwned>(&self, column: &str) -> Result<T> {
        match self.cell(column)? {
            Cell::Text(text) => serde_json::from_slice(&text).ok(),
            Cell::Null => serde_json::from_str("null").ok(),
            _ => None,
        }
        .ok_or_else(|| unreadable(column))
    }

    /// The length of a column's text.
    pub fn length(&self, column: &str) -> Result<usize> {
        Ok(self.cell(column)?.size())
    }
}

pub fn unreadable(column: &str) -> StoreError {
    StoreError::Database(format!("a row's `{column}` cannot be read"))
}
