//! Making results on other threads, while this one takes them in order.

use std::num::NonZero;
use std::sync::mpsc;
use std::thread::{self, Scope};

use logkeel::Feed;

use crate::failure::{Failure, Result};

/// How many items of a feed may wait. Each is a page or a chunk, so this bounds the memory.
const MOST_WAITING: usize = 4;
/// More would mostly wait for the disk, and each holds some memory.
const MOST_THREADS: usize = 8;

/// Calls `take` with each item of `feed`, until either of them fails.
pub(crate) fn read_ahead<T: Send>(mut feed: Feed<T>, mut take: impl FnMut(T) -> Result) -> Result {
    let (sender, items) = mpsc::sync_channel(MOST_WAITING);
    thread::scope(|scope| {
        spawn(scope, move || {
            std::iter::from_fn(|| feed.try_next().wait().transpose())
                .try_for_each(|item| sender.send(item))
                .ok();
        })?;
        items.into_iter().try_for_each(|item| take(item?))
    })
}

/// Runs `work` on the inputs, on every core, and calls `take` with what it sends, in the order of the inputs.
///
/// Each thread may be `most_waiting` results ahead. The function that `work` sends with gives `false` once no more
/// is wanted.
pub(crate) fn in_order<I: Sync, T: Send>(
    inputs: &[I],
    most_waiting: usize,
    work: impl Fn(&I, &mut dyn FnMut(T) -> bool) + Sync,
    mut take: impl FnMut(&I, T) -> Result,
) -> Result {
    let count =
        thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS).min(inputs.len());
    thread::scope(|scope| {
        let (work, mut receivers) = (&work, Vec::new());
        for first in 0..count {
            // `None` ends the results of one input.
            let (sender, receiver) = mpsc::sync_channel(most_waiting);
            receivers.push(receiver);
            spawn(scope, move || {
                let mut own = inputs.iter().skip(first).step_by(count);
                own.try_for_each(|input| {
                    work(input, &mut |item| sender.send(Some(item)).is_ok());
                    sender.send(None)
                })
                .ok();
            })?;
        }
        for (input, receiver) in inputs.iter().zip(receivers.iter().cycle()) {
            receiver.iter().map_while(|item| item).try_for_each(|item| take(input, item))?;
        }
        Ok(())
    })
}

fn spawn<'scope>(scope: &'scope Scope<'scope, '_>, work: impl FnOnce() + Send + 'scope) -> Result {
    // glibc keeps freed memory only up to twice the largest block yet freed. Without this one, the buffer for each
    // page of a log is faulted in anew, which takes a third of a search's time.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(8 << 20)));
    let spawned = thread::Builder::new().spawn_scoped(scope, work);
    spawned.map(drop).map_err(|error| Failure::Refused(format!("can't start a thread: {error}")))
}
