//! Results as JSON, in the one shape that the command line prints and the npm package returns.
//!
//! This serves the project's own bindings, and is not part of the API. It writes text directly,
//! since an event must go out as it came in, and formatting floats is large in wasm.

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::ops::RangeInclusive;

pub use crate::hash::Hasher;
use crate::jsonl::Entry;
pub use crate::store::check_attachment_size;
use crate::{Batch, Checkup, Repaired, Skipped};
use crate::{Cursor, Damage, Error, Imported, Listing, Page, Receipt, Record, Records, Result};
use crate::{Document, Erased, Json, SessionInfo, SetAside, Timestamp, Updated};
use crate::{
    DraftState, DraftStatus, Hit, ImportedArchive, ImportedSession, Parent, StoredAttachment,
};

/// A value with a JSON form.
pub trait Wire {
    /// Appends that form to `out`.
    fn write(&self, out: &mut String);

    /// That form.
    fn to_wire(&self) -> String {
        let mut out = String::new();
        self.write(&mut out);
        out
    }
}

/// An object with these members, whose names need no escaping.
pub struct Object<'a>(pub &'a [(&'a str, &'a dyn Wire)]);

/// An object with one more member, an array of paths, unless that would be empty.
struct WithPaths<'a>(&'a str, &'a Vec<String>, Object<'a>);

/// Why an import left a line out.
struct BadLine<'a>(&'a Error);

/// Text that is JSON already.
#[derive(Debug)]
pub struct Verbatim<'a>(pub &'a str);

/// Something with events or documents in it, each of which is a string of its JSON text if `true`.
#[derive(Debug)]
pub struct WithRaw<'a, T>(pub &'a T, pub bool);

impl core::fmt::Debug for Object<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.write_str(&self.to_wire())
    }
}

impl Wire for Object<'_> {
    fn write(&self, out: &mut String) {
        out.push('{');
        for (index, (name, value)) in self.0.iter().enumerate() {
            out.push_str(if index == 0 { "\"" } else { ",\"" });
            out.push_str(name);
            out.push_str("\":");
            value.write(out);
        }
        out.push('}');
    }
}

fn write_array<T>(
    items: impl IntoIterator<Item = T>,
    out: &mut String,
    mut write: impl FnMut(T, &mut String),
) {
    out.push('[');
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push(',');
        }
        write(item, out);
    }
    out.push(']');
}

/// Opens a record's object, up to its event. It is spelt out, since a page has thousands.
fn write_envelope(cursor: Option<Cursor>, ts: &str, out: &mut String) {
    out.push_str("{\"seq\":");
    cursor.map(Cursor::seq).write(out);
    out.push_str(",\"ts\":");
    out.push_str(ts);
    out.push_str(",\"cursor\":");
    cursor.write(out);
    out.push_str(",\"event\":");
}

fn end_record(turn: bool, gap: u64, out: &mut String) {
    if turn {
        out.push_str(",\"turn\":true");
    }
    if gap > 0 {
        out.push_str(",\"gap\":");
        gap.write(out);
    }
    out.push('}');
}

fn write_records(records: &Records, is_raw: bool, out: &mut String) {
    // Neighbours mostly share their time.
    let (mut time, mut time_text) = (None, String::new());
    write_array(records, out, |record, out| {
        if time.replace(record.ts) != Some(record.ts) {
            time_text.clear();
            Timestamp::write(record.ts, &mut time_text);
        }
        write_envelope(Some(record.cursor), &time_text, out);
        if is_raw {
            record.raw().write(out);
        } else {
            out.push_str(record.raw());
        }
        end_record(record.turn, record.gap, out);
    });
}

/// A batch of these JSON texts.
pub fn batch(texts: impl Iterator<Item = String>) -> Result<Batch> {
    crate::json::Events::of_raw(texts).map(Batch::of)
}

/// Refuses an event of this many bytes, if that is past the limit.
pub fn check_event_size(bytes: u64) -> Result<()> {
    if bytes > crate::limits::EVENT_BYTES as u64 { Err(crate::json::too_large()) } else { Ok(()) }
}

/// Implements `Wire` for each type, as the given function of a value and the output.
macro_rules! wire {
    ($($type:ty: |$value:pat_param, $out:ident| $body:expr;)*) => {$(
        impl Wire for $type {
            fn write(&self, $out: &mut String) {
                let $value = self;
                $body;
            }
        }
    )*};
}

wire! {
    Verbatim<'_>: |Verbatim(text), out| out.push_str(text);
    (): |(), out| out.push_str("null");
    bool: |&value, out| out.push_str(if value { "true" } else { "false" });
    u64: |&value, out| out.push_str(itoa::Buffer::new().format(value));
    &str: |text, out| out.push_str(&crate::json::quote(text));
    String: |text, out| text.as_str().write(out);
    Timestamp: |&time, out| Timestamp::write(time, out);
    Cursor: |&cursor, out| {
        out.push('"');
        Cursor::write(cursor, out);
        out.push('"');
    };
    Record<'_>: |record, out| {
        write_envelope(Some(record.cursor), &record.ts.to_wire(), out);
        out.push_str(record.raw());
        end_record(record.turn, record.gap, out);
    };
    Entry: |entry, out| {
        write_envelope(entry.cursor, &entry.ts.to_wire(), out);
        out.push_str(&entry.raw);
        end_record(entry.turn, 0, out);
    };
    WithRaw<'_, Records>: |&WithRaw(records, is_raw), out| write_records(records, is_raw, out);
    WithRaw<'_, Page>: |&WithRaw(page, is_raw), out| Object(&[
        ("records", &WithRaw(&page.records, is_raw)),
        ("cursor", &page.cursor),
        ("exists", &page.exists),
        ("truncated", &page.truncated),
        ("oversizedTurn", &page.oversized_turn),
        ("torn", &page.torn),
        ("damage", &page.damage),
    ]).write(out);
    Damage: |damage, out| Object(&[
        ("offset", &damage.offset),
        ("line", &damage.line),
        ("after", &damage.after),
        ("cause", &damage.kind.to_string()),
    ]).write(out);
    Receipt: |receipt, out| Object(&[
        ("seq", &receipt.seq),
        ("ts", &receipt.ts),
        ("cursor", &receipt.cursor),
        ("setAside", &receipt.set_aside),
    ]).write(out);
    SetAside: |aside, out| Object(&[("bytes", &aside.bytes), ("path", &aside.path)]).write(out);
    Imported: |imported, out| Object(&[
        ("records", &imported.records),
        ("cursor", &imported.cursor),
        ("torn", &imported.torn),
        ("skipped", &imported.skipped),
    ]).write(out);
    Listing: |listing, out| Object(&[("items", &listing.items), ("next", &listing.next)]).write(out);
    SessionInfo: |info, out| Object(&[
        ("id", &info.id),
        ("title", &info.title),
        ("tags", &info.tags),
        ("agent", &info.agent),
        ("actor", &info.actor),
        ("actors", &info.actors),
        ("team", &info.team),
        ("custom", &info.custom),
        ("source", &info.source),
        ("parent", &info.parent),
        ("ttl", &info.ttl.map(Timestamp::from_duration)),
        ("cap", &info.cap),
        ("created", &info.created),
        ("lastActive", &info.last_active),
        ("records", &info.records),
        ("cursor", &info.cursor),
        ("bytes", &info.bytes),
        ("document", &info.document),
        ("error", &info.error),
    ]).write(out);
    Json: |json, out| out.push_str(json.raw());
    Document: |document, out| WithRaw(document, false).write(out);
    WithRaw<'_, Document>: |&WithRaw(document, is_raw), out| Object(&[
        ("name", &document.name),
        ("version", &document.version),
        ("ts", &document.ts),
        ("cursor", &document.cursor),
        ("value", if is_raw { &document.value.text } else { &document.value }),
    ]).write(out);
    Updated: |updated, out| Object(&[
        ("cursor", &updated.cursor),
        ("ts", &updated.ts),
        ("version", &updated.version),
        ("setAside", &updated.set_aside),
    ]).write(out);
    Skipped: |skipped, out| Object(&[
        ("count", &skipped.count),
        ("first", &skipped.first.iter().map(BadLine).collect::<Vec<_>>()),
    ]).write(out);
    BadLine<'_>: |bad, out| Object(&[
        ("line", &bad.0.line().or(bad.0.details().damage().and_then(|damage| damage.line))),
        ("cause", &bad.0.to_string()),
    ]).write(out);
    Checkup: |checkup, out| WithPaths("strays", &checkup.strays, Object(&[
        ("session", &checkup.session),
        ("folder", &checkup.folder),
        ("sound", &checkup.is_sound()),
        ("records", &checkup.records),
        ("torn", &checkup.torn),
        ("damage", &checkup.damage),
        ("unreadable", &checkup.unreadable),
    ])).write(out);
    RangeInclusive<u64>: |range, out| Object(&[("first", range.start()), ("last", range.end())]).write(out);
    Repaired: |repaired, out| Object(&[
        ("found", &repaired.found),
        ("lost", &repaired.lost),
        ("unverified", &repaired.unverified),
        ("intactThrough", &repaired.intact_through),
        ("originals", &repaired.originals),
    ]).write(out);
    Parent: |parent, out| Object(&[("id", &parent.id), ("cursor", &parent.cursor)]).write(out);
    WithRaw<'_, Json>: |&WithRaw(json, is_raw), out| if is_raw { json.text.write(out) } else { json.write(out) };
    WithRaw<'_, DraftState>: |&WithRaw(draft, is_raw), out| Object(&[
        ("id", &draft.id),
        ("state", &if draft.state == DraftStatus::Running { "running" } else { "interrupted" }),
        ("after", &draft.after),
        ("chunks", &draft.chunks.iter().map(|chunk| WithRaw(chunk, is_raw)).collect::<Vec<_>>()),
        ("skipped", &draft.skipped),
        ("torn", &draft.torn),
    ]).write(out);
    StoredAttachment: |stored, out| Object(&[
        ("hash", &stored.hash()),
        ("size", &stored.size()),
        ("mediaType", &stored.media_type()),
    ]).write(out);
    Hit: |hit, out| Object(&[
        ("session", &hit.session),
        ("seq", &hit.cursor.map(Cursor::seq)),
        ("cursor", &hit.cursor),
        ("snippet", &hit.snippet),
    ]).write(out);
    ImportedArchive: |archive, out| Object(&[("sessions", &archive.sessions), ("actors", &archive.actors)]).write(out);
    ImportedSession: |session, out| Object(&[
        ("id", &session.id.as_str()),
        ("outcome", &session.outcome.name()),
        ("added", &session.added),
        ("cursor", &session.cursor),
    ]).write(out);
    Erased: |erased, out| WithPaths("copies", &erased.copies, Object(&[
        ("sessions", &erased.sessions),
        ("unreadable", &erased.unreadable),
    ])).write(out);
    WithPaths<'_>: |&WithPaths(name, paths, Object(members)), out| {
        let paths = (!paths.is_empty()).then_some((name, paths as &dyn Wire));
        Object(&[members, paths.as_slice()].concat()).write(out);
    };
    Error: |error, out| Object(&[
        ("code", &error.code()),
        ("message", &error.to_string()),
        ("session", &error.session().map(crate::SessionId::as_str)),
    ]).write(out);
}

impl<T: Wire> Wire for Option<T> {
    fn write(&self, out: &mut String) {
        match self {
            Some(value) => value.write(out),
            None => out.push_str("null"),
        }
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn write(&self, out: &mut String) {
        write_array(self, out, T::write);
    }
}

impl<T: Wire> Wire for Result<T> {
    fn write(&self, out: &mut String) {
        match self {
            Ok(value) => value.write(out),
            Err(error) => Object(&[("error", error)]).write(out),
        }
    }
}
