//! A slow, obvious writer of the format, from `docs/format.md` alone. It shares no code with the
//! crate, and knows where each record lies because it put it there.

use std::ops::Range;

use logkeel_core::{Cursor, Records};

/// An event's compact text, and whether it can be flattened.
pub(crate) type Event = (String, bool);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Record {
    pub(crate) cursor: Cursor,
    pub(crate) raw: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Line {
    pub(crate) record: Record,
    /// With its newline.
    pub(crate) bytes: Range<usize>,
    pub(crate) batch: Range<usize>,
}

#[derive(Clone, Default)]
pub(crate) struct Log {
    pub(crate) batches: Vec<Vec<Event>>,
    pub(crate) bytes: Vec<u8>,
    pub(crate) lines: Vec<Line>,
}

impl std::fmt::Debug for Log {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.bytes))
    }
}

impl Log {
    pub(crate) fn new(batches: Vec<Vec<Event>>) -> Self {
        let mut log = Self::default();
        let mut history = crc32fast::Hasher::new();
        for batch in &batches {
            let (first, batch_start) = (log.lines.len(), log.bytes.len());
            for (index, (raw, flat)) in batch.iter().enumerate() {
                let seq = log.lines.len() + 1;
                let members = match (flat, raw.as_str()) {
                    (true, "{}") => String::new(),
                    (true, _) => format!(",{}", &raw[1..raw.len() - 1]),
                    (false, _) => format!(",\"event\":{raw}"),
                };
                let nested = if *flat { "" } else { "N" };
                let covered = format!("{{\"seq\":{seq},\"ts\":1.5{members},\"_\":\"{nested}");
                let start = log.bytes.len();
                let place = match batch.len() {
                    1 => String::new(),
                    len if index + 1 < len => format!("+{index}"),
                    _ if start - batch_start > 65_536 => format!("!{index}"),
                    _ => format!("={index}"),
                };
                history.update(covered.as_bytes());
                let checksum = history.clone().finalize();
                let stored = checksum ^ crc32fast::hash(place.as_bytes());
                let colon = if *flat && place.is_empty() { "" } else { ":" };
                log.bytes.extend(format!("{covered}{place}{colon}{stored:08x}\"}}\n").bytes());

                let cursor = format!("{seq}-{checksum:08x}").parse().unwrap();
                let record = Record { cursor, raw: raw.clone() };
                log.lines.push(Line { record, bytes: start..log.bytes.len(), batch: 0..0 });
            }
            for line in &mut log.lines[first..] {
                line.batch = batch_start..log.bytes.len();
            }
        }
        Self { batches, ..log }
    }

    pub(crate) fn records(&self, keep: impl Fn(&Line) -> bool) -> Vec<Record> {
        self.lines.iter().filter(|line| keep(line)).map(|line| line.record.clone()).collect()
    }

    /// The last record and the committed length of the log cut to `len` bytes. A batch that lacks
    /// only its last newline counts.
    pub(crate) fn end_when_cut(&self, len: usize) -> (Cursor, usize) {
        let last = self.lines.iter().rfind(|line| line.batch.end <= len + 1);
        last.map_or((Cursor::START, 0), |line| (line.record.cursor, line.batch.end.min(len)))
    }
}

pub(crate) fn owned(records: &Records) -> Vec<Record> {
    records
        .iter()
        .map(|record| Record { cursor: record.cursor, raw: record.raw().into() })
        .collect()
}
