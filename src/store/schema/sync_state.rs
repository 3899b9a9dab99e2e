//! `sync.json`: what a session or an actor remembers between rounds of sync. It holds no content or name.

use alloc::{format, string::String, vec::Vec};

use super::info::{self, Info};
use crate::log::alone;
use crate::{Cursor, Result, Timestamp, hash, json, limits};

/// How many of a value's earlier editions are remembered.
const EARLIER_EDITIONS: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct SyncState {
    /// A random number for each time that the session was created and first synced. Copies that have none in
    /// common were created apart, so their change counts can't be compared.
    pub(crate) lineages: Vec<u64>,
    /// A random number that is renewed whenever the live tip moves other than by an append.
    pub(crate) moved: u64,
    /// Where the log ended after a repair that lost records.
    pub(crate) mended: Option<Cursor>,
    /// The info's `revision` when the documents and attachments were last counted.
    pub(crate) revision: Option<u64>,
    /// The info's `history` when `shape` was computed.
    pub(crate) history: Option<u64>,
    /// A hash of the branches, of where histories start, and of the removal markers.
    pub(crate) shape: u64,
    /// In order of their keys.
    pub(crate) values: Vec<Tracked>,
}

/// The kinds of value that merge on their own, each with the letter that starts its key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "sync", derive(serde::Serialize, serde::Deserialize))]
#[repr(u8)]
pub(crate) enum ValueKind {
    Attachment = b'a',
    Custom = b'c',
    Document = b'd',
    /// The `env` of a spawn config.
    Env = b'e',
    Fact = b'f',
    /// A field of the info.
    Info = b'i',
    /// The last move of the live tip. It has no content.
    Move = b'm',
    Relationship = b'r',
    Tag = b't',
}

/// Identifies a value within its session or actor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "sync", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct ValueKey {
    pub(crate) kind: ValueKind,
    /// A hash of its name.
    pub(crate) name: u64,
}

/// One state of a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "sync", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Edition {
    /// How many changes led to it.
    pub(crate) count: u64,
    /// A hash of its content, or 0 if the value is absent.
    pub(crate) hash: u64,
}

/// What is remembered of one value, also after it is removed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Tracked {
    pub(crate) key: ValueKey,
    pub(crate) current: Edition,
    /// What this store and its hub both had after the last round.
    pub(crate) agreed: Edition,
    /// The editions just before the current one. The hub may have one whose acknowledgement was lost.
    pub(crate) earlier: Vec<Edition>,
}

impl ValueKind {
    const ALL: [Self; 9] = [
        Self::Attachment,
        Self::Custom,
        Self::Document,
        Self::Env,
        Self::Fact,
        Self::Info,
        Self::Move,
        Self::Relationship,
        Self::Tag,
    ];

    pub(crate) fn is_in_info(self) -> bool {
        matches!(self, Self::Custom | Self::Info | Self::Tag)
    }

    /// The key of the value with this name. For a document, that is its storage name.
    pub(crate) fn key(self, name: &str) -> ValueKey {
        ValueKey { kind: self, name: hash::short(&[name]) }
    }
}

/// The name of the value that holds a session's agent and actor, which merge together.
pub(crate) const OWNER: &str = "owner";

/// The JSON text of that value, if the session has an agent or an actor.
pub(crate) fn owner_value(info: &Info) -> Option<String> {
    let fields = [("agent", info.get(info::AGENT)), ("actor", info.get(info::ACTOR))];
    let object = fields.iter().fold(String::from("{}"), |object, (name, text)| {
        json::with(&object, name, text.as_deref().map(json::quote).as_deref())
    });
    (object != "{}").then_some(object)
}

/// The hash of a value's content.
pub(crate) fn content_hash(name: &str, json: &str, details: &str) -> u64 {
    hash::short(&[name, json, details])
}

impl Edition {
    pub(super) fn encode(self) -> String {
        format!("{}-{:016x}", self.count, self.hash)
    }

    pub(super) fn decode(text: &str) -> Option<Self> {
        let (count, hash) = text.split_once('-')?;
        Some(Self {
            count: json::integer(count.as_bytes())?.min(limits::SEQ),
            hash: hash::parse_hex(hash)?,
        })
    }
}

impl Tracked {
    pub(crate) fn absent(key: ValueKey) -> Self {
        let none = Edition::default();
        Self { key, current: none, agreed: none, earlier: Vec::new() }
    }

    pub(crate) fn advance_to(&mut self, edition: Edition) {
        if self.current != edition && self.current.count > 0 {
            self.earlier.insert(0, self.current);
            self.earlier.truncate(EARLIER_EDITIONS);
        }
        self.current = edition;
    }

    /// Counts a change, unless the value still has this hash.
    pub(crate) fn observe(&mut self, hash: u64) {
        if hash != self.current.hash {
            self.advance_to(Edition { count: self.current.count + 1, hash });
        }
    }

    fn encode(&self) -> String {
        let mut text = format!("\"{}{:016x}", char::from(self.key.kind as u8), self.key.name);
        for edition in [&self.current, &self.agreed].into_iter().chain(&self.earlier) {
            text.extend([" ", &edition.encode()]);
        }
        text + "\""
    }

    fn decode(quoted: &str) -> Option<Self> {
        let mut words = quoted.trim_matches('"').split(' ');
        let (letter, name) = words.next()?.split_at_checked(1)?;
        let kind = ValueKind::ALL.into_iter().find(|&kind| letter.as_bytes() == [kind as u8])?;
        let mut editions = words.map(Edition::decode);
        let (current, agreed) = (editions.next()??, editions.next()??);
        let key = ValueKey { kind, name: hash::parse_hex(name)? };
        Some(Self { key, current, agreed, earlier: editions.collect::<Option<_>>()? })
    }
}

impl SyncState {
    pub(crate) fn get(&self, key: ValueKey) -> Option<&Tracked> {
        self.values.binary_search_by_key(&key, |value| value.key).ok().map(|at| &self.values[at])
    }

    #[cfg(feature = "sync")]
    pub(crate) fn entry(&mut self, key: ValueKey) -> &mut Tracked {
        let found = self.values.binary_search_by_key(&key, |value| value.key);
        let (Ok(at) | Err(at)) =
            found.inspect_err(|&at| self.values.insert(at, Tracked::absent(key)));
        &mut self.values[at]
    }

    pub(crate) fn encode(&self) -> Result<Vec<u8>> {
        let values: Vec<_> = self.values.iter().map(Tracked::encode).collect();
        let (lineages, moved, shape) = (hex_array(&self.lineages), self.moved, self.shape);
        let mut object = format!(
            "{{\"lineages\":{lineages},\"moved\":\"{moved:016x}\",\"shape\":\"{shape:016x}\""
        );
        object.extend(self.mended.map(|cursor| format!(",\"mended\":\"{cursor}\"")));
        object.extend(self.revision.map(|revision| format!(",\"revision\":{revision}")));
        object.extend(self.history.map(|history| format!(",\"history\":{history}")));
        object.extend([",\"values\":", &json::array(&values), "}"]);
        alone::seal(1, Timestamp::default(), object)
    }

    pub(crate) fn decode(bytes: &[u8]) -> Option<Self> {
        let (_, _, text) = alone::unseal(bytes)?;
        let hex = |name| hash::parse_hex(&json::get_string(text, name)?);
        let count = |name| json::integer(json::get(text, name)?.as_bytes());
        let values = json::elements(json::get(text, "values")?).map(Tracked::decode);
        Some(Self {
            lineages: parse_hex_array(json::get(text, "lineages")?)?,
            moved: hex("moved")?,
            mended: json::get_string(text, "mended").and_then(|cursor| cursor.parse().ok()),
            revision: count("revision"),
            history: count("history"),
            shape: hex("shape")?,
            values: values.collect::<Option<_>>()?,
        })
    }
}

pub(super) fn hex_array(numbers: &[u64]) -> String {
    json::array(&numbers.iter().map(|number| format!("\"{number:016x}\"")).collect::<Vec<_>>())
}

pub(super) fn parse_hex_array(array: &str) -> Option<Vec<u64>> {
    json::elements(array).map(|quoted| hash::parse_hex(&json::string(quoted)?)).collect()
}
