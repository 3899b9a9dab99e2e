//! Verifying a whole store.

use alloc::{format, string::String};

use crate::backend::{Capability, Key};
use crate::store::namespace::{self, StoredNamespace};
use crate::store::runtime::FeedSender;
use crate::store::schema::{
    ActorKeys, Erasure, NamespaceKeys, Removal, SessionFolder, SyncState, layout,
};
use crate::store::session::{Checkup, Session, check_objects, strays_in_session};
use crate::store::txn::{Store, is_damage};
use crate::{Error, Result, hash};

pub(crate) async fn check(store: Store, sender: FeedSender<Checkup>) -> Result<()> {
    store.require(Capability::Listing)?;
    let out = Report { sender: &sender, namespace: None };
    let unreadable = store.backend.check().await?;
    out.send_if_notable(Checkup { unreadable, ..Checkup::default() }).await;
    check_contents(&store, &out).await?;

    out.send_if_notable(check_names(&store, &layout::namespaces(), layout::is_storage_name).await?)
        .await;
    for stored in namespace::all(&store).await? {
        let mut checkup =
            check_names(&store, &stored.keys.folder, NamespaceKeys::is_member).await?;
        checkup.namespace.clone_from(&stored.name);
        checkup
            .unreadable
            .extend((!stored.has_sound_marker).then(|| stored.keys.marker.as_str().into()));
        out.send_if_notable(checkup).await;
        let out = Report { sender: &sender, namespace: Some(&stored) };
        match namespace::unless_removed(check_contents(&stored.open(&store), &out).await) {
            // Its folder can't be opened, which the checkup of its marker has reported.
            Err(error) if is_damage(&error) && !stored.has_sound_marker => {}
            result => result?,
        }
    }
    Ok(())
}

/// Where the checkups of the root, or of one of its namespaces, go.
struct Report<'a> {
    sender: &'a FeedSender<Checkup>,
    namespace: Option<&'a StoredNamespace>,
}

impl Report<'_> {
    async fn send(&self, mut checkup: Checkup) {
        if let Some(StoredNamespace { keys, name, .. }) = self.namespace {
            let from_root = |path: &mut String| *path = format!("{}/{path}", keys.folder);
            from_root(&mut checkup.folder);
            checkup.unreadable.iter_mut().chain(&mut checkup.strays).for_each(from_root);
            checkup.namespace.clone_from(name);
            // Without the namespace's name, the ID would pass for that of one of the root's sessions.
            checkup.session.take_if(|_| name.is_none());
        }
        self.sender.send(checkup).await;
    }

    async fn send_if_notable(&self, checkup: Checkup) {
        if checkup.session.is_some() || !checkup.is_sound() || !checkup.strays.is_empty() {
            self.send(checkup).await;
        }
    }
}

async fn check_contents(store: &Store, out: &Report<'_>) -> Result<()> {
    check_sessions(store, out).await?;
    check_actors(store, out).await?;
    check_markers(store, out).await
}

/// Checks the markers of the sessions and the actors that are gone.
async fn check_markers(store: &Store, out: &Report<'_>) -> Result<()> {
    let mut checkup = Checkup::of(&layout::tombstones(), None);
    checkup
        .verify(store, &layout::erasures(), |bytes| Erasure::decode_lines(bytes).is_some())
        .await?;
    for key in store.keys_in(&layout::tombstones(), |name| hash::parse_hex(name).is_some()).await? {
        checkup.verify(store, &key, Removal::are_sound).await?;
    }
    out.send_if_notable(checkup).await;
    Ok(())
}

async fn check_sessions(store: &Store, out: &Report<'_>) -> Result<()> {
    out.send_if_notable(check_names(store, &layout::sessions(), SessionFolder::is_name).await?)
        .await;
    for folder in store.session_folders().await? {
        let mut checkup = Checkup::of(&folder.keys.folder, None);
        let info = checkup.note(&folder.keys.info, store.read_info(&folder.keys).await)?;
        checkup.session = folder.id(info.flatten().map(|(_, info)| info.id).as_ref());
        if let Some(id) = &checkup.session {
            match check_objects(&Session::new(store, id)?).await {
                Err(Error::NotFound { .. } | Error::Deleted { .. }) => {
                    checkup = Checkup::of(&folder.keys.folder, None);
                }
                result => checkup = checkup.note(&folder.keys.log, result)?.unwrap_or(checkup),
            }
        }
        checkup.strays.extend(strays_in_session(store, &folder.keys).await?);
        out.send_if_notable(checkup).await;
    }
    Ok(())
}

async fn check_actors(store: &Store, out: &Report<'_>) -> Result<()> {
    out.send_if_notable(check_names(store, &layout::agents(), layout::is_storage_name).await?)
        .await;
    for agent in store.keys_in(&layout::agents(), layout::is_storage_name).await? {
        let mut above = check_names(store, &agent, layout::is_storage_name).await?;
        let actors = above.note(&agent, store.actors_in(&agent).await)?;
        out.send_if_notable(above).await;
        for keys in actors.unwrap_or_default() {
            let mut checkup = check_names(store, &keys.folder, ActorKeys::is_member).await?;
            for (_, key) in keys.documents() {
                checkup.note(key, store.read_document(key).await)?;
            }
            checkup
                .verify(store, &keys.sync_state(), |bytes| SyncState::decode(bytes).is_some())
                .await?;
            out.send(checkup).await;
        }
    }
    Ok(())
}

async fn check_names(store: &Store, folder: &Key, ours: fn(&str) -> bool) -> Result<Checkup> {
    Ok(Checkup { strays: store.strays_in(folder, ours).await?, ..Checkup::of(folder, None) })
}
