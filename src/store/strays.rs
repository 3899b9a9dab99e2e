//! Stray files: what people and other programs have put in a store's folder.
//!
//! Every operation passes over them. A check names them, since one such as `events (conflicted
//! copy).jsonl` may hold records that the store lacks.

use alloc::{format, string::String, vec::Vec};

use super::Store;
use super::layout::{self, SessionKeys};
use super::survey::is_of_one_session;
use crate::Result;
use crate::backend::Key;

/// Whether it is what a file manager notes about a folder, which holds nothing of the store's.
fn is_folder_metadata(name: &str) -> bool {
    let known = [".DS_Store", ".directory", "desktop.ini", "Thumbs.db"];
    name.starts_with("._") || known.iter().any(|known| known.eq_ignore_ascii_case(name))
}

impl Store {
    /// The paths of what lies directly in `folder` under a name that is not `ours`.
    pub(super) async fn strays_in(
        &self,
        folder: &Key,
        ours: fn(&str) -> bool,
    ) -> Result<Vec<String>> {
        let names = match self.names_in(folder).await {
            // Whoever reads the folder's objects reports that.
            Err(error) if is_of_one_session(&error) => Vec::new(),
            names => names?,
        };
        let strays = names.iter().filter(|name| !ours(name) && !is_folder_metadata(name));
        Ok(strays.map(|name| format!("{folder}/{name}")).collect())
    }

    pub(super) async fn strays_in_session(&self, keys: &SessionKeys) -> Result<Vec<String>> {
        let mut strays = self.strays_in(&keys.folder, SessionKeys::is_member).await?;
        strays.extend(self.strays_in(&keys.documents(), layout::is_document).await?);
        strays.extend(self.strays_in(&keys.attachments(), layout::is_part_of_attachment).await?);
        Ok(strays)
    }
}
