//! Reading forward: at once, a page at a time, or on and on as records come.

use alloc::boxed::Box;

use super::page::{PAGE_BYTES, Page, Stretch};
use super::source::Source;
use super::task::{Task, runnable};
use super::txn::{Attempt, transact};
use super::{Feed, Session, layout};
use crate::backend::{Capability, Version};
use crate::log::{Position, Seek};
use crate::{Cursor, Damage, Result};

/// Reads records, oldest first.
#[derive(Clone, Debug)]
#[must_use = "an operation does nothing until `.await` or `.wait()`"]
pub struct Read {
    session: Session,
    after: Cursor,
    limit: usize,
    salvage: bool,
}

impl Read {
    pub(super) fn new(session: &Session) -> Self {
        Self { session: session.clone(), after: 0.into(), limit: usize::MAX, salvage: false }
    }

    /// Starts after this record, and fails with `StaleCursor` if its history is not the session's.
    /// A bare `seq` is not checked: at or past the end it reads nothing.
    pub fn after(self, cursor: impl Into<Cursor>) -> Self {
        Self { after: cursor.into(), ..self }
    }

    /// Reads at most this many records, even if that ends inside a batch.
    pub fn limit(self, records: usize) -> Self {
        Self { limit: records, ..self }
    }

    /// Passes over damage and lists it in [`Page::damage`], instead of failing.
    pub fn salvage(self) -> Self {
        Self { salvage: true, ..self }
    }

    /// Reads a page at a time, in bounded memory, up to where the log ended at the first. There is
    /// always a first, even if it is empty. The records before any damage come before its error.
    pub fn stream(self) -> Feed<Page> {
        self.session.clone().feed(|out| {
            Box::pin(async move {
                let mut pager = Pager::new(self);
                while let Some(page) = pager.next().await? {
                    out.send(page).await;
                }
                Ok(())
            })
        })
    }

    /// Reads what is there, and then each new record as any process or tab appends it, with no gap
    /// or repeat. No page is empty. The session need not exist yet.
    ///
    /// It ends only at its [`limit`](Self::limit). It fails with `StaleCursor` if a record that it
    /// gave is rewound or replaced, with `Trimmed` if it falls behind a trim, and with `Deleted`.
    pub fn follow(self) -> Feed<Page> {
        let session = self.session.detached();
        session.clone().feed(|out| {
            Box::pin(async move {
                let watch = session.store().watch(&session.keys().folder).await?;
                let mut pager =
                    Pager { is_following: true, ..Pager::new(Self { session, ..self }) };
                loop {
                    while let Some(page) = pager.next().await? {
                        if !page.records.is_empty() || !page.damage.is_empty() {
                            out.send(page).await;
                        }
                    }
                    if pager.read.limit == 0 {
                        return Ok(());
                    }
                    watch.next(&out, layout::is_draft).await;
                    pager.look_again();
                }
            })
        })
    }

    fn into_task(self) -> Task<Page> {
        self.session.clone().task(|_| {
            Box::pin(async move {
                let (page, damage) = Pager::new(self).advance(u64::MAX).await?;
                damage.map_or(Ok(page), |damage| Err(damage.into()))
            })
        })
    }
}

runnable!(Read => Page);

/// A read that goes a page at a time.
pub(super) struct Pager {
    /// What is left to read, for starting over if the log is rewritten.
    read: Read,
    is_following: bool,
    underway: Option<Underway>,
    /// Where the last look at the log ended, which spares a follower the seek.
    reached: Option<(Version, Position)>,
}

/// Where a read stands in one version of the log.
struct Underway {
    log: Source,
    stretch: Stretch,
    /// What every page says of the session.
    blank: Page,
}

impl Pager {
    pub(super) fn new(read: Read) -> Self {
        Self { read, is_following: false, underway: None, reached: None }
    }

    pub(super) async fn next(&mut self) -> Result<Option<Page>> {
        if self.underway.as_ref().is_some_and(|underway| underway.stretch.is_over()) {
            return Ok(None);
        }
        match self.advance(PAGE_BYTES).await? {
            (page, Some(damage)) if page.records.is_empty() => Err(damage.into()),
            (page, _) => Ok(Some(page)),
        }
    }

    fn look_again(&mut self) {
        self.reached = self.underway.take().and_then(|Underway { log, stretch, .. }| {
            // A bare `seq` may still lie ahead.
            let has_begun = stretch.position.cursor().seq >= self.read.after.seq;
            log.version.filter(|_| has_begun).map(|version| (version, stretch.position))
        });
    }

    async fn advance(&mut self, budget: u64) -> Result<(Page, Option<Damage>)> {
        transact!(self.read.session.store(), self.try_advance(budget).await)
    }

    async fn try_advance(&mut self, budget: u64) -> Attempt<(Page, Option<Damage>)> {
        let mut underway = match self.underway.take() {
            Some(underway) => underway,
            None => self.begin().await?,
        };
        let (stretch, mut page) = (&mut underway.stretch, underway.blank.clone());
        let damage = stretch.decode(&mut underway.log, budget, &mut page).await?;
        // A bare `seq` past the end must not move back, or the next read would repeat records.
        if page.cursor.seq < self.read.after.seq {
            page.cursor = self.read.after;
        }
        page.truncated = stretch.position.offset() < stretch.end || page.torn > 0;
        (self.read.after, self.read.limit) = (page.cursor, stretch.limit);
        self.underway = Some(underway);
        Ok((page, damage))
    }

    async fn begin(&mut self) -> Attempt<Underway> {
        let Read { session, after, limit, salvage } = &self.read;
        session.store().require(Capability::Events)?;
        let mut view = session.look().await?;
        let position = match self.reached.take().zip(view.log.version) {
            Some(((then, position), now)) if now.extends(then) => position,
            _ => view.log.search(Seek::new(*after, &view.end)).await??,
        };
        let end = if self.is_following { view.end.terminated() } else { view.end.torn().start };
        let stretch = Stretch { position, end, limit: *limit, salvage: *salvage };
        Ok(Underway { blank: Page::new(session, &view), log: view.log, stretch })
    }
}
