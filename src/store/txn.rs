//! Transactions: an operation reads, decides and commits, and starts over if another writer came between.

use alloc::sync::Arc;
use core::time::Duration;

use spin::Mutex;

use super::Store;
use crate::backend::Turn;
use crate::{Error, Result, Timestamp};

/// A transaction gets this many attempts whatever the clock says, since its own process may have been
/// asleep for longer than the timeout.
const FEWEST_ATTEMPTS: u32 = 5;
/// How long a transaction may make other writers wait while it stages bytes.
const LONGEST_TURN: Duration = Duration::from_secs(1);

/// Why an attempt at a transaction stopped.
#[derive(Debug)]
pub(super) enum Interrupt {
    /// What the attempt had read no longer holds, so the transaction starts over.
    Changed,
    Failed(Error),
}

impl From<Error> for Interrupt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub(super) type Attempt<T> = Result<T, Interrupt>;

/// What one attempt at a transaction leaves to the next: the turn that its conflict gave, and when.
/// Clones share that turn.
#[derive(Clone, Debug, Default)]
pub(super) struct Txn(Arc<Mutex<Option<(Turn, Timestamp)>>>);

impl Txn {
    pub(super) fn take_turn(&self) -> Option<Turn> {
        self.0.lock().take().map(|(turn, _)| turn)
    }

    /// Takes the turn with the time at which it began, or ends it if it has lasted too long.
    pub(super) fn take_recent_turn(&self, now: Timestamp) -> Option<(Turn, Timestamp)> {
        let held = self.0.lock().take();
        held.filter(|(_, began)| now.since(*began) < LONGEST_TURN)
    }

    pub(super) fn hold_turn(&self, turn: Option<Turn>, began: Timestamp) {
        *self.0.lock() = turn.map(|turn| (turn, began));
    }

    /// Ends the turn. A commit outside this transaction would otherwise wait for it.
    pub(super) fn end_turn(&self) {
        drop(self.take_turn());
    }
}

/// Counts a transaction's lost races. The timeout runs from the first.
#[derive(Default)]
pub(super) struct Losses {
    count: u32,
    first: Timestamp,
}

impl Losses {
    /// Succeeds if the transaction should start over after `interrupt`.
    pub(super) fn add(&mut self, interrupt: Interrupt, store: &Store) -> Result<()> {
        if let Interrupt::Failed(error) = interrupt {
            return Err(error);
        }
        let now = store.backend.now();
        if self.count == 0 {
            self.first = now;
        }
        self.count = self.count.saturating_add(1);
        if self.count >= FEWEST_ATTEMPTS && now.since(self.first) >= store.timeout {
            return Err(Error::timeout(
                store.timeout,
                "other writers to stop changing what it reads",
            ));
        }
        Ok(())
    }
}

/// Repeats an attempt until nothing changes under it, or fails with `Timeout`.
///
/// `transact!(store, |txn| attempt)` begins a [`Txn`] to commit in. `transact!(store, attempt)` is for
/// an attempt that only reads, or that is a step of its caller's transaction.
///
/// It is a macro because rustc can't yet prove that the future of an `async` closure is `Send`.
macro_rules! transact {
    ($store:expr, |$txn:ident| $attempt:expr) => {{
        let $txn = &$crate::store::txn::Txn::default();
        transact!($store, $attempt)
    }};
    ($store:expr, $attempt:expr) => {{
        let mut losses = $crate::store::txn::Losses::default();
        loop {
            match $attempt {
                Ok(value) => break Ok(value),
                Err(interrupt) => {
                    if let Err(error) = losses.add(interrupt, &$store) {
                        break Err(error);
                    }
                }
            }
        }
    }};
}

pub(super) use transact;
