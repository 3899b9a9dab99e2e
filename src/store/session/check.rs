//! Verifying all that is stored of one session.

use alloc::{boxed::Box, string::String, vec::Vec};

use super::attachments;
use super::handle::Session;
use super::page::PAGE_BYTES;
use crate::backend::{Capability, Key, Span};
use crate::limits::LISTED_DAMAGE;
use crate::log::{Line, Lines, Position, Runs};
use crate::store::history::{branch_names, verify};
use crate::store::schema::{Removal, SessionKeys, SyncState, layout};
use crate::store::txn::{Attempt, Interrupt, LogReader, Store, View, is_damage};
use crate::{Damage, Error, Result};

/// What a check found in one session, in one actor, or in a folder above those.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Checkup {
    /// The session's ID. `None` for any other folder, and for a session whose damaged info alone had its ID.
    pub session: Option<String>,
    /// The namespace that it is in, if the check was of the root and found it in one.
    pub namespace: Option<String>,
    /// Where it is kept, from the store's root.
    pub folder: String,
    /// How many good records it has.
    pub records: u64,
    /// How many bytes of torn tail follow them. That is not damage.
    pub torn: u64,
    /// The damage in its log, up to 10,000 places.
    pub damage: Vec<Damage>,
    /// The paths of what else is damaged: its info, documents, attachments, branches and sync state, or a file of the
    /// backend's own, which [`Store::repair`] mends.
    pub unreadable: Vec<String>,
    /// The paths of files that logkeel didn't write, such as a sync program's copy of the log. They are
    /// no damage, and nothing reads them, but they may hold data that the store lacks.
    pub strays: Vec<String>,
}

impl Checkup {
    /// Whether nothing is damaged.
    pub fn is_sound(&self) -> bool {
        self.damage.is_empty() && self.unreadable.is_empty()
    }

    pub(crate) fn of(folder: &Key, session: Option<String>) -> Self {
        Self { session, folder: folder.as_str().into(), ..Self::default() }
    }

    /// Lists `key` if it exists and its bytes are not `sound`.
    pub(crate) async fn verify(
        &mut self,
        store: &Store,
        key: &Key,
        sound: fn(&[u8]) -> bool,
    ) -> Result<()> {
        if let Some([Some(stored)]) = self.note(key, store.read([(key, Span::ALL)]).await)?
            && !sound(&stored.bytes)
        {
            self.unreadable.push(key.as_str().into());
        }
        Ok(())
    }

    /// Lists `key` if `result` says that it is damaged.
    pub(crate) fn note<T>(&mut self, key: &Key, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if is_damage(&error) => {
                self.unreadable.push(key.as_str().into());
                Ok(None)
            }
            result => result.map(Some),
        }
    }
}

/// Checks the session, its stray files, and the backend's own files.
pub(crate) async fn check(session: Session) -> Result<Checkup> {
    let (mut checkup, store) = (check_objects(&session).await?, session.store());
    checkup.unreadable.extend(store.backend.check().await?);
    checkup.strays.extend(strays_in_session(store, session.keys()).await?);
    Ok(checkup)
}

pub(crate) async fn check_objects(session: &Session) -> Result<Checkup> {
    let examined =
        session.store().txn().run(session, |session, _| Box::pin(examine(session, None))).await;
    examined.map(|(checkup, _)| checkup).map_err(|error| error.in_session(session.id()))
}

pub(crate) async fn strays_in_session(store: &Store, keys: &SessionKeys) -> Result<Vec<String>> {
    let mut strays = store.strays_in(&keys.folder, SessionKeys::is_member).await?;
    strays.extend(store.strays_in(&keys.documents(), layout::is_document).await?);
    strays.extend(store.strays_in(&keys.attachments(), layout::is_part_of_attachment).await?);
    strays.extend(store.strays_in(&keys.branches(), layout::is_branch).await?);
    Ok(strays)
}

/// Reads every object of the session. A repair passes `runs`, to gather the log's good lines.
pub(super) async fn examine(
    session: &Session,
    runs: Option<&mut Runs>,
) -> Attempt<(Checkup, View)> {
    session.store().require(Capability::Events)?;
    let (mut view, keys) = (session.view().await?, session.keys());
    let mut checkup = Checkup::of(&keys.folder, Some(session.id().as_str().into()));
    if !view.exists() {
        return Err(Error::not_found("it").into());
    }
    checkup.note(&keys.info, session.sound_info(&view))?;
    check_log(&mut view, &mut checkup, runs).await?;
    for key in session.store().keys_in(&keys.documents(), layout::is_document).await? {
        match checkup.note(&key, session.store().read_document(&key).await)?.flatten() {
            Some((_, found)) if keys.is_copy_of_document(&key, &found.name) => {
                checkup.strays.push(key.as_str().into());
            }
            // A document that is stored under another's name would be returned for that name.
            Some((_, found)) if keys.document(&found.name) != key => {
                checkup.unreadable.push(key.as_str().into());
            }
            _ => {}
        }
    }
    for key in attachments::meta_keys(session).await? {
        if let Some(Some(stored)) = checkup.note(&key, attachments::read(session, &key).await)? {
            let (mut pieces, (bytes, _)) = (stored.pieces(), keys.attachment(stored.hash()));
            loop {
                match pieces.next().await {
                    Ok(Some(_)) => {}
                    Err(Error::NotFound { .. }) => break,
                    end => break checkup.note(&bytes, end).map(drop)?,
                }
            }
        }
    }
    check_history(session, &mut checkup).await?;
    Ok((checkup, view))
}

/// Checks the branches, the removal markers and the sync state.
async fn check_history(session: &Session, checkup: &mut Checkup) -> Attempt<()> {
    let (store, keys) = (session.store(), session.keys());
    for name in checkup.note(&keys.branches(), branch_names(store, keys).await)?.unwrap_or_default()
    {
        let key = keys.branch(name);
        let opened = checkup.note(&key, LogReader::open(store, &key, 0).await)?;
        let Some(reader) = opened.filter(|reader| reader.version.is_some()) else { continue };
        match verify(reader, name).await {
            Err(Interrupt::Failed(Error::Damaged { .. })) => {
                checkup.unreadable.push(key.as_str().into());
            }
            verified => drop(verified?),
        }
    }
    checkup.verify(store, &keys.sync_state(), |bytes| SyncState::decode(bytes).is_some()).await?;
    Ok(checkup.verify(store, &keys.removals(), Removal::are_sound).await?)
}

async fn check_log(
    view: &mut View,
    checkup: &mut Checkup,
    mut runs: Option<&mut Runs>,
) -> Attempt<()> {
    let (torn, mut lines, mut position) = (view.end.torn(), Lines::at(0), Position::START);
    checkup.torn = torn.end - torn.start;
    let mut visit = |line: Line<'_>| {
        line.all_parts(|mut line| {
            let (start, (verdict, rest)) = (position, position.pass_part(&mut line));
            checkup.records += u64::from(verdict.record.is_some());
            checkup.damage.extend(verdict.damage.filter(|_| checkup.damage.len() < LISTED_DAMAGE));
            if let Some(runs) = &mut runs {
                runs.add(start, line, &verdict);
            }
            rest
        });
    };
    while lines.offset() < torn.start {
        let range = lines.offset()..torn.start.min(lines.offset() + PAGE_BYTES);
        lines.feed_all(view.log.bytes(range).await?, &mut visit);
    }
    visit(lines.unterminated());
    Ok(())
}
