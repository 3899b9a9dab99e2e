//! `info.json`: what a session's folder and log don't say.

use alloc::{format, vec::Vec};

use crate::{SessionId, Timestamp, json};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Info {
    /// The true ID, which the folder's name may only stand for.
    pub(super) id: SessionId,
    /// Tells this session from an earlier or later one with the same ID.
    pub(super) instance: u64,
    pub(super) created: Timestamp,
}

impl Info {
    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        let object = json::compact(simdutf8::basic::from_utf8(bytes).ok()?).ok()?;
        let string = |name| object.get(name)?.strip_prefix('"')?.strip_suffix('"');
        Some(Self {
            id: SessionId::new(string("id")?).ok()?,
            instance: u64::from_str_radix(string("instance")?, 16).ok()?,
            created: Timestamp::parse(object.get("created")?)?,
        })
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let Self { id, instance, created } = self;
        format!("{{\"id\":\"{id}\",\"instance\":\"{instance:016x}\",\"created\":{created}}}\n")
            .into()
    }
}
