//! Following a log and the list, and the locks and hints beneath.

use alloc::{boxed::Box, format, vec::Vec};
use core::future::poll_fn;
use core::pin::pin;
use core::task::Poll;

use super::rig::{
    LOG, Rig, at, blob, every, fails, ids, join_all, key, next, numbered, raws, seqs,
};
use crate::backend::{BoxFuture, Inbox};
use crate::{Cursor, Feed, InfoChange};

/// Asks for an item that is not there yet, and drops the future.
async fn start<T>(feed: &mut Feed<T>) {
    let mut asking = pin!(feed.try_next());
    assert!(poll_fn(|context| Poll::Ready(asking.as_mut().poll(context).is_pending())).await);
}

pub(super) async fn a_lock_has_one_holder_and_asking_takes_none(rig: &Rig) {
    let (first, second) = (rig.connect(), rig.connect());
    assert_eq!(second.is_locked(1).await, Ok(false));
    for _ in 0..20 {
        let ask: BoxFuture<'_, _> = Box::pin(async { second.is_locked(1).await.map(|_| None) });
        let guard = join_all([ask, first.lock(1)]).await.pop().unwrap().unwrap().unwrap();
        for connection in [&first, &second] {
            assert!(connection.lock(1).await.unwrap().is_none());
            assert_eq!(
                (connection.is_locked(1).await, connection.is_locked(2).await),
                (Ok(true), Ok(false))
            );
        }
        drop(guard);
    }
    assert_eq!(second.is_locked(1).await, Ok(false));
}

pub(super) async fn hints_tell_of_other_connections_commits(rig: &Rig) {
    let (folder, watcher) = (key("a/b"), rig.connect());
    let (inbox, hints) = Inbox::new(&folder);
    let _guard = watcher.watch(&folder, hints).await.unwrap();
    for n in 0..5 {
        let path = format!("a/b/{n}");
        rig.apply(blob(&path, "")).await;
        let mut ticks = 0;
        loop {
            inbox.filled().await;
            let hint = inbox.take();
            if hint.is_unsure || hint.keys.iter().any(|told| key(&path).is_within(told)) {
                break;
            }
            ticks += hint.ticks;
            assert!(ticks < 10, "no hint told of {path}");
        }
    }
}

pub(super) async fn a_follower_has_no_gap_or_repeat(rig: &Rig) {
    let mut pages = rig.chat().await.read().limit(60).follow();
    start(&mut pages).await;
    let writers = [rig.chat().await, rig.chat().await];
    let write = join_all(writers.iter().map(|chat| async move {
        for n in 0..15 {
            chat.append_all([n, n]).await.unwrap();
        }
    }));
    let follow = async {
        let mut seen = Vec::new();
        while let Some(page) = pages.try_next().await.unwrap() {
            assert!(
                !page.records.is_empty() && page.cursor.seq().is_multiple_of(2),
                "batches come whole"
            );
            seen.extend(seqs(&page));
        }
        assert_eq!(seen, every(1..=60));
    };
    let both: [BoxFuture<'_, ()>; 2] = [Box::pin(async { drop(write.await) }), Box::pin(follow)];
    join_all(both).await;

    // A bare `seq` that lies ahead is waited for.
    let mut pages = writers[0].read().after(62).follow();
    for n in 61..=63 {
        start(&mut pages).await;
        writers[1].append(&n).await.unwrap();
    }
    assert_eq!(seqs(&next(&mut pages).await), [63]);
}

pub(super) async fn a_slow_follower_reads_only_what_it_takes(rig: &Rig) {
    let chat = rig.chat().await;
    let first = chat.append(&0).await.unwrap().cursor;
    let mut pages = chat.read().follow();
    assert_eq!(next(&mut pages).await.cursor, first);
    chat.append_all_raw(numbered(2..=3000, 1000)).await.unwrap();
    rig.take_traffic();
    let mut seen = seqs(&next(&mut pages).await);
    assert!(seen.len() < 600 && rig.take_traffic() < 700_000);

    // A trim behind it moves every byte, and no cursor.
    chat.trim().records(2990).await.unwrap();
    while seen.last() != Some(&3000) {
        seen.extend(seqs(&next(&mut pages).await));
    }
    assert_eq!(seen, every(2..=3000));
}

pub(super) async fn a_follower_waits_for_a_newline_and_a_batchs_end(rig: &Rig) {
    let chat = rig.chat().await;
    chat.append(&1).await.unwrap();
    chat.append_all([2, 3]).await.unwrap();
    let log = rig.text(LOG).await;
    for missing in [1, 20, log.lines().last().unwrap().len() + 1] {
        let (written, rest) = log.split_at(log.len() - missing);
        rig.rewrite_log(written).await;
        let mut pages = chat.read().follow();
        assert_eq!(seqs(&next(&mut pages).await), [1]);
        rig.add_to_log(rest).await;
        assert_eq!(raws(&next(&mut pages).await), ["2", "3"]);
    }
}

pub(super) async fn a_follower_is_told_when_its_history_goes(rig: &Rig) {
    let chat = rig.chat().await;
    fails(
        chat.read().after("1-00000001".parse::<Cursor>().unwrap()).follow().try_next().await,
        "StaleCursor",
    );
    for code in ["StaleCursor", "Trimmed", "Deleted"] {
        chat.delete().await.unwrap();
        chat.append_all([1, 2]).await.unwrap();
        let mut pages = chat.read().follow();
        next(&mut pages).await;
        match code {
            "StaleCursor" => drop(chat.rewind(1).append(&3).await.unwrap()),
            "Trimmed" => {
                chat.append_all([3, 4]).await.unwrap();
                chat.trim().records(1).await.unwrap();
            }
            _ => {
                chat.delete().await.unwrap();
                chat.append_all([1, 2, 3]).await.unwrap();
            }
        }
        assert_eq!(fails(pages.try_next().await, code).session(), Some(chat.id()));
        assert_eq!(pages.try_next().await, Ok(None));
    }
}

pub(super) async fn a_live_list_changes_with_the_store(rig: &Rig) {
    let mut listings = rig.open().await.list().tags(["kept"]).limit(2).follow();
    assert!(next(&mut listings).await.items.is_empty());
    let mut wait_for =
        async |expected: &[&str]| while ids(&next(&mut listings).await) != expected {};
    for (seconds, id, expected) in
        [(1, "a", &["a"][..]), (2, "B", &["B", "a"]), (3, "c", &["c", "B"])]
    {
        let update = rig.session(id).await.update().append(&0).ts(at(seconds));
        update.info(InfoChange::new().tags(["kept"])).await.unwrap();
        wait_for(expected).await;
    }
    rig.session("a").await.append(&0).ts(at(4)).await.unwrap();
    wait_for(&["a", "c"]).await;
    rig.session("c").await.update().info(InfoChange::new().tags([""; 0])).await.unwrap();
    wait_for(&["a", "B"]).await;
    rig.session("a").await.delete().await.unwrap();
    wait_for(&["B"]).await;
}
