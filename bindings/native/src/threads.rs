//! Where awaited operations run.

use std::cell::Cell;
use std::sync::{Condvar, Mutex, PoisonError};

use logkeel_core::backend::BoxFuture;

/// Each running operation holds a few files open, and a process may be allowed as few as 256.
const MOST_RUNNING: usize = 16;

static RUNNING: Mutex<usize> = Mutex::new(0);
static ONE_ENDED: Condvar = Condvar::new();

thread_local! {
    /// Whether this thread is running an operation, and so counts in `RUNNING`.
    static IS_RUNNING_ONE: Cell<bool> = const { Cell::new(false) };
}

/// Runs an operation that blocks on a thread of its own. It gives that thread up while it waits for
/// another writer, so that any number can wait and reads still go on.
pub(crate) fn drive(operation: BoxFuture<'static, ()>) -> BoxFuture<'static, ()> {
    // An operation that another operation awaits stays on that one's thread.
    if IS_RUNNING_ONE.get() { operation } else { Box::pin(start(operation)) }
}

/// The same, for one that nobody awaits.
pub fn spawn(operation: BoxFuture<'static, ()>) {
    start(operation).detach();
}

fn start(operation: BoxFuture<'static, ()>) -> async_task::Task<()> {
    let schedule = |runnable: async_task::Runnable| {
        let run = || {
            // Waiting here, not in the future, means that one left unpolled can't hold a place.
            let _place = Place::wait_for();
            runnable.run();
        };
        blocking::unblock(run).detach();
    };
    let (runnable, task) =
        async_task::Builder::new().propagate_panic(true).spawn(|()| operation, schedule);
    runnable.schedule();
    task
}

struct Place;

impl Place {
    fn wait_for() -> Self {
        let running = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
        let running = ONE_ENDED.wait_while(running, |running| *running == MOST_RUNNING);
        *running.unwrap_or_else(PoisonError::into_inner) += 1;
        IS_RUNNING_ONE.set(true);
        Self
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        IS_RUNNING_ONE.set(false);
        *RUNNING.lock().unwrap_or_else(PoisonError::into_inner) -= 1;
        ONE_ENDED.notify_one();
    }
}
