CREATE TABLE modules (
    digest     TEXT PRIMARY KEY,
    position   INTEGER NOT NULL,
    size       INTEGER NOT NULL,
    handlers   TEXT NOT NULL,
    active     INTEGER NOT NULL,
    created_by TEXT NOT NULL,
    at_ms      INTEGER NOT NULL
) STRICT;

CREATE TABLE module_parts (
    digest TEXT NOT NULL,
    number INTEGER NOT NULL,
    bytes  BLOB NOT NULL,
    PRIMARY KEY (digest, number)
) STRICT;

-- The version of the handler whose form the value has.
ALTER TABLE state ADD COLUMN version TEXT;
