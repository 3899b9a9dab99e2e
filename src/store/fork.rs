//! Forking a session.

use alloc::{boxed::Box, vec::Vec};

use super::attachment::{self, Arriving};
use super::extras::Extras;
use super::prefix::{Copier, Prefix};
use super::staging::Staging;
use super::task::{Task, runnable};
use super::txn::{Attempt, Interrupt, Txn, transact};
use super::{InfoChange, Session};
use crate::backend::Capability;
use crate::{Cursor, Error, Result};

/// Copies a session to a new one, whole or not at all, and gives a handle on that.
///
/// The fork has the records up to its cursor, under the same cursors. It has the info, with the
/// actor, and names its [`parent`](crate::SessionInfo::parent). It has every attachment, and the
/// documents except those that were taken at a record that it lacks. It fails with `AlreadyExists` if its ID
/// is in use.
#[derive(Debug)]
#[must_use = "an operation does nothing until `.await` or `.wait()`"]
pub struct Fork {
    parent: Session,
    child: Result<Session>,
    at: Option<Cursor>,
    info: InfoChange,
}

impl Fork {
    pub(super) fn new(parent: &Session, id: &str) -> Self {
        Self {
            parent: parent.clone(),
            child: parent.store().session(id),
            at: None,
            info: InfoChange::new(),
        }
    }

    /// Ends the fork with this record, which may be inside a batch, instead of with the last.
    pub fn at(self, cursor: impl Into<Cursor>) -> Self {
        Self { at: Some(cursor.into()), ..self }
    }

    /// Also changes the fork's info.
    pub fn info(self, change: InfoChange) -> Self {
        Self { info: self.info.then(change), ..self }
    }

    fn into_task(self) -> Task<Session> {
        self.parent.clone().task(|parent| {
            Box::pin(async move {
                parent.store().require(Capability::Events)?;
                parent.store().check_writable()?;
                let fork = self.child.clone()?;
                transact!(parent.store(), self.attempt(&fork).await).map(|()| fork)
            })
        })
    }

    async fn attempt(&self, fork: &Session) -> Attempt<()> {
        // Staged in the parent's folder, so that erasing the parent leaves no copy behind.
        let mut copy = Copy { log: Staging::new(&self.parent), extras: Extras::default() };
        let mut result = self.gather(fork, &mut copy).await;
        if result.is_ok() {
            result = transact!(fork.store(), |txn| self.publish(fork, &copy, txn).await)
                .map_err(Interrupt::from);
        }
        if result.is_err() {
            attachment::discard(&copy.extras.attachments).await;
        }
        copy.log.discard_on_failure(result).await
    }

    async fn gather(&self, fork: &Session, copy: &mut Copy) -> Attempt<()> {
        let (parent, now) = (&self.parent, self.parent.store().backend.now());
        let mut view = parent.look().await?;
        let info = view.sound_info(parent)?;
        if fork.look().await?.exists() {
            return Err(Error::already_exists(fork.id()).into());
        }
        let at = self.at.unwrap_or(view.end.cursor());
        let Prefix { keep, ending, last } = Prefix::find(&mut view, at).await?;
        Copier::new(parent, &mut view, 0..keep, last).await?.copy_to(&mut copy.log).await?;
        copy.log.push(&ending).await?;
        copy.log.finish().await?;

        let mut documents = Vec::new();
        for document in parent.load_documents(None).await? {
            let taken = document.cursor.unwrap_or(Cursor::START);
            match view.check_history(taken).await {
                Ok(()) if taken.seq <= last.seq => documents.push(document),
                Ok(()) | Err(Interrupt::Failed(Error::StaleCursor { .. })) => {}
                Err(interrupt) => return Err(interrupt),
            }
        }
        copy.extras = Extras {
            adopted: Some(info.of_fork(parent.id(), last, now)),
            copies: documents,
            info: self.info.clone(),
            is_activity: true,
            ..Extras::default()
        };
        for stored in parent.load_attachments(None).await? {
            let mut arriving = Arriving::copy(stored.note.clone(), parent)?;
            let result = async {
                let mut pieces = stored.pieces();
                while let Some(piece) = pieces.next().await? {
                    arriving.staging.push(&piece).await?;
                }
                Ok::<_, Error>(())
            };
            let result = result.await;
            copy.extras.attachments.push(arriving);
            result?;
        }
        Ok(())
    }

    async fn publish(&self, fork: &Session, copy: &Copy, txn: &Txn) -> Attempt<()> {
        let view = fork.look().await?;
        if view.exists() {
            return Err(Error::already_exists(fork.id()).into());
        }
        let now = fork.store().backend.now();
        let mut prepared = fork.prepare(&view, &copy.extras, Cursor::START, now).await?;
        copy.log.publish(fork.keys().log.clone(), &mut prepared.commit).await?;
        // An erasure that has taken the parent must not be followed by its fork. The parent is read
        // last and checked first, so that the turn which a conflict gives holds back its writers.
        let parent = self.parent.look().await?;
        if !parent.exists() {
            return Err(Error::deleted().into());
        }
        prepared.commit.checks.splice(..0, self.parent.guarded_by(&parent).checks);
        if fork.store().commit(prepared.commit, txn).await?.is_some() {
            fork.remember(fork.known_head().0, prepared.instance, None);
        }
        Ok(())
    }
}

runnable!(Fork => Session);

struct Copy {
    log: Staging,
    extras: Extras,
}
