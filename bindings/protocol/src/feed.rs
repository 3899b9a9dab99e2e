//! A handle on a feed of any kind of item.

use alloc::{boxed::Box, format, string::String, sync::Arc};
use core::task::{Context, Poll};
use core::{future::poll_fn, pin::Pin};

use atomic_waker::AtomicWaker;
use logkeel_core::backend::{Sendable, Shareable};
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
        let Self(mut feed, convert) = self;
        let poll = move |context: &mut Context<'_>| {
            let next = Pin::new(&mut feed.try_next()).poll(context);
            next.map_ok(|item| Maybe(item.map(convert)).into_reply(is_raw))
        };
        let state =
            State { slot: Mutex::new(Slot::Idle(Box::new(poll))), waiting: AtomicWaker::new() };
        Reply::Handle(Handle::new(OpenFeed(Arc::new(state))))
    }

    fn typescript() -> String {
        format!("Held<\"Feed\", {}>", U::typescript())
    }
}

trait PollNext: FnMut(&mut Context<'_>) -> Poll<Result<Reply>> + Sendable {}
impl<F: FnMut(&mut Context<'_>) -> Poll<Result<Reply>> + Sendable> PollNext for F {}

pub(crate) struct OpenFeed(Arc<State>);

kinds!(OpenFeed as "Feed");

struct State {
    slot: Mutex<Slot>,
    waiting: AtomicWaker,
}

enum Slot {
    Idle(Box<dyn PollNext>),
    /// The feed is out of its slot while it works, so that stopping it never waits for another thread.
    Working,
    Stopped,
}

impl State {
    fn poll(&self, context: &mut Context<'_>) -> Poll<Result<Reply>> {
        self.waiting.register(context.waker());
        let Slot::Idle(mut poll) = self.swap_unless_stopped(Slot::Working) else {
            return Poll::Ready(Ok(Reply::Nothing));
        };
        let next = poll(context);
        self.swap_unless_stopped(Slot::Idle(poll));
        next
    }

    fn swap_unless_stopped(&self, new: Slot) -> Slot {
        let mut slot = self.slot.lock();
        if let Slot::Stopped = *slot { Slot::Stopped } else { core::mem::replace(&mut *slot, new) }
    }
}

impl OpenFeed {
    /// The next item, or `undefined` once the feed has ended or is stopped.
    pub(crate) fn next(&self) -> Later<Reply> {
        let state = self.0.clone();
        Later(Box::pin(poll_fn(move |context| state.poll(context))))
    }

    pub(crate) fn stop(&self) {
        self.0.swap_unless_stopped(Slot::Stopped);
        self.0.waiting.wake();
    }
}

/// A worker thread may end while its follower is waiting.
impl Drop for OpenFeed {
    fn drop(&mut self) {
        self.stop();
    }
}
