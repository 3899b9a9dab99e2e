//! Generators of logs, and ways to decode one.

use logkeel_core::Damage;
use logkeel_core::log::Decoder;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::oracle::{Event, Log, Record, owned};

/// Events that look like parts of the envelope, or that decoding would change.
const TRICKY: [(&str, bool); 10] = [
    ("{}", true),
    (r#"{"a":{"b":1,"_":"00000000"}}"#, true),
    (r#"{"a":"\",\"_\":\"00000000\"}\n"}"#, true),
    (r#"{"a":[{"seq":99,"ts":1}]}"#, true),
    (r#"{"\ud83d":1.0,"event":1e400}"#, true),
    (r#"{"seq":1}"#, false),
    (r#"{"a":1,"\u005f":"+1:00000000"}"#, false),
    ("[{}]", false),
    ("\"🧁\u{2028}\"", false),
    ("12345678901234567890123", false),
];

fn text_event(text: &str) -> Event {
    (serde_json::json!({ "text": text }).to_string(), true)
}

pub(crate) fn event() -> impl Strategy<Value = Event> {
    prop_oneof![
        prop::sample::select(&TRICKY[..]).prop_map(|(raw, flat)| (raw.into(), flat)),
        vec(any::<char>(), 0..8).prop_map(|chars| text_event(&String::from_iter(chars))),
    ]
}

/// A few hundred bytes: small enough to try every cut.
pub(crate) fn small_log() -> impl Strategy<Value = Log> {
    vec(vec(event(), 1..4), 0..5).prop_map(Log::new)
}

/// Up to a megabyte or so, uneven enough to mislead a search, with batches on both sides of large.
pub(crate) fn large_log() -> impl Strategy<Value = Log> {
    let size = prop_oneof![30 => 0..200_usize, 3 => 0..6000_usize, 1 => 0..70_000_usize];
    let count = prop_oneof![6 => Just(1_usize), 3 => 2..6_usize, 1 => 1..400_usize];
    let batch = (size, count).prop_map(|(size, count)| {
        let padded =
            |index| text_event(&"x".repeat(if index % 50 == 0 { size } else { size % 400 }));
        (0..count).map(padded).collect::<Vec<_>>()
    });
    vec(batch, 1..120).prop_map(Log::new)
}

/// The records, damage and torn length of `bytes`, pushed in chunks of these sizes in turn.
pub(crate) fn decode(bytes: &[u8], sizes: &[usize]) -> (Vec<Record>, Vec<Damage>, u64) {
    let (mut decoder, mut parts, mut rest) = (Decoder::new(), Vec::new(), bytes);
    for &size in sizes.iter().cycle() {
        let (chunk, after) = rest.split_at(size.min(rest.len()));
        parts.push(decoder.push(chunk));
        rest = after;
        if rest.is_empty() {
            break;
        }
    }
    parts.push(decoder.finish());
    let records = parts.iter().flat_map(|part| owned(&part.records)).collect();
    let damage = parts.iter().flat_map(|part| part.damage.clone()).collect();
    (records, damage, parts.iter().map(|part| part.torn).sum())
}

pub(crate) const WHOLE: &[usize] = &[usize::MAX];
