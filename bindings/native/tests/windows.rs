//! Other programs' handles, which on Windows can forbid a change.

#![cfg(windows)]

use std::fs::File;
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use logkeel::Store;

/// Opens it as C's `fopen` does: others may read and write it, but not remove it.
fn hold(path: &Path) -> File {
    const SHARE_READ_AND_WRITE: u32 = 3;
    const MAY_BE_A_FOLDER: u32 = 0x0200_0000;
    let mut options = File::options();
    options.read(true).share_mode(SHARE_READ_AND_WRITE).custom_flags(MAY_BE_A_FOLDER);
    options.open(path).unwrap()
}

fn store_with_chat(root: &Path) -> Store {
    let store = logkeel::open(root).wait().unwrap();
    store.session("chat").unwrap().append_all([1, 2]).wait().unwrap();
    store
}

#[test]
fn an_open_log_fails_its_own_rewrite_and_holds_up_no_other_writer() {
    let root = tempfile::tempdir().unwrap();
    let store = store_with_chat(root.path());
    let (chat, _viewer) =
        (store.session("chat").unwrap(), hold(&root.path().join("sessions/chat/events.jsonl")));

    for error in [chat.delete().wait().unwrap_err(), chat.replace([3]).wait().unwrap_err()] {
        assert!(error.code() == "Io" && error.to_string().contains("sessions/chat"), "{error}");
    }
    assert_eq!(chat.append(&3).wait().unwrap().seq, 3);
    assert_eq!(store.session("new").unwrap().append(&1).wait().unwrap().seq, 1);
}

#[test]
fn a_change_waits_for_a_handle_that_is_soon_closed() {
    let root = tempfile::tempdir().unwrap();
    let store = store_with_chat(root.path());
    let scanner = hold(&root.path().join("sessions/chat/events.jsonl"));
    std::thread::spawn(move || {
        std::thread::sleep(Duration::from_millis(100));
        drop(scanner);
    });
    assert_eq!(store.session("chat").unwrap().delete().wait(), Ok(true));
}

#[test]
fn a_session_whose_folder_is_open_can_be_deleted_and_made_again() {
    let root = tempfile::tempdir().unwrap();
    let store = store_with_chat(root.path());
    let _shell = hold(&root.path().join("sessions/chat"));
    assert_eq!(store.session("chat").unwrap().delete().wait(), Ok(true));
    assert_eq!(store.list().wait().unwrap().items, []);
    assert_eq!(store.session("chat").unwrap().append(&1).wait().unwrap().seq, 1);
}
