//! Reading a session's documents.

use alloc::vec::Vec;

use super::handle::Session;
use crate::Result;
use crate::backend::Capability;
use crate::store::schema::{Document, layout};

/// Reads the document of this name, or else all of them in order of name.
pub(crate) async fn load(session: &Session, name: Option<&str>) -> Result<Vec<Document>> {
    let (store, keys) = (session.store(), session.keys());
    store.require(Capability::Documents)?;
    let wanted = match name {
        Some(name) => [keys.document(name)].into(),
        None => store.keys_in(&keys.documents(), layout::is_document).await?,
    };
    let mut documents: Vec<Document> = Vec::new();
    for key in wanted {
        if let Some((_, document)) = store.read_document(&key).await?
            && !keys.is_copy_of_document(&key, &document.name)
        {
            documents
                .insert(documents.partition_point(|other| other.name < document.name), document);
        }
    }
    // This fails with `Deleted` if the documents were those of a later session with the same ID.
    session.current_view().await?;
    Ok(documents)
}
