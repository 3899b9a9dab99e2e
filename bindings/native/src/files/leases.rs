//! The locks that the store holds for long, such as a draft's: each is an OS lock on a file of its own.
//!
//! The only way to ask whether a file is locked is to try it. So such a file is opened, tried and
//! removed only behind a gate. A question then never makes a taker fail, and a file is never removed
//! while anyone holds it or could come to.

use std::io;
use std::sync::Arc;

use logkeel_core::Result;

use super::fs::{Access, File, FileSystem, IoResult};

const FOLDER: &str = ".locks/held";
const GATE: &str = ".locks/held.gate";

/// A lock, which ends when this is dropped or its process dies.
pub(super) struct Lease<F: FileSystem> {
    fs: Arc<F>,
    path: String,
    file: Option<F::File>,
}

fn path(id: u64) -> String {
    format!("{FOLDER}/{id:016x}")
}

fn behind_gate<F: FileSystem, T>(
    fs: &F,
    access: Access,
    work: impl FnOnce() -> io::Result<T>,
) -> io::Result<T> {
    let gate = fs.open(GATE, access)?;
    gate.lock()?;
    let result = work();
    gate.unlock().and(result)
}

pub(super) fn take<F: FileSystem>(fs: &Arc<F>, id: u64) -> Result<Option<Lease<F>>> {
    let path = path(id);
    fs.create_folder(FOLDER).context("create", FOLDER)?;
    let taken = behind_gate(&**fs, Access::Create, || {
        let file = fs.open(&path, Access::Create)?;
        Ok(file.try_lock()?.then_some(file))
    });
    Ok(taken.context("lock", &path)?.map(|file| Lease { fs: fs.clone(), path, file: Some(file) }))
}

pub(super) fn is_held(fs: &impl FileSystem, id: u64) -> Result<bool> {
    let path = path(id);
    let is_held = behind_gate(fs, Access::Read, || {
        let file = fs.open(&path, Access::Read)?;
        // Closing alone would not unlock it while a child that was just forked shares the handle.
        if file.try_lock()? { file.unlock().map(|()| false) } else { Ok(true) }
    });
    Ok(is_held.if_present().context("lock", &path)?.unwrap_or(false))
}

impl<F: FileSystem> Drop for Lease<F> {
    fn drop(&mut self) {
        let release = || {
            self.file.take().map_or(Ok(()), |file| file.unlock())?;
            self.fs.remove(&self.path)
        };
        // Whatever fails, closing the file ends the lock, and an empty file is all that is left.
        behind_gate(&*self.fs, Access::Read, release).ok();
    }
}
