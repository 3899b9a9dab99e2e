//! What becomes of info, documents, attachments and facts.

use logkeel_core::sync::{Device, Hub};
use logkeel_core::{Attachment, DocumentChange, InfoChange};

use crate::rig::{Copy, in_step, json, run, settle};

fn change(copy: &Copy, info: InfoChange) {
    copy.chat().update().info(info).wait().unwrap();
}

fn put(copy: &Copy, name: &str, value: &str) {
    copy.chat().update().document(DocumentChange::put(name, &json(value))).wait().unwrap();
}

#[test]
fn changes_to_different_things_both_hold_and_so_do_removals() {
    let [hub, phone, laptop] = in_step();
    change(&phone, InfoChange::new().tags(["a", "b"]).team("t"));
    put(&phone, "old", "1");
    settle(&hub, [&phone, &laptop]);

    change(&phone, InfoChange::new().title("bread").tags(["a", "b", "c"]).custom("x", &1));
    change(&laptop, InfoChange::new().actor("ana").team(None).tags(["b"]).custom("y", &2));
    phone.chat().update().document(DocumentChange::remove("old")).wait().unwrap();
    put(&laptop, "new", "2");
    for (copy, fact) in [(&phone, r#"{"id":"p"}"#), (&laptop, r#"{"id":"l"}"#)] {
        copy.store.agent("").actor("ana").merge_facts([json(fact)]).wait().unwrap();
        assert_eq!(copy.sync(&hub).conflicts, []);
    }
    phone.sync(&hub);
    for copy in [&hub, &phone, &laptop] {
        let info = copy.chat().info().wait().unwrap().unwrap();
        assert_eq!(
            [info.title, info.actor, info.team],
            [Some("bread".into()), Some("ana".into()), None]
        );
        assert_eq!(info.tags, ["b", "c"]);
        let custom: serde_json::Value = serde_json::from_str(info.custom.raw()).unwrap();
        assert_eq!(custom, serde_json::json!({"x": 1, "y": 2}));
        assert_eq!([copy.document("old"), copy.document("new")], [None, Some("2".into())]);
        assert_eq!(copy.store.agent("").actor("ana").facts().wait().unwrap().len(), 2);
    }
}

#[test]
fn of_two_changes_to_one_thing_the_hubs_holds_and_the_other_is_reported() {
    let [hub, phone, laptop] = in_step();
    for (copy, value) in [(&phone, "1"), (&laptop, "2")] {
        change(copy, InfoChange::new().title(value));
        put(copy, "plan", value);
    }
    phone.sync(&hub);
    let conflicts = laptop.sync(&hub).conflicts;
    let lost: Vec<_> = conflicts
        .iter()
        .map(|lost| (lost.kind, &*lost.name, lost.value.as_ref().unwrap().raw()))
        .collect();
    assert_eq!(lost, [("document", "plan", "2"), ("info", "title", "\"2\"")]);
    settle(&hub, [&laptop, &phone]);
    for copy in [&hub, &phone, &laptop] {
        assert_eq!(copy.chat().info().wait().unwrap().unwrap().title.unwrap(), "1");
        assert_eq!(copy.document("plan").unwrap(), "1");
        assert_eq!(copy.document(conflicts[0].copy.as_ref().unwrap()).unwrap(), "2");
    }
}

#[test]
fn a_hub_with_an_older_value_gets_the_newer_one_again() {
    let ([hub, phone, _], backup) = (in_step(), Copy::new());
    put(&phone, "plan", "1");
    phone.sync(&hub);
    phone.sync(&backup);
    put(&phone, "plan", "2");
    phone.sync(&hub);
    assert_eq!(phone.sync(&backup).conflicts, []);
    assert_eq!([phone.document("plan").unwrap(), backup.document("plan").unwrap()], ["2"; 2]);
}

#[test]
fn a_detach_yields_to_records_added_meanwhile() {
    let ([hub, phone, laptop], image) = (in_step(), Attachment::new([7; 9]));
    phone.chat().update().attach(Attachment::new([7; 9])).wait().unwrap();
    settle(&hub, [&phone, &laptop]);
    for is_used in [true, false] {
        phone.chat().update().detach(image.hash()).wait().unwrap();
        if is_used {
            laptop.say(3);
        }
        settle(&hub, [&phone, &laptop]);
        for copy in [&hub, &phone, &laptop] {
            assert_eq!(copy.chat().attachments().wait().unwrap().len(), usize::from(is_used));
        }
    }
}

#[test]
fn secrets_travel_only_if_both_sides_ask() {
    let [hub, phone, laptop] = in_step();
    put(&phone, "spawn", r#"{"v":1,"env":{"KEY":"hunter2"}}"#);
    put(&laptop, "spawn", r#"{"v":2,"env":{"KEY":"swordfish"}}"#);
    settle(&hub, [&phone, &laptop]);
    assert_eq!(laptop.document("spawn").unwrap(), r#"{"v":1,"env":{"KEY":"swordfish"}}"#);
    assert!(!hub.mentions("hunter2") && !hub.mentions("swordfish") && !phone.mentions("swordfish"));

    let asking = Device::new(&phone.store).secrets();
    assert_eq!(run(asking.round(), &Hub::new(&hub.store)).unwrap_err().code(), "InvalidArgument");
    run(asking.round(), &Hub::new(&hub.store).secrets()).unwrap();
    laptop.sync(&hub);
    assert!(hub.mentions("hunter2") && !laptop.mentions("hunter2"));
}
