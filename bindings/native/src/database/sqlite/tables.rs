//! SQLite's statements. They name the tables by the default prefix, which is swapped for the store's.

use logkeel_core::backend::{Key, Slice, Span, Version};
use rusqlite::{CachedStatement, Connection, OptionalExtension, Params, Result, Row};

use crate::database::change::{Action, Change, Lease, Step, version};
use crate::database::engine::{Between, Newest, inside};
use crate::database::label_sql;
use crate::database::labelling::{Labelling, Match, Sought};
use crate::database::numbers::signed;
use crate::system;

/// The most bytes in one row, so that reading a range never loads much more than that range.
const CHUNK_BYTES: usize = 64 << 10;
/// How many announcements are kept. A follower that is further behind rechecks everything.
const KEPT_CHANGES: i64 = 256;
/// The name of the folder of an object's namespace, or "" in the root. The index by time starts with it.
const NAMESPACE: &str = "(CASE WHEN substr(key, 1, 11) = 'namespaces/' \
    THEN substr(key, 12, instr(substr(key, 12), '/') - 1) ELSE '' END)";

#[derive(Clone, Copy)]
pub(super) struct Tables<'a> {
    pub(super) database: &'a Connection,
    pub(super) prefix: &'a str,
}

pub(super) struct Object {
    id: i64,
    pub(super) generation: i64,
    pub(super) len: i64,
}

impl<'a> Tables<'a> {
    fn named(self, sql: &str) -> String {
        sql.replace("logkeel", self.prefix)
    }

    fn statement(self, sql: &str) -> Result<CachedStatement<'a>> {
        self.database.prepare_cached(&self.named(sql))
    }

    fn execute(self, sql: &str, params: impl Params) -> Result<usize> {
        self.statement(sql)?.execute(params)
    }

    fn first<T>(
        self,
        sql: &str,
        params: impl Params,
        read: fn(&Row<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.statement(sql)?.query_row(params, read).optional()
    }

    fn all<T>(
        self,
        sql: &str,
        params: impl Params,
        read: fn(&Row<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.statement(sql)?.query_map(params, read)?.collect()
    }

    fn exists(self, table_or_index: &str) -> Result<bool> {
        self.statement("SELECT 1 FROM sqlite_schema WHERE name = ?1")?
            .exists([self.named(table_or_index)])
    }

    pub(super) fn schema_version(self) -> Result<Option<i64>> {
        if !self.exists("logkeel_schema")? {
            return Ok(None);
        }
        self.first("SELECT coalesce(max(version), 0) FROM logkeel_schema", (), |row| row.get(0))
    }

    /// Creates the schema unless another writer just has, and gives its version.
    pub(super) fn create_schema(self) -> Result<Option<i64>> {
        if self.schema_version()?.is_none() {
            self.database.execute_batch(&self.named(include_str!("schema.sql")))?;
            self.index_labels()?;
        }
        self.schema_version()
    }

    pub(super) fn object(self, key: &str) -> Result<Option<Object>> {
        self.first("SELECT id, generation, len FROM logkeel_objects WHERE key = ?1", [key], |row| {
            Ok(Object { id: row.get(0)?, generation: row.get(1)?, len: row.get(2)? })
        })
    }

    pub(super) fn read(self, key: &Key, span: &Span) -> Result<Option<Slice>> {
        let Some(object) = self.object(key.as_str())? else { return Ok(None) };
        let (version, mut bytes) = (version(object.generation, object.len), Vec::new());
        let range = span.within(version.len);
        if !range.is_empty() {
            let mut chunks = self.statement(
                "SELECT substr(bytes, max(?2 - start, 0) + 1, min(?3 - max(?2, start), length(bytes)))
                 FROM logkeel_chunks WHERE object = ?1 AND start < ?3 AND start >=
                     (SELECT max(start) FROM logkeel_chunks WHERE object = ?1 AND start <= ?2)
                 ORDER BY start",
            )?;
            let mut rows = chunks.query([object.id, signed(range.start), signed(range.end)])?;
            while let Some(row) = rows.next()? {
                bytes.extend_from_slice(row.get_ref(0)?.as_bytes()?);
            }
        }
        Ok(Some(Slice { bytes, version }))
    }

    pub(super) fn keys(self, range: &Between, count: usize) -> Result<Vec<String>> {
        let sql =
            "SELECT key FROM logkeel_objects WHERE key > ?1 AND key < ?2 ORDER BY key LIMIT ?3";
        self.all(sql, (&range.after, &range.before, signed(count)), |row| row.get(0))
    }

    pub(super) fn latest(self, wanted: &Newest) -> Result<Vec<(String, i64)>> {
        let sql = format!(
            "SELECT key, time FROM logkeel_objects WHERE {NAMESPACE} = ?1 AND time <= ?2 ORDER BY time DESC LIMIT ?3"
        );
        self.all(&sql, (&wanted.namespace, wanted.until, wanted.count), |row| row.try_into())
    }

    pub(super) fn swap_time_index(self) -> Result<()> {
        self.database.execute_batch(&self.named(&format!(
            "DROP INDEX IF EXISTS logkeel_times;
             CREATE INDEX IF NOT EXISTS logkeel_times_by_folder ON logkeel_objects ({NAMESPACE}, time)
             WHERE time IS NOT NULL"
        )))
    }

    pub(super) fn labelled(self, sought: &Sought) -> Result<Option<Vec<Match>>> {
        let (sql, value) = label_sql::query(NAMESPACE, sought.label, sought.most_owned);
        let matches = || self.all(&sql, (&sought.namespace, value), |row| row.try_into());
        self.exists(label_sql::INDEX)?.then(matches).transpose()
    }

    pub(super) fn index_labels(self) -> Result<()> {
        if self.exists(label_sql::INDEX)? {
            return Ok(());
        }
        self.database.execute_batch(&self.named(&label_sql::schema(NAMESPACE)))
    }

    pub(super) fn label(self, labellings: &[Labelling]) -> Result<()> {
        if labellings.is_empty() || !self.exists(label_sql::INDEX)? {
            return Ok(());
        }
        let sql =
            "UPDATE logkeel_objects SET owner = ?3, due = ?4 WHERE key = ?1 AND generation = ?2";
        for info in labellings {
            self.execute(
                sql,
                (info.key.as_str(), info.stored_generation(0), info.owner, info.due),
            )?;
        }
        Ok(())
    }

    /// Writes and announces a change, and gives the version of its last object.
    pub(super) fn apply(self, change: &Change) -> Result<Option<Version>> {
        let (mut last, mut removes) = (None, false);
        for step in change.steps() {
            removes |= matches!(step.action, Action::Remove);
            last = self.take_step(&step, change.generation)?;
        }
        self.label(&change.labellings())?;
        // A removal clears the earlier announcements and names no key, so that no name of a removed object
        // stays.
        let (keys, kept) =
            if removes { (String::new(), 1) } else { (change.announcement(), KEPT_CHANGES) };
        self.execute("INSERT INTO logkeel_changes (keys) VALUES (?1)", [keys])?;
        let oldest = self.database.last_insert_rowid() - kept;
        self.execute("DELETE FROM logkeel_changes WHERE number <= ?1", [oldest])?;
        Ok(last)
    }

    fn take_step(self, step: &Step<'_>, fresh: i64) -> Result<Option<Version>> {
        let key = step.key.as_str();
        if !matches!(step.action, Action::Extend { .. }) {
            self.remove(step.key)?;
        }
        let (keep, bytes) = match step.action {
            Action::Extend { keep, bytes } => (keep, bytes),
            Action::Replace { bytes } => (0, bytes),
            Action::Rename { from } => {
                let sql =
                    "UPDATE logkeel_objects SET key = ?2, generation = ?3, time = ?4 WHERE key = ?1
                           RETURNING generation, len";
                let renamed = |row: &Row<'_>| Ok(version(row.get(0)?, row.get(1)?));
                return self.first(sql, (from, key, fresh, step.time), renamed);
            }
            Action::Remove => return Ok(None),
        };
        let (id, generation) = match self.object(key)? {
            Some(object) if object.len == keep => (object.id, object.generation),
            Some(Object { id, .. }) => self.cut(id, keep).map(|()| (id, fresh))?,
            None => {
                self.execute(
                    "INSERT INTO logkeel_objects (key, generation, len) VALUES (?1, 0, 0)",
                    [key],
                )?;
                (self.database.last_insert_rowid(), fresh)
            }
        };
        let mut len = keep;
        for chunk in bytes.chunks(CHUNK_BYTES) {
            self.execute("INSERT INTO logkeel_chunks VALUES (?1, ?2, ?3)", (id, len, chunk))?;
            len += signed(chunk.len());
        }
        let sql = "UPDATE logkeel_objects SET generation = ?2, len = ?3, time = coalesce(?4, time) WHERE id = ?1";
        self.execute(sql, (id, generation, len, step.time))?;
        Ok(Some(version(generation, len)))
    }

    fn cut(self, id: i64, keep: i64) -> Result<()> {
        self.execute("DELETE FROM logkeel_chunks WHERE object = ?1 AND start >= ?2", [id, keep])?;
        let sql = "UPDATE logkeel_chunks SET bytes = substr(bytes, 1, ?2 - start)
                   WHERE object = ?1 AND start = (SELECT max(start) FROM logkeel_chunks WHERE object = ?1)";
        self.execute(sql, [id, keep]).map(drop)
    }

    fn remove(self, key: &Key) -> Result<()> {
        let Between { after, before } = inside(key);
        let sql =
            "DELETE FROM logkeel_objects WHERE key = ?1 OR (key > ?2 AND key < ?3) RETURNING id";
        for id in self.all(sql, (key.as_str(), after, before), |row| row.get::<_, i64>(0))? {
            self.execute("DELETE FROM logkeel_chunks WHERE object = ?1", [id])?;
        }
        Ok(())
    }

    pub(super) fn changes_after(self, number: i64) -> Result<Vec<(i64, String)>> {
        let sql = "SELECT number, keys FROM logkeel_changes WHERE number > ?1 ORDER BY number";
        self.all(sql, [number], |row| row.try_into())
    }

    pub(super) fn holder(self, lease: i64) -> Result<Option<i64>> {
        let sql = "SELECT holder FROM logkeel_leases WHERE id = ?1 AND expires > ?2";
        self.first(sql, [lease, now()], |row| row.get(0))
    }

    pub(super) fn hold(self, lease: Lease) -> Result<bool> {
        self.execute("DELETE FROM logkeel_leases WHERE expires <= ?1", [now()])?;
        let sql = "INSERT INTO logkeel_leases VALUES (?1, ?2, ?3)
                   ON CONFLICT (id) DO UPDATE SET expires = ?3 WHERE holder = ?2";
        Ok(self.execute(sql, [lease.id, lease.holder, now() + lease.millis()])? == 1)
    }

    pub(super) fn release(self, lease: Lease) -> Result<()> {
        self.execute(
            "DELETE FROM logkeel_leases WHERE id = ?1 AND holder = ?2",
            [lease.id, lease.holder],
        )
        .map(drop)
    }
}

fn now() -> i64 {
    signed(system::now().since_epoch().as_millis())
}
