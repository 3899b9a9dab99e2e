//! Opening a store.

use alloc::{boxed::Box, sync::Arc};
use core::time::Duration;

use super::history_edit::HistoryKeeper;
use super::store::Store;
use crate::backend::{Backend, Durability};
use crate::store::runtime::{Task, runnable};
use crate::{Error, Result, limits};

/// A timer in a browser can't be set for much more than this.
const LONGEST_TIMEOUT: Duration = Duration::from_hours(24 * 24);

/// Opens a [`Store`].
#[derive(Debug)]
#[must_use = "an operation does nothing until `.await` or `.wait()`"]
pub struct Open {
    store: Result<Store>,
    must_exist: bool,
}

impl Open {
    pub(crate) fn new(backend: Arc<dyn Backend>, keeper: Option<&'static HistoryKeeper>) -> Self {
        let store = Store {
            backend,
            durability: Durability::Strict,
            read_only: false,
            timeout: limits::TIMEOUT,
            namespace: None,
            keeper: keeper.map(|keeper| keeper as _),
        };
        Self { store: Ok(store), must_exist: false }
    }

    /// One that fails with `error`, for a backend that could not be made.
    #[doc(hidden)]
    pub fn failing(error: Error) -> Self {
        Self { store: Err(error), must_exist: false }
    }

    /// What an acknowledged write survives. The default is [`Durability::Strict`].
    pub fn durability(self, durability: Durability) -> Self {
        Self { store: self.store.map(|store| Store { durability, ..store }), ..self }
    }

    /// Makes every write fail with `ReadOnly`.
    pub fn read_only(self) -> Self {
        Self { store: self.store.map(|store| Store { read_only: true, ..store }), ..self }
    }

    /// How long an operation waits for other writers before it fails with `Timeout`, having changed
    /// nothing. The default is 10 seconds, and the longest is 24 days. The time that an operation
    /// spends on its own work doesn't count.
    ///
    /// Stores that [share a backend](Store::open_shared) wait for its locks as long as the last one set.
    pub fn timeout(self, timeout: Duration) -> Self {
        let store = self.store.and_then(|store| {
            if timeout.is_zero() {
                return Err(Error::invalid_argument("timeout must be above 0"));
            }
            let timeout = timeout.min(LONGEST_TIMEOUT);
            store.backend.set_timeout(timeout);
            Ok(Store { timeout, ..store })
        });
        Self { store, ..self }
    }

    /// Fails with `NotFound` if nothing was ever stored there. Otherwise a mistyped place opens as an
    /// empty store.
    pub fn existing(self) -> Self {
        Self { must_exist: true, ..self }
    }
}

runnable!(Open => Store, |open| match open.store {
    Ok(store) => store.task(|store| verify(store, open.must_exist)),
    Err(error) => Task::new(Box::pin(async { Err(error) }), |work| work),
});

async fn verify(store: Store, must_exist: bool) -> Result<Store> {
    let is_marked = store.stated_format().await?.is_some();
    if !is_marked && must_exist && store.session_folders().await?.is_empty() {
        return Err(Error::not_found("the store"));
    }
    Ok(store)
}
