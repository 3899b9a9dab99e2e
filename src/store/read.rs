//! Reading forward, at once or as a stream.

use alloc::boxed::Box;

use super::Session;
use super::page::{PAGE_BYTES, Page, Stretch};
use super::source::{Attempt, Source, persist};
use super::task::{Task, runnable};
use crate::backend::{BoxFuture, Slice, Version};
use crate::log::Seek;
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
        Self { session: session.clone(), after: Cursor::START, limit: usize::MAX, salvage: false }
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

    /// Reads a page at a time instead of all at once, in bounded memory.
    pub fn stream(self) -> Reader {
        Reader { read: self, underway: None, is_done: false }
    }

    fn into_task(self) -> Task<Page> {
        self.session.clone().task(|_| {
            Box::pin(async move {
                let (page, damage, _) = persist!(self.begin(u64::MAX).await)?;
                damage.map_or(Ok(page), |damage| Err(damage.into()))
            })
        })
    }

    async fn begin(&self, budget: u64) -> Attempt<(Page, Option<Damage>, Underway)> {
        self.session.store().require(crate::Capability::Events)?;
        let mut view = self.session.look().await?;
        let position = view.log.search(Seek::new(self.after, &view.end)).await??;
        let stretch = Stretch {
            position,
            end: view.end.torn().start,
            limit: self.limit,
            salvage: self.salvage,
        };
        let blank = Page::new(&self.session, &view);
        let underway = Underway { version: view.log.version, stretch, blank };
        self.proceed(underway, &mut view.log, budget).await
    }

    async fn proceed(
        &self,
        mut underway: Underway,
        log: &mut Source,
        budget: u64,
    ) -> Attempt<(Page, Option<Damage>, Underway)> {
        let (stretch, mut page) = (&mut underway.stretch, underway.blank.clone());
        let damage = stretch.decode(log, budget, &mut page).await?;
        // A bare `seq` past the end must not move back, or the next read would repeat records.
        if page.cursor.seq < self.after.seq {
            page.cursor = self.after;
        }
        page.truncated = stretch.position.offset() < stretch.end || page.torn > 0;
        Ok((page, damage, underway))
    }
}

runnable!(Read => Page);

/// Where a stream stands in one version of the log.
#[derive(Clone, Debug)]
struct Underway {
    version: Option<Version>,
    stretch: Stretch,
    /// What every page says of the session.
    blank: Page,
}

/// A read that comes a page at a time, up to where the log ended when the first was read.
///
/// ```
/// # let store = logkeel_core::Store::open(logkeel_core::backend::Memory::new()).wait()?;
/// # let chat = store.session("chat")?;
/// # chat.append_all([1, 2, 3]).wait()?;
/// let (mut reader, mut sum) = (chat.read().stream(), 0);
/// while let Some(page) = reader.next_page().wait()? {
///     for record in &page.records {
///         sum += record.event::<u32>()?;
///     }
/// }
/// assert_eq!(sum, 6);
/// # Ok::<(), logkeel_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Reader {
    /// What is left to read, for starting over if the log is rewritten.
    read: Read,
    underway: Option<Underway>,
    is_done: bool,
}

impl Reader {
    /// Reads the next page, or `None` after the last. There is always a first, even if it is empty.
    ///
    /// The records before any damage come first, and then the error. If the future is dropped, the
    /// next call reads the same page.
    pub fn next_page(&mut self) -> NextPage<'_> {
        NextPage { reader: self }
    }

    async fn advance(mut self) -> Result<(Option<Page>, Self)> {
        if self.is_done {
            return Ok((None, self));
        }
        let (page, damage, underway) = persist!(self.try_advance().await)?;
        if let Some(damage) = damage.filter(|_| page.records.is_empty()) {
            return Err(damage.into());
        }
        self.is_done = underway.stretch.is_over();
        (self.read.after, self.read.limit) = (page.cursor, underway.stretch.limit);
        self.underway = Some(underway);
        Ok((Some(page), self))
    }

    async fn try_advance(&mut self) -> Attempt<(Page, Option<Damage>, Underway)> {
        let Some(underway) = self.underway.take() else { return self.read.begin(PAGE_BYTES).await };
        let session = &self.read.session;
        let nothing_kept = underway.version.map(|version| Slice { bytes: [].into(), version });
        let mut log = Source::new(session.store(), &session.keys().log, nothing_kept);
        self.read.proceed(underway, &mut log, PAGE_BYTES).await
    }
}

/// Reads the next page of a [`Reader`].
#[derive(Debug)]
#[must_use = "an operation does nothing until `.await` or `.wait()`"]
pub struct NextPage<'a> {
    reader: &'a mut Reader,
}

impl NextPage<'_> {
    /// Works on a copy, so that the reader moves only when the page is delivered.
    fn task(&self) -> Task<(Option<Page>, Reader)> {
        self.reader.read.session.task(|_| Box::pin(self.reader.clone().advance()))
    }

    fn deliver(self, (page, moved): (Option<Page>, Reader)) -> Option<Page> {
        *self.reader = moved;
        page
    }

    /// Runs the operation on this thread.
    #[cfg(all(feature = "std", not(target_family = "wasm")))]
    pub fn wait(self) -> Result<Option<Page>> {
        self.task().wait().map(|advanced| self.deliver(advanced))
    }
}

impl<'a> IntoFuture for NextPage<'a> {
    type Output = Result<Option<Page>>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move { self.task().await.map(|advanced| self.deliver(advanced)) })
    }
}
