//! What differs from one database to the next.

use std::convert::Infallible;

use logkeel_core::backend::{Key, Slice, Span};

use super::change::{Change, Lease, Verdict};
use super::fault::Answer;
use super::labelling::{Labelling, Match, Sought};
use super::listeners::Listeners;

/// The version of the tables or keys. What is in the objects has a version of its own, in `format.json`.
pub(super) const SCHEMA_VERSION: i64 = 1;

pub(super) trait Engine: Send + Sync + 'static {
    type Connection: Connection;

    /// Whether the engine's calls block instead of suspending. Calls to a server suspend, and run on the
    /// runtime.
    const BLOCKS: bool = false;

    /// Whether its connections can [apply appends together](Connection::append_together).
    const GROUPS_APPENDS: bool = false;

    fn connect(&self) -> impl Future<Output = Answer<Self::Connection>> + Send;

    /// Forwards every commit's announcement to `listeners`, until listening fails. It also tells them once
    /// listening has begun.
    fn listen(&self, listeners: &Listeners) -> impl Future<Output = Answer<Infallible>> + Send;
}

pub(super) trait Connection: Send + 'static {
    /// Differs after each restart of the server, and is mixed into every generation. A restart may
    /// lose appends, and a log could then grow back to the same length with other bytes.
    fn epoch(&self) -> u64;

    fn is_closed(&self) -> bool {
        false
    }

    /// The schema's version, or `None` if there is no schema. With `creates`, a missing schema is created.
    fn schema(&mut self, creates: bool) -> impl Future<Output = Answer<Option<i64>>> + Send;

    fn read(
        &mut self,
        reads: &[(Key, Span)],
    ) -> impl Future<Output = Answer<Vec<Option<Slice>>>> + Send;

    /// The first keys in `range`, in order.
    fn keys(
        &mut self,
        range: &Between,
        count: usize,
    ) -> impl Future<Output = Answer<Vec<String>>> + Send;

    /// The keys with the latest times, and those times.
    fn latest(
        &mut self,
        wanted: &Newest,
    ) -> impl Future<Output = Answer<Vec<(String, i64)>>> + Send;

    /// Replaces the one index by time with an index for each namespace, unless that was done.
    fn index_namespaces(&mut self) -> impl Future<Output = Answer<()>> + Send;

    /// The objects of the sessions that have a label or may have, or `None` if there is no index of labels.
    fn labelled(
        &mut self,
        sought: &Sought,
    ) -> impl Future<Output = Answer<Option<Vec<Match>>>> + Send;

    /// Builds the index of labels, unless that was done. The labels of existing sessions start as unknown.
    fn index_labels(&mut self) -> impl Future<Output = Answer<()>> + Send;

    /// Labels those of these infos that have not been replaced. It waits for no lock.
    fn label(&mut self, labellings: &[Labelling]) -> impl Future<Output = Answer<()>> + Send;

    /// Does all of this in one transaction. If another writer holds the change's fairness lock, fails as
    /// busy. If a check fails, acquires that lock. Otherwise applies the change, announces it and releases
    /// the lock.
    fn commit(&mut self, change: &Change) -> impl Future<Output = Answer<Verdict>> + Send;

    /// Applies [appends](Change::as_append) in one transaction, and tells which it did. It waits for no lock. It
    /// leaves out any append that it can't apply at once, which is then [committed](Self::commit) alone.
    fn append_together(
        &mut self,
        appends: &[Change],
    ) -> impl Future<Output = Answer<Vec<bool>>> + Send {
        std::future::ready(Ok(vec![false; appends.len()]))
    }

    /// Takes or extends a lease, unless another holder has it, and tells whether it did.
    fn hold(&mut self, lease: Lease) -> impl Future<Output = Answer<bool>> + Send;

    /// Ends a lease, if it is still this holder's.
    fn release(&mut self, lease: Lease) -> impl Future<Output = Answer<()>> + Send;

    fn is_held(&mut self, id: i64) -> impl Future<Output = Answer<bool>> + Send;
}

/// Which entries of the index by time are wanted.
pub(super) struct Newest {
    /// The name of the namespace's folder, or "" for the root.
    pub(super) namespace: String,
    pub(super) until: i64,
    pub(super) count: i64,
}

/// The name of a namespace's folder, from its path. For the root it is "".
pub(super) fn folder_name(namespace: Option<&str>) -> &str {
    namespace.and_then(|path| path.split_once('/')).map_or("", |(_, name)| name)
}

/// The keys between two, in byte order, without either.
#[derive(Clone, Debug)]
pub(super) struct Between {
    pub(super) after: String,
    pub(super) before: String,
}

/// The range of the keys inside `folder`. It ends at `0` because that is the character after `/`.
pub(super) fn inside(folder: &Key) -> Between {
    Between { after: format!("{folder}/"), before: format!("{folder}0") }
}
