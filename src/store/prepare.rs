//! What every commit to a session starts with: its checks, and its info if that must change.

use alloc::string::ToString;

use super::Session;
use super::info::Info;
use super::view::View;
use crate::backend::{Commit, Write};
use crate::{Error, Result, Timestamp};

/// A commit that lacks only its write to the log.
pub(super) struct Prepared {
    pub(super) commit: Commit,
    /// The session's, if it is known.
    pub(super) instance: Option<u64>,
    /// The version that the documents get, if it writes any.
    pub(super) version: Option<u64>,
}

/// What a change to the log has to note in the info.
#[derive(Clone, Copy)]
pub(super) struct LogNote {
    /// A time at which the session was active, whatever its records say.
    pub(super) active: Option<Timestamp>,
    /// The last `seq` of the records that it replaces or trims.
    pub(super) base: Option<u64>,
}

impl Session {
    /// [`prepare`](Self::prepare), for a commit with no extras. It stands apart so that the wasm for
    /// appending holds nothing of documents or attachments.
    pub(super) async fn prepare_log(
        &self,
        view: &View,
        note: LogNote,
        now: Timestamp,
    ) -> Result<Prepared> {
        let mut commit = self.guarded_by(view);
        if view.info_version.is_some() && note.active.is_none() && note.base.is_none() {
            let instance = view.info.as_ref().map(|info| info.instance);
            return Ok(Prepared { commit, instance, version: None });
        }
        let mut info = self.info_to_change(view, false, now, &mut commit).await?;
        self.note_log(note, &mut info);
        Ok(self.with_info(commit, info))
    }

    /// A commit that holds only if the session is still as `view` saw it.
    pub(super) fn guarded_by(&self, view: &View) -> Commit {
        let keys = self.keys();
        let checks = [(keys.log.clone(), view.log.version), (keys.info.clone(), view.info_version)];
        Commit { checks: checks.into(), ..self.store().new_commit() }
    }

    /// The session's info, or a new one. A damaged one is refused, unless it `is_replaced`.
    pub(super) async fn info_to_change(
        &self,
        view: &View,
        is_replaced: bool,
        now: Timestamp,
        commit: &mut Commit,
    ) -> Result<Info> {
        if let Some(info) = &view.info {
            return Ok(info.clone());
        }
        if view.has_damaged_info() && !is_replaced {
            return Err(Error::unreadable(&self.keys().info));
        }
        self.store().mark(commit).await?;
        Ok(Info::new(self.id(), self.store().backend.unique(), now))
    }

    pub(super) fn note_log(&self, LogNote { active, base }: LogNote, info: &mut Info) {
        if let Some(active) = active {
            // A caller's old time must not make a session that is being written expire.
            let active =
                if info.ttl().is_some() { active.max(self.store().backend.now()) } else { active };
            info.set("lastActive", Some(&active.to_string()));
        }
        if let Some(base) = base {
            info.set_number("base", &base);
        }
    }

    pub(super) fn with_info(&self, mut commit: Commit, info: Info) -> Prepared {
        let instance = Some(info.instance);
        commit.writes.push(Write::Blob { key: self.keys().info.clone(), bytes: info.encode() });
        Prepared { commit, instance, version: None }
    }
}
