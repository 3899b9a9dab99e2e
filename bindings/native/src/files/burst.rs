//! Relaxed appends in quick succession, which skip opening their log and looking for an intent.
//!
//! What a commit saw under a session's lock is trusted for [`WINDOW`]. That is safe because any change other
//! than an append holds the lock for that long before it publishes its intent, so by then every earlier
//! observation has expired. Other writers' appends show in the file's length, which is checked each time.
//! Only another program's move or removal of the file can go unnoticed, until the window ends.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use logkeel_core::backend::{Key, Version};

use super::fs::FileSystem;

/// All versions of logkeel that share a store must use the same window. It is shorter than a change's syncs
/// take.
pub(super) const WINDOW: Duration = Duration::from_millis(1);
const MOST_OPEN: usize = 8;
/// How long a log may stay open unused. A log that is deleted while open keeps its disk space until it is
/// closed.
const SWEEP: Duration = Duration::from_millis(20);

pub(super) struct OpenLog<T> {
    pub(super) key: Key,
    pub(super) file: T,
    pub(super) version: Version,
    /// When the log was seen to have that generation, with its lock held and no intent pending.
    pub(super) seen_at: Duration,
}

impl<T> OpenLog<T> {
    pub(super) fn is_believed(&self, now: Duration) -> bool {
        now.saturating_sub(self.seen_at) < WINDOW
    }
}

pub(super) struct Bursts<T>(Arc<Mutex<State<T>>>);

struct State<T> {
    open: Vec<OpenLog<T>>,
    last_seen_at: Option<Duration>,
    has_sweeper: bool,
}

impl<T: Send + 'static> Bursts<T> {
    pub(super) fn new() -> Self {
        Self(Arc::new(Mutex::new(State {
            open: Vec::new(),
            last_seen_at: None,
            has_sweeper: false,
        })))
    }

    fn state(&self) -> MutexGuard<'_, State<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn take(&self, key: &Key) -> Option<OpenLog<T>> {
        let open = &mut self.state().open;
        open.iter().position(|log| log.key == *key).map(|at| open.swap_remove(at))
    }

    /// Keeps a log open for the next append, if appends come quickly enough to benefit.
    pub(super) fn keep<F: FileSystem<File = T>>(&self, fs: &Arc<F>, log: OpenLog<T>) {
        let mut state = self.state();
        state.open.retain(|open| open.key != log.key);
        let last = state.last_seen_at.replace(log.seen_at);
        if last.is_none_or(|last| log.seen_at.saturating_sub(last) > 2 * WINDOW)
            || state.open.len() == MOST_OPEN
        {
            return;
        }
        state.open.push(log);
        if !std::mem::replace(&mut state.has_sweeper, true) {
            drop(state);
            let (bursts, clock) = (Self(self.0.clone()), fs.clone());
            if fs.in_background(move || bursts.sweep(&*clock)).is_err() {
                *self.state() = State { open: Vec::new(), last_seen_at: None, has_sweeper: false };
            }
        }
    }

    fn sweep(&self, fs: &impl FileSystem) {
        loop {
            std::thread::sleep(SWEEP);
            let (mut state, now) = (self.state(), fs.now());
            state.open.retain(|log| log.is_believed(now));
            state.has_sweeper = !state.open.is_empty();
            if !state.has_sweeper {
                return;
            }
        }
    }
}
