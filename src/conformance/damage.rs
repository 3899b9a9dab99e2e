//! Torn tails, damage, and lines that we didn't write.

use alloc::{format, string::String, vec, vec::Vec};

use super::rig::{LOG, Rig, at, blob, fails, numbered, raws, seqs};
use crate::{DamageKind, Store};

/// Stores records 1 to `count` one by one, and returns their lines.
async fn lines(rig: &Rig, count: u64) -> Vec<String> {
    let chat = rig.chat().await;
    for event in numbered(1..=count, 0) {
        chat.append_raw(&event).ts(at(1)).await.unwrap();
    }
    rig.text(LOG).await.split_inclusive('\n').map(String::from).collect()
}

pub(super) async fn a_torn_tail_is_left_out_then_set_aside(rig: &Rig) {
    let good = lines(rig, 2).await.concat().into_bytes();
    let batch_of = async |count| {
        rig.chat().await.append_all_raw(numbered(0..count, 300)).await.unwrap();
        let batch = rig.bytes(LOG).await.unwrap().split_off(good.len());
        rig.rewrite_log(&good).await;
        batch
    };
    let (batch, large) = (batch_of(60).await, batch_of(1000).await);
    let without_last_line = |bytes: &[u8]| {
        bytes[..=bytes[..bytes.len() - 1].iter().rposition(|&byte| byte == b'\n').unwrap()].to_vec()
    };
    let with_hole = |start: usize| {
        let mut bytes = batch.clone();
        bytes[start..start + 512].fill(0);
        bytes
    };

    for torn in [
        br#"{"type":"message""#.to_vec(),
        vec![0; 5000],
        vec![0; 2_500_000],
        b"\x01\xff\n\x80\x02\xfe\n".to_vec(),
        batch[..batch.len() - 2].to_vec(),
        without_last_line(&batch),
        without_last_line(&large),
        with_hole(0),
        with_hole(2048),
    ] {
        let crashed = [&good[..], &torn].concat();
        rig.rewrite_log(&crashed).await;
        let chat = rig.chat().await;
        for page in [chat.read().await.unwrap(), chat.tail().await.unwrap()] {
            assert_eq!(
                (seqs(&page), page.torn, page.truncated),
                (vec![1, 2], torn.len() as u64, true)
            );
        }
        fails(chat.append(&0).expect(1).await, "Conflict");
        assert!(rig.bytes(LOG).await.unwrap() == crashed, "only a write may change the log");

        let receipt = chat.append("c").await.unwrap();
        let set_aside = receipt.set_aside.unwrap();
        assert_eq!((receipt.seq, set_aside.bytes), (3, torn.len() as u64));
        assert!(rig.bytes(&set_aside.path).await.unwrap() == torn);
        let page = chat.read().await.unwrap();
        assert_eq!((seqs(&page), page.torn, raws(&page)[2]), (vec![1, 2, 3], 0, "\"c\""));
        assert_eq!(chat.append("d").await.unwrap().set_aside, None);
    }
}

pub(super) async fn a_whole_last_line_needs_no_newline(rig: &Rig) {
    let whole = lines(rig, 3).await;
    for after in ["", "\0\0\0", "*"] {
        rig.rewrite_log([whole[0].as_str(), whole[1].trim_end(), after].concat()).await;
        let chat = rig.chat().await;
        assert_eq!(seqs(&chat.read().await.unwrap()), [1, 2]);
        assert_eq!(seqs(&chat.tail().limit(1).await.unwrap()), [2]);

        let receipt = chat.append_raw(&numbered([3], 0)[0]).ts(at(1)).await.unwrap();
        assert_eq!(receipt.set_aside.is_some(), !after.is_empty());
        assert_eq!(rig.text(LOG).await, whole.concat());
    }
}

pub(super) async fn damage_fails_a_read_but_not_a_salvage(rig: &Rig) {
    let whole = lines(rig, 5).await;
    let third = &whole[2];
    let gap = DamageKind::Sequence { expected: 3, found: 4 };
    for (replacement, kind) in [
        (third.replace(r#""n":3"#, r#""n":7"#), DamageKind::Checksum),
        (third.replace(r#""seq":3"#, r#""seq":9"#), DamageKind::Checksum),
        (third.replace(r#""_""#, r#""x""#), DamageKind::Checksum),
        (format!("{}00000000\"}}\n", &third[..third.len() - 11]), DamageKind::Checksum),
        ("plain text\n".into(), DamageKind::NotJson),
        ("\0\0\0\n".into(), DamageKind::NotJson),
        ("{\"n\":3}\n".into(), DamageKind::NoSeq),
        (whole[0].clone(), DamageKind::Sequence { expected: 3, found: 1 }),
        (String::new(), gap),
    ] {
        rig.rewrite_log([&whole[..2], &[replacement], &whole[3..]].concat().concat()).await;
        let chat = rig.chat().await;
        let damage = fails(chat.read().await, "Damaged").details().damage().unwrap();
        let offset = whole[..2].concat().len() as u64;
        assert_eq!(
            (damage.kind, damage.line, damage.offset, damage.after),
            (kind, Some(3), offset, 2)
        );
        fails(chat.tail().await, "Damaged");

        for page in [chat.read().salvage().await.unwrap(), chat.tail().salvage().await.unwrap()] {
            assert_eq!((seqs(&page), page.damage), (vec![1, 2, 4, 5], vec![damage]));
        }
        let mut reader = chat.read().stream();
        assert_eq!(seqs(&reader.try_next().await.unwrap().unwrap()), [1, 2]);
        fails(reader.try_next().await, "Damaged");

        assert_eq!(seqs(&chat.read().limit(2).await.unwrap()), [1, 2]);
        assert_eq!(chat.append(&6).await.unwrap().seq, 6);
        assert_eq!(seqs(&chat.tail().limit(2).await.unwrap()), [5, 6]);
    }
}

pub(super) async fn a_damaged_seq_is_never_reused(rig: &Rig) {
    let whole = lines(rig, 4).await;
    let edited = whole[3].replace(r#""n":4"#, r#""n":7"#);
    for (ending, torn) in [
        ([whole[2].as_str(), &edited].concat(), ""),
        ([whole[2].as_str(), &edited].concat(), "\0\0\0"),
        ([whole[2].as_str(), "overwritten\n"].concat(), ""),
        ([whole[2].as_str(), &edited.replace("7,", r#"{"seq":1766630000123},"#)].concat(), ""),
        ([whole[2].trim_end(), &whole[3]].concat(), ""),
    ] {
        let damaged = whole[..2].concat() + &ending;
        rig.rewrite_log([&damaged, torn].concat()).await;
        let chat = rig.chat().await;
        fails(chat.read().await, "Damaged");
        assert_eq!(chat.append("new").await.unwrap().seq, 5, "{ending}");
        assert!(rig.text(LOG).await.starts_with(&damaged), "damage stays where it is");

        let chat = rig.chat().await;
        assert_eq!(chat.append("newer").await.unwrap().seq, 6);
        assert_eq!(raws(&chat.tail().limit(2).await.unwrap()), ["\"new\"", "\"newer\""]);
        assert_eq!(chat.read().salvage().await.unwrap().damage.len(), 1);
    }
}

pub(super) async fn setting_aside_exposes_no_more_to_be_torn(rig: &Rig) {
    let chat = rig.chat().await;
    chat.append_all_raw(numbered(1..=5, 0)).await.unwrap();
    chat.append_all_raw(numbered(6..=7, 0)).await.unwrap();
    // The hole is damage only because a later write follows it, and that one is torn.
    let log = rig.text(LOG).await.replace(r#""n":2"#, "\"n\":\0");
    rig.rewrite_log(&log[..log.len() - 5]).await;

    assert_eq!(rig.chat().await.append(&6).await.unwrap().seq, 6);
    assert_eq!(seqs(&chat.read().salvage().await.unwrap()), [1, 3, 4, 5, 6]);
}

pub(super) async fn a_stray_line_hides_no_record(rig: &Rig) {
    let mut moved = lines(rig, 7).await;
    rig.rewrite_log(moved.concat().replace(r#""n":2"#, "\"n\":2,\"_\":\"00000000\"}\n")).await;
    assert_eq!(seqs(&rig.chat().await.read().salvage().await.unwrap()), [1, 3, 4, 5, 6, 7]);

    moved[2..6].rotate_right(1);
    rig.rewrite_log(moved.concat()).await;
    let page = rig.chat().await.read().salvage().await.unwrap();
    assert_eq!((seqs(&page), page.damage.len()), (vec![1, 2, 6, 3, 4, 5, 7], 2));
}

pub(super) async fn lines_of_other_programs_join_the_chain(rig: &Rig) {
    let chat = rig.chat().await;
    chat.append(&1).ts(at(1)).await.unwrap();
    rig.add_to_log("\n{\"type\": \"note\", \"ts\": 2.5, \"seq\": 2}\r\n{\"seq\":3,\"ts\":\"x\"}")
        .await;
    let fourth = chat.append(&4).await.unwrap();
    let page = chat.read().await.unwrap();
    assert_eq!(raws(&page), ["1", r#"{"type":"note"}"#, r#"{"ts":"x"}"#, "4"]);
    let second = page.records.get(1).unwrap();
    assert_eq!((second.ts, fourth.seq), (crate::Timestamp::from_millis(2500), 4));
    assert_eq!(seqs(&chat.read().after(second.cursor).await.unwrap()), [3, 4]);

    rig.rewrite_log(rig.text(LOG).await.replace("note", "NOTE")).await;
    fails(chat.read().after(second.cursor).await, "StaleCursor");
    fails(chat.read().await, "Damaged");
}

pub(super) async fn a_newer_format_is_refused(rig: &Rig) {
    let chat = rig.chat().await;
    let covered = r#"{"seq":1,"ts":1,"event":"packed","_":"Z"#;
    let line = format!("{covered}:{:08x}\"}}\n", crate::log::crc(0, covered.as_bytes()));
    rig.add_to_log(&line).await;
    fails(chat.read().salvage().await, "NewerFormat");
    fails(chat.append(&1).await, "NewerFormat");
    assert_eq!(rig.text(LOG).await, line);

    // Without a checksum to vouch for it, an unknown mark is only damage.
    rig.rewrite_log(line.replace(":1,", ":5,")).await;
    fails(chat.read().await, "Damaged");

    rig.apply(blob("format.json", r#"{"logkeel": 3, "more": true}"#)).await;
    fails(Store::open_shared(rig.connect()).await, "NewerFormat");
    rig.apply(blob("format.json", "?")).await;
    fails(Store::open_shared(rig.connect()).await, "Unreadable");
}

/// The steps are those that `docs/format.md` asks of a later version.
pub(super) async fn a_migration_shuts_out_open_handles(rig: &Rig) {
    const INFO: &str = "sessions/chat/info.json";
    let store = Store::open_shared(rig.connect()).await.unwrap();
    let (writer, idle) = (store.session("chat").unwrap(), store.session("chat").unwrap());
    writer.append(&1).await.unwrap();
    let (log, info) =
        (rig.text(LOG).await, rig.text(INFO).await.replacen('{', "{\"format\":3,", 1));
    rig.apply(blob("format.json", r#"{"logkeel":3}"#)).await;
    rig.commit(&[], &[blob(INFO, &info), blob(LOG, &log)]).await;

    fails(writer.append(&2).await, "NewerFormat");
    fails(idle.replace([2]).await, "NewerFormat");
    fails(idle.read().await, "NewerFormat");
    fails(store.list().await, "NewerFormat");
    fails(store.session("new").unwrap().append(&1).await, "NewerFormat");
    fails(store.agent("x").actor("ana").set_relationship(&1).await, "NewerFormat");
    assert_eq!((rig.text(LOG).await, rig.text(INFO).await), (log, info));
}
