//! Storing one session of a source.

use std::collections::HashSet;

use logkeel_core::op::Update;
use logkeel_core::{
    Batch, DocumentChange, Error, Import, ImportOutcome, InfoChange, Result, Session, SessionId,
    Store,
};

use super::chunks::Chunks;
use super::lines::{self, Line};
use super::logs::{self, MOST_HELD_BYTES};
use super::place::{self, Place, Standing};
use super::summary::{Fingerprint, Origin, Summary, sha256};
use super::{ImportedSource, Layout, Source};

/// A source, and the options of its import.
pub(super) struct Writer {
    pub(super) source: Source,
    pub(super) store: Store,
    pub(super) id: Option<SessionId>,
    pub(super) replaces: bool,
    pub(super) progress: Box<dyn FnMut(u64) + Send>,
}

impl Writer {
    pub(super) fn store(&mut self, mut summary: Summary) -> Result<ImportedSource> {
        let place = place::choose(&self.store, &self.source, &summary, self.id.as_ref())?;
        let (outcome, prior) = self.decide(&place, &summary.origin)?;
        let mut report =
            ImportedSource::new(place.session.id().clone(), outcome, summary.origin.lines);
        if outcome != ImportOutcome::Unchanged {
            let mut kept =
                prior.filter(|_| outcome == ImportOutcome::Updated).map_or(0, |prior| prior.lines);
            if let Some(lines) =
                summary.lines.as_mut().filter(|_| self.source.layout == Layout::Chats && kept > 0)
            {
                drop_stored(lines, &place.session)?;
                (kept, report.added) = (0, lines.len() as u64);
            } else {
                report.added = summary.origin.lines - kept;
            }
            self.write(&mut summary, &place, outcome, prior, kept)?;
        } else if prior.is_some_and(|prior| {
            prior.path == summary.origin.path && prior.stamp != summary.origin.stamp
        }) && summary.origin.stamp.is_some()
        {
            place.session.update().info(InfoChange::new().source(&summary.origin)).wait()?;
        }
        Ok(ImportedSource { warnings: summary.warnings, ..report })
    }

    /// What to do with the session, and what it was last imported from.
    fn decide<'a>(
        &self,
        place: &'a Place,
        origin: &Origin,
    ) -> Result<(ImportOutcome, Option<&'a Origin>)> {
        let has_no_history = matches!(self.source.layout, Layout::Log | Layout::Chats)
            && place.info.as_ref().is_some_and(|info| info.bytes == 0 && info.source.is_none());
        Ok(match &place.standing {
            Standing::Behind(prior) if prior.is_current(origin) => {
                (ImportOutcome::Unchanged, Some(prior))
            }
            Standing::Ahead => (ImportOutcome::Unchanged, None),
            Standing::Behind(prior) => (ImportOutcome::Updated, Some(prior)),
            Standing::Superseded(prior) => (ImportOutcome::Replaced, Some(prior)),
            Standing::Diverged(prior) if self.replaces => (ImportOutcome::Replaced, Some(prior)),
            Standing::Taken if self.replaces => (ImportOutcome::Replaced, None),
            Standing::Diverged(_) => {
                return Err(Error::diverged("its source was rewritten since it was imported")
                    .in_session(place.session.id()));
            }
            Standing::Taken if !has_no_history => {
                return Err(Error::already_exists(place.session.id()));
            }
            Standing::Free | Standing::Taken => (ImportOutcome::Created, None),
        })
    }

    /// Writes the lines after the first `kept`, and what goes beside them.
    fn write(
        &mut self,
        summary: &mut Summary,
        place: &Place,
        outcome: ImportOutcome,
        prior: Option<&Origin>,
        kept: u64,
    ) -> Result<()> {
        let (info, documents) = changes(summary, place, outcome, prior);
        let last = place.info.as_ref().map_or(0.into(), |info| info.cursor);
        let has_no_log = summary.origin.lines == 0 && self.source.layout != Layout::Log;
        let adds = outcome == ImportOutcome::Updated
            || has_no_log
            || (place.info.is_none() && summary.lines.is_some());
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
    fn read_if_small(&mut self, summary: &mut Summary, skip: u64) -> Result<Option<Vec<Batch>>> {
        let (mut batches, mut room) = (Vec::new(), Some(MOST_HELD_BYTES));
        self.read_again(summary, skip, |more, bytes_read| {
            room = room.and_then(|room| room.checked_sub(bytes_read));
            batches.extend(more);
            Ok(room.is_some())
        })?;
        Ok(room.map(|_| batches))
    }

    /// Gives `store` the lines that `summary` counted, from number `skip` on, for as long as it asks for more. With
    /// them it gives their size, unless they were in memory already.
    fn read_again(
        &mut self,
        summary: &mut Summary,
        skip: u64,
        mut store: impl FnMut(Vec<Batch>, usize) -> Result<bool>,
    ) -> Result<()> {
        let (source, count, mut ts) = (&self.source, summary.origin.lines, summary.first_time);
        if let Some(held) = summary.lines.take() {
            let batches = held.into_iter().map(|line| line.into_batch(&mut ts));
            return store(batches.skip(skip.try_into().unwrap_or(usize::MAX)).collect(), 0)
                .map(drop);
        }
        let Some(path) = logs::log_path(source).filter(|_| skip < count) else { return Ok(()) };
        let (mut outline, mut fingerprint) =
            (lines::outline(source.format), Fingerprint::default());
        let (mut number, mut wants_more) = (0, true);
        lines::read(Chunks::open(path)?, source, |lines, position| {
            let (mut batches, mut bytes) = (Vec::new(), 0);
            for mut line in
                lines.into_iter().take((count - number).try_into().unwrap_or(usize::MAX))
            {
                line.observe(&mut outline);
                fingerprint.add(line.event.raw());
                number += 1;
                bytes += if number > skip { line.size() } else { 0 };
                batches.extend(Some(line.into_batch(&mut ts)).filter(|_| number > skip));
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

/// Leaves out the lines that `session` has already.
fn drop_stored(lines: &mut Vec<Line>, session: &Session) -> Result<()> {
    let (mut stored, mut pages) = (HashSet::new(), session.read().stream());
    while let Some(page) = pages.try_next().wait()? {
        stored.extend(page.records.iter().map(|record| sha256(record.raw())));
    }
    lines.retain(|line| !stored.contains(&sha256(line.event.raw())));
    Ok(())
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
