//! How operations run: as a [`Task`] with one result, or a [`Feed`] with many.

mod feed;
mod task;
mod watch;

pub(crate) use feed::FeedSender;
pub use feed::{Feed, Next};
pub use task::Task;
pub(crate) use task::{Work, runnable};
pub(crate) use watch::Watch;
