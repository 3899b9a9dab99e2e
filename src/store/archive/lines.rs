//! The lines of an archive, as pure functions over bytes.

use alloc::{format, string::String, vec::Vec};
use core::ops::ControlFlow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::{altered, invalid};
use crate::hash::Hasher;
use crate::jsonl::clean::Encoding;
use crate::log::{Line, Lines};
use crate::store::attachment::Note;
use crate::store::open::FORMAT_VERSION;
use crate::{Cursor, Error, Result, SessionId, hash, json};

/// How every archive starts.
pub(super) const OPENING: &str = "{\"archive\":\"logkeel\",";

/// What one line says.
#[derive(Debug)]
pub(super) enum Entry {
    Start {
        sessions: u64,
    },
    /// Opens a session. Its log's bytes follow.
    Session(SessionHeader),
    /// Opens an actor, by its folder.
    Actor(String),
    /// The bytes of a document follow.
    Document(String),
    /// The bytes of an attachment follow.
    Attachment(Note),
    Bytes(Vec<u8>),
    /// Takes back the last attachment, which proved to be damaged.
    DropAttachment,
    /// Takes back the open session, which changed under the export.
    DropSession,
    /// Ends a session or an actor, and vouches for every line so far.
    Close,
    /// Ends the archive, and vouches for it.
    End,
}

#[derive(Debug)]
pub(super) struct SessionHeader {
    pub(super) id: SessionId,
    /// The record before the bytes that follow.
    pub(super) after: Cursor,
    /// The last record among them.
    pub(super) through: Cursor,
    pub(super) info: String,
}

#[derive(Default)]
pub(super) struct Writer {
    pub(super) out: String,
    hasher: Hasher,
    /// The start of a character that the last piece of text ended in.
    unfinished: Vec<u8>,
}

impl Writer {
    pub(super) fn write(&mut self, entry: &Entry) {
        if !self.unfinished.is_empty() {
            let rest = core::mem::take(&mut self.unfinished);
            self.write(&Entry::Bytes(rest));
        }
        let line = match entry {
            Entry::Start { sessions } => {
                format!("{OPENING}\"format\":{FORMAT_VERSION},\"sessions\":{sessions}}}")
            }
            Entry::Session(SessionHeader { id, after, through, info }) => format!(
                "{{\"session\":\"{id}\",\"after\":\"{after}\",\"through\":\"{through}\",\"info\":{info}}}"
            ),
            Entry::Actor(folder) => single("actor", folder),
            Entry::Document(name) => single("document", name),
            Entry::Attachment(Note { hash, size, media_type, after }) => {
                let line =
                    format!("{{\"attachment\":\"{hash}\",\"size\":{size},\"after\":{after}}}");
                json::with(&line, "type", media_type.as_deref().map(json::quote).as_deref())
            }
            Entry::Bytes(bytes) => single("base64", &STANDARD.encode(bytes)),
            Entry::DropAttachment => single("drop", "attachment"),
            Entry::DropSession => single("drop", "session"),
            Entry::Close => single("sha256", &self.hasher.hex()),
            Entry::End => single("end", &self.hasher.hex()),
        };
        self.line(&line);
    }

    /// Writes the next piece of an object as text, so that it can be read and searched, if it is text.
    pub(super) fn write_text(&mut self, piece: &[u8]) {
        let mut bytes = [&core::mem::take(&mut self.unfinished), piece].concat();
        let mut unfinished = Vec::new();
        if let Err(error) = simdutf8::compat::from_utf8(&bytes)
            && error.error_len().is_none()
        {
            unfinished = bytes.split_off(error.valid_up_to());
        }
        match simdutf8::basic::from_utf8(&bytes) {
            Ok(text) => self.line(&single("text", text)),
            Err(_) => self.write(&Entry::Bytes(bytes)),
        }
        self.unfinished = unfinished;
    }

    fn line(&mut self, line: &str) {
        vouch_for(line.as_bytes(), &mut self.hasher);
        self.out.extend([line, "\n"]);
    }
}

fn single(name: &str, text: &str) -> String {
    ["{\"", name, "\":", &json::quote(text), "}"].concat()
}

/// Line ends don't count, since a transport may change them.
fn vouch_for(line: &[u8], hasher: &mut Hasher) {
    hasher.update(line);
    hasher.update(b"\n");
}

#[derive(Debug)]
pub(super) struct Reader {
    /// A shell on Windows saves what a command prints as UTF-16.
    encoding: Encoding,
    lines: Lines,
    seen: Seen,
}

#[derive(Debug, Default)]
struct Seen {
    hasher: Hasher,
    lines: u64,
    has_started: bool,
    has_ended: bool,
}

impl Reader {
    pub(super) fn new() -> Self {
        Self { encoding: Encoding::new(), lines: Lines::at(0), seen: Seen::default() }
    }

    /// Adds the entries that `chunk` completes to `out`, each with its line, up to the first bad line.
    pub(super) fn push(&mut self, chunk: &[u8], out: &mut Vec<(u64, Entry)>) -> Result<()> {
        let text = self.encoding.decode(chunk, false);
        self.push_text(&text, out)
    }

    fn push_text(&mut self, text: &[u8], out: &mut Vec<(u64, Entry)>) -> Result<()> {
        let flow = self.lines.feed(text, |line| match self.seen.take(line, out) {
            Ok(()) => ControlFlow::Continue(()),
            Err(error) => ControlFlow::Break(error),
        });
        match flow {
            ControlFlow::Break(error) => Err(error),
            _ if self.lines.unterminated().too_long => {
                self.seen.take(self.lines.unterminated(), out)
            }
            ControlFlow::Continue(()) => Ok(()),
        }
    }

    pub(super) fn finish(&mut self, out: &mut Vec<(u64, Entry)>) -> Result<()> {
        let text = self.encoding.decode(&[], true);
        self.push_text(&text, out)?;
        let last = self.lines.unterminated();
        if self.seen.has_ended || !json::is_cut_short(last.bytes) {
            self.seen.take(last, out)?;
        }
        self.seen.has_ended.then_some(()).ok_or_else(|| invalid("is cut short"))
    }
}

impl Seen {
    fn take(&mut self, line: Line<'_>, out: &mut Vec<(u64, Entry)>) -> Result<()> {
        self.lines += 1;
        if !line.is_blank() {
            out.push((self.lines, self.read(line).map_err(|error| error.on_line(self.lines))?));
            vouch_for(line.bytes, &mut self.hasher);
        }
        Ok(())
    }

    fn read(&mut self, line: Line<'_>) -> Result<Entry> {
        let text = line.text().ok().filter(|text| json::validate(text).is_ok());
        if !core::mem::replace(&mut self.has_started, true) {
            let text = text.filter(|text| text.starts_with(OPENING));
            return read_start(text.ok_or_else(|| invalid("doesn't start as logkeel's do"))?);
        }
        let entry = text
            .filter(|_| !self.has_ended)
            .and_then(|text| self.parse(text))
            .ok_or_else(altered)?;
        self.has_ended = matches!(entry, Entry::End);
        Ok(entry)
    }

    fn parse(&self, line: &str) -> Option<Entry> {
        let first = json::members(line).next()?;
        let text = json::string(first.value)?;
        let cursor = |name| {
            json::get_string(line, name)?.parse().ok().filter(|cursor: &Cursor| cursor.is_checked())
        };
        Some(match first.name.trim_matches('"') {
            "session" => {
                let info =
                    json::compact(json::get(line, "info").filter(|info| info.starts_with('{'))?)
                        .ok()?;
                let (id, info) = (SessionId::new(&text).ok()?, info.text.into_owned());
                Entry::Session(SessionHeader {
                    id,
                    after: cursor("after")?,
                    through: cursor("through")?,
                    info,
                })
            }
            "actor" => Entry::Actor(text),
            "document" => Entry::Document(text),
            "attachment" if hash::is_hash(&text) => Entry::Attachment(Note {
                hash: text,
                size: count(line, "size")?,
                media_type: json::get_string(line, "type"),
                after: count(line, "after")?,
            }),
            "text" => Entry::Bytes(text.into()),
            "base64" => Entry::Bytes(STANDARD.decode(text).ok()?),
            "drop" if text == "attachment" => Entry::DropAttachment,
            "drop" if text == "session" => Entry::DropSession,
            "sha256" if text == self.hasher.hex() => Entry::Close,
            "end" if text == self.hasher.hex() => Entry::End,
            _ => return None,
        })
    }
}

fn read_start(line: &str) -> Result<Entry> {
    match (count(line, "format"), count(line, "sessions")) {
        (Some(FORMAT_VERSION), Some(sessions)) => Ok(Entry::Start { sessions }),
        (Some(format), _) if format > FORMAT_VERSION => Err(Error::newer_format("the archive")),
        _ => Err(altered()),
    }
}

fn count(line: &str, name: &str) -> Option<u64> {
    json::integer(json::get(line, name)?.as_bytes())
}
