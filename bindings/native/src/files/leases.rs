//! The locks that the store holds for long, such as a draft's: each is an OS lock on a file of its own.
//!
//! The only way to test whether a file is locked is to try to lock it. So lock files are opened, tried and
//! removed only while holding one more lock, the gate. A test then never makes a real attempt to lock fail,
//! and a file is never removed while anyone holds its lock or is about to.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use logkeel_core::{Error, Result};

use super::fs::{Access, File, FileSystem, IoResult};
use super::poll;
use crate::waiting::Notice;

const FOLDER: &str = ".locks/held";
const GATE: &str = ".locks/held.gate";
const AWAITED: &str = "another process, which may be suspended, to release .locks/held.gate";
/// The gate is held for a few system calls, so whoever has it for longer than this is suspended.
const GATE_PATIENCE: Duration = Duration::from_millis(250);

/// A lock, which ends when this is dropped or its process dies.
pub(super) struct Lease<F: FileSystem> {
    fs: Arc<F>,
    path: String,
    file: Option<F::File>,
}

fn path(id: u64) -> String {
    format!("{FOLDER}/{id:016x}")
}

/// The gate, for as long as this is held.
struct Gate<T: File>(T);

impl<T: File> Drop for Gate<T> {
    fn drop(&mut self) {
        // Closing alone would not unlock it while a child that was just forked shares the handle.
        self.0.unlock().ok();
    }
}

/// `None` if the gate is not free within `patience`.
async fn enter_gate<F: FileSystem>(
    fs: &F,
    access: Access,
    patience: Duration,
) -> io::Result<Option<Gate<F::File>>> {
    let (file, mut notice) = (fs.open(GATE, access)?, Notice::default());
    let entering = poll::until(fs, fs.now() + patience, |waited| {
        notice.give_if_due(waited, patience, AWAITED);
        file.try_lock()
    });
    Ok(entering.await?.then(|| Gate(file)))
}

pub(super) async fn take<F: FileSystem>(
    fs: &Arc<F>,
    id: u64,
    timeout: Duration,
) -> Result<Option<Lease<F>>> {
    let path = path(id);
    fs.create_folder(FOLDER).context("create", FOLDER)?;
    let gate = enter_gate(&**fs, Access::Create, timeout).await.context("lock", GATE)?;
    let _gate = gate.ok_or_else(|| Error::timeout(timeout, AWAITED))?;
    let file = fs.open(&path, Access::Create).context("open", &path)?;
    let is_taken = file.try_lock().context("lock", &path)?;
    Ok(is_taken.then(|| Lease { fs: fs.clone(), path, file: Some(file) }))
}

/// Whether the lock `id` is held. Reading a draft calls this, and reads must not block. So if the gate's
/// holder is suspended, this tests the lock without the gate. At worst that holder resumes in the same
/// instant, and is told that the lock is busy.
pub(super) async fn is_held(fs: &impl FileSystem, id: u64) -> Result<bool> {
    let path = path(id);
    let asking = async {
        let _gate = enter_gate(fs, Access::Read, GATE_PATIENCE).await?;
        let file = fs.open(&path, Access::Read)?;
        // Unlock explicitly: closing alone would not unlock the file while a forked child shares the handle.
        if file.try_lock()? { file.unlock().map(|()| false) } else { Ok(true) }
    };
    Ok(asking.await.if_present().context("lock", &path)?.unwrap_or(false))
}

impl<F: FileSystem> Drop for Lease<F> {
    /// Errors are ignored: closing the file releases the lock anyway, and at worst an empty file is left
    /// behind.
    fn drop(&mut self) {
        let gate = pollster::block_on(enter_gate(&*self.fs, Access::Read, GATE_PATIENCE));
        let is_unlocked = self.file.take().is_some_and(|file| file.unlock().is_ok());
        if is_unlocked && matches!(gate, Ok(Some(_))) {
            self.fs.remove(&self.path).ok();
        }
    }
}
