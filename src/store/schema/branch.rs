//! The name of an object that holds records which are not in the live log.

use alloc::{format, string::String};

use crate::Cursor;

/// The object holds the lines after the record `after`, up to and including that of `tip`. So a list of the
/// names gives the shape of a session's tree, with nothing read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BranchName {
    pub(crate) after: Cursor,
    pub(crate) tip: Cursor,
}

impl BranchName {
    /// `None` unless some records can lie between the two.
    pub(crate) fn new(after: Cursor, tip: Cursor) -> Option<Self> {
        let is_start_or_record = after.seq > 0 || after == Cursor::START;
        let is_possible = after.is_checked() && tip.is_checked() && after.seq < tip.seq;
        (is_start_or_record && is_possible).then_some(Self { after, tip })
    }

    pub(crate) fn parse(name: &str) -> Option<Self> {
        let (after, tip) = name.strip_suffix(".jsonl")?.split_once('_')?;
        Self::new(after.parse().ok()?, tip.parse().ok()?).filter(|parsed| parsed.text() == name)
    }

    pub(crate) fn text(self) -> String {
        format!("{}_{}.jsonl", self.after, self.tip)
    }
}
