//! The index that spares a page of the session list from reading every session.
//!
//! The store gives some objects a time, in whole milliseconds since the epoch, through
//! [`Commit::times`](super::Commit::times). An entry says where to look: the store reads a
//! session before it lists it, unless the entry has the session's summary.

use alloc::string::String;

use super::Key;

/// Which entries of the index are wanted.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Latest {
    /// Every object that has a time lies in a folder directly in this one.
    pub folder: Key,
    /// What those objects are called there.
    pub objects: &'static [&'static str],
    /// The latest time that counts.
    pub until: u64,
    /// How many entries with a known time are wanted. Of those that tie for the last place, any will do.
    pub count: usize,
}

/// An entry of the index.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dated {
    /// The name in [`Latest::folder`] under which the object lies.
    pub name: String,
    /// The object's time, or `None` if the backend doesn't know it.
    pub time: Option<u64>,
    /// Set by a backend that wants to be [told](super::Backend::note_times) this entry's unknown time. The
    /// store passes the token back with that time.
    pub token: Option<u64>,
    /// The [texts](super::Summary::text) of the session's objects, in the order of [`Latest::objects`] and one on
    /// each line. That of an absent object is empty.
    #[doc(hidden)]
    pub summary: Option<String>,
    /// Set by a backend that wants to be [given](super::Backend::add_summaries) the session's summaries.
    #[doc(hidden)]
    pub wants_summary: bool,
}

impl Dated {
    /// An entry with no token.
    pub fn new(name: impl Into<String>, time: Option<u64>) -> Self {
        Self { name: name.into(), time, token: None, summary: None, wants_summary: false }
    }

    /// An entry whose time is unknown.
    pub fn unknown(name: impl Into<String>, token: Option<u64>) -> Self {
        Self { token, ..Self::new(name, None) }
    }
}
