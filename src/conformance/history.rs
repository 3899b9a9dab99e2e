//! Rewinding and forking.

use alloc::{boxed::Box, format, vec::Vec};

use super::rig::{LOG, Rig, cursors, every, fails, ids, numbered, raws, seqs};
use crate::{Attachment, Cursor, DocumentChange, InfoChange};

pub(super) async fn a_rewind_or_a_fork_can_cut_anywhere(rig: &Rig) {
    let source = rig.session("source").await;
    source.append(&1).await.unwrap();
    source.append_all([2, 3, 4]).turn().key("k").await.unwrap();
    source.append_all_raw(numbered(5..=8, 40_000)).await.unwrap();
    let all = cursors(&source.read().await.unwrap());

    for (kept, &cursor) in (0..).zip([Cursor::START].iter().chain(&all)) {
        source.fork("chat").await.unwrap().rewind(cursor).await.unwrap();
        source.fork(format!("fork-{kept}")).at(cursor.seq()).await.unwrap();
        assert_eq!(
            rig.text(LOG).await,
            rig.text(&format!("sessions/fork-{kept}/events.jsonl")).await
        );

        let chat = rig.chat().await;
        let page = chat.read().await.unwrap();
        assert_eq!((cursors(&page), page.torn), (all[..kept].to_vec(), 0));
        let next = chat.append("next").expect(cursor).await.unwrap();
        assert_eq!((next.seq, next.set_aside), (cursor.seq() + 1, None));
        assert_eq!(raws(&chat.read().after(cursor).await.unwrap()), ["\"next\""]);
        for &gone in &all[kept..] {
            fails(chat.read().after(gone).await, "StaleCursor");
        }
        chat.delete().await.unwrap();
    }
    assert_eq!(cursors(&source.read().await.unwrap()), all);
}

pub(super) async fn a_rewind_edits_in_one_commit(rig: &Rig) {
    let (chat, other) = (rig.chat().await, rig.chat().await);
    chat.rewind(0).await.unwrap();
    assert!(!chat.read().await.unwrap().exists);
    let asked = chat.append("asked").await.unwrap().cursor;
    let answered = other.append_all(["answer", "more"]).await.unwrap().cursor;
    rig.add_to_log("{\"torn").await;

    let log = rig.text(LOG).await;
    fails(chat.rewind(asked).append("edit").expect(asked).await, "Conflict");
    fails(chat.rewind(9).await, "StaleCursor");
    fails(chat.rewind("1-00000000".parse::<Cursor>().unwrap()).await, "StaleCursor");
    assert_eq!(rig.text(LOG).await, log);

    let edited = chat.rewind(asked).append_all(["ANSWER", "MORE"]).expect(answered).await.unwrap();
    assert_eq!(edited.set_aside.unwrap().bytes, 6);
    // The log is as long as it was, and the other handle remembers its old end.
    fails(other.append("late").expect(answered).await, "Conflict");
    assert_eq!(other.append("new").expect(edited.cursor).await.unwrap().seq, 4);

    chat.trim().records(2).await.unwrap();
    fails(chat.rewind(asked).await, "Trimmed");
    let third = chat.rewind(3).await.unwrap().cursor;
    assert_eq!((third, seqs(&other.read().await.unwrap())), (edited.cursor, every(3..=3)));
    let trimmed = chat.append_all([4, 5]).await.unwrap().cursor;
    chat.append("oldest kept").await.unwrap();
    chat.trim().records(1).await.unwrap();
    chat.rewind(trimmed).append_all([6, 7]).await.unwrap();
    assert_eq!(raws(&other.read().after(trimmed).await.unwrap()), ["6", "7"]);
    chat.rewind(0).append("anew").await.unwrap();
    assert_eq!(other.info().await.unwrap().unwrap().records, 1);
    assert_eq!(raws(&other.read().await.unwrap()), ["\"anew\""]);
}

pub(super) async fn a_fork_has_its_parents_past_and_its_own_future(rig: &Rig) {
    let (store, chat) = (rig.open().await, rig.chat().await);
    fails(chat.fork("fork").await, "NotFound");
    let image = Attachment::new([7; 100]);
    let info = InfoChange::new().title("bread").actor("ana").agent("baker").source(&1);
    let early = DocumentChange::put("early", &1).at_end();
    let update = chat.update().append_all(numbered(1..=3000, 1000));
    let at = update.info(info).document(early).attach(image).await.unwrap().cursor;
    let elsewhere =
        DocumentChange::put("other branch", &3).at("1-00000001".parse::<Cursor>().unwrap());
    chat.update()
        .append(&0)
        .document(elsewhere)
        .document(DocumentChange::put("late", &2).at_end())
        .await
        .unwrap();

    fails(chat.fork("chat").await, "AlreadyExists");
    fails(chat.fork("../x").await, "InvalidId");
    fails(
        chat.fork("fork")
            .info(InfoChange::from_json(&crate::Json::from_raw("{\"x\":1}").unwrap()))
            .await,
        "InvalidArgument",
    );
    assert_eq!(
        rig.names("sessions/chat").await,
        ["attachments", "documents", "events.jsonl", "info.json"]
    );

    let fork = chat.fork("fork").at(at).info(InfoChange::new().tags(["b"])).await.unwrap();
    let info = fork.info().await.unwrap().unwrap();
    let parent = info.parent.unwrap();
    assert_eq!((&*parent.id, parent.cursor, info.cursor), ("chat", at, at));
    assert_eq!(
        (info.title.as_deref(), info.tags, info.source),
        (Some("bread"), ["b".into()].into(), None)
    );
    let names: Vec<_> =
        fork.documents().await.unwrap().into_iter().map(|document| document.name).collect();
    assert_eq!(names, ["early"]);

    assert_eq!(fork.append(&1).await.unwrap().seq, 3001);
    chat.delete().await.unwrap();
    assert_eq!(fork.attachments().await.unwrap()[0].bytes().await.unwrap(), [7; 100]);
    assert_eq!(store.agent("baker").actor("ana").erase().await.unwrap().sessions, ["fork"]);
}

pub(super) async fn a_fork_cannot_outlive_an_erasure(rig: &Rig) {
    let (store, chat) = (rig.open().await, rig.chat().await);
    for records in [1, 3000] {
        chat.delete().await.unwrap();
        let update = chat.update().append_all(numbered(1..=records, 1000));
        update.info(InfoChange::new().actor("ana")).await.unwrap();
        let erase = store.agent("").actor("ana").erase();
        let forker = rig.open_with_interloper(Box::pin(async { drop(erase.await.unwrap()) })).await;
        fails(forker.session("chat").unwrap().fork("fork").await, "Deleted");
        assert_eq!(ids(&store.list().await.unwrap()), [""; 0]);
        assert!(rig.names("sessions/chat").await.is_empty());
    }
}
