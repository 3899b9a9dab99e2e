//! What each user did and saw, and what must therefore be there, or be gone, once all stores are in step.
//!
//! It knows nothing of markers or change counts. It only compares what a store held before and after each write.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::{format, string::String, vec::Vec};

use super::contents::{ACTORS, ANAS, CONTESTED, Contents, PASSED, STEADY, SessionContents};

/// A session's ID and a record's cursor.
type RecordId = (&'static str, String);

#[derive(Default)]
pub(super) struct Ledger {
    /// Every acknowledged record, with the cursor before it.
    acknowledged: BTreeMap<RecordId, Option<String>>,
    /// Records that someone removed, or whose last copy was destroyed.
    may_be_gone: BTreeSet<RecordId>,
    /// Records that a user brought back, or that a store shared in some other way than by sync.
    may_return: BTreeSet<RecordId>,
    removals: Vec<Removal>,
    /// For each value of the steady session, its writes.
    writes: BTreeMap<String, Vec<ValueWrite>>,
    /// Values that may end with an older write: the latest was destroyed, or two stores may both claim one.
    unsure_values: BTreeSet<String>,
    /// What must go if its actor is erased by one who knew nothing of it.
    personal: Vec<Personal>,
    /// Each erasure marker, with its actor.
    erasures: Vec<(String, usize)>,
    erased_actors: BTreeSet<usize>,
    hub_was_reset: bool,
}

struct Removal {
    node: usize,
    session: &'static str,
    removed: Vec<String>,
    /// The records that the remover had.
    seen: BTreeSet<String>,
    kind: RemovalKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RemovalKind {
    Records,
    Deletion,
    Erasure,
}

struct ValueWrite {
    node: usize,
    old: Option<String>,
    new: Option<String>,
    /// The records that the writer had.
    seen: BTreeSet<String>,
}

struct Personal {
    actor: usize,
    /// A fact, a relationship, or the cursor of a record in Ana's session.
    text: String,
    known_erasures: BTreeSet<String>,
    is_lasting: bool,
}

/// One write, as its user saw it.
pub(super) struct Change<'a> {
    pub(super) node: usize,
    pub(super) session: &'static str,
    pub(super) before: &'a SessionContents,
    pub(super) after: &'a SessionContents,
    /// `None` if records were lost to damage, and not removed on purpose.
    pub(super) removal: Option<RemovalKind>,
    pub(super) had_synced: bool,
    pub(super) known_erasures: &'a BTreeSet<String>,
}

impl Ledger {
    pub(super) fn note(&mut self, change: &Change<'_>) {
        let &Change { node, session, before, after, .. } = change;
        for (cursor, (_, parent)) in
            after.records.iter().filter(|(cursor, _)| !before.records.contains_key(*cursor))
        {
            let id = (session, cursor.clone());
            if self.acknowledged.contains_key(&id) {
                self.may_return.insert(id);
                continue;
            }
            self.acknowledged.insert(id, parent.clone());
            if session == ANAS && after.owner.is_some() {
                self.note_personal(0, cursor.clone(), change.known_erasures, false);
            }
        }
        let seen: BTreeSet<_> = before.records.keys().cloned().collect();
        let removed: Vec<_> =
            seen.iter().filter(|cursor| !after.records.contains_key(*cursor)).cloned().collect();
        if let Some(kind) = change.removal.filter(|_| !removed.is_empty()) {
            self.may_be_gone.extend(removed.iter().map(|cursor| (session, cursor.clone())));
            self.removals.extend(change.had_synced.then(|| Removal {
                node,
                session,
                removed,
                seen: seen.clone(),
                kind,
            }));
        }
        for name in before.values.keys().chain(after.values.keys()).collect::<BTreeSet<_>>() {
            let [old, new] = [before, after].map(|contents| contents.values.get(name).cloned());
            if session == STEADY && old != new {
                self.writes.entry(name.clone()).or_default().push(ValueWrite {
                    node,
                    old,
                    new,
                    seen: seen.clone(),
                });
            }
        }
    }

    /// An import that replaces a session removes all of its records, and may add some of them again.
    pub(super) fn note_reimport(&mut self, session: &'static str, contents: &SessionContents) {
        self.may_return.extend(contents.records.keys().map(|cursor| (session, cursor.clone())));
    }

    /// It `is_lasting` if no later write replaces it.
    pub(super) fn note_personal(
        &mut self,
        actor: usize,
        text: String,
        known: &BTreeSet<String>,
        is_lasting: bool,
    ) {
        self.personal.push(Personal { actor, text, known_erasures: known.clone(), is_lasting });
    }

    pub(super) fn note_forgotten(&mut self, text: &str) {
        self.personal
            .iter_mut()
            .filter(|one| one.text == text)
            .for_each(|one| one.is_lasting = false);
    }

    pub(super) fn note_erasure(&mut self, actor: usize, marker: Option<String>) {
        self.erased_actors.insert(actor);
        self.erasures.extend(marker.map(|marker| (marker, actor)));
    }

    /// Notes that something was destroyed, and that `stores` are what is left.
    pub(super) fn note_losses(&mut self, stores: &[Contents]) {
        let has = |(session, cursor): &RecordId| {
            stores.iter().any(|store| {
                store.sessions.get(session).is_some_and(|one| one.records.contains_key(cursor))
            })
        };
        self.may_be_gone.extend(self.acknowledged.keys().filter(|id| !has(id)).cloned());
        for one in &mut self.personal {
            one.is_lasting &=
                stores.iter().any(|store| store.memories[one.actor].contains(&one.text));
        }
    }

    /// Notes that the store of `node` was replaced by another, and so forgot what only it knew.
    pub(super) fn note_reset(&mut self, node: usize, is_hub: bool, stores: &[Contents]) {
        self.note_losses(stores);
        self.hub_was_reset |= is_hub;
        self.removals.retain(|removal| removal.node != node);
        let was_written_there =
            |writes: &[ValueWrite]| writes.iter().any(|write| write.node == node);
        self.unsure_values.extend(
            self.writes
                .iter()
                .filter(|(_, writes)| was_written_there(writes))
                .map(|(name, _)| name.clone()),
        );
    }

    /// Notes that a device was copied. What it had not sent is now on two stores, of which neither knows.
    pub(super) fn note_copy(&mut self, device: &Contents, hub: &Contents) {
        for (&session, contents) in &device.sessions {
            let on_hub = hub.sessions.get(session).cloned().unwrap_or_default();
            let unsent =
                contents.records.keys().filter(|cursor| !on_hub.records.contains_key(*cursor));
            self.may_return.extend(unsent.map(|cursor| (session, cursor.clone())));
            let differs = |name: &&String| {
                session == STEADY && contents.values.get(*name) != on_hub.values.get(*name)
            };
            self.unsure_values.extend(self.writes.keys().filter(differs).cloned());
        }
    }

    /// `stores` are in step but for the sessions that were reported as left apart.
    pub(super) fn judge(
        &self,
        stores: &[Contents],
        erasures: &BTreeSet<String>,
    ) -> Result<(), String> {
        let has = |session: &str, cursor: &String| {
            stores.iter().any(|store| {
                store.sessions.get(session).is_some_and(|one| one.records.contains_key(cursor))
            })
        };
        for id @ (session, cursor) in self.acknowledged.keys() {
            let may_be_erased =
                [ANAS, CONTESTED, PASSED].contains(session) && !self.erased_actors.is_empty();
            if !(has(session, cursor) || may_be_erased || self.may_be_gone.contains(id)) {
                return Err(format!("the record {cursor} of {session} was lost"));
            }
        }
        for removal in
            self.removals.iter().filter(|removal| ![CONTESTED, PASSED].contains(&removal.session))
        {
            let is_back =
                |cursor: &&String| has(removal.session, cursor) && !self.may_stay(removal, cursor);
            if let Some(cursor) = removal.removed.iter().find(is_back) {
                return Err(format!("the record {cursor} of {} came back", removal.session));
            }
        }
        for contested in stores.iter().filter_map(|store| store.sessions.get(CONTESTED)) {
            let owner = contested.owner.as_deref().unwrap_or_default();
            if !contested.records.values().all(|(event, _)| event.contains(owner)) {
                return Err(format!("another actor's record is in a session of {owner}"));
            }
        }
        self.judge_personal(&stores[0], erasures)?;
        let steady = stores[0].sessions.get(STEADY).cloned().unwrap_or_default();
        self.writes.iter().try_for_each(|(name, writes)| self.judge_value(name, writes, &steady))
    }

    /// Whether a record that was removed may be there, for the sake of one that the remover never saw.
    fn may_stay(&self, removal: &Removal, cursor: &String) -> bool {
        let session = removal.session;
        let descends = |record: &String| {
            let parent =
                |record: &&String| self.acknowledged.get(&(session, (*record).clone()))?.as_ref();
            core::iter::successors(Some(record), parent).any(|ancestor| ancestor == cursor)
        };
        let mut unseen = self.acknowledged.keys().filter(|id| {
            id.0 == session && (!removal.seen.contains(&id.1) || self.may_return.contains(*id))
        });
        match removal.kind {
            RemovalKind::Records => unseen.any(|(_, record)| descends(record)),
            RemovalKind::Deletion => unseen.next().is_some(),
            RemovalKind::Erasure => self.may_return.contains(&(session, cursor.clone())),
        }
    }

    fn judge_personal(&self, store: &Contents, erasures: &BTreeSet<String>) -> Result<(), String> {
        for Personal { actor, text, known_erasures, is_lasting } in &self.personal {
            let mut unknown = self
                .erasures
                .iter()
                .filter(|(marker, of)| of == actor && !known_erasures.contains(marker));
            let is_there = store.memories[*actor].contains(text)
                || store
                    .sessions
                    .get(ANAS)
                    .is_some_and(|session| session.records.contains_key(text));
            if is_there && unknown.clone().any(|(marker, _)| erasures.contains(marker)) {
                return Err(format!("{text} outlived the erasure of {}", ACTORS[*actor]));
            } else if !is_there && *is_lasting && unknown.next().is_none() {
                return Err(format!("{text} of {} was lost", ACTORS[*actor]));
            }
        }
        Ok(())
    }

    fn judge_value(
        &self,
        name: &str,
        writes: &[ValueWrite],
        steady: &SessionContents,
    ) -> Result<(), String> {
        let value = steady.values.get(name);
        if self.unsure_values.contains(name) {
            return Ok(());
        } else if name.starts_with("attachment") {
            let is_unseen =
                |cursor: &String| writes.iter().all(|write| !write.seen.contains(cursor));
            let needs_it = |(cursor, (event, _)): (&String, &(String, _))| {
                let id = (STEADY, cursor.clone());
                event.contains(name)
                    && is_unseen(cursor)
                    && !self.may_be_gone.contains(&id)
                    && !self.may_return.contains(&id)
            };
            let is_missed =
                value.is_none() && !self.hub_was_reset && steady.records.iter().any(needs_it);
            return if is_missed {
                Err(format!("the {name} was detached from under a new record"))
            } else {
                Ok(())
            };
        }
        let is_in_turn = writes.windows(2).all(|pair| pair[1].old == pair[0].new);
        if is_in_turn && value != writes.last().and_then(|write| write.new.as_ref()) {
            return Err(format!(
                "the {name} is {value:?}, though each write to it knew of the one before"
            ));
        }
        for new in writes.iter().filter_map(|write| write.new.as_ref()) {
            let is_kept =
                steady.values.iter().any(|(other, value)| other.starts_with(name) && value == new);
            let was_replaced = writes.iter().any(|write| write.old.as_ref() == Some(new));
            // A restored hub's counts can't tell a value that was changed again from an old one.
            if name.starts_with("document") && !(is_kept || was_replaced || self.hub_was_reset) {
                return Err(format!("the value {new} of the {name} was lost"));
            }
        }
        Ok(())
    }
}
