//! The operations that most pages never call, or call only when their user asks.

use alloc::{string::String, vec::Vec};

use logkeel_core::log::{self, Decoded, Decoder, Encoder, Recovery, Search, Seek};
use logkeel_core::op::{Export, Facts, Fork, Repair, Switch};
use logkeel_core::{
    ArchiveImport, Branch, Checkup, Cursor, Erased, Hit, Import, Imported, ImportedArchive,
    InfoChange, Json, Repaired, Session, SessionId, StoredAttachment, Timestamp, Updated,
    wire_objects,
};
use spin::Mutex;

use crate::base::{self, Filter, Host, OpenDraft, OpenStore};
use crate::declare::{Configure, objects, operations};
use crate::feed::Items;
use crate::handle::{Held, Once, kinds};
use crate::reply::{Later, Maybe, Operation};
use crate::value::{Bytes, Ignored};

kinds! {
    Once<Import> as "Import",
    Once<ArchiveImport> as "ArchiveImport",
    StoredAttachment as "Attachment",
    Mutex<Encoder> as "Encoder",
    Mutex<Decoder> as "Decoder",
}

operations! {
    /// Runs an operation of the tools or of the [base](crate::base()).
    else base::call;

    fork(session: Session; id: SessionId, options: ForkOptions) -> Later<()> {
        let fork = session.fork(id).with(options.at, Fork::at);
        fork.with(options.info.as_ref().map(InfoChange::from_json), Fork::info).later_as(drop)
    }
    branches(session: Session) -> Later<Vec<Branch>> { session.branches().later() }
    onBranch(session: Session; branch: Cursor) -> Held<Session> { Held(session.on_branch(branch)) }
    switchTo(session: Session; id: Cursor, options: SwitchOptions) -> Later<Updated> {
        session.switch_to(id).with(options.expect, Switch::expect).later()
    }
    removeBranch(session: Session; id: Cursor) -> Later<bool> { session.remove_branch(id).later() }
    search(session: Session; text: String, options: SearchOptions) -> Items<Hit> {
        Items::of(if options.branches { session.search_with_branches(&text) } else { session.search(&text) })
    }
    searchAll(store: OpenStore; text: String, filter: Filter, branches: bool) -> Items<Hit> {
        let list = filter.of(&store.0);
        Items::of(if branches { list.search_with_branches(&text) } else { list.search(&text) })
    }
    check(session: Session) -> Later<Checkup> { session.check().later() }
    checkAll(store: OpenStore; signal: Ignored) -> Items<Checkup> { Items::of(store.0.check()) }
    repair(session: Session; dryRun: bool, accept: Vec<u64>) -> Later<Repaired> {
        accept.into_iter().fold(session.repair().when(dryRun, Repair::dry_run), Repair::accept).later()
    }
    removeExpired(store: OpenStore) -> Later<u64> { store.0.remove_expired().later() }

    // It ends once no chunk is being stored. A host whose process could exit before that waits for it.
    settleDraft(draft: OpenDraft) -> Later<()> { draft.0.settled().later() }

    namespace(store: OpenStore; name: String) -> Held<OpenStore> { Held(OpenStore(store.0.namespace(&name)?, store.1.clone())) }
    namespaces(store: OpenStore) -> Later<Vec<String>> { store.0.namespaces().later() }
    removeNamespace(store: OpenStore; name: String) -> Later<bool> { store.0.remove_namespace(&name).later() }

    attachments(session: Session) -> Later<Vec<StoredAttachment>> { session.attachments().later() }
    attachment(session: Session; hash: String) -> Later<Maybe<Held<StoredAttachment>>> {
        session.attachment(&hash).later_as(|found| Maybe(found.map(Held)))
    }
    describeAttachment(attachment: StoredAttachment) -> StoredAttachment { attachment.clone() }
    readAttachment(attachment: StoredAttachment) -> Items<Vec<u8>, Bytes> { Items(attachment.stream(), Bytes) }

    import(session: Session; replace: bool, skipBadLines: bool) -> Held<Once<Import>> {
        Once::held(session.import().when(replace, Import::replace).when(skipBadLines, Import::skip_bad_lines))
    }
    pushImport(import: Once<Import>; bytes: Bytes) -> Later<Held<Once<Import>>> { import.take().push(bytes.0).later_as(Once::held) }
    finishImport(import: Once<Import>) -> Later<Imported> { import.take().finish().later() }
    abortImport(import: Once<Import>) -> Later<()> { import.take().abort().later() }

    export(store: OpenStore; secrets: bool, sessions: Option<Vec<Chosen>>) -> Items<Vec<u8>, Bytes> {
        let export = store.0.export().when(secrets, Export::secrets).with(sessions, |export, sessions| {
            let add = |export: Export, Chosen { id, after }| export.session_after(id, after.unwrap_or(0.into()));
            sessions.into_iter().fold(export.sessions([""; 0]), add)
        });
        Items(export.stream(), Bytes)
    }
    importArchive(store: OpenStore; replace: bool, id: Option<SessionId>) -> Held<Once<ArchiveImport>> {
        Once::held(store.0.import().when(replace, ArchiveImport::replace).with(id, ArchiveImport::id))
    }
    pushArchiveImport(import: Once<ArchiveImport>; bytes: Bytes) -> Later<Held<Once<ArchiveImport>>> {
        import.take().push(bytes.0).later_as(Once::held)
    }
    finishArchiveImport(import: Once<ArchiveImport>) -> Later<ImportedArchive> { import.take().finish().later() }
    abortArchiveImport(import: Once<ArchiveImport>) -> Later<()> { import.take().abort().later() }

    // With no `actor`, it gives the facts of all of the agent's actors.
    facts(store: OpenStore; agent: String, actor: Option<String>, options: FactOptions) -> Later<Vec<Json>> {
        let agent = store.0.agent(&agent);
        let facts = actor.map_or_else(|| agent.facts(), |actor| agent.actor(&actor).facts());
        let facts = facts.with(options.category, Facts::category).with(options.limit, Facts::limit);
        facts.with(options.minConfidence, Facts::min_confidence).with(options.minSalience, Facts::min_salience).later()
    }
    relationships(store: OpenStore; agent: String) -> Later<Vec<String>> { store.0.agent(&agent).relationships().later() }
    mergeFacts(store: OpenStore; of: ActorName, facts: Vec<Json>) -> Later<()> { of.within(store).merge_facts(facts).later() }
    deleteFact(store: OpenStore; of: ActorName, id: String) -> Later<bool> { of.within(store).delete_fact(&id).later() }
    relationship(store: OpenStore; of: ActorName) -> Later<Option<Json>> { of.within(store).relationship().later() }
    setRelationship(store: OpenStore; of: ActorName, value: Json) -> Later<()> { of.within(store).set_relationship(&value).later() }
    deleteRelationship(store: OpenStore; of: ActorName) -> Later<bool> { of.within(store).delete_relationship().later() }
    erase(store: OpenStore; of: ActorName) -> Later<Erased> { of.within(store).erase().later() }
    eraseActor(store: OpenStore; name: String) -> Later<Erased> { store.0.erase_actor(&name).later() }

    // The codec: the log's format, as pure functions over bytes.
    validateSessionId(_: Host; id: SessionId) -> () {}
    encodeSessionId(_: Host; text: String) -> String { SessionId::from_text(&text).as_str().into() }
    isArchive(_: Host; bytes: Bytes) -> bool { ArchiveImport::is_archive(&bytes.0) }
    decodeTail(_: Host; bytes: Bytes, offset: u64) -> DecodedTail {
        let window = log::decode_tail(&bytes.0, offset);
        let (truncated, unterminated) = (window.truncated, window.unterminated.len() as u64);
        DecodedTail { records: window.records, damage: window.damage, truncated, unterminated }
    }
    recover(_: Host; bytes: Bytes) -> Recovered { Recovered(end_of(&bytes.0)) }
    seek(_: Host; bytes: Bytes, after: Cursor) -> u64 { Seek::new(after, &end_of(&bytes.0)).run(&bytes.0)?.offset() }
    encoder(_: Host; after: Option<Cursor>) -> Held<Mutex<Encoder>> { Held(Encoder::after(after.unwrap_or(Cursor::START))?.into()) }
    encoderAtEnd(_: Host; bytes: Bytes) -> Held<Mutex<Encoder>> { Held(end_of(&bytes.0).encoder()?.into()) }
    encode(encoder: Mutex<Encoder>; events: Vec<Json>, ts: Timestamp) -> Cursor { encoder.lock().push(&events, ts)? }
    takeEncoded(encoder: Mutex<Encoder>) -> Bytes { Bytes(encoder.lock().take()) }
    decoder(_: Host) -> Held<Mutex<Decoder>> { Held(Decoder::new().into()) }
    decode(decoder: Mutex<Decoder>; bytes: Bytes) -> Decoded { decoder.lock().push(&bytes.0) }
    finishDecoding(decoder: Mutex<Decoder>) -> Decoded { core::mem::take(&mut *decoder.lock()).finish() }
}

objects! {
    SearchOptions { signal: Ignored, branches: bool }
    SwitchOptions { expect: Option<Cursor> }
    ForkOptions { at: Option<Cursor>, info: Option<Json> }
    Chosen { id: SessionId, after: Option<Cursor> }
    ActorName { agent: String, actor: String }
    FactOptions { category: Option<String>, minConfidence: Option<f64>, minSalience: Option<f64>, limit: Option<usize> }
}

impl ActorName {
    fn within(&self, store: &OpenStore) -> logkeel_core::Actor {
        store.0.agent(&self.agent).actor(&self.actor)
    }
}

struct Recovered(log::End);

/// It has only the length of the unterminated line, since the caller has those bytes already.
struct DecodedTail {
    records: logkeel_core::Records,
    damage: Vec<logkeel_core::Damage>,
    truncated: bool,
    unterminated: u64,
}

wire_objects! {
    Recovered: |end| { cursor: end.0.cursor(), committed: end.0.torn().start };
    DecodedTail: |tail| { records, damage, truncated, unterminated };
}

fn end_of(log: &[u8]) -> log::End {
    Recovery::new(log.len() as u64).run(log)
}
