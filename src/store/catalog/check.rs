//! Verifying a whole store.

use crate::backend::{Capability, Key};
use crate::store::runtime::FeedSender;
use crate::store::schema::{ActorKeys, SessionFolder, layout};
use crate::store::session::{Checkup, Session, check_objects, strays_in_session};
use crate::store::txn::Store;
use crate::{Error, Result};

pub(crate) async fn check(store: Store, out: FeedSender<Checkup>) -> Result<()> {
    store.require(Capability::Listing)?;
    let unreadable = store.backend.check().await?;
    send_if_notable(&out, Checkup { unreadable, ..Checkup::default() }).await;
    check_sessions(&store, &out).await?;
    check_actors(&store, &out).await
}

async fn check_sessions(store: &Store, out: &FeedSender<Checkup>) -> Result<()> {
    send_if_notable(out, check_names(store, &layout::sessions(), SessionFolder::is_name).await?)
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
        send_if_notable(out, checkup).await;
    }
    Ok(())
}

async fn check_actors(store: &Store, out: &FeedSender<Checkup>) -> Result<()> {
    send_if_notable(out, check_names(store, &layout::agents(), layout::is_storage_name).await?)
        .await;
    for agent in store.keys_in(&layout::agents(), layout::is_storage_name).await? {
        let mut above = check_names(store, &agent, layout::is_storage_name).await?;
        let actors = above.note(&agent, store.actors_in(&agent).await)?;
        send_if_notable(out, above).await;
        for keys in actors.unwrap_or_default() {
            let mut checkup = check_names(store, &keys.folder, ActorKeys::is_member).await?;
            for (_, key) in keys.documents() {
                checkup.note(key, store.read_document(key).await)?;
            }
            out.send(checkup).await;
        }
    }
    Ok(())
}

async fn check_names(store: &Store, folder: &Key, ours: fn(&str) -> bool) -> Result<Checkup> {
    Ok(Checkup { strays: store.strays_in(folder, ours).await?, ..Checkup::of(folder, None) })
}

async fn send_if_notable(out: &FeedSender<Checkup>, checkup: Checkup) {
    if checkup.session.is_some() || !checkup.is_sound() || !checkup.strays.is_empty() {
        out.send(checkup).await;
    }
}
