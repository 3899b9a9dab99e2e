//! Making an archive.

use alloc::{boxed::Box, string::String, vec::Vec};

use super::lines::{Entry, SessionHeader, Writer};
use crate::backend::{Capability, Key};
use crate::log::Seek;
use crate::store::feed::Outlet;
use crate::store::layout;
use crate::store::prefix::Copier;
use crate::store::source::{Attempt, Interrupt, persist};
use crate::store::survey::is_of_one_session;
use crate::store::view::View;
use crate::store::{Document, Feed, Session, Store, StoredAttachment, info::Info};
use crate::{Cursor, Error, Result};

/// About how much of the archive is handed over at once.
const CHUNK_BYTES: usize = 256 << 10;

/// Makes one JSON Lines archive of sessions: each log byte for byte, with its info, documents and
/// attachments. An archive of the whole store has its actors too. Drafts and torn bytes stay out.
///
/// The same sessions give the same archive on every backend. [`Store::import`] takes it in.
#[derive(Debug)]
#[must_use = "an export does nothing until it is streamed"]
pub struct Export {
    store: Store,
    chosen: Option<Vec<(String, Cursor)>>,
    has_secrets: bool,
}

impl Export {
    pub(in crate::store) fn new(store: Store) -> Self {
        Self { store, chosen: None, has_secrets: false }
    }

    /// Takes these sessions, beside any chosen before. It fails with `NotFound` if one is missing.
    pub fn sessions(mut self, ids: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let whole = ids.into_iter().map(|id| (id.as_ref().into(), Cursor::START));
        self.chosen.get_or_insert_default().extend(whole);
        self
    }

    /// Takes what this session has gained after the cursor, which is where a copy of it ends: the
    /// later records, the documents and attachments written since, and the info.
    pub fn session_after(mut self, id: impl AsRef<str>, cursor: impl Into<Cursor>) -> Self {
        self.chosen.get_or_insert_default().push((id.as_ref().into(), cursor.into()));
        self
    }

    /// Keeps the `env` of spawn configs, which is otherwise left out.
    pub fn secrets(self) -> Self {
        Self { has_secrets: true, ..self }
    }

    /// Gives the archive's bytes, in bounded memory. Others may write meanwhile.
    ///
    /// A damaged log goes in as it is. Anything else that is damaged is left out: the archive is
    /// still finished, and then the feed ends with the first such error.
    pub fn stream(self) -> Feed<Vec<u8>> {
        self.store.clone().feed(|out| {
            let (writer, has_secrets) = (Writer::default(), self.has_secrets);
            let exporter = Exporter {
                store: self.store,
                has_secrets,
                out,
                writer,
                is_in_session: false,
                left_out: None,
            };
            Box::pin(exporter.run(self.chosen))
        })
    }
}

struct Exporter {
    store: Store,
    has_secrets: bool,
    out: Outlet<Vec<u8>>,
    writer: Writer,
    is_in_session: bool,
    left_out: Option<Error>,
}

impl Exporter {
    async fn run(mut self, chosen: Option<Vec<(String, Cursor)>>) -> Result<()> {
        self.store.require(Capability::Events)?;
        let is_whole_store = chosen.is_none();
        let sessions =
            if let Some(chosen) = chosen { chosen } else { self.every_session().await? };
        self.writer.write(&Entry::Start { sessions: sessions.len() as u64 });
        for (id, after) in sessions {
            let session = self.store.session(id)?;
            match persist!(self.try_session(&session, after).await) {
                Err(Error::NotFound { .. } | Error::Deleted { .. }) if is_whole_store => {}
                result => drop(
                    self.unless_damaged(result.map_err(|error| error.in_session(session.id())))?,
                ),
            }
        }
        if is_whole_store {
            self.actors().await?;
        }
        self.writer.write(&Entry::End);
        self.hand_over(0).await;
        self.left_out.map_or(Ok(()), Err)
    }

    async fn every_session(&mut self) -> Result<Vec<(String, Cursor)>> {
        self.store.require(Capability::Listing)?;
        let mut sessions = Vec::new();
        for folder in self.store.folders().await? {
            let mut info = None;
            if folder.is_hashed() {
                let found = self.store.read_info(&folder.keys).await;
                info = self.unless_damaged(found)?.flatten().map(|(_, info)| info);
            }
            sessions.extend(folder.id(info.as_ref()).map(|id| (id, Cursor::START)));
        }
        Ok(sessions)
    }

    fn unless_damaged<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if is_of_one_session(&error) => {
                self.left_out.get_or_insert(error);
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

    async fn try_session(&mut self, session: &Session, after: Cursor) -> Attempt<()> {
        let result = self.session(session, after).await;
        if core::mem::take(&mut self.is_in_session) {
            self.writer.write(if result.is_ok() { &Entry::Close } else { &Entry::DropSession });
        }
        result
    }

    async fn session(&mut self, session: &Session, after: Cursor) -> Attempt<()> {
        let mut view = session.look().await?;
        let info = self.unless_damaged(view.sound_info(session))?;
        let info = info.unwrap_or_else(|| Info::new(session.id(), 0, view.last_active()));
        let start = view.log.search(Seek::new(after.unchecked_start(), &view.end)).await??;
        let after = match start.cursor() {
            _ if after.is_checked() => after,
            found if found.seq == after.seq || found == Cursor::START => found,
            _ => return Err(Error::stale(after).into()),
        };
        let (documents, attachments) = self.objects(session, &view, after).await?;
        let (through, range) = (view.end.cursor(), start.offset()..view.end.torn().start);
        let mut log = Copier::new(session, &mut view, range, through).await?;

        let (id, info) = (session.id().clone(), info.portable(session.id()));
        self.writer.write(&Entry::Session(SessionHeader { id, after, through, info }));
        self.is_in_session = true;
        while let Some(piece) = log.next().await? {
            self.writer.write_text(&piece);
            self.hand_over(CHUNK_BYTES).await;
        }
        for document in documents {
            let document = if self.has_secrets { document } else { document.without_secrets() };
            self.document(&document.name, &document).await?;
        }
        for attachment in attachments {
            let result = self.attachment(&attachment).await;
            if matches!(result, Err(Error::NotFound { .. }))
                || self.unless_damaged(result)?.is_none()
            {
                self.writer.write(&Entry::DropAttachment);
            }
        }
        Ok(())
    }

    /// The documents and attachments that were written since `after`, as of `view`.
    async fn objects(
        &mut self,
        session: &Session,
        view: &View,
        after: Cursor,
    ) -> Attempt<(Vec<Document>, Vec<StoredAttachment>)> {
        let (keys, mut documents, mut attachments) = (session.keys(), Vec::new(), Vec::new());
        for key in self.store.documents_in(&keys.documents()).await? {
            documents.extend(self.read(&key).await?.filter(|document| document.after >= after.seq));
        }
        for key in self.store.documents_in(&keys.attachments()).await? {
            let found = self.unless_damaged(session.read_attachment(&key).await)?.flatten();
            attachments.extend(found.filter(|stored| stored.note.after >= after.seq));
        }
        // Otherwise a snapshot could be of records that the archive lacks.
        let is_of_one_moment = self.store.version(&keys.info).await? == view.info_version;
        is_of_one_moment.then_some((documents, attachments)).ok_or(Interrupt::Changed)
    }

    async fn read(&mut self, key: &Key) -> Result<Option<Document>> {
        let found = self.store.read_document(key).await;
        Ok(self.unless_damaged(found)?.flatten().map(|(_, document)| document))
    }

    async fn document(&mut self, name: &str, document: &Document) -> Result<()> {
        self.writer.write(&Entry::Document(name.into()));
        for piece in document.encode()?.chunks(CHUNK_BYTES) {
            self.writer.write_text(piece);
            self.hand_over(CHUNK_BYTES).await;
        }
        Ok(())
    }

    async fn attachment(&mut self, attachment: &StoredAttachment) -> Result<()> {
        self.writer.write(&Entry::Attachment(attachment.note.clone()));
        let mut pieces = attachment.pieces();
        while let Some(piece) = pieces.next().await? {
            self.writer.write(&Entry::Bytes(piece));
            self.hand_over(CHUNK_BYTES).await;
        }
        Ok(())
    }

    async fn actors(&mut self) -> Result<()> {
        for keys in self.store.every_actor().await? {
            let mut documents = Vec::new();
            for (name, key) in keys.documents() {
                documents.extend(self.read(key).await?.map(|document| (name, document)));
            }
            if let Some(folder) =
                keys.folder.inside(&layout::agents()).filter(|_| !documents.is_empty())
            {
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
