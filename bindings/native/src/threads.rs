//! Where awaited operations run.

use std::sync::{Condvar, Mutex, PoisonError};

use logkeel_core::backend::BoxFuture;

/// Each running operation holds a few files open, and a process may be allowed as few as 256.
const MOST_RUNNING: usize = 16;

static RUNNING: Mutex<usize> = Mutex::new(0);
static ONE_ENDED: Condvar = Condvar::new();

/// Runs an operation that blocks on a thread of its own.
pub(crate) fn drive(operation: BoxFuture<'static, ()>) -> BoxFuture<'static, ()> {
    Box::pin(start(operation))
}

/// The same, for one that nobody awaits.
pub(crate) fn spawn(operation: BoxFuture<'static, ()>) {
    start(operation).detach();
}

fn start(operation: BoxFuture<'static, ()>) -> blocking::Task<()> {
    blocking::unblock(|| {
        // Waiting here, not in the future, means that one left unpolled can't hold a place.
        let _place = Place::wait_for();
        pollster::block_on(operation);
    })
}

struct Place;

impl Place {
    fn wait_for() -> Self {
        let running = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
        let running = ONE_ENDED.wait_while(running, |running| *running == MOST_RUNNING);
        *running.unwrap_or_else(PoisonError::into_inner) += 1;
        Self
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        *RUNNING.lock().unwrap_or_else(PoisonError::into_inner) -= 1;
        ONE_ENDED.notify_one();
    }
}
