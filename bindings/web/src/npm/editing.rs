//! The part with drafts, documents, updates and the live list.

use logkeel_core::op::{Trim, Update};
use logkeel_core::wire::{self, Wire, WithRaw};
use logkeel_core::{
    Cursor, DocumentChange, Draft, DraftState, InfoChange, Json, Result, Session, Timestamp,
};
use wasm_bindgen::JsValue;

use super::args::{Args, Options};
use super::{Handle, answer, base, feed, handle, later};

const NO_EVENTS: [Json; 0] = [];

/// A draft's writer, and its session.
type Writer = (Draft, Session);

pub(super) fn call(name: &str, this: &Handle, args: &mut Args) -> Result<Option<JsValue>> {
    let (session, draft) = (|| this.get::<Session>().clone(), || this.get::<Writer>().0.clone());
    Ok(Some(match name {
        "write" => {
            let (draft, session) = &*this.get::<Writer>();
            draft.write(
                &Json::from_raw(&args.text()).map_err(|error| error.in_session(session.id()))?,
            )?;
            JsValue::UNDEFINED
        }
        "after" => draft().after().to_string().into(),
        "flush" => answer(draft().flush()),
        "discard" => answer(draft().discard()),
        "release" => answer(draft().release()),
        "startDraft" => {
            let session = session();
            later(session.start_draft(), |draft| handle((draft, session)))
        }
        "resumeDraft" => {
            let session = session();
            later(session.resume_draft(), |draft| {
                draft.map(|draft| handle((draft, session))).into()
            })
        }
        "draft" => later(session().draft(), draft_to_wire(args.flag())),
        "followDraft" => feed::converted(session().follow_draft(), draft_to_wire(args.flag())),

        "update" => describe(session().update(), &session(), args)?,
        "replace" => describe(session().replace(NO_EVENTS), &session(), args)?,
        "rewind" => describe(session().rewind(args.text().parse::<Cursor>()?), &session(), args)?,
        "endDraft" => describe(draft().commit(NO_EVENTS), &this.get::<Writer>().1, args)?,
        "commit" => answer(this.take::<Update>()),
        "trim" => {
            let trim = session().trim().with(args.count("records")?, Trim::records);
            let trim = trim.with(args.count("bytes")?, Trim::bytes);
            answer(trim.with(args.time()?.map(Timestamp::since_epoch), Trim::age))
        }

        "followList" => feed::of_wire(base::list(this, args)?.follow()),
        "document" => {
            let (document, is_raw) = (session().document(&args.text()), args.flag());
            later(document, move |found| {
                found.as_ref().map(|one| WithRaw(one, is_raw)).to_wire().into()
            })
        }
        "documents" => {
            let is_raw = args.flag();
            later(session().documents(), move |all| {
                all.iter().map(|one| WithRaw(one, is_raw)).collect::<Vec<_>>().to_wire().into()
            })
        }
        _ => return Ok(None),
    }))
}

fn draft_to_wire(is_raw: bool) -> impl Fn(Option<DraftState>) -> JsValue {
    move |draft| draft.as_ref().map(|draft| WithRaw(draft, is_raw)).to_wire().into()
}

fn describe(update: Update, session: &Session, args: &mut Args) -> Result<JsValue> {
    with_changes(update, &mut args.list())
        .map(handle)
        .map_err(|error| error.in_session(session.id()))
}

fn with_changes(update: Update, args: &mut Args) -> Result<Update> {
    let update = update.with(args.cursor()?, Update::expect).with(args.time()?, Update::ts);
    let mut texts = args.texts().peekable();
    let batch = texts.peek().is_some().then(|| wire::batch(texts)).transpose()?;
    let update =
        update.with(batch, Update::append_batch).with(args.maybe_text().as_deref(), Update::key);
    let update = update.when(args.flag(), Update::turn);
    let mut update = update.with(args.json()?.as_ref().map(InfoChange::from_json), Update::info);
    let mut documents = args.list();
    while !documents.is_empty() {
        update = update.document(document_change(&mut documents.list())?);
    }
    Ok(args.texts().fold(update, |update, hash| update.detach(&hash)))
}

fn document_change(args: &mut Args) -> Result<DocumentChange> {
    let change = match (args.text(), args.json()?) {
        (name, Some(value)) => DocumentChange::put(&name, &value),
        (name, None) => DocumentChange::remove(&name),
    };
    let change = change.with(args.count("ifVersion")?, DocumentChange::if_version);
    Ok(match args.maybe_text().as_deref() {
        Some("end") => change.at_end(),
        Some(text) => change.at(text.parse::<Cursor>()?),
        None => change,
    })
}
