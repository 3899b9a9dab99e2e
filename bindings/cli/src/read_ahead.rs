//! Taking the items of a feed while a second thread makes the next ones.

use std::sync::mpsc;
use std::thread;

use logkeel::Feed;

use crate::failure::{Failure, Result};

/// How many items may wait. Each is a page or a chunk, so this bounds the memory.
const MOST_WAITING: usize = 4;

/// Calls `take` with each item, in order, until either it or the feed fails.
pub(crate) fn for_each<T: Send>(mut feed: Feed<T>, mut take: impl FnMut(T) -> Result) -> Result {
    let (sender, items) = mpsc::sync_channel(MOST_WAITING);
    let produce = move || {
        while let Some(item) = feed.try_next().wait().transpose() {
            if sender.send(item).is_err() {
                return;
            }
        }
    };
    thread::scope(|scope| {
        thread::Builder::new()
            .spawn_scoped(scope, produce)
            .map_err(|error| Failure::Refused(format!("can't start a thread: {error}")))?;
        items.into_iter().try_for_each(|item| take(item?))
    })
}
