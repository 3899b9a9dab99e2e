//! Namespaces, and the migration that the first one needs.

use alloc::{boxed::Box, format, string::String, vec::Vec};
use core::time::Duration;

use super::archive::{elsewhere, take, text};
use super::rig::{LOG, Rig, at, blob, fails, ids, join_all, key, next, noise, numbered, raws};
use crate::backend::{Latest, Write};
use crate::{Attachment, Checkup, Error, InfoChange, Store};

/// Names that differ only by case, that look like paths, and that start one another.
const NAMES: [&str; 13] = [
    "",
    "..",
    "../a",
    "A",
    "a",
    "a-b",
    "a/",
    "a/b",
    "a/sessions/chat",
    "ab",
    "con",
    "sessions",
    "é",
];

async fn checkups(store: &Store) -> Vec<Checkup> {
    let (mut feed, mut all) = (store.check(), Vec::new());
    while let Some(checkup) = feed.try_next().await.unwrap() {
        all.push(checkup);
    }
    all
}

async fn say(store: &Store, words: &str) {
    let owner = InfoChange::new().title(words).actor("ana");
    store.session("chat").unwrap().update().append(words).info(owner).await.unwrap();
    store.agent("").actor("ana").set_relationship(words).await.unwrap();
}

async fn assert_has_only(store: &Store, words: &str) {
    let quoted = format!("\"{words}\"");
    assert_eq!(raws(&store.session("chat").unwrap().read().await.unwrap()), [&quoted]);
    for list in [store.list(), store.list().limit(5)] {
        let titles: Vec<_> = list.await.unwrap().items.into_iter().map(|item| item.title).collect();
        assert_eq!(titles, [Some(words.into())]);
    }
    let relationship = store.agent("").actor("ana").relationship().await.unwrap();
    assert_eq!(relationship.unwrap().raw(), quoted);
    let mut hits = store.search("said");
    assert_eq!([next(&mut hits).await.snippet, next(&mut hits).await.snippet], [words; 2]);
    assert_eq!(hits.try_next().await, Ok(None));
}

pub(super) async fn namespaces_of_any_name_keep_the_same_ids_apart(rig: &Rig) {
    let root = rig.open().await;
    let (said, space) = (|name| format!("said in <{name}>"), |name| root.namespace(name).unwrap());
    assert!(space("a").list().await.unwrap().items.is_empty());
    assert!(!space("a").session("chat").unwrap().delete().await.unwrap());
    assert_eq!(rig.bytes("format.json").await, None, "reading a namespace creates nothing");

    say(&root, "said in the root").await;
    join_all(NAMES.map(async |name| say(&space(name), &said(name)).await)).await;
    assert_eq!(root.namespaces().await.unwrap(), NAMES);

    assert!(root.remove_namespace("a").await.unwrap());
    assert_eq!(space("A").erase_actor("ana").await.unwrap().sessions, ["chat"]);
    for name in NAMES.into_iter().filter(|name| !name.eq_ignore_ascii_case("a")) {
        assert_has_only(&space(name), &said(name)).await;
    }
    assert_has_only(&root, "said in the root").await;

    fails(space("ab").namespace("deeper"), "InvalidArgument");
    fails(space("ab").remove_namespace("ab").await, "InvalidArgument");
    assert!(space("ab").namespaces().await.unwrap().is_empty());
    let read_only = Store::open_shared(rig.connect()).read_only().await.unwrap();
    fails(read_only.remove_namespace("ab").await, "ReadOnly");
    fails(
        read_only.namespace("new").unwrap().session("chat").unwrap().append(&1).await,
        "ReadOnly",
    );
}

pub(super) async fn a_namespace_has_large_writes_drafts_and_followers_of_its_own(rig: &Rig) {
    let (root, other) = (rig.open().await, rig.open().await.namespace("ana").unwrap());
    let [ana, bo] =
        ["ana", "bo"].map(|name| root.namespace(name).unwrap().session("chat").unwrap());
    let (mut records, mut lists) =
        (other.session("chat").unwrap().read().follow(), other.list().follow());
    assert!(next(&mut lists).await.items.is_empty());

    // Staged bytes are the namespace's first write.
    bo.append("bo's").attach(Attachment::new(noise(1_500_000))).await.unwrap();
    let drafts = [bo.start_draft().await.unwrap(), ana.start_draft().await.unwrap()];
    assert_eq!(root.session("chat").unwrap().draft().await, Ok(None));
    drafts[1].commit(["ana's"]).await.unwrap();
    assert_eq!(raws(&next(&mut records).await), ["\"ana's\""]);
    assert_eq!(next(&mut lists).await.items[0].records, 1);

    ana.append_all_raw(numbered(1..=13, 100_000)).await.unwrap();
    assert_eq!(ana.trim().records(12).await, Ok(2));
    assert_eq!(bo.fork("fork").await.unwrap().attachments().await.unwrap().len(), 1);
    assert_eq!(ids(&other.list().await.unwrap()), ["chat"]);

    for is_applied in [true, false] {
        let (id, lost) = (format!("lost-{is_applied}"), Box::pin(async {}));
        rig.lose_next_commit(is_applied, lost);
        other.session(&id).unwrap().append(&1).ts(at(4_000_000_000)).await.unwrap();
        assert_eq!(raws(&other.session(&id).unwrap().read().await.unwrap()), ["1"]);
    }
    assert_eq!(ids(&other.list().limit(2).await.unwrap()), ["lost-false", "lost-true"]);
}

pub(super) async fn a_removed_namespace_is_gone_and_its_handles_are_deleted(rig: &Rig) {
    let (root, ana) = (rig.open().await, rig.open().await.namespace("ana").unwrap());
    assert!(!root.remove_namespace("ana").await.unwrap());
    say(&ana, "said before").await;
    let chat = ana.session("chat").unwrap();
    chat.append(&1).await.unwrap();
    let (draft, mut follower) = (chat.start_draft().await.unwrap(), chat.read().follow());
    next(&mut follower).await;

    assert!(root.remove_namespace("ana").await.unwrap());
    assert!(
        root.namespaces().await.unwrap().is_empty() && rig.names("namespaces").await.is_empty()
    );
    fails(follower.try_next().await, "Deleted");
    for is_created_again in [false, true] {
        fails(chat.append(&2).await, "Deleted");
        fails(draft.commit([2]).await, "Deleted");
        fails(ana.session("new").unwrap().append(&2).await, "Deleted");
        fails(ana.agent("").actor("ana").set_relationship(&2).await, "Deleted");
        fails(ana.list().await, "Deleted");
        fails(ana.list().limit(1).await, "Deleted");
        if !is_created_again {
            assert!(root.namespaces().await.unwrap().is_empty());
            say(&root.namespace("ana").unwrap(), "said after").await;
        }
    }
    assert_has_only(&root.namespace("ana").unwrap(), "said after").await;
}

pub(super) async fn no_write_outlives_the_removal_of_its_namespace(rig: &Rig) {
    let root = rig.open().await;
    for id in ["chat", "new"] {
        say(&root.namespace("ana").unwrap(), "said").await;
        let removal = root.remove_namespace("ana");
        let late =
            rig.open_with_interloper(Box::pin(async { assert!(removal.await.unwrap()) })).await;
        fails(late.namespace("ana").unwrap().session(id).unwrap().append(&1).await, "Deleted");
        assert!(rig.names("namespaces").await.is_empty());
    }
}

pub(super) async fn the_roots_export_check_and_expiry_cover_its_namespaces(rig: &Rig) {
    let root = rig.open().await;
    let [ana, bo, empty] = ["Ana/1", "bo", "empty"].map(|name| root.namespace(name).unwrap());
    for (store, words) in [(&root, "said here"), (&ana, "said by Ana"), (&bo, "said by bo")] {
        say(store, words).await;
    }
    for store in [&root, &bo, &empty] {
        let brief = InfoChange::new().ttl(Duration::from_secs(1)).last_active(at(1));
        store.session("old").unwrap().update().info(brief).await.unwrap();
    }
    assert_eq!(root.remove_expired().await, Ok(3));

    let (archive, (copy, _)) = (text(root.export()).await, elsewhere().await);
    assert!(archive.starts_with(r#"{"archive":"logkeel","format":2,"sessions":3,"namespaces":3}"#));
    fails(take(copy.namespace("x").unwrap().import(), &archive).await, "InvalidArgument");
    fails(take(copy.import(), &archive.replace("Ana/1", "Eve")).await, "InvalidArchive");
    assert!(copy.namespaces().await.unwrap().is_empty());
    let imported = take(copy.import(), &archive).await.unwrap().sessions;
    let places: Vec<_> = imported.iter().map(|session| session.namespace.as_deref()).collect();
    assert_eq!(places, [None, Some("Ana/1"), Some("bo")]);
    assert_eq!(text(copy.export()).await, archive);
    assert_has_only(&copy.namespace("Ana/1").unwrap(), "said by Ana").await;

    // One namespace's archive is that of a plain store, which version 1.0 can import.
    let (own, (plain, _)) = (text(bo.export()).await, elsewhere().await);
    assert!(own.matches("\"format\":").eq(["\"format\":"]) && own.contains("\"format\":1"));
    take(plain.import(), &own).await.unwrap();
    assert_has_only(&plain, "said by bo").await;

    let info = "namespaces/bo/sessions/chat/info.json";
    rig.apply(blob(info, "?")).await;
    let damaged = checkups(&root).await.into_iter().filter(|checkup| !checkup.is_sound());
    let found: Vec<_> = damaged.map(|one| (one.namespace, one.session, one.unreadable)).collect();
    assert_eq!(found, [(Some("bo".into()), Some("chat".into()), [info.into()].into())]);
    assert!(checkups(&ana).await.iter().all(Checkup::is_sound));
}

pub(super) async fn a_namespace_outlives_damage_to_its_marker(rig: &Rig) {
    let root = rig.open().await;
    for name in ["ana", "Bo"] {
        say(&root.namespace(name).unwrap(), "said").await;
    }
    let folders = rig.names("namespaces").await;
    rig.apply(Write::Remove(key("namespaces/ana/namespace.json"))).await;
    rig.apply(blob(&format!("namespaces/{}/namespace.json", folders[1]), "?")).await;
    let unsound = async || checkups(&root).await.iter().filter(|one| !one.is_sound()).count();
    assert_eq!(unsound().await, 2);

    // Only the marker had the second name, so a backup must not pass for whole.
    assert_eq!(root.namespaces().await.unwrap(), ["ana"]);
    let (mut export, mut archive) = (root.export().stream(), Vec::new());
    let end = loop {
        match export.try_next().await {
            Ok(Some(chunk)) => archive.extend(chunk),
            end => break end,
        }
    };
    fails(end, "Unreadable");
    assert!(String::from_utf8(archive).unwrap().contains(r#"{"namespace":"ana"}"#));

    for name in ["ana", "Bo"] {
        let store = root.namespace(name).unwrap();
        assert_has_only(&store, "said").await;
        store.repair().await.unwrap();
    }
    assert_eq!((unsound().await, root.namespaces().await.unwrap().len()), (0, 2));
}

pub(super) async fn a_namespace_costs_what_it_holds(rig: &Rig) {
    let root = rig.open().await;
    let fill = async |store: &Store, count: u64, start: u64| {
        for n in 0..count {
            let chat = store.session(format!("s{n}")).unwrap();
            chat.append_all_raw(numbered([n], 1000)).ts(at(start + n)).await.unwrap();
        }
    };
    let ana = root.namespace("ana").unwrap();
    fill(&ana, 3, 1).await;
    fill(&root, 3, 1).await;
    let cost = async || {
        rig.take_cost();
        for store in [&ana, &root] {
            assert_eq!(ids(&store.list().limit(2).await.unwrap()), ["s2", "s1"]);
            assert_eq!(store.search("absent").try_next().await, Ok(None));
        }
        text(ana.export()).await;
        rig.take_cost()
    };
    let (alone, busy) = (cost().await, root.namespace("ana-2").unwrap());
    fill(&busy, 100, 10).await;
    assert_eq!(cost().await, alone);

    let folder = key("namespaces/ana-2/sessions");
    let wanted = Latest { folder, objects: &[], until: u64::MAX, count: 1 };
    let entries = rig.backend.latest_in_namespace(&wanted).await.unwrap();
    assert_eq!(ids(&busy.list().limit(1).await.unwrap()), ["s99"]);
    let has_index = entries.iter().all(|entry| entry.time.is_some());
    assert!(!has_index || rig.take_traffic() < 50_000);

    let chat = ana.session("s0").unwrap();
    chat.append(&0).await.unwrap();
    rig.take_cost();
    chat.append(&0).await.unwrap();
    rig.assert_cost("a later append", 1, 100);
}

pub(super) async fn the_first_namespace_raises_the_format_even_if_it_is_interrupted(rig: &Rig) {
    let (root, chat) = (rig.open().await, rig.chat().await);
    chat.append_all([1, 2]).ts(at(5)).await.unwrap();
    rig.add_to_log("{\"torn").await;
    root.session("emptied").unwrap().replace([0; 0]).ts(at(6)).await.unwrap();
    root.session("Titled").unwrap().update().info(InfoChange::new().title("t")).await.unwrap();
    let (log, version) = (rig.text(LOG).await, rig.version(LOG).await);
    let before = (root.list().await.unwrap(), text(root.export()).await);

    // Each round stops at the commit after the last round's, until none is left to stop at.
    let mut markers = Vec::new();
    loop {
        let first = rig.open().await.namespace("ana").unwrap().session("chat").unwrap();
        rig.fail_next_commit(Error::outcome_unknown("injected"));
        fails(first.append(&1).await, "OutcomeUnknown");
        assert_eq!(root.list().limit(9).await.unwrap(), before.0);
        if !root.namespaces().await.unwrap().is_empty() {
            break;
        }
        assert_eq!(text(root.export()).await, before.1);
        markers.push(rig.text("format.json").await);
    }
    assert_eq!(markers[..2], ["{\"logkeel\":2,\"migrating\":true}\n"; 2]);
    assert_eq!(markers[2..], ["{\"logkeel\":2}\n"]);

    // A running version 1.0 must find that the log has changed, and then the format in the info.
    assert!(rig.text(LOG).await == log && rig.version(LOG).await != version);
    chat.fork("fork").await.unwrap();
    root.session("new").unwrap().append(&1).await.unwrap();
    for folder in rig.names("sessions").await {
        assert!(rig.text(&format!("sessions/{folder}/info.json")).await.contains("\"format\":2"));
    }
    assert_eq!(chat.append(&3).await.unwrap().seq, 3);

    // This is the state after a namespace's folder was copied into a store of format 1.
    rig.apply(blob("format.json", "{\"logkeel\":1}\n")).await;
    say(&root.namespace("ana").unwrap(), "said").await;
    assert_eq!(rig.text("format.json").await, "{\"logkeel\":2}\n");
}
