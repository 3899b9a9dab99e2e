//! Feeds: operations with many results.
//!
//! The work behind a feed is one `async` block that pauses at each item, and whenever it must wait
//! for a hint. Only the stretches between pauses go through [`Backend::drive`], so a follower that
//! is waiting holds no thread.

use alloc::{boxed::Box, sync::Arc};
use core::fmt;
use core::future::poll_fn;
use core::pin::Pin;
use core::task::{Context, Poll, ready};

use spin::Mutex;

use super::task::Task;
use crate::Result;
use crate::backend::{Backend, BoxFuture};

/// Results that come one at a time, from [`try_next`](Self::try_next) or as a `futures` stream.
///
/// It works only while it is asked for an item, so a slow consumer costs no memory. It ends after an
/// error. To stop it, drop it.
///
/// ```
/// # let store = logkeel_core::Store::open(logkeel_core::backend::Memory::new()).wait()?;
/// # let chat = store.session("chat")?;
/// # chat.append_all([1, 2, 3]).wait()?;
/// let (mut pages, mut sum) = (chat.read().stream(), 0);
/// while let Some(page) = pages.try_next().wait()? {
///     sum += page.records.events::<u32>()?.iter().sum::<u32>();
/// }
/// assert_eq!(sum, 6);
/// # Ok::<(), logkeel_core::Error>(())
/// ```
#[must_use = "a feed does nothing until it is asked for an item"]
pub struct Feed<T> {
    state: State,
    item: Arc<Mutex<Option<T>>>,
}

enum State {
    Paused(Producer),
    Running(BoxFuture<'static, Result<Option<Producer>>>),
    Over,
}

struct Producer {
    backend: Arc<dyn Backend>,
    work: BoxFuture<'static, Result<()>>,
    pause: Arc<Mutex<Option<Pause>>>,
}

enum Pause {
    WithItem,
    Until(BoxFuture<'static, ()>),
}

/// How the work behind a [`Feed`] hands over its items.
pub(crate) struct FeedSender<T> {
    item: Arc<Mutex<Option<T>>>,
    pause: Arc<Mutex<Option<Pause>>>,
}

impl<T> FeedSender<T> {
    /// Hands over an item, and goes on when the next is asked for.
    pub(crate) async fn send(&self, item: T) {
        *self.item.lock() = Some(item);
        self.pause(Pause::WithItem).await;
    }

    /// Waits for `until` without holding a thread.
    pub(crate) async fn idle(&self, until: BoxFuture<'static, ()>) {
        self.pause(Pause::Until(until)).await;
    }

    async fn pause(&self, pause: Pause) {
        *self.pause.lock() = Some(pause);
        poll_fn(|_| if self.pause.lock().is_some() { Poll::Pending } else { Poll::Ready(()) })
            .await;
    }
}

impl Producer {
    /// Runs until there is an item, or to the end.
    async fn produce(mut self, is_awaited: bool) -> Result<Option<Self>> {
        loop {
            let (backend, stretch) = (self.backend.clone(), self.run_to_pause());
            // The mutex is only there to make the result `Sync`, which a task requires.
            let stretch = Task::on(&backend, Box::pin(async { stretch.await.map(Mutex::new) }));
            match if is_awaited { stretch.await? } else { stretch.into_work().await? }.into_inner()
            {
                None => return Ok(None),
                Some((paused, Pause::WithItem)) => return Ok(Some(paused)),
                Some((paused, Pause::Until(ready))) => {
                    ready.await;
                    self = paused;
                }
            }
        }
    }

    async fn run_to_pause(mut self) -> Result<Option<(Self, Pause)>> {
        let pause = poll_fn(|context| match self.work.as_mut().poll(context) {
            Poll::Ready(result) => Poll::Ready(result.map(|()| None)),
            Poll::Pending => {
                self.pause.lock().take().map_or(Poll::Pending, |pause| Poll::Ready(Ok(Some(pause))))
            }
        });
        Ok(pause.await?.map(|pause| (self, pause)))
    }
}

impl State {
    fn poll(&mut self, context: &mut Context<'_>, is_awaited: bool) -> Poll<Result<()>> {
        *self = match core::mem::replace(self, Self::Over) {
            Self::Paused(producer) => Self::Running(Box::pin(producer.produce(is_awaited))),
            state => state,
        };
        let Self::Running(running) = self else { return Poll::Ready(Ok(())) };
        let result = ready!(running.as_mut().poll(context));
        *self = Self::Over;
        Poll::Ready(result.map(|paused| *self = paused.map_or(Self::Over, Self::Paused)))
    }
}

impl<T> Feed<T> {
    pub(crate) fn new(
        backend: &Arc<dyn Backend>,
        start: impl FnOnce(FeedSender<T>) -> BoxFuture<'static, Result<()>>,
    ) -> Self {
        let (item, pause) = (Arc::default(), Arc::default());
        let work = start(FeedSender { item: Arc::clone(&item), pause: Arc::clone(&pause) });
        Self { state: State::Paused(Producer { backend: backend.clone(), work, pause }), item }
    }

    #[cfg(feature = "sync")]
    pub(crate) fn ended() -> Self {
        Self { state: State::Over, item: Arc::default() }
    }

    /// Gives the next item, or `None` at the end. If the future is dropped, the next call gives
    /// that item.
    pub fn try_next(&mut self) -> Next<'_, T> {
        Next(self)
    }

    fn poll(&mut self, context: &mut Context<'_>, is_awaited: bool) -> Poll<Result<Option<T>>> {
        self.state.poll(context, is_awaited).map_ok(|()| self.item.lock().take())
    }
}

impl<T> futures_core::Stream for Feed<T> {
    type Item = Result<T>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<T>>> {
        self.poll(context, true).map(Result::transpose)
    }
}

impl<T> fmt::Debug for Feed<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Feed").finish_non_exhaustive()
    }
}

/// Gets the next item of a [`Feed`].
#[derive(Debug)]
#[must_use = "an operation does nothing until `.await` or `.wait()`"]
pub struct Next<'a, T>(&'a mut Feed<T>);

impl<T> Next<'_, T> {
    /// Runs the operation on this thread.
    #[cfg(all(feature = "std", not(target_family = "wasm")))]
    pub fn wait(self) -> Result<Option<T>> {
        pollster::block_on(poll_fn(|context| self.0.poll(context, false)))
    }
}

impl<T> Future for Next<'_, T> {
    type Output = Result<Option<T>>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        self.0.poll(context, true)
    }
}
