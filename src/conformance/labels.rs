//! Finding one actor's sessions, or those that have expired, by the backend's labels if it has any.

use alloc::{format, string::String, vec::Vec};
use core::time::Duration;

use super::rig::{Rig, at, blob, ids};
use crate::{InfoChange, Store};

const YEAR: Duration = Duration::from_hours(365 * 24);

async fn give(store: &Store, id: &str, change: InfoChange) {
    store.session(id).unwrap().update().info(change.agent("baker")).await.unwrap();
}

async fn owned(store: &Store, actor: &str) -> String {
    let all = store.list().actor(actor).await.unwrap();
    let first = store.list().actor(actor).limit(1).await.unwrap();
    assert_eq!(ids(&first), ids(&all)[..all.items.len().min(1)]);
    let mut ids = ids(&all);
    ids.sort_unstable();
    ids.join(" ")
}

pub(super) async fn an_actors_sessions_are_found_however_they_became_theirs(rig: &Rig) {
    let root = rig.open().await;
    for (store, folder) in [(root.clone(), ""), (root.namespace("n").unwrap(), "namespaces/n/")] {
        for (id, actor) in
            [("own", "ana"), ("given", "bo"), ("lost", "ana"), ("edited", "bo"), ("staged-0", "bo")]
        {
            give(&store, id, InfoChange::new().actor(actor)).await;
        }
        assert_eq!(owned(&store, "ana").await, "lost own");
        store.session("own").unwrap().append(&1).ts(at(4_000_000_000)).await.unwrap();
        store.session("own").unwrap().fork("fork").await.unwrap();
        give(&store, "given", InfoChange::new().actor("ana")).await;
        give(&store, "lost", InfoChange::new().actor("bo")).await;
        // This write brings no labels, as none of version 1.0 does.
        let info = format!("{folder}sessions/edited/info.json");
        rig.apply(blob(&info, rig.text(&info).await.replace("\"bo\"", "\"ana\""))).await;

        for _ in 0..2 {
            assert_eq!(owned(&store, "ana").await, "edited fork given own");
            assert_eq!(owned(&store, "bo").await, "lost staged-0");
        }
        let erased = store.agent("baker").actor("ana").erase().await.unwrap();
        assert_eq!(erased.sessions, ["edited", "fork", "given", "own"]);
        assert_eq!(owned(&store, "ana").await, "");
    }
}

pub(super) async fn filters_cost_what_they_find_if_there_are_labels(rig: &Rig) {
    let (store, mut costs) = (rig.open().await, Vec::new());
    for others in [0..2, 2..80] {
        for n in others {
            give(&store, &format!("s{n}"), InfoChange::new().actor(&*format!("user{n}")).ttl(YEAR))
                .await;
        }
        give(&store, "own", InfoChange::new().actor("ana")).await;
        rig.take_cost();
        assert_eq!(owned(&store, "ana").await, "own");
        assert_eq!(store.remove_expired().await, Ok(0));
        assert_eq!(store.agent("baker").actor("ana").erase().await.unwrap().sessions, ["own"]);
        costs.push(rig.take_cost());
    }
    let ((few_calls, few_bytes), (calls, bytes)) = (costs[0], costs[1]);
    let is_flat = calls <= few_calls && bytes <= few_bytes + 64;
    assert!(is_flat || !rig.has_labels(), "{costs:?} calls and bytes");
}
