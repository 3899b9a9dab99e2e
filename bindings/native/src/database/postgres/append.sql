-- Applies each append whose session's lock is free, whose log is as it expects, and which no other writer's
-- fairness lock holds back. An update rechecks a row that changed after the statement began.
WITH wanted AS MATERIALIZED (
    SELECT *
    FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::bigint[], $5::bytea[], $6::integer[], $7::bigint[])
        WITH ORDINALITY AS wanted (key, generation, len, time, bytes, stripe, fairness, n)
    WHERE pg_try_advisory_xact_lock('logkeel_objects'::regclass::oid::integer, stripe)
        AND NOT EXISTS (SELECT FROM logkeel_leases WHERE id = fairness AND expires > clock_timestamp())
), grown AS (
    UPDATE logkeel_objects AS log
    SET len = log.len + length(wanted.bytes), time = coalesce(wanted.time, log.time)
    FROM wanted
    WHERE log.key = wanted.key AND log.generation = wanted.generation AND log.len = wanted.len
    RETURNING log.id, wanted.len AS start, wanted.bytes, wanted.n
), added AS (
    INSERT INTO logkeel_chunks SELECT id, start, bytes FROM grown
)
SELECT n, set_config('synchronous_commit', $8, true) FROM grown
