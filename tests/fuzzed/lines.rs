//! Any bytes as a user's file: how they are cut makes no difference, and skipping leaves only JSON.

use logkeel_core::jsonl::{Cleaner, Decoder, Events, Tail, TailBounds};
use logkeel_core::log::Search;

fn clean(mut cleaner: Cleaner, bytes: &[u8], chunk_len: usize) -> (Vec<u8>, bool, u64) {
    let mut out = Vec::new();
    let pushed = bytes.chunks(chunk_len).try_for_each(|chunk| cleaner.push(chunk, &mut out));
    let is_clean = pushed.and_then(|()| cleaner.finish(&mut out)).is_ok();
    (out, is_clean, cleaner.skipped().count)
}

pub(crate) fn run(bytes: &[u8]) {
    for cleaner in [Cleaner::new(), Cleaner::skipping()] {
        let whole = clean(cleaner.clone(), bytes, bytes.len().max(1));
        assert_eq!(clean(cleaner, bytes, 1 + bytes.len() % 7), whole);
    }
    let (lines, is_clean, skipped) = clean(Cleaner::skipping(), bytes, 100);
    let mut events = Events::new();
    assert!(is_clean || (skipped > 0 && lines.trim_ascii().is_empty()));
    assert!(events.push(&lines, &mut Vec::new()).is_ok());
    events.finish_file(&mut Vec::new()).unwrap();

    let mut decoder = Decoder::new(None);
    decoder.push(bytes).and_then(|_| decoder.finish()).unwrap();
    for bounds in [TailBounds::default().limit(2), TailBounds::default().turns(1).bytes(99)] {
        Tail::new(bytes.len() as u64, bounds).unwrap().run(bytes);
    }
}
