//! All that a user can see of a store, read through the public API.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::{String, ToString};
use alloc::{format, vec::Vec};
use core::fmt::{Debug, Write};

use super::node;
use crate::store::schema::secrets;
use crate::{Store, Timestamp};

/// Nobody deletes or replaces this session, so its values can be followed from write to write.
pub(super) const STEADY: &str = "steady";
/// This one gets every kind of write, and has a hashed folder.
pub(super) const ROUGH: &str = "Rough";
/// Its owner is only ever Ana, and is set after it is created.
pub(super) const ANAS: &str = "anas";
/// Each store creates it with an owner, who then stays.
pub(super) const CONTESTED: &str = "contested";
/// It passes from owner to owner.
pub(super) const PASSED: &str = "passed";
pub(super) const SESSIONS: [&str; 5] = [STEADY, ROUGH, ANAS, CONTESTED, PASSED];
pub(super) const ACTORS: [&str; 2] = ["Ana", "bo"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct SessionContents {
    pub(super) live: Vec<String>,
    pub(super) branches: Vec<String>,
    /// Each record of any branch by its cursor, with its event and the cursor before it, if that is there.
    pub(super) records: BTreeMap<String, (String, Option<String>)>,
    pub(super) owner: Option<String>,
    /// Each value by a name such as `title`, `tag 7` or `document notes`.
    pub(super) values: BTreeMap<String, String>,
    /// Clocks are hours apart, so a write may make this earlier. Sync keeps the latest.
    pub(super) last_active: Timestamp,
    rest: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Contents {
    pub(super) sessions: BTreeMap<&'static str, SessionContents>,
    /// For each actor, its facts and its relationship.
    pub(super) memories: [BTreeSet<String>; 2],
}

impl Contents {
    /// The first part in which the two differ, if they do.
    pub(super) fn difference(&self, other: &Self) -> Option<String> {
        let parts = |contents: &Self| {
            let mut parts = Vec::from([
                format!("{:?}", contents.sessions.keys()),
                format!("{:?}", contents.memories),
            ]);
            for (
                id,
                SessionContents { live, branches, records, owner, values, last_active, rest },
            ) in &contents.sessions
            {
                let fields: [&dyn Debug; 7] =
                    [live, branches, records, owner, values, last_active, rest];
                parts.extend(fields.map(|field| format!("{id}: {field:?}")));
            }
            parts
        };
        let first = || parts(self).into_iter().zip(parts(other)).find(|(own, other)| own != other);
        (self != other).then(first).flatten().map(|(own, other)| format!("{own}\n{other}"))
    }

    pub(super) fn without_times(mut self) -> Self {
        self.sessions.values_mut().for_each(|session| session.last_active = Timestamp::default());
        self
    }
}

pub(super) fn session(store: &Store, id: &str) -> Option<SessionContents> {
    let session = store.session(id).unwrap();
    let (info, branches) = (session.info().wait().unwrap()?, session.branches().wait().unwrap());
    let mut all = SessionContents { owner: info.actor.clone(), ..SessionContents::default() };
    for branch in [None].into_iter().chain(branches.iter().map(|branch| Some(branch.id))) {
        let page = branch.into_iter().fold(session.read(), crate::op::Read::branch).wait().unwrap();
        assert_eq!((page.torn, page.cursor), (0, branch.unwrap_or(info.cursor)));
        let mut before = None;
        for record in &page.records {
            let cursor = record.cursor.to_string();
            all.live.extend(branch.is_none().then(|| cursor.clone()));
            all.records.insert(cursor.clone(), (record.raw().into(), before.replace(cursor)));
        }
    }
    all.branches = branches.iter().map(|branch| branch.id.to_string()).collect();
    all.values.extend(info.title.clone().map(|title| ("title".into(), title)));
    all.values.extend(info.tags.iter().map(|tag| (format!("tag {tag}"), String::new())));
    all.values.extend(
        crate::json::members(info.custom.raw())
            .map(|one| (format!("custom {}", one.name), one.value.into())),
    );
    for document in session.documents().wait().unwrap().into_iter().map(secrets::remove) {
        write!(all.rest, "{} {:?} ", document.ts, document.cursor).unwrap();
        all.values.insert(format!("document {}", document.name), document.value.text);
    }
    for attachment in session.attachments().wait().unwrap() {
        let bytes = String::from_utf8(attachment.bytes().wait().unwrap()).unwrap();
        all.values.insert(format!("attachment {}", attachment.hash()), bytes);
    }
    // Whether the numbers that a repair found lost before the first record count is not defined.
    let first = session.read().limit(1).wait().unwrap();
    let records = first.records.first().filter(|first| first.gap == 0).map(|_| info.records);
    let fields = (info.tags, info.agent, info.ttl, info.cap, info.parent, info.created);
    all.last_active = info.last_active;
    write!(all.rest, "{fields:?} {records:?} {branches:?}").unwrap();
    Some(all)
}

pub(super) fn memories(store: &Store, actor: &str) -> BTreeSet<String> {
    let actor = store.agent("bot").actor(actor);
    let (facts, relationship) =
        (actor.facts().wait().unwrap(), actor.relationship().wait().unwrap());
    facts.into_iter().chain(relationship).map(|json| json.text).collect()
}

pub(super) fn all(store: &Store) -> Contents {
    let sessions = SESSIONS.into_iter().filter_map(|id| Some((id, session(store, id)?))).collect();
    Contents { sessions, memories: ACTORS.map(|actor| memories(store, actor)) }
}

/// The erasure markers that a store has, each as its line.
pub(super) fn erasures(store: &Store) -> BTreeSet<String> {
    let lines =
        String::from_utf8(node::read(store, "sync/erasures.jsonl").unwrap_or_default()).unwrap();
    lines.lines().map(String::from).collect()
}

pub(super) fn has_synced(store: &Store, id: &str) -> bool {
    node::read(store, store.session(id).unwrap().keys().sync_state().as_str()).is_some()
}
