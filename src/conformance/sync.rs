//! Sync, with the storage under test as the hub and as a device. The rules of merging don't depend on the
//! backend, and are tested in `tests/sync/`.

use alloc::{string::String, vec::Vec};

use super::archive::elsewhere;
use super::branches::outline;
use super::rig::{Rig, cursors, next, noise, numbered, raws};
use crate::sync::{Device, Hub, Report, Round};
use crate::{Attachment, DocumentChange, InfoChange, Json, Store};

/// Runs a round, and gives its report and the size of each request with its answer.
async fn exchange(mut round: Round, hub: &Store) -> (Report, Vec<usize>) {
    let mut sizes = Vec::new();
    while let Some(request) = round.next_request().await.unwrap() {
        let sent = request.len();
        let answer = Hub::new(hub).answer(request).await.unwrap();
        assert_eq!((answer.status, &*answer.failures), (200, &[][..]));
        sizes.push(sent + answer.body.len());
        round.receive(answer.body);
    }
    assert_eq!(round.report().problems, []);
    (round.report(), sizes)
}

async fn sync(device: &Store, hub: &Store) -> Report {
    exchange(Device::new(device).round(), hub).await.0
}

pub(super) async fn everything_travels_to_a_hub_and_on_to_a_device(rig: &Rig) {
    let (hub, (phone, chat), laptop) = (rig.open().await, elsewhere().await, rig.open().await);
    let laptop = laptop.namespace("laptop").unwrap();
    // The log and the attachment are each larger than a message.
    let (image, fact) = (noise(4_500_000), Json::from_raw(r#"{"id":"a"}"#).unwrap());
    let update = chat.update().append_all(numbered(1..=5, 1_000_000));
    let update = update.info(InfoChange::new().title("bread").actor("ana"));
    let update =
        update.document(DocumentChange::put("plan", &1)).attach(Attachment::new(image.clone()));
    let asked = update.await.unwrap().cursor;
    chat.append("rye").await.unwrap();
    chat.rewind(asked).append("spelt").keep().await.unwrap();
    phone.agent("").actor("ana").merge_facts([&fact]).await.unwrap();

    let (sent, received) = (sync(&phone, &hub).await, sync(&laptop, &hub).await);
    assert_eq!((sent.sent, sent.records_sent, sent.received), (2, 7, 0));
    assert_eq!((received.received, received.records_received, received.sent), (2, 7, 0));
    for store in [&hub, &laptop] {
        let copy = store.session("chat").unwrap();
        assert_eq!(cursors(&copy.read().await.unwrap()), cursors(&chat.read().await.unwrap()));
        assert_eq!(copy.branches().await, chat.branches().await);
        assert_eq!(copy.info().await.unwrap().unwrap().title.as_deref(), Some("bread"));
        assert_eq!(copy.document("plan").await.unwrap().unwrap().value.text, "1");
        assert!(copy.attachments().await.unwrap()[0].bytes().await.unwrap() == image);
        assert_eq!(store.agent("").actor("ana").facts().await.unwrap().len(), 1);
        assert!(copy.check().await.unwrap().is_sound());
    }

    assert_eq!(laptop.erase_actor("ana").await.unwrap().sessions, ["chat"]);
    chat.append("never sent").await.unwrap();
    for device in [&laptop, &phone] {
        assert_eq!(sync(device, &hub).await.erasures, 1);
    }
    for store in [&hub, &phone, &laptop] {
        assert_eq!(store.list().await.unwrap().items, []);
        assert_eq!(store.agent("").actor("ana").facts().await.unwrap().len(), 0);
    }
    assert_eq!(rig.names("sessions/chat").await, [""; 0]);
}

pub(super) async fn copies_that_parted_both_keep_both_histories(rig: &Rig) {
    let (device, chat, (hub, theirs)) = (rig.open().await, rig.chat().await, elsewhere().await);
    let asked = chat.append("asked").await.unwrap().cursor;
    sync(&device, &hub).await;
    let ours = chat.append("here").await.unwrap().cursor;
    theirs.append("there").await.unwrap();

    assert_eq!(sync(&device, &hub).await.conflicts[0].branch, Some(ours));
    for session in [&chat, &theirs] {
        assert_eq!(raws(&session.read().await.unwrap()), ["\"asked\"", "\"there\""]);
        assert_eq!(outline(session).await, [(ours, asked, 1)]);
    }
    chat.delete().await.unwrap();
    sync(&device, &hub).await;
    assert_eq!(hub.list().await.unwrap().items, []);
}

pub(super) async fn a_round_costs_what_has_changed(rig: &Rig) {
    let (hub, device) = (rig.open().await, rig.open().await.namespace("device").unwrap());
    let chat = device.session("chat").unwrap();
    chat.append_all_raw(numbered(1..=3000, 1000)).await.unwrap();
    for id in ["a", "b", "c"] {
        device.session(id).unwrap().append(&1).await.unwrap();
    }
    sync(&device, &hub).await;
    let round = async || {
        rig.take_traffic();
        let (_, sizes) = exchange(Device::new(&device).round(), &hub).await;
        (sizes.len(), sizes.iter().sum::<usize>(), rig.take_traffic())
    };
    // On files, objects share generations, so the first round's writes may have changed others' versions.
    round().await;

    let (requests, sent, read) = round().await;
    assert!(requests == 1 && sent < 2000 && read < 2000, "{requests} {sent} {read}");
    for writer in [chat, hub.session("chat").unwrap()] {
        writer.append("new").await.unwrap();
        let (requests, sent, read) = round().await;
        assert!(requests == 2 && sent < 2000 && read < 200_000, "{requests} {sent} {read}");
    }
}

pub(super) async fn a_device_hears_of_a_write_by_another_connection_to_the_hub(rig: &Rig) {
    let (hub, (store, chat)) = (rig.open().await, elsewhere().await);
    let device = Device::new(&store);
    exchange(device.round(), &hub).await;
    let request = device.watch_request().await.unwrap();
    let mut news = Hub::new(&hub).answer(request).await.unwrap().take_news().unwrap();
    assert!(device.hear(&next(&mut news).await), "it may have missed something before it watched");
    exchange(device.catch_up(), &hub).await;

    rig.chat().await.append("news").await.unwrap();
    let mut heard = Vec::<String>::new();
    while heard.is_empty() {
        if device.hear(&next(&mut news).await) {
            exchange(device.catch_up(), &hub).await;
            heard.extend(raws(&chat.read().await.unwrap()).into_iter().map(String::from));
        }
    }
    assert_eq!(heard, ["\"news\""]);
}
