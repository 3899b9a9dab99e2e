//! Serialising an event straight into its batch.
//!
//! The output of `serde_json` is compact already. A formatter watches it being written, to learn whether it
//! needs the scan that other JSON gets. It seldom does.

extern crate std;

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{CompactFormatter, Formatter};

use super::{Events, RESERVED_NAMES};
use crate::{Error, Result, limits};

#[derive(Default)]
struct Watch {
    depth: usize,
    is_in_name: bool,
    lacks_value: bool,
    /// It met raw text, deep nesting or what may be a reserved name.
    needs_scan: bool,
}

impl Watch {
    #[inline]
    fn enter(&mut self) {
        self.depth += 1;
        self.needs_scan |= self.depth > limits::EVENT_DEPTH;
    }

    #[inline]
    fn leave(&mut self) -> io::Result<()> {
        check(self.depth > 0 && !self.lacks_value)?;
        self.depth -= 1;
        Ok(())
    }
}

/// `serde_json` writes broken JSON for a `Serialize` that miscounts its elements, or whose keys and
/// values don't alternate.
#[inline]
fn check(is_sound: bool) -> io::Result<()> {
    if is_sound { Ok(()) } else { Err(io::Error::other("its Serialize gives broken JSON")) }
}

impl Formatter for &mut Watch {
    fn begin_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.enter();
        CompactFormatter.begin_array(out)
    }

    fn end_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.leave()?;
        CompactFormatter.end_array(out)
    }

    fn begin_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.enter();
        CompactFormatter.begin_object(out)
    }

    fn end_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.leave()?;
        CompactFormatter.end_object(out)
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        check(!self.lacks_value)?;
        self.is_in_name = self.depth == 1;
        CompactFormatter.begin_object_key(out, first)
    }

    fn end_object_key<W: Write + ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        (self.is_in_name, self.lacks_value) = (false, true);
        Ok(())
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        check(core::mem::take(&mut self.lacks_value))?;
        CompactFormatter.begin_object_value(out)
    }

    /// A member's name may arrive in pieces, so even a prefix of a reserved name calls for a scan.
    #[inline]
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        piece: &str,
    ) -> io::Result<()> {
        if self.is_in_name && piece.len() <= 3 {
            self.needs_scan |= RESERVED_NAMES.iter().any(|name| name.starts_with(piece));
        }
        out.write_all(piece.as_bytes())
    }

    fn write_raw_fragment<W: Write + ?Sized>(&mut self, out: &mut W, raw: &str) -> io::Result<()> {
        self.needs_scan = true;
        out.write_all(raw.as_bytes())
    }
}

impl Events {
    /// After an error, the events must not be used.
    pub(super) fn serialise(&mut self, event: &(impl Serialize + ?Sized)) -> Result<()> {
        let (start, mut watch) = (self.text.len(), Watch::default());
        let mut serializer = serde_json::Serializer::with_formatter(&mut self.text, &mut watch);
        event.serialize(&mut serializer).map_err(Error::invalid_event)?;
        if watch.needs_scan || self.text.len() - start > limits::EVENT_BYTES {
            return self.scan_from(start);
        }
        self.ends.push((self.text.len(), self.text.get(start) == Some(&b'{')));
        Ok(())
    }

    #[cold]
    fn scan_from(&mut self, start: usize) -> Result<()> {
        let written = self.text.split_off(start);
        let compact = super::compact_valid(
            simdutf8::basic::from_utf8(&written).map_err(Error::invalid_event)?,
        )?;
        self.push(&compact.text, compact.can_flatten);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use alloc::{collections::BTreeMap, vec::Vec};

    use serde::ser::SerializeMap;
    use serde_json::{Value, json, value::RawValue};

    use super::*;
    use crate::ToJson;

    #[track_caller]
    fn assert_same_as_scanned(event: &impl Serialize) {
        let watched = Events::of([event])
            .map(|events| events.iter().map(|(text, flat)| (text.to_vec(), flat)).collect());
        let scanned =
            event.to_json().map(|json| Vec::from([(json.text.into_bytes(), json.can_flatten)]));
        assert_eq!(watched, scanned);
    }

    /// A name that `serde_json` is given a character at a time.
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    struct InPieces;

    impl Serialize for InPieces {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let [s, e, q] = core::hint::black_box(['s', 'e', 'q']);
            serializer.collect_str(&format_args!("{s}{e}{q}"))
        }
    }

    /// A map that promises a length, and then gives a key for each `k` and a value for each `v`.
    struct Map(Option<usize>, &'static str);

    impl Serialize for Map {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let mut map = serializer.serialize_map(self.0)?;
            for step in self.1.chars() {
                if step == 'k' { map.serialize_key("a")? } else { map.serialize_value(&1)? }
            }
            map.end()
        }
    }

    #[test]
    fn a_serialize_that_gives_broken_json_is_refused() {
        assert!(Events::of([&Map(None, "kvkv")]).is_ok());
        for broken in [Map(Some(0), "kv"), Map(None, "k"), Map(None, "kkv"), Map(None, "kvv")] {
            assert!(Events::of([&broken]).is_err() && broken.to_json().is_err());
            assert!(Events::of([&[broken]]).is_err());
        }
    }

    #[test]
    fn watching_finds_what_a_scan_does() {
        let nested = |depth| (0..depth).fold(json!(0), |inner, _| Value::Array([inner].into()));
        let names = ["seq", "ts", "_", "s", "seq\n", "type", ""]
            .map(|name| json!({ "a": [{}], name: "ts" }));
        let others =
            [json!({ "a": { "seq": 1 } }), json!({}), json!("{"), nested(120), nested(121)];
        names.iter().chain(&others).for_each(assert_same_as_scanned);
        assert_same_as_scanned(&BTreeMap::from([(InPieces, 1)]));
        assert_same_as_scanned(
            &serde_json::from_str::<&RawValue>("{ \"\\u0074s\" :\n1.0 }").unwrap(),
        );
    }
}
