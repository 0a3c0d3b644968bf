ALTER TABLE state ADD COLUMN sealed INTEGER NOT NULL DEFAULT 0;

ALTER TABLE spend ADD COLUMN saved_nano_usd INTEGER NOT NULL DEFAULT 0;
ALTER TABLE spend ADD COLUMN doubtful_nano_usd INTEGER NOT NULL DEFAULT 0;

CREATE TABLE holds (
    account TEXT NOT NULL,
    id      TEXT NOT NULL,
    holder  TEXT NOT NULL,
    day     INTEGER NOT NULL,
    amount  INTEGER NOT NULL,
    PRIMARY KEY (account, id)
) STRICT, WITHOUT ROWID;

CREATE INDEX holds_by_id ON holds (id);

CREATE TABLE originals (
    tree   TEXT NOT NULL,
    tag    TEXT NOT NULL,
    kind   TEXT NOT NULL,
    sealed BLOB NOT NULL,
    PRIMARY KEY (tree, tag)
) STRICT;
