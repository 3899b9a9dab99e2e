//! Attachments on their way in.

use alloc::{boxed::Box, string::String, vec::Vec};

use super::Note;
use crate::backend::{Commit, Write};
use crate::hash::{self, Hasher};
use crate::store::layout::SessionKeys;
use crate::store::staging::Staging;
use crate::store::{Session, Task};
use crate::{Error, Result, limits};

/// Bytes to store beside a log, such as an image. Put its [`hash`](Self::hash) in an event, and
/// [attach](crate::op::Append::attach) it to that event's append.
///
/// ```
/// # use logkeel_core::Attachment;
/// # let store = logkeel_core::Store::open(logkeel_core::backend::Memory::new()).wait()?;
/// # let chat = store.session("chat")?;
/// let image = Attachment::new(*b"GIF89a").media_type("image/gif");
/// let hash = image.hash().to_owned();
/// chat.append(&serde_json::json!({ "image": hash })).attach(image).wait()?;
///
/// let stored = chat.attachment(&hash).wait()?.expect("it was stored");
/// assert_eq!(stored.bytes().wait()?, b"GIF89a");
/// # Ok::<(), logkeel_core::Error>(())
/// ```
pub struct Attachment {
    note: Note,
    /// What an upload has taken.
    staging: Option<Staging>,
    bytes: Vec<u8>,
}

impl Attachment {
    /// An attachment of these bytes. For one that shouldn't be in memory, use [`Session::upload`].
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        let bytes = bytes.into();
        Self { note: note(hash::sha256(&bytes), bytes.len() as u64), staging: None, bytes }
    }

    /// Says what the bytes are, like `image/png`.
    #[must_use]
    pub fn media_type(mut self, media_type: &str) -> Self {
        self.note.media_type = Some(media_type.into());
        self
    }

    /// Its SHA-256, in hex.
    pub fn hash(&self) -> &str {
        &self.note.hash
    }

    /// Its size in bytes.
    pub fn size(&self) -> u64 {
        self.note.size
    }

    pub(in crate::store) fn arriving(self, session: &Session) -> Arriving {
        let staging = self.staging.unwrap_or_else(|| Staging::new(session));
        Arriving { note: self.note, staging, unstaged: self.bytes }
    }
}

impl core::fmt::Debug for Attachment {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_tuple("Attachment").field(&self.note).finish_non_exhaustive()
    }
}

fn note(hash: String, size: u64) -> Note {
    Note { hash, size, media_type: None, after: 0 }
}

/// Refuses an attachment of this many bytes, if that is past the limit.
pub fn check_attachment_size(size: u64) -> Result<()> {
    let too_large = || Error::over_limit(limits::ATTACHMENT_BYTES, "bytes in an attachment");
    (size <= limits::ATTACHMENT_BYTES).then_some(()).ok_or_else(too_large)
}

/// An [`Attachment`] that is made a piece at a time, in bounded memory.
///
/// Each step takes the upload and gives it back, and it stages its bytes, as [`Import`](crate::Import)
/// does.
#[derive(Debug)]
#[must_use = "an upload stores nothing until it is finished and attached"]
pub struct Upload {
    session: Session,
    staging: Staging,
    hasher: Hasher,
}

impl Upload {
    pub(in crate::store) fn new(session: &Session) -> Self {
        Self { session: session.clone(), staging: Staging::new(session), hasher: Hasher::default() }
    }

    /// Takes the next bytes.
    pub fn push(self, bytes: impl Into<Vec<u8>>) -> Task<Self> {
        self.step(bytes.into())
    }

    fn step(mut self, bytes: Vec<u8>) -> Task<Self> {
        self.session.clone().task(|_| {
            Box::pin(async move {
                let result = self.take(&bytes).await;
                self.staging.discard_on_failure(result).await.map(|()| self)
            })
        })
    }

    async fn take(&mut self, bytes: &[u8]) -> Result<()> {
        check_attachment_size(self.staging.len() + bytes.len() as u64)?;
        self.hasher.update(bytes);
        self.staging.push(bytes).await
    }

    /// Ends the bytes.
    pub fn finish(self) -> Attachment {
        let note = note(self.hasher.hex(), self.staging.len());
        Attachment { note, staging: Some(self.staging), bytes: Vec::new() }
    }

    /// Gives up, and removes what was staged.
    pub fn abort(self) -> Task<()> {
        self.session.clone().task(|_| Box::pin(async move { self.staging.discard().await }))
    }
}

/// An attachment that a commit will publish.
#[derive(Debug)]
pub(in crate::store) struct Arriving {
    pub(in crate::store) note: Note,
    pub(in crate::store) staging: Staging,
    unstaged: Vec<u8>,
}

impl Arriving {
    /// One of many, so none of its bytes wait in memory.
    pub(in crate::store) fn copy(note: Note, stage_in: &Session) -> Result<Self> {
        check_attachment_size(note.size)?;
        Ok(Self { note, staging: Staging::new(stage_in).holding(0), unstaged: Vec::new() })
    }

    pub(in crate::store) async fn stage(&mut self) -> Result<()> {
        check_attachment_size(self.note.size)?;
        self.staging.push(&core::mem::take(&mut self.unstaged)).await?;
        self.staging.finish().await
    }

    /// It overwrites a stored copy, which mends one that is damaged.
    pub(in crate::store) async fn publish(
        &self,
        keys: &SessionKeys,
        last_seq: u64,
        commit: &mut Commit,
    ) -> Result<()> {
        let note = Note { after: self.note.after.max(last_seq), ..self.note.clone() };
        let (bytes_key, key) = keys.attachment(&note.hash);
        commit.writes.push(Write::Blob { key, bytes: note.to_document().encode()? });
        self.staging.publish(bytes_key, commit).await
    }
}

/// Removes what is staged of attachments that were not published.
pub(in crate::store) async fn discard(attachments: &[Arriving]) {
    for arriving in attachments {
        // The operation's own result is the one to report. Bytes that stay behind are never read.
        arriving.staging.discard().await.ok();
    }
}
