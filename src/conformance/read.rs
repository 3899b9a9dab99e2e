//! Reading and tailing.

use alloc::string::ToString;
use alloc::{string::String, vec::Vec};

use super::rig::{LOG, Rig, at, every, fails, numbered, raws, seqs};
use crate::{Cursor, Session, limits};

/// Fills a session with records of very uneven size, in batches and alone.
async fn fill(chat: &Session, count: u64) -> Vec<String> {
    let size =
        |n: u64| if n.is_multiple_of(97) { 40_000 } else { usize::try_from(n * n % 700).unwrap() };
    let events: Vec<_> = (1..=count).flat_map(|n| numbered([n], size(n))).collect();
    for batch in events.chunks(150) {
        chat.append_raw(&batch[0]).await.unwrap();
        chat.append_all_raw(&batch[1..]).await.unwrap();
    }
    events
}

pub(super) async fn a_missing_session_reads_as_empty(rig: &Rig) {
    let chat = rig.chat().await;
    for page in [chat.read().await, chat.tail().await, chat.tail().bytes(1).before(9).await] {
        let page = page.unwrap();
        assert!(!page.exists && !page.truncated && page.records.is_empty());
        assert_eq!(page.cursor, Cursor::START);
    }
    assert!(rig.names("sessions").await.is_empty());
    assert_eq!(rig.bytes("format.json").await, None);

    chat.import().finish().await.unwrap();
    let page = chat.read().await.unwrap();
    assert!(page.exists && page.records.is_empty(), "empty is not absent");
}

pub(super) async fn pages_join_without_gap_or_repeat(rig: &Rig) {
    let chat = rig.chat().await;
    let events = fill(&chat, 1500).await;
    assert!(raws(&chat.read().await.unwrap()) == events);

    let mut cursor = Cursor::START;
    for expected in events.chunks(133) {
        let page = chat.read().after(cursor).limit(133).await.unwrap();
        assert!(raws(&page) == expected, "after {cursor}");
        assert_eq!(page.truncated, page.cursor.seq() < 1500);
        cursor = page.cursor;
    }
    let nothing = chat.read().after(cursor).await.unwrap();
    assert_eq!((nothing.records.len(), nothing.cursor), (0, cursor));
    assert!(chat.read().limit(0).await.unwrap().records.is_empty());

    let (mut reader, mut streamed, mut pages) =
        (chat.read().after(10).limit(1400).stream(), Vec::new(), 0);
    while let Some(page) = reader.try_next().await.unwrap() {
        streamed.extend(seqs(&page));
        pages += 1;
    }
    assert_eq!(streamed, every(11..=1410));
    assert!(pages > 1, "a megabyte should not come as one page");
}

pub(super) async fn a_cursor_checks_its_history(rig: &Rig) {
    let chat = rig.chat().await;
    chat.append_all([1, 2]).ts(at(1)).await.unwrap();
    let backup = rig.bytes(LOG).await.unwrap();
    let third = chat.append(&3).ts(at(1)).await.unwrap().cursor;
    let fourth = chat.append(&4).ts(at(1)).await.unwrap().cursor;
    let second = chat.read().limit(2).await.unwrap().cursor;
    fails(rig.session("other").await.read().after(second).await, "StaleCursor");

    rig.rewrite_log(backup).await;
    fails(chat.read().after(third).await, "StaleCursor");
    // The fourth record is the same as before. Only its history differs.
    chat.append_all([0, 4, 5]).ts(at(1)).await.unwrap();
    fails(chat.read().after(fourth).await, "StaleCursor");
    fails(chat.tail().before(fourth).await, "StaleCursor");
    assert_eq!(seqs(&chat.read().after(second).await.unwrap()), [3, 4, 5]);

    assert_eq!(seqs(&chat.read().after(4).await.unwrap()), [5]);
    for seq in [5, 6, u64::MAX] {
        let page = chat.read().after(seq).await.unwrap();
        assert_eq!((page.records.len(), page.cursor.seq()), (0, seq));
    }
}

pub(super) async fn a_stream_notices_a_rewritten_log(rig: &Rig) {
    let chat = rig.chat().await;
    fill(&chat, 1500).await;
    let original = rig.text(LOG).await;
    let mut reader = chat.read().stream();
    let mut seen = seqs(&reader.try_next().await.unwrap().unwrap());
    let mut stale = chat.read().stream();
    stale.try_next().await.unwrap();

    // The same history at other offsets: the stream finds its place again.
    rig.rewrite_log(original.replace('\n', "\r\n")).await;
    while let Some(page) = reader.try_next().await.unwrap() {
        seen.extend(seqs(&page));
    }
    assert_eq!(seen, every(1..=1500));

    rig.rewrite_log("").await;
    chat.append_all_raw(numbered(1..=1500, 900)).await.unwrap();
    fails(stale.try_next().await, "StaleCursor");
}

pub(super) async fn tails_are_exact(rig: &Rig) {
    let chat = rig.chat().await;
    fill(&chat, 400).await;
    assert_eq!(seqs(&chat.tail().await.unwrap()), every(301..=400));
    for limit in [0_u16, 1, 12, 13, 399, 400, 401] {
        let page = chat.tail().limit(limit.into()).await.unwrap();
        assert_eq!(seqs(&page), every(401 - u64::from(limit.min(400))..=400));
        assert_eq!((page.truncated, page.cursor.seq()), (limit < 400, 400));
    }

    let (log, mut size) = (rig.text(LOG).await, 0);
    for (count, line) in (1..).zip(log.lines().rev()) {
        size += line.len() as u64 + 1;
        if [1, 2, 13, 14, 250, 400].contains(&count) {
            let page = chat.tail().bytes(size).await.unwrap();
            assert_eq!((page.records.len(), page.truncated), (count, count < 400));
            let page = chat.tail().bytes(size - 1).await.unwrap();
            assert_eq!((page.records.len(), page.truncated), (count - 1, true));
        }
    }
    assert_eq!(seqs(&chat.tail().bytes(limits::TAIL_BYTES).limit(2).await.unwrap()), [399, 400]);
    assert!(chat.tail().bytes(1).limit(2).await.unwrap().records.is_empty());
    fails(chat.tail().bytes(0).await, "InvalidArgument");
    fails(chat.tail().bytes(limits::TAIL_BYTES + 1).await, "InvalidArgument");
}

pub(super) async fn paging_backward_reaches_the_start(rig: &Rig) {
    let chat = rig.chat().await;
    let events = fill(&chat, 700).await;
    for bounded_by_bytes in [false, true] {
        let tail =
            || if bounded_by_bytes { chat.tail().bytes(50_000) } else { chat.tail().limit(90) };
        let (mut page, mut left) = (tail().await.unwrap(), &events[..]);
        loop {
            let (older, expected) = left.split_at(left.len() - page.records.len());
            assert!(raws(&page) == expected);
            assert_eq!(page.truncated, !older.is_empty());
            if !page.truncated {
                break;
            }
            (page, left) =
                (tail().before(page.records.first().unwrap().cursor).await.unwrap(), older);
        }
    }
    assert!(chat.tail().before(1).await.unwrap().records.is_empty());
    assert_eq!(seqs(&chat.tail().limit(2).before(300).await.unwrap()), [298, 299]);
    assert_eq!(seqs(&chat.tail().limit(2).before(9000).await.unwrap()), [699, 700]);
}

pub(super) async fn a_misfit_event_is_an_error_of_its_record(rig: &Rig) {
    let chat = rig.chat().await;
    chat.append_all_raw([r#""a""#, r#""key \uD83D""#, r#""c""#]).await.unwrap();
    let page = chat.read().await.unwrap();
    let texts: Vec<_> = page.records.iter().map(|record| record.event::<String>().ok()).collect();
    assert_eq!(texts, [Some("a".into()), None, Some("c".into())]);

    let error = fails(page.records.events::<String>(), "TypeMismatch");
    assert_eq!(error.session(), Some(chat.id()));
    assert!(error.to_string().contains("the event of record 2 doesn't fit"));
}
