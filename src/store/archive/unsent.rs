//! Keeping an export after a cursor complete, when the log has grown by an import.
//!
//! Such an export leaves out the documents and attachments that were written before the cursor's record. That
//! assumes that a copy which has the record got it from here, along with those. A record that came by an import
//! was in another copy first. So what that copy lacked must count as written after it.

use alloc::{string::String, vec::Vec};

use crate::Result;
use crate::store::schema::{Document, layout};
use crate::store::session::{Session, attachments};
use crate::store::txn::{Txn, is_damage};

/// What an archive holds of a session beside its records.
#[derive(Debug, Default)]
pub(super) struct Contents {
    pub(super) documents: Vec<Document>,
    pub(super) attachment_hashes: Vec<String>,
}

impl Contents {
    fn has(&self, stored: &Document, is_attachment: bool) -> bool {
        if is_attachment {
            return self.attachment_hashes.contains(&stored.name);
        }
        self.documents.iter().any(|own| own.name == stored.name && !stored.is_later_than(own))
    }
}

/// Makes `txn` date to `new_end` whatever was written since the log came to `old_end`, and is not in `archive`.
pub(super) async fn carry_forward(
    session: &Session,
    archive: &Contents,
    (old_end, new_end): (u64, u64),
    txn: &mut Txn,
) -> Result<()> {
    let store = session.store();
    let documents = store.keys_in(&session.keys().documents(), layout::is_document).await?;
    for (keys, is_attachment) in
        [(documents, false), (attachments::meta_keys(session).await?, true)]
    {
        for key in keys {
            match store.read_document(&key).await {
                Ok(Some((_, stored)))
                    if stored.after >= old_end
                        && !archive.has(&stored, is_attachment)
                        && txn.pending.writes.iter().all(|write| *write.key() != key) =>
                {
                    txn.put(&key, Document { after: new_end, ..stored }.encode()?);
                }
                Err(error) if !is_damage(&error) => return Err(error),
                _ => {}
            }
        }
    }
    Ok(())
}
