//! Changing a replica in memory, and adding all of that to one commit.

use alloc::{boxed::Box, vec::Vec};
use core::time::Duration;

use super::objects::write_objects;
use super::parcel::Contents;
use super::replica::{self, Content, Replica, SessionContent, is_in_object};
use super::rules::{Unapplied, less_restored};
use super::session_values;
use super::summary::{self, MOVE, Outline};
use super::unit::Unit;
use super::value::{Value, invalid};
use crate::backend::Write;
use crate::sort::sorted;
use crate::store::history::{new_history_number, removals};
use crate::store::schema::secrets::SPAWN_DOCUMENT;
use crate::store::schema::sync_state::{Edition, ValueKey, ValueKind};
use crate::store::schema::{CursorPath, Removal, RemovalKind, info, layout};
use crate::store::session::{Session, SideChanges, draft, save_any_torn_tail};
use crate::store::txn::{Attempt, LARGEST_VALUE, Txn, View};
use crate::{Cursor, Error, Result, SessionId, Timestamp, limits};

/// A session gains one each time that two copies which were created apart are merged.
const MOST_LINEAGES: usize = 64;

/// A replica, and what is to change in it.
pub(super) struct Edit<'a> {
    pub(super) replica: Replica,
    contents: &'a Contents,
    /// Each value to store, or to remove if it is `None`.
    values: Vec<(ValueKey, Option<Value>)>,
    /// The other side's `base` and time of last activity, if it has the session.
    other: Option<(u64, Duration)>,
    /// The replica's [`Head::rest`](super::summary::Head::rest) before the edit.
    rest: u64,
}

impl<'a> Edit<'a> {
    pub(super) fn new(replica: Replica, contents: &'a Contents) -> Self {
        Self { rest: replica.head().rest, replica, contents, values: Vec::new(), other: None }
    }

    /// Stores `removals`, and removes the records that they name, except the other side's `tips`. It is for
    /// those that don't delete the unit.
    pub(super) async fn apply_removals(
        &mut self,
        removals: &[Removal],
        tips: &[Cursor],
    ) -> Attempt<()> {
        if removals.is_empty() {
            return Ok(());
        } else if matches!(self.replica.unit, Unit::Actor(_)) {
            return Err(invalid("an actor has no records").into());
        }
        self.replica.markers().await?.all.extend_from_slice(removals);
        if let Some(tree) = self.replica.tree().await? {
            tree.remove(&Unapplied(&less_restored(removals, tips)).removed()).await?;
            for path in Unapplied(removals).trimmed() {
                tree.trim(path).await?;
            }
        }
        Ok(())
    }

    /// Makes the replica a copy of the same unit as the other side's, creating it if need be.
    pub(super) async fn join(&mut self, other: &Outline) -> Result<()> {
        let replica = &mut self.replica;
        if replica.content.is_none() {
            // The tombstone's markers move into the new session.
            replica.markers().await?.stored = 0;
            replica.content = Some(match &replica.unit {
                Unit::Actor(_) => Content::Actor(Box::default()),
                Unit::Session(folder) => {
                    let id = other.id.as_deref().map(SessionId::new).transpose()?;
                    let id = id
                        .filter(|id| id.folder_name() == folder.name)
                        .ok_or_else(|| invalid("it has no ID"))?;
                    // It has no document or attachment to count.
                    replica.state.revision = Some(0);
                    let view = View::empty(&replica.side.store, &folder.keys);
                    Content::Session(Box::new(SessionContent::new(
                        Session::new(&replica.side.store, id.as_str())?,
                        view,
                    )?))
                }
                Unit::Deleted(_) => return Err(invalid("it has no name")),
            });
        }
        let mut lineages =
            sorted([&replica.state.lineages[..], &other.lineages].concat(), Ord::cmp);
        lineages.dedup();
        lineages.truncate(MOST_LINEAGES);
        replica.state.lineages = lineages;
        self.other = Some((other.base.min(limits::SEQ), other.active));
        Ok(())
    }

    /// Adds the records that came, as branches, except those that this side has `trimmed`. It counts the new ones.
    pub(super) async fn add_records(&mut self, trimmed: &[&CursorPath]) -> Attempt<u64> {
        let (contents, mut count) = (self.contents, 0);
        for (records, is_upload) in &contents.records {
            let tree =
                self.replica.tree().await?.ok_or_else(|| invalid("records need a session"))?;
            let segment =
                if *is_upload { tree.receive_upload(records) } else { tree.receive(records) };
            if let Some(segment) = tree.untrimmed(segment, trimmed).await? {
                count += tree.insert(segment).await?;
            }
        }
        if let Some(tree) = self.replica.tree().await?.filter(|_| count > 0) {
            tree.split_at_forks().await?;
        }
        Ok(count)
    }

    /// Gives a value this edition. It does nothing, and gives `false`, if that needs content which didn't come.
    pub(super) fn set(&mut self, key: ValueKey, edition: Edition) -> bool {
        let tracked = self.replica.state.entry(key);
        if tracked.current.hash != edition.hash && key != MOVE {
            let value = self.contents.values.get(&key).filter(|value| value.hash() == edition.hash);
            if value.is_none() && edition.hash != 0 {
                return false;
            }
            self.values.push((key, value.cloned()));
        }
        tracked.advance_to(edition);
        if key == MOVE {
            self.replica.state.moved = edition.hash;
        }
        true
    }

    /// Stores a value as a change of this side's own.
    pub(super) fn set_own(&mut self, value: Value) {
        let key = value.key();
        self.replica.state.entry(key).observe(value.hash());
        self.values.retain(|(changed, _)| *changed != key);
        self.values.push((key, Some(value)));
    }

    /// Makes `txn` delete the session, and keep its markers with `removals`.
    pub(super) async fn delete(mut self, removals: &[Removal], txn: &mut Txn) -> Attempt<()> {
        let markers =
            Removal::encode_lines(self.replica.markers().await?.all.iter().chain(removals))?;
        let Some(Content::Session(content)) = &self.replica.content else {
            return Err(invalid("it is no session").into());
        };
        let keys = content.session.keys();
        content.session.check_unchanged(&content.view, txn);
        if !removals.iter().any(|removal| matches!(removal.kind, RemovalKind::Erasure { .. })) {
            draft::refuse_if_running(&content.session, txn).await?;
        }
        txn.check(&keys.tombstone(), self.replica.versions.tombstone);
        txn.remove(&keys.folder).put(&keys.tombstone(), markers);
        Ok(())
    }

    /// Adds the changes to `txn`, and tells whether they are more than sync's own state.
    pub(super) async fn write(&mut self, txn: &mut Txn) -> Attempt<bool> {
        let (checks, writes) = (txn.pending.checks.len(), txn.pending.writes.len());
        let (unit, versions) = (self.replica.unit.clone(), self.replica.versions);
        let tombstone = layout::tombstone(unit.id());
        let (has_changed, state_key) = match (&self.replica.content, &unit) {
            (Some(Content::Actor(documents)), Unit::Actor(keys)) => {
                for ((_, key), version) in keys.documents().into_iter().zip(documents.versions()) {
                    txn.check(key, version);
                }
                documents.write(keys, &self.values, txn)?;
                (!self.values.is_empty(), Some(keys.sync_state()))
            }
            (Some(_), Unit::Session(folder)) => {
                let has_changed = Box::pin(self.write_session(txn)).await?;
                if versions.tombstone.is_some() {
                    txn.remove(&tombstone);
                }
                (has_changed, Some(folder.keys.sync_state()))
            }
            _ => (self.write_tombstone(txn)?, None),
        };
        let replica = &self.replica;
        if let Some(key) = &state_key {
            txn.check(key, versions.state);
            if replica.stored_state.as_ref() != Some(&replica.state) {
                txn.put(key, replica.state.encode()?);
            }
        }
        if txn.pending.writes.len() == writes {
            txn.pending.checks.truncate(checks);
        } else if !matches!(unit, Unit::Actor(_)) {
            txn.check(&tombstone, versions.tombstone);
        }
        if has_changed && state_key.is_some() {
            // What came may be of an actor that is being erased.
            txn.check(&layout::erasures(), versions.erasures);
        }
        let own = &txn.pending.writes[writes..];
        if own.iter().any(is_too_large_to_read) {
            return Err(Error::over_limit(
                LARGEST_VALUE,
                "bytes in a document, or in an actor's facts",
            )
            .into());
        } else if own.iter().any(|write| write.key().is_within(&layout::agents())) {
            txn.put(&layout::actor_arrivals(), Vec::new());
        }
        Ok(has_changed)
    }

    fn write_tombstone(&self, txn: &mut Txn) -> Result<bool> {
        if let Some(markers) =
            self.replica.markers.as_ref().filter(|markers| markers.stored < markers.all.len())
        {
            if let Unit::Session(folder) = &self.replica.unit {
                txn.check(&folder.keys.log, None).check(&folder.keys.info, None);
            }
            txn.put(
                &layout::tombstone(self.replica.unit.id()),
                Removal::encode_lines(&markers.all)?,
            );
        }
        // A session that this store never had is no change that its user could see.
        Ok(false)
    }

    async fn write_session(&mut self, txn: &mut Txn) -> Attempt<bool> {
        // Whatever other copies can see of the change must write the info, so that the token changes.
        let has_new_state = self.replica.stored_state.is_none()
            || (self.values.is_empty() && self.replica.head().rest != self.rest);
        let new_markers = match &self.replica.markers {
            Some(markers) => markers.all[markers.stored..].to_vec(),
            None => Vec::new(),
        };
        let Some(content) = self.replica.session() else { return Ok(false) };
        let (session, view) = (content.session.clone(), content.view.clone());
        session.check_unchanged(&view, txn);
        let mut changes = SideChanges::default();
        let (mut has_moved, mut has_new_branches) = (false, false);
        if let Some(tree) = &mut content.tree {
            (has_moved, has_new_branches) = (tree.has_moved(), tree.write_branches(txn).await?);
            if has_moved {
                if view.exists() {
                    draft::refuse_if_running(&session, txn).await?;
                }
                changes.base = tree.base().await?;
                tree.write_log(txn).await?;
                save_any_torn_tail(&session, &view, txn).await?;
            }
        }
        let is_empty = content.tree.as_ref().is_some_and(|tree| tree.live_tip() == Cursor::START);
        if let Some((base, active)) = self.other {
            changes.base =
                changes.base.or(Some(base).filter(|&base| is_empty && base > view.base()));
            let active = Timestamp::from_duration(active);
            if has_moved || active > view.last_active() {
                content.info.set(info::LAST_ACTIVE, active.max(view.last_active()));
            }
        }
        let has_changed =
            has_moved || has_new_branches || !self.values.is_empty() || !view.exists();
        if has_moved
            || has_new_branches
            || has_new_state
            || !new_markers.is_empty()
            || !view.has_history()
        {
            changes.history = Some(new_history_number(session.store()));
            self.replica.state.history = changes.history;
            self.replica.state.shape = summary::sum(self.replica.shape_items().await?);
        }
        if !new_markers.is_empty() {
            removals::add(session.keys(), &new_markers, txn).await?;
        }
        self.write_values(txn).await?;
        changes.adopted = self.replica.session().map(|content| content.info.clone());
        changes.adopted.take_if(|info| view.info.as_ref() == Some(info));
        if !changes.is_empty() {
            changes.add_to(txn, &session, &view, view.end.cursor(), txn.store.now()).await?;
        }
        Ok(has_changed)
    }

    async fn write_values(&mut self, txn: &mut Txn) -> Attempt<()> {
        let (Some(Content::Session(content)), false) =
            (&mut self.replica.content, self.values.is_empty())
        else {
            return Ok(());
        };
        let stamp = txn.store.now().later_than(content.info.get(info::STAMP));
        content.info.set(info::STAMP, stamp);
        let (in_objects, in_info): (Vec<_>, Vec<_>) =
            self.values.iter().partition(|(key, _)| is_in_object(*key));
        if !in_info.is_empty() {
            session_values::change_info(&mut content.info, &in_info, stamp)?;
            // Merged tags may be in an order that neither side had.
            let values = session_values::of_info(&content.info);
            replica::observe(&mut self.replica.state, &values, |key| key.kind.is_in_info());
        }
        if !in_objects.is_empty() {
            let version = content.info.revision() + 1;
            content.info.set(info::REVISION, version);
            // An env is lost with its document, or can't be stored without one, which only a fresh count shows.
            let spawn = [ValueKind::Env, ValueKind::Document].map(|kind| kind.key(SPAWN_DOCUMENT));
            let touches_spawn = in_objects.iter().any(|(key, _)| spawn.contains(key));
            self.replica.state.revision = Some(if touches_spawn { version - 1 } else { version });
            write_objects(content, &in_objects, self.contents, (version, stamp), txn).await?;
        }
        Ok(())
    }
}

/// Each value was checked on its own, but an object may join many.
fn is_too_large_to_read(write: &Write) -> bool {
    matches!(write, Write::Blob { bytes, .. } if bytes.len() as u64 > LARGEST_VALUE)
}
