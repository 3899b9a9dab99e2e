//! Threads, and the mixing of `.await` with `.wait()`.

use std::fs::File;
use std::path::Path;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Waker};
use std::thread;
use std::time::Duration;

use logkeel::{Durability, Error};
use tempfile::tempdir;

#[test]
fn readers_see_only_whole_batches_while_threads_append() {
    let root = tempdir().unwrap();
    let open = || logkeel::open(&root).durability(Durability::Relaxed).wait().unwrap();
    let (shared, is_over) = (open(), AtomicBool::new(false));
    thread::scope(|scope| {
        let writers = [open(), open(), shared.clone(), shared.clone()].map(|store| {
            let chat = store.session("chat").unwrap();
            scope.spawn(move || {
                for _ in 0..100 {
                    chat.append_all(vec!["x".repeat(2000); 10]).wait().unwrap();
                }
            })
        });
        scope.spawn(|| {
            let (chat, mut cursor) = (shared.session("chat").unwrap(), logkeel::Cursor::START);
            while !is_over.load(Relaxed) {
                let page = chat.read().after(cursor).wait().unwrap();
                assert_eq!(page.cursor.seq(), cursor.seq() + page.records.len() as u64);
                assert_eq!(page.records.len() % 10, 0);
                cursor = page.cursor;
            }
        });
        let results = writers.map(thread::ScopedJoinHandle::join);
        is_over.store(true, Relaxed);
        assert!(results.iter().all(Result::is_ok));
    });
    assert_eq!(open().session("chat").unwrap().read().wait().unwrap().records.len(), 4000);
}

#[test]
fn creating_and_deleting_race_with_appends_and_reads() {
    let root = tempdir().unwrap();
    thread::scope(|scope| {
        for thread in 0..4 {
            let store = logkeel::open(&root).wait().unwrap();
            scope.spawn(move || {
                for round in 0..40 {
                    let chat = store.session(["a", "b"][round % 2]).unwrap();
                    let result = chat
                        .append(&1)
                        .wait()
                        .and_then(|_| chat.append(&2).wait())
                        .and_then(|_| chat.read().wait());
                    assert!(matches!(result, Ok(_) | Err(Error::Deleted { .. })), "{result:?}");
                    assert!(
                        store.list().wait().unwrap().items.iter().all(|item| item.error.is_none())
                    );
                    if round % 4 == thread {
                        chat.delete().wait().unwrap();
                    }
                }
            });
        }
    });
}

/// Takes those of the store's locks that are `chosen` by name, as a suspended writer would hold them.
fn hold_locks(root: &Path, chosen: impl Fn(&str) -> bool) -> Vec<File> {
    let paths = root.join(".locks").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let lock = |path| {
        let file = File::open(path).unwrap();
        file.lock().map(|()| file).unwrap()
    };
    // On Windows, a lock on the table of generations would keep readers from it.
    let is_lock = |name: &str| name != "generations" && chosen(name);
    paths.filter(|path| is_lock(path.file_name().unwrap().to_str().unwrap())).map(lock).collect()
}

#[tokio::test]
async fn a_stuck_writer_holds_up_no_read_and_no_other_session() {
    let root = tempdir().unwrap();
    let store = logkeel::open(&root).timeout(Duration::from_mins(5)).await.unwrap();
    let chat = store.session("chat").unwrap();
    chat.append(&0).await.unwrap();
    let held = hold_locks(root.path(), |name| !name.starts_with("intent"));

    let append = |n| tokio::spawn(store.session("chat").unwrap().append(&n).into_future());
    let waiting: Vec<_> = (0..300).map(append).collect();
    tokio::time::sleep(Duration::from_millis(50)).await;
    assert_eq!(chat.read().await.unwrap().records.len(), 1);
    let other = store.session("other").unwrap();
    other.append(&0).await.unwrap();
    other.replace([1]).await.unwrap();
    assert_eq!(store.list().await.unwrap().items.len(), 2);

    let hasty = logkeel::open(&root).timeout(Duration::from_millis(50)).await.unwrap();
    let error = hasty.session("chat").unwrap().append(&0).await.unwrap_err();
    assert!(error.code() == "Timeout" && error.to_string().contains("another writer"), "{error}");
    assert!(waiting.iter().all(|append| !append.is_finished()));
    drop(held);
    for append in waiting {
        append.await.unwrap().unwrap();
    }
    assert_eq!(chat.read().await.unwrap().records.len(), 301);
}

#[tokio::test(flavor = "current_thread")]
async fn an_awaited_append_waits_for_a_lock_without_blocking_the_executor() {
    let root = tempdir().unwrap();
    let chat = logkeel::open(&root).await.unwrap().session("chat").unwrap();
    chat.append(&1).await.unwrap();
    let held = hold_locks(root.path(), |_| true);

    let append = tokio::spawn(chat.append(&2).into_future());
    // This thread is the executor's only one, so it gets here only if the append let go of it.
    tokio::time::sleep(Duration::from_millis(50)).await;
    assert!(!append.is_finished());
    assert_eq!(chat.read().await.unwrap().records.len(), 1, "readers need no lock");
    drop(held);
    assert_eq!(append.await.unwrap().unwrap().seq, 2);
}

#[test]
fn futures_left_half_polled_or_dropped_block_no_one_and_tear_nothing() {
    let root = tempdir().unwrap();
    let chat = logkeel::open(&root).wait().unwrap().session("chat").unwrap();
    let mut context = Context::from_waker(Waker::noop());
    for _ in 0..50 {
        let mut abandoned = pin!(chat.append_all([0; 10]).into_future());
        drop(abandoned.as_mut().poll(&mut context));
        chat.append_all([1; 10]).wait().unwrap();
    }
    let events = chat.read().wait().unwrap().records.events::<u8>().unwrap();
    assert!(events.chunks(10).all(|batch| batch == [0; 10] || batch == [1; 10]));
    assert_eq!(events.iter().map(|&event| u32::from(event)).sum::<u32>(), 500);

    let mut reader = chat.read().limit(500).stream();
    let is_delivered = pin!(reader.try_next().into_future()).poll(&mut context).is_ready();
    let page = reader.try_next().wait().unwrap();
    assert_eq!(page.map(|page| page.records.len()), (!is_delivered).then_some(500));
}
