//! Running an operation, by `.await` or `.wait()`.

use alloc::{boxed::Box, sync::Arc};
use core::fmt;

use spin::Mutex;

use crate::Result;
use crate::backend::{Backend, BoxFuture, Sendable, Shareable};

/// The future of an operation, which a backend may move to another thread.
pub(crate) trait Work<T>: Future<Output = Result<T>> + Sendable + 'static {}
impl<T, F: Future<Output = Result<T>> + Sendable + 'static> Work<T> for F {}

/// An operation with no options. Run it with `.await` or `.wait()`.
#[must_use = "an operation does nothing until `.await` or `.wait()`"]
pub struct Task<T> {
    work: BoxFuture<'static, Result<T>>,
    driver: Driver,
}

/// What decides where an awaited operation runs.
enum Driver {
    Backend(Arc<dyn Backend>),
    Function(fn(BoxFuture<'static, ()>) -> BoxFuture<'static, ()>),
}

impl<T> Task<T> {
    /// Makes an operation that needs no store. `drive` does what [`Backend::drive`] does.
    #[doc(hidden)]
    pub fn new(
        work: BoxFuture<'static, Result<T>>,
        drive: fn(BoxFuture<'static, ()>) -> BoxFuture<'static, ()>,
    ) -> Self {
        Self { work, driver: Driver::Function(drive) }
    }

    pub(crate) fn on(backend: &Arc<dyn Backend>, work: BoxFuture<'static, Result<T>>) -> Self {
        Self { work, driver: Driver::Backend(backend.clone()) }
    }

    /// The future itself, for a caller that already runs on the right thread.
    pub(crate) fn into_work(self) -> BoxFuture<'static, Result<T>> {
        self.work
    }

    /// Runs the operation on this thread.
    #[cfg(all(feature = "std", not(target_family = "wasm")))]
    pub fn wait(self) -> Result<T> {
        pollster::block_on(self.work)
    }
}

impl<T: Shareable + 'static> IntoFuture for Task<T> {
    type Output = Result<T>;
    type IntoFuture = BoxFuture<'static, Result<T>>;

    fn into_future(self) -> Self::IntoFuture {
        if cfg!(target_family = "wasm") {
            return self.work;
        }
        // `Backend::drive` can't be generic over `T`, so the result comes back through this slot.
        let slot = Arc::new(Mutex::new(None));
        let filled = Arc::clone(&slot);
        Box::pin(async move {
            let work = Box::pin(async move {
                let result = self.work.await;
                *filled.lock() = Some(result);
            });
            match self.driver {
                Driver::Backend(backend) => backend.drive(work).await,
                Driver::Function(drive) => drive(work).await,
            }
            slot.lock().take().expect("`Backend::drive` runs the operation to its end")
        })
    }
}

impl<T> fmt::Debug for Task<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Task").finish_non_exhaustive()
    }
}

/// Gives an operation `.await` and `.wait()`. Its last argument turns the operation into a [`Task`].
macro_rules! runnable {
    ($operation:ty => $output:ty, |$this:ident| $task:expr) => {
        impl $operation {
            fn into_task(self) -> $crate::store::runtime::Task<$output> {
                let $this = self;
                $task
            }

            /// Runs the operation on this thread.
            #[cfg(all(feature = "std", not(target_family = "wasm")))]
            pub fn wait(self) -> $crate::Result<$output> {
                self.into_task().wait()
            }
        }

        impl IntoFuture for $operation {
            type Output = $crate::Result<$output>;
            type IntoFuture = $crate::backend::BoxFuture<'static, Self::Output>;

            fn into_future(self) -> Self::IntoFuture {
                self.into_task().into_future()
            }
        }
    };
}

pub(crate) use runnable;
