//! A namespace's `namespace.json`.

use alloc::{format, string::String, vec::Vec};

use crate::json;

const OPENING: &str = "{\"instance\":\"";
const INSTANCE_DIGITS: usize = 16;

#[derive(Debug)]
pub(crate) struct NamespaceMarker {
    /// A random number that tells this namespace from an earlier or later one with the same name.
    pub(crate) instance: u64,
    /// The namespace's name. Its folder's name may be only a hash of that.
    pub(crate) name: String,
}

impl NamespaceMarker {
    /// How many of a marker's first bytes hold its instance. The name after them may be long.
    pub(crate) const INSTANCE_BYTES: u64 = (OPENING.len() + INSTANCE_DIGITS) as u64;

    pub(crate) fn encode(&self) -> Vec<u8> {
        format!("{OPENING}{:016x}\",\"name\":{}}}\n", self.instance, json::quote(&self.name)).into()
    }

    pub(crate) fn parse(bytes: &[u8]) -> Option<Self> {
        let object = json::compact(simdutf8::basic::from_utf8(bytes).ok()?).ok()?;
        let name = json::get_string(&object.text, "name")?;
        Some(Self { instance: Self::parse_instance(bytes)?, name })
    }

    pub(crate) fn parse_instance(start: &[u8]) -> Option<u64> {
        let digits = start.strip_prefix(OPENING.as_bytes())?.get(..INSTANCE_DIGITS)?;
        u64::from_str_radix(simdutf8::basic::from_utf8(digits).ok()?, 16).ok()
    }
}
