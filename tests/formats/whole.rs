//! What it takes for a stored format to count as opened whole. `formats.test.js` has the same in a browser.

use std::path::{Path, PathBuf};

use logkeel::sync::{Device, Hub};
use logkeel::wire::Wire;
use logkeel::{Attachment, Page, Session, SessionInfo, Store};
use serde_json::{Value, json};

pub(crate) fn sample(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/formats").join(path)
}

fn json_sample(path: &str) -> Value {
    serde_json::from_slice(&std::fs::read(sample(path)).unwrap()).unwrap()
}

/// Reads all of the store, and then writes to it and migrates it.
pub(crate) fn assert_format_1_opens(location: impl AsRef<Path>, has_draft: bool) {
    let mut expected = json_sample("v1/expected.json");
    for session in expected["sessions"].as_array_mut().unwrap().iter_mut().filter(|_| !has_draft) {
        session["draft"] = Value::Null;
    }
    let store = logkeel::open(location).existing().wait().unwrap();
    assert_includes(&contents(&store), &expected, "");

    // A limit goes through the backend's index.
    let listed = store.list().wait().unwrap().items;
    assert_eq!(store.list().limit(2).wait().unwrap().items, listed[..2]);
    assert_finds_the_owner(&store);
    assert_goes_on(&store, has_draft);

    // The first namespace migrates the store to format 2.
    let (before, ana) = (contents(&store), store.namespace("ana").unwrap());
    ana.session("chat").unwrap().append("hi").wait().unwrap();
    assert_eq!(contents(&store), before);
    let listed = store.list().wait().unwrap().items;
    assert_eq!(store.list().limit(2).wait().unwrap().items, listed[..2]);
    assert_eq!(ana.list().limit(2).wait().unwrap().items.len(), 1);
    assert_is_sound(&store);
}

/// Reads the root and both namespaces. If the store has its sync state, it then syncs what they did while apart.
pub(crate) fn assert_format_2_opens(location: impl AsRef<Path>, has_sync_state: bool) {
    let expected = json_sample("v2/expected.json");
    let root = logkeel::open(location).existing().wait().unwrap();
    assert_eq!(root.namespaces().wait().unwrap(), ["hub", "phone"]);
    let [hub, phone] = ["hub", "phone"].map(|name| root.namespace(name).unwrap());
    for (name, store) in [("root", &root), ("hub", &hub), ("phone", &phone)] {
        assert_includes(&sessions_by_id(store), &expected[name], name);
        let listed = store.list().wait().unwrap().items;
        assert_eq!(store.list().limit(1).wait().unwrap().items, listed[..1]);
    }
    if has_sync_state {
        let (server, mut round) = (Hub::new(&hub), Device::new(&phone).round());
        while let Some(request) = round.next_request().wait().unwrap() {
            round.receive(server.answer(request).wait().unwrap().body);
        }
        let conflicts: Vec<_> = round.report().conflicts.iter().map(|one| one.kind).collect();
        assert_eq!(conflicts, ["records"]);
        for store in [&hub, &phone] {
            assert_includes(&sessions_by_id(store), &expected["synced"], "synced");
        }
    }
    let tree = root.session("tree").unwrap();
    for branch in tree.branches().wait().unwrap() {
        tree.switch_to(branch.id).wait().unwrap();
        assert_eq!(tree.read().wait().unwrap().cursor, branch.id);
    }
    assert_is_sound(&root);
}

fn assert_is_sound(store: &Store) {
    let mut checkups = store.check();
    while let Some(checkup) = checkups.try_next().wait().unwrap() {
        assert!(checkup.is_sound(), "{checkup:?}");
    }
}

/// Expiry gives a database its labels, and the next query fills them in.
fn assert_finds_the_owner(store: &Store) {
    for _ in 0..3 {
        let owned = store.list().actor("ann@example.com").wait().unwrap().items;
        assert_eq!(owned.iter().map(|info| &info.id).collect::<Vec<_>>(), ["chat", "fork"]);
        assert_eq!(store.remove_expired().wait(), Ok(0));
    }
}

fn assert_goes_on(store: &Store, has_draft: bool) {
    let chat = store.session("chat").unwrap();
    let retry = chat.append_raw(r#"{"type":"user_message","text":"hi"}"#).key("request-1");
    assert_eq!(retry.wait().unwrap().seq, 1);
    if has_draft {
        let draft = chat.resume_draft().wait().unwrap().unwrap();
        assert_eq!(draft.commit(["Hello"]).wait().unwrap().cursor.seq(), 7);
    }
    for (id, next) in [("emptied", 3), ("repaired", 5), ("replaced", 5), ("foreign", 4)] {
        assert_eq!(store.session(id).unwrap().append("more").wait().unwrap().seq, next, "{id}");
    }
}

fn contents(store: &Store) -> Value {
    let describe = |info: &SessionInfo| session(&store.session(&info.id).unwrap(), info);
    let actor = store.agent("baker").actor("ann@example.com");
    json!({
        "sessions": store.list().wait().unwrap().items.iter().map(describe).collect::<Vec<_>>(),
        "facts": value(&actor.facts().wait().unwrap()),
        "relationship": value(&actor.relationship().wait().unwrap()),
    })
}

fn sessions_by_id(store: &Store) -> Value {
    let mut infos = store.list().wait().unwrap().items;
    infos.sort_by(|a, b| a.id.cmp(&b.id));
    infos.iter().map(|info| session(&store.session(&info.id).unwrap(), info)).collect()
}

fn records(page: &Page) -> Value {
    let mut records: Value = serde_json::from_str(&page.records.to_wire_as(true)).unwrap();
    for record in records.as_array_mut().unwrap() {
        if let Some(long) = record["event"].as_str().filter(|text| text.len() > 1000) {
            record["event"] = Attachment::new(long).hash().into();
        }
    }
    records
}

fn session(session: &Session, info: &SessionInfo) -> Value {
    let branches = session.branches().wait().unwrap();
    let history = |id| records(&session.read().branch(id).wait().unwrap());
    let attachments = session.attachments().wait().unwrap();
    for stored in &attachments {
        assert_eq!(stored.bytes().wait().unwrap(), (0..=255).collect::<Vec<u8>>());
    }
    let draft = session.draft().wait().unwrap();
    json!({
        "info": value(info),
        "records": records(&session.read().wait().unwrap()),
        "branches": value(&branches),
        "histories": branches.iter().map(|branch| history(branch.id)).collect::<Value>(),
        "documents": value(&session.documents().wait().unwrap()),
        "attachments": value(&attachments),
        "draft": value(&draft),
    })
}

/// In the shape that the npm package gives.
fn value(result: &dyn Wire) -> Value {
    serde_json::from_str(&result.to_wire()).unwrap()
}

/// Later versions may add members.
fn assert_includes(found: &Value, expected: &Value, path: &str) {
    match (found, expected) {
        (Value::Object(_), Value::Object(members)) => {
            for (name, member) in members {
                assert_includes(&found[name], member, &format!("{path}/{name}"));
            }
        }
        (Value::Array(found), Value::Array(items)) if found.len() == items.len() => {
            for (index, (found, item)) in found.iter().zip(items).enumerate() {
                assert_includes(found, item, &format!("{path}/{index}"));
            }
        }
        _ => assert_eq!(found, expected, "at {path}"),
    }
}
