//! The labels of a session's info, and a query by them, as each database gets them.

use logkeel_core::backend::{Key, Label, Labelled, Summary};

use super::numbers::signed;

/// Which objects of the index are wanted.
#[derive(Clone)]
pub(super) struct Sought {
    /// The name of the namespace's folder, or "" for the root.
    pub(super) namespace: String,
    pub(super) label: Label,
    /// The most sessions to give that are known to have an owner's label.
    pub(super) most_owned: i64,
}

/// The key of an info, a log or a staged object, and its time if its session is known to have an owner's label.
pub(super) type Match = (String, Option<i64>);

/// The labels of one version of an info.
pub(super) struct Labelling {
    pub(super) key: Key,
    /// As the store sees it, with the server's epoch mixed in.
    generation: u64,
    pub(super) owner: i64,
    pub(super) due: Option<i64>,
}

impl Labelling {
    /// It is `None` unless `key` is an info's.
    pub(super) fn of(key: &Key, generation: u64, summary: &Summary) -> Option<Self> {
        let (owner, due) = (signed(summary.owner), summary.due.map(signed));
        is_info(key.as_str()).then(|| Self { key: key.clone(), generation, owner, due })
    }

    pub(super) fn stored_generation(&self, epoch: u64) -> i64 {
        (self.generation ^ epoch).cast_signed()
    }
}

pub(super) fn is_info(key: &str) -> bool {
    session_and_object(key).is_some_and(|(_, object)| object == Labelled::INFO)
}

pub(super) fn is_staged(key: &str) -> bool {
    session_and_object(key).is_some_and(|(_, object)| object.starts_with(Labelled::STAGED))
}

/// The name of the session's folder that `key` lies in, and the rest of its path.
pub(super) fn session_and_object(key: &str) -> Option<(&str, &str)> {
    let in_namespace = key.strip_prefix("namespaces/").and_then(|rest| rest.split_once('/'));
    in_namespace.map_or(key, |(_, rest)| rest).strip_prefix("sessions/")?.split_once('/')
}
