-- Audit records that are committed, and not yet in the chain.
CREATE TABLE journal (id INTEGER PRIMARY KEY, records BLOB NOT NULL) STRICT;

CREATE TABLE step_sources (id TEXT PRIMARY KEY, source TEXT NOT NULL) STRICT, WITHOUT ROWID;
CREATE INDEX audit_in_shadow ON audit (id) WHERE steps LIKE '%"shadow":true%';

-- A holder's values lie together, since they are loaded and written together.
ALTER TABLE state RENAME TO state_by_owner;
CREATE TABLE state (
    owner   TEXT NOT NULL,
    holder  TEXT NOT NULL,
    key     TEXT NOT NULL,
    value   BLOB NOT NULL,
    sealed  INTEGER NOT NULL,
    version TEXT,
    PRIMARY KEY (holder, owner, key)
) STRICT, WITHOUT ROWID;
INSERT INTO state SELECT * FROM state_by_owner;
DROP TABLE state_by_owner;

-- The revision of its tree with which each was written.
ALTER TABLE memos ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;
ALTER TABLE originals ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;
DELETE FROM revisions WHERE subject LIKE 'vault:%';

-- Holds that were charged in full, since their process seemed to have died.
CREATE TABLE lapsed_holds (
    id      TEXT NOT NULL,
    account TEXT NOT NULL,
    day     INTEGER NOT NULL,
    amount  INTEGER NOT NULL,
    PRIMARY KEY (id, account)
) STRICT, WITHOUT ROWID;
DROP INDEX holds_by_id;
