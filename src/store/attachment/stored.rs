//! Reading attachments.

use alloc::{boxed::Box, vec::Vec};

use super::{Note, check_hash};
use crate::backend::{Capability, Key, Span};
use crate::hash::Hasher;
use crate::store::page::PAGE_BYTES;
use crate::store::{Feed, Session, Task, layout};
use crate::{Error, Result};

/// An attachment of a session. Its bytes are read when they are asked for, and checked against its
/// hash: if they were altered, that fails with `Unreadable`.
#[derive(Clone, Debug)]
pub struct StoredAttachment {
    session: Session,
    pub(in crate::store) note: Note,
}

impl StoredAttachment {
    /// Its SHA-256, in hex.
    pub fn hash(&self) -> &str {
        &self.note.hash
    }

    /// Its size in bytes.
    pub fn size(&self) -> u64 {
        self.note.size
    }

    /// What its writer said that it is.
    pub fn media_type(&self) -> Option<&str> {
        self.note.media_type.as_deref()
    }

    /// Reads all of it.
    pub fn bytes(&self) -> Task<Vec<u8>> {
        let mut pieces = self.pieces();
        self.session.task(|_| {
            Box::pin(async move {
                let mut bytes = Vec::new();
                while let Some(piece) = pieces.next().await? {
                    bytes.extend(piece);
                }
                Ok(bytes)
            })
        })
    }

    /// Reads it a piece at a time. Only the end of the feed vouches for the pieces, and the last is
    /// withheld if they are wrong.
    pub fn stream(&self) -> Feed<Vec<u8>> {
        let mut pieces = self.pieces();
        self.session.feed(|out| {
            Box::pin(async move {
                while let Some(piece) = pieces.next().await? {
                    out.send(piece).await;
                }
                Ok(())
            })
        })
    }

    pub(in crate::store) fn pieces(&self) -> Pieces {
        Pieces { attachment: self.clone(), offset: Some(0), hasher: Hasher::default() }
    }
}

pub(in crate::store) struct Pieces {
    attachment: StoredAttachment,
    /// `None` after the last.
    offset: Option<u64>,
    hasher: Hasher,
}

impl Pieces {
    /// Generations are ignored: an attachment is only ever overwritten with the same bytes.
    pub(in crate::store) async fn next(&mut self) -> Result<Option<Vec<u8>>> {
        let StoredAttachment { session, note } = &self.attachment;
        let Some(start) = self.offset else { return Ok(None) };
        let (key, end) = (session.keys().attachment(&note.hash).0, start + PAGE_BYTES);
        let [piece] = session.store().read([(&key, Span::Range(start..end))]).await?;
        let Some(piece) = piece else {
            let is_detached = session.load_attachments(Some(&note.hash)).await?.is_empty();
            let gone = Error::not_found("the attachment");
            return Err(if is_detached { gone } else { Error::unreadable(key) });
        };
        self.hasher.update(&piece.bytes);
        self.offset = (end < note.size).then_some(end);
        if piece.version.len != note.size
            || (self.offset.is_none() && self.hasher.hex() != note.hash)
        {
            return Err(Error::unreadable(key));
        }
        Ok(Some(piece.bytes))
    }
}

impl Session {
    /// Finds one attachment, or else all of them in order of hash.
    pub(in crate::store) async fn load_attachments(
        &self,
        hash: Option<&str>,
    ) -> Result<Vec<StoredAttachment>> {
        self.store().require(Capability::Documents)?;
        let notes = match hash {
            Some(hash) => check_hash(hash).map(|()| [self.keys().attachment(hash).1].into())?,
            None => self.store().keys_named(&self.keys().attachments(), layout::is_note).await?,
        };
        let mut found = Vec::new();
        for key in notes {
            found.extend(self.read_attachment(&key).await?);
        }
        // Last, so that these can't be the attachments of a session that has replaced this one.
        self.view().await?;
        Ok(found)
    }

    pub(in crate::store) async fn read_attachment(
        &self,
        key: &Key,
    ) -> Result<Option<StoredAttachment>> {
        let Some((_, document)) = self.store().read_document(key).await? else { return Ok(None) };
        let note = Note::from_document(document)
            .filter(|note| self.keys().attachment(&note.hash).1 == *key)
            .ok_or_else(|| Error::unreadable(key))?;
        Ok(Some(StoredAttachment { session: self.clone(), note }))
    }
}
