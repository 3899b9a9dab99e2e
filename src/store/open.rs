//! Opening a store, and its format version.

use alloc::{boxed::Box, format, sync::Arc};
use core::time::Duration;

use super::task::{Task, runnable};
use super::{Store, layout};
use crate::backend::{Backend, Commit, Durability, Write};
use crate::{Error, Result, json, limits};

pub(super) const FORMAT_VERSION: u64 = 1;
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
    pub(super) fn new(backend: Arc<dyn Backend>) -> Self {
        let store = Store {
            backend,
            durability: Durability::Strict,
            read_only: false,
            timeout: limits::TIMEOUT,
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

    fn into_task(self) -> Task<Store> {
        match self.store {
            Ok(store) => Task::on(
                store.backend.clone(),
                Box::pin(async move {
                    if !store.is_marked().await?
                        && self.must_exist
                        && store.folders().await?.is_empty()
                    {
                        return Err(Error::not_found("the store"));
                    }
                    Ok(store)
                }),
            ),
            Err(error) => Task::new(Box::pin(async { Err(error) }), |work| work),
        }
    }
}

runnable!(Open => Store);

impl Store {
    /// Whether the store states its format. It fails if that is not one this version knows.
    async fn is_marked(&self) -> Result<bool> {
        let key = layout::format_marker();
        let [Some(marker)] = self.read([(&key, super::WHOLE_VALUE)]).await? else {
            return Ok(false);
        };
        match stated_version(&marker.bytes) {
            Some(FORMAT_VERSION) => Ok(true),
            Some(version) if version > FORMAT_VERSION => Err(Error::newer_format(format!(
                "the store (format {version}; this version reads {FORMAT_VERSION})"
            ))),
            _ => Err(Error::unreadable(key)),
        }
    }

    /// Adds the format marker to `commit`, if the store has none yet.
    pub(super) async fn mark(&self, commit: &mut Commit) -> Result<()> {
        if !self.is_marked().await? {
            let bytes = format!("{{\"logkeel\":{FORMAT_VERSION}}}\n").into();
            commit.checks.push((layout::format_marker(), None));
            commit.writes.push(Write::Blob { key: layout::format_marker(), bytes });
        }
        Ok(())
    }
}

fn stated_version(marker: &[u8]) -> Option<u64> {
    let object = json::compact(simdutf8::basic::from_utf8(marker).ok()?).ok()?;
    json::integer(json::get(&object.text, "logkeel")?.as_bytes())
}
