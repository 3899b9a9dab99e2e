//! What becomes of records and sessions.

use std::time::Duration;

use logkeel_core::backend::Memory;
use logkeel_core::op::Update;
use logkeel_core::sync::{Device, Hub};
use logkeel_core::{Attachment, InfoChange, Timestamp};

use crate::rig::{Copy, in_step, run, settle};

#[track_caller]
fn assert_all_have(copies: [&Copy; 3], histories: &[&str]) {
    settle(copies[0], [copies[1], copies[2]]);
    for copy in copies {
        assert_eq!(copy.histories(), histories);
    }
}

#[test]
fn a_regenerate_and_a_switch_travel() {
    let [hub, phone, laptop] = in_step();
    phone.chat().rewind(1).append(&3).keep().wait().unwrap();
    assert_all_have([&hub, &phone, &laptop], &["13", "12"]);
    let first = laptop.chat().branches().wait().unwrap()[0].id;
    laptop.chat().switch_to(first).wait().unwrap();
    assert_all_have([&hub, &phone, &laptop], &["12", "13"]);
    let second = hub.chat().branches().wait().unwrap()[0].id;
    hub.chat().remove_branch(second).wait().unwrap();
    assert_all_have([&hub, &phone, &laptop], &["12"]);
}

#[test]
fn rewound_records_stay_away_unless_another_record_needs_them() {
    let [hub, phone, laptop] = in_step();
    phone.chat().rewind(1).append(&3).wait().unwrap();
    assert_all_have([&hub, &phone, &laptop], &["13"]);
    phone.chat().rewind(1).append(&4).wait().unwrap();
    laptop.say(5);
    assert_all_have([&hub, &phone, &laptop], &["14", "135"]);
}

#[test]
fn records_that_two_devices_removed_and_put_back_stay() {
    let [hub, phone, laptop] = in_step();
    phone.chat().rewind(1).append(&3).keep().wait().unwrap();
    settle(&hub, [&phone, &laptop]);
    let backup = phone.export();
    for device in [&phone, &laptop] {
        device.restore(backup.clone());
    }
    assert_all_have([&hub, &phone, &laptop], &["13", "12"]);

    let ts = phone.chat().read().wait().unwrap().records.iter().next_back().unwrap().ts;
    for device in [&phone, &laptop] {
        device.chat().rewind(1).wait().unwrap();
        device.chat().append(&3).ts(ts).wait().unwrap();
    }
    assert_all_have([&hub, &phone, &laptop], &["13", "12"]);
}

#[test]
fn a_rewind_to_a_record_that_a_branch_has_too_does_not_remove_that_record() {
    let [hub, phone, _] = in_step();
    let ts = phone.chat().read().wait().unwrap().records.iter().next_back().unwrap().ts;
    phone.chat().rewind(1).append(&2).ts(ts).keep().wait().unwrap();
    phone.say(3);
    phone.chat().rewind(2).wait().unwrap();
    // After this the phone can't send the record again.
    phone.edit_log("chat", "\"event\":1", "\"event\":9");
    phone.chat().repair().wait().unwrap();
    phone.sync(&hub);
    assert!(hub.histories().contains(&"12".into()), "{:?}", hub.histories());
}

#[test]
fn an_import_that_brings_back_a_trimmed_record_is_followed() {
    let [hub, phone, laptop] = in_step();
    phone.chat().replace([3]).keep().wait().unwrap();
    let backup = phone.export();
    phone.say(4);
    phone.chat().trim().records(1).wait().unwrap();
    let first = phone.chat().branches().wait().unwrap()[0].id;
    phone.chat().switch_to(first).wait().unwrap();
    assert_all_have([&hub, &phone, &laptop], &["12", "4"]);
    phone.restore(backup);
    assert_all_have([&hub, &phone, &laptop], &["3", "12"]);
}

#[test]
fn a_session_with_many_branches_and_attachments_arrives_whole() {
    let (hub, phone, laptop) = (Copy::new(), Copy::new(), Copy::new());
    let attachments = (0..1100_u32).map(|n| Attachment::new(n.to_be_bytes()));
    attachments.fold(phone.chat().update(), Update::attach).wait().unwrap();
    for turn in 0..300 {
        let asked = phone.say(turn);
        phone.say(0);
        phone.chat().rewind(asked).append(&1).keep().wait().unwrap();
    }
    for device in [&phone, &laptop] {
        assert_eq!(device.sync(&hub).deferred, [""; 0]);
    }
    let counts = [
        laptop.chat().attachments().wait().unwrap().len(),
        laptop.chat().branches().wait().unwrap().len(),
    ];
    assert_eq!(counts, [1100, 300]);
}

#[test]
fn the_later_of_two_trims_holds() {
    let [hub, phone, laptop] = in_step();
    phone.say(3);
    settle(&hub, [&phone, &laptop]);
    phone.chat().trim().records(1).wait().unwrap();
    laptop.chat().trim().records(2).wait().unwrap();
    laptop.say(4);
    assert_all_have([&hub, &phone, &laptop], &["34"]);
}

#[test]
fn a_deletion_yields_only_to_records_that_the_deleter_never_saw() {
    let [hub, phone, laptop] = in_step();
    phone.chat().delete().wait().unwrap();
    laptop.say(3);
    assert_all_have([&hub, &phone, &laptop], &["123"]);
    phone.chat().delete().wait().unwrap();
    settle(&hub, [&phone, &laptop]);
    for copy in [&hub, &phone, &laptop] {
        assert!(copy.ids().is_empty() && !copy.mentions("chat"));
    }
}

#[test]
fn an_emptied_hub_is_filled_again_and_removes_nothing() {
    let [_, phone, laptop] = in_step();
    phone.chat().rewind(1).append(&3).wait().unwrap();
    assert_all_have([&Copy::new(), &laptop, &phone], &["13"]);
}

#[test]
fn sessions_of_one_id_and_different_owners_are_left_apart() {
    let (hub, phone) = (Copy::new(), Copy::new());
    hub.chat().update().append(&1).info(InfoChange::new().actor("ana")).wait().unwrap();
    phone.chat().update().append(&2).info(InfoChange::new().actor("ben")).wait().unwrap();
    let report = run(Device::new(&phone.store).round(), &Hub::new(&hub.store)).unwrap();
    assert_eq!(report.problems[0].session.as_deref(), Some("chat"));
    assert_eq!([hub.histories(), phone.histories()], [["1"], ["2"]]);
}

#[test]
fn an_erasure_takes_what_was_never_sent_and_spares_what_came_after_it() {
    let [hub, phone, laptop] = in_step();
    let own = |copy: &Copy, id| {
        let update = copy.store.session(id).unwrap().update().append(id);
        update.info(InfoChange::new().actor("marguerite")).wait().unwrap();
    };
    own(&phone, "synced");
    settle(&hub, [&phone, &laptop]);
    own(&laptop, "unsent");
    phone.store.erase_actor("marguerite").wait().unwrap();
    settle(&hub, [&phone, &laptop]);
    for copy in [&hub, &phone, &laptop] {
        assert!(!["marguerite", "synced", "unsent"].iter().any(|text| copy.mentions(text)));
    }
    own(&laptop, "later");
    settle(&hub, [&laptop, &phone]);
    assert!(phone.ids().contains(&"later".into()));
}

#[test]
fn damage_holds_up_no_other_session_and_after_a_repair_the_records_return() {
    let [hub, phone, _] = in_step();
    phone.say(3);
    phone.sync(&hub);
    phone.say(4);
    phone.edit_log("chat", "\"event\":4", "\"event\":9");
    phone.store.session("other").unwrap().append(&1).wait().unwrap();
    let report = run(Device::new(&phone.store).round(), &Hub::new(&hub.store)).unwrap();
    assert_eq!((report.problems[0].error.code(), report.sent), ("Unreadable", 1));
    assert_eq!(hub.histories(), ["123"]);

    phone.edit_log("chat", "\"event\":9", "\"event\":4");
    phone.sync(&hub);
    phone.edit_log("chat", "\"event\":2", "\"event\":9");
    phone.chat().repair().wait().unwrap();
    assert_eq!(phone.histories(), ["134"]);
    phone.sync(&hub);
    assert_eq!([&phone.histories()[0], &hub.histories()[0]], ["1234"; 2]);
}

#[test]
fn an_accepted_edit_removes_the_old_lines_everywhere() {
    let [hub, phone, laptop] = in_step();
    phone.edit_log("chat", "\"event\":2", "\"event\":9");
    phone.chat().repair().accept(2).wait().unwrap();
    assert_all_have([&hub, &phone, &laptop], &["19"]);
}

#[test]
fn a_log_with_a_running_draft_is_moved_later() {
    let [hub, phone, _] = in_step();
    let draft = phone.chat().start_draft().wait().unwrap();
    hub.say(3);
    assert_eq!(phone.sync(&hub).deferred, ["chat"]);
    draft.commit([4]).wait().unwrap();
    phone.sync(&hub);
    assert_eq!([phone.histories(), hub.histories()], [["123", "124"]; 2]);
}

#[test]
fn only_the_hub_expires_a_synced_session() {
    let [hub, phone] =
        [(); 2].map(|()| Copy::on(Memory::with_clock(|| Timestamp::from_millis(9_000_000))));
    let idle = InfoChange::new().ttl(Duration::from_secs(1)).last_active(Timestamp::from_millis(1));
    phone.chat().update().append(&1).ts(Timestamp::from_millis(1)).info(idle).wait().unwrap();
    phone.sync(&hub);
    assert_eq!(phone.store.remove_expired().wait(), Ok(0));
    assert_eq!(hub.store.remove_expired().wait(), Ok(1));
    phone.sync(&hub);
    assert_eq!([hub.ids().len(), phone.ids().len()], [0, 0]);
}

#[test]
fn a_device_may_take_only_some_sessions_and_the_rest_stay_on_the_hub() {
    let (hub, phone, watch) = (Copy::new(), Copy::new(), Copy::new());
    for (id, millis) in [("old", 1000), ("new", 3000), ("middle", 2000)] {
        let ts = Timestamp::from_millis(millis);
        hub.store.session(id).unwrap().append(&1).ts(ts).wait().unwrap();
    }
    for _ in 0..2 {
        run(Device::new(&phone.store).newest(2).round(), &Hub::new(&hub.store)).unwrap();
        run(Device::new(&watch.store).sessions(["old"]).round(), &Hub::new(&hub.store)).unwrap();
    }
    assert_eq!([phone.ids(), watch.ids()], [vec!["new", "middle"], vec!["old"]]);
    phone.sync(&hub);
    assert_eq!([phone.ids(), hub.ids()], [["new", "middle", "old"]; 2]);
}

#[test]
fn a_first_round_leaves_nothing_for_the_next() {
    let (hub, phone, laptop) = (Copy::new(), Copy::new(), Copy::new());
    phone.say(1);
    for device in [&phone, &laptop] {
        assert_eq!([device.sync(&hub).total, device.sync(&hub).total], [1, 0]);
    }
}

#[test]
fn a_dry_run_counts_and_changes_neither_store() {
    let (hub, phone) = (Copy::new(), Copy::new());
    phone.say(1);
    hub.store.session("other").unwrap().append(&1).wait().unwrap();
    let before = [hub.objects(), phone.objects()];
    let report = run(Device::new(&phone.store).dry_run().round(), &Hub::new(&hub.store)).unwrap();
    assert_eq!((report.sent, report.received), (1, 1));
    assert_eq!([hub.objects(), phone.objects()], before);
}
