//! Pages of the session list, which go by the backend's index if it has one.

use alloc::{format, string::String, vec::Vec};

use super::rig::{Rig, at, fails, ids, key, next, numbered};
use crate::backend::{Latest, Write};
use crate::op::List;
use crate::{DocumentChange, InfoChange, Json, SessionInfo, Store, Timestamp};

async fn pages(list: impl Fn() -> List, size: usize) -> Vec<SessionInfo> {
    let mut page = list().limit(size).await.unwrap();
    let mut all = Vec::new();
    loop {
        all.append(&mut page.items);
        let Some(after) = page.next else { return all };
        page = list().limit(size).after(after).await.unwrap();
    }
}

/// Each session's own info is the oracle for a list with no limit, and that list for its pages.
async fn assert_pages_agree(store: &Store) {
    let all = store.list().await.unwrap().items;
    assert_eq!(all.len(), 44);
    for item in all {
        assert_eq!(store.session(&item.id).unwrap().info().await, Ok(Some(item)));
    }
    let lists: [fn(&Store) -> List; 5] = [
        Store::list,
        |store| store.list().actor("odd"),
        |store| store.list().team("odd"),
        |store| store.list().with_document("note"),
        |store| store.list().active_after(at(50)).active_before(at(4_000_000_000)),
    ];
    for list in lists {
        let all = list(store).await.unwrap().items;
        assert!(!all.is_empty());
        for size in [1, 7] {
            assert!(pages(|| list(store), size).await == all, "pages of {size}");
        }
    }
}

pub(super) async fn pages_of_the_list_follow_every_kind_of_write(rig: &Rig) {
    let root = rig.open().await;
    for store in [root.clone(), root.namespace("sessions").unwrap()] {
        write_in_every_way(&store).await;
        assert_pages_agree(&store).await;
    }
    assert_pages_agree(&root).await;
}

async fn write_in_every_way(store: &Store) {
    for n in 0..44_u64 {
        let (chat, early, late) =
            (store.session(format!("s{n}")).unwrap(), n * 7 % 23, 4_000_000_000 + n % 3);
        let half = ["even", "odd"][usize::from(n % 2 == 1)];
        chat.update().info(InfoChange::new().team(half).agent("baker").actor(half)).await.unwrap();
        if n % 11 == 0 {
            continue;
        }
        let first = chat.append_all([1, 2]).ts(at(early)).await.unwrap().cursor;
        chat.append(&3).ts(at(50 + early)).await.unwrap();
        let note = DocumentChange::put("note", &n);
        match n % 11 {
            1 => drop(chat.append(&4).ts(at(late)).await.unwrap()),
            2 => drop(chat.rewind(first).await.unwrap()),
            3 => drop(chat.rewind(1).await.unwrap()),
            4 => drop(chat.rewind(0).await.unwrap()),
            5 => drop(chat.replace([] as [Json; 0]).await.unwrap()),
            6 => drop(chat.update().document(note).ts(at(100 + early)).await.unwrap()),
            7 => drop(chat.fork(format!("fork{n}")).at(first).await.unwrap()),
            8 => drop(chat.delete().await.unwrap()),
            9 => {
                chat.update().document(note).ts(at(late)).await.unwrap();
                chat.append(&4).await.unwrap();
            }
            // More than stays in memory, so that the trim ends in a rename.
            _ if n == 10 => {
                chat.append_all_raw(numbered(1..=12, 100_000)).ts(at(30)).await.unwrap();
                chat.trim().records(13).await.unwrap();
            }
            _ => drop(chat.append(&4).ts(at(0)).await.unwrap()),
        }
    }
}

pub(super) async fn the_list_filters_by_custom_parent_and_activity(rig: &Rig) {
    let (store, json) = (rig.open().await, |text| Json::from_raw(text).unwrap());
    for (time, id, custom) in [
        (1, "a", r#"{"custom":{"plan":"pr\u006f","n":1.0,"place":{"x":1,"y":[2]}}}"#),
        (2, "b", r#"{"custom":{"plan":"free","n":10,"place":{"x":1}}}"#),
        (3, "c", r#"{"custom":{"n":"1"}}"#),
    ] {
        let update = store.session(id).unwrap().update().append(&0).ts(at(time));
        update.info(InfoChange::from_json(&json(custom))).await.unwrap();
    }
    rig.chat().await.append(&0).ts(Timestamp::from_millis(2500)).await.unwrap();
    rig.apply(Write::Remove(key("sessions/chat/info.json"))).await;
    let listed = async |list: List| ids(&list.await.unwrap()).concat();
    assert_eq!(listed(store.list().custom("plan", "pro")).await, "a");
    assert_eq!(listed(store.list().custom("n", &1)).await, "a");
    assert_eq!(listed(store.list().custom("plan", &())).await, "c");
    assert_eq!(
        listed(store.list().custom_members(&json(r#"{"place":{"y":[2],"x":1}}"#))).await,
        "a"
    );
    assert_eq!(listed(store.list().custom_members(&json(r#"{"n":10,"plan":"pro"}"#))).await, "");
    fails(store.list().custom_members(&json("[]")).await, "InvalidArgument");

    assert_eq!(listed(store.list().active_after(at(2))).await, "cchatb");
    assert_eq!(listed(store.list().active_before(at(2))).await, "ba");
    assert_eq!(listed(store.list().active_after(at(2)).active_before(at(2)).limit(5)).await, "b");

    store.session("a").unwrap().fork("child").await.unwrap().fork("grandchild").await.unwrap();
    assert_eq!(listed(store.list().parent("a")).await, "child");
}

pub(super) async fn a_page_of_the_list_reads_few_sessions_if_there_is_an_index(rig: &Rig) {
    let store = rig.open().await;
    for n in 0..100 {
        let chat = store.session(format!("s{n}")).unwrap();
        chat.append_all_raw(numbered([n], 1000)).ts(at(n + 1)).await.unwrap();
    }
    let everything = rig.take_traffic();
    let first = store.list().limit(3).await.unwrap();
    let second = store.list().limit(3).after(first.next.clone().unwrap()).await.unwrap();
    assert_eq!([ids(&first), ids(&second)], [["s99", "s98", "s97"], ["s96", "s95", "s94"]]);

    let wanted = Latest { folder: key("sessions"), objects: &[], until: u64::MAX, count: 1 };
    let has_index =
        rig.backend.latest(&wanted).await.unwrap().iter().all(|entry| entry.time.is_some());
    assert!(!has_index || rig.take_traffic() < everything / 2);
}

pub(super) async fn a_live_page_is_filled_up_again(rig: &Rig) {
    let store = rig.open().await;
    let name = |n: u64| format!("s{n}");
    for n in 1..=24 {
        store.session(name(n)).unwrap().append(&n).ts(at(n)).await.unwrap();
    }
    let mut live = rig.open().await.list().limit(2).follow();
    for n in (3..=24).rev() {
        let expected: [String; 2] = [name(n), name(n - 1)];
        assert_eq!(ids(&next(&mut live).await), expected);
        let chat = store.session(name(n)).unwrap();
        if n % 2 == 0 {
            chat.delete().await.unwrap();
        } else {
            chat.append(&0).ts(at(0)).await.unwrap();
        }
    }
}

pub(super) async fn a_later_live_page_is_filled_up_when_a_session_rises(rig: &Rig) {
    let store = rig.open().await;
    let name = |n: u64| format!("s{n}");
    for n in 1..=24 {
        store.session(name(n)).unwrap().append(&n).ts(at(n)).await.unwrap();
    }
    let after = store.list().limit(1).await.unwrap().next.unwrap();
    let mut live = rig.open().await.list().limit(1).after(after).follow();
    for n in (2..=23).rev() {
        let page = next(&mut live).await;
        assert_eq!((ids(&page), page.next.is_some()), ([&*name(n)].into(), true));
        store.session(name(n)).unwrap().append(&0).ts(at(100)).await.unwrap();
    }
}
