//! The start of a rollout that is in another.

use crate::json::{Object, Value};

/// The first lines of another rollout, which a fork of Codex's goes on from and doesn't copy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Base {
    pub(super) rollout: String,
    pub(super) end_ordinal: u64,
}

impl Base {
    /// How many bases, each that of the one before, a reader follows.
    pub const MOST_IN_A_ROW: usize = 64;

    /// The base of the log that starts with `event`, if it has one.
    pub fn of(event: &str) -> Option<Self> {
        Self::in_header(&Value(event).get("payload").object())
    }

    pub(super) fn in_header(header: &Object<'_>) -> Option<Self> {
        let base = header.get("history_base");
        Some(Self {
            rollout: base.get("thread_id").text()?,
            end_ordinal: base.get("end_ordinal_exclusive").count(),
        })
    }

    /// Whether it is the rollout whose file has this name, less its extension.
    pub fn is_named(&self, name: &str) -> bool {
        name.ends_with(&self.rollout)
    }

    /// Whether an event of that rollout is part of the fork's start.
    pub fn includes(&self, event: &str) -> bool {
        Value(event).get("ordinal").0.parse().is_ok_and(|ordinal: u64| ordinal < self.end_ordinal)
    }
}
