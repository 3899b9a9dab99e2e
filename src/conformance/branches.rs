//! Keeping branches, switching between them, and what else they go through.

use alloc::{format, string::String, vec::Vec};

use super::archive::{elsewhere, take, text};
use super::rig::{LOG, Rig, blob, cursors, fails, numbered, raws, seqs};
use crate::{Cursor, Feed, Hit, Session};

/// The events of the history that ends in `branch`, as one text.
async fn history(session: &Session, branch: Cursor) -> String {
    raws(&session.read().branch(branch).await.unwrap()).concat()
}

/// Each branch's ID, where it leaves the live log, and how many records it has after that.
pub(super) async fn outline(session: &Session) -> Vec<(Cursor, Cursor, u64)> {
    let branches = session.branches().await.unwrap();
    branches.iter().map(|branch| (branch.id, branch.from, branch.records)).collect()
}

/// Makes `1 4` the live log, with the branch `1 2 3`. Gives the cursors of 1, 3 and 4.
async fn regenerate(chat: &Session) -> [Cursor; 3] {
    let asked = chat.append(&1).turn().await.unwrap().cursor;
    let first = chat.append_all([2, 3]).key("k").await.unwrap().cursor;
    [asked, first, chat.rewind(asked).append(&4).keep().await.unwrap().cursor]
}

pub(super) async fn a_kept_branch_is_read_and_switched_to_with_its_old_cursors(rig: &Rig) {
    let (chat, other) = (rig.chat().await, rig.chat().await);
    chat.append(&0).await.unwrap();
    chat.rewind(0).await.unwrap();
    chat.rewind(0).keep().await.unwrap();
    assert_eq!(rig.text("format.json").await, "{\"logkeel\":1}\n", "nothing was kept yet");

    let [asked, first, second] = regenerate(&chat).await;
    assert_eq!(rig.text("format.json").await, "{\"logkeel\":2}\n");
    assert_eq!(outline(&other).await, [(first, asked, 2)]);
    assert_eq!([history(&other, first).await, history(&other, second).await], ["123", "14"]);
    assert_eq!(raws(&other.tail().branch(first).limit(2).await.unwrap()), ["2", "3"]);
    assert_eq!(raws(&other.read().branch(first).after(asked).limit(1).await.unwrap()), ["2"]);
    fails(other.read().after(first).await, "StaleCursor");

    let (log, unknown) = (rig.text(LOG).await, "3-00000000".parse::<Cursor>().unwrap());
    fails(other.read().branch(unknown).await, "NotFound");
    fails(other.switch_to(unknown).await, "NotFound");
    fails(other.switch_to(first).expect(asked).await, "Conflict");
    let draft = chat.start_draft().await.unwrap();
    fails(other.switch_to(first).await, "Busy");
    draft.discard().await.unwrap();
    assert_eq!(rig.text(LOG).await, log);

    assert_eq!(other.switch_to(first).expect(second).await.unwrap().cursor, first);
    assert_eq!(outline(&chat).await, [(second, asked, 1)]);
    assert_eq!(chat.append(&5).expect(first).await.unwrap().seq, 4);
    assert_eq!(raws(&chat.read().after(first).await.unwrap()), ["5"]);
    assert!(chat.check().await.unwrap().is_sound());
}

pub(super) async fn a_branch_of_a_branch_keeps_what_it_needs(rig: &Rig) {
    let chat = rig.chat().await;
    let [asked, first, second] = regenerate(&chat).await;
    chat.switch_to(first).await.unwrap();
    let two = cursors(&chat.read().await.unwrap())[1];
    let third = chat.rewind(two).append(&5).keep().await.unwrap().cursor;
    chat.switch_to(second).await.unwrap();
    let mut found = outline(&chat).await;
    found.sort_by_key(|&(id, ..)| id == third);
    assert_eq!(found, [(first, asked, 2), (third, asked, 2)]);

    assert_eq!(chat.remove_branch(second).await, Ok(false), "the live log is no branch");
    assert_eq!(
        (chat.remove_branch(first).await, chat.remove_branch(first).await),
        (Ok(true), Ok(false))
    );
    assert_eq!(history(&chat, third).await, "125");
    // A rewind that keeps nothing still leaves a branch its ancestors.
    chat.rewind(0).append(&6).await.unwrap();
    assert_eq!(outline(&chat).await, [(third, Cursor::START, 3)]);
    assert_eq!(history(&chat, third).await, "125");
    chat.remove_branch(third).await.unwrap();
    assert!(rig.names("sessions/chat/branches").await.is_empty());
}

pub(super) async fn a_trim_removes_the_branches_it_passes_but_not_what_a_replace_kept(rig: &Rig) {
    let chat = rig.chat().await;
    let long = chat.append_all([7, 8]).await.unwrap().cursor;
    chat.replace([0]).keep().await.unwrap();
    let [asked, first, _] = regenerate(&chat).await;
    assert_eq!(outline(&chat).await, [(long, Cursor::START, 2), (first, asked, 2)]);

    chat.append_all([5, 6]).turn().await.unwrap();
    chat.trim().records(2).await.unwrap();
    assert_eq!(outline(&chat).await, [(long, Cursor::START, 2)]);
    chat.switch_to(long).await.unwrap();
    assert_eq!(raws(&chat.read().await.unwrap()), ["7", "8"]);
    assert_eq!(history(&chat, outline(&chat).await[0].0).await, "56");
}

pub(super) async fn branches_go_along_in_a_fork_and_an_archive(rig: &Rig) {
    let (store, chat, (other, copy)) = (rig.open().await, rig.chat().await, elsewhere().await);
    let [_, first, _] = regenerate(&chat).await;
    let (fork, archive) = (chat.fork("fork").await.unwrap(), text(store.export()).await);
    assert!(archive.lines().next().unwrap().contains(":2"), "version 1.0 must refuse it");
    for _ in 0..2 {
        take(other.import(), &archive).await.unwrap();
    }
    for session in [&fork, &copy] {
        assert_eq!(session.branches().await, chat.branches().await);
        assert_eq!(history(session, first).await, "123");
    }
    chat.delete().await.unwrap();
    assert!(rig.names("sessions/chat").await.is_empty());
    assert_eq!(history(&fork, first).await, "123");
}

async fn branches_of_hits(mut hits: Feed<Hit>) -> Vec<Option<Cursor>> {
    let mut branches = Vec::new();
    while let Some(hit) = hits.try_next().await.unwrap() {
        branches.push(hit.branch);
    }
    branches
}

pub(super) async fn a_search_looks_in_branches_if_it_is_asked(rig: &Rig) {
    let (store, chat) = (rig.open().await, rig.chat().await);
    let asked = chat.append("which bread?").await.unwrap().cursor;
    let first = chat.append("rye bread").await.unwrap().cursor;
    chat.rewind(asked).append("spelt").keep().await.unwrap();
    assert_eq!(branches_of_hits(chat.search("bread")).await, [None]);
    assert_eq!(branches_of_hits(chat.search_with_branches("bread")).await, [None, Some(first)]);
    assert_eq!(branches_of_hits(store.list().search_with_branches("rye")).await, [Some(first)]);
}

pub(super) async fn a_damaged_branch_is_found_and_repaired_and_spoils_nothing_else(rig: &Rig) {
    let chat = rig.chat().await;
    let [_, first, _] = regenerate(&chat).await;
    let path = format!("sessions/chat/branches/{}", rig.names("sessions/chat/branches").await[0]);
    let spoilt = rig.text(&path).await.replace("\"event\":3", "\"event\":9");
    rig.apply(blob(&path, &spoilt)).await;

    assert_eq!(chat.check().await.unwrap().unreadable, [path]);
    let log = rig.text(LOG).await;
    fails(chat.read().branch(first).await, "Damaged");
    fails(chat.switch_to(first).await, "Damaged");
    assert_eq!((rig.text(LOG).await, seqs(&chat.read().await.unwrap())), (log, [1, 2].into()));

    let repaired = chat.repair().await.unwrap();
    assert_eq!(rig.text(&repaired.originals[0]).await, spoilt);
    assert!(chat.check().await.unwrap().is_sound());
    assert_eq!(history(&chat, outline(&chat).await[0].0).await, "12");
}

pub(super) async fn keeping_and_switching_cost_what_leaves_and_enters(rig: &Rig) {
    for records in [100, 4000] {
        let chat = rig.session(&format!("of-{records}")).await;
        let asked = chat.append_all_raw(numbered(1..=records, 1000)).await.unwrap().cursor;
        // This takes the store's migration out of what is measured.
        chat.append("first").await.unwrap();
        chat.rewind(asked).keep().await.unwrap();
        let second = chat.append("second").await.unwrap().cursor;
        rig.take_cost();
        chat.rewind(asked).append("third").keep().await.unwrap();
        rig.assert_cost("keeping", 20, 100_000);
        chat.switch_to(second).await.unwrap();
        rig.assert_cost("switching", 20, 100_000);
        assert_eq!(chat.branches().await.unwrap().len(), 2);
        rig.assert_cost("listing branches", 20, 100_000);
    }
}
