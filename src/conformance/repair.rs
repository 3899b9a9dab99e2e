//! Checking and repairing.

use alloc::{format, string::String, vec::Vec};

use super::rig::{LOG, Rig, blob, cursors, every, fails, next, numbered, raws, seqs};
use crate::{Attachment, DocumentChange, InfoChange, Json};

pub(super) async fn a_repair_keeps_every_good_record_under_its_own_seq(rig: &Rig) {
    let chat = rig.chat().await;
    // Each log is the lines with these numbers. 0 is junk, and a negative one is altered.
    let cases: [(&[i64], &[u64], u64); 10] = [
        (&[1, 2, -3, 4, 5, 6], &[1, 2, 4, 5, 6], 7),
        (&[1, 2, 5, 6], &[1, 2, 5, 6], 7),
        (&[3, 4, 5, 6], &[3, 4, 5, 6], 7),
        (&[1, 2, 0, 3, 4, 5, 6], &[1, 2, 3, 4, 5, 6], 7),
        (&[1, 2, 3, 3, 2, 4, 5, 6], &[1, 2, 3, 4, 5, 6], 7),
        (&[1, 3, 4, 5, 2, 6], &[1, 2, 3, 4, 5, 6], 7),
        (&[1, 4, 6, 2, 3, 5], &[1, 2, 3, 4, 5, 6], 7),
        (&[1, 2, 3, 4, -5, -6], &[1, 2, 3, 4], 7),
        (&[-1, 2, 3, 4, 5, 0], &[2, 3, 4, 5], 7),
        (&[-1], &[], 2),
    ];
    for (numbers, kept, next_seq) in cases {
        chat.delete().await.unwrap();
        chat.append_all_raw(numbered(1..=4, 0)).turn().await.unwrap();
        chat.append_raw(&numbered([5], 0)[0]).key("k").await.unwrap();
        chat.append_raw(&numbered([6], 0)[0]).await.unwrap();
        let (log, all) = (rig.text(LOG).await, cursors(&chat.read().await.unwrap()));
        let line = |n: i64| {
            log.split_inclusive('\n')
                .zip(1..)
                .find(|&(_, at)| at == n.abs())
                .map_or("junk\n", |(line, _)| line)
        };
        let spoilt: String = numbers
            .iter()
            .map(|&n| line(n).replace("pad", if n < 0 { "PAD" } else { "pad" }))
            .collect();
        rig.rewrite_log(&spoilt).await;

        let planned = chat.repair().dry_run().await.unwrap();
        assert!(!planned.found.is_sound() && planned.found == chat.check().await.unwrap());
        assert_eq!(rig.text(LOG).await, spoilt);
        let repaired = chat.repair().await.unwrap();
        let lost: Vec<_> = repaired.lost.iter().cloned().flatten().collect();
        assert!(
            lost.iter().copied().eq((1..next_seq).filter(|seq| !kept.contains(seq))),
            "{numbers:?}: {lost:?}"
        );
        assert_eq!(
            (&repaired.lost, rig.text(&repaired.originals[0]).await),
            (&planned.lost, spoilt)
        );

        let other = rig.chat().await;
        assert_eq!(
            raws(&other.read().await.unwrap()),
            numbered(kept.iter().copied(), 0),
            "{numbers:?}"
        );
        let intact = numbers.iter().zip(1..).take_while(|&(&n, at)| n == at).count();
        assert_eq!(repaired.intact_through.seq(), intact as u64);
        for &cursor in &all[..intact] {
            other.read().after(cursor).await.unwrap();
        }
        assert_eq!(other.append_all([0, 0]).await.unwrap().seq, next_seq + 1, "{numbers:?}");
        let page = other.read().await.unwrap();
        assert_eq!(seqs(&page), [kept, &[next_seq, next_seq + 1]].concat());
        let gaps: u64 = page.records.iter().map(|record| record.gap).sum();
        assert!(gaps == lost.len() as u64 || kept.is_empty());
        for limit in 1..=page.records.len() {
            assert_eq!(
                seqs(&other.tail().limit(limit).await.unwrap()),
                seqs(&page)[page.records.len() - limit..]
            );
        }
        assert!(other.repair().await.unwrap().originals.is_empty(), "nothing is left to repair");
    }
}

pub(super) async fn a_large_repaired_log_seeks_trims_and_travels(rig: &Rig) {
    let chat = rig.chat().await;
    chat.append_all_raw(numbered(1..=3000, 1000)).await.unwrap();
    chat.trim().records(2990).await.unwrap();
    let log = rig.text(LOG).await;
    let every_other: String = log.split_inclusive('\n').skip(1).step_by(2).collect();
    rig.rewrite_log(every_other).await;
    assert_eq!(chat.repair().await.unwrap().lost.len(), 1495);
    let all = cursors(&chat.read().await.unwrap());
    for at in [0, 700, 1493] {
        assert_eq!(chat.read().after(all[at]).limit(1).await.unwrap().cursor, all[at + 1]);
    }
    assert_eq!(chat.trim().records(100).await, Ok(1395));
    chat.trim().bytes(3500).await.unwrap();
    assert_eq!(seqs(&chat.read().after(all[1491]).await.unwrap()), [2996, 2998, 3000]);
    assert_eq!(chat.fork("fork").await.unwrap().check().await.unwrap().records, 3);
}

pub(super) async fn a_repair_believes_checksums_before_numbers(rig: &Rig) {
    let chat = rig.chat().await;
    chat.append_all_raw(numbered(1..=40, 0)).await.unwrap();
    let log =
        rig.text(LOG).await.replace("{\"seq\":3,", "{\"seq\":30,").replace("\"n\":3,", "\"n\":0,");
    rig.rewrite_log(log.replace("{\"seq\":20,", "junk")).await;
    let repaired = chat.repair().await.unwrap();
    assert_eq!((repaired.lost, repaired.unverified), ([3..=3, 20..=20].into(), [21].into()));
    let kept = (1..=40).filter(|seq| ![3, 20].contains(seq));
    assert_eq!(raws(&chat.read().await.unwrap()), numbered(kept, 0));
}

pub(super) async fn a_repair_can_accept_an_edited_line(rig: &Rig) {
    let chat = rig.chat().await;
    let first = chat.append("first").await.unwrap().cursor;
    chat.append_all_raw([r#"{"key":"hunter2","n":1.0}"#, r#"["hunter2"]"#]).turn().await.unwrap();
    let last = chat.append("last").await.unwrap().cursor;
    rig.rewrite_log(rig.text(LOG).await.replace("hunter2", "gone").replace(",\"key", ", \"key"))
        .await;

    fails(chat.repair().accept(1).await, "InvalidArgument");
    let repaired = chat.repair().accept(2).accept(3).await.unwrap();
    assert!(
        repaired.lost.is_empty() && !rig.text(&repaired.originals[0]).await.contains("hunter2")
    );
    let page = chat.read().after(first).await.unwrap();
    assert_eq!(raws(&page), [r#"{"key":"gone","n":1.0}"#, r#"["gone"]"#, "\"last\""]);
    assert!(seqs(&page) == every(2..=4) && page.records.first().unwrap().turn);
    fails(chat.read().after(last).await, "StaleCursor");
}

pub(super) async fn a_check_finds_each_damaged_object_and_changes_nothing(rig: &Rig) {
    let (store, chat, image) = (rig.open().await, rig.chat().await, Attachment::new([1, 2]));
    let image_path = format!("sessions/chat/attachments/{}", image.hash());
    let update = chat.update().append_all([1, 2]).attach(image).attach(Attachment::new([3]));
    let update =
        update.document(DocumentChange::put("bad", &1)).document(DocumentChange::put("good", &2));
    update.info(InfoChange::new().title("t")).await.unwrap();
    chat.trim().records(1).await.unwrap();
    store.agent("a").actor("b").set_relationship(&Json::from_raw("1").unwrap()).await.unwrap();
    rig.add_to_log("{\"torn").await;
    let mut checkups = store.check();
    let found = next(&mut checkups).await;
    assert_eq!((found.is_sound(), found.records, found.torn), (true, 1, 6));
    assert!(next(&mut checkups).await.is_sound());

    let paths = ["sessions/chat/info.json", "sessions/chat/documents/bad.json", &image_path];
    for path in paths.iter().chain(&["agents/a/b/relationship.json"]) {
        rig.apply(blob(path, "xx")).await;
    }
    let names = rig.names("sessions/chat").await;
    let mut checkups = crate::Store::open_shared(rig.connect()).read_only().await.unwrap().check();
    assert_eq!(next(&mut checkups).await.unreadable, paths);
    assert_eq!(next(&mut checkups).await.unreadable, ["agents/a/b/relationship.json"]);
    assert_eq!((checkups.try_next().await, rig.names("sessions/chat").await), (Ok(None), names));

    let chat = rig.chat().await;
    let originals = chat.repair().await.unwrap().originals;
    assert_eq!((originals.len(), rig.text(&originals[0]).await), (4, "xx".into()));
    assert!(chat.check().await.unwrap().is_sound());
    assert_eq!(
        (chat.documents().await.unwrap().len(), chat.attachments().await.unwrap().len()),
        (1, 1)
    );
    assert_eq!(chat.info().await.unwrap().unwrap().records, 1);
    fails(rig.session("nobody").await.check().await, "NotFound");
}

pub(super) async fn a_record_after_a_run_of_nuls_is_salvaged_and_kept(rig: &Rig) {
    let chat = rig.chat().await;
    for n in 1..=5 {
        chat.append(&n).await.unwrap();
    }
    let log = rig.text(LOG).await;
    let second = log.split_inclusive('\n').nth(1).unwrap();
    rig.rewrite_log(log.replace(second, &"\0".repeat(second.len()))).await;

    fails(chat.read().await, "Damaged");
    assert_eq!(seqs(&chat.read().salvage().await.unwrap()), [1, 3, 4, 5]);
    assert_eq!(chat.repair().await.unwrap().lost, [2..=2]);
    assert_eq!(seqs(&chat.read().await.unwrap()), [1, 3, 4, 5]);
}
