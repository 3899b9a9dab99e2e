//! What a first reading of a source finds, and what its session remembers of it.

use std::fmt::Write;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::time::SystemTime;

use logkeel_core::model::{AgentSnapshot, RunMetrics, SpawnConfig};
use logkeel_core::wire::Hasher;
use logkeel_core::{Cursor, InfoChange, Json, Result, SessionId, SessionInfo, Timestamp, ToJson};
use logkeel_reader::Facts;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::lines::Line;
use super::{Format, reading};

/// One session of a source.
#[derive(Default)]
pub(super) struct Summary {
    pub(super) origin: Origin,
    /// Its agent, team and working folder.
    pub(super) info: InfoChange,
    pub(super) created: Timestamp,
    pub(super) last_active: Timestamp,
    /// The time of a first line that states none.
    pub(super) first_time: Timestamp,
    pub(super) document: Option<(&'static str, Json)>,
    pub(super) warnings: Vec<String>,
    /// Its lines, unless they are too many to hold. They are then read again.
    pub(super) lines: Option<Vec<Line>>,
}

impl Summary {
    /// Takes all that a log's lines have said. If they state no time, it is `fallback`.
    pub(super) fn take_facts(&mut self, facts: &Facts, fallback: Timestamp) -> Result<()> {
        (self.created, self.last_active) = facts.times.unwrap_or((fallback, fallback));
        self.first_time = self.created;
        self.origin.title = facts.title().map(String::from);
        self.origin.parent.clone_from(&facts.parent);
        self.document = Some((RunMetrics::DOCUMENT, facts.metrics().to_json()?));
        if let Some(cwd) = &facts.cwd {
            self.info = std::mem::take(&mut self.info).custom("cwd", cwd);
        }
        Ok(())
    }

    /// Completes the origin, once the rest is known.
    pub(super) fn seal(&mut self, format: Format, path: &Path) {
        let origin = &mut self.origin;
        origin.format = format.name().into();
        origin.path = path.canonicalize().unwrap_or_else(|_| path.into()).to_string_lossy().into();
        origin.document_sha256 = self.document.as_ref().map(|(_, json)| sha256(json.raw()));
        if let Some(parent) = &origin.parent {
            self.info = std::mem::take(&mut self.info).parent(&usual_id(parent), Cursor::START);
        }
    }
}

/// The session that a source with this ID gets, unless that is taken.
pub(super) fn usual_id(id: &str) -> SessionId {
    SessionId::new(id).unwrap_or_else(|_| SessionId::from_text(id))
}

/// The `source` in an imported session's info.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Origin {
    pub(super) format: String,
    /// The ID that the source itself uses.
    pub(super) id: String,
    /// What tells it from others with that ID: a team, a parent session, a rollout.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(super) scope: String,
    pub(super) path: String,
    /// How many lines were taken, and the hash of those, or of the document if it is no log.
    pub(super) lines: u64,
    pub(super) sha256: String,
    /// What was imported beside the lines, to tell the source's changes from the user's.
    pub(super) title: Option<String>,
    pub(super) document_sha256: Option<String>,
    /// For a subagent, the ID that its parent's source uses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) parent: Option<String>,
    /// The hash of any other metadata that went into the info.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) metadata_sha256: Option<String>,
    /// For a chat, when it last changed, in milliseconds since the epoch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) updated: Option<u128>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) stamp: Option<Stamp>,
}

/// What lets a later import tell that a file is unchanged without reading it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Stamp {
    /// A hash of the file's size and times, and of what its neighbours add.
    pub(super) file: String,
    /// How many sessions the file held. Only the last of them has this, and the others have 0.
    pub(super) sessions: usize,
}

impl Origin {
    /// The origin of a session that was imported.
    pub(super) fn of(info: &SessionInfo) -> Option<Self> {
        info.source.as_ref()?.parse().ok()
    }

    pub(super) fn format(&self) -> Option<Format> {
        Format::named(&self.format)
    }

    /// The name of the document that came with it.
    pub(super) fn document(&self) -> Option<&'static str> {
        self.document_sha256.as_ref().map(|_| match self.format() {
            Some(Format::AiAgents) => AgentSnapshot::DOCUMENT,
            Some(Format::AgentTeams) => SpawnConfig::DOCUMENT,
            _ => RunMetrics::DOCUMENT,
        })
    }

    /// Whether `found` has nothing to add. A second copy of the file is no news, but a move is.
    pub(super) fn is_current(&self, found: &Self) -> bool {
        let has_moved = self.path != found.path && !Path::new(&self.path).exists();
        !has_moved
            && *self == Self { path: self.path.clone(), stamp: self.stamp.clone(), ..found.clone() }
    }
}

/// A running hash of lines.
#[derive(Clone, Default)]
pub(super) struct Fingerprint(Hasher);

impl Fingerprint {
    pub(super) fn add(&mut self, line: &str) {
        self.0.update(line.as_bytes());
        self.0.update(b"\n");
    }

    pub(super) fn hex(&self) -> String {
        self.0.hex()
    }
}

pub(super) fn sha256(text: &str) -> String {
    let mut hasher = Hasher::default();
    hasher.update(text.as_bytes());
    hasher.hex()
}

pub(super) fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut hex, byte| {
        write!(hex, "{byte:02x}").expect("writing to a String can't fail");
        hex
    })
}

/// An RFC 3339 time.
pub(super) fn time(value: &Value) -> Option<Timestamp> {
    logkeel_reader::parse_time(value.as_str()?)
}

pub(super) fn modified(path: &Path) -> Result<Timestamp> {
    let time = reading(path, path.metadata().and_then(|metadata| metadata.modified()))?;
    Ok(Timestamp::from_duration(time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()))
}

/// Reads a file that holds one JSON value.
pub(super) fn read_json(path: &Path) -> Result<Json> {
    // Enough for any value within the limits, however it is indented. More reads as cut short.
    let most = 2 * logkeel_core::limits::EVENT_BYTES as u64;
    let text =
        reading(path, File::open(path).and_then(|file| io::read_to_string(file.take(most))))?;
    Json::from_raw(text.trim_start_matches('\u{feff}'))
}
