//! The backend of a namespace: the root's backend, with every key moved into one folder.

use alloc::{boxed::Box, string::String, sync::Arc, vec::Vec};
use core::mem::take;

use spin::Mutex;

use super::marker;
use crate::backend::{
    Backend, BoxFuture, Capability, Commit, Dated, FairnessLock, Guard, Hints, Key, Labelled,
    Latest, Outcome, Slice, Span, Summary, Version, Write,
};
use crate::store::schema::{NamespaceKeys, NamespaceMarker, layout};
use crate::store::txn::Store;
use crate::store::txn::migration::is_raised;
use crate::{Error, Result, Timestamp};

/// The store of the namespace `name`, which need not exist yet.
pub(crate) fn open(root: &Store, name: &str) -> Result<Store> {
    check_is_root(root)?;
    Ok(open_folder(root, NamespaceKeys::new(name), Some(name.into())))
}

pub(super) fn open_folder(root: &Store, keys: NamespaceKeys, name: Option<String>) -> Store {
    let namespace = Some(keys.folder.clone());
    let backend = Namespace { root: root.clone(), keys, name, instance: Mutex::default() };
    Store { backend: Arc::new(backend), namespace, ..root.clone() }
}

pub(super) fn check_is_root(store: &Store) -> Result<()> {
    let cause = "a namespace can't hold namespaces; use the store that it is in";
    if store.namespace.is_some() { Err(Error::invalid_argument(cause)) } else { Ok(()) }
}

struct Namespace {
    root: Store,
    keys: NamespaceKeys,
    /// `None` if the root found the folder, and damage hides the name.
    name: Option<String>,
    /// The instance that this handle has seen. Once that is gone, every call fails with `Deleted`, so that
    /// a late write can't bring the namespace back, or reach a later one of the same name.
    instance: Mutex<Option<u64>>,
}

impl Namespace {
    fn inner(&self) -> &dyn Backend {
        &*self.root.backend
    }

    /// The root's key for one of the namespace's. A store and its namespaces have one format.
    fn outer_key(&self, key: &Key) -> Key {
        if layout::is_shared_with_namespaces(key) {
            key.clone()
        } else {
            self.keys.folder.join(key)
        }
    }

    /// Reads the objects and then the start of the marker. Reading that last proves that the objects were not those of a later namespace.
    async fn read_with_marker(
        &self,
        reads: &[(&Key, Span)],
    ) -> Result<(Vec<Option<Slice>>, Option<Slice>)> {
        // A read that began before the namespace was created may end after another has seen it.
        let seen_before = *self.instance.lock();
        let keys: Vec<_> = reads.iter().map(|(key, _)| self.outer_key(key)).collect();
        let mut all: Vec<_> = keys.iter().zip(reads.iter().map(|(_, span)| span.clone())).collect();
        all.push((&self.keys.marker, Span::Range(0..NamespaceMarker::INSTANCE_BYTES)));
        let mut slices = self.root.read_all(&all).await?;
        let stored = slices.pop().flatten();
        let found = instance_in(stored.as_ref());
        let is_same = match found {
            Some(found) => *self.instance.lock().get_or_insert(found) == found,
            None => seen_before.is_none(),
        };
        if !is_same {
            return Err(Error::namespace_removed());
        }
        Ok((slices, stored))
    }

    async fn read_marker(&self) -> Result<Option<Slice>> {
        Ok(self.read_with_marker(&[]).await?.1)
    }

    /// Turns a commit into one for the root's backend, and creates the namespace if it adds to none.
    /// A namespace that was copied into a store of format 1 raises that here too.
    async fn outer_commit(
        &self,
        mut commit: Commit,
        fairness: &mut Option<FairnessLock>,
    ) -> Result<Commit> {
        commit.namespace_times = take(&mut commit.times);
        change_keys(&mut commit, |key| self.outer_key(key));
        // A removal of the namespace would make a check on any of its objects fail. So an append needs no
        // check on the marker, and no lock but its session's.
        if commit.checks.iter().any(|(_, version)| version.is_some()) {
            return Ok(commit);
        }
        let stored = self.read_marker().await?;
        let mut version = stored.as_ref().map(|stored| stored.version);
        let adds = commit.writes.iter().any(|write| !matches!(write, Write::Remove(_)));
        if let Some(name) = self.name.as_ref().filter(|_| adds)
            && (instance_in(stored.as_ref()).is_none() || !is_raised(&self.root).await?)
        {
            // Creating makes commits of its own, which would wait for the fairness lock.
            *fairness = None;
            marker::create(&self.root, name).await?;
            // If the namespace is gone again already, the default version makes the check fail.
            version =
                Some(self.read_marker().await?.map(|stored| stored.version).unwrap_or_default());
        }
        commit.checks.push((self.keys.marker.clone(), version));
        Ok(commit)
    }

    /// The store sends a lost commit again, so it must get that back as it gave it.
    fn inner_outcome(&self, mut outcome: Outcome) -> Outcome {
        if let Outcome::Lost(commit, _) = &mut outcome {
            commit.checks.retain(|(key, _)| *key != self.keys.marker);
            change_keys(commit, |key| key.relative_to(&self.keys.folder).unwrap_or(key.clone()));
            commit.times = take(&mut commit.namespace_times);
        }
        outcome
    }
}

fn instance_in(marker: Option<&Slice>) -> Option<u64> {
    NamespaceMarker::parse_instance(&marker?.bytes)
}

fn change_keys(commit: &mut Commit, change: impl Fn(&Key) -> Key) {
    let apply = |key: &mut Key| *key = change(key);
    commit.checks.iter_mut().for_each(|(key, _)| apply(key));
    commit.namespace_times.iter_mut().for_each(|(key, _)| apply(key));
    commit.summaries.iter_mut().for_each(|(key, _)| apply(key));
    for write in &mut commit.writes {
        match write {
            Write::Log { key, .. } | Write::Blob { key, .. } | Write::Remove(key) => apply(key),
            Write::Rename { from, to } => [from, to].into_iter().for_each(apply),
        }
    }
}

impl Backend for Namespace {
    fn read<'a>(&'a self, reads: &'a [(&Key, Span)]) -> BoxFuture<'a, Result<Vec<Option<Slice>>>> {
        Box::pin(async { Ok(self.read_with_marker(reads).await?.0) })
    }

    fn list<'a>(&'a self, folder: &'a Key) -> BoxFuture<'a, Result<Vec<String>>> {
        Box::pin(async {
            let names = self.inner().list(&self.outer_key(folder)).await?;
            self.read_marker().await.map(|_| names)
        })
    }

    fn latest<'a>(&'a self, wanted: &'a Latest) -> BoxFuture<'a, Result<Vec<Dated>>> {
        Box::pin(async {
            let wanted = Latest { folder: self.outer_key(&wanted.folder), ..wanted.clone() };
            let entries = self.inner().latest_in_namespace(&wanted).await?;
            self.read_marker().await.map(|_| entries)
        })
    }

    fn latest_labelled<'a>(
        &'a self,
        wanted: &'a Labelled,
    ) -> BoxFuture<'a, Result<Option<Vec<Dated>>>> {
        Box::pin(async {
            let mut wanted = wanted.clone();
            wanted.latest.folder = self.outer_key(&wanted.latest.folder);
            let entries = self.inner().latest_labelled(&wanted).await?;
            self.read_marker().await.map(|_| entries)
        })
    }

    fn keeps_summary_text(&self) -> bool {
        self.inner().keeps_summary_text()
    }

    fn add_summaries(
        &self,
        mut summaries: Vec<(Key, Version, Summary)>,
    ) -> BoxFuture<'_, Result<()>> {
        for (key, ..) in &mut summaries {
            *key = self.outer_key(key);
        }
        self.inner().add_summaries(summaries)
    }

    fn may_hold_strays(&self) -> bool {
        self.inner().may_hold_strays()
    }

    fn note_times(&self, times: Vec<(u64, u64)>) {
        self.inner().note_times(times);
    }

    fn commit(&self, mut commit: Commit) -> BoxFuture<'_, Result<Outcome>> {
        Box::pin(async {
            let mut fairness = commit.turn.take();
            let commit = self.outer_commit(commit, &mut fairness).await?;
            let outcome = self.inner().commit(Commit { turn: fairness, ..commit }).await?;
            Ok(self.inner_outcome(outcome))
        })
    }

    fn commit_keeping_lock<'a>(
        &'a self,
        commit: Commit,
        fairness: &'a mut Option<FairnessLock>,
    ) -> BoxFuture<'a, Result<Outcome>> {
        Box::pin(async {
            let commit = self.outer_commit(commit, fairness).await?;
            Ok(self.inner_outcome(self.inner().commit_keeping_lock(commit, fairness).await?))
        })
    }

    fn lock(&self, id: u64) -> BoxFuture<'_, Result<Option<Guard>>> {
        self.inner().lock(id)
    }

    fn is_locked(&self, id: u64) -> BoxFuture<'_, Result<bool>> {
        self.inner().is_locked(id)
    }

    fn watch<'a>(&'a self, folder: &'a Key, hints: Hints) -> BoxFuture<'a, Result<Guard>> {
        Box::pin(async {
            self.inner().watch(&self.outer_key(folder), hints.within(&self.keys.folder)).await
        })
    }

    fn check(&self) -> BoxFuture<'_, Result<Vec<String>>> {
        Box::pin(async {
            let mut damaged = self.inner().check().await?;
            let is_damaged = marker::is_damaged(&self.root, &self.keys).await?;
            damaged.extend(is_damaged.then(|| NamespaceKeys::MARKER.into()));
            Ok(damaged)
        })
    }

    fn repair(&self) -> BoxFuture<'_, Result<Vec<String>>> {
        Box::pin(async {
            let set_aside = self.inner().repair().await?;
            if let Some(name) = &self.name
                && marker::is_damaged(&self.root, &self.keys).await?
            {
                marker::create(&self.root, name).await?;
                // The new marker has a new instance, but this handle knows that nothing was removed.
                *self.instance.lock() = None;
            }
            Ok(set_aside)
        })
    }

    fn supports(&self, capability: Capability) -> bool {
        self.inner().supports(capability)
    }

    fn now(&self) -> Timestamp {
        self.inner().now()
    }

    fn unique(&self) -> u64 {
        self.inner().unique()
    }

    fn drive(&self, operation: BoxFuture<'static, ()>) -> BoxFuture<'static, ()> {
        self.inner().drive(operation)
    }

    fn spawn(&self, operation: BoxFuture<'static, ()>) {
        self.inner().spawn(operation);
    }
}
