//! Asking the backend's index for sessions, and giving it the summaries that it lacks.
//!
//! It lacks those of what version 1.0 wrote. So the first query that meets such a session reads it, and later
//! ones need not.

use alloc::{string::String, vec::Vec};

use super::store::{Store, WHOLE_VALUE};
use super::view::View;
use crate::Result;
use crate::backend::{Dated, Label, Labelled, Latest, Span, Summary};
use crate::log::{FIRST_READ, Sealed};
use crate::sort::sorted;
use crate::store::schema::summary::{self, LogSummary};
use crate::store::schema::{Info, SessionFolder, SessionKeys, info, layout};

/// How many sessions share one call to the backend.
const BATCH: usize = 64;

/// The request for `count` entries, from the time `until` backward.
pub(crate) fn wanted_from_index(until: u64, count: usize) -> Latest {
    Latest { folder: layout::sessions(), objects: SessionKeys::DATED, until, count }
}

impl Store {
    /// Entries of the index. With a `label`, the backend may leave out those of sessions that lack it.
    pub(crate) async fn latest(&self, wanted: &Latest, label: Option<Label>) -> Result<Vec<Dated>> {
        let narrowed = match label {
            Some(label) => self.backend.latest_labelled(&labelled(wanted.clone(), label)).await?,
            None => None,
        };
        let entries = match narrowed {
            Some(entries) => entries,
            None => self.backend.latest(wanted).await?,
        };
        self.summarise(&entries).await;
        Ok(entries)
    }

    /// The names in the folder of sessions, in order, less any that the backend can tell don't have `label`.
    pub(crate) async fn names_with(&self, label: Label) -> Result<Vec<String>> {
        let mut wanted = labelled(wanted_from_index(u64::MAX, usize::MAX), label);
        wanted.may_build_index = !self.read_only;
        let Some(entries) = self.backend.latest_labelled(&wanted).await? else {
            return self.names_in(&wanted.latest.folder).await;
        };
        self.summarise(&entries).await;
        Ok(distinct(entries.into_iter().map(|entry| entry.name).collect()))
    }

    /// A failure is not reported, since summaries are a cache, and a full disk must not fail a list. The caller's
    /// own reads meet any fault of the sessions.
    async fn summarise(&self, entries: &[Dated]) {
        let wanting = entries.iter().filter(|entry| entry.wants_summary && !self.read_only);
        for names in distinct(wanting.map(|entry| entry.name.clone()).collect()).chunks(BATCH) {
            let sessions: Vec<_> =
                names.iter().filter_map(|name| SessionKeys::in_folder(name)).collect();
            if self.try_summarise(&sessions).await.is_err() {
                return;
            }
        }
    }

    async fn try_summarise(&self, sessions: &[SessionKeys]) -> Result<()> {
        let mut reads = Vec::new();
        for keys in sessions {
            reads.extend([(&keys.log, Span::Last(FIRST_READ)), (&keys.info, WHOLE_VALUE)]);
        }
        let (mut slices, mut summaries) = (self.read_all(&reads).await?.into_iter(), Vec::new());
        for keys in sessions {
            let slices = [slices.next().flatten(), slices.next().flatten()];
            let Ok(view) = View::of_slices(self, keys, slices, None).await else { continue };
            if let Some(version) = view.log.version.filter(|_| self.backend.keeps_summary_text()) {
                let log =
                    LogSummary { len: version.len, cursor: view.end.cursor(), ts: view.end.ts() };
                summaries.push((keys.log.clone(), version, log.encode()));
            }
            let active = view.last_active();
            if let Some((version, info)) = view.info_version.zip(view.info) {
                summaries.push((keys.info.clone(), version, summary::of_info(&info, active)));
            }
        }
        self.backend.add_summaries(summaries).await
    }
}

fn labelled(latest: Latest, label: Label) -> Labelled {
    let is_session_name = SessionFolder::is_name;
    Labelled { latest, label, may_build_index: false, is_session_name, summary_of_info }
}

fn distinct(names: Vec<String>) -> Vec<String> {
    let mut names = sorted(names, Ord::cmp);
    names.dedup();
    names
}

fn summary_of_info(bytes: &[u8], log_end: Option<&[u8]>) -> Option<Summary> {
    let info = Info::parse(bytes)?;
    let in_log = match log_end {
        Some([]) => info.get(info::CREATED).filter(|_| info.get(info::LAST_ACTIVE).is_none()),
        Some(lines) => Sealed::last_of(lines).map(|(_, ts)| ts),
        None => None,
    };
    let active = info.get(info::LAST_ACTIVE).max(in_log).unwrap_or_default();
    Some(summary::of_info(&info, active))
}
