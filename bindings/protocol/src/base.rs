//! The operations that a chat needs. Every engine has them, and a page downloads them first.
//!
//! Each row is `name(target; fields) -> Reply { body }`. A reply is JSON, unless it is a promise (`Later`, which
//! `.later()` makes of an operation), a handle on a value that stays here (`Held`), or a feed (`Items`).

use alloc::{boxed::Box, string::String, sync::Arc, vec::Vec};
use core::time::Duration;

use logkeel_core::backend::Backend;
use logkeel_core::op::{List, Open, Read, Tail, Trim, Update};
use logkeel_core::wire::{self, Hasher};
use logkeel_core::{
    Attachment, Batch, Capability, Cursor, Document, DocumentChange, Draft, DraftState, Durability,
    Error, InfoChange, Json, Listing, Page, Receipt, Result, Session, SessionId, SessionInfo,
    Store, Timestamp, Updated, Upload,
};
use spin::Mutex;

use crate::declare::{Configure, objects, operations};
use crate::feed::{Items, OpenFeed};
use crate::handle::{Handle, Held, Once, kinds};
use crate::reply::{Later, Maybe, Operation, Reply};
use crate::value::{Bytes, Events, Ignored, Value};

/// What only the host knows. A handle on it is the target of the operations that need no store.
#[derive(Debug)]
pub struct Host {
    /// Connects to the store `name` on the backend of this kind, such as `indexeddb`.
    pub connect: fn(kind: &str, name: &str) -> Result<Arc<dyn Backend>>,
    /// Opens a store on that backend.
    pub open: fn(Arc<dyn Backend>) -> Open,
}

impl From<Host> for Handle {
    fn from(host: Host) -> Self {
        Self::new(host)
    }
}

impl Handle {
    /// The store that it holds, if it holds one.
    pub fn as_store(&self) -> Option<&OpenStore> {
        self.try_get()
    }
}

/// A store or one of its namespaces, as a handle holds it, with the backend of the root.
#[expect(missing_debug_implementations, reason = "a backend need not be printable")]
pub struct OpenStore(pub Store, pub Arc<dyn Backend>);

pub(crate) struct OpenDraft(pub(crate) Draft, SessionId);

kinds! {
    Host as "Host",
    OpenStore as "Store",
    Session as "Session" in |session| session.id(),
    OpenDraft as "Draft" in |draft| &draft.1,
    Once<Upload> as "Upload",
    Mutex<Hasher> as "Hasher",
}

operations! {
    /// Runs one of the base operations. `is_raw` asks for events as strings of their JSON text.
    else unknown;

    open(host: Host; name: String, backend: String, durability: String, readOnly: bool, timeout: Option<f64>)
        -> Later<Held<OpenStore>>
    {
        let durability = match &*durability {
            "strict" => Durability::Strict,
            "relaxed" => Durability::Relaxed,
            _ => return Err(Error::invalid_argument(r#"durability must be "strict" or "relaxed""#)),
        };
        // The store shortens a long timeout, but a timestamp can't be infinite.
        let timeout = timeout.map(|seconds| Timestamp::from_secs_f64(seconds.clamp(0.0, 1e9))).transpose()?;
        let Host { connect, open } = *host;
        // Making a backend may read certificates from disk, so that is done later too.
        Later(Box::pin(async move {
            let backend = connect(&backend, &name)?;
            let open = open(backend.clone()).durability(durability).when(readOnly, Open::read_only);
            Ok(Held(OpenStore(open.with(timeout.map(Timestamp::since_epoch), Open::timeout).await?, backend)))
        }))
    }

    sessionIdFromText(_: OpenStore; text: String) -> String { SessionId::from_text(&text).as_str().into() }
    checkName(_: OpenStore; name: String) -> () {}
    close(store: OpenStore) -> Later<()> {
        let backend = store.1.clone();
        Later(Box::pin(async move {
            backend.close();
            Ok(())
        }))
    }
    supports(store: OpenStore; capability: String) -> bool {
        Capability::ALL.iter().any(|&known| known.name() == capability && store.0.supports(known))
    }
    session(store: OpenStore; id: SessionId) -> Held<Session> { Held(store.0.session(id)?) }
    list(store: OpenStore; filter: Filter, limit: Option<usize>, after: Option<String>, withDocument: Option<String>)
        -> Later<Listing>
    {
        filter.of(&store.0).with(limit, List::limit).with(after, List::after).with(withDocument, List::with_document).later()
    }
    followList(store: OpenStore; filter: Filter, limit: Option<usize>, after: Option<String>, withDocument: Option<String>)
        -> Items<Listing>
    {
        Items::of(filter.of(&store.0).with(limit, List::limit).with(after, List::after).with(withDocument, List::with_document).follow())
    }

    // Appends that share a commit: the events of each, and its options. One that is refused stops no other.
    // Validating takes longer than storing, so it is part of the promise, which a host may run on another thread.
    append(session: Session; events: Vec<Result<Events>>, options: Vec<Result<AppendOptions>>) -> Later<Vec<Result<Receipt>>> {
        Later(Box::pin(append_each(session.clone(), events, options)))
    }
    stream(session: Session; after: Option<Cursor>, limit: Option<usize>, salvage: bool) -> Items<Page> {
        Items::of(session.read().with(after, Read::after).with(limit, Read::limit).when(salvage, Read::salvage).stream())
    }
    follow(session: Session; after: Option<Cursor>, limit: Option<usize>, signal: Ignored) -> Items<Page> {
        Items::of(session.read().with(after, Read::after).with(limit, Read::limit).follow())
    }
    tail(session: Session; before: Option<Cursor>, limit: Option<usize>, bytes: Option<u64>, turns: Option<usize>, salvage: bool)
        -> Later<Page>
    {
        let tail = session.tail().with(before, Tail::before).with(limit, Tail::limit).with(bytes, Tail::bytes);
        tail.with(turns, Tail::turns).when(salvage, Tail::salvage).later()
    }
    info(session: Session) -> Later<Option<SessionInfo>> { session.info().later() }
    document(session: Session; name: String) -> Later<Option<Document>> { session.document(&name).later() }
    documents(session: Session) -> Later<Vec<Document>> { session.documents().later() }
    update(session: Session; change: Change) -> Later<Updated> { change.commit(session.update()) }
    replace(session: Session; change: Change) -> Later<Updated> { change.commit(session.replace(NO_EVENTS)) }
    rewind(session: Session; to: Cursor, change: Change) -> Later<Updated> { change.commit(session.rewind(to)) }
    trim(session: Session; records: Option<u64>, bytes: Option<u64>, age: Option<Duration>) -> Later<u64> {
        session.trim().with(records, Trim::records).with(bytes, Trim::bytes).with(age, Trim::age).later()
    }
    delete(session: Session) -> Later<bool> { session.delete().later() }

    startDraft(session: Session) -> Later<Held<OpenDraft>> {
        let id = session.id().clone();
        session.start_draft().later_as(|draft| Held(OpenDraft(draft, id)))
    }
    resumeDraft(session: Session) -> Later<Maybe<Held<OpenDraft>>> {
        let id = session.id().clone();
        session.resume_draft().later_as(|draft| Maybe(draft.map(|draft| Held(OpenDraft(draft, id)))))
    }
    draft(session: Session) -> Later<Option<DraftState>> { session.draft().later() }
    followDraft(session: Session; signal: Ignored) -> Items<Option<DraftState>> { Items::of(session.follow_draft()) }
    draftAfter(draft: OpenDraft) -> Cursor { draft.0.after() }
    writeDraft(draft: OpenDraft; chunk: Json) -> () { draft.0.write(&chunk)? }
    flushDraft(draft: OpenDraft) -> Later<()> { draft.0.flush().later() }
    commitDraft(draft: OpenDraft; change: Change) -> Later<Updated> { change.commit(draft.0.commit(NO_EVENTS)) }
    discardDraft(draft: OpenDraft) -> Later<()> { draft.0.discard().later() }
    releaseDraft(draft: OpenDraft) -> Later<()> { draft.0.release().later() }

    // Web Crypto can't hash a stream, and is missing outside a secure context.
    hasher(_: Session; size: u64, options: AttachmentOptions) -> Held<Mutex<Hasher>> {
        wire::check_attachment_size(size)?;
        Held(Mutex::default())
    }
    hash(hasher: Mutex<Hasher>; bytes: Bytes) -> () { hasher.lock().update(&bytes.0) }
    digest(hasher: Mutex<Hasher>) -> String { hasher.lock().hex() }
    upload(session: Session) -> Held<Once<Upload>> { Once::held(session.upload()) }
    pushUpload(upload: Once<Upload>; bytes: Bytes) -> Later<Held<Once<Upload>>> { upload.take().push(bytes.0).later_as(Once::held) }
    abortUpload(upload: Once<Upload>) -> Later<()> { upload.take().abort().later() }

    next(feed: OpenFeed) -> Later<Reply> { feed.next() }
    stop(feed: OpenFeed) -> () { feed.stop() }
}

async fn append_each(
    session: Session,
    events: Vec<Result<Events>>,
    options: Vec<Result<AppendOptions>>,
) -> Result<Vec<Result<Receipt>>> {
    let (mut batches, mut refusals) = (Vec::new(), Vec::new());
    for (index, (events, options)) in events.into_iter().zip(options).enumerate() {
        match events.and_then(Events::validate).and_then(|batch| Ok(options?.apply(batch))) {
            Ok(batch) => batches.push(batch),
            Err(error) => refusals.push((index, error.in_session(session.id()))),
        }
    }
    let mut results = session.append_each(batches).await?;
    for (index, error) in refusals {
        results.insert(index, Err(error));
    }
    Ok(results)
}

fn unknown(name: &str, _: &Handle, _: Value<'_>, _: bool) -> Result<Reply> {
    Err(Error::unavailable(format_args!("this engine has no operation {name}")))
}

const NO_EVENTS: [Json; 0] = [];

objects! {
    AppendOptions { expect: Option<Cursor>, ts: Option<Timestamp>, turn: bool, key: Option<String> }

    /// Which sessions a list or a search takes.
    Filter {
        agent: Option<String>,
        actor: Option<String>,
        team: Option<String>,
        tags: Vec<String>,
        createdAfter: Option<Timestamp>,
        createdBefore: Option<Timestamp>,
        activeAfter: Option<Timestamp>,
        activeBefore: Option<Timestamp>,
        parent: Option<String>,
        custom: Option<Json>,
    }

    /// What an update commits. The uploads come last, since reading them uses their handles up.
    Change {
        events: Option<Batch>,
        expect: Option<Cursor>,
        ts: Option<Timestamp>,
        turn: bool,
        key: Option<String>,
        turns: Vec<Batch>,
        keep: bool,
        info: Option<Json>,
        documents: Vec<NamedChange>,
        detach: Vec<String>,
        attachments: Vec<Uploaded>,
    }

    AttachmentOptions { mediaType: Option<String> }

    NamedChange { name: String, change: ValueChange }

    /// With no `value`, it removes the document.
    ValueChange { value: Option<Json>, ifVersion: Option<u64>, at: Option<Cursor>, atEnd: bool }

    Uploaded { upload: Held<Once<Upload>>, mediaType: Option<String> }
}

impl AppendOptions {
    fn apply(self, batch: Batch) -> Batch {
        let batch = batch.with(self.expect, Batch::expect).with(self.ts, Batch::ts);
        batch.when(self.turn, Batch::turn).with(self.key.as_deref(), Batch::key)
    }
}

impl Filter {
    pub(crate) fn of(self, store: &Store) -> List {
        let list = store.list().tags(self.tags).with(self.agent, List::agent);
        let list = list.with(self.actor, List::actor).with(self.team, List::team);
        let list = list.with(self.createdAfter, List::created_after);
        let list = list.with(self.createdBefore, List::created_before);
        let list = list
            .with(self.activeAfter, List::active_after)
            .with(self.activeBefore, List::active_before);
        list.with(self.parent, List::parent).with(self.custom.as_ref(), List::custom_members)
    }
}

impl Change {
    fn commit(self, update: Update) -> Later<Updated> {
        let update = update
            .with(self.expect, Update::expect)
            .with(self.ts, Update::ts)
            .when(self.keep, Update::keep);
        let update = update.with(self.events, Update::append_batch).when(self.turn, Update::turn);
        let info = self.info.as_ref().map(InfoChange::from_json);
        let mut update = update.with(self.key.as_deref(), Update::key).with(info, Update::info);
        for turn in self.turns {
            update = update.append_batch(turn).turn();
        }
        for NamedChange { name, change } in self.documents {
            let document = match change.value {
                Some(value) => DocumentChange::put(&name, &value),
                None => DocumentChange::remove(&name),
            };
            let document = document.with(change.ifVersion, DocumentChange::if_version);
            let document = document.with(change.at, DocumentChange::at);
            update = update.document(document.when(change.atEnd, DocumentChange::at_end));
        }
        for Uploaded { upload, mediaType } in self.attachments {
            let attachment = upload.0.take().finish();
            update = update.attach(attachment.with(mediaType.as_deref(), Attachment::media_type));
        }
        self.detach.iter().fold(update, |update, hash| update.detach(hash)).later()
    }
}
