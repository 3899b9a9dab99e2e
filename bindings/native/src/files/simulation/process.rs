//! A process on the simulated disk: the file system that the real backend runs over.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use logkeel_core::backend::{
    Backend, BoxFuture, Commit, FairnessLock, Guard, Hints, Key, Outcome, Slice, Span,
};
use logkeel_core::{Result, Timestamp};

use super::disk::{Disk, NodeId};
use crate::files::Volume;
use crate::files::fs::{Access, File, FileSystem, Stat};

/// What can go wrong with a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fault {
    /// ENOSPC, before anything is written.
    Full,
    /// ENOSPC, after half of a write.
    ShortWrite,
    /// EIO. A sync that fails this way has marked its pages clean.
    Io,
    /// SIGKILL, after half of a write.
    Kill,
}

pub(super) const FAULTS: [Fault; 4] = [Fault::Full, Fault::ShortWrite, Fault::Io, Fault::Kill];

/// How much room a call needs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Space {
    None,
    /// It may find the disk full, or fit.
    Some,
    /// It fails for as long as the disk is full.
    Much,
}

/// A safeguard to take out, to show that the simulation would notice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sabotage {
    FileSyncs,
    FolderSyncs,
    Locks,
    Checks,
}

/// What runs between a process's calls.
pub(super) trait Host: Send + Sync {
    /// Comes before each call, and may let other processes run.
    fn before_call(&self, _space: Space) -> Option<Fault> {
        None
    }

    fn after_change(&self) {}

    /// Lets another process run.
    fn wait(&self) {
        panic!("a process that is alone waits for a lock");
    }
}

impl Host for () {}

pub(super) struct Machine {
    disk: Mutex<Disk>,
    /// Each locked file's handle and process.
    locks: Mutex<BTreeMap<NodeId, (u64, u64)>>,
    counter: AtomicU64,
    micros: AtomicU64,
    sabotage: Option<Sabotage>,
    watches: Mutex<Vec<Hints>>,
}

impl Machine {
    /// Its clock and its random numbers start from `counter`.
    pub(super) fn new(disk: Disk, counter: u64, sabotage: Option<Sabotage>) -> Arc<Self> {
        let (locks, watches, micros) = Default::default();
        Arc::new(Self {
            disk: Mutex::new(disk),
            locks,
            counter: counter.into(),
            micros,
            sabotage,
            watches,
        })
    }

    pub(super) fn disk(&self) -> MutexGuard<'_, Disk> {
        self.disk.lock().unwrap()
    }

    pub(super) fn count(&self) -> u64 {
        self.counter.fetch_add(1, Relaxed)
    }

    pub(super) fn wake_followers(&self) {
        self.watches.lock().unwrap().iter().for_each(Hints::tick);
    }

    pub(super) fn start(self: &Arc<Self>, host: Arc<dyn Host>) -> Process {
        Process(Arc::new(Running {
            machine: self.clone(),
            host,
            id: self.count(),
            is_dead: false.into(),
        }))
    }
}

#[derive(Clone)]
pub(super) struct Process(Arc<Running>);

struct Running {
    machine: Arc<Machine>,
    host: Arc<dyn Host>,
    id: u64,
    is_dead: AtomicBool,
}

impl Process {
    pub(super) fn is_dead(&self) -> bool {
        self.0.is_dead.load(Relaxed)
    }

    pub(super) fn backend(&self) -> impl Backend {
        Simulated(Volume::new(self.clone()))
    }

    fn disk(&self) -> MutexGuard<'_, Disk> {
        self.0.machine.disk()
    }

    fn is_sabotaged(&self, sabotage: Sabotage) -> bool {
        self.0.machine.sabotage == Some(sabotage)
    }

    /// Makes one call. If a fault is injected, `spoil` runs instead of `work`, and applies the call's partial
    /// effect.
    fn call<T>(
        &self,
        space: Space,
        spoil: impl FnOnce(&mut Disk, Fault),
        work: impl FnOnce(&mut Disk) -> io::Result<T>,
    ) -> io::Result<T> {
        if self.is_dead() {
            return Err(ErrorKind::Other.into());
        }
        let Some(fault) = self.0.host.before_call(space) else {
            return work(&mut self.disk());
        };
        spoil(&mut self.disk(), fault);
        if fault == Fault::Kill {
            self.0.is_dead.store(true, Relaxed);
            self.0.machine.locks.lock().unwrap().retain(|_, (_, process)| *process != self.0.id);
        }
        Err(if matches!(fault, Fault::Full | Fault::ShortWrite) {
            ErrorKind::StorageFull
        } else {
            ErrorKind::Other
        }
        .into())
    }

    fn look<T>(&self, work: impl FnOnce(&mut Disk) -> io::Result<T>) -> io::Result<T> {
        self.call(Space::None, |_, _| (), work)
    }

    fn changed<T>(&self, path: &str, result: io::Result<T>) -> io::Result<T> {
        if result.is_ok() && !path.starts_with(".locks") {
            self.0.host.after_change();
        }
        result
    }

    fn create(&self, path: &str, is_folder: bool) -> io::Result<NodeId> {
        match self.look(|disk| disk.find(path)) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let create =
                    |disk: &mut Disk| disk.find(path).or_else(|_| disk.create(path, is_folder));
                self.changed(path, self.call(Space::Some, |_, _| (), create))
            }
            found => found,
        }
    }
}

impl FileSystem for Process {
    type File = Handle;

    fn open(&self, path: &str, access: Access) -> io::Result<Handle> {
        let node = if access == Access::Create {
            self.create(path, false)?
        } else {
            self.look(|disk| disk.find(path))?
        };
        Ok(Handle { process: self.clone(), node, path: path.into(), id: self.0.machine.count() })
    }

    fn create_folder(&self, path: &str) -> io::Result<()> {
        let ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
        ends.into_iter().try_for_each(|end| self.create(&path[..end], true).map(drop))
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        self.look(|disk| Ok(disk.names(disk.find(folder)?)?.keys().cloned().collect()))
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        self.changed(to, self.call(Space::Some, |_, _| (), |disk| disk.rename(from, to)))
    }

    fn remove(&self, path: &str) -> io::Result<()> {
        let inside =
            self.look(|disk| Ok(disk.names(disk.find(path)?).cloned().unwrap_or_default()))?;
        inside.keys().try_for_each(|name| self.remove(&format!("{path}/{name}")))?;
        self.changed(path, self.look(|disk| disk.unlink(path)))
    }

    fn check_permission(&self, _: &str) -> io::Result<()> {
        self.look(|_| Ok(()))
    }

    fn sync_folder(&self, path: &str) -> io::Result<()> {
        let sync = |disk: &mut Disk| {
            let folder = disk.find(path)?;
            if !self.is_sabotaged(Sabotage::FolderSyncs) {
                disk.sync_folder(folder);
            }
            Ok(())
        };
        self.changed(path, self.look(sync))
    }

    fn unique(&self) -> u64 {
        fastrand::Rng::with_seed(self.0.machine.count()).u64(..)
    }

    /// Each reading advances the clock by a tenth of a burst's window.
    fn now(&self) -> Duration {
        Duration::from_micros(self.0.machine.micros.fetch_add(100, Relaxed))
    }

    fn wait_until(&self, time: Duration) {
        self.0.machine.micros.fetch_max(time.as_micros().try_into().unwrap(), Relaxed);
    }

    async fn pause(&self, duration: Duration) {
        self.0.machine.micros.fetch_add(duration.as_micros().try_into().unwrap(), Relaxed);
        self.0.host.wait();
    }

    fn in_background(&self, _: impl FnOnce()) -> io::Result<()> {
        Ok(())
    }
}

pub(super) struct Handle {
    process: Process,
    node: NodeId,
    path: String,
    id: u64,
}

fn index(offset: u64) -> usize {
    offset.try_into().unwrap_or(usize::MAX)
}

impl Handle {
    fn change(
        &self,
        space: Space,
        spoil: impl FnOnce(&mut Disk, Fault),
        work: impl FnOnce(&mut Disk),
    ) -> io::Result<()> {
        let work = |disk: &mut Disk| {
            work(disk);
            Ok(())
        };
        self.process.changed(&self.path, self.process.call(space, spoil, work))
    }
}

impl File for Handle {
    fn stat(&self) -> io::Result<Stat> {
        let identity = fastrand::Rng::with_seed(self.node as u64).u64(..);
        self.process.look(|disk| Ok(Stat { len: disk.bytes(self.node)?.len() as u64, identity }))
    }

    fn len(&self) -> io::Result<u64> {
        Ok(self.stat()?.len)
    }

    fn read_at(&self, offset: u64, len: u64) -> io::Result<Vec<u8>> {
        self.process.look(|disk| {
            let rest = disk.bytes(self.node)?.get(index(offset)..).unwrap_or_default();
            Ok(rest[..rest.len().min(index(len))].into())
        })
    }

    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let write_half = |disk: &mut Disk, fault| {
            if matches!(fault, Fault::ShortWrite | Fault::Kill) {
                disk.write(self.node, index(offset), &bytes[..bytes.len() / 2]);
            }
        };
        self.change(
            if self.path.starts_with(".locks") { Space::Some } else { Space::Much },
            write_half,
            |disk| disk.write(self.node, index(offset), bytes),
        )
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        self.change(Space::None, |_, _| (), |disk| disk.cut(self.node, index(len)))
    }

    fn sync(&self) -> io::Result<()> {
        let fail = |disk: &mut Disk, fault| {
            if fault != Fault::Kill {
                disk.fail_sync(self.node);
            }
        };
        self.change(Space::Some, fail, |disk| {
            if !self.process.is_sabotaged(Sabotage::FileSyncs) {
                disk.sync(self.node);
            }
        })
    }

    fn try_lock(&self) -> io::Result<bool> {
        let (machine, holder) = (&self.process.0.machine, (self.id, self.process.0.id));
        let is_ignored = self.process.is_sabotaged(Sabotage::Locks) && !self.path.contains("held");
        self.process.look(|_| {
            Ok(*machine.locks.lock().unwrap().entry(self.node).or_insert(holder) == holder
                || is_ignored)
        })
    }

    fn unlock(&self) -> io::Result<()> {
        self.process.0.machine.locks.lock().unwrap().retain(|_, (handle, _)| *handle != self.id);
        Ok(())
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.unlock().unwrap();
    }
}

/// The real backend, with no clock or thread of its own.
struct Simulated(Volume<Process>);

impl Backend for Simulated {
    fn read<'a>(&'a self, reads: &'a [(&Key, Span)]) -> BoxFuture<'a, Result<Vec<Option<Slice>>>> {
        self.0.read(reads)
    }

    fn list<'a>(&'a self, folder: &'a Key) -> BoxFuture<'a, Result<Vec<String>>> {
        self.0.list(folder)
    }

    fn commit(&self, mut commit: Commit) -> BoxFuture<'_, Result<Outcome>> {
        commit.checks.retain(|_| !self.0.fs.is_sabotaged(Sabotage::Checks));
        self.0.commit(commit)
    }

    fn commit_keeping_lock<'a>(
        &'a self,
        commit: Commit,
        fairness: &'a mut Option<FairnessLock>,
    ) -> BoxFuture<'a, Result<Outcome>> {
        self.0.commit_keeping_lock(commit, fairness)
    }

    fn set_timeout(&self, timeout: Duration) {
        self.0.set_timeout(timeout);
    }

    fn check(&self) -> BoxFuture<'_, Result<Vec<String>>> {
        self.0.check()
    }

    fn repair(&self) -> BoxFuture<'_, Result<Vec<String>>> {
        self.0.repair()
    }

    fn lock(&self, id: u64) -> BoxFuture<'_, Result<Option<Guard>>> {
        self.0.lock(id)
    }

    fn is_locked(&self, id: u64) -> BoxFuture<'_, Result<bool>> {
        self.0.is_locked(id)
    }

    fn watch<'a>(&'a self, _: &'a Key, hints: Hints) -> BoxFuture<'a, Result<Guard>> {
        self.0.fs.0.machine.watches.lock().unwrap().push(hints);
        Box::pin(async { Ok(Guard::new(())) })
    }

    fn spawn(&self, operation: BoxFuture<'static, ()>) {
        pollster::block_on(operation);
    }

    fn now(&self) -> Timestamp {
        Timestamp::from_millis(self.0.fs.0.machine.count())
    }

    fn unique(&self) -> u64 {
        self.0.unique()
    }
}
