//! Making an archive.

use alloc::{boxed::Box, string::String, vec::Vec};

use super::branches::{any_has_branches, branches_as_of, open_sound_branch};
use super::lines::{Entry, SessionHeader, Writer};
use crate::backend::{Capability, Key};
use crate::log::Seek;
use crate::store::namespace::{self, unless_removed};
use crate::store::runtime::{Feed, FeedSender};
use crate::store::schema::{BranchName, Document, Info, layout, secrets};
use crate::store::session::{LogCopier, Session, StoredAttachment, attachments};
use crate::store::txn::{Attempt, Interrupt, STAGE_BYTES, Staging, Store, View, is_damage};
use crate::{Cursor, Error, Result};

/// About how much of the archive is handed over at once.
const CHUNK_BYTES: usize = 256 << 10;
/// The most of a log's copy that is held in memory. The rest is staged.
const IN_MEMORY_BYTES: usize = 64 << 20;

/// Makes one JSON Lines archive of sessions: each log byte for byte, with its info, branches, documents and
/// attachments. An archive of the whole store has its actors and namespaces too. Drafts and torn bytes stay out.
///
/// The same sessions give the same archive on every backend. [`Store::import`] takes it in.
#[derive(Debug)]
#[must_use = "an export does nothing until it is streamed"]
pub struct Export {
    store: Store,
    chosen: Option<Vec<Chosen>>,
    has_secrets: bool,
}

impl Export {
    pub(crate) fn new(store: Store) -> Self {
        Self { store, chosen: None, has_secrets: false }
    }

    /// Takes these sessions, beside any chosen before. It fails with `NotFound` if one is missing.
    pub fn sessions(mut self, ids: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let whole = ids.into_iter().map(|id| (id.as_ref().into(), Cursor::START));
        self.chosen.get_or_insert_default().extend(whole);
        self
    }

    /// Takes what this session has gained after the cursor, which is where a copy of it ends: the
    /// later records, the documents and attachments written since, the info and the branches.
    pub fn session_after(mut self, id: impl AsRef<str>, cursor: impl Into<Cursor>) -> Self {
        self.chosen.get_or_insert_default().push((id.as_ref().into(), cursor.into()));
        self
    }

    /// Keeps the `env` of spawn configs, which is otherwise left out.
    pub fn secrets(self) -> Self {
        Self { has_secrets: true, ..self }
    }

    /// Gives the archive's bytes, in bounded memory. Others may write meanwhile: each log is taken as
    /// it was at one moment, and no document is later than its log.
    ///
    /// A damaged log goes in as it is. Anything else that is damaged is left out: the archive is
    /// still finished, and then the feed ends with the first such error.
    pub fn stream(self) -> Feed<Vec<u8>> {
        self.store.clone().feed(|store, out| {
            let (writer, has_secrets) = (Writer::default(), self.has_secrets);
            let exporter = Exporter {
                store,
                has_secrets,
                out,
                writer,
                is_in_session: false,
                may_stage: true,
                first_damage: None,
            };
            exporter.run(self.chosen)
        })
    }
}

/// A session's ID, and the cursor after which it is exported.
type Chosen = (String, Cursor);

struct Exporter {
    /// The root, or the namespace that is being exported.
    store: Store,
    has_secrets: bool,
    out: FeedSender<Vec<u8>>,
    writer: Writer,
    is_in_session: bool,
    /// False once staging has failed, as it does for a user who may only read.
    may_stage: bool,
    first_damage: Option<Error>,
}

impl Exporter {
    async fn run(mut self, chosen: Option<Vec<Chosen>>) -> Result<()> {
        self.store.require(Capability::Events)?;
        if let Some(sessions) = chosen {
            let (count, has_branches) =
                (sessions.len() as u64, any_has_branches(&self.store, &sessions).await?);
            self.writer.write(&Entry::Start { sessions: count, namespaces: 0, has_branches });
            self.sessions(sessions, false).await?;
        } else {
            self.whole_store().await?;
        }
        self.writer.write(&Entry::End);
        self.hand_over(0).await;
        self.first_damage.map_or(Ok(()), Err)
    }

    async fn whole_store(&mut self) -> Result<()> {
        let root = self.store.clone();
        let mut parts = Vec::from([(None, root.clone(), self.every_session().await?)]);
        for stored in namespace::all(&root).await? {
            if let Some(name) = self.unless_damaged(stored.known_name())? {
                self.store = stored.open(&root);
                let sessions = unless_removed(self.every_session().await)?;
                parts.push((Some(name), self.store.clone(), sessions));
            }
        }
        let sessions = parts.iter().map(|(_, _, sessions)| sessions.len() as u64).sum();
        let namespaces = parts.len() as u64 - 1;
        let has_branches = namespaces == 0 && any_has_branches(&root, &parts[0].2).await?;
        self.writer.write(&Entry::Start { sessions, namespaces, has_branches });
        for (name, store, sessions) in parts {
            self.store = store;
            let is_in_archive_root = name.is_none();
            if let Some(name) = name {
                self.writer.write(&Entry::Namespace(name));
                self.writer.write(&Entry::Close);
            }
            self.sessions(sessions, true).await?;
            let actors = self.actors().await;
            if is_in_archive_root { actors } else { unless_removed(actors) }?;
        }
        Ok(())
    }

    /// With `may_be_gone`, a session that was deleted after it was listed is passed over.
    async fn sessions(&mut self, sessions: Vec<Chosen>, may_be_gone: bool) -> Result<()> {
        for (id, after) in sessions {
            let session = Session::new(&self.store, &id)?;
            let (mut txn, state) = (self.store.txn(), (&mut *self, &session, after, false));
            let exporting = txn.run(state, |(this, session, after, is_retry), _| {
                Box::pin(this.try_session(session, *after, core::mem::replace(is_retry, true)))
            });
            match exporting.await.map_err(|error| error.in_session(session.id())) {
                Err(Error::NotFound { .. } | Error::Deleted { .. }) if may_be_gone => {}
                result => drop(self.unless_damaged(result)?),
            }
        }
        Ok(())
    }

    async fn every_session(&mut self) -> Result<Vec<Chosen>> {
        self.store.require(Capability::Listing)?;
        let mut sessions = Vec::new();
        for folder in self.store.session_folders().await? {
            let mut info = None;
            if folder.is_hashed() {
                let found = self.store.read_info(&folder.keys).await;
                info = self.unless_damaged(found)?.flatten().map(|(_, info)| info.id);
            }
            sessions.extend(folder.id(info.as_ref()).map(|id| (id, Cursor::START)));
        }
        Ok(sessions)
    }

    fn unless_damaged<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if is_damage(&error) => {
                self.first_damage.get_or_insert(error);
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    async fn hand_over(&mut self, at_least: usize) {
        if self.writer.out.len() >= at_least {
            self.out.send(core::mem::take(&mut self.writer.out).into()).await;
        }
    }

    async fn try_session(
        &mut self,
        session: &Session,
        after: Cursor,
        is_retry: bool,
    ) -> Attempt<()> {
        let result = self.session(session, after, is_retry).await;
        if core::mem::take(&mut self.is_in_session) {
            self.writer.write(if result.is_ok() { &Entry::Close } else { &Entry::DropSession });
        }
        result
    }

    async fn session(&mut self, session: &Session, after: Cursor, is_retry: bool) -> Attempt<()> {
        let (mut view, documents) = self.view_with_documents(session).await?;
        let info = self.unless_damaged(session.sound_info(&view))?;
        let info = info.unwrap_or_else(|| Info::new(session.id(), 0, view.last_active()));
        let start = view.log.search(Seek::new(after.unchecked_start(), &view.end)).await??;
        let after = match start.cursor() {
            _ if after.is_checked() => after,
            found if found.seq == after.seq || found == Cursor::START => found,
            _ => return Err(Error::stale(after).into()),
        };
        // Listed after the log was viewed, so that none of its events lacks its attachment.
        let metas = attachments::meta_keys(session).await?;
        let branches = branches_as_of(session, &view).await?;
        let (through, range) = (view.end.cursor(), start.offset()..view.end.torn().start);
        // A trim or a rewind interrupted the last attempt, most likely because the archive's reader is slow.
        let is_copied_first =
            is_retry && (range.end - range.start <= IN_MEMORY_BYTES as u64 || self.may_stage);
        let mut log = LogCopier::new(session, &mut view, range, through).await?;

        let (id, info) = (session.id().clone(), info.into_portable(session.id()));
        self.writer.write(&Entry::Session(SessionHeader { id, after, through, info }));
        self.is_in_session = true;
        if is_copied_first {
            let mut copy = Staging::new(session.staging_area()).with_buffer_limit(IN_MEMORY_BYTES);
            let written = self.log_through_copy(&mut log, &mut copy).await;
            copy.discard().await;
            written?;
        }
        while let Some(piece) = log.next().await? {
            self.text(&piece).await;
        }
        for name in branches {
            self.branch(session, name).await?;
        }
        for document in documents.into_iter().filter(|document| document.after >= after.seq) {
            let document = if self.has_secrets { document } else { secrets::remove(document) };
            self.document(&document.name, &document).await?;
        }
        for key in metas {
            let found = self.unless_damaged(attachments::read(session, &key).await)?.flatten();
            let Some(attachment) = found.filter(|stored| stored.meta.after >= after.seq) else {
                continue;
            };
            let result = self.attachment(&attachment).await;
            let was_removed = matches!(result, Err(Error::NotFound { .. }));
            if was_removed || self.unless_damaged(result)?.is_none() {
                self.writer.write(&Entry::DropAttachment);
            }
        }
        Ok(())
    }

    async fn branch(&mut self, session: &Session, name: BranchName) -> Attempt<()> {
        let found = open_sound_branch(session, name).await?;
        let Some(reader) = self.unless_damaged(found)? else { return Ok(()) };
        self.writer.write(&Entry::Branch(name));
        for start in (0..reader.len()).step_by(STAGE_BYTES) {
            self.text(&reader.fetch(start..reader.len().min(start + STAGE_BYTES as u64)).await?)
                .await;
        }
        Ok(())
    }

    /// Copies all of the log at once, so that it may change while the archive is being read.
    async fn log_through_copy(&mut self, log: &mut LogCopier, copy: &mut Staging) -> Attempt<()> {
        while let Some(piece) = log.next().await? {
            self.restart_if_failed(copy.push(&piece).await)?;
        }
        self.restart_if_failed(copy.finish().await)?;
        for start in (0..copy.len()).step_by(STAGE_BYTES) {
            self.text(&copy.piece(start).await?).await;
        }
        Ok(())
    }

    /// If staging has failed, the session starts over without it.
    fn restart_if_failed(&mut self, staged: Result<()>) -> Attempt<()> {
        self.may_stage = staged.is_ok();
        staged.map_err(|_| Interrupt::Changed)
    }

    /// A view of the session, and its documents as of that view. If one is overwritten while they are
    /// read, an earlier value stands for it: a later one could be of records that the archive lacks.
    async fn view_with_documents(&mut self, session: &Session) -> Attempt<(View, Vec<Document>)> {
        let first_view = session.view().await?;
        let earlier = self.documents(session).await?;
        if self.store.version(&session.keys().info).await? == first_view.info_version {
            return Ok((first_view, earlier));
        }
        let view = session.view().await?;
        let mut documents = self.documents(session).await?;
        if session.view().await?.info_version != view.info_version {
            let revision = view.info.as_ref().map_or(0, Info::revision);
            documents.retain(|document| document.version <= revision);
            let is_missing = |old: &Document| documents.iter().all(|new| new.name != old.name);
            let missing: Vec<_> = earlier.into_iter().filter(is_missing).collect();
            documents.extend(missing);
        }
        Ok((view, documents))
    }

    async fn documents(&mut self, session: &Session) -> Result<Vec<Document>> {
        let (keys, mut documents) = (session.keys(), Vec::new());
        for key in self.store.keys_in(&keys.documents(), layout::is_document).await? {
            if let Some(document) = self.read(&key).await?
                && !keys.is_copy_of_document(&key, &document.name)
            {
                documents.push(document);
            }
        }
        Ok(documents)
    }

    async fn read(&mut self, key: &Key) -> Result<Option<Document>> {
        let found = self.store.read_document(key).await;
        Ok(self.unless_damaged(found)?.flatten().map(|(_, document)| document))
    }

    async fn document(&mut self, name: &str, document: &Document) -> Result<()> {
        self.writer.write(&Entry::Document(name.into()));
        self.text(&document.encode()?).await;
        Ok(())
    }

    async fn text(&mut self, bytes: &[u8]) {
        for piece in bytes.chunks(CHUNK_BYTES) {
            self.writer.write_text(piece);
            self.hand_over(CHUNK_BYTES).await;
        }
    }

    async fn attachment(&mut self, attachment: &StoredAttachment) -> Result<()> {
        self.writer.write(&Entry::Attachment(attachment.meta.clone()));
        let mut pieces = attachment.pieces();
        while let Some(piece) = pieces.next().await? {
            self.writer.write(&Entry::Bytes(piece));
            self.hand_over(CHUNK_BYTES).await;
        }
        Ok(())
    }

    async fn actors(&mut self) -> Result<()> {
        let mut actors = Vec::new();
        for agent in self.store.keys_in(&layout::agents(), layout::is_storage_name).await? {
            let found = self.store.actors_in(&agent).await;
            actors.extend(self.unless_damaged(found)?.unwrap_or_default());
        }
        for keys in actors {
            let mut documents = Vec::new();
            for (name, key) in keys.documents() {
                documents.extend(self.read(key).await?.map(|document| (name, document)));
            }
            let folder = keys.folder.inside(&layout::agents());
            if let Some(folder) = folder.filter(|_| !documents.is_empty()) {
                self.writer.write(&Entry::Actor(folder.into()));
                for (name, document) in documents {
                    self.document(name, &document).await?;
                }
                self.writer.write(&Entry::Close);
            }
        }
        Ok(())
    }
}
