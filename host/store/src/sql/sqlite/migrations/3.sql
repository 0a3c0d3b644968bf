ALTER TABLE sessions ADD COLUMN alias TEXT;
ALTER TABLE sessions ADD COLUMN ended_ms INTEGER;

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

CREATE TABLE approvals (
    id         TEXT PRIMARY KEY,
    session    TEXT NOT NULL,
    user       TEXT NOT NULL,
    shown      TEXT NOT NULL,
    sealed     BLOB,
    at_ms      INTEGER NOT NULL,
    expires_ms INTEGER NOT NULL,
    answer     TEXT,
    outcome    TEXT
) STRICT;

CREATE INDEX approvals_by_session ON approvals (session);
CREATE INDEX open_approvals ON approvals (expires_ms) WHERE outcome IS NULL;
