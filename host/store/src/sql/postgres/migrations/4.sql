-- The team that each was billed to.
ALTER TABLE sessions ADD COLUMN team TEXT;
ALTER TABLE audit ADD COLUMN team TEXT;
ALTER TABLE approvals ADD COLUMN team TEXT;
CREATE INDEX sessions_by_team ON sessions (team) WHERE team IS NOT NULL;
CREATE INDEX audit_by_team ON audit (team, id) WHERE team IS NOT NULL;

-- `approvers` has a tag for each of those whom the question names.
ALTER TABLE approvals ADD COLUMN approvers TEXT;
ALTER TABLE approvals ADD COLUMN model TEXT;

-- Earlier answers keep the order of their questions.
ALTER TABLE approvals ADD COLUMN answered_ms BIGINT;
UPDATE approvals SET answered_ms = at_ms WHERE answer IS NOT NULL;
CREATE INDEX approvals_by_answer ON approvals (answered_ms) WHERE answer IS NOT NULL;

CREATE INDEX audit_objections_in_session ON audit (session, decision) WHERE decision IN ('ASK', 'DENY') AND phase != 'change';

ALTER TABLE tokens ADD COLUMN expires_ms BIGINT;
ALTER TABLE tokens ADD COLUMN used_ms BIGINT;
CREATE INDEX tokens_by_issuer ON tokens (issuer);

-- `folded` is what all spellings of the name have in common. `subject` is who they are to the identity provider.
CREATE TABLE users (
    folded     TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    at_ms      BIGINT NOT NULL,
    removed_ms BIGINT,
    subject    TEXT
);

-- Messages that the webhook has yet to take.
CREATE TABLE deliveries (
    id       TEXT PRIMARY KEY,
    message  TEXT NOT NULL,
    at_ms    BIGINT NOT NULL,
    due_ms   BIGINT NOT NULL,
    attempts BIGINT NOT NULL
);

-- The alerts that have been raised, so that none is raised twice.
CREATE TABLE alerts (id TEXT PRIMARY KEY);

-- One row: the last audit record that was exported, and the process that sends the next.
CREATE TABLE audit_export (last_id BIGINT NOT NULL, is_on BIGINT NOT NULL, holder TEXT);
INSERT INTO audit_export VALUES (0, 0, NULL);
