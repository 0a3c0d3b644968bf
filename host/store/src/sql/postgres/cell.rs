//! Values on their way into and out of PostgreSQL.

use std::borrow::Cow;
use std::error::Error;

use bytes::BytesMut;
use tokio_postgres::types::{FromSql, IsNull, ToSql, Type, to_sql_checked};

use crate::Result;
use crate::sql::cell::{Cell, Row};

/// PostgreSQL's text cannot hold a zero byte. So the byte 0 is written as the bytes 1, 2, and the byte
/// 1 as 1, 1.
const ESCAPE: u8 = 1;

pub fn escaped(text: &[u8]) -> Cow<'_, [u8]> {
    if !text.contains(&0) && !text.contains(&ESCAPE) {
        return text.into();
    }
    let forms = text.iter().map(|byte| {
        if *byte <= ESCAPE { [Some(ESCAPE), Some(2 - byte)] } else { [Some(*byte), None] }
    });
    forms.flatten().flatten().collect()
}

impl Row for tokio_postgres::Row {
    fn cell(&self, column: &str) -> Result<Cell<'_>> {
        Ok(self.try_get(column)?)
    }
}

type Conversion<T> = std::result::Result<T, Box<dyn Error + Sync + Send>>;

impl<'a> FromSql<'a> for Cell<'a> {
    fn from_sql(kind: &Type, raw: &'a [u8]) -> Conversion<Self> {
        Ok(match *kind {
            Type::INT8 => Self::Integer(i64::from_sql(kind, raw)?),
            Type::BYTEA => Self::Blob(raw.into()),
            _ if !raw.contains(&ESCAPE) => Self::Text(raw.into()),
            _ => {
                let mut bytes = raw.iter().copied();
                let next = || {
                    Some(match bytes.next()? {
                        ESCAPE => u8::from(bytes.next()? == ESCAPE),
                        plain => plain,
                    })
                };
                Self::Text(Cow::Owned(std::iter::from_fn(next).collect()))
            }
        })
    }

    fn from_sql_null(_: &Type) -> Conversion<Self> {
        Ok(Self::Null)
    }

    fn accepts(kind: &Type) -> bool {
        [Type::INT8, Type::BYTEA, Type::TEXT].contains(kind)
    }
}

impl ToSql for Cell<'_> {
    fn to_sql(&self, kind: &Type, out: &mut BytesMut) -> Conversion<IsNull> {
        match self {
            Self::Null => return Ok(IsNull::Yes),
            Self::Integer(number) => return number.to_sql_checked(kind, out),
            Self::Real(number) => return number.to_sql_checked(kind, out),
            Self::Blob(bytes) => return (&**bytes).to_sql_checked(kind, out),
            Self::Text(text) => out.extend_from_slice(&escaped(text)),
        }
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}
