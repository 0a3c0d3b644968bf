CREATE TABLE sessions (
    id        TEXT PRIMARY KEY,
    parent    TEXT REFERENCES sessions (id),
    user      TEXT NOT NULL,
    agent     TEXT,
    workspace TEXT,
    at_ms     INTEGER NOT NULL,
    alias     TEXT,
    ended_ms  INTEGER
) STRICT;
CREATE UNIQUE INDEX sessions_by_alias ON sessions (user, alias) WHERE ended_ms IS NULL;
CREATE INDEX sessions_by_name ON sessions (user, alias);
CREATE INDEX sessions_by_user ON sessions (user);
CREATE INDEX sessions_by_parent ON sessions (parent);

CREATE TABLE tokens (
    id         TEXT PRIMARY KEY,
    digest     TEXT NOT NULL UNIQUE,
    role       TEXT NOT NULL,
    user       TEXT NOT NULL,
    session    TEXT,
    issuer     TEXT,
    name       TEXT,
    at_ms      INTEGER NOT NULL,
    revoked_ms INTEGER
) STRICT;
CREATE INDEX tokens_by_session ON tokens (session);

CREATE TABLE sign_ins (
    digest     TEXT PRIMARY KEY,
    key_digest TEXT NOT NULL,
    expires_ms INTEGER NOT NULL
) STRICT;

-- A policy of the server level has no session.
CREATE TABLE policies (
    id         TEXT PRIMARY KEY,
    session    TEXT,
    position   INTEGER NOT NULL,
    name       TEXT NOT NULL,
    entry      TEXT NOT NULL,
    enabled    INTEGER NOT NULL,
    created_by TEXT NOT NULL,
    locked     INTEGER NOT NULL,
    at_ms      INTEGER NOT NULL,
    updated_ms INTEGER
) STRICT;
CREATE INDEX policies_by_session ON policies (session, position);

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

-- Settings that were changed over REST, and the mark of the data key.
CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT;

-- Each rises with every change to what a process may have in memory.
CREATE TABLE revisions (
    subject TEXT PRIMARY KEY,
    number  INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- `version` is that of the handler whose form the value has.
CREATE TABLE state (
    owner   TEXT NOT NULL,
    holder  TEXT NOT NULL,
    key     TEXT NOT NULL,
    value   BLOB NOT NULL,
    sealed  INTEGER NOT NULL DEFAULT 0,
    version TEXT,
    PRIMARY KEY (owner, holder, key)
) STRICT;

CREATE TABLE memos (
    session TEXT NOT NULL,
    key     TEXT NOT NULL,
    value   TEXT NOT NULL,
    PRIMARY KEY (session, key)
) STRICT;

CREATE TABLE originals (
    tree   TEXT NOT NULL,
    tag    TEXT NOT NULL,
    kind   TEXT NOT NULL,
    sealed BLOB NOT NULL,
    PRIMARY KEY (tree, tag)
) STRICT;

CREATE TABLE spend (
    account           TEXT NOT NULL,
    day               INTEGER NOT NULL,
    input_tokens      INTEGER NOT NULL,
    output_tokens     INTEGER NOT NULL,
    cache_read        INTEGER NOT NULL,
    cache_write       INTEGER NOT NULL,
    cost_nano_usd     INTEGER NOT NULL,
    unpriced_tokens   INTEGER NOT NULL,
    saved_nano_usd    INTEGER NOT NULL DEFAULT 0,
    doubtful_nano_usd INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (account, day)
) STRICT, WITHOUT ROWID;

CREATE TABLE holds (
    account TEXT NOT NULL,
    id      TEXT NOT NULL,
    holder  TEXT NOT NULL,
    day     INTEGER NOT NULL,
    amount  INTEGER NOT NULL,
    PRIMARY KEY (account, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX holds_by_id ON holds (id);

-- Requests to providers that have limits.
CREATE TABLE slots (
    id       TEXT PRIMARY KEY,
    provider TEXT NOT NULL,
    holder   TEXT NOT NULL,
    began_ms INTEGER NOT NULL,
    is_open  INTEGER NOT NULL
) STRICT;

-- `holder` is the process that will bring an approval to its end.
CREATE TABLE approvals (
    id         TEXT PRIMARY KEY,
    session    TEXT NOT NULL,
    user       TEXT NOT NULL,
    shown      TEXT NOT NULL,
    sealed     BLOB,
    at_ms      INTEGER NOT NULL,
    expires_ms INTEGER NOT NULL,
    answer     TEXT,
    outcome    TEXT,
    holder     TEXT
) STRICT;
CREATE INDEX approvals_by_session ON approvals (session);
CREATE INDEX open_approvals ON approvals (expires_ms) WHERE outcome IS NULL;

-- `owner` is whose session a record belongs to. For a change, `user` is who made it.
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
    steps    TEXT NOT NULL,
    owner    TEXT,
    hash     TEXT NOT NULL DEFAULT ''
) STRICT;
CREATE INDEX audit_by_session ON audit (session, phase);
CREATE INDEX audit_in_session ON audit (session);
CREATE INDEX audit_by_owner ON audit (owner);
CREATE INDEX audit_by_user ON audit (user);
CREATE INDEX audit_by_phase ON audit (phase);
CREATE INDEX audit_by_time ON audit (at_ms);
CREATE INDEX audit_by_policy ON audit (policy) WHERE policy IS NOT NULL;
CREATE INDEX audit_by_objection ON audit (decision) WHERE decision != 'ALLOW';

-- One row: the two ends of the chain, and the record of the pruning that set the anchor.
CREATE TABLE audit_chain (
    anchor_id   INTEGER NOT NULL,
    anchor_hash TEXT NOT NULL,
    head_id     INTEGER NOT NULL,
    head_hash   TEXT NOT NULL,
    pruning     INTEGER
) STRICT;
INSERT INTO audit_chain VALUES (0, '', 0, '', NULL);
