//! The lines of an archive, as pure functions over bytes.

use alloc::{format, string::String, vec::Vec};
use core::ops::ControlFlow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::hash::Hasher;
use crate::jsonl::clean::Encoding;
use crate::log::{Line, Lines};
use crate::store::schema::format::{ARCHIVE_OPENING, LATEST};
use crate::store::schema::{AttachmentMeta, BranchName};
use crate::{Cursor, Details, Error, Result, SessionId, hash, json};

fn invalid(cause: &'static str) -> Error {
    Error::InvalidArchive(Details::new(&cause))
}

/// The error for anything that no export writes. The archive's next hash would fail too.
pub(crate) fn altered() -> Error {
    invalid("has been altered")
}

/// What one line says.
#[derive(Debug)]
pub(crate) enum Entry {
    Start {
        sessions: u64,
        namespaces: u64,
        has_branches: bool,
    },
    /// Opens a namespace, by its name. The sessions and actors after its `Close` are that namespace's.
    Namespace(String),
    /// Opens a session. Its log's bytes follow.
    Session(SessionHeader),
    /// Opens an actor, by its folder.
    Actor(String),
    /// The lines of a branch follow.
    Branch(BranchName),
    /// The bytes of a document follow.
    Document(String),
    /// The bytes of an attachment follow.
    Attachment(AttachmentMeta),
    Bytes(Vec<u8>),
    /// Withdraws the last attachment, which proved to be damaged.
    DropAttachment,
    /// Withdraws the open session, which changed under the export.
    DropSession,
    /// Ends a session, an actor or the name of a namespace, with the hash of every line so far.
    Close,
    /// Ends the archive, with the hash of every line.
    End,
}

#[derive(Debug)]
pub(crate) struct SessionHeader {
    pub(crate) id: SessionId,
    /// The record before the bytes that follow.
    pub(crate) after: Cursor,
    /// The last record among them.
    pub(crate) through: Cursor,
    pub(crate) info: String,
}

#[derive(Default)]
pub(crate) struct Writer {
    pub(crate) out: String,
    hasher: Hasher,
    /// The start of a character that the last piece of text ended in.
    unfinished: Vec<u8>,
}

impl Writer {
    pub(crate) fn write(&mut self, entry: &Entry) {
        if !self.unfinished.is_empty() {
            let rest = core::mem::take(&mut self.unfinished);
            self.write(&Entry::Bytes(rest));
        }
        let line = match entry {
            // An archive is in format 1 whenever it can be, so that version 1.0 can import it.
            Entry::Start { sessions, namespaces: 0, has_branches: false } => {
                format!("{ARCHIVE_OPENING}\"format\":1,\"sessions\":{sessions}}}")
            }
            Entry::Start { sessions, namespaces, .. } => format!(
                "{ARCHIVE_OPENING}\"format\":2,\"sessions\":{sessions},\"namespaces\":{namespaces}}}"
            ),
            Entry::Namespace(name) => single("namespace", name),
            Entry::Session(SessionHeader { id, after, through, info }) => format!(
                "{{\"session\":\"{id}\",\"after\":\"{after}\",\"through\":\"{through}\",\"info\":{info}}}"
            ),
            Entry::Actor(folder) => single("actor", folder),
            Entry::Branch(BranchName { after, tip }) => {
                format!("{{\"branch\":\"{tip}\",\"after\":\"{after}\"}}")
            }
            Entry::Document(name) => single("document", name),
            Entry::Attachment(AttachmentMeta { hash, size, media_type, after }) => {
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
        self.line(&[&line]);
    }

    /// Writes the next piece of an object as text, so that it can be read and searched, if it is text.
    pub(crate) fn write_text(&mut self, piece: &[u8]) {
        let mut joined = core::mem::take(&mut self.unfinished);
        let bytes = if joined.is_empty() {
            piece
        } else {
            joined.extend_from_slice(piece);
            &joined
        };
        match simdutf8::compat::from_utf8(bytes) {
            Ok(text) => self.line(&["{\"text\":", &json::quote(text), "}"]),
            Err(error) if error.error_len().is_none() => {
                let (whole, unfinished) = bytes.split_at(error.valid_up_to());
                self.write_text(whole);
                self.unfinished = unfinished.into();
            }
            Err(_) => self.write(&Entry::Bytes(bytes.into())),
        }
    }

    /// Writes the line that `parts` make up.
    fn line(&mut self, parts: &[&str]) {
        let start = self.out.len();
        self.out.reserve(parts.iter().map(|part| part.len()).sum::<usize>() + 1);
        self.out.extend(parts.iter().copied());
        add_to_hash(&self.out.as_bytes()[start..], &mut self.hasher);
        self.out.push('\n');
    }
}

fn single(name: &str, text: &str) -> String {
    ["{\"", name, "\":", &json::quote(text), "}"].concat()
}

/// Hashes every line as if it ended in LF, since a transport may change line ends.
fn add_to_hash(line: &[u8], hasher: &mut Hasher) {
    hasher.update(line);
    hasher.update(b"\n");
}

#[derive(Debug)]
pub(crate) struct Reader {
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
    pub(crate) fn new() -> Self {
        Self { encoding: Encoding::new(), lines: Lines::at(0), seen: Seen::default() }
    }

    /// Adds the entries that `chunk` completes to `out`, each with its line, up to the first bad line.
    pub(crate) fn push(&mut self, chunk: &[u8], out: &mut Vec<(u64, Entry)>) -> Result<()> {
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

    pub(crate) fn finish(&mut self, out: &mut Vec<(u64, Entry)>) -> Result<()> {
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
            add_to_hash(line.bytes, &mut self.hasher);
        }
        Ok(())
    }

    fn read(&mut self, line: Line<'_>) -> Result<Entry> {
        let text = line.text().ok().filter(|text| json::validate(text).is_ok());
        if !core::mem::replace(&mut self.has_started, true) {
            let text = text.filter(|text| text.starts_with(ARCHIVE_OPENING));
            return read_start(text.ok_or_else(|| invalid("doesn't start as logkeel's do"))?);
        }
        let text = text.filter(|_| !self.has_ended);
        let entry = text.and_then(|text| self.parse(text)).ok_or_else(altered)?;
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
                let info = json::get(line, "info").filter(|info| info.starts_with('{'))?;
                let (id, info) =
                    (SessionId::new(&text).ok()?, json::compact(info).ok()?.text.into());
                let (after, through) = (cursor("after")?, cursor("through")?);
                Entry::Session(SessionHeader { id, after, through, info })
            }
            "namespace" => Entry::Namespace(text),
            "actor" => Entry::Actor(text),
            "branch" => Entry::Branch(BranchName::new(cursor("after")?, cursor("branch")?)?),
            "document" => Entry::Document(text),
            "attachment" if hash::is_hash(&text) => Entry::Attachment(AttachmentMeta {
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
        (Some(format @ 1..=LATEST), Some(sessions)) => {
            let namespaces = count(line, "namespaces").unwrap_or(0);
            Ok(Entry::Start { sessions, namespaces, has_branches: format > 1 })
        }
        (Some(format), _) if format > LATEST => Err(Error::newer_format("the archive")),
        _ => Err(altered()),
    }
}

fn count(line: &str, name: &str) -> Option<u64> {
    json::integer(json::get(line, name)?.as_bytes())
}
