-- Whose session a record belongs to. For a change, `user` is who made it.
ALTER TABLE audit ADD COLUMN owner TEXT;
ALTER TABLE audit ADD COLUMN hash TEXT NOT NULL DEFAULT '';

UPDATE audit SET owner = iif(
    phase = 'change', (SELECT sessions.user FROM sessions WHERE sessions.id = audit.session), user
);

-- One row: the two ends of the chain, and the record of the pruning that set the anchor.
CREATE TABLE audit_chain (
    anchor_id   INTEGER NOT NULL,
    anchor_hash TEXT NOT NULL,
    head_id     INTEGER NOT NULL,
    head_hash   TEXT NOT NULL,
    pruning     INTEGER
) STRICT;

INSERT INTO audit_chain VALUES (0, '', 0, '', NULL);

CREATE INDEX audit_in_session ON audit (session);
CREATE INDEX audit_by_owner ON audit (owner);
CREATE INDEX audit_by_user ON audit (user);
CREATE INDEX audit_by_phase ON audit (phase);
CREATE INDEX audit_by_time ON audit (at_ms);
CREATE INDEX audit_by_policy ON audit (policy) WHERE policy IS NOT NULL;
CREATE INDEX audit_by_objection ON audit (decision) WHERE decision != 'ALLOW';
