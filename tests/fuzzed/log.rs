//! Any bytes as a log: the decoders agree, and the store can read, append to and repair it.

use logkeel_core::backend::{Backend, Commit, Key, Memory, Write};
use logkeel_core::log::{Decoder, Recovery, Search, Seek, decode_tail};
use logkeel_core::{Cursor, Records, Session, Store};

fn cursors(records: &Records) -> Vec<Cursor> {
    records.iter().map(|record| record.cursor).collect()
}

fn decode(bytes: &[u8], chunk_len: usize) -> (Vec<Cursor>, usize, u64) {
    let mut decoder = Decoder::new();
    let mut parts: Vec<_> = bytes.chunks(chunk_len).map(|chunk| decoder.push(chunk)).collect();
    parts.push(decoder.finish());
    let records = parts.iter().flat_map(|part| cursors(&part.records)).collect();
    (records, parts.iter().map(|part| part.damage.len()).sum(), parts[parts.len() - 1].torn)
}

fn session_with(log: &[u8]) -> Session {
    let (memory, key) = (Memory::new(), Key::new("sessions/chat/events.jsonl").unwrap());
    let commit = Commit::new(Vec::new(), vec![Write::Blob { key, bytes: log.into() }]);
    pollster::block_on(memory.commit(commit)).unwrap();
    Store::open(memory).wait().unwrap().session("chat").unwrap()
}

pub(crate) fn run(bytes: &[u8]) {
    let whole = decode(bytes, bytes.len().max(1));
    assert_eq!(decode(bytes, 1 + bytes.len() % 61), whole);
    decode_tail(&bytes[bytes.len() / 2..], bytes.len() as u64 / 2);
    let end = Recovery::new(bytes.len() as u64).run(bytes);
    for &cursor in &whole.0 {
        Seek::new(cursor, &end).run(bytes).ok();
    }

    let chat = session_with(bytes);
    let Ok(salvaged) = chat.read().salvage().wait() else { return };
    chat.tail().limit(2).wait().ok();
    chat.tail().turns(1).bytes(200).wait().ok();
    assert_eq!(chat.check().wait().unwrap().damage, salvaged.damage);

    // It refuses only a log whose numbers have run out.
    let Ok(repaired) = chat.repair().wait() else { return };
    let page = chat.read().wait().unwrap();
    assert!(page.records.iter().is_sorted_by(|earlier, later| earlier.seq < later.seq));
    chat.read().after(repaired.intact_through.seq()).wait().unwrap();
    if let Ok(receipt) = chat.append(&0).key("k").wait() {
        assert!(receipt.seq > page.cursor.seq());
        // A torn batch may have shown that records before it are missing, which is then damage.
        let read = if page.torn > 0 { chat.read().salvage() } else { chat.read() };
        assert_eq!(read.wait().unwrap().cursor, receipt.cursor);
    }
    if let Some(first) = page.records.first() {
        assert_eq!(chat.rewind(first.cursor).wait().unwrap().cursor, first.cursor);
        assert_eq!(cursors(&chat.read().wait().unwrap().records), [first.cursor]);
    }
}
