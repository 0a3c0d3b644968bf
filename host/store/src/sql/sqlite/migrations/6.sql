-- The process that will bring an approval to its end.
ALTER TABLE approvals ADD COLUMN holder TEXT;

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

CREATE TABLE sign_ins (
    digest     TEXT PRIMARY KEY,
    key_digest TEXT NOT NULL,
    expires_ms INTEGER NOT NULL
) STRICT;

-- Requests to providers that have limits.
CREATE TABLE slots (
    id       TEXT PRIMARY KEY,
    provider TEXT NOT NULL,
    holder   TEXT NOT NULL,
    began_ms INTEGER NOT NULL,
    is_open  INTEGER NOT NULL
) STRICT;
