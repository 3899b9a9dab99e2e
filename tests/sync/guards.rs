//! What a hub and a device refuse.

use logkeel_core::limits::SYNC_MESSAGE_BYTES;
use logkeel_core::sync::{Device, Hub, Round};
use logkeel_core::{Attachment, DocumentChange, InfoChange};

use crate::rig::{Copy, in_step, json, run, run_through};

/// A hub and a device that have something of every kind to exchange, in both directions.
fn apart() -> [Copy; 2] {
    let [hub, phone, _] = in_step();
    for (copy, n) in [(&hub, 3), (&phone, 4)] {
        let update = copy.chat().rewind(1).append(&n).keep().attach(Attachment::new([n; 4]));
        let update = update.info(InfoChange::new().custom(&format!("c{n}"), &1).tags(["t"]));
        update.document(DocumentChange::put(&format!("d{n}"), &1).at_end()).wait().unwrap();
        let actor = copy.store.agent("").actor(&format!("a{n}"));
        actor.merge_facts([json(r#"{"id":"f"}"#)]).wait().unwrap();
        copy.store.erase_actor(&format!("gone{n}")).wait().unwrap();
    }
    [hub, phone]
}

/// The message with one byte changed, and a checksum that fits, as a faulty peer would send it.
fn altered(message: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = message[..message.len() - 4].to_vec();
    let at = random.usize("logkeel-sync 1\n".len()..bytes.len());
    bytes[at] = random.choice([0, 1, 0x7f, 0xff, bytes[at] ^ 1, b'"', b'/', b'\n']).unwrap();
    bytes.extend(crc32fast::hash(&bytes).to_be_bytes());
    bytes
}

#[track_caller]
fn assert_is_sound(copy: &Copy, seed: u64) {
    let mut checkups = copy.store.check();
    while let Some(checkup) = checkups.try_next().wait().unwrap() {
        assert!(checkup.is_sound(), "seed {seed}: {checkup:?}");
    }
}

#[test]
fn a_request_that_is_cut_altered_or_too_large_is_refused_and_changes_nothing() {
    let [hub, phone] = apart();
    let server = Hub::new(&hub.store);
    let refusal = |request: &[u8]| {
        let answer = server.answer(request).wait().unwrap();
        (answer.status, Round::http_error(answer.status, &answer.body).code())
    };
    run_through(Device::new(&phone.store).round(), |request| {
        let before = hub.objects();
        for at in 0..request.len() {
            let mut flipped = request.clone();
            flipped[at] ^= 4;
            assert_eq!([refusal(&request[..at]), refusal(&flipped)], [(400, "InvalidMessage"); 2]);
        }
        assert_eq!(refusal(&vec![0; SYNC_MESSAGE_BYTES + 1]), (413, "LimitExceeded"));
        assert!(hub.objects() == before);
        Ok(server.answer(request).wait()?.body)
    })
    .unwrap();
    assert_eq!(hub.histories(), phone.histories());
}

#[test]
fn no_faulty_message_makes_either_side_panic_or_store_damage() {
    for seed in 0..500 {
        let ([hub, phone], mut random) = (apart(), fastrand::Rng::with_seed(seed));
        let (server, mut countdown) = (Hub::new(&hub.store), random.i32(0..14));
        let mut carry = |message: Vec<u8>| {
            countdown -= 1;
            if countdown == -1 { altered(&message, &mut random) } else { message }
        };
        let ended = run_through(Device::new(&phone.store).round(), |request| {
            let before = hub.objects();
            let answer = server.answer(carry(request)).wait()?;
            if answer.status == 200 {
                return Ok(carry(answer.body));
            }
            assert!(answer.status < 500 && hub.objects() == before, "seed {seed}: {answer:?}");
            Err(Round::http_error(answer.status, &answer.body))
        });
        assert!(ended.is_ok() || countdown < 0, "seed {seed}: {ended:?}");
        assert_is_sound(&hub, seed);
        assert_is_sound(&phone, seed);
    }
}

#[test]
fn a_device_sends_nothing_to_another_account() {
    let (server, phone) = (Copy::new(), Copy::new());
    let [ana, ben] = ["ana", "ben"].map(|name| server.store.namespace(name).unwrap());
    phone.say(1);
    run(Device::new(&phone.store).round(), &Hub::new(&ana)).unwrap();
    for other in [Hub::new(&ben), Hub::new(&ana).account("ben")] {
        assert_eq!(
            run(Device::new(&phone.store).round(), &other).unwrap_err().code(),
            "WrongAccount"
        );
    }
    assert_eq!(server.store.namespaces().wait().unwrap(), ["ana"]);
    assert!(server.ids().is_empty(), "a request reaches only the store that it was given for");
}

#[test]
fn a_removed_namespace_refuses_sync_until_it_is_created_again() {
    let (server, phone) = (Copy::new(), Copy::new());
    let sync =
        || run(Device::new(&phone.store).round(), &Hub::new(&server.store.namespace("ana")?));
    phone.say(1);
    sync().unwrap();
    server.store.remove_namespace("ana").wait().unwrap();
    assert_eq!(sync().unwrap_err().code(), "Deleted");
    assert!(server.store.namespaces().wait().unwrap().is_empty());
    server.store.namespace("ana").unwrap().session("welcome").unwrap().append(&1).wait().unwrap();
    assert_eq!(sync().unwrap().sent, 1);
}

#[test]
fn an_answer_that_is_not_the_hubs_is_named_as_such() {
    let phone = Copy::new();
    let page = run_through(Device::new(&phone.store).round(), |_| Ok(b"<!doctype html>".into()))
        .unwrap_err();
    assert!(page.code() == "InvalidMessage" && page.to_string().contains("URL"), "{page}");
    let codes = [401, 404, 502].map(|status| Round::http_error(status, b"<html>").code());
    assert_eq!(codes, ["Unauthorized", "Unreachable", "Unreachable"]);
}
