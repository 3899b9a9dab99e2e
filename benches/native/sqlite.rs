//! A session store as one would write it on SQLite: WAL, prepared statements and transactions.

use std::path::Path;
use std::time::SystemTime;

use logkeel::Durability;
use rusqlite::Connection;

use crate::Result;
use crate::workload::{Event, Workload};

pub(crate) struct Sqlite {
    database: Connection,
    seq: i64,
}

impl Sqlite {
    pub(crate) fn create<E>(
        path: &Path,
        durability: Durability,
        workload: &Workload<E>,
    ) -> Result<Self> {
        let sqlite = Self::open(path)?;
        let sync = if durability == Durability::Strict { "FULL" } else { "NORMAL" };
        // As SQLite's manual advises for rows of each size.
        let layout = if workload.is_large { "" } else { "WITHOUT ROWID" };
        sqlite.database.execute_batch(&format!(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = {sync};
             CREATE TABLE events (session TEXT, seq INTEGER, ts REAL, event TEXT, PRIMARY KEY (session, seq)) {layout}"
        ))?;
        Ok(sqlite)
    }

    pub(crate) fn open(path: &Path) -> Result<Self> {
        Ok(Self { database: Connection::open(path)?, seq: 0 })
    }

    /// One event needs no transaction but its own.
    pub(crate) fn append(&mut self, events: &[&impl Event]) -> Result {
        let (is_batch, ts) = (events.len() > 1, SystemTime::UNIX_EPOCH.elapsed()?.as_secs_f64());
        let run = |sql| self.database.prepare_cached(sql)?.execute(());
        is_batch.then(|| run("BEGIN")).transpose()?;
        let mut insert =
            self.database.prepare_cached("INSERT INTO events VALUES ('chat', ?1, ?2, ?3)")?;
        for event in events {
            self.seq += 1;
            insert.execute((self.seq, ts, serde_json::to_string(event)?))?;
        }
        is_batch.then(|| run("COMMIT")).transpose()?;
        Ok(())
    }

    /// Visits the text of each event that a query for `seq, event` gives, without copying it.
    pub(crate) fn each(&self, sql: &str, mut visit: impl FnMut(&str) -> Result) -> Result {
        let mut select = self.database.prepare(sql)?;
        let mut rows = select.query(())?;
        while let Some(row) = rows.next()? {
            std::hint::black_box(row.get::<_, i64>(0)?);
            visit(row.get_ref(1)?.as_str()?)?;
        }
        Ok(())
    }
}
