//! Filling a session from a JSON Lines file of any size.

use alloc::{boxed::Box, vec::Vec};

use super::batch::{Batch, check_expected};
use super::copy::LogCopier;
use super::handle::Session;
use super::side_changes::SideChanges;
use super::torn_tail::commit_saving_any_torn_tail;
use crate::backend::Capability;
use crate::jsonl::{Cleaner, Events, Format, Sniffer};
use crate::log::{Decoder, Encoder};
use crate::store::runtime::Task;
use crate::store::schema::{DocumentChange, InfoChange, format};
use crate::store::txn::{Attempt, HistoryEdit, Staging, Txn};
use crate::{Cursor, Details, Error, Result, Skipped, Timestamp};

/// The result of an [`Import`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Imported {
    /// How many records it made.
    pub records: u64,
    /// The cursor of the last.
    pub cursor: Cursor,
    /// How many bytes were left out because the file stops in the middle of a record.
    pub torn: u64,
    /// The bad lines that it was asked to pass over.
    pub skipped: Skipped,
}

/// An import under way: each line of a file becomes one record, unchanged, in bounded memory.
/// The file may also be UTF-16, one JSON array of objects, or pretty-printed objects. An empty file is
/// refused, though an import that was never pushed to makes an empty session.
///
/// The history appears whole at [`finish`](Self::finish), or not at all. A logkeel log is verified,
/// and keeps its events, times and turns. Its cursors hold too if it starts at 1, goes into a new
/// session and has no line that another program added.
///
/// Each step takes the import and gives it back, so that a failed one can't be continued. A failure
/// removes what was staged. What a dropped or killed import staged goes with the session's next
/// large job, or with [`remove_expired`](crate::Store::remove_expired).
///
/// ```
/// # let store = logkeel_core::Store::open(logkeel_core::backend::Memory::new()).wait()?;
/// let mut import = store.session("chat")?.import();
/// for chunk in ["{\"n\":1}\n{\"n\"", ":2}\n"] {
///     import = import.push(chunk).wait()?;
/// }
/// assert_eq!(import.finish().wait()?.records, 2);
/// # Ok::<(), logkeel_core::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "an import stores nothing until it is finished"]
pub struct Import(Box<State>);

#[derive(Debug)]
struct State {
    session: Session,
    cleaner: Cleaner,
    input: Input,
    /// Whether `push` was called, even with no bytes.
    has_file: bool,
    replaces: bool,
    /// The last record of the log that it adds to, if it does.
    continues: Option<Cursor>,
    changes: SideChanges,
    now: Timestamp,
    /// The log's last record and highest `seq` when the import began, once it has.
    found: Option<(Cursor, u64)>,
    encoder: Encoder,
    last: Cursor,
    staging: Staging,
}

#[derive(Debug)]
enum Input {
    Sniffing(Sniffer),
    Log(Box<Decoder>),
    Plain(Events),
}

impl Import {
    pub(crate) fn new(session: &Session) -> Self {
        Self(Box::new(State {
            session: session.clone(),
            cleaner: Cleaner::new(),
            input: Input::Sniffing(Sniffer::new()),
            has_file: false,
            replaces: false,
            continues: None,
            changes: SideChanges::default(),
            now: session.store().now(),
            found: None,
            encoder: Encoder::anew(0),
            last: Cursor::START,
            staging: Staging::new(session.staging_area()),
        }))
    }

    /// Replaces the session's records, as [`Session::replace`] does, instead of failing with
    /// `AlreadyExists` if it has some. Ask before the first push.
    pub fn replace(mut self) -> Self {
        self.0.replaces = true;
        self
    }

    /// Adds to the log that ends with `last`, and fails with `Conflict` if it ends elsewhere. That copies
    /// the log, so it is only for more records than an update should hold in memory. Ask before the first push.
    #[doc(hidden)]
    pub fn after(mut self, last: Cursor) -> Self {
        self.0.continues = Some(last);
        self
    }

    /// Leaves out lines that are not JSON or are damaged, and lists them, instead of failing at the
    /// first. Ask before the first push.
    pub fn skip_bad_lines(mut self) -> Self {
        self.0.cleaner = Cleaner::skipping();
        self
    }

    /// Also changes the info, in the commit that publishes the records.
    pub fn info(mut self, change: InfoChange) -> Self {
        self.0.changes.info = self.0.changes.info.then(change);
        self
    }

    /// Also writes a document, in the commit that publishes the records.
    pub fn document(mut self, change: DocumentChange) -> Self {
        self.0.changes.add_document(change);
        self
    }

    /// Takes the file's next bytes, which may be cut anywhere. An error names the bad line.
    pub fn push(mut self, chunk: impl Into<Vec<u8>>) -> Task<Self> {
        self.0.has_file = true;
        self.step(chunk.into(), Vec::new())
    }

    /// Takes events that have been read already, each batch with its time and turn.
    #[doc(hidden)]
    pub fn push_batches(self, batches: Vec<Batch>) -> Task<Self> {
        self.step(Vec::new(), batches)
    }

    fn step(mut self, chunk: Vec<u8>, batches: Vec<Batch>) -> Task<Self> {
        self.0.session.clone().task(|_| async move {
            let result = self.0.take(&chunk, batches, false).await;
            self.0.staging.discard_on_failure(result).await.map(|_| self)
        })
    }

    /// Ends the file and publishes the history. It fails if the log has changed since the first push.
    pub fn finish(mut self) -> Task<Imported> {
        self.0.session.clone().task(|_| async move {
            let result = self.0.publish().await;
            self.0.staging.discard_on_failure(result).await
        })
    }

    /// Gives up, and removes what was staged.
    pub fn abort(mut self) -> Task<()> {
        self.0.session.clone().task(|_| async move { self.0.staging.clear().await })
    }
}

impl State {
    /// Returns how many bytes of the input were torn.
    async fn take(&mut self, chunk: &[u8], mut batches: Vec<Batch>, is_over: bool) -> Result<u64> {
        if self.found.is_none() {
            self.begin().await?;
        }
        let mut lines = Vec::new();
        if is_over {
            self.cleaner.finish(&mut lines)?;
        } else {
            self.cleaner.push(chunk, &mut lines)?;
        }
        let torn = self.input.read(&lines, is_over, &mut self.cleaner, &mut batches)?;
        for batch in batches {
            batch.encode(&mut self.encoder, &mut self.last, self.now)?;
        }
        self.staging.push(&self.encoder.take()).await?;
        Ok(torn)
    }

    async fn begin(&mut self) -> Result<()> {
        self.session.store().require_writable(Capability::Events)?;
        if let Some(last) = self.continues {
            let mut txn = self.session.store().txn();
            return txn.run((self, last), |(this, last), _| Box::pin(this.copy_log(*last))).await;
        }
        let view = self.session.current_view().await?;
        view.end.encoder()?;
        let highest = view.end.highest_seq();
        if !self.replaces && highest > view.base() {
            return Err(Error::AlreadyExists(Details::none()));
        }
        self.changes.base = (highest > 0).then_some(highest);
        (self.found, self.encoder) = (Some((view.end.cursor(), highest)), Encoder::anew(highest));
        Ok(())
    }

    async fn copy_log(&mut self, last: Cursor) -> Attempt<()> {
        let mut view = self.session.view().await?;
        let end = view.end;
        check_expected(Some(last), end.cursor())?;
        self.staging.clear().await?;
        let mut log =
            LogCopier::new(&self.session, &mut view, 0..end.torn().start, end.cursor()).await?;
        log.copy_to(&mut self.staging).await?;
        (self.found, self.encoder, self.last) =
            (Some((end.cursor(), end.highest_seq())), end.encoder()?, end.cursor());
        Ok(())
    }

    async fn publish(&mut self) -> Result<Imported> {
        let torn = self.take(&[], Vec::new(), true).await?;
        if self.has_file && !self.cleaner.has_content() {
            // A download that failed must not become a session, or replace one.
            return Err(Error::invalid_argument("the file is empty"));
        }
        self.staging.finish().await?;
        let mut txn = self.session.store().txn();
        txn.run(&mut *self, |this, txn| Box::pin(this.try_publish(txn))).await?;
        let records = self.encoder.cursor().seq - self.found.map_or(0, |(_, highest)| highest);
        Ok(Imported { records, cursor: self.last, torn, skipped: self.cleaner.skipped() })
    }

    async fn try_publish(&mut self, txn: &mut Txn) -> Attempt<()> {
        let (session, known) = (&self.session, self.session.known());
        let view = session.view().await?;
        let actual = view.end.cursor();
        match self.found.filter(|&found| found != (actual, view.end.highest_seq())) {
            Some((expected, _)) if self.replaces || self.continues.is_some() => {
                return Err(Error::conflict(expected, actual).into());
            }
            Some(_) => return Err(Error::AlreadyExists(Details::none()).into()),
            None => {}
        }

        // The records of a log keep their times, which may be older than the session's TTL.
        self.changes.is_activity = view.ttl().is_some();
        if view.has_history() && self.continues.is_none() {
            let edit = HistoryEdit::Import { view: &view, tip: self.last };
            self.changes.history = txn.keep_history(session.staging_area(), edit)?.await?;
        }
        let prepared = self.changes.add_to(txn, session, &view, self.last, self.now).await?;
        self.staging.publish(&session.keys().log, txn).await?;
        let (version, _) = commit_saving_any_torn_tail(session, Some(&view), txn).await?;
        session.remember_written(&known, prepared.instance, &self.encoder, version);
        Ok(())
    }
}

impl Input {
    /// Adds the records that `chunk` completes to `out`, and returns how many bytes were torn.
    fn read(
        &mut self,
        chunk: &[u8],
        is_over: bool,
        cleaner: &mut Cleaner,
        out: &mut Vec<Batch>,
    ) -> Result<u64> {
        let mut torn = 0;
        match self {
            Self::Sniffing(sniffer) => {
                let Some((format, start)) = sniffer.push(chunk, is_over) else { return Ok(0) };
                if format == Format::Plain && format::is_archive(&start[..start.len().min(512)]) {
                    return Err(Error::invalid_argument(
                        "the file is an archive; import it into the store, and not into a session",
                    ));
                }
                *self = match format {
                    Format::Log => Self::Log(Box::default()),
                    Format::Plain => Self::Plain(Events::new()),
                };
                return self.read(&start, is_over, cleaner, out);
            }
            Self::Log(decoder) => {
                let first = decoder.push(chunk);
                let last = is_over.then(|| core::mem::take(&mut **decoder).finish());
                for decoded in [first].into_iter().chain(last) {
                    decoded.damage.iter().try_for_each(|&damage| cleaner.tolerate(damage))?;
                    for record in &decoded.records {
                        out.push(Batch::copy_of(&record)?);
                    }
                    torn = decoded.torn;
                }
            }
            Self::Plain(lines) => {
                let mut events = Vec::new();
                lines.push(chunk, &mut events)?;
                if is_over {
                    torn = core::mem::take(lines).finish_file(&mut events)?;
                }
                out.extend(events.into_iter().map(|event| Batch::new([event])));
            }
        }
        Ok(torn)
    }
}
