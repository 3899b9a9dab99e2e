//! A session as it was just now.

use core::time::Duration;

use super::info::Info;
use super::layout::SessionKeys;
use super::source::Source;
use super::txn::Attempt;
use super::{Session, Store, WHOLE_VALUE};
use crate::backend::{Slice, Span, Version};
use crate::log::{End, Recovery, Seek};
use crate::{Cursor, Error, Result, Timestamp};

/// How much of its end is read on first looking at a log. A follower seldom needs a second read.
pub(super) const FIRST_LOOK_BYTES: u64 = 32 << 10;

pub(super) struct View {
    pub(super) log: Source,
    pub(super) end: End,
    pub(super) info_version: Option<Version>,
    /// `None` if it is absent or damaged. The log can be read and appended to without it.
    pub(super) info: Option<Info>,
}

impl View {
    /// Looks at a session. If its log still has the `known` version, that end is not sought again.
    pub(super) async fn of(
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
    pub(super) async fn of_slices(
        store: &Store,
        keys: &SessionKeys,
        [last, info]: [Option<Slice>; 2],
        known: Option<(Version, End)>,
    ) -> Attempt<Self> {
        let mut log = Source::new(store, &keys.log, last);
        let end = match known {
            Some((version, end)) if log.version == Some(version) => end,
            _ => log.search(Recovery::new(log.len())).await?,
        };
        let info_version = info.as_ref().map(|info| info.version);
        let mut view =
            Self { log, end, info_version, info: info.and_then(|info| Info::parse(&info.bytes)) };
        // The store's marker is read at opening, and a later version may have come since.
        view.info.as_ref().map_or(Ok(()), Info::check_format)?;
        // A log that was replaced by nothing has no line to carry its numbering.
        if view.end.cursor().seq == 0 {
            view.end.reserve_through(view.base());
        }
        if let Some(seq) = view.info.as_ref().and_then(|info| info.gap_after(view.end.cursor())) {
            view.end.lose_through(seq);
        }
        Ok(view)
    }

    pub(super) fn exists(&self) -> bool {
        self.log.version.is_some() || self.info_version.is_some()
    }

    pub(super) fn has_damaged_info(&self) -> bool {
        self.info.is_none() && self.info_version.is_some()
    }

    /// The info of a session that is to be copied. A log that has none gets a blank one.
    pub(super) fn sound_info(&self, session: &Session) -> Result<Info> {
        if !self.exists() {
            Err(Error::not_found("it"))
        } else if self.has_damaged_info() {
            Err(Error::unreadable(&session.keys().info))
        } else {
            Ok(self.info.clone().unwrap_or_else(|| Info::new(session.id(), 0, self.last_active())))
        }
    }

    /// Fails with `StaleCursor` if `cursor` is of another history. One that is trimmed passes.
    pub(super) async fn check_history(&mut self, cursor: Cursor) -> Attempt<()> {
        match self.log.search(Seek::new(cursor, &self.end)).await? {
            Err(stale @ Error::StaleCursor { .. }) => Err(stale.into()),
            _ => Ok(()),
        }
    }

    pub(super) fn head(&self) -> Option<(Version, End)> {
        self.log.version.map(|version| (version, self.end))
    }

    pub(super) fn base(&self) -> u64 {
        self.info.as_ref().map_or(0, Info::base)
    }

    pub(super) fn ttl(&self) -> Option<Duration> {
        self.info.as_ref().and_then(Info::ttl)
    }

    pub(super) fn last_active(&self) -> Timestamp {
        let stated = |name| self.info.as_ref().and_then(|info| info.time(name));
        let last_record = (self.end.cursor().seq > 0).then(|| self.end.ts());
        last_record.max(stated("lastActive")).or_else(|| stated("created")).unwrap_or_default()
    }
}
