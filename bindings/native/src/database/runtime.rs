//! The runtime of every database's connections and timers. It is our own, so that callers need none.

use std::sync::LazyLock;

use logkeel_core::{Error, Result};
use tokio::runtime::{Builder, Handle, Runtime};

const MOST_THREADS: usize = 4;

static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let mut builder = Builder::new_multi_thread();
    builder
        .worker_threads(cores.min(MOST_THREADS))
        .thread_name("logkeel-database")
        .enable_all()
        .build()
});

pub(super) fn handle() -> Result<&'static Handle> {
    let failure = |error| Error::io(format!("can't start a thread: {error}"));
    RUNTIME.as_ref().map(Runtime::handle).map_err(failure)
}
