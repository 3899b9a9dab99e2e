//! The boundary between the store and whatever holds its bytes.
//!
//! A backend keeps named objects, each a string of bytes with a [`Version`]. An object is used
//! either as a log, which grows at its end, or as a blob, which is replaced whole. A backend knows
//! nothing of what the bytes mean. To test one, run the `conformance` suite on it.
//!
//! A backend has to do all that a [`Span`] or a [`Write`] says, so those never gain a variant. Later
//! versions add only what it can ignore: methods that have a default, and fields of a [`Commit`].

mod capability;
mod guard;
mod hints;
mod index;
mod key;
mod memory;
mod null;
mod summary;

use alloc::{boxed::Box, string::String, vec::Vec};
use core::{ops::Range, pin::Pin, time::Duration};

pub use capability::Capability;
pub use guard::{FairnessLock, Guard, Turn};
pub use hints::Hints;
pub(crate) use hints::{Hint, Inbox};
pub use index::{Dated, Latest};
pub use key::Key;
pub(crate) use key::NAMESPACES;
pub use memory::Memory;
pub use null::{Discard, Refuse};
#[doc(hidden)]
pub use summary::{Label, Labelled, Summary};

use crate::{Error, Result, Timestamp};

/// A boxed future, which is `Send` except in wasm.
#[cfg(not(target_family = "wasm"))]
pub type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;
/// A boxed future, which is `Send` except in wasm.
#[cfg(target_family = "wasm")]
pub type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + 'a>>;

/// `Send + Sync`, except in wasm, where JavaScript's values are neither.
#[cfg(not(target_family = "wasm"))]
pub trait Shareable: Send + Sync {}
#[cfg(not(target_family = "wasm"))]
impl<T: Send + Sync + ?Sized> Shareable for T {}

/// `Send + Sync`, except in wasm, where JavaScript's values are neither.
#[cfg(target_family = "wasm")]
pub trait Shareable {}
#[cfg(target_family = "wasm")]
impl<T: ?Sized> Shareable for T {}

/// `Send`, except in wasm.
#[cfg(not(target_family = "wasm"))]
#[doc(hidden)]
pub use Send as Sendable;
/// `Send`, except in wasm.
#[cfg(target_family = "wasm")]
#[doc(hidden)]
pub use Shareable as Sendable;

/// Storage for a [`Store`](crate::Store).
pub trait Backend: Shareable + 'static {
    /// Reads part of each object, in order, or gives `None` for one that is absent.
    ///
    /// The bytes of a slice belong to its version. Different slices may be of different moments.
    /// Reading creates and changes nothing.
    fn read<'a>(&'a self, reads: &'a [(&Key, Span)]) -> BoxFuture<'a, Result<Vec<Option<Slice>>>>;

    /// The names directly in `folder`, of objects and of folders, in any order.
    ///
    /// A missing folder has none. A folder that holds no object may be named or not.
    fn list<'a>(&'a self, folder: &'a Key) -> BoxFuture<'a, Result<Vec<String>>>;

    /// The index's latest entries, with every name whose time is unknown, in any order.
    ///
    /// A backend needs no index. With none, no time is known, and listing reads every session.
    fn latest<'a>(&'a self, wanted: &'a Latest) -> BoxFuture<'a, Result<Vec<Dated>>> {
        undated(self.list(&wanted.folder))
    }

    /// [`latest`](Self::latest), for a folder in a [namespace](Key::namespace). Its times come in
    /// [`Commit::namespace_times`]. The index of each namespace must be apart from the others, and from the
    /// root's.
    ///
    /// With no such index, listing a namespace reads each of its sessions.
    fn latest_in_namespace<'a>(&'a self, wanted: &'a Latest) -> BoxFuture<'a, Result<Vec<Dated>>> {
        undated(self.list(&wanted.folder))
    }

    /// Makes any change to the backend's own schema that the index of a namespace needs. It is called before
    /// the store's first namespace is created, perhaps more than once and by several connections.
    fn prepare_for_namespaces(&self) -> BoxFuture<'_, Result<()>> {
        Box::pin(core::future::ready(Ok(())))
    }

    /// Receives the times that the store found for entries with a token, as pairs of a token and a time.
    ///
    /// This serves storage that other programs may change, where an index can only be a cache.
    fn note_times(&self, times: Vec<(u64, u64)>) {
        drop(times);
    }

    /// [`latest`](Self::latest), in the root or a namespace, for only the sessions that may have a label. A session
    /// whose labels are unknown is among them, with no time. It gives `None` if the backend can't tell.
    #[doc(hidden)]
    fn latest_labelled<'a>(&'a self, _: &'a Labelled) -> BoxFuture<'a, Result<Option<Vec<Dated>>>> {
        Box::pin(core::future::ready(Ok(None)))
    }

    /// Whether the index keeps the [text](Summary::text) of summaries. If not, the store spares itself making it.
    #[doc(hidden)]
    fn keeps_summary_text(&self) -> bool {
        false
    }

    /// Gives each of these objects a summary, if it still has the version that this was made from.
    #[doc(hidden)]
    fn add_summaries(&self, _: Vec<(Key, Version, Summary)>) -> BoxFuture<'_, Result<()>> {
        Box::pin(core::future::ready(Ok(())))
    }

    /// Whether other programs may put things in the store, as they do in a folder. If not, an erasure need not list
    /// every actor to look for copies.
    #[doc(hidden)]
    fn may_hold_strays(&self) -> bool {
        true
    }

    /// Applies all of the writes if every check still holds, or none.
    ///
    /// An error means that none were applied, unless it is `OutcomeUnknown`. One exception keeps
    /// appends cheap: if the only write is a [`Write::Log`] that cuts nothing, others may see a
    /// start of its bytes, and a crash may leave what its [`Landing`] allows. The log format copes
    /// with that.
    fn commit(&self, commit: Commit) -> BoxFuture<'_, Result<Outcome>>;

    /// [Commits](Self::commit) bytes that the holder of `lock` is staging, without releasing that fairness
    /// lock. So no other writer can commit before the staged bytes are published.
    ///
    /// The default releases the lock instead. That is safe, but a large trim may then lose every race to a
    /// writer that never pauses.
    fn commit_keeping_lock<'a>(
        &'a self,
        commit: Commit,
        lock: &'a mut Option<FairnessLock>,
    ) -> BoxFuture<'a, Result<Outcome>> {
        *lock = None;
        self.commit(commit)
    }

    /// Sets how long later calls may wait for another connection. The default is
    /// [`limits::TIMEOUT`](crate::limits::TIMEOUT). A backend that never waits can ignore this.
    fn set_timeout(&self, timeout: Duration) {
        let _ = timeout;
    }

    /// Takes the lock `id`, or gives `None` if it is held, by this connection or any other. The lock
    /// ends with its guard, and soon after its process or tab does.
    fn lock(&self, id: u64) -> BoxFuture<'_, Result<Option<Guard>>>;

    /// Whether the lock `id` is held. Asking writes nothing, and never makes [`lock`](Self::lock) fail.
    fn is_locked(&self, id: u64) -> BoxFuture<'_, Result<bool>>;

    /// Tells `hints` of every later commit in `folder`, by any connection, until the guard is dropped.
    ///
    /// A hint only says "look again", and may be wrong. A backend that can lose one, or whose locks
    /// can end unnoticed, must also [tick](Hints::tick).
    fn watch<'a>(&'a self, folder: &'a Key, hints: Hints) -> BoxFuture<'a, Result<Guard>>;

    /// The paths of the backend's own files that are damaged, such as a journal. Checking changes nothing.
    fn check(&self) -> BoxFuture<'_, Result<Vec<String>>> {
        Box::pin(core::future::ready(Ok(Vec::new())))
    }

    /// Mends what [`check`](Self::check) finds, and gives the paths of any bytes that it set aside.
    fn repair(&self) -> BoxFuture<'_, Result<Vec<String>>> {
        Box::pin(core::future::ready(Ok(Vec::new())))
    }

    /// Closes the connections that are not in use. Further use opens them again.
    fn close(&self) {}

    /// Whether the backend can keep the guarantees of a group of operations. The store refuses those that it
    /// can't.
    ///
    /// If a later capability needs more than the methods here, this answer alone won't turn it on.
    fn supports(&self, capability: Capability) -> bool {
        let _ = capability;
        true
    }

    /// The time.
    fn now(&self) -> Timestamp;

    /// A number that no other call, in any process, is likely to return.
    fn unique(&self) -> u64;

    /// Runs a whole operation that was awaited. `.wait()` doesn't come through here, nor does anything
    /// in wasm, which has no other thread.
    ///
    /// A backend whose other methods block moves the operation to another thread. A backend that
    /// wraps another must pass this on.
    fn drive(&self, operation: BoxFuture<'static, ()>) -> BoxFuture<'static, ()> {
        operation
    }

    /// Runs an operation that nobody awaits to its end, without blocking on I/O.
    fn spawn(&self, operation: BoxFuture<'static, ()>);
}

fn undated(names: BoxFuture<'_, Result<Vec<String>>>) -> BoxFuture<'_, Result<Vec<Dated>>> {
    Box::pin(async { Ok(names.await?.into_iter().map(|name| Dated::new(name, None)).collect()) })
}

/// The state of an object. Equal versions mean equal bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Version {
    /// A token that is never reused for the key. It changes on anything but an append, and may on
    /// rare occasions change for no reason. It must change if appends are lost, as in a server's crash.
    pub generation: u64,
    /// The length in bytes.
    pub len: u64,
}

impl Version {
    /// Whether the object has at most grown since it was at `earlier`.
    pub(crate) fn extends(self, earlier: Self) -> bool {
        self.generation == earlier.generation && self.len >= earlier.len
    }
}

/// Which bytes to read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Span {
    /// As much of this range as exists.
    Range(Range<u64>),
    /// Up to this many last bytes.
    Last(u64),
}

impl Span {
    /// Every byte.
    pub const ALL: Self = Self::Range(0..u64::MAX);

    /// The bytes meant, in an object of `len` bytes.
    pub fn within(&self, len: u64) -> Range<u64> {
        match self {
            Self::Range(range) => range.start.min(range.end).min(len)..range.end.min(len),
            Self::Last(count) => len.saturating_sub(*count)..len,
        }
    }
}

/// The bytes of a [`Span`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slice {
    /// The bytes.
    pub bytes: Vec<u8>,
    /// The state of the whole object.
    pub version: Version,
}

/// What an acknowledged write survives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Durability {
    /// A power cut: it is on disk.
    #[default]
    Strict,
    /// A killed process or tab. A power cut may lose recent writes, or leave holes among them, but
    /// never harms older ones.
    Relaxed,
}

/// Writes to apply together, and the state that they assume.
///
/// No two writes touch the same object, or an object and a folder above it. All of them are in the same
/// [namespace](Key::namespace), or in none.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Commit {
    /// Objects, each with the version that it must have, or `None` if it must be absent.
    pub checks: Vec<(Key, Option<Version>)>,
    /// The changes.
    pub writes: Vec<Write>,
    /// The new times, in the [index](Backend::latest), of some objects that are written. Any other
    /// keeps its time, until it is removed or renamed.
    pub times: Vec<(Key, u64)>,
    /// The same, for objects in a namespace. These are apart from `times`, so that a backend which has one
    /// index and knows nothing of namespaces never lists their sessions as the root's.
    pub namespace_times: Vec<(Key, u64)>,
    /// The new summaries of some objects that are written. Any other that changes loses its summary.
    #[doc(hidden)]
    pub summaries: Vec<(Key, Summary)>,
    /// What the writes must survive.
    pub durability: Durability,
    /// The fairness lock that the last attempt's conflict gave. This commit releases it.
    pub turn: Option<FairnessLock>,
}

impl Commit {
    /// A strict commit that gives no times, as a backend's own tests might make.
    pub fn new(checks: Vec<(Key, Option<Version>)>, writes: Vec<Write>) -> Self {
        Self { checks, writes, ..Self::default() }
    }

    /// The new time of an object, if it gets one.
    pub fn time_of(&self, key: &Key) -> Option<u64> {
        self.times.iter().find(|(dated, _)| dated == key).map(|&(_, time)| time)
    }

    /// [`time_of`](Self::time_of), for a backend that also indexes namespaces.
    pub fn time_in_any_index(&self, key: &Key) -> Option<u64> {
        let mut times = self.times.iter().chain(&self.namespace_times);
        times.find(|(dated, _)| dated == key).map(|&(_, time)| time)
    }

    /// The new summary of an object, if it gets one.
    #[doc(hidden)]
    pub fn summary_of(&self, key: &Key) -> Option<&Summary> {
        self.summaries.iter().find(|(summarised, _)| summarised == key).map(|(_, summary)| summary)
    }

    /// The folder of the namespace that it writes in.
    pub fn namespace(&self) -> Option<&str> {
        self.writes.first()?.key().namespace()
    }

    /// A copy of this commit without its fairness lock, to be sent again.
    pub(crate) fn repeat(&self) -> Self {
        Self {
            checks: self.checks.clone(),
            writes: self.writes.clone(),
            times: self.times.clone(),
            namespace_times: self.namespace_times.clone(),
            summaries: self.summaries.clone(),
            durability: self.durability,
            turn: None,
        }
    }
}

/// One change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Write {
    /// Cuts a log to `keep` bytes and adds `bytes`, creating it if absent. A check on the log always
    /// comes with this, so `keep` is never past its end. A strict commit makes all of the log
    /// durable, even if it adds nothing.
    Log {
        /// The log.
        key: Key,
        /// How many of its bytes stay. If all do, this is an append.
        keep: u64,
        /// What follows them.
        bytes: Vec<u8>,
        /// What a crash may leave of an append.
        landing: Landing,
    },
    /// Creates or replaces a blob.
    Blob {
        /// The blob.
        key: Key,
        /// Its content.
        bytes: Vec<u8>,
    },
    /// Publishes a staged object under another name, replacing what is there. A check on `from`
    /// always comes with this. A strict commit makes its bytes durable.
    Rename {
        /// The object.
        from: Key,
        /// Its new name.
        to: Key,
    },
    /// Removes an object, or a folder with all that is in it, if there is one.
    Remove(Key),
}

/// How an append must reach the disk, for a crash to leave a torn tail and not damage.
/// Storage that commits atomically can ignore it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Landing {
    /// In any order, except that a strict commit stops at each of these offsets into the new bytes,
    /// until all of the log before it is durable.
    Barriers(Vec<usize>),
    /// Whole or not at all.
    Whole,
}

impl Landing {
    /// In any order.
    pub const ANY: Self = Self::Barriers(Vec::new());
}

impl Write {
    /// The object or folder that it leaves changed.
    pub fn key(&self) -> &Key {
        match self {
            Self::Log { key, .. }
            | Self::Blob { key, .. }
            | Self::Rename { to: key, .. }
            | Self::Remove(key) => key,
        }
    }
}

/// How a commit ended.
#[derive(Debug)]
pub enum Outcome {
    /// Everything was written. This is the version of the last write's object, if it has one.
    Applied(Option<Version>),
    /// Nothing was written: a check failed, or another writer has the fairness lock.
    Conflict(Option<FairnessLock>),
    /// The connection failed with this error, before or after the commit was applied. The store gets the
    /// commit back, and finds out through a new connection whether it was applied. If the lost commit could
    /// still be applied later, the backend must report a conflict only when a check failed, which proves that
    /// it can't be any more.
    Lost(Commit, Error),
}
