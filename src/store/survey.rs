//! Going through every session of a store.

use alloc::{string::String, vec::Vec};

use super::Store;
use super::info::Info;
use super::layout::{self, SessionKeys};
use crate::backend::{Key, Version};
use crate::sort::sorted;
use crate::{Error, Result, SessionId};

/// A folder that may hold a session.
pub(super) struct Folder {
    pub(super) name: String,
    pub(super) keys: SessionKeys,
}

impl Folder {
    /// `None` if no session can have a folder of this name.
    pub(super) fn named(name: String) -> Option<Self> {
        let folder = Self { keys: SessionKeys::in_folder(&name)?, name };
        let is_plain_id =
            SessionId::new(&folder.name).is_ok_and(|id| id.folder_name() == folder.name);
        (folder.is_hashed() || is_plain_id).then_some(folder)
    }

    /// Whether the name only stands for the ID, which the info then holds.
    pub(super) fn is_hashed(&self) -> bool {
        self.name.contains('~')
    }

    /// The session's ID. A folder that was copied under another plain name is that session,
    /// whatever its info says.
    pub(super) fn id(&self, info: Option<&Info>) -> Option<String> {
        let named = info.map(|info| &info.id).filter(|id| id.folder_name() == self.name);
        named
            .map(|id| id.as_str().into())
            .or_else(|| (!self.is_hashed()).then(|| self.name.clone()))
    }
}

impl Store {
    pub(super) async fn folders(&self) -> Result<Vec<Folder>> {
        Ok(self
            .names_in(&layout::sessions())
            .await?
            .into_iter()
            .filter_map(Folder::named)
            .collect())
    }

    /// The keys directly in `folder`, in order, less any name that we could not have written.
    pub(super) async fn keys_in(&self, folder: &Key) -> Result<Vec<Key>> {
        let names = self.names_in(folder).await?;
        Ok(names.iter().filter_map(|name| Key::new(&alloc::format!("{folder}/{name}"))).collect())
    }

    /// In order, so that an export is the same from every backend.
    async fn names_in(&self, folder: &Key) -> Result<Vec<String>> {
        Ok(sorted(self.backend.list(folder).await?, Ord::cmp))
    }

    /// Reads a session's info alone. It fails with `Unreadable` if that is damaged.
    pub(super) async fn read_info(&self, keys: &SessionKeys) -> Result<Option<(Version, Info)>> {
        let [Some(slice)] = self.read([(&keys.info, super::WHOLE_VALUE)]).await? else {
            return Ok(None);
        };
        let info = Info::parse(&slice.bytes).ok_or_else(|| Error::unreadable(&keys.info))?;
        Ok(Some((slice.version, info)))
    }
}

/// Whether an error says that one session is unsound, and not that the backend has failed.
pub(super) fn is_of_one_session(error: &Error) -> bool {
    matches!(error, Error::Unreadable { .. } | Error::UnsafePath { .. })
}
