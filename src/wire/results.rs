//! The JSON form of each result.

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::marker::PhantomData;
use core::ops::RangeInclusive;

use super::{Out, Payload, Wire, wire_forms};
use crate::jsonl::Entry;
use crate::log::Decoded;
use crate::{
    Branch, Capability, Checkup, Cursor, Damage, Document, DraftState, DraftStatus, Erased, Error,
    Hit, ImportOutcome, Imported, ImportedArchive, ImportedSession, Listing, Page, Parent, Receipt,
    Record, Records, Repaired, SessionId, SessionInfo, SetAside, Skipped, StoredAttachment,
    Timestamp, Updated,
};

/// Implements `Wire` for each type, as an object with these members. A bare name is the field of that name.
/// A member after `optional` is an `Option`, and is left out if that is `None`.
#[macro_export]
#[doc(hidden)]
macro_rules! wire_objects {
    (@member $value:ident.$name:ident) => { $value.$name };
    (@member $value:ident.$name:ident: $member:expr) => { $member };
    ($($type:ty: |$value:ident| { $($name:ident $(: $member:expr)?),* $(,)? }
        $(optional { $($extra_name:ident: $extra:expr),* $(,)? })?;)*) => {$(
        impl $crate::wire::Wire for $type {
            fn write(&self, out: &mut $crate::wire::Out) {
                let $value = self;
                out.push_object(
                    &[$((stringify!($name), &wire_objects!(@member $value.$name $(: $member)?))),*],
                    &[$($((stringify!($extra_name), $extra.as_ref().map(|extra| extra as _))),*)?],
                );
            }

            fn typescript() -> String {
                use $crate::wire::{marker, type_of};
                let members = [
                    $([stringify!($name), ": ", &type_of(|$value: &Self| marker(Some(&wire_objects!(@member $value.$name $(: $member)?))))].concat(),)*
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
    Page: |page| { records, cursor, exists, truncated, oversizedTurn: page.oversized_turn, torn, damage };
    Decoded: |decoded| { records, damage, torn };
    Damage: |damage| { offset, line, after, cause: damage.kind.to_string() };
    Receipt: |receipt| { seq, ts, cursor, setAside: receipt.set_aside };
    Updated: |updated| { cursor, ts, version, setAside: updated.set_aside };
    SetAside: |aside| { bytes, path };
    Listing: |listing| { items, next };
    SessionInfo: |info| {
        id, title, tags, agent, actor, actors, team, custom, source, parent,
        ttl: info.ttl.map(Timestamp::from_duration), cap,
        created, lastActive: info.last_active, records, cursor, bytes, document, error,
    };
    Parent: |parent| { id, cursor };
    Document: |document| { name, version, ts, cursor, value: Payload(document.value.raw()) };
    DraftState: |draft| {
        id, state, after,
        chunks: draft.chunks.iter().map(|chunk| Payload(chunk.raw())).collect::<Vec<_>>(),
        skipped, torn,
    };
    StoredAttachment: |stored| { hash: stored.hash(), size: stored.size(), mediaType: stored.media_type() };
    Hit: |hit| { session, seq: hit.cursor.map(Cursor::seq), cursor, snippet } optional { branch: hit.branch };
    Branch: |branch| { id, from, records, ts };
    Imported: |file| { records, cursor, torn, skipped };
    Skipped: |skipped| { count, first: skipped.first.iter().map(BadLine).collect::<Vec<_>>() };
    BadLine<'_>: |bad| {
        line: bad.0.line().or(bad.0.details().damage().and_then(|damage| damage.line)),
        cause: bad.0.to_string(),
    };
    ImportedArchive: |archive| { sessions, actors };
    ImportedSession: |one| { id: one.id.as_str(), outcome, added, cursor }
        optional { namespace: one.namespace };
    Checkup: |checkup| { session, folder, sound: checkup.is_sound(), records, torn, damage, unreadable }
        optional { namespace: checkup.namespace, strays: unless_empty(&checkup.strays) };
    Repaired: |repaired| { found, lost, unverified, intactThrough: repaired.intact_through, originals };
    RangeInclusive<u64>: |range| { first: *range.start(), last: *range.end() };
    Erased: |erased| { sessions, unreadable } optional { copies: unless_empty(&erased.copies) };
    Error: |error| { code: error.code(), message: error.to_string(), session: error.session().map(SessionId::as_str) }
        optional {
            line: error.line(),
            cursor: error.details().cursor(),
            version: error.details().version(),
            damage: error.details().damage(),
            capability: error.details().capability(),
        };
}

#[cfg(feature = "sync")]
wire_objects! {
    crate::sync::Report: |report| {
        sent, received, recordsSent: report.records_sent, recordsReceived: report.records_received,
        erasures, conflicts, problems, deferred, total, done,
    };
    crate::sync::Conflict: |conflict| { session, actor, kind, name, value, copy, branch };
    crate::sync::Problem: |problem| { session, folder, error };
}

/// Why an import left a line out.
struct BadLine<'a>(&'a Error);

fn unless_empty(paths: &[String]) -> Option<Vec<String>> {
    (!paths.is_empty()).then(|| paths.into())
}

wire_forms! {
    [] Capability as union(Self::ALL), |capability, out| capability.name().write(out);
    [] ImportOutcome as union(&[Self::Created, Self::Updated, Self::Replaced, Self::Unchanged]),
        |outcome, out| outcome.name().write(out);
    [] DraftStatus as union(&[Self::Running, Self::Interrupted]),
        |&state, out| if state == Self::Running { "running" } else { "interrupted" }.write(out);
    [] Record<'_> as "{ seq: number; ts: number; cursor: string; event: Stored; turn?: true; gap?: number }",
        |record, out| write_record(Some(record.cursor), &record.ts.to_wire(), record.raw(), record.turn, record.gap, out);
    [] Entry as "unknown", |entry, out| write_record(entry.cursor, &entry.ts.to_wire(), &entry.raw, entry.turn, 0, out);
    [] Records as Record::typescript() + "[]", |records, out| {
        // Most records have the same time as the one before, so the time's text is kept.
        let (mut time, mut time_text) = (None, String::new());
        out.push_array(records, |record, out| {
            if time.replace(record.ts) != Some(record.ts) {
                time_text.clear();
                Timestamp::write(record.ts, &mut time_text);
            }
            write_record(Some(record.cursor), &time_text, record.raw(), record.turn, record.gap, out);
        });
    };
}

/// The TypeScript type that is any one of these values.
fn union(values: &[impl Wire]) -> String {
    values.iter().map(Wire::to_wire).collect::<Vec<_>>().join(" | ")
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
