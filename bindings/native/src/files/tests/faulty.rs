//! The real disk, with a hook that can fail any call that changes it. Its clock moves only by waiting.

use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::files::disk::Disk;
use crate::files::disk_file::DiskFile;
use crate::files::fs::{Access, File, FileSystem, Stat};
use crate::files::intent;

type Hook = Box<dyn FnMut(&str, &str) -> io::Result<()> + Send>;

#[derive(Clone)]
pub(super) struct Faults {
    hook: Arc<Mutex<Hook>>,
    clock: Arc<Mutex<Duration>>,
    intent_bytes: Arc<AtomicU64>,
}

impl Faults {
    pub(super) fn none() -> Self {
        Self {
            hook: Arc::new(Mutex::new(Box::new(|_, _| Ok(())))),
            clock: Arc::default(),
            intent_bytes: Arc::default(),
        }
    }

    /// From now on, `hook` sees the name and path of each call before it is made.
    pub(super) fn set(&self, hook: impl FnMut(&str, &str) -> io::Result<()> + Send + 'static) {
        *self.hook.lock().unwrap() = Box::new(hook);
    }

    pub(super) fn bytes_read_of_intent(&self) -> u64 {
        self.intent_bytes.load(Relaxed)
    }

    pub(super) fn clear(&self) {
        self.set(|_, _| Ok(()));
    }

    pub(super) fn disk(&self, root: &Path) -> Faulty<Disk> {
        Faulty { inner: Disk::new(root), path: String::new(), faults: self.clone() }
    }

    fn check(&self, call: &str, path: &str) -> io::Result<()> {
        self.hook.lock().unwrap()(call, path)
    }
}

pub(super) struct Faulty<T> {
    inner: T,
    path: String,
    faults: Faults,
}

impl FileSystem for Faulty<Disk> {
    type File = Faulty<DiskFile>;

    fn open(&self, path: &str, access: Access) -> io::Result<Self::File> {
        if access == Access::Create {
            self.faults.check("create", path)?;
        }
        let inner = self.inner.open(path, access)?;
        Ok(Faulty { inner, path: path.into(), faults: self.faults.clone() })
    }

    fn create_folder(&self, path: &str) -> io::Result<()> {
        self.faults.check("create_folder", path).and_then(|()| self.inner.create_folder(path))
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        self.inner.list(folder)
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        self.faults.check("rename", to).and_then(|()| self.inner.rename(from, to))
    }

    fn remove(&self, path: &str) -> io::Result<()> {
        self.faults.check("remove", path).and_then(|()| self.inner.remove(path))
    }

    fn check_permission(&self, path: &str) -> io::Result<()> {
        self.faults.check("check_permission", path).and_then(|()| self.inner.check_permission(path))
    }

    fn now(&self) -> Duration {
        *self.faults.clock.lock().unwrap()
    }

    fn wait_until(&self, time: Duration) {
        *self.faults.clock.lock().unwrap() = time.max(self.now());
    }

    async fn pause(&self, duration: Duration) {
        *self.faults.clock.lock().unwrap() += duration;
    }

    fn sync_folder(&self, path: &str) -> io::Result<()> {
        self.faults.check("sync_folder", path).and_then(|()| self.inner.sync_folder(path))
    }
}

impl File for Faulty<DiskFile> {
    fn stat(&self) -> io::Result<Stat> {
        self.inner.stat()
    }

    fn len(&self) -> io::Result<u64> {
        self.faults.check("len", &self.path).and_then(|()| self.inner.len())
    }

    fn read_at(&self, offset: u64, len: u64) -> io::Result<Vec<u8>> {
        if self.path == intent::PATH {
            self.faults.intent_bytes.fetch_add(len, Relaxed);
        }
        self.inner.read_at(offset, len)
    }

    /// Comes in two parts, so that a fault can leave a short write.
    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let (first, rest) = bytes.split_at(bytes.len().min(10));
        self.faults.check("write", &self.path)?;
        self.inner.write_at(offset, first)?;
        if !rest.is_empty() {
            self.faults.check("write_rest", &self.path)?;
        }
        self.inner.write_at(offset + first.len() as u64, rest)
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        self.faults.check("set_len", &self.path).and_then(|()| self.inner.set_len(len))
    }

    fn sync(&self) -> io::Result<()> {
        self.faults.check("sync", &self.path).and_then(|()| self.inner.sync())
    }

    fn try_lock(&self) -> io::Result<bool> {
        self.inner.try_lock()
    }

    fn unlock(&self) -> io::Result<()> {
        self.inner.unlock()
    }
}
