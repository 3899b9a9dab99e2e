//! The few file operations that the backend is built from, so that tests can fail each one.

use std::io::{self, ErrorKind};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use logkeel_core::Error;

/// Files beneath a root. Paths are relative and `/`-separated; the root is `""`.
pub(crate) trait FileSystem: Send + Sync + 'static {
    type File: File;

    fn open(&self, path: &str, access: Access) -> io::Result<Self::File>;
    /// Creates a folder and those above it, the root too, unless they exist.
    fn create_folder(&self, path: &str) -> io::Result<()>;
    fn list(&self, folder: &str) -> io::Result<Vec<String>>;
    fn rename(&self, from: &str, to: &str) -> io::Result<()>;
    /// Removes a file, or a folder with all that is in it.
    fn remove(&self, path: &str) -> io::Result<()>;
    /// Fails if replacing or removing `path` would be refused.
    fn check_permission(&self, path: &str) -> io::Result<()>;
    /// Makes the names in a folder durable.
    fn sync_folder(&self, path: &str) -> io::Result<()>;
    /// A random number. It comes from here so that a simulation can repeat itself.
    fn unique(&self) -> u64 {
        crate::system::unique()
    }
    /// A monotonic clock. It too comes from here so that a simulation can repeat itself.
    fn now(&self) -> Duration {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        START.elapsed()
    }
    fn wait_until(&self, time: Duration) {
        std::thread::sleep(time.saturating_sub(self.now()));
    }
    /// Lets time pass, and other operations run, between two tries at a lock.
    fn pause(&self, duration: Duration) -> impl Future<Output = ()> + Send {
        crate::waiting::pause(duration)
    }
    fn in_background(&self, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
        std::thread::Builder::new().name("logkeel-files".into()).spawn(work).map(drop)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
    /// For writing, created if it is absent.
    Create,
}

pub(crate) trait File: Send + Sync + 'static {
    fn stat(&self) -> io::Result<Stat>;
    /// Its length alone, which is several times quicker to learn.
    fn len(&self) -> io::Result<u64>;
    /// Reads `len` bytes, or fewer if the file ends first.
    fn read_at(&self, offset: u64, len: u64) -> io::Result<Vec<u8>>;
    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()>;
    fn set_len(&self, len: u64) -> io::Result<()>;
    /// Makes the content and length durable.
    fn sync(&self) -> io::Result<()>;
    /// Takes the exclusive lock if it is free, and tells whether it did. The lock ends with
    /// [`unlock`](Self::unlock), this handle or its process.
    fn try_lock(&self) -> io::Result<bool>;
    fn unlock(&self) -> io::Result<()>;
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Stat {
    pub(crate) len: u64,
    /// Differs between a file and one that replaced it.
    pub(crate) identity: u64,
}

/// Describes something that the backend refuses to open. It is the payload of an [`io::Error`].
#[derive(Debug)]
pub(crate) struct Refused(pub(crate) String);

impl std::fmt::Display for Refused {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Refused {}

pub(crate) trait IoResult<T> {
    /// Turns "not found" into `None`.
    fn if_present(self) -> io::Result<Option<T>>;
    /// Turns a failure into the store's error, saying what was being done to which path.
    fn context(self, action: &str, path: &str) -> Result<T, Error>;
}

impl<T> IoResult<T> for io::Result<T> {
    fn if_present(self) -> io::Result<Option<T>> {
        match self {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            result => result.map(Some),
        }
    }

    fn context(self, action: &str, path: &str) -> Result<T, Error> {
        self.map_err(|error| {
            if let Some(Refused(what)) = error.get_ref().and_then(|inner| inner.downcast_ref()) {
                return Error::unsafe_path(what);
            }
            let cause = format!("can't {action} {}: {error}", path.escape_debug());
            let failure = match error.kind() {
                ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
                    Error::storage_full(cause)
                }
                _ => Error::io(cause),
            };
            failure.with_source(error)
        })
    }
}
