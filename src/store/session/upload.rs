//! Attachments on their way into the store.

use alloc::{string::String, vec::Vec};

use super::handle::Session;
use crate::hash::{self, Hasher};
use crate::store::runtime::Task;
use crate::store::schema::{AttachmentMeta, SessionKeys};
use crate::store::txn::{Staging, Txn};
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
    meta: AttachmentMeta,
    /// The bytes, if they came from an upload.
    staging: Option<Staging>,
    bytes: Vec<u8>,
}

impl Attachment {
    /// An attachment of these bytes. For one that shouldn't be in memory, use [`Session::upload`].
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        let bytes = bytes.into();
        Self { meta: meta(hash::sha256(&bytes), bytes.len() as u64), staging: None, bytes }
    }

    /// Says what the bytes are, like `image/png`.
    #[must_use]
    pub fn media_type(mut self, media_type: &str) -> Self {
        self.meta.media_type = Some(media_type.into());
        self
    }

    /// Its SHA-256, in hex.
    pub fn hash(&self) -> &str {
        &self.meta.hash
    }

    /// Its size in bytes.
    pub fn size(&self) -> u64 {
        self.meta.size
    }

    pub(crate) fn into_pending(self, session: &Session) -> PendingAttachment {
        let staging = self.staging.unwrap_or_else(|| Staging::new(session.staging_area()));
        PendingAttachment { meta: self.meta, staging, unstaged: self.bytes }
    }
}

impl core::fmt::Debug for Attachment {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_tuple("Attachment").field(&self.meta).finish_non_exhaustive()
    }
}

fn meta(hash: String, size: u64) -> AttachmentMeta {
    AttachmentMeta { hash, size, media_type: None, after: 0 }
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
    pub(crate) fn new(session: &Session) -> Self {
        Self {
            session: session.clone(),
            staging: Staging::new(session.staging_area()),
            hasher: Hasher::default(),
        }
    }

    /// Takes the next bytes.
    pub fn push(self, bytes: impl Into<Vec<u8>>) -> Task<Self> {
        self.step(bytes.into())
    }

    fn step(mut self, bytes: Vec<u8>) -> Task<Self> {
        self.session.clone().task(|_| async move {
            let result = self.take(&bytes).await;
            self.staging.discard_on_failure(result).await.map(|()| self)
        })
    }

    async fn take(&mut self, bytes: &[u8]) -> Result<()> {
        check_attachment_size(self.staging.len() + bytes.len() as u64)?;
        self.hasher.update(bytes);
        self.staging.push(bytes).await
    }

    /// Ends the bytes.
    pub fn finish(self) -> Attachment {
        let meta = meta(self.hasher.hex(), self.staging.len());
        Attachment { meta, staging: Some(self.staging), bytes: Vec::new() }
    }

    /// Gives up, and removes what was staged.
    pub fn abort(mut self) -> Task<()> {
        self.session.clone().task(|_| async move { self.staging.clear().await })
    }
}

/// An attachment that a commit will publish.
#[derive(Debug)]
pub(crate) struct PendingAttachment {
    pub(crate) meta: AttachmentMeta,
    pub(crate) staging: Staging,
    unstaged: Vec<u8>,
}

impl PendingAttachment {
    /// A copy of a stored attachment. A fork or an import may have thousands, so none is buffered in memory.
    pub(crate) fn copy(meta: AttachmentMeta, staging: Staging) -> Result<Self> {
        check_attachment_size(meta.size)?;
        Ok(Self { meta, staging: staging.with_buffer_limit(0), unstaged: Vec::new() })
    }

    pub(super) async fn stage(&mut self) -> Result<()> {
        check_attachment_size(self.meta.size)?;
        self.staging.push(&core::mem::take(&mut self.unstaged)).await?;
        self.staging.finish().await
    }

    /// Makes `txn` store it. That overwrites a stored copy, and so mends one that is damaged.
    pub(super) async fn publish(
        &self,
        keys: &SessionKeys,
        last_seq: u64,
        txn: &mut Txn,
    ) -> Result<()> {
        let meta = AttachmentMeta { after: self.meta.after.max(last_seq), ..self.meta.clone() };
        let (bytes_key, meta_key) = keys.attachment(&meta.hash);
        txn.put(&meta_key, meta.to_document().encode()?);
        self.staging.publish(&bytes_key, txn).await
    }
}
