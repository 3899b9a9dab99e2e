CREATE TABLE logkeel_schema (version bigint NOT NULL);
INSERT INTO logkeel_schema VALUES (1);

CREATE TABLE logkeel_objects (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key text COLLATE "C" NOT NULL UNIQUE,
    generation bigint NOT NULL,
    len bigint NOT NULL,
    time bigint
);
CREATE INDEX logkeel_times ON logkeel_objects (time) WHERE time IS NOT NULL;

CREATE TABLE logkeel_chunks (
    object bigint NOT NULL,
    start bigint NOT NULL,
    bytes bytea NOT NULL,
    PRIMARY KEY (object, start)
);

CREATE TABLE logkeel_leases (
    id bigint PRIMARY KEY,
    holder bigint NOT NULL,
    expires timestamptz NOT NULL
);

CREATE FUNCTION logkeel_hold(lease bigint, taker bigint, millis bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO logkeel_leases AS held
    VALUES (lease, taker, clock_timestamp() + millis * interval '1 millisecond')
    ON CONFLICT (id) DO UPDATE SET holder = taker, expires = excluded.expires
    WHERE held.holder = taker OR held.expires <= clock_timestamp();
    RETURN found;
END $$;

-- A whole commit is one call, so that no lock waits on the network.
CREATE FUNCTION logkeel_commit(
    stripes integer[], sync text, fresh bigint, turn bigint, taker bigint, millis bigint,
    checked text[], generations bigint[], lens bigint[],
    keys text[], times bigint[], actions text[], sources text[], keeps bigint[], additions bytea[],
    OUT verdict text, OUT last_generation bigint, OUT last_len bigint
) LANGUAGE plpgsql AS $$
DECLARE
    -- The most in one row, so that reading a range never loads much more.
    chunk_bytes CONSTANT integer := 65536;
    target logkeel_objects;
    addition bytea;
BEGIN
    -- A row lock could not guard an object's absence.
    PERFORM pg_advisory_xact_lock('logkeel_objects'::regclass::oid::integer, stripe)
    FROM unnest(stripes) AS stripe;

    PERFORM FROM logkeel_leases WHERE id = turn AND holder <> taker AND expires > clock_timestamp();
    IF found THEN
        verdict := 'busy';
        RETURN;
    END IF;
    FOR n IN 1 .. cardinality(checked) LOOP
        SELECT * INTO target FROM logkeel_objects WHERE key = checked[n];
        IF (target.generation, target.len) IS DISTINCT FROM (generations[n], lens[n]) THEN
            PERFORM logkeel_hold(turn, taker, millis);
            verdict := 'conflict';
            RETURN;
        END IF;
    END LOOP;

    PERFORM set_config('synchronous_commit', sync, true);
    DELETE FROM logkeel_leases WHERE id = turn AND holder = taker;
    FOR n IN 1 .. cardinality(keys) LOOP
        IF actions[n] <> 'extend' THEN
            FOR target IN
                DELETE FROM logkeel_objects
                WHERE key >= keys[n] AND key < keys[n] || '0' AND (key = keys[n] OR key > keys[n] || '/')
                RETURNING *
            LOOP
                DELETE FROM logkeel_chunks WHERE object = target.id;
            END LOOP;
        END IF;

        IF actions[n] = 'remove' THEN
            target := NULL;
        ELSIF actions[n] = 'rename' THEN
            UPDATE logkeel_objects SET key = keys[n], generation = fresh, time = times[n]
            WHERE key = sources[n] RETURNING * INTO STRICT target;
        ELSE
            addition := additions[n];
            UPDATE logkeel_objects
            SET generation = CASE WHEN len = keeps[n] THEN generation ELSE fresh END,
                len = keeps[n] + length(addition),
                time = coalesce(times[n], time)
            WHERE key = keys[n] RETURNING * INTO target;
            IF NOT found THEN
                INSERT INTO logkeel_objects (key, generation, len, time)
                VALUES (keys[n], fresh, length(addition), times[n]) RETURNING * INTO target;
            ELSIF target.generation = fresh THEN
                DELETE FROM logkeel_chunks WHERE object = target.id AND start >= keeps[n];
                UPDATE logkeel_chunks SET bytes = substr(bytes, 1, (keeps[n] - start)::integer)
                WHERE object = target.id
                    AND start = (SELECT max(start) FROM logkeel_chunks WHERE object = target.id);
            END IF;
            INSERT INTO logkeel_chunks
            SELECT target.id, keeps[n] + skipped, substr(addition, skipped + 1, chunk_bytes)
            FROM generate_series(0, length(addition) - 1, chunk_bytes) AS skipped;
        END IF;
    END LOOP;
    SELECT 'applied', target.generation, target.len INTO verdict, last_generation, last_len;
END $$;
