CREATE TABLE sessions (
    id        TEXT PRIMARY KEY,
    parent    TEXT REFERENCES sessions (id),
    user      TEXT NOT NULL,
    agent     TEXT,
    workspace TEXT,
    at_ms     INTEGER NOT NULL
) STRICT;

CREATE TABLE state (
    owner  TEXT NOT NULL,
    holder TEXT NOT NULL,
    key    TEXT NOT NULL,
    value  BLOB NOT NULL,
    PRIMARY KEY (owner, holder, key)
) STRICT;

CREATE TABLE spend (
    account         TEXT NOT NULL,
    day             INTEGER NOT NULL,
    input_tokens    INTEGER NOT NULL,
    output_tokens   INTEGER NOT NULL,
    cache_read      INTEGER NOT NULL,
    cache_write     INTEGER NOT NULL,
    cost_nano_usd   INTEGER NOT NULL,
    unpriced_tokens INTEGER NOT NULL,
    PRIMARY KEY (account, day)
) STRICT, WITHOUT ROWID;

CREATE TABLE audit (
    id       INTEGER PRIMARY KEY,
    at_ms    INTEGER NOT NULL,
    session  TEXT NOT NULL,
    user     TEXT NOT NULL,
    agent    TEXT,
    phase    TEXT NOT NULL,
    event    TEXT NOT NULL,
    digest   TEXT NOT NULL,
    decision TEXT NOT NULL,
    policy   TEXT,
    reason   TEXT,
    approved INTEGER NOT NULL,
    micros   INTEGER NOT NULL,
    steps    TEXT NOT NULL
) STRICT;

CREATE INDEX audit_by_session ON audit (session, phase);

CREATE TABLE memos (
    session TEXT NOT NULL,
    key     TEXT NOT NULL,
    value   TEXT NOT NULL,
    PRIMARY KEY (session, key)
) STRICT;
