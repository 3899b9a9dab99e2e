//! The JSON form of each result.

use alloc::string::{String, ToString};
use alloc::{format, vec::Vec};
use core::marker::PhantomData;
use core::ops::RangeInclusive;

use super::{Out, Payload, Wire};
use crate::jsonl::Entry;
use crate::log::Decoded;
use crate::{
    Capability, Checkup, Cursor, Damage, Document, DraftState, DraftStatus, Erased, Error, Hit,
    ImportOutcome, Imported, ImportedArchive, ImportedSession, Listing, Page, Parent, Receipt,
    Record, Records, Repaired, SessionId, SessionInfo, SetAside, Skipped, StoredAttachment,
    Timestamp, Updated,
};

/// Implements `Wire` for each type, as an object with these members. A member after `optional` is an
/// `Option`, and is left out if that is `None`.
#[macro_export]
#[doc(hidden)]
macro_rules! wire_objects {
    ($($type:ty: |$value:ident| { $($name:ident: $member:expr),* $(,)? }
        $(optional { $($extra_name:ident: $extra:expr),* $(,)? })?;)*) => {$(
        impl $crate::wire::Wire for $type {
            fn write(&self, out: &mut $crate::wire::Out) {
                let $value = self;
                out.push_object(
                    &[$((stringify!($name), &$member)),*],
                    &[$($((stringify!($extra_name), $extra.as_ref().map(|extra| extra as _))),*)?],
                );
            }

            fn typescript() -> String {
                use $crate::wire::{marker, type_of};
                let members = [
                    $([stringify!($name), ": ", &type_of(|$value: &Self| marker(Some(&$member)))].concat(),)*
                    $($([stringify!($extra_name), "?: ", &type_of(|$value: &Self| marker($extra.as_ref()))].concat(),)*)?
                ];
                ["{ ", &members.join("; "), " }"].concat()
            }
        }
    )*};
}

/// The TypeScript type of what `member` picks from an `S`. It is never called, so no `S` is needed.
pub fn type_of<'a, S: 'a, T: Wire>(member: impl Fn(&'a S) -> PhantomData<T>) -> String {
    drop(member);
    T::typescript()
}

/// Stands for the type of a value.
pub fn marker<T>(_: Option<&T>) -> PhantomData<T> {
    PhantomData
}

wire_objects! {
    Page: |page| {
        records: page.records,
        cursor: page.cursor,
        exists: page.exists,
        truncated: page.truncated,
        oversizedTurn: page.oversized_turn,
        torn: page.torn,
        damage: page.damage,
    };
    Decoded: |decoded| { records: decoded.records, damage: decoded.damage, torn: decoded.torn };
    Damage: |damage| { offset: damage.offset, line: damage.line, after: damage.after, cause: damage.kind.to_string() };
    Receipt: |receipt| { seq: receipt.seq, ts: receipt.ts, cursor: receipt.cursor, setAside: receipt.set_aside };
    Updated: |updated| { cursor: updated.cursor, ts: updated.ts, version: updated.version, setAside: updated.set_aside };
    SetAside: |aside| { bytes: aside.bytes, path: aside.path };
    Listing: |listing| { items: listing.items, next: listing.next };
    SessionInfo: |info| {
        id: info.id,
        title: info.title,
        tags: info.tags,
        agent: info.agent,
        actor: info.actor,
        actors: info.actors,
        team: info.team,
        custom: info.custom,
        source: info.source,
        parent: info.parent,
        ttl: info.ttl.map(Timestamp::from_duration),
        cap: info.cap,
        created: info.created,
        lastActive: info.last_active,
        records: info.records,
        cursor: info.cursor,
        bytes: info.bytes,
        document: info.document,
        error: info.error,
    };
    Parent: |parent| { id: parent.id, cursor: parent.cursor };
    Document: |document| {
        name: document.name,
        version: document.version,
        ts: document.ts,
        cursor: document.cursor,
        value: Payload(document.value.raw()),
    };
    DraftState: |draft| {
        id: draft.id,
        state: draft.state,
        after: draft.after,
        chunks: draft.chunks.iter().map(|chunk| Payload(chunk.raw())).collect::<Vec<_>>(),
        skipped: draft.skipped,
        torn: draft.torn,
    };
    StoredAttachment: |stored| { hash: stored.hash(), size: stored.size(), mediaType: stored.media_type() };
    Hit: |hit| { session: hit.session, seq: hit.cursor.map(Cursor::seq), cursor: hit.cursor, snippet: hit.snippet };
    Imported: |file| { records: file.records, cursor: file.cursor, torn: file.torn, skipped: file.skipped };
    Skipped: |skipped| { count: skipped.count, first: skipped.first.iter().map(BadLine).collect::<Vec<_>>() };
    BadLine<'_>: |bad| {
        line: bad.0.line().or(bad.0.details().damage().and_then(|damage| damage.line)),
        cause: bad.0.to_string(),
    };
    ImportedArchive: |archive| { sessions: archive.sessions, actors: archive.actors };
    ImportedSession: |one| { id: one.id.as_str(), outcome: one.outcome, added: one.added, cursor: one.cursor };
    Checkup: |checkup| {
        session: checkup.session,
        folder: checkup.folder,
        sound: checkup.is_sound(),
        records: checkup.records,
        torn: checkup.torn,
        damage: checkup.damage,
        unreadable: checkup.unreadable,
    } optional { strays: unless_empty(&checkup.strays) };
    Repaired: |repaired| {
        found: repaired.found,
        lost: repaired.lost,
        unverified: repaired.unverified,
        intactThrough: repaired.intact_through,
        originals: repaired.originals,
    };
    RangeInclusive<u64>: |range| { first: *range.start(), last: *range.end() };
    Erased: |erased| { sessions: erased.sessions, unreadable: erased.unreadable }
        optional { copies: unless_empty(&erased.copies) };
    Error: |error| { code: error.code(), message: error.to_string(), session: error.session().map(SessionId::as_str) }
        optional {
            line: error.line(),
            cursor: error.details().cursor(),
            version: error.details().version(),
            damage: error.details().damage(),
            capability: error.details().capability(),
        };
}

/// Why an import left a line out.
struct BadLine<'a>(&'a Error);

fn unless_empty(paths: &[String]) -> Option<Vec<String>> {
    (!paths.is_empty()).then(|| paths.into())
}

/// Implements `Wire` for each enum, as the name of its variant. In TypeScript, it is one of these variants' names.
macro_rules! names {
    ($($type:ty: $name:expr, $variants:expr;)*) => {$(
        impl Wire for $type {
            fn write(&self, out: &mut Out) {
                $name(*self).write(out);
            }

            fn typescript() -> String {
                $variants.iter().map(Wire::to_wire).collect::<Vec<_>>().join(" | ")
            }
        }
    )*};
}

names! {
    Capability: Capability::name, Capability::ALL;
    ImportOutcome: ImportOutcome::name, [Self::Created, Self::Updated, Self::Replaced, Self::Unchanged];
    DraftStatus: |state| if state == Self::Running { "running" } else { "interrupted" }, [Self::Running, Self::Interrupted];
}

/// Writes a record. This doesn't go through [`Out::push_object`], which is too slow for the thousands in a page.
fn write_record(
    cursor: Option<Cursor>,
    ts: &str,
    event: &str,
    turn: bool,
    gap: u64,
    out: &mut Out,
) {
    out.push("{\"seq\":");
    cursor.map(Cursor::seq).write(out);
    out.push(",\"ts\":");
    out.push(ts);
    out.push(",\"cursor\":");
    cursor.write(out);
    out.push(",\"event\":");
    Payload(event).write(out);
    if turn {
        out.push(",\"turn\":true");
    }
    if gap > 0 {
        out.push(",\"gap\":");
        gap.write(out);
    }
    out.push("}");
}

impl Wire for Record<'_> {
    fn write(&self, out: &mut Out) {
        write_record(Some(self.cursor), &self.ts.to_wire(), self.raw(), self.turn, self.gap, out);
    }
}

impl Wire for Entry {
    fn write(&self, out: &mut Out) {
        write_record(self.cursor, &self.ts.to_wire(), &self.raw, self.turn, 0, out);
    }
}

impl Wire for Records {
    fn write(&self, out: &mut Out) {
        // Most records have the same time as the one before, so its text is kept.
        let (mut time, mut time_text) = (None, String::new());
        out.push_array(self, |record, out| {
            if time.replace(record.ts) != Some(record.ts) {
                time_text.clear();
                Timestamp::write(record.ts, &mut time_text);
            }
            write_record(
                Some(record.cursor),
                &time_text,
                record.raw(),
                record.turn,
                record.gap,
                out,
            );
        });
    }

    fn typescript() -> String {
        format!(
            "{{ seq: number; ts: number; cursor: string; event: {}; turn?: true; gap?: number }}[]",
            Payload::typescript()
        )
    }
}
