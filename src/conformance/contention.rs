//! Long operations beside a writer that never pauses, and the timeout.

use alloc::{boxed::Box, format, string::ToString, vec::Vec};
use core::cell::Cell;
use core::pin::Pin;
use core::time::Duration;

use super::rig::{Rig, every, fails, join_all, numbered, seqs};
use crate::{Attachment, DocumentChange, InfoChange, Session, Store};

/// Runs `work` while `write` is called again and again, with the numbers from 0, until it gives false.
async fn beside<T>(write: impl AsyncFn(u64) -> bool, work: impl IntoFuture<Output = T>) -> T {
    let (is_done, mut output) = (Cell::new(false), None);
    let writer = async {
        let mut count = 0;
        while !is_done.get() && write(count).await {
            count += 1;
        }
    };
    let worker = async {
        output = Some(work.await);
        is_done.set(true);
    };
    let both: [Pin<Box<dyn Future<Output = ()>>>; 2] = [Box::pin(writer), Box::pin(worker)];
    join_all(both).await;
    output.unwrap()
}

/// Appends a number, and makes it the title and a document. Tells whether the session is still there.
async fn update(chat: &Session, number: u64) -> bool {
    let title = InfoChange::new().title(&*number.to_string());
    let update = chat.update().append(&number).info(title);
    match update.document(DocumentChange::put("last", &number)).await {
        Ok(_) => true,
        deleted => {
            fails(deleted, "Deleted");
            false
        }
    }
}

pub(super) async fn an_operation_that_keeps_losing_races_times_out(rig: &Rig) {
    let store = Store::open_shared(rig.connect()).timeout(Duration::from_secs(20)).await.unwrap();
    let chat = store.session("chat").unwrap();
    rig.lose_races(15);
    assert_eq!(chat.append(&1).await.unwrap().seq, 1);

    rig.lose_races(1000);
    let errors = [
        fails(chat.append(&2).await, "Timeout"),
        fails(chat.replace([2]).await, "Timeout"),
        fails(chat.fork("fork").await, "Timeout"),
        fails(chat.delete().await, "Timeout"),
    ];
    for error in errors {
        assert!(error.to_string().contains("20 s for other writers"), "{error}");
    }
    assert_eq!(seqs(&chat.read().await.unwrap()), [1]);
    fails(Store::open_shared(rig.connect()).timeout(Duration::ZERO).await, "InvalidArgument");
}

pub(super) async fn an_erasure_ends_beside_a_steady_writer(rig: &Rig) {
    let store = rig.open().await;
    for n in 0..70 {
        let owner = InfoChange::new().agent("baker").actor("ana");
        store.session(format!("s{n}")).unwrap().update().info(owner).await.unwrap();
    }
    let (busy, ana) = (rig.session("s0").await, store.agent("baker").actor("ana"));
    update(&busy, 0).await;
    let erased = beside(async |n| update(&busy, n).await, ana.erase()).await.unwrap();
    assert_eq!((erased.sessions.len(), store.list().await.unwrap().items.len()), (70, 0));
}

pub(super) async fn an_export_ends_beside_a_steady_writer(rig: &Rig) {
    let (store, busy) = (rig.open().await, rig.chat().await);
    let attach = |update: crate::op::Update, n: u8| update.attach(Attachment::new([n]));
    (0..40).fold(busy.update(), attach).await.unwrap();
    update(&busy, 0).await;
    let archive = beside(async |n| update(&busy, n).await, async {
        let (mut chunks, mut archive) = (store.export().stream(), Vec::new());
        while let Some(chunk) = chunks.try_next().await.unwrap() {
            archive.extend(chunk);
        }
        archive
    })
    .await;

    store.import().replace().push(archive).await.unwrap().finish().await.unwrap();
    let copy = rig.chat().await;
    let last = copy.document("last").await.unwrap().unwrap();
    let events = copy.read().await.unwrap().records.events::<u64>().unwrap();
    assert!(events.contains(&last.value.parse().unwrap()), "a document is later than the log");
    assert_eq!(copy.attachments().await.unwrap().len(), 40);
}

pub(super) async fn a_slow_export_ends_though_a_cap_trims_under_it(rig: &Rig) {
    let (store, busy) = (rig.open().await, rig.chat().await);
    busy.update().info(InfoChange::new().cap(8)).await.unwrap();
    let mut chunks = store.export().stream();
    let (mut archive, mut rounds) = (Vec::new(), 0);
    loop {
        // Between any two chunks, the log is trimmed.
        for _ in 0..2 {
            busy.append_all_raw(numbered(0..4, 200_000)).await.unwrap();
        }
        let Some(chunk) = chunks.try_next().await.unwrap() else { break };
        archive.extend(chunk);
        rounds += 1;
        assert!(rounds < 40, "the export keeps starting over");
    }
    store.import().replace().push(archive).await.unwrap().finish().await.unwrap();
    assert!(rig.chat().await.read().await.unwrap().records.len() >= 8);
}

pub(super) async fn a_large_trim_ends_beside_a_steady_writer(rig: &Rig) {
    let (chat, busy) = (rig.chat().await, rig.chat().await);
    busy.append_all_raw(numbered(0..400, 10_000)).await.unwrap();
    let append = async |n| busy.append(&n).await.map(|_| true).unwrap();
    let dropped = beside(append, chat.trim().bytes(3_500_000)).await.unwrap();
    let end = busy.append(&0).await.unwrap().seq;
    assert!(dropped > 0);
    assert_eq!(seqs(&chat.read().await.unwrap()), every(dropped + 1..=end));
}

pub(super) async fn a_fork_ends_beside_a_steady_writer(rig: &Rig) {
    let (chat, busy) = (rig.chat().await, rig.chat().await);
    busy.append_all_raw(numbered(0..300, 10_000)).await.unwrap();
    let fork = beside(async |n| update(&busy, n).await, chat.fork("fork")).await.unwrap();
    let end = fork.read().await.unwrap().cursor;
    assert!(end.seq() >= 300 && chat.read().after(end).await.is_ok());
}
