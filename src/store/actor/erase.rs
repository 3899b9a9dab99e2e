//! Erasing an actor.

use alloc::{boxed::Box, string::String, vec::Vec};

use super::handles::Actor;
use crate::Result;
use crate::backend::{Key, Version};
use crate::store::schema::{SessionFolder, layout};
use crate::store::txn::{Attempt, Txn, is_damage};

/// How many sessions' infos one call to the backend reads.
const BATCH: usize = 64;

/// The result of [`Actor::erase`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Erased {
    /// The IDs of the sessions that were removed.
    pub sessions: Vec<String>,
    /// The folders of sessions whose info is damaged. Their owner is unknown, so they stay.
    pub unreadable: Vec<String>,
    /// The paths of what another program has put in the store under a name like that of something
    /// erased, such as `sessions/chat (1)`. logkeel can't open those, so they stay.
    pub copies: Vec<String>,
}

pub(crate) async fn erase(actor: Actor) -> Result<Erased> {
    actor.agent.store.check_writable()?;
    let erasure = Erasure {
        actor: &actor,
        joined: None,
        owned: Vec::new(),
        busy: Vec::new(),
        has_just_surveyed: false,
        result: Erased::default(),
    };
    actor.agent.store.txn().run(erasure, |this, txn| Box::pin(this.attempt(txn))).await
}

/// What the attempts at an erasure have learnt.
///
/// Its commit checks the info of every session that it removes, since one may pass to another owner.
/// Surveying a large store takes so long that a session in use is sure to change meanwhile. So the
/// sessions that did are read once more, just before the commit.
struct Erasure<'a> {
    actor: &'a Actor,
    /// The version of the actor's `joined` object before the last survey.
    joined: Option<Version>,
    /// In order of their folders' names.
    owned: Vec<Owned>,
    result: Erased,
    /// The actor's sessions that changed between the last two surveys.
    busy: Vec<SessionFolder>,
    has_just_surveyed: bool,
}

struct Owned {
    id: String,
    folder: SessionFolder,
    info_version: Version,
}

fn find(owned: &[Owned], folder: &str) -> Result<usize, usize> {
    owned.binary_search_by(|one| one.folder.name.as_str().cmp(folder))
}

impl Erasure<'_> {
    async fn attempt(&mut self, txn: &mut Txn) -> Attempt<Erased> {
        let (store, keys) = (&self.actor.agent.store, &self.actor.keys);
        // Every other attempt skips the survey, to finish under the fairness lock of the last conflict.
        self.has_just_surveyed = self.busy.is_empty() || !self.has_just_surveyed;
        if self.has_just_surveyed {
            self.survey().await?;
        }
        if let Some(SessionFolder { keys, .. }) = self.busy.first() {
            // The fairness lock may be tied to the first check. The session's writers check its log first.
            txn.check(&keys.log, store.version(&keys.log).await?);
        }
        self.read_infos(&self.busy.clone()).await?;
        txn.check(&keys.joined, self.joined);
        for Owned { folder, info_version, .. } in &self.owned {
            txn.check(&folder.keys.info, Some(*info_version)).remove(&folder.keys.folder);
        }
        if !self.owned.is_empty() || !store.backend.list(&keys.folder).await?.is_empty() {
            txn.remove(&keys.folder).commit().await?;
        }
        let sessions = self.owned.iter().map(|owned| owned.id.clone()).collect();
        Ok(Erased { sessions, ..self.result.clone() })
    }

    async fn survey(&mut self) -> Result<()> {
        let store = &self.actor.agent.store;
        // This is read first, so that a session which joins during the survey makes the commit fail.
        self.joined = store.version(&self.actor.keys.joined).await?;
        let before = core::mem::take(&mut self.owned);
        self.result.unreadable.clear();
        self.read_infos(&store.session_folders().await?).await?;
        let has_changed = |now: &&Owned| {
            find(&before, &now.folder.name)
                .is_ok_and(|at| before[at].info_version != now.info_version)
        };
        self.busy = self.owned.iter().filter(has_changed).map(|now| now.folder.clone()).collect();
        self.result.copies = self.find_copies().await?;
        Ok(())
    }

    /// Notes which of `folders` are the actor's now.
    async fn read_infos(&mut self, folders: &[SessionFolder]) -> Result<()> {
        let Actor { agent, name, .. } = self.actor;
        let owner = Some((agent.name.clone(), name.clone()));
        for batch in folders.chunks(BATCH) {
            for (folder, found) in batch.iter().zip(agent.store.read_infos(batch).await?) {
                let at = find(&self.owned, &folder.name).inspect(|&at| drop(self.owned.remove(at)));
                let (Ok(at) | Err(at)) = at;
                match found {
                    Ok(Some((info_version, info))) if info.owner() == owner => {
                        let id = folder.id(Some(&info.id)).unwrap_or_else(|| folder.name.clone());
                        let owned = Owned { id, folder: folder.clone(), info_version };
                        self.owned.insert(at, owned);
                    }
                    Ok(_) => {}
                    Err(error) if is_damage(&error) => {
                        self.result.unreadable.push(folder.name.clone());
                    }
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(())
    }

    async fn find_copies(&self) -> Result<Vec<String>> {
        let Actor { agent, name, .. } = self.actor;
        let (sessions, actors) = (layout::sessions(), layout::agent(&agent.name));
        let mut copies = agent.store.strays_in(&sessions, SessionFolder::is_name).await?;
        copies
            .retain(|path| is_named_after(path, &sessions, |name| find(&self.owned, name).is_ok()));
        let own_name = crate::id::storage_name(name);
        for path in agent.store.strays_in(&actors, layout::is_storage_name).await? {
            copies.extend(is_named_after(&path, &actors, |name| name == own_name).then_some(path));
        }
        Ok(copies)
    }
}

/// Whether the name of `path`, in `folder`, holds that of an original, as `Copy of chat` and
/// `chat.sync-conflict-1` do.
fn is_named_after(path: &str, folder: &Key, is_original: impl Fn(&str) -> bool) -> bool {
    let is_separator = |c: char| !(c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '~'));
    path[folder.as_str().len()..].split(is_separator).any(|word| {
        let ends = word.match_indices(['-', '_']).map(|(end, _)| end).chain([word.len()]);
        ends.into_iter().any(|end| is_original(&word[..end]))
    })
}
