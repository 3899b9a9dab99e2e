//! What the backend does when a call fails, or its process dies at one.

mod bursts;
mod faulty;

use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use logkeel_core::backend::{Backend, Commit, Key, Landing, Outcome, Span, Write};
use logkeel_core::{Durability, Error, Session, Store};
use pollster::block_on;
use tempfile::tempdir;

use self::faulty::Faults;
use super::{Files, Volume};

const LOG: &str = "sessions/chat/events.jsonl";

fn chat(root: &Path, faults: &Faults, durability: Durability) -> Session {
    let store = Store::open(Volume::new(faults.disk(root))).durability(durability).wait().unwrap();
    store.session("chat").unwrap()
}

fn events(chat: &Session) -> Vec<String> {
    let page = chat.read().wait().unwrap();
    assert_eq!(page.torn, 0);
    page.records.events().unwrap()
}

fn failing(
    call: &'static str,
    path: &'static str,
    kind: ErrorKind,
) -> impl FnMut(&str, &str) -> io::Result<()> {
    move |made, on| if made == call && on.starts_with(path) { Err(kind.into()) } else { Ok(()) }
}

#[test]
fn a_full_disk_undoes_the_append_and_the_handle_goes_on() {
    // Without its info, a session's append is part of a larger change.
    for has_info in [true, false] {
        let (root, faults) = (tempdir().unwrap(), Faults::none());
        chat(root.path(), &faults, Durability::Strict).append("a").wait().unwrap();
        if !has_info {
            std::fs::remove_file(root.path().join("sessions/chat/info.json")).unwrap();
        }
        let chat = chat(root.path(), &faults, Durability::Strict);
        faults.set(failing("write_rest", LOG, ErrorKind::StorageFull));
        assert_eq!(chat.append("b").wait().unwrap_err().code(), "StorageFull");
        assert_eq!(events(&chat), ["a"]);
        faults.clear();
        assert_eq!(chat.append("c").wait().unwrap().set_aside, None);
        assert_eq!(events(&chat), ["a", "c"]);
    }
}

#[test]
fn a_failed_sync_leaves_the_outcome_unknown() {
    let (root, faults) = (tempdir().unwrap(), Faults::none());
    let chat = chat(root.path(), &faults, Durability::Strict);
    chat.append("a").wait().unwrap();
    faults.set(failing("sync", LOG, ErrorKind::StorageFull));
    assert_eq!(chat.append("b").wait().unwrap_err().code(), "OutcomeUnknown");
    faults.clear();
    chat.append("c").wait().unwrap();
    assert_eq!(events(&chat), ["a", "c"]);
}

#[test]
fn a_change_that_would_be_refused_leaves_no_intent() {
    let (root, faults) = (tempdir().unwrap(), Faults::none());
    let chat = chat(root.path(), &faults, Durability::Strict);
    chat.append("a").wait().unwrap();
    faults.set(failing("check_permission", "sessions/chat", ErrorKind::PermissionDenied));
    assert_eq!(chat.delete().wait().unwrap_err().code(), "Io");
    assert_eq!(events(&chat), ["a"]);
}

#[test]
fn a_full_disk_can_still_delete() {
    let (root, faults) = (tempdir().unwrap(), Faults::none());
    let chat = chat(root.path(), &faults, Durability::Strict);
    chat.append("a").wait().unwrap();
    faults.set(failing("write", "", ErrorKind::StorageFull));
    assert!(chat.delete().wait().unwrap());
    for folder in ["sessions", ".pending"] {
        assert_eq!(root.path().join(folder).read_dir().unwrap().count(), 0);
    }
}

#[test]
fn only_strict_appends_sync_and_a_large_batch_syncs_before_its_last_line() {
    for (durability, count, expected) in [
        (Durability::Relaxed, 5000, &["write"][..]),
        (Durability::Strict, 5, &["write", "sync"]),
        (Durability::Strict, 5000, &["write", "sync", "write", "sync"]),
    ] {
        let (root, faults) = (tempdir().unwrap(), Faults::none());
        let chat = chat(root.path(), &faults, durability);
        chat.append("a").wait().unwrap();
        let calls = Arc::new(Mutex::new(Vec::new()));
        let recorded = calls.clone();
        faults.set(move |call, _| {
            recorded.lock().unwrap().extend((call != "write_rest").then(|| call.to_owned()));
            Ok(())
        });
        chat.append_all(0..count).wait().unwrap();
        assert_eq!(*calls.lock().unwrap(), expected);
    }
}

fn key(path: &str) -> Key {
    Key::new(path).unwrap()
}

fn blob(path: &str, text: &str) -> Write {
    Write::Blob { key: key(path), bytes: text.into() }
}

fn log(path: &str, keep: u64, text: &str) -> Write {
    Write::Log { key: key(path), keep, bytes: text.into(), landing: Landing::ANY }
}

/// Commits `writes`, checking each of `checked` against what is there now.
fn commit(backend: &impl Backend, checked: &[&str], writes: Vec<Write>) -> Result<(), Error> {
    let version = |path| {
        block_on(backend.read(&[(&key(path), Span::ALL)])).unwrap()[0]
            .as_ref()
            .map(|slice| slice.version)
    };
    let checks = checked.iter().map(|path| (key(path), version(path))).collect();
    match block_on(backend.commit(Commit::new(checks, writes)))? {
        Outcome::Applied(_) => Ok(()),
        outcome => panic!("{outcome:?}, though nothing else was writing"),
    }
}

/// Every object under `s`, as a reader sees it.
fn contents(backend: &impl Backend) -> Vec<String> {
    let names = |folder: &str| block_on(backend.list(&key(folder))).unwrap().into_iter();
    let paths = names("s").flat_map(|folder| {
        names(&format!("s/{folder}")).map(move |name| format!("s/{folder}/{name}"))
    });
    let mut contents: Vec<_> = paths
        .map(|path| {
            let slice = block_on(backend.read(&[(&key(&path), Span::ALL)])).unwrap().remove(0);
            format!("{path}={}", String::from_utf8(slice.unwrap().bytes).unwrap())
        })
        .collect();
    contents.sort();
    contents
}

#[test]
fn a_change_is_whole_or_absent_whichever_call_fails() {
    let before =
        ["s/a/doc=old", "s/a/grown=0123", "s/b/cut=0123", "s/b/staged=new", "s/c/x=1", "s/c/y=2"];
    let after = [
        "s/a/doc=a new document",
        "s/a/grown=0123 and some more",
        "s/b/cut=01 and another",
        "s/b/published=new",
        "s/d/created=a whole new log",
    ];
    let (mut absent, mut whole) = (0, 0);
    // Failing every call from some point on simulates a killed process.
    for (kind, for_good) in
        [(ErrorKind::Other, true), (ErrorKind::Other, false), (ErrorKind::StorageFull, false)]
    {
        for failing_call in 0.. {
            let (root, faults) = (tempdir().unwrap(), Faults::none());
            let (writer, other) = (Volume::new(faults.disk(root.path())), Files::new(root.path()));
            let pairs = before.iter().filter_map(|object| object.split_once('='));
            commit(&other, &[], pairs.map(|(path, text)| blob(path, text)).collect()).unwrap();
            let calls = Arc::new(AtomicUsize::new(0));
            let counter = calls.clone();
            faults.set(move |_, _| match counter.fetch_add(1, Relaxed) {
                call if call == failing_call || (for_good && call > failing_call) => {
                    Err(kind.into())
                }
                _ => Ok(()),
            });
            let writes = vec![
                blob("s/a/doc", "a new document"),
                Write::Remove(key("s/c")),
                log("s/b/cut", 2, " and another"),
                Write::Rename { from: key("s/b/staged"), to: key("s/b/published") },
                log("s/a/grown", 4, " and some more"),
                log("s/d/created", 0, "a whole new log"),
            ];
            let result =
                commit(&writer, &["s/a/grown", "s/b/cut", "s/b/staged", "s/d/created"], writes);

            let seen = contents(&other);
            let is_committed = matches!(result, Ok(()) | Err(Error::OutcomeUnknown { .. }));
            let expected = if is_committed { &after[..] } else { &before[..] };
            *if is_committed { &mut whole } else { &mut absent } += 1;
            assert_eq!(seen, expected, "call {failing_call}: {result:?}");
            commit(&other, &[], vec![blob("elsewhere", "")]).unwrap();
            assert_eq!(contents(&other), expected, "call {failing_call}, after the next writer");
            assert!(!root.path().join(".intent").exists());
            assert_eq!(root.path().join(".pending").read_dir().unwrap().count(), 0);
            if calls.load(Relaxed) <= failing_call {
                break;
            }
        }
    }
    assert!(absent > 50 && whole > 50, "{absent} absent, {whole} whole");
}

#[test]
fn a_plain_append_first_finishes_a_dead_writers_intent() {
    let (root, faults) = (tempdir().unwrap(), Faults::none());
    let survivor = chat(root.path(), &Faults::none(), Durability::Strict);
    survivor.append("a").wait().unwrap();
    faults.set(failing("remove", "", ErrorKind::Other));
    let deletion = chat(root.path(), &faults, Durability::Strict).delete().wait();
    assert_eq!(deletion.unwrap_err().code(), "OutcomeUnknown");
    assert!(root.path().join(LOG).exists());

    assert_eq!(survivor.append("b").wait().unwrap_err().code(), "Deleted");
    assert!(!root.path().join(LOG).exists());
}

#[test]
fn a_list_reads_the_intent_of_a_killed_erasure_once() {
    let (root, faults) = (tempdir().unwrap(), Faults::none());
    let store = Store::open(Volume::new(faults.disk(root.path()))).wait().unwrap();
    for n in 0..200 {
        let owner = logkeel_core::InfoChange::new().agent("baker").actor(["ana", "bo"][n % 2]);
        store.session(format!("s{n}")).unwrap().update().info(owner).wait().unwrap();
    }
    faults.set(failing("remove", "sessions", ErrorKind::Other));
    store.agent("baker").actor("ana").erase().wait().unwrap_err();

    let faults = Faults::none();
    let store = Store::open(Volume::new(faults.disk(root.path()))).wait().unwrap();
    assert_eq!(store.list().wait().unwrap().items.len(), 100);
    // Each object's read also looks at the intent's first bytes.
    let len = root.path().join(".intent").metadata().unwrap().len();
    assert!(faults.bytes_read_of_intent() < 10 * len, "{}", faults.bytes_read_of_intent());
}

#[test]
fn an_error_keeps_the_io_error_that_caused_it() {
    for (call, kind) in [("write", ErrorKind::StorageFull), ("sync", ErrorKind::TimedOut)] {
        let (root, faults) = (tempdir().unwrap(), Faults::none());
        let chat = chat(root.path(), &faults, Durability::Strict);
        chat.append("a").wait().unwrap();
        faults.set(failing(call, LOG, kind));
        let error = chat.append("b").wait().unwrap_err();
        let source = std::error::Error::source(&error).and_then(|source| source.downcast_ref());
        assert_eq!(source.map(io::Error::kind), Some(kind));
    }
}
