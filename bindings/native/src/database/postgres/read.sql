-- One statement, so that an object's bytes belong to its version.
SELECT found.generation, found.len, (
    SELECT string_agg(
        substr(
            bytes,
            greatest(span.first - start, 0)::integer + 1,
            least(span.last - greatest(span.first, start), length(bytes))::integer
        ),
        '' ORDER BY start
    )
    FROM logkeel_chunks
    WHERE span.first < span.last AND object = found.id AND start < span.last AND start >= (
        SELECT max(start) FROM logkeel_chunks WHERE object = found.id AND start <= span.first
    )
)
FROM unnest($1::text[], $2::bigint[], $3::bigint[]) WITH ORDINALITY AS wanted (key, first, last, n)
LEFT JOIN LATERAL (SELECT * FROM logkeel_objects WHERE key = wanted.key LIMIT 1) AS found ON true
CROSS JOIN LATERAL (
    SELECT
        CASE WHEN wanted.first < 0 THEN greatest(found.len - wanted.last, 0) ELSE wanted.first END AS first,
        CASE WHEN wanted.first < 0 THEN found.len ELSE least(wanted.last, found.len) END AS last
) AS span
ORDER BY wanted.n
