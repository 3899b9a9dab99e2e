//! Reading attachments.

use alloc::vec::Vec;

use super::handle::Session;
use super::page::PAGE_BYTES;
use crate::backend::{Capability, Key, Span};
use crate::hash::Hasher;
use crate::store::runtime::{Feed, Task};
use crate::store::schema::{AttachmentMeta, check_hash, layout};
use crate::{Error, Result};

/// An attachment of a session. Its bytes are read when they are asked for, and checked against its
/// hash: if they were altered, that fails with `Unreadable`.
#[derive(Clone, Debug)]
pub struct StoredAttachment {
    session: Session,
    pub(crate) meta: AttachmentMeta,
}

impl StoredAttachment {
    /// Its SHA-256, in hex.
    pub fn hash(&self) -> &str {
        &self.meta.hash
    }

    /// Its size in bytes.
    pub fn size(&self) -> u64 {
        self.meta.size
    }

    /// What its writer said that it is.
    pub fn media_type(&self) -> Option<&str> {
        self.meta.media_type.as_deref()
    }

    /// Reads all of it.
    pub fn bytes(&self) -> Task<Vec<u8>> {
        let mut pieces = self.pieces();
        self.session.task(|_| async move {
            let mut bytes = Vec::new();
            while let Some(piece) = pieces.next().await? {
                bytes.extend(piece);
            }
            Ok(bytes)
        })
    }

    /// Reads it a piece at a time. The hash is checked only at the end, and the last piece is
    /// withheld if it doesn't match.
    pub fn stream(&self) -> Feed<Vec<u8>> {
        let mut pieces = self.pieces();
        self.session.feed(|_, out| async move {
            while let Some(piece) = pieces.next().await? {
                out.send(piece).await;
            }
            Ok(())
        })
    }

    pub(crate) fn pieces(&self) -> Pieces {
        Pieces { attachment: self.clone(), offset: Some(0), hasher: Hasher::default() }
    }
}

pub(crate) struct Pieces {
    attachment: StoredAttachment,
    /// `None` after the last.
    offset: Option<u64>,
    hasher: Hasher,
}

impl Pieces {
    /// Generations are ignored: an attachment is only ever overwritten with the same bytes.
    pub(crate) async fn next(&mut self) -> Result<Option<Vec<u8>>> {
        let StoredAttachment { session, meta } = &self.attachment;
        let Some(start) = self.offset else { return Ok(None) };
        let (key, end) = (session.keys().attachment(&meta.hash).0, start + PAGE_BYTES);
        let [piece] = session.store().read([(&key, Span::Range(start..end))]).await?;
        let Some(piece) = piece else {
            let is_detached = load(session, Some(&meta.hash)).await?.is_empty();
            let gone = Error::not_found("the attachment");
            return Err(if is_detached { gone } else { Error::unreadable(key) });
        };
        self.hasher.update(&piece.bytes);
        self.offset = (end < meta.size).then_some(end);
        if piece.version.len != meta.size
            || (self.offset.is_none() && self.hasher.hex() != meta.hash)
        {
            return Err(Error::unreadable(key));
        }
        Ok(Some(piece.bytes))
    }
}

/// Finds the attachment with this hash, or else all of them in order of hash.
pub(crate) async fn load(session: &Session, hash: Option<&str>) -> Result<Vec<StoredAttachment>> {
    session.store().require(Capability::Documents)?;
    let keys = match hash {
        Some(hash) => check_hash(hash).map(|()| [session.keys().attachment(hash).1].into())?,
        None => meta_keys(session).await?,
    };
    let mut found = Vec::new();
    for key in keys {
        found.extend(read(session, &key).await?);
    }
    // This fails with `Deleted` if the attachments were those of a later session with the same ID.
    session.current_view().await?;
    Ok(found)
}

pub(crate) async fn meta_keys(session: &Session) -> Result<Vec<Key>> {
    session.store().keys_in(&session.keys().attachments(), layout::is_attachment_meta).await
}

/// Reads the attachment whose metadata is at `key`.
pub(crate) async fn read(session: &Session, key: &Key) -> Result<Option<StoredAttachment>> {
    let Some((_, document)) = session.store().read_document(key).await? else { return Ok(None) };
    let meta = AttachmentMeta::from_document(document)
        .filter(|meta| session.keys().attachment(&meta.hash).1 == *key)
        .ok_or_else(|| Error::unreadable(key))?;
    Ok(Some(StoredAttachment { session: session.clone(), meta }))
}
