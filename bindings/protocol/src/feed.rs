//! A handle on a feed of any kind of item.

use alloc::{boxed::Box, format, string::String, sync::Arc};
use core::task::{Context, Poll};
use core::{future::poll_fn, pin::Pin};

use atomic_waker::AtomicWaker;
use logkeel_core::backend::Shareable;
use logkeel_core::{Feed, Result};
use spin::Mutex;

use crate::handle::{Handle, kinds};
use crate::reply::{IntoReply, Later, Maybe, Reply};

/// A feed, as a reply. Each `T` of it becomes an item `U`.
pub(crate) struct Items<T, U = T>(pub(crate) Feed<T>, pub(crate) fn(T) -> U);

impl<T> Items<T> {
    pub(crate) fn of(feed: Feed<T>) -> Self {
        Self(feed, |item| item)
    }
}

impl<T: Shareable + 'static, U: IntoReply> IntoReply for Items<T, U> {
    fn into_reply(self, is_raw: bool) -> Reply {
        let (feed, convert) = (Mutex::new(self.0), self.1);
        let poll = move |context: &mut Context<'_>| {
            let next = Pin::new(&mut feed.lock().try_next()).poll(context);
            next.map_ok(|item| Maybe(item.map(convert)).into_reply(is_raw))
        };
        let state = State { poll: Mutex::new(Some(Box::new(poll))), waiting: AtomicWaker::new() };
        Reply::Handle(Handle::new(OpenFeed(Arc::new(state))))
    }

    fn typescript() -> String {
        format!("Held<\"Feed\", {}>", U::typescript())
    }
}

trait PollNext: Fn(&mut Context<'_>) -> Poll<Result<Reply>> + Shareable {}
impl<F: Fn(&mut Context<'_>) -> Poll<Result<Reply>> + Shareable> PollNext for F {}

pub(crate) struct OpenFeed(Arc<State>);

kinds!(OpenFeed as "Feed");

struct State {
    /// `None` once the feed is stopped.
    poll: Mutex<Option<Box<dyn PollNext>>>,
    waiting: AtomicWaker,
}

impl OpenFeed {
    /// The next item, or `undefined` once the feed has ended or is stopped.
    pub(crate) fn next(&self) -> Later<Reply> {
        let state = self.0.clone();
        Later(Box::pin(poll_fn(move |context| {
            state.waiting.register(context.waker());
            state.poll.lock().as_ref().map_or(Poll::Ready(Ok(Reply::Nothing)), |poll| poll(context))
        })))
    }

    pub(crate) fn stop(&self) {
        *self.0.poll.lock() = None;
        self.0.waiting.wake();
    }
}
