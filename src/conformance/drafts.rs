//! Drafts.

use alloc::{format, vec::Vec};
use core::time::Duration;

use super::rig::{Rig, at, fails, join_all, log, next, raws};
use crate::log::{Recovery, Search};
use crate::{DraftState, DraftStatus, Error, InfoChange, Json, Session};

const DRAFT: &str = "sessions/chat/draft.jsonl";

fn chunks(draft: &DraftState) -> Vec<&str> {
    draft.chunks.iter().map(Json::raw).collect()
}

async fn state(chat: &Session) -> DraftState {
    chat.draft().await.unwrap().unwrap()
}

pub(super) async fn committing_a_draft_leaves_only_its_final_events(rig: &Rig) {
    let (chat, other) = (rig.chat().await, rig.chat().await);
    assert_eq!(chat.draft().await, Ok(None));
    assert!(chat.resume_draft().await.unwrap().is_none());
    let asked = chat.append("asked").await.unwrap().cursor;
    let draft = chat.start_draft().await.unwrap();
    rig.take_traffic();
    for n in 0..5000 {
        draft.write(&n).unwrap();
    }
    draft.flush().await.unwrap();
    assert!(rig.take_traffic() < 5000 * 100, "the bytes written grow linearly");

    let seen = state(&other).await;
    assert_eq!((seen.state, seen.after, seen.torn), (DraftStatus::Running, asked, 0));
    assert!(seen.chunks.iter().map(|chunk| chunk.parse::<u32>().unwrap()).eq(0..5000));
    fails(other.start_draft().await, "Busy");
    fails(other.resume_draft().await, "Busy");

    other.append("meanwhile").await.unwrap();
    fails(draft.commit(["answer"]).expect(asked).await, "Conflict");
    draft.write("not flushed").unwrap();
    draft.commit(["answer"]).info(InfoChange::new().title("t")).await.unwrap();
    assert_eq!(raws(&other.read().await.unwrap()), ["\"asked\"", "\"meanwhile\"", "\"answer\""]);
    assert_eq!(rig.names("sessions/chat").await, ["events.jsonl", "info.json"]);

    let next = other.start_draft().await.unwrap();
    fails(draft.write("late"), "DraftEnded");
    fails(draft.commit(["again"]).await, "DraftEnded");
    fails(draft.discard().await, "DraftEnded");
    assert_ne!(state(&chat).await.id, seen.id);
    next.discard().await.unwrap();
    assert_eq!((chat.draft().await, chat.tail().await.unwrap().cursor.seq()), (Ok(None), 3));
}

pub(super) async fn a_drafts_commit_minds_its_history_and_its_key(rig: &Rig) {
    let chat = rig.chat().await;
    chat.append("asked").await.unwrap();
    let draft = chat.start_draft().await.unwrap();
    let edited = chat.rewind(0).append("edited").await.unwrap().cursor;
    fails(draft.commit(["answer"]).await, "StaleCursor");
    rig.fail_next_commit(Error::outcome_unknown("injected"));
    fails(draft.commit(["answer"]).expect(edited).key("k").await, "OutcomeUnknown");

    // The same request comes twice: to this draft, and then to another.
    assert_eq!(draft.commit(["answer"]).key("k").await.unwrap().cursor.seq(), 2);
    let again = chat.start_draft().await.unwrap();
    assert_eq!(again.commit(["answer"]).key("k").await.unwrap().cursor.seq(), 2);
    assert_eq!(chat.draft().await, Ok(None));
}

pub(super) async fn an_interrupted_draft_keeps_its_chunks(rig: &Rig) {
    let draft = rig.chat().await.start_draft().await.unwrap();
    draft.write("a").unwrap();
    draft.flush().await.unwrap();
    drop(draft);
    let chat = rig.chat().await;
    let left = state(&chat).await;
    assert_eq!((left.state, chunks(&left)), (DraftStatus::Interrupted, ["\"a\""].into()));
    fails(chat.start_draft().await, "Interrupted");

    let racers = [rig.chat().await, rig.chat().await, rig.chat().await];
    let results = join_all(racers.iter().map(|chat| chat.resume_draft().into_future())).await;
    let winners: Vec<_> = results.into_iter().flatten().flatten().collect();
    let [draft] = &winners[..] else { panic!("{} writers resumed one draft", winners.len()) };
    for chunk in ["b", "c", "d"] {
        draft.write(chunk).unwrap();
    }
    draft.release().await.unwrap();
    fails(draft.commit(["late"]).await, "DraftEnded");

    // A power cut leaves a hole among relaxed writes.
    rig.apply(log(DRAFT, 0, rig.text(DRAFT).await.replace("\"c\"", "\0\0\0"))).await;
    let left = state(&chat).await;
    assert!(chunks(&left) == ["\"a\"", "\"b\""] && left.torn > 0);
    let draft = chat.resume_draft().await.unwrap().unwrap();
    draft.write("C").unwrap();
    draft.release().await.unwrap();
    let left = state(&chat).await;
    assert_eq!((chunks(&left), left.torn), (["\"a\"", "\"b\"", "\"C\""].into(), 0));

    rig.apply(log(DRAFT, 0, "no header\n")).await;
    let draft = chat.resume_draft().await.unwrap().unwrap();
    draft.write("x").unwrap();
    draft.flush().await.unwrap();
    assert_eq!(chunks(&state(&chat).await), ["\"x\""]);
    draft.commit(["answer"]).await.unwrap();
    assert_eq!(chat.draft().await, Ok(None));
}

pub(super) async fn one_of_several_racing_drafts_starts(rig: &Rig) {
    let racers = [rig.chat().await, rig.chat().await, rig.chat().await, rig.chat().await];
    let results = join_all(racers.iter().map(|chat| chat.start_draft().into_future())).await;
    let mut codes: Vec<_> =
        results.iter().map(|result| result.as_ref().err().map(Error::code)).collect();
    codes.sort_unstable();
    assert_eq!(codes, [None, Some("Busy"), Some("Busy"), Some("Busy")]);
}

pub(super) async fn a_failed_chunk_reaches_the_writer_and_is_stored_once(rig: &Rig) {
    let chat = rig.chat().await;
    let draft = chat.start_draft().await.unwrap();
    for (n, failure) in [Error::storage_full("injected"), Error::outcome_unknown("injected")]
        .into_iter()
        .enumerate()
    {
        rig.fail_next_commit(failure.clone());
        draft.write(&n).unwrap();
        fails(draft.commit(["answer"]).await, failure.code());
        draft.write(&format!("after {n}")).unwrap();
        draft.flush().await.unwrap();
    }
    assert_eq!(chunks(&state(&chat).await), ["0", "\"after 0\"", "1", "\"after 1\""]);
    assert!(chat.read().await.unwrap().records.is_empty());

    chat.delete().await.unwrap();
    draft.write("late").unwrap();
    fails(draft.flush().await, "Deleted");
    fails(draft.commit(["late"]).await, "Deleted");
    assert!(rig.names("sessions/chat").await.is_empty());
}

/// A lease ends if its holder is suspended, and another writer may then resume the draft.
pub(super) async fn a_writer_whose_lock_lapsed_gives_way(rig: &Rig) {
    let chat = rig.chat().await;
    let draft = chat.start_draft().await.unwrap();
    let stored = rig.bytes(DRAFT).await.unwrap();
    let mut encoder = Recovery::new(stored.len() as u64).run(&stored).encoder().unwrap();
    encoder.push(&[Json::from_raw("2").unwrap()], at(1)).unwrap();
    rig.apply(log(DRAFT, stored.len() as u64, encoder.take())).await;

    draft.write(&1).unwrap();
    fails(draft.flush().await, "DraftEnded");
    fails(draft.commit(["late"]).await, "DraftEnded");
    assert_eq!(chunks(&state(&chat).await), ["2"]);
}

pub(super) async fn a_drafts_follower_sees_each_chunk_once(rig: &Rig) {
    let chat = rig.chat().await;
    let mut changes = rig.chat().await.follow_draft();
    assert_eq!(next(&mut changes).await, None);
    let draft = chat.start_draft().await.unwrap();
    assert_eq!(next(&mut changes).await.unwrap().state, DraftStatus::Running);
    for n in 0..3 {
        draft.write(&n).unwrap();
        let change = next(&mut changes).await.unwrap();
        assert_eq!((change.skipped, chunks(&change)), (n, [&*format!("{n}")].into()));
        draft.flush().await.unwrap();
        // The same bytes under another generation.
        rig.apply(log(DRAFT, 0, rig.text(DRAFT).await)).await;
    }
    drop(draft);
    let change = next(&mut changes).await.unwrap();
    assert_eq!(
        (change.state, change.skipped, change.chunks.len()),
        (DraftStatus::Interrupted, 3, 0)
    );

    chat.resume_draft().await.unwrap().unwrap().commit(["answer"]).await.unwrap();
    let draft = chat.start_draft().await.unwrap();
    draft.write("new").unwrap();
    draft.flush().await.unwrap();
    let change = next(&mut changes).await.unwrap();
    assert_eq!((change.skipped, chunks(&change)), (0, ["\"new\""].into()));
    draft.discard().await.unwrap();
    assert_eq!(next(&mut changes).await, None);
    chat.delete().await.unwrap();
    fails(changes.try_next().await, "Deleted");
}

pub(super) async fn clean_up_spares_a_running_draft(rig: &Rig) {
    let (store, chat) = (rig.open().await, rig.chat().await);
    let draft = chat.start_draft().await.unwrap();
    chat.update()
        .info(InfoChange::new().ttl(Duration::from_secs(1)).last_active(at(1)))
        .await
        .unwrap();
    assert_eq!(store.remove_expired().await, Ok(0));
    draft.release().await.unwrap();
    assert_eq!(store.remove_expired().await, Ok(1));
}
