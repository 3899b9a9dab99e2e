//! Reading forward: all at once, a page at a time, or following new records as they come.

use alloc::boxed::Box;

use super::handle::Session;
use super::page::{PAGE_BYTES, Page, Scan};
use crate::backend::{Capability, Version};
use crate::log::{Position, Seek};
use crate::store::runtime::{Feed, runnable};
use crate::store::schema::layout;
use crate::store::txn::{Attempt, LogReader};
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
    pub(crate) fn new(session: &Session) -> Self {
        Self { session: session.clone(), after: 0.into(), limit: usize::MAX, salvage: false }
    }

    /// Starts after this record, and fails with `StaleCursor` if its history is not the session's.
    /// A bare `seq` is not checked: at or past the end it reads nothing.
    pub fn after(self, cursor: impl Into<Cursor>) -> Self {
        Self { after: cursor.into(), ..self }
    }

    /// Reads the history that ends in this [branch](crate::Branch), from its start, instead of the live one. It
    /// fails with `NotFound` if the session has no such record.
    pub fn branch(self, id: Cursor) -> Self {
        Self { session: self.session.on_branch(id), ..self }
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
        self.session.clone().feed(|_, out| async move {
            let mut pager = Pager::new(self);
            while let Some(page) = pager.next().await? {
                out.send(page).await;
            }
            Ok(())
        })
    }

    /// Reads what is there, and then each new record as any process or tab appends it, with no gap
    /// or repeat. No page is empty. The session need not exist yet.
    ///
    /// It ends only at its [`limit`](Self::limit). It fails with `StaleCursor` if a record that it
    /// gave is rewound or replaced, with `Trimmed` if it falls behind a trim, and with `Deleted`.
    pub fn follow(self) -> Feed<Page> {
        self.session.detached().feed(|session, out| async move {
            let watch = session.store().watch(&session.keys().folder).await?;
            let mut pager = Pager { is_following: true, ..Pager::new(Self { session, ..self }) };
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
                pager.catch_up();
            }
        })
    }

    async fn run(self) -> Result<Page> {
        let (page, damage) = Pager::new(self).advance(u64::MAX).await?;
        damage.map_or(Ok(page), |damage| Err(damage.into()))
    }
}

runnable!(Read => Page, |read| read.session.clone().task(|_| read.run()));

/// A read that goes a page at a time.
pub(crate) struct Pager {
    /// What is left to read, for starting over if the log is rewritten.
    read: Read,
    is_following: bool,
    progress: Option<Progress>,
    /// Where a follower stopped, so that it need not seek its cursor again.
    reached: Option<(Version, Position)>,
}

/// Where a read stands in one version of the log.
struct Progress {
    log: LogReader,
    scan: Scan,
    /// An empty page, with what every page says about the session.
    blank: Page,
}

impl Pager {
    pub(crate) fn new(read: Read) -> Self {
        Self { read, is_following: false, progress: None, reached: None }
    }

    pub(crate) async fn next(&mut self) -> Result<Option<Page>> {
        if self.progress.as_ref().is_some_and(|progress| progress.scan.is_over()) {
            return Ok(None);
        }
        match self.advance(PAGE_BYTES).await? {
            (page, Some(damage)) if page.records.is_empty() => Err(damage.into()),
            (page, _) => Ok(Some(page)),
        }
    }

    /// Makes the next page start from a fresh view of the log.
    fn catch_up(&mut self) {
        self.reached = self.progress.take().and_then(|Progress { log, scan, .. }| {
            // A follower that was told to start after a bare `seq` may not have reached it yet.
            let has_begun = scan.position.cursor().seq >= self.read.after.seq;
            log.version.filter(|_| has_begun).map(|version| (version, scan.position))
        });
    }

    async fn advance(&mut self, budget: u64) -> Result<(Page, Option<Damage>)> {
        let mut txn = self.read.session.store().txn();
        txn.run((self, budget), |(this, budget), _| Box::pin(this.try_advance(*budget))).await
    }

    async fn try_advance(&mut self, budget: u64) -> Attempt<(Page, Option<Damage>)> {
        let mut progress = match self.progress.take() {
            Some(progress) => progress,
            None => self.begin().await?,
        };
        let (scan, mut page) = (&mut progress.scan, progress.blank.clone());
        let damage = scan.decode(&mut progress.log, budget, &mut page).await?;
        // A bare `seq` past the end must not move back, or the next read would repeat records.
        if page.cursor.seq < self.read.after.seq {
            page.cursor = self.read.after;
        }
        page.truncated = scan.position.offset() < scan.end || page.torn > 0;
        (self.read.after, self.read.limit) = (page.cursor, scan.limit);
        self.progress = Some(progress);
        Ok((page, damage))
    }

    async fn begin(&mut self) -> Attempt<Progress> {
        let Read { session, after, limit, salvage } = &self.read;
        session.store().require(Capability::Events)?;
        let mut view = session.view().await?;
        let position = match self.reached.take().zip(view.log.version) {
            Some(((then, position), now)) if now.extends(then) => position,
            _ => view.log.search(Seek::new(*after, &view.end)).await??,
        };
        let end = if self.is_following { view.end.terminated() } else { view.end.torn().start };
        let scan = Scan { position, end, limit: *limit, salvage: *salvage };
        Ok(Progress { blank: Page::new(Some(session.id()), &view), log: view.log, scan })
    }
}
