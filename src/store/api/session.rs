//! The methods of a [`Session`], and those of a [`Draft`] that end it.

use alloc::{string::String, vec::Vec};

use crate::json::Events;
use crate::store::catalog::{Hit, search};
use crate::store::runtime::{Feed, Task};
use crate::store::schema::Document;
use crate::store::session::{
    Append, Batch, Branch, Checkup, Draft, DraftState, Fork, History, Import, Read, Receipt,
    Repair, Session, SessionInfo, StoredAttachment, Switch, Tail, Trim, Update, Upload,
    append_each, attachments, branches, check, delete, documents, draft, info,
};
use crate::{Cursor, Json, Result, ToJson};

impl Session {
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
        self.task(|session| async move { append_each(&session, &batches).await })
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
        Update::new(self, History::Extend)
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
    /// with `StaleCursor` if the record is not there. 0 removes every record. Documents and branches stay, and
    /// [`keep`](Update::keep) makes what it removes a branch too.
    pub fn rewind(&self, to: impl Into<Cursor>) -> Update {
        Update::new(self, History::Rewind(to.into()))
    }

    /// Lists the branches, in the order in which they leave the log, and then by time. To
    /// make one, [keep](Update::keep) what a rewind removes.
    ///
    /// ```
    /// # let store = logkeel_core::Store::open(logkeel_core::backend::Memory::new()).wait()?;
    /// # let chat = store.session("chat")?;
    /// let asked = chat.append("hi").wait()?.cursor;
    /// chat.append("hello").wait()?;
    /// chat.rewind(asked).keep().append("hey").wait()?;
    ///
    /// let first = chat.branches().wait()?[0];
    /// assert_eq!(chat.read().branch(first.id).wait()?.records.events::<&str>()?, ["hi", "hello"]);
    /// chat.switch_to(first.id).wait()?;
    /// # Ok::<(), logkeel_core::Error>(())
    /// ```
    pub fn branches(&self) -> Task<Vec<Branch>> {
        self.task(branches::list)
    }

    /// Makes the branch with this ID the live history, and what was live a branch.
    pub fn switch_to(&self, id: Cursor) -> Switch {
        Switch::new(self, id)
    }

    /// Removes the branch with this ID, except the records that other branches need, and tells whether there was one.
    pub fn remove_branch(&self, id: Cursor) -> Task<bool> {
        self.task(|session| branches::remove(session, id))
    }

    /// Copies the session to a new one with this ID.
    pub fn fork(&self, id: impl AsRef<str>) -> Fork {
        Fork::new(self, id.as_ref())
    }

    /// Starts the session's draft, creating the session if need be. It fails with `Busy` while a
    /// draft has a writer, and with `Interrupted` while one has none.
    pub fn start_draft(&self) -> Task<Draft> {
        self.task(draft::start)
    }

    /// Becomes the writer of an interrupted draft, to go on with it, commit it or discard it. It gives
    /// `None` if there is no draft, and fails with `Busy` if that has a writer.
    pub fn resume_draft(&self) -> Task<Option<Draft>> {
        self.task(draft::resume)
    }

    /// Reads the draft, or `None` if there is none.
    pub fn draft(&self) -> Task<Option<DraftState>> {
        self.task(draft::load)
    }

    /// Gives the draft or `None`, and again whenever that changes, with only the chunks that are new.
    /// It fails with `Deleted` if the session is.
    pub fn follow_draft(&self) -> Feed<Option<DraftState>> {
        draft::follow(self)
    }

    /// Starts an attachment that is too large to hold in memory.
    pub fn upload(&self) -> Upload {
        Upload::new(self)
    }

    /// Finds the attachment with this hash, without reading its bytes.
    pub fn attachment(&self, hash: &str) -> Task<Option<StoredAttachment>> {
        let hash = String::from(hash);
        self.task(
            |session| async move { Ok(attachments::load(&session, Some(&hash)).await?.pop()) },
        )
    }

    /// Finds every attachment, in order of hash.
    pub fn attachments(&self) -> Task<Vec<StoredAttachment>> {
        self.task(|session| async move { attachments::load(&session, None).await })
    }

    /// Removes the oldest records. [`InfoChange::cap`](crate::InfoChange::cap) does that as they come.
    pub fn trim(&self) -> Trim {
        Trim::new(self)
    }

    /// Reads the session's info, or `None` if there is no such session.
    pub fn info(&self) -> Task<Option<SessionInfo>> {
        self.task(info::load)
    }

    /// Reads a document, or `None` if there is none of that name.
    pub fn document(&self, name: &str) -> Task<Option<Document>> {
        let name = String::from(name);
        self.task(|session| async move { Ok(documents::load(&session, Some(&name)).await?.pop()) })
    }

    /// Reads every document, in order of name.
    pub fn documents(&self) -> Task<Vec<Document>> {
        self.task(|session| async move { documents::load(&session, None).await })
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
        self.task(delete::delete)
    }

    /// [Searches](crate::op::List::search) this session alone.
    pub fn search(&self, text: &str) -> Feed<Hit> {
        search::in_session(self, text, false)
    }

    /// [`search`](Self::search), in the branches too.
    pub fn search_with_branches(&self, text: &str) -> Feed<Hit> {
        search::in_session(self, text, true)
    }

    /// [Checks](crate::Store::check) this session alone, and the backend's own files, which it depends on.
    /// It fails with `NotFound` if there is no such session.
    pub fn check(&self) -> Task<Checkup> {
        self.task(check)
    }

    /// Repairs what [`check`](Self::check) finds.
    pub fn repair(&self) -> Repair {
        Repair::new(self)
    }
}

impl Draft {
    /// Appends the final events and removes the draft, in one commit. If it fails, the draft goes on.
    ///
    /// Records may have been appended meanwhile. But if the one that it came [after](Self::after) was
    /// rewound or replaced, it fails with `StaleCursor`, unless it is given an `expect`.
    pub fn commit(&self, events: impl IntoIterator<Item: ToJson>) -> Update {
        let mut update = self.session().update().append_all(events);
        update.0.draft = Some(self.clone());
        update
    }

    /// Removes the draft and appends nothing. Chunks that failed to be stored no longer matter.
    pub fn discard(&self) -> Task<()> {
        self.waiting_task(|draft| async move {
            draft.idle().await.ok();
            draft.commit([] as [Json; 0]).await.map(drop)
        })
    }
}
