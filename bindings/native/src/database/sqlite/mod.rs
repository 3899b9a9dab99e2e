//! SQLite: one file, in WAL mode, that several processes may share.

mod frozen;
mod tables;

use std::convert::Infallible;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use logkeel_core::backend::{Backend, Key, Slice, Span};
use logkeel_core::{Error, Result};
use percent_encoding::percent_decode_str;
use rusqlite::{ErrorCode, OpenFlags, Transaction, TransactionBehavior};

use self::frozen::Frozen;
use self::tables::Tables;
use super::Database;
use super::change::{Change, Lease, Verdict, fairness_lock_is_taken};
use super::engine::{Between, Connection, Engine, Newest};
use super::fault::{Answer, Cause, Fault};
use super::labelling::{Labelling, Match, Sought};
use super::listeners::Listeners;
use super::options::{Options, valid};

const POLL: Duration = Duration::from_millis(20);

/// Closing any handle on a file ends the process's SQLite locks on it. So no thread may open a
/// database while another is creating its file.
static OPENING: Mutex<()> = Mutex::new(());

pub(crate) fn backend(url: &str) -> Result<Arc<dyn Backend>> {
    let (_, rest) = url.split_once(':').unwrap_or_default();
    let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
    let path = percent_decode_str(path.strip_prefix("//").unwrap_or(path)).decode_utf8().ok();
    // `:memory:` is refused, since each connection would get a separate database.
    let path = path
        .filter(|path| !path.contains(":memory:"))
        .and_then(|path| std::path::absolute(&*path).ok());
    let path = valid(path, "name a file, as in sqlite:///path/a.db")?;
    let options = Options::parse(query)?;
    options.check_rest(|_| false, "is unknown; the options are prefix, timeout and connections")?;
    let is_reserved = options.prefix.split('_').next() == Some("sqlite");
    valid((!is_reserved).then_some(()), "prefix can't be sqlite, which SQLite reserves")?;
    let name = format!("sqlite://{}", path.display());
    Ok(Database::shared(Sqlite { path, prefix: options.prefix.clone() }, name, &options))
}

#[derive(Clone)]
struct Sqlite {
    path: PathBuf,
    prefix: String,
}

impl Engine for Sqlite {
    type Connection = Handle;

    const BLOCKS: bool = true;

    async fn connect(&self) -> Answer<Handle> {
        Ok(Handle { file: self.clone(), opened: None, frozen: None, has_written: false })
    }

    async fn listen(&self, listeners: &Listeners) -> Answer<Infallible> {
        let (mut handle, mut last) = (self.connect().await?, None);
        loop {
            match tokio::task::block_in_place(|| handle.poll(&mut last, listeners)) {
                Ok(()) | Err(Fault::Busy(_)) => tokio::time::sleep(POLL).await,
                Err(fault) => return Err(fault),
            }
        }
    }
}

struct Handle {
    file: Sqlite,
    /// `None` until the file exists, so that a read doesn't create it.
    opened: Option<rusqlite::Connection>,
    /// Set if the database could only be opened as immutable.
    frozen: Option<Frozen>,
    has_written: bool,
}

impl Handle {
    fn tables(&self) -> Tables<'_> {
        let database = self.opened.as_ref().expect("a request comes after the schema is found");
        Tables { database, prefix: &self.file.prefix }
    }

    fn find_schema(&mut self, creates: bool) -> Answer<Option<i64>> {
        if self.opened.is_none() {
            let (path, _alone) = (&self.file.path, OPENING.lock());
            let exists = if creates { create(path).map(|()| true) } else { path.try_exists() };
            if !exists.map_err(|error| Fault::Refused(Error::io, error.to_string().into()))? {
                return Ok(None);
            }
            let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
            let database = rusqlite::Connection::open_with_flags(path, flags)?;
            // The pool does the waiting instead of SQLite, whose own pauses grow so long that a busy writer
            // always wins.
            database.busy_timeout(Duration::ZERO)?;
            database.set_prepared_statement_cache_capacity(48);
            // Without this, a sync on macOS doesn't reach the disk.
            database.execute_batch("PRAGMA fullfsync = ON")?;
            self.opened = Some(database);
        }
        let version = match self.tables().schema_version() {
            Err(error) if self.frozen.is_none() && frozen::is_cause_of(&error) => {
                let (database, frozen) = Frozen::open(&self.file.path)?;
                (self.opened, self.frozen) = (Some(database), Some(frozen));
                self.look(Tables::schema_version)?
            }
            version => version?,
        };
        if version.is_some() || !creates {
            return Ok(version);
        }
        self.write(true, |tables| Ok(tables.create_schema()?))
    }

    /// Runs `work`, which only reads.
    fn look<'a, T>(&'a self, work: impl FnOnce(Tables<'a>) -> rusqlite::Result<T>) -> Answer<T> {
        let found = work(self.tables());
        if self.is_closed() {
            return Err(Fault::Busy("the file changed while it was read".into()));
        }
        Ok(found?)
    }

    /// Runs `work` as the one writer, and commits unless it fails.
    fn write<T>(
        &mut self,
        is_strict: bool,
        work: impl FnOnce(Tables<'_>) -> Answer<T>,
    ) -> Answer<T> {
        if !self.has_written {
            // A database remembers its journal mode, but a backup of it may not, so set the mode again.
            self.tables().database.execute_batch("PRAGMA journal_mode = WAL")?;
            self.has_written = true;
        }
        let tables = self.tables();
        // This pragma takes effect when it is compiled, so it can't be a prepared statement.
        tables.database.execute_batch(if is_strict {
            "PRAGMA synchronous = FULL"
        } else {
            "PRAGMA synchronous = NORMAL"
        })?;
        let transaction =
            Transaction::new_unchecked(tables.database, TransactionBehavior::Immediate)?;
        let value = work(tables)?;
        match transaction.commit() {
            // A failed sync leaves a commit in the WAL that a recovery may find.
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::SystemIoFailure) => {
                Err(Fault::Refused(Error::outcome_unknown, error.to_string().into()))
            }
            result => Ok(result.map(|()| value)?),
        }
    }

    /// Passes on what was announced after the change numbered `last`.
    fn poll(&mut self, last: &mut Option<i64>, listeners: &Listeners) -> Answer<()> {
        if self.is_closed() {
            (self.opened, self.frozen, *last) = (None, None, None);
        }
        if last.is_none() && self.find_schema(false)?.is_none() {
            return Ok(());
        }
        for (number, keys) in self.look(|tables| tables.changes_after(*last.get_or_insert(-1)))? {
            let is_next = last.replace(number) == Some(number - 1);
            listeners.tell(if is_next { &keys } else { "" });
        }
        Ok(())
    }
}

/// Makes an empty file that only its owner can read. SQLite gives its WAL the same mode.
fn create(path: &Path) -> std::io::Result<()> {
    let mut options = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    path.parent().map_or(Ok(()), crate::files::disk::create_folders)?;
    match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => Ok(()),
        result => result.map(drop),
    }
}

impl Connection for Handle {
    /// SQLite needs no epoch. Only a power cut loses commits, and that also ends every process that knew of
    /// them.
    fn epoch(&self) -> u64 {
        0
    }

    fn is_closed(&self) -> bool {
        self.frozen.as_ref().is_some_and(Frozen::has_thawed)
    }

    async fn schema(&mut self, creates: bool) -> Answer<Option<i64>> {
        self.find_schema(creates)
    }

    async fn read(&mut self, reads: &[(Key, Span)]) -> Answer<Vec<Option<Slice>>> {
        self.look(|tables| {
            let _snapshot = tables.database.unchecked_transaction()?;
            reads.iter().map(|(key, span)| tables.read(key, span)).collect()
        })
    }

    async fn keys(&mut self, range: &Between, count: usize) -> Answer<Vec<String>> {
        self.look(|tables| tables.keys(range, count))
    }

    async fn latest(&mut self, wanted: &Newest) -> Answer<Vec<(String, i64)>> {
        self.look(|tables| tables.latest(wanted))
    }

    async fn index_namespaces(&mut self) -> Answer<()> {
        self.write(true, |tables| Ok(tables.swap_time_index()?))
    }

    async fn labelled(&mut self, sought: &Sought) -> Answer<Option<Vec<Match>>> {
        self.look(|tables| tables.labelled(sought))
    }

    async fn index_labels(&mut self) -> Answer<()> {
        self.write(false, |tables| Ok(tables.index_labels()?))
    }

    async fn label(&mut self, labellings: &[Labelling]) -> Answer<()> {
        self.write(false, |tables| Ok(tables.label(labellings)?))
    }

    async fn commit(&mut self, change: &Change) -> Answer<Verdict> {
        self.write(change.is_strict(), |tables| {
            if tables
                .holder(change.fairness.id)?
                .is_some_and(|holder| holder != change.fairness.holder)
            {
                return Err(fairness_lock_is_taken());
            }
            for (key, expected) in change.checks(0) {
                if tables.object(key)?.map(|object| (object.generation, object.len)) != expected {
                    tables.hold(change.fairness)?;
                    return Ok(Verdict::Conflict);
                }
            }
            tables.release(change.fairness)?;
            Ok(Verdict::Applied(tables.apply(change)?))
        })
    }

    async fn hold(&mut self, lease: Lease) -> Answer<bool> {
        self.write(false, |tables| Ok(tables.hold(lease)?))
    }

    async fn release(&mut self, lease: Lease) -> Answer<()> {
        self.write(false, |tables| Ok(tables.release(lease)?))
    }

    async fn is_held(&mut self, id: i64) -> Answer<bool> {
        Ok(self.look(|tables| tables.holder(id))?.is_some())
    }
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        let kind = match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::FileLockingProtocolFailed) => {
                return Self::Busy(Cause::new(error.to_string(), error));
            }
            Some(ErrorCode::DiskFull) => Error::storage_full,
            Some(ErrorCode::CannotOpen | ErrorCode::NotADatabase | ErrorCode::ReadOnly) => {
                Error::unavailable
            }
            _ => Error::io,
        };
        Self::Refused(kind, Cause::new(error.to_string(), error))
    }
}
