//! The operations of `logkeel/sync`. The host carries their messages.

use alloc::{string::String, vec::Vec};

use logkeel_core::backend::Guard;
use logkeel_core::sync::{Answer, Device, Hub, Report, Round};
use logkeel_core::{Error, Feed, SessionId, limits, wire_objects};
use spin::Mutex;

use crate::base::OpenStore;
use crate::declare::{Configure, operations};
use crate::feed::Items;
use crate::handle::{Held, Once, kinds};
use crate::reply::{Later, Maybe, Operation};
use crate::tools;
use crate::value::Bytes;

/// A round's requests, until they are taken as a feed, and the rest of it.
struct OpenRound(Once<Feed<Vec<u8>>>, Mutex<Round>);

kinds! {
    Device as "Device",
    OpenRound as "Round",
    Once<Guard> as "Lead",
    Mutex<Answer> as "Answer",
}

operations! {
    /// Runs any operation: of sync, of the [tools](crate::tools()) or of the [base](crate::base()).
    else tools::call;

    device(store: OpenStore; sessions: Option<Vec<SessionId>>, newest: Option<u64>, secrets: bool, dryRun: bool) -> Held<Device> {
        let device = Device::new(&store.0).with(sessions, Device::sessions).with(newest, Device::newest);
        Held(device.when(secrets, Device::secrets).when(dryRun, Device::dry_run))
    }
    round(device: Device; catchUp: bool) -> Held<OpenRound> {
        let (requests, round) = if catchUp { device.catch_up() } else { device.round() }.split();
        Held(OpenRound(Once::held(requests).0, round.into()))
    }
    requests(round: OpenRound) -> Items<Vec<u8>, Bytes> { Items(round.0.take(), Bytes) }
    receive(round: OpenRound; bytes: Bytes) -> () { round.1.lock().receive(bytes.0) }
    report(round: OpenRound) -> Report { round.1.lock().report() }
    httpError(_: Device; status: u64, bytes: Bytes) -> Error { Round::http_error(status.try_into().unwrap_or(0), &bytes.0) }
    changes(device: Device) -> Items<()> { Items::of(device.changes()) }
    watchRequest(device: Device) -> Later<Bytes> { device.watch_request().later_as(Bytes) }
    hear(device: Device; bytes: Bytes) -> bool { device.hear(&bytes.0) }
    lead(device: Device) -> Later<Maybe<Held<Once<Guard>>>> { device.lead().later_as(|guard| Maybe(guard.map(Once::held))) }
    resign(lead: Once<Guard>) -> () { drop(lead.take()) }

    messageLimit(_: OpenStore) -> u64 { limits::SYNC_MESSAGE_BYTES as u64 }
    answer(store: OpenStore; bytes: Bytes, account: Option<String>, secrets: bool) -> Later<Held<Mutex<Answer>>> {
        let hub = Hub::new(&store.0).with(account.as_deref(), Hub::account).when(secrets, Hub::secrets);
        hub.answer(bytes.0).later_as(|answer| Held(answer.into()))
    }
    describeAnswer(answer: Mutex<Answer>) -> Described {
        let answer = answer.lock();
        Described { status: answer.status.into(), failures: answer.failures.clone() }
    }
    takeBody(answer: Mutex<Answer>) -> Bytes { Bytes(core::mem::take(&mut answer.lock().body)) }
    takeNews(answer: Mutex<Answer>) -> Maybe<Items<Vec<u8>, Bytes>> { Maybe(answer.lock().take_news().map(|news| Items(news, Bytes))) }
}

struct Described {
    status: u64,
    failures: Vec<Error>,
}

wire_objects! {
    Described: |answer| { status, failures };
}
