//! JSON Lines that are not a logkeel log.

use logkeel_core::jsonl::{Decoded, Decoder, Tail, TailBounds};
use logkeel_core::log::Search;
use logkeel_core::{Cursor, DamageKind};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::samples::small_log;

fn raws(decoded: &Decoded) -> Vec<String> {
    decoded.lines.iter().map(|line| line.clone().unwrap().raw).collect()
}

fn tail(bytes: &[u8], bounds: TailBounds) -> Decoded {
    Tail::new(bytes.len() as u64, bounds).unwrap().run(bytes)
}

fn read(bytes: &[u8], after: Option<Cursor>) -> logkeel_core::Result<Decoded> {
    let (mut decoder, mut lines) = (Decoder::new(after), Vec::new());
    for byte in bytes {
        lines.extend(decoder.push(&[*byte])?.lines);
    }
    let mut decoded = decoder.finish()?;
    decoded.lines.splice(..0, lines);
    Ok(decoded)
}

proptest! {
    #![proptest_config(crate::seeded(24))]

    #[test]
    fn every_cut_and_bound_gives_the_lines_wholly_inside(sizes in vec(0..12_usize, 0..7), is_crlf: bool) {
        let (mut file, mut lines) = (String::new(), Vec::new());
        for size in sizes {
            let raw = format!("{{\"a\":\"{}\"}}", "é".repeat(size));
            lines.push((file.len(), file.len() + raw.len(), raw.clone()));
            file += &raw;
            file += if is_crlf { "\r\n" } else { "\n" };
        }
        for len in 0..=file.len() {
            let inside = |from| -> Vec<_> {
                lines.iter().filter(|(start, end, _)| *start >= from && *end <= len).map(|(.., raw)| raw.clone()).collect()
            };
            let (bytes, all) = (&file.as_bytes()[..len], inside(0));
            let is_torn = lines.iter().any(|(start, end, _)| *start < len && len < *end);
            prop_assert_eq!(&raws(&read(bytes, None).unwrap()), &all);
            prop_assert_eq!(raws(&tail(bytes, TailBounds::default().limit(2))), &all[all.len().saturating_sub(2)..]);
            for bound in 1..=len + 1 {
                let decoded = tail(bytes, TailBounds::default().bytes(bound as u64));
                prop_assert_eq!(raws(&decoded), inside(len.saturating_sub(bound)));
                prop_assert_eq!(decoded.truncated, bound < len || is_torn);
            }
        }
    }

    #[test]
    fn a_logkeel_log_is_read_as_one(log in small_log()) {
        let entries = |decoded: Decoded| -> Vec<_> {
            decoded.lines.into_iter().map(|line| line.map(|entry| (entry.cursor.unwrap(), entry.raw)).unwrap()).collect()
        };
        let all: Vec<_> = log.records(|_| true).into_iter().map(|record| (record.cursor, record.raw)).collect();
        prop_assert_eq!(&entries(read(&log.bytes, None).unwrap()), &all);
        for (index, line) in log.lines.iter().enumerate() {
            prop_assert_eq!(entries(read(&log.bytes, Some(line.record.cursor)).unwrap()), &all[index + 1..]);
            let bounds = TailBounds::default().bytes((log.bytes.len() - line.bytes.start) as u64);
            prop_assert_eq!(entries(tail(&log.bytes, bounds)), &all[index..]);
        }
        prop_assert_eq!(read(&log.bytes, "2-00000000".parse().ok()).unwrap_err().code(), "StaleCursor");
    }
}

#[test]
fn lines_are_numbered_by_their_own_seq_or_their_position() {
    let file = b"\xEF\xBB\xBF[1]\n\nnot json\n{\"a\": 1, \"seq\": 9, \"ts\": 2.0}\n\xff\n{\"seq\":\"x\",\"ts\":1}";
    let describe = |decoded: Decoded| -> Vec<_> {
        let lines = decoded.lines.into_iter();
        lines
            .map(|line| {
                line.map(|entry| (entry.cursor.map(Cursor::seq), entry.raw))
                    .map_err(|damage| (damage.line, damage.kind))
            })
            .collect()
    };
    let numbered = |first, last| {
        vec![
            Ok((first, "[1]".to_owned())),
            Err((Some(3), DamageKind::NotJson)),
            Ok((Some(9), r#"{"a":1}"#.to_owned())),
            Err((Some(5), DamageKind::NotUtf8)),
            Ok((last, r#"{"seq":"x","ts":1}"#.to_owned())),
        ]
    };
    assert_eq!(describe(read(file, None).unwrap()), numbered(Some(1), Some(5)));
    assert_eq!(describe(tail(file, TailBounds::default())), numbered(None, None));
}

#[test]
fn a_last_line_is_torn_only_if_more_bytes_could_complete_it() {
    for (last, is_torn) in
        [("{\"a", true), ("{\"a\0\0", true), ("12", true), ("{}\r{}\r", false), ("text", false)]
    {
        let decoded = read(format!("{{}}\n{last}").as_bytes(), None).unwrap();
        let is_damage = decoded.lines.last().unwrap().is_err();
        assert_eq!((decoded.torn > 0, is_damage), (is_torn, !is_torn), "{last}");
    }
}

#[test]
fn a_tail_looks_as_far_back_as_its_limit_takes() {
    let file = format!("\"{}\"\n", "x".repeat(9000)).repeat(50);
    let decoded = tail(file.as_bytes(), TailBounds::default().limit(30));
    assert_eq!((decoded.lines.len(), decoded.truncated), (30, true));
}
