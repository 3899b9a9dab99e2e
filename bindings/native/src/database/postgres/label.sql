-- Labels the infos that still have these generations, and that no other transaction is changing.
WITH free AS (
    SELECT info.id, wanted.owner, wanted.due
    FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::bigint[]) AS wanted (key, generation, owner, due)
    JOIN logkeel_objects AS info USING (key, generation)
    FOR UPDATE OF info SKIP LOCKED
)
UPDATE logkeel_objects AS info SET owner = free.owner, due = free.due FROM free WHERE info.id = free.id
