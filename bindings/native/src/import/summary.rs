//! What a first reading of a source finds, and what its session remembers of it.

use std::fmt::Write;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::time::SystemTime;

use logkeel_core::model::{AgentSnapshot, RunMetrics, SpawnConfig};
use logkeel_core::wire::Hasher;
use logkeel_core::{InfoChange, Json, Result, SessionInfo, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Format, reading};

const TITLE_CHARS: usize = 100;

/// A source, less its lines.
#[derive(Debug, Default)]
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
}

impl Origin {
    /// The origin of a session that was imported.
    pub(super) fn of(info: &SessionInfo) -> Option<Self> {
        info.source.as_ref()?.parse().ok()
    }

    /// The name of the document that came with it.
    pub(super) fn document(&self) -> Option<&'static str> {
        self.document_sha256.as_ref().map(|_| match &self.format {
            format if format == Format::AiAgents.name() => AgentSnapshot::DOCUMENT,
            format if format == Format::AgentTeams.name() => SpawnConfig::DOCUMENT,
            _ => RunMetrics::DOCUMENT,
        })
    }

    /// Whether `found` has nothing to add. A second copy of the file is no news, but a move is.
    pub(super) fn is_current(&self, found: &Self) -> bool {
        let has_moved = self.path != found.path && !Path::new(&self.path).exists();
        !has_moved && *self == Self { path: self.path.clone(), ..found.clone() }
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
    let instant: jiff::Timestamp = value.as_str()?.parse().ok()?;
    instant.as_duration().try_into().ok().map(Timestamp::from_duration)
}

pub(super) fn modified(path: &Path) -> Result<Timestamp> {
    let time = reading(path, path.metadata().and_then(|metadata| metadata.modified()))?;
    Ok(Timestamp::from_duration(time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()))
}

/// A title made of the start of a message.
pub(super) fn title_from(prompt: &str) -> Option<String> {
    let line = prompt.lines().map(str::trim).find(|line| !line.is_empty())?;
    let mut title: String = line.chars().take(TITLE_CHARS).collect();
    title.extend((title.len() < line.len()).then_some('…'));
    Some(title)
}

/// Reads a file that holds one JSON value.
pub(super) fn read_json(path: &Path) -> Result<Json> {
    // Enough for any value within the limits, however it is indented. More reads as cut short.
    let most = 2 * logkeel_core::limits::EVENT_BYTES as u64;
    let text =
        reading(path, File::open(path).and_then(|file| io::read_to_string(file.take(most))))?;
    Json::from_raw(text.trim_start_matches('\u{feff}'))
}
