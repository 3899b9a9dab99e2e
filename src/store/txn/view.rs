//! A session's state at one moment: its info, and where its log ends.

use alloc::vec::Vec;
use core::time::Duration;

use super::attempt::Attempt;
use super::log_reader::LogReader;
use super::store::{Store, WHOLE_VALUE};
use crate::backend::{Slice, Span, Version};
use crate::log::{End, Recovery, Seek};
use crate::store::schema::info::{self, Field};
use crate::store::schema::summary::LogSummary;
use crate::store::schema::{Info, SessionKeys};
use crate::{Cursor, Error, Timestamp};

/// How much of a log's end a view usually starts with. It is enough that a follower seldom reads twice.
pub(crate) const FIRST_READ_BYTES: u64 = 32 << 10;

#[derive(Clone)]
pub(crate) struct View {
    pub(crate) log: LogReader,
    /// If the log is empty, its cursor is `START`, though its next `seq` goes on from the info's `base`.
    pub(crate) end: End,
    pub(crate) info_version: Option<Version>,
    /// `None` if it is absent or damaged. The log can be read and appended to without it.
    pub(crate) info: Option<Info>,
}

impl View {
    /// Reads a session. If its log still has the `known` version, this skips the search for its end.
    pub(crate) async fn of(
        store: &Store,
        keys: &SessionKeys,
        last_bytes: u64,
        known: Option<(Version, End)>,
    ) -> Attempt<Self> {
        // The info is created no later than the log, so reading it second never misses it.
        let reads = [(&keys.log, Span::Last(last_bytes)), (&keys.info, WHOLE_VALUE)];
        Self::of_slices(store, keys, store.read(reads).await?, known).await
    }

    /// The same, from the last bytes of its log and all of its info.
    pub(crate) async fn of_slices(
        store: &Store,
        keys: &SessionKeys,
        [last, info]: [Option<Slice>; 2],
        known: Option<(Version, End)>,
    ) -> Attempt<Self> {
        let mut log = LogReader::new(store, &keys.log, last);
        let end = match known {
            Some((version, end)) if log.version == Some(version) => end,
            _ => log.search(Recovery::new(log.len())).await?,
        };
        let info_version = info.as_ref().map(|info| info.version);
        let mut view =
            Self { log, end, info_version, info: info.and_then(|info| Info::parse(&info.bytes)) };
        // `format.json` was checked on opening, but a later version may have migrated the session since.
        view.info.as_ref().map_or(Ok(()), Info::check_format)?;
        // The numbering of an emptied log goes on from the info's `base`.
        if view.end.cursor().seq == 0 {
            view.end.reserve_through(view.base());
        }
        if let Some(seq) = view.info.as_ref().and_then(|info| info.gap_after(view.end.cursor())) {
            view.end.lose_through(seq);
        }
        Ok(view)
    }

    /// What the index's [summary](crate::backend::Dated::summary) shows of a session, unless that lacks its info.
    /// It has no true versions, so it serves only to describe the session.
    pub(crate) fn of_summary(store: &Store, keys: &SessionKeys, summary: &str) -> Option<Self> {
        let (log, info) = summary.split_once('\n')?;
        let info = Info::of_valid_text(info.into()).filter(|info| info.check_format().is_ok())?;
        let (mut last, mut end) = (None, End::EMPTY);
        if !log.is_empty() {
            let LogSummary { len, cursor, ts } = LogSummary::parse(log)?;
            last = Some(Slice { bytes: Vec::new(), version: Version { generation: 0, len } });
            end = End::after(cursor, ts, len);
        }
        let log = LogReader::new(store, &keys.log, last);
        Some(Self { log, end, info_version: Some(Version::default()), info: Some(info) })
    }

    /// The view of a session that doesn't exist.
    pub(crate) fn empty(store: &Store, keys: &SessionKeys) -> Self {
        let log = LogReader::new(store, &keys.log, None);
        Self { log, end: End::EMPTY, info_version: None, info: None }
    }

    pub(crate) fn exists(&self) -> bool {
        self.log.version.is_some() || self.info_version.is_some()
    }

    /// Whether the session may have branches, or may have synced.
    pub(crate) fn has_history(&self) -> bool {
        self.get(info::HISTORY).is_some()
    }

    pub(crate) fn has_damaged_info(&self) -> bool {
        self.info.is_none() && self.info_version.is_some()
    }

    /// Fails with `StaleCursor` if `cursor` is of another history. A cursor on a trimmed record passes.
    pub(crate) async fn check_history(&mut self, cursor: Cursor) -> Attempt<()> {
        match self.log.search(Seek::new(cursor, &self.end)).await? {
            Err(stale @ Error::StaleCursor { .. }) => Err(stale.into()),
            _ => Ok(()),
        }
    }

    pub(crate) fn log_end(&self) -> Option<(Version, End)> {
        self.log.version.map(|version| (version, self.end))
    }

    pub(crate) fn get<T>(&self, field: Field<T>) -> Option<T> {
        self.info.as_ref()?.get(field)
    }

    pub(crate) fn base(&self) -> u64 {
        self.get(info::BASE).unwrap_or(0)
    }

    pub(crate) fn ttl(&self) -> Option<Duration> {
        self.get(info::TTL).map(Timestamp::since_epoch)
    }

    pub(crate) fn last_active(&self) -> Timestamp {
        let last_record = (self.end.cursor().seq > 0).then(|| self.end.ts());
        last_record
            .max(self.get(info::LAST_ACTIVE))
            .or_else(|| self.get(info::CREATED))
            .unwrap_or_default()
    }
}
