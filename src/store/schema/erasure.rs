//! Erasure markers: the record that a store which syncs keeps of the actors that were erased.

use alloc::{format, vec::Vec};

use crate::log::alone;
use crate::{Result, Timestamp, hash, json};

/// One erasure. It holds the names only as hashes, each salted with its ID.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "sync", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Erasure {
    /// A random number, by which each copy applies the erasure only once.
    pub(crate) id: u64,
    /// `None` if the actor was erased under every agent.
    agent: Option<u64>,
    actor: u64,
}

impl Erasure {
    /// The names are those of the folders.
    pub(crate) fn new(id: u64, agent: Option<&str>, actor: &str) -> Self {
        let salted = |name| hash::short(&[&format!("{id:016x}"), name]);
        Self { id, agent: agent.map(salted), actor: salted(actor) }
    }

    #[cfg(feature = "sync")]
    pub(crate) fn is_under_every_agent(&self) -> bool {
        self.agent.is_none()
    }

    #[cfg(feature = "sync")]
    pub(crate) fn covers(&self, agent: &str, actor: &str) -> bool {
        *self == Self::new(self.id, self.agent.map(|_| agent), actor)
    }

    /// Its line, with a checksum.
    pub(crate) fn encode(&self) -> Result<Vec<u8>> {
        let object = format!("{{\"id\":\"{:016x}\",\"actor\":\"{:016x}\"}}", self.id, self.actor);
        let agent = self.agent.map(|agent| format!("\"{agent:016x}\""));
        alone::seal(1, Timestamp::default(), json::with(&object, "agent", agent.as_deref()))
    }

    /// `None` if any line is damaged.
    pub(crate) fn decode_lines(bytes: &[u8]) -> Option<Vec<Self>> {
        let decode = |line| {
            let (_, _, text) = alone::unseal(line)?;
            let number = |name| hash::parse_hex(&json::get_string(text, name)?);
            Some(Self { id: number("id")?, agent: number("agent"), actor: number("actor")? })
        };
        alone::lines(bytes).map(decode).collect()
    }
}
