//! Going through every session of a store.

use alloc::{string::String, vec::Vec};

use super::Store;
use super::info::Info;
use super::layout::{self, SessionKeys};
use crate::backend::{Key, Slice, Version};
use crate::sort::sorted;
use crate::{Error, Result, SessionId};

/// A folder that may hold a session.
#[derive(Clone)]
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

    pub(super) fn is_name(name: &str) -> bool {
        Self::named(name.into()).is_some()
    }

    /// Whether the name only stands for the ID, which the info then holds.
    pub(super) fn is_hashed(&self) -> bool {
        self.name.as_bytes().contains(&b'~')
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

    /// The keys directly in `folder` whose names are `wanted`, in order.
    pub(super) async fn keys_named(
        &self,
        folder: &Key,
        wanted: fn(&str) -> bool,
    ) -> Result<Vec<Key>> {
        let mut keys = self.keys_in(folder).await?;
        keys.retain(|key| key.inside(folder).is_some_and(wanted));
        Ok(keys)
    }

    /// In order, so that an export is the same from every backend.
    pub(super) async fn names_in(&self, folder: &Key) -> Result<Vec<String>> {
        Ok(sorted(self.backend.list(folder).await?, Ord::cmp))
    }

    /// Reads a session's info alone. It fails with `Unreadable` if that is damaged.
    pub(super) async fn read_info(&self, keys: &SessionKeys) -> StoredInfo {
        let [slice] = self.read([(&keys.info, super::WHOLE_VALUE)]).await?;
        parse_info(keys, slice)
    }

    /// [`read_info`](Self::read_info) for each of `folders`, in one call if all goes well.
    pub(super) async fn read_infos(&self, folders: &[Folder]) -> Result<Vec<StoredInfo>> {
        let reads: Vec<_> =
            folders.iter().map(|one| (&one.keys.info, super::WHOLE_VALUE)).collect();
        let mut infos = Vec::new();
        match self.read_all(&reads).await {
            Ok(slices) => {
                infos.extend(
                    folders.iter().zip(slices).map(|(one, slice)| parse_info(&one.keys, slice)),
                );
            }
            // One of them is to blame, and must hide no other.
            Err(error) if is_of_one_session(&error) => {
                for folder in folders {
                    infos.push(self.read_info(&folder.keys).await);
                }
            }
            Err(error) => return Err(error),
        }
        Ok(infos)
    }
}

type StoredInfo = Result<Option<(Version, Info)>>;

fn parse_info(keys: &SessionKeys, slice: Option<Slice>) -> StoredInfo {
    let Some(slice) = slice else { return Ok(None) };
    let info = Info::parse(&slice.bytes).ok_or_else(|| Error::unreadable(&keys.info))?;
    Ok(Some((slice.version, info)))
}

/// Whether an error says that one session is unsound, and not that the backend has failed.
pub(super) fn is_of_one_session(error: &Error) -> bool {
    matches!(error, Error::Unreadable { .. } | Error::UnsafePath { .. })
}
