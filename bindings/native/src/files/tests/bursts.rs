//! What a burst of appends must notice. The clock stands still, so that no burst ends by itself.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use logkeel_core::{Durability, Session, Timestamp};
use tempfile::{TempDir, tempdir};

use super::faulty::Faults;
use super::{chat, events};

/// Appends with a fixed time, so that records have equal lengths. The time is in the future, since an old one
/// makes an append read the log first.
fn append(chat: &Session, event: &str) -> logkeel_core::Result<u64> {
    Ok(chat.append(event).ts(Timestamp::from_millis(4_000_000_000_000)).wait()?.seq)
}

/// A handle in the middle of a burst, and another.
fn burst() -> (TempDir, Session, Session) {
    let (root, faults, shortcuts) =
        (tempdir().unwrap(), Faults::none(), Arc::new(AtomicUsize::new(0)));
    let [bursting, other] = [(); 2].map(|()| chat(root.path(), &faults, Durability::Relaxed));
    let counted = shortcuts.clone();
    faults.set(move |call, _| {
        counted.fetch_add((call == "len").into(), Relaxed);
        Ok(())
    });
    for event in ["a", "b", "c", "d"] {
        append(&bursting, event).unwrap();
    }
    assert_eq!(shortcuts.load(Relaxed), 1, "the third opens the log for the fourth");
    (root, bursting, other)
}

#[test]
fn a_burst_notices_another_writers_append() {
    let (_root, bursting, other) = burst();
    append(&other, "e").unwrap();
    assert_eq!(append(&bursting, "f"), Ok(6));
}

#[test]
fn a_burst_notices_a_log_that_was_cut_and_grew_back() {
    let (_root, bursting, other) = burst();
    other.rewind(3).wait().unwrap();
    append(&other, "x").unwrap();
    append(&bursting, "e").unwrap();
    assert_eq!(events(&other), ["a", "b", "c", "x", "e"]);
}

#[test]
fn a_burst_notices_a_deletion() {
    let (_root, bursting, other) = burst();
    other.delete().wait().unwrap();
    assert_eq!(append(&bursting, "e").unwrap_err().code(), "Deleted");
}
