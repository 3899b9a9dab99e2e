//! Finding the whole objects in a line that is not JSON.
//!
//! Zeroed bytes may take a newline with them, and two writers may leave two records on one line.

use alloc::vec::Vec;
use core::ops::Range;

use serde::de::IgnoredAny;

/// The first object in `line` that is valid JSON, is not inside another value, and is accepted by `wanted`.
/// `wanted` is given the object and the bytes that follow it.
pub(crate) fn first_whole_object(
    line: &[u8],
    wanted: fn(&[u8], &[u8]) -> bool,
) -> Option<Range<usize>> {
    memchr::memchr_iter(b'{', line).find_map(|start| {
        let (before, from_start) = line.split_at(start);
        // The quote in `{"` would end a JSON string, so this can't match text inside a string that only looks
        // like an object.
        let may_start = (start == 0 || from_start.starts_with(b"{\""))
            && !matches!(before.trim_ascii_end().last(), Some(b':' | b',' | b'['));
        let mut values = serde_json::Deserializer::from_slice(from_start).into_iter::<IgnoredAny>();
        may_start.then(|| values.next())??.ok()?;
        let (object, after) = from_start.split_at(values.byte_offset());
        let after = after.trim_ascii_start();
        let is_inside = matches!(after.first(), Some(b',' | b']' | b'}'));
        (!is_inside && wanted(object, after)).then_some(start..start + object.len())
    })
}

/// Splits a line of another program's that is not JSON. It gives the whole objects, and whether the line
/// has nothing else but white space.
pub(crate) fn whole_objects(mut line: &[u8]) -> (Vec<&[u8]>, bool) {
    // These objects have no checksum, so require a clear end. Otherwise one altered byte could make a nested
    // object pass for a whole one.
    let ends_clearly = |_: &[u8], after: &[u8]| matches!(after.first(), None | Some(b'{' | 0));
    let (mut objects, mut is_all) = (Vec::new(), true);
    while let Some(found) = first_whole_object(line, ends_clearly) {
        is_all &= found.start == 0;
        objects.push(&line[found.clone()]);
        line = line[found.end..].trim_ascii_start();
    }
    (objects, is_all && line.is_empty())
}
