//! Commits whose answer is lost.

use alloc::{boxed::Box, format};

use super::rig::{LOG, Rig, blob, fails, key, raws};
use crate::DocumentChange;
use crate::backend::{Commit, Span};

pub(super) async fn a_lost_commit_is_stored_once(rig: &Rig) {
    let (chat, other) = (rig.chat().await, rig.chat().await);
    chat.append(&0).await.unwrap();
    for (n, (is_applied, is_overtaken)) in
        (1..).zip([(true, false), (false, false), (true, true), (false, true)])
    {
        let (before, theirs) = (chat.tail().await.unwrap().cursor, other.append("theirs"));
        rig.lose_next_commit(
            is_applied,
            Box::pin(async move {
                if is_overtaken {
                    theirs.await.unwrap();
                }
            }),
        );
        let receipt = chat.append(&n).await.unwrap();
        let (page, mine) = (chat.read().after(before).await.unwrap(), format!("{n}"));
        assert_eq!(raws(&page).iter().filter(|&&raw| raw == mine).count(), 1);
        assert!(
            page.records
                .iter()
                .any(|record| (record.cursor, record.raw()) == (receipt.cursor, &mine))
        );
    }

    rig.lose_next_commit(true, Box::pin(async {}));
    let updated = chat.update().document(DocumentChange::put("once", &1).if_version(0)).await;
    assert_eq!(updated.unwrap().version, Some(1));

    // A deletion checks nothing, so sending it again could remove the next session of that ID.
    let (doomed, anew) = (rig.session("doomed").await, rig.session("doomed").await.append("anew"));
    doomed.append(&0).await.unwrap();
    rig.lose_next_commit(true, Box::pin(async { drop(anew.await.unwrap()) }));
    fails(doomed.delete().await, "OutcomeUnknown");
    assert_eq!(raws(&rig.session("doomed").await.read().await.unwrap()), ["\"anew\""]);

    // With the log replaced meanwhile, there is no telling.
    let replace = other.replace(["new"]);
    rig.lose_next_commit(true, Box::pin(async { drop(replace.await.unwrap()) }));
    fails(chat.append("lost").await, "OutcomeUnknown");
}

/// A server's restart changes the generation of a log, and none of its bytes.
pub(super) async fn a_lost_append_is_settled_across_a_restart(rig: &Rig) {
    let chat = rig.chat().await;
    chat.append(&0).await.unwrap();
    for (n, is_applied) in [(1, true), (2, false)] {
        let backend = rig.backend.clone();
        let restart = async move {
            let slice = backend.read(&[(&key(LOG), Span::ALL)]).await.unwrap().remove(0).unwrap();
            let commit = Commit { writes: [blob(LOG, slice.bytes)].into(), ..Commit::default() };
            backend.commit(commit).await.unwrap();
        };
        rig.lose_next_commit(is_applied, Box::pin(restart));
        assert_eq!(chat.append(&n).await.unwrap().seq, n + 1);
    }
    assert_eq!(raws(&chat.read().await.unwrap()), ["0", "1", "2"]);
}
