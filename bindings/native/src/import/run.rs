//! Importing one source: a first reading says what it is, and a second stores it.

use std::fmt;

use logkeel_core::backend::BoxFuture;
use logkeel_core::op::{Task, Update};
use logkeel_core::{
    Batch, DocumentChange, Error, Import, ImportOutcome, InfoChange, Result, SessionId, Store,
};

use super::dialects::Observer;
use super::place::{self, Place, Standing};
use super::summary::{Fingerprint, Origin, Summary, sha256};
use super::{Source, configs, lines, logs};

/// What a log has gained is appended from memory up to this size. Beyond it, the log is staged anew.
const MOST_HELD_BYTES: usize = 8 << 20;

/// What importing a source did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImportedSource {
    /// The session.
    pub id: SessionId,
    /// What happened to it.
    pub outcome: ImportOutcome,
    /// How many records the source has.
    pub records: u64,
    /// How many of them were stored now.
    pub added: u64,
    /// What the user should know, though nothing failed.
    pub warnings: Vec<String>,
}

/// Imports a [`Source`]. If that was rewritten since an earlier import, it fails with `Diverged`.
#[must_use = "an operation does nothing until `.await` or `.wait()`"]
pub struct SourceImport {
    source: Source,
    store: Store,
    id: Option<SessionId>,
    replaces: bool,
    progress: Box<dyn FnMut(u64) + Send>,
}

impl SourceImport {
    pub(super) fn new(source: Source, store: Store) -> Self {
        Self { source, store, id: None, replaces: false, progress: Box::new(drop) }
    }

    /// Uses this session. By default it is the source's own ID, or one made from it if that can't
    /// be used or is taken.
    pub fn id(self, id: SessionId) -> Self {
        Self { id: Some(id), ..self }
    }

    /// Replaces the copy of a source that was rewritten, or what the session given by
    /// [`id`](Self::id) holds.
    pub fn replace(self) -> Self {
        Self { replaces: true, ..self }
    }

    /// Leaves out lines that are not JSON or are damaged, with a warning, instead of failing.
    pub fn skip_bad_lines(mut self) -> Self {
        self.source.skips_bad_lines = true;
        self
    }

    /// Calls `progress` with numbers that rise toward [`Source::bytes`].
    pub fn progress(self, progress: impl FnMut(u64) + Send + 'static) -> Self {
        Self { progress: Box::new(progress), ..self }
    }

    /// Runs the operation on this thread.
    pub fn wait(mut self) -> Result<ImportedSource> {
        let mut summary = if self.source.format.is_log() {
            logs::summarise(&self.source, |position| (self.progress)(position / 2))?
        } else {
            configs::summarise(&self.source)?
        };
        let origin = &mut summary.origin;
        origin.format = self.source.format.name().into();
        let path = logs::main_path(&self.source);
        origin.path = path.canonicalize().unwrap_or(path).to_string_lossy().into();
        origin.document_sha256 = summary.document.as_ref().map(|(_, json)| sha256(json.raw()));

        let place = place::choose(&self.store, &self.source, &summary.origin, self.id.as_ref())?;
        let (id, records) = (place.session.id().clone(), summary.origin.lines);
        let has_no_history = self.source.format.is_log()
            && place.info.as_ref().is_some_and(|info| info.bytes == 0 && info.source.is_none());
        let (outcome, prior) = match &place.standing {
            Standing::Behind(prior) if prior.is_current(&summary.origin) => {
                (ImportOutcome::Unchanged, Some(prior))
            }
            Standing::Ahead => (ImportOutcome::Unchanged, None),
            Standing::Behind(prior) => (ImportOutcome::Updated, Some(prior)),
            Standing::Diverged(prior) if self.replaces => (ImportOutcome::Replaced, Some(prior)),
            Standing::Taken if self.replaces => (ImportOutcome::Replaced, None),
            Standing::Diverged(_) => {
                return Err(Error::diverged("its source was rewritten since it was imported")
                    .in_session(&id));
            }
            Standing::Taken if !has_no_history => return Err(Error::already_exists(&id)),
            Standing::Free | Standing::Taken => (ImportOutcome::Created, None),
        };
        let kept =
            prior.filter(|_| outcome != ImportOutcome::Replaced).map_or(0, |prior| prior.lines);
        let mut added = 0;
        if outcome != ImportOutcome::Unchanged {
            self.write(&summary, &place, outcome, prior, kept)?;
            added = records - kept;
        }
        Ok(ImportedSource { id, outcome, records, added, warnings: summary.warnings })
    }

    fn write(
        &mut self,
        summary: &Summary,
        place: &Place,
        outcome: ImportOutcome,
        prior: Option<&Origin>,
        kept: u64,
    ) -> Result<()> {
        let (info, documents) = changes(summary, place, outcome, prior);
        let last = place.info.as_ref().map_or(0.into(), |info| info.cursor);
        let adds = outcome == ImportOutcome::Updated || !self.source.format.is_log();
        if adds && let Some(batches) = self.read_if_small(summary, kept)? {
            let update = place.session.update().info(info).expect(last);
            let update = batches.into_iter().fold(update, Update::append_batch);
            return documents.into_iter().fold(update, Update::document).wait().map(drop);
        }

        let import =
            documents.into_iter().fold(place.session.import().info(info), Import::document);
        let mut import = Some(match outcome {
            ImportOutcome::Replaced => import.replace(),
            ImportOutcome::Updated => import.after(last),
            _ => import,
        });
        let read = self.read_again(summary, kept, |batches, _| {
            import = import.take().map(|import| import.push_batches(batches).wait()).transpose()?;
            Ok(true)
        });
        match (read, import) {
            (Ok(()), Some(import)) => import.finish().wait().map(drop),
            (read, Some(import)) => read.and(import.abort().wait()),
            (read, None) => read,
        }
    }

    /// The lines from number `skip` on, unless they are too many to hold in memory.
    fn read_if_small(&mut self, summary: &Summary, skip: u64) -> Result<Option<Vec<Batch>>> {
        let (mut batches, mut room) = (Vec::new(), Some(MOST_HELD_BYTES));
        self.read_again(summary, skip, |more, bytes| {
            room = room.and_then(|room| room.checked_sub(bytes + more.len() * size_of::<Batch>()));
            batches.extend(more);
            Ok(room.is_some())
        })?;
        Ok(room.map(|_| batches))
    }

    /// Gives `store` the lines that `summary` counted, from number `skip` on, with their size, for as
    /// long as it asks for more.
    fn read_again(
        &mut self,
        summary: &Summary,
        skip: u64,
        mut store: impl FnMut(Vec<Batch>, usize) -> Result<bool>,
    ) -> Result<()> {
        let (source, count) = (&self.source, summary.origin.lines);
        let Some(path) = logs::log_path(source).filter(|_| skip < count) else { return Ok(()) };
        let (mut observer, mut fingerprint, mut number, mut ts) =
            (Observer::default(), Fingerprint::default(), 0, summary.first_time);
        let mut wants_more = true;
        lines::read(path, source, |lines, position| {
            let (mut batches, mut bytes) = (Vec::new(), 0);
            for line in lines.into_iter().take((count - number).try_into().unwrap_or(usize::MAX)) {
                let (stated, starts_turn) = observer.observe(source.format, &line.event);
                fingerprint.add(line.event.raw());
                (number, ts) = (number + 1, line.ts.or(stated).unwrap_or(ts));
                bytes += if number > skip { line.event.raw().len() } else { 0 };
                let batch = Batch::new([line.event]).ts(ts);
                let batch = line.entry.iter().fold(batch, Batch::marked_like);
                batches.extend(
                    (number > skip).then(|| if starts_turn { batch.turn() } else { batch }),
                );
            }
            wants_more = store(batches, bytes)?;
            (self.progress)(source.bytes.midpoint(position));
            Ok(wants_more && number < count)
        })?;
        if !wants_more || fingerprint.hex() == summary.origin.sha256 {
            Ok(())
        } else {
            Err(Error::io("it was rewritten while it was read; try again"))
        }
    }
}

/// What to write beside the lines. A title or a document is written only if the source's own has
/// changed, and a title that the user gave stays.
fn changes(
    summary: &Summary,
    place: &Place,
    outcome: ImportOutcome,
    prior: Option<&Origin>,
) -> (InfoChange, Vec<DocumentChange>) {
    let (origin, stored) = (&summary.origin, place.info.as_ref());
    let (mut created, mut last_active) = (summary.created, summary.last_active);
    if let Some((stored, prior)) = stored.zip(prior).filter(|_| outcome == ImportOutcome::Updated) {
        created = created.min(stored.created.unwrap_or(created));
        if stored.records != prior.lines {
            last_active = last_active.max(stored.last_active);
        }
    }
    let mut info = summary.info.clone().source(origin).created(created).last_active(last_active);
    let is_users_title = stored.and_then(|stored| stored.title.as_ref())
        != prior.and_then(|prior| prior.title.as_ref());
    if !is_users_title || (outcome == ImportOutcome::Replaced && prior.is_none()) {
        info = info.title(origin.title.as_deref());
    }

    let replaced = stored.filter(|_| outcome == ImportOutcome::Replaced).and_then(Origin::of);
    let mut documents = replaced
        .iter()
        .filter_map(Origin::document)
        .map(DocumentChange::remove)
        .collect::<Vec<_>>();
    let is_new = outcome != ImportOutcome::Updated
        || prior.is_some_and(|prior| prior.document_sha256 != origin.document_sha256);
    if let Some((name, json)) = summary.document.as_ref().filter(|_| is_new) {
        // If another import has just created the session, this one must not join it.
        let change = DocumentChange::put(name, json);
        documents.push(if stored.is_none() { change.if_version(0) } else { change });
    }
    (info, documents)
}

impl IntoFuture for SourceImport {
    type Output = Result<ImportedSource>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Task::new(Box::pin(async { self.wait() }), crate::threads::drive).into_future()
    }
}

impl fmt::Debug for SourceImport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SourceImport").field("source", &self.source).finish_non_exhaustive()
    }
}
