//! Erasing an actor.

use alloc::{boxed::Box, format, string::String, vec::Vec};

use super::erase_markers;
use crate::Result;
use crate::backend::{Capability, Key, Span, Version};
use crate::id::storage_name;
use crate::store::schema::{ActorKeys, Erasure, Info, SessionFolder, layout, summary};
use crate::store::txn::{Attempt, Interrupt, Store, Txn, is_damage};

/// How many sessions' infos one call to the backend reads.
const BATCH: usize = 64;

/// The result of [`Actor::erase`](crate::Actor::erase).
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

/// Erases `actor` under `agent`, or with none under every agent.
pub(crate) async fn erase(store: Store, agent: Option<String>, actor: String) -> Result<Erased> {
    let (agent, actor) = (agent.as_deref().map(storage_name), storage_name(&actor));
    let marker = Erasure::new(store.backend.unique(), agent.as_deref(), &actor);
    erase_folders(&store, agent.as_deref(), &actor, marker).await
}

/// The same, by the names of their folders. It does nothing if the store has `marker` already.
pub(crate) async fn erase_folders(
    store: &Store,
    agent: Option<&str>,
    actor: &str,
    marker: Erasure,
) -> Result<Erased> {
    store.require_writable(Capability::Erasure)?;
    let eraser = Eraser {
        store,
        agent,
        actor,
        marker,
        memberships: Vec::new(),
        owned: Vec::new(),
        busy: Vec::new(),
        has_just_surveyed: false,
        result: Erased::default(),
    };
    store.txn().run(eraser, |this, txn| Box::pin(this.attempt(txn))).await
}

/// What the attempts at an erasure have learnt.
///
/// Its commit checks the info of every session that it removes, since one may pass to another owner.
/// Surveying a large store takes so long that a session in use is sure to change meanwhile. So the
/// sessions that did are read once more, just before the commit.
struct Eraser<'a> {
    store: &'a Store,
    /// The names of their folders.
    agent: Option<&'a str>,
    actor: &'a str,
    marker: Erasure,
    /// As they were before the last survey.
    memberships: Vec<Membership>,
    /// In order of their folders' names.
    owned: Vec<Owned>,
    result: Erased,
    /// The actor's sessions that changed between the last two surveys.
    busy: Vec<SessionFolder>,
    has_just_surveyed: bool,
}

/// The actor's place under one agent, which may hold nothing yet.
struct Membership {
    agent: Key,
    keys: ActorKeys,
    /// The version of its `joined` object.
    joined: Option<Version>,
}

struct Owned {
    id: String,
    folder: SessionFolder,
    info_version: Version,
    tombstone: Option<(Key, Vec<u8>)>,
}

fn find(owned: &[Owned], folder: &str) -> Result<usize, usize> {
    owned.binary_search_by(|one| one.folder.name.as_str().cmp(folder))
}

impl Eraser<'_> {
    async fn attempt(&mut self, txn: &mut Txn) -> Attempt<Erased> {
        let store = self.store;
        // Every other attempt skips the survey, to finish under the fairness lock of the last conflict.
        self.has_just_surveyed = self.busy.is_empty() || !self.has_just_surveyed;
        if self.has_just_surveyed {
            self.survey().await?;
        }
        if self.agent.is_none() && self.has_joined_a_new_agent().await? {
            return Err(Interrupt::Changed);
        }
        if let Some(SessionFolder { keys, .. }) = self.busy.first() {
            // The fairness lock may be tied to the first check. The session's writers check its log first.
            txn.check(&keys.log, store.version(&keys.log).await?);
        }
        self.read_infos(&self.busy.clone()).await?;
        for Membership { keys, joined, .. } in &self.memberships {
            txn.check(&keys.joined, *joined);
            if !store.backend.list(&keys.folder).await?.is_empty() {
                txn.remove(&keys.folder);
            }
        }
        for Owned { folder, info_version, tombstone, .. } in &self.owned {
            txn.check(&folder.keys.info, Some(*info_version)).remove(&folder.keys.folder);
            if let Some((key, markers)) = tombstone {
                txn.put(key, markers.clone());
            }
        }
        if !erase_markers::add(self.marker, txn).await? {
            return Ok(Erased::default());
        }
        if !txn.pending.writes.is_empty() {
            txn.commit().await?;
        }
        let sessions = self.owned.iter().map(|owned| owned.id.clone()).collect();
        Ok(Erased { sessions, ..self.result.clone() })
    }

    async fn read_memberships(&self) -> Result<Vec<Membership>> {
        let agents = match self.agent {
            Some(agent) => [layout::agent_in_folder(agent)].into(),
            None => self.store.keys_in(&layout::agents(), layout::is_storage_name).await?,
        };
        let keys: Vec<_> = agents.iter().map(|agent| ActorKeys::under(agent, self.actor)).collect();
        let reads: Vec<_> = keys.iter().map(|keys| (&keys.joined, Span::Last(0))).collect();
        let joined = self.store.read_all(&reads).await?;
        let versions = joined.into_iter().map(|joined| joined.map(|joined| joined.version));
        let all = agents.into_iter().zip(keys).zip(versions);
        Ok(all.map(|((agent, keys), joined)| Membership { agent, keys, joined }).collect())
    }

    /// Whether a session has joined the actor under an agent that is newer than the survey. The commit has
    /// no check that would notice that.
    async fn has_joined_a_new_agent(&self) -> Result<bool> {
        let is_new = |now: &Membership| self.memberships.iter().all(|old| old.agent != now.agent);
        Ok(self.read_memberships().await?.iter().any(|now| now.joined.is_some() && is_new(now)))
    }

    async fn survey(&mut self) -> Result<()> {
        let store = self.store;
        // These are read first, so that a session which joins during the survey makes the commit fail.
        self.memberships = self.read_memberships().await?;
        let before = core::mem::take(&mut self.owned);
        self.result.unreadable.clear();
        let (ours, strays): (Vec<_>, Vec<_>) =
            (store.names_with(summary::owned_by(self.actor)).await?)
                .into_iter()
                .partition(|name| SessionFolder::is_name(name));
        let folders: Vec<_> = ours.into_iter().filter_map(SessionFolder::named).collect();
        self.read_infos(&folders).await?;
        let has_changed = |now: &&Owned| {
            find(&before, &now.folder.name)
                .is_ok_and(|at| before[at].info_version != now.info_version)
        };
        self.busy = self.owned.iter().filter(has_changed).map(|now| now.folder.clone()).collect();
        self.result.copies = self.find_copies(&strays).await?;
        Ok(())
    }

    /// Notes which of `folders` are the actor's now.
    async fn read_infos(&mut self, folders: &[SessionFolder]) -> Result<()> {
        for batch in folders.chunks(BATCH) {
            for (folder, found) in batch.iter().zip(self.store.read_infos(batch).await?) {
                let at = find(&self.owned, &folder.name).inspect(|&at| drop(self.owned.remove(at)));
                let (Ok(at) | Err(at)) = at;
                match found {
                    Ok(Some((info_version, info))) if self.owns(&info) => {
                        let id = folder.id(Some(&info.id)).unwrap_or_else(|| folder.name.clone());
                        let tombstone =
                            erase_markers::tombstone(self.store, &folder.keys, &info).await?;
                        let owned = Owned { id, folder: folder.clone(), info_version, tombstone };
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

    fn owns(&self, info: &Info) -> bool {
        info.owner().is_some_and(|(agent, actor)| {
            storage_name(&actor) == self.actor
                && self.agent.is_none_or(|wanted| wanted == storage_name(&agent))
        })
    }

    /// `strays` are the names in the folder of sessions that no session can have.
    async fn find_copies(&self, strays: &[String]) -> Result<Vec<String>> {
        if !self.store.backend.may_hold_strays() {
            return Ok(Vec::new());
        }
        let sessions = layout::sessions();
        let strays = strays.iter().filter(|name| !layout::is_folder_metadata(name));
        let mut copies: Vec<_> = strays.map(|name| format!("{sessions}/{name}")).collect();
        copies
            .retain(|path| is_named_after(path, &sessions, |name| find(&self.owned, name).is_ok()));
        for Membership { agent, .. } in &self.memberships {
            for path in self.store.strays_in(agent, layout::is_storage_name).await? {
                copies.extend(
                    is_named_after(&path, agent, |name| name == self.actor).then_some(path),
                );
            }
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
