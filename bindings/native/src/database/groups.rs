//! Appends to different sessions that share a transaction.
//!
//! Most of an append's cost to a server is the transaction around it. So one group is sent at a time, and the
//! appends that arrive meanwhile make up the next. No append waits for a timer.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use logkeel_core::backend::Version;
use logkeel_core::{Error, Result};
use tokio::sync::oneshot;

use super::change::Change;
use super::engine::{Connection, Engine};
use super::fault::Answer;
use super::pool::{Pool, Purpose};
use super::runtime;

const MOST_APPENDS: usize = 256;
/// An append of more than one row's bytes goes alone.
const LARGEST_APPEND: usize = 64 << 10;
/// How long a group may hold up the next. A connection that hangs then delays no later append.
const PATIENCE: Duration = Duration::from_millis(100);

/// The change, and whether its group applied it.
type Reply = (Change, Answer<bool>);

#[derive(Clone, Default)]
pub(super) struct Groups(Arc<Mutex<Queue>>);

#[derive(Default)]
struct Queue {
    waiting: Vec<(Change, oneshot::Sender<Reply>)>,
    has_sender: bool,
}

/// The version that `change` will leave, if it is an append that can join a group.
pub(super) fn version_after(change: &Change) -> Option<Version> {
    let (before, bytes) = change.as_append().filter(|(_, bytes)| bytes.len() <= LARGEST_APPEND)?;
    Some(Version { len: before.len + bytes.len() as u64, ..before })
}

impl Groups {
    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) async fn join<E: Engine>(&self, pool: &Pool<E>, append: Change) -> Result<Reply> {
        let (runtime, (sender, reply)) = (runtime::handle()?, oneshot::channel());
        let had_sender = {
            let mut queue = self.queue();
            queue.waiting.push((append, sender));
            std::mem::replace(&mut queue.has_sender, true)
        };
        if !had_sender {
            runtime.spawn(self.clone().send_waiting(pool.clone()));
        }
        reply.await.map_err(Error::outcome_unknown)
    }

    async fn send_waiting<E: Engine>(self, pool: Pool<E>) {
        while let Some(group) = self.take_group() {
            // After the timeout, the task goes on by itself.
            tokio::time::timeout(PATIENCE, tokio::spawn(send(pool.clone(), group))).await.ok();
        }
    }

    /// The first waiting appends of one durability. With none, the sender ends.
    fn take_group(&self) -> Option<Vec<(Change, oneshot::Sender<Reply>)>> {
        let mut queue = self.queue();
        queue.has_sender = !queue.waiting.is_empty();
        let is_strict = queue.waiting.first()?.0.is_strict();
        let alike = queue.waiting.extract_if(.., |(append, _)| append.is_strict() == is_strict);
        Some(alike.take(MOST_APPENDS).collect())
    }
}

async fn send<E: Engine>(pool: Pool<E>, group: Vec<(Change, oneshot::Sender<Reply>)>) {
    let (appends, senders): (Vec<_>, Vec<_>) = group.into_iter().unzip();
    let purpose = Purpose::Commit { has_fairness_lock: false };
    let applied = pool
        .send(purpose, &appends, |connection, appends| {
            Box::pin(connection.append_together(appends))
        })
        .await;
    for (index, (append, sender)) in appends.into_iter().zip(senders).enumerate() {
        let answer = applied.as_ref().map(|applied| applied[index]).map_err(Clone::clone);
        // The caller may have dropped its future, which doesn't undo its append.
        sender.send((append, answer)).ok();
    }
}
