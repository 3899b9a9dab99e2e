//! The part that every page loads: opening, appending, reading and following a log, listing and deleting.

use logkeel_core::op::{List, Open, Read, Tail};
use logkeel_core::wire::{self, Wire, WithRaw};
use logkeel_core::{
    Batch, Capability, Durability, Error, Result, Session, SessionId, Store, Timestamp,
};
use wasm_bindgen::JsValue;

use super::args::{Args, Options};
use super::feed::{self, Items};
use super::{Handle, answer, handle, later};
use crate::IndexedDb;

pub(super) struct Opened {
    pub(super) store: Store,
    database: Option<IndexedDb>,
}

pub(super) fn call(name: &str, this: &Handle, args: &mut Args) -> Result<Option<JsValue>> {
    let session = || this.get::<Session>();
    Ok(Some(match name {
        "append" => append(&session(), args),
        "next" => this.get::<Items>().next().into(),
        "tail" => {
            let tail = session().tail().with(args.cursor()?, Tail::before);
            let tail = tail
                .with(args.limit("limit")?, Tail::limit)
                .with(args.count("bytes")?, Tail::bytes);
            let tail =
                tail.with(args.limit("turns")?, Tail::turns).when(args.flag(), Tail::salvage);
            let is_raw = args.flag();
            later(tail, move |page| WithRaw(&page, is_raw).to_wire().into())
        }
        "read" => {
            let read = session().read().with(args.cursor()?, Read::after);
            let read =
                read.with(args.limit("limit")?, Read::limit).when(args.flag(), Read::salvage);
            let (pages, is_raw) =
                (if args.flag() { read.follow() } else { read.stream() }, args.flag());
            feed::converted(pages, move |page| WithRaw(&page, is_raw).to_wire().into())
        }
        "info" => answer(session().info()),
        "delete" => answer(session().delete()),
        "session" => handle(this.get::<Opened>().store.session(args.text())?),
        "sessionIdFromText" => SessionId::from_text(&args.text()).as_str().into(),
        "list" => answer(list(this, args)?),
        "supports" => {
            let (store, name) = (&this.get::<Opened>().store, args.text());
            Capability::ALL
                .iter()
                .any(|&known| known.name() == name && store.supports(known))
                .into()
        }
        "open" => {
            let database = IndexedDb::new(&args.text());
            open(Store::open(database.clone()), Some(database), args)?
        }
        "close" => {
            this.get::<Opened>().database.as_ref().map(IndexedDb::close);
            JsValue::UNDEFINED
        }
        "checkEventSize" => {
            wire::check_event_size(args.count("a size")?.unwrap_or_default())?;
            JsValue::UNDEFINED
        }
        _ => return Ok(None),
    }))
}

pub(super) fn open(open: Open, database: Option<IndexedDb>, args: &mut Args) -> Result<JsValue> {
    let durability = match &*args.text() {
        "strict" => Durability::Strict,
        "relaxed" => Durability::Relaxed,
        _ => return Err(Error::invalid_argument(r#"durability must be "strict" or "relaxed""#)),
    };
    let open = open.durability(durability).when(args.flag(), Open::read_only);
    let open = open.with(args.time()?.map(Timestamp::since_epoch), Open::timeout);
    Ok(later(open, |store| handle(Opened { store, database })))
}

pub(super) fn list(this: &Handle, args: &mut Args) -> Result<List> {
    let list = this.get::<Opened>().store.list().with(args.limit("limit")?, List::limit);
    let list =
        list.with(args.maybe_text(), List::after).with(args.maybe_text(), List::with_document);
    let list = list.with(args.maybe_text(), List::agent).with(args.maybe_text(), List::actor);
    let list = list.with(args.maybe_text(), List::team).tags(args.texts());
    Ok(list.with(args.time()?, List::created_after).with(args.time()?, List::created_before))
}

/// Appends that share a commit. One that is refused stops no other.
fn append(session: &Session, args: &mut Args) -> JsValue {
    let (mut appends, mut batches, mut refusals) = (args.list(), Vec::new(), Vec::new());
    while !appends.is_empty() {
        match batch(&mut appends.list()) {
            Ok(batch) => batches.push(batch),
            Err(error) => {
                refusals.push((batches.len() + refusals.len(), error.in_session(session.id())));
            }
        }
    }
    later(session.append_each(batches), |mut results| {
        for (index, error) in refusals {
            results.insert(index, Err(error));
        }
        results.to_wire().into()
    })
}

fn batch(args: &mut Args) -> Result<Batch> {
    let batch = wire::batch(args.texts())?;
    // Most have no options.
    if args.is_empty() {
        return Ok(batch);
    }
    let batch = batch.with(args.cursor()?, Batch::expect).with(args.time()?, Batch::ts);
    Ok(batch.when(args.flag(), Batch::turn).with(args.maybe_text().as_deref(), Batch::key))
}
