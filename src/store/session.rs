//! The handle on a session.

use alloc::{boxed::Box, string::String, sync::Arc, vec::Vec};
use core::fmt;

use super::handle::Shared;
use super::update::History;
use super::{
    Append, Batch, Document, Draft, DraftState, Feed, Fork, Import, Read, Receipt, SessionInfo,
    StoredAttachment, Tail, Task, Trim, Update, Upload,
};
use crate::backend::Capability;
use crate::json::Events;
use crate::{Cursor, Error, Result, SessionId, ToJson};

/// A handle on one session. Clones are cheap, and count as the same handle.
///
/// Any number of handles, in any process or tab, may write to a session at once. A handle that has
/// seen the session fails with `Deleted` once someone else removes it, so that a late append can't
/// bring it back.
#[derive(Clone)]
pub struct Session(pub(super) Arc<Shared>);

impl Session {
    /// The session's ID.
    pub fn id(&self) -> &SessionId {
        &self.0.id
    }

    /// Appends one event, creating the session if need be.
    pub fn append(&self, event: &(impl ToJson + ?Sized)) -> Append {
        let mut events = Events::with_room_for(1);
        Append::new(self, event.add_to(&mut events).map(|()| events))
    }

    /// Appends events as a batch, which becomes visible whole or not at all.
    pub fn append_all(&self, events: impl IntoIterator<Item: ToJson>) -> Append {
        Append::new(self, Events::of(events))
    }

    /// Appends one event from its JSON text, which will come back as it is.
    pub fn append_raw(&self, json: &str) -> Append {
        self.append_all_raw([json])
    }

    /// [`append_all`](Self::append_all), from JSON texts.
    pub fn append_all_raw(&self, events: impl IntoIterator<Item: AsRef<str>>) -> Append {
        Append::new(self, Events::of_raw(events))
    }

    /// Appends several batches in order, for the cost of one commit.
    ///
    /// They stay separate appends: each has its own result, one whose `expect` fails doesn't stop
    /// the others, and a crash may keep some and not the rest.
    pub fn append_each(&self, batches: Vec<Batch>) -> Task<Vec<Result<Receipt>>> {
        self.task(|session| Box::pin(async move { session.write(&batches).await }))
    }

    /// Reads records, oldest first: all of them, unless options say otherwise. It can also
    /// [stream](Read::stream) them, or [follow](Read::follow) the session.
    pub fn read(&self) -> Read {
        Read::new(self)
    }

    /// Reads the last records, oldest first: 100 of them, unless options say otherwise.
    pub fn tail(&self) -> Tail {
        Tail::new(self)
    }

    /// Starts an update, which writes events, info, documents and attachments in one commit.
    pub fn update(&self) -> Update {
        Update::new(self, History::Keep)
    }

    /// Replaces the whole history with these events, atomically. The numbering goes on, and every
    /// cursor on an old record becomes stale. Info and documents stay, and can change in the same
    /// commit.
    pub fn replace(&self, events: impl IntoIterator<Item: ToJson>) -> Update {
        Update::new(self, History::Replace).append_all(events)
    }

    /// Removes the records after this one, which may be inside a batch. Chain
    /// [`append`](Update::append) to edit a message, or regenerate an answer, in the same commit.
    ///
    /// The numbering goes on from the cursor, and cursors on what was removed become stale. It fails
    /// with `StaleCursor` if the record is not there. 0 removes every record. Documents stay.
    pub fn rewind(&self, to: impl Into<Cursor>) -> Update {
        Update::new(self, History::Rewind(to.into()))
    }

    /// Copies the session to a new one with this ID.
    pub fn fork(&self, id: impl AsRef<str>) -> Fork {
        Fork::new(self, id.as_ref())
    }

    /// Starts the session's draft, creating the session if need be. It fails with `Busy` while a
    /// draft has a writer, and with `Interrupted` while one has none.
    pub fn start_draft(&self) -> Task<Draft> {
        self.task(|session| Box::pin(async move { session.begin_draft().await }))
    }

    /// Becomes the writer of an interrupted draft, to go on with it, commit it or discard it. It gives
    /// `None` if there is no draft, and fails with `Busy` if that has a writer.
    pub fn resume_draft(&self) -> Task<Option<Draft>> {
        self.task(|session| Box::pin(async move { session.take_over_draft().await }))
    }

    /// Reads the draft, or `None` if there is none.
    pub fn draft(&self) -> Task<Option<DraftState>> {
        self.task(|session| Box::pin(async move { session.load_draft().await }))
    }

    /// Gives the draft or `None`, and again whenever that changes, with only the chunks that are new.
    /// It fails with `Deleted` if the session is.
    pub fn follow_draft(&self) -> Feed<Option<DraftState>> {
        self.draft_feed()
    }

    /// Starts an attachment that is too large to hold in memory.
    pub fn upload(&self) -> Upload {
        Upload::new(self)
    }

    /// Finds the attachment with this hash, without reading its bytes.
    pub fn attachment(&self, hash: &str) -> Task<Option<StoredAttachment>> {
        let hash = String::from(hash);
        self.task(|session| {
            Box::pin(async move { Ok(session.load_attachments(Some(&hash)).await?.pop()) })
        })
    }

    /// Finds every attachment, in order of hash.
    pub fn attachments(&self) -> Task<Vec<StoredAttachment>> {
        self.task(|session| Box::pin(async move { session.load_attachments(None).await }))
    }

    /// Removes the oldest records. [`InfoChange::cap`](crate::InfoChange::cap) does that as they come.
    pub fn trim(&self) -> Trim {
        Trim::new(self)
    }

    /// Reads the session's info, or `None` if there is no such session.
    pub fn info(&self) -> Task<Option<SessionInfo>> {
        self.task(|session| {
            Box::pin(async move {
                session.store().require(Capability::Info)?;
                let view = session.view().await?;
                if view.has_damaged_info() {
                    return Err(Error::unreadable(&session.keys().info));
                }
                Ok(view
                    .exists()
                    .then(|| SessionInfo::new(session.id().as_str().into(), Some(&view))))
            })
        })
    }

    /// Reads a document, or `None` if there is none of that name.
    pub fn document(&self, name: &str) -> Task<Option<Document>> {
        let name = String::from(name);
        self.task(|session| {
            Box::pin(async move { Ok(session.load_documents(Some(&name)).await?.pop()) })
        })
    }

    /// Reads every document, in order of name.
    pub fn documents(&self) -> Task<Vec<Document>> {
        self.task(|session| Box::pin(async move { session.load_documents(None).await }))
    }

    /// Starts filling the session, which must have no records, from a JSON Lines file.
    pub fn import(&self) -> Import {
        Import::new(self)
    }

    /// Removes the session and all that is stored with it, and tells whether there was one. This
    /// handle can then start it anew.
    ///
    /// If the session that this handle has seen is gone and another has its ID, that one stays. This
    /// then gives `false`, and the handle goes on failing with `Deleted`.
    pub fn delete(&self) -> Task<bool> {
        self.task(|session| Box::pin(async move { session.remove().await }))
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Session").field(&self.id().as_str()).finish()
    }
}
