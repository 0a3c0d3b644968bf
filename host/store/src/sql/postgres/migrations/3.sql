-- Audit records that are committed, and not yet in the chain.
CREATE TABLE journal (id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY, records BYTEA NOT NULL);

CREATE TABLE step_sources (id TEXT PRIMARY KEY, source TEXT NOT NULL);
CREATE INDEX audit_in_shadow ON audit (id) WHERE steps LIKE '%"shadow":true%';

-- A holder's values are loaded together.
ALTER TABLE state DROP CONSTRAINT state_pkey, ADD PRIMARY KEY (holder, owner, key);

-- The revision of its tree with which each was written.
ALTER TABLE memos ADD COLUMN revision BIGINT NOT NULL DEFAULT 0;
ALTER TABLE originals ADD COLUMN revision BIGINT NOT NULL DEFAULT 0;
DELETE FROM revisions WHERE subject LIKE 'vault:%';

-- Holds that were charged in full, since their process seemed to have died.
CREATE TABLE lapsed_holds (
    id      TEXT,
    account TEXT,
    day     BIGINT NOT NULL,
    amount  BIGINT NOT NULL,
    PRIMARY KEY (id, account)
);

CREATE TYPE session_row AS (kind TEXT, place TEXT, owner TEXT, key TEXT, detail TEXT, bytes BYTEA, number BIGINT);

CREATE FUNCTION saturated(amount NUMERIC) RETURNS BIGINT LANGUAGE sql IMMUTABLE AS $$
    SELECT least(coalesce(amount, 0), 9223372036854775807)::bigint
$$;

CREATE FUNCTION texts(list JSONB) RETURNS TEXT[] LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN ARRAY(SELECT jsonb_array_elements_text(list));
END $$;

-- All that one session decides by, as it is at one moment. The functions below keep one plan for
-- each statement, which must not be one that suits only the empty tables of a new store.
CREATE FUNCTION session_rows(wanted JSONB) RETURNS SETOF session_row LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    subjects TEXT[] := texts(wanted -> 'subjects');
    holders  TEXT[] := texts(wanted -> 'holders');
    since    BIGINT := wanted ->> 'since';
BEGIN
    RETURN QUERY
    SELECT 'revision', subject, NULL::text, NULL::text, NULL::text, NULL::bytea, number
    FROM revisions WHERE subject = ANY (subjects)
    UNION ALL SELECT 'state', holder, owner, key, version, value, sealed FROM state WHERE holder = ANY (holders)
    UNION ALL SELECT 'memo', NULL, NULL, key, value, NULL, NULL
    FROM memos WHERE session = wanted ->> 'session' AND revision > since
    UNION ALL SELECT 'original', NULL, NULL, tag, kind, sealed, NULL
    FROM originals WHERE tree = wanted ->> 'tree' AND revision > since;
END $$;

CREATE FUNCTION spent(name TEXT, since_day BIGINT) RETURNS BIGINT[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT ARRAY[
            saturated(sum(input_tokens)), saturated(sum(output_tokens)), saturated(sum(cache_read)),
            saturated(sum(cache_write)), saturated(sum(cost_nano_usd)), saturated(sum(unpriced_tokens)),
            saturated(sum(saved_nano_usd)), saturated(sum(doubtful_nano_usd)), saturated(sum(assumed_nano_usd))
        ] FROM spend WHERE account = name COLLATE "C" AND day >= since_day
    );
END $$;

-- Puts usage in the place of its hold. A hold that is gone has been replaced before.
CREATE FUNCTION charge_usage(charge JSONB) RETURNS VOID LANGUAGE plpgsql AS $$
DECLARE
    hold TEXT := charge ->> 'hold';
    n    BIGINT[];
BEGIN
    IF hold IS NOT NULL THEN
        DELETE FROM holds WHERE id = hold;
        IF NOT FOUND THEN
            WITH lapsed AS (DELETE FROM lapsed_holds WHERE id = hold RETURNING *)
            UPDATE spend SET cost_nano_usd = greatest(0, cost_nano_usd - lapsed.amount) FROM lapsed
            WHERE spend.account = lapsed.account AND spend.day = lapsed.day;
            IF NOT FOUND THEN RETURN; END IF;
        END IF;
    END IF;
    IF charge -> 'counts' = 'null' THEN RETURN; END IF;
    n := texts(charge -> 'counts')::bigint[];
    INSERT INTO spend AS had
    SELECT name, (charge ->> 'day')::bigint, n[1], n[2], n[3], n[4], n[5], n[6], n[7], n[8], n[9]
    FROM jsonb_array_elements_text(charge -> 'accounts') AS name ORDER BY name COLLATE "C"
    ON CONFLICT (account, day) DO UPDATE SET
        input_tokens      = saturated(had.input_tokens::numeric + n[1]),
        output_tokens     = saturated(had.output_tokens::numeric + n[2]),
        cache_read        = saturated(had.cache_read::numeric + n[3]),
        cache_write       = saturated(had.cache_write::numeric + n[4]),
        cost_nano_usd     = saturated(had.cost_nano_usd::numeric + n[5]),
        unpriced_tokens   = saturated(had.unpriced_tokens::numeric + n[6]),
        saved_nano_usd    = saturated(had.saved_nano_usd::numeric + n[7]),
        doubtful_nano_usd = saturated(had.doubtful_nano_usd::numeric + n[8]),
        assumed_nano_usd  = saturated(had.assumed_nano_usd::numeric + n[9]);
END $$;

-- Sets money aside and gives nothing, or else gives what is spent, doubtful and held under each cap.
CREATE FUNCTION take_hold(hold JSONB, process TEXT) RETURNS SETOF BIGINT LANGUAGE plpgsql AS $$
DECLARE
    wanted BIGINT := hold ->> 'amount';
    cap    RECORD;
    room   BIGINT[];
    rooms  BIGINT[] := '{}';
    fits   BOOLEAN := true;
BEGIN
    FOR cap IN SELECT * FROM jsonb_to_recordset(hold -> 'caps') AS (account TEXT, since_day BIGINT, most NUMERIC) LOOP
        -- One statement, so that a hold that is being charged counts exactly once.
        SELECT ARRAY[
            saturated(sum(cost_nano_usd)), saturated(sum(doubtful_nano_usd)),
            (SELECT saturated(sum(amount)) FROM holds WHERE holds.account = cap.account)
        ] INTO room FROM spend WHERE spend.account = cap.account COLLATE "C" AND day >= cap.since_day;
        rooms := rooms || room;
        fits := fits AND greatest(0, cap.most - room[1] - room[2] - room[3]) >= wanted;
    END LOOP;
    IF fits THEN
        INSERT INTO holds SELECT name, hold ->> 'id', process, (hold ->> 'day')::bigint, wanted
        FROM jsonb_array_elements_text(hold -> 'accounts') AS name;
    ELSE
        RETURN QUERY SELECT unnest(rooms);
    END IF;
END $$;

-- Commits a batch and gives no row. Otherwise it gives `revoked`, or the amounts of `take_hold`, or
-- `stale` with the session's rows and the amounts of each account that was read.
CREATE FUNCTION commit_batch(batch JSONB, records BYTEA) RETURNS SETOF session_row LANGUAGE plpgsql AS $$
DECLARE
    item   RECORD;
    answer session_row;
BEGIN
    SELECT CASE
        WHEN batch ->> 'token' IS NOT NULL
            AND NOT EXISTS (SELECT FROM tokens WHERE id = batch ->> 'token' AND revoked_ms IS NULL)
        THEN 'revoked'
        WHEN EXISTS (
            SELECT FROM jsonb_to_recordset(batch -> 'checks') AS checked (subject TEXT, seen BIGINT)
            WHERE seen != coalesce((SELECT number FROM revisions WHERE revisions.subject = checked.subject), 0)
        ) OR EXISTS (
            SELECT FROM jsonb_to_recordset(batch -> 'spend') AS seen (account TEXT, since_day BIGINT, counts BIGINT[])
            WHERE counts != spent(account, since_day)
        )
        THEN 'stale'
    END INTO answer.kind;
    IF answer.kind IS NOT NULL THEN
        RETURN NEXT answer;
        IF answer.kind = 'revoked' THEN RETURN; END IF;
        RETURN QUERY SELECT * FROM session_rows(batch -> 'wanted');
        RETURN QUERY SELECT 'amount', NULL::text, NULL::text, NULL::text, NULL::text, NULL::bytea, unnest(spent(account, since_day))
        FROM jsonb_to_recordset(batch -> 'spend') AS (account TEXT, since_day BIGINT);
        RETURN;
    END IF;

    INSERT INTO revisions SELECT subject, seen + 1
    FROM jsonb_to_recordset(batch -> 'checks') AS (subject TEXT, seen BIGINT, raises BOOLEAN) WHERE raises
    ON CONFLICT (subject) DO UPDATE SET number = excluded.number;
    FOR item IN SELECT * FROM jsonb_to_recordset(batch -> 'writes')
        AS (holder TEXT, owner TEXT, key TEXT, value BYTEA, sealed BIGINT, version TEXT)
    LOOP
        IF item.value IS NULL THEN
            DELETE FROM state WHERE holder = item.holder AND owner = item.owner AND key = item.key;
        ELSE
            INSERT INTO state VALUES (item.owner, item.holder, item.key, item.value, item.sealed, item.version)
            ON CONFLICT (holder, owner, key) DO UPDATE SET value = item.value, sealed = item.sealed, version = item.version;
        END IF;
    END LOOP;
    IF batch -> 'memos' != '[]' THEN
        INSERT INTO memos (session, key, value, revision)
        SELECT batch #>> '{wanted,session}', key, value, (batch ->> 'revision')::bigint
        FROM jsonb_to_recordset(batch -> 'memos') AS (key TEXT, value TEXT)
        ON CONFLICT (session, key) DO UPDATE SET value = excluded.value, revision = excluded.revision;
    END IF;
    IF batch -> 'originals' != '[]' THEN
        INSERT INTO originals (tree, tag, kind, sealed, revision)
        SELECT batch #>> '{wanted,tree}', tag, kind, sealed, (batch ->> 'revision')::bigint
        FROM jsonb_to_recordset(batch -> 'originals') AS (tag TEXT, kind TEXT, sealed BYTEA)
        ON CONFLICT DO NOTHING;
    END IF;
    IF length(records) > 0 THEN INSERT INTO journal (records) VALUES (records); END IF;
    IF batch ? 'charge' THEN PERFORM charge_usage(batch -> 'charge'); END IF;
    IF batch ? 'hold' THEN
        RETURN QUERY SELECT 'amount', NULL::text, NULL::text, NULL::text, NULL::text, NULL::bytea, amount
        FROM take_hold(batch -> 'hold', batch ->> 'process') AS amount;
    END IF;
END $$;

-- Takes the locks in the order given, and commits each batch that is not stale. A row of the answer
-- has the position of its batch.
CREATE FUNCTION commit_batches(locks JSONB, batches JSONB[], records BYTEA[])
RETURNS TABLE (batch BIGINT, kind TEXT, place TEXT, owner TEXT, key TEXT, detail TEXT, bytes BYTEA, number BIGINT)
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    FOR at IN 0 .. jsonb_array_length(locks) - 1 LOOP
        IF (locks -> at -> 1)::boolean THEN
            PERFORM pg_advisory_xact_lock(hashtextextended(locks -> at ->> 0, 0));
        ELSE
            PERFORM pg_advisory_xact_lock_shared(hashtextextended(locks -> at ->> 0, 0));
        END IF;
    END LOOP;
    FOR at IN 1 .. cardinality(batches) LOOP
        RETURN QUERY SELECT at::bigint - 1, * FROM commit_batch(batches[at], records[at]);
    END LOOP;
END $$
