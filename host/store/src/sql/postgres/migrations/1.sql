-- The columns are those of SQLite's tables, in the same order. `rowid` is the order of insertion.
-- Text that is searched by its start is compared as bytes.

CREATE TABLE sessions (
    id        TEXT PRIMARY KEY,
    parent    TEXT REFERENCES sessions (id),
    "user"    TEXT NOT NULL,
    agent     TEXT,
    workspace TEXT,
    at_ms     BIGINT NOT NULL,
    alias     TEXT,
    ended_ms  BIGINT,
    rowid     BIGINT GENERATED ALWAYS AS IDENTITY UNIQUE
);
CREATE UNIQUE INDEX sessions_by_alias ON sessions ("user", alias) WHERE ended_ms IS NULL;
CREATE INDEX sessions_by_name ON sessions ("user", alias);
CREATE INDEX sessions_by_user ON sessions ("user", rowid);
CREATE INDEX sessions_by_parent ON sessions (parent);

CREATE TABLE tokens (
    id         TEXT PRIMARY KEY,
    digest     TEXT NOT NULL UNIQUE,
    role       TEXT NOT NULL,
    "user"     TEXT NOT NULL,
    session    TEXT,
    issuer     TEXT,
    name       TEXT,
    at_ms      BIGINT NOT NULL,
    revoked_ms BIGINT,
    rowid      BIGINT GENERATED ALWAYS AS IDENTITY UNIQUE
);
CREATE INDEX tokens_by_session ON tokens (session);

CREATE TABLE sign_ins (digest TEXT PRIMARY KEY, key_digest TEXT NOT NULL, expires_ms BIGINT NOT NULL);

CREATE TABLE policies (
    id         TEXT PRIMARY KEY,
    session    TEXT,
    position   BIGINT NOT NULL,
    name       TEXT NOT NULL,
    entry      TEXT NOT NULL,
    enabled    BIGINT NOT NULL,
    created_by TEXT NOT NULL,
    locked     BIGINT NOT NULL,
    at_ms      BIGINT NOT NULL,
    updated_ms BIGINT
);
CREATE INDEX policies_by_session ON policies (session, position);

CREATE TABLE modules (
    digest     TEXT PRIMARY KEY,
    position   BIGINT NOT NULL,
    size       BIGINT NOT NULL,
    handlers   TEXT NOT NULL,
    active     BIGINT NOT NULL,
    created_by TEXT NOT NULL,
    at_ms      BIGINT NOT NULL
);
CREATE TABLE module_parts (digest TEXT, number BIGINT, bytes BYTEA NOT NULL, PRIMARY KEY (digest, number));

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE revisions (subject TEXT PRIMARY KEY, number BIGINT NOT NULL);

CREATE TABLE state (
    owner   TEXT,
    holder  TEXT,
    key     TEXT,
    value   BYTEA NOT NULL,
    sealed  BIGINT NOT NULL,
    version TEXT,
    PRIMARY KEY (owner, holder, key)
);

CREATE TABLE memos (
    session TEXT,
    key     TEXT,
    value   TEXT NOT NULL,
    rowid   BIGINT GENERATED ALWAYS AS IDENTITY UNIQUE,
    PRIMARY KEY (session, key)
);

CREATE TABLE originals (
    tree   TEXT,
    tag    TEXT,
    kind   TEXT NOT NULL,
    sealed BYTEA NOT NULL,
    rowid  BIGINT GENERATED ALWAYS AS IDENTITY UNIQUE,
    PRIMARY KEY (tree, tag)
);

CREATE TABLE spend (
    account           TEXT COLLATE "C",
    day               BIGINT,
    input_tokens      BIGINT NOT NULL,
    output_tokens     BIGINT NOT NULL,
    cache_read        BIGINT NOT NULL,
    cache_write       BIGINT NOT NULL,
    cost_nano_usd     BIGINT NOT NULL,
    unpriced_tokens   BIGINT NOT NULL,
    saved_nano_usd    BIGINT NOT NULL,
    doubtful_nano_usd BIGINT NOT NULL,
    PRIMARY KEY (account, day)
);

CREATE TABLE holds (
    account TEXT,
    id      TEXT,
    holder  TEXT NOT NULL,
    day     BIGINT NOT NULL,
    amount  BIGINT NOT NULL,
    PRIMARY KEY (account, id)
);
CREATE INDEX holds_by_id ON holds (id);

CREATE TABLE slots (
    id       TEXT PRIMARY KEY,
    provider TEXT NOT NULL,
    holder   TEXT NOT NULL,
    began_ms BIGINT NOT NULL,
    is_open  BIGINT NOT NULL
);

-- When each process was last heard from.
CREATE TABLE holders (id TEXT PRIMARY KEY, seen TIMESTAMPTZ NOT NULL);

CREATE TABLE approvals (
    id         TEXT PRIMARY KEY,
    session    TEXT NOT NULL,
    "user"     TEXT NOT NULL,
    shown      TEXT NOT NULL,
    sealed     BYTEA,
    at_ms      BIGINT NOT NULL,
    expires_ms BIGINT NOT NULL,
    answer     TEXT,
    outcome    TEXT,
    holder     TEXT,
    rowid      BIGINT GENERATED ALWAYS AS IDENTITY UNIQUE
);
CREATE INDEX approvals_by_session ON approvals (session);
CREATE INDEX open_approvals ON approvals (expires_ms) WHERE outcome IS NULL;

CREATE TABLE audit (
    id       BIGINT PRIMARY KEY,
    at_ms    BIGINT NOT NULL,
    session  TEXT NOT NULL,
    "user"   TEXT NOT NULL,
    agent    TEXT,
    phase    TEXT NOT NULL,
    event    TEXT NOT NULL,
    digest   TEXT NOT NULL,
    decision TEXT NOT NULL,
    policy   TEXT,
    reason   TEXT,
    approved BIGINT NOT NULL,
    micros   BIGINT NOT NULL,
    steps    TEXT NOT NULL,
    owner    TEXT,
    hash     TEXT NOT NULL
);
CREATE INDEX audit_by_session ON audit (session, phase, id);
CREATE INDEX audit_in_session ON audit (session, id);
CREATE INDEX audit_by_owner ON audit (owner, id);
CREATE INDEX audit_by_user ON audit ("user", id);
CREATE INDEX audit_by_phase ON audit (phase, id);
CREATE INDEX audit_by_time ON audit (at_ms, id);
CREATE INDEX audit_by_policy ON audit (policy, id) WHERE policy IS NOT NULL;
CREATE INDEX audit_by_objection ON audit (decision, id) WHERE decision != 'ALLOW';

CREATE TABLE audit_chain (
    anchor_id   BIGINT NOT NULL,
    anchor_hash TEXT NOT NULL,
    head_id     BIGINT NOT NULL,
    head_hash   TEXT NOT NULL,
    pruning     BIGINT
);
INSERT INTO audit_chain VALUES (0, '', 0, '', NULL);
