//! Verifying everything that is stored.

use alloc::{boxed::Box, string::String, vec::Vec};

use crate::backend::{Capability, Key};
use crate::limits::LISTED_DAMAGE;
use crate::log::{Line, Lines, Position, Runs};
use crate::store::feed::Outlet;
use crate::store::layout::{self, ActorKeys};
use crate::store::page::PAGE_BYTES;
use crate::store::survey::{Folder, is_of_one_session};
use crate::store::txn::{Attempt, transact};
use crate::store::view::View;
use crate::store::{Feed, Session, Store, Task};
use crate::{Damage, Error, Result};

/// What a check found in one session, in one actor, or in a folder above those.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Checkup {
    /// The session's ID. `None` for any other folder, and for a session whose damaged info alone had its ID.
    pub session: Option<String>,
    /// Where it is kept, from the store's root.
    pub folder: String,
    /// How many good records it has.
    pub records: u64,
    /// How many bytes of torn tail follow them. That is not damage.
    pub torn: u64,
    /// The damage in its log, up to 10,000 places.
    pub damage: Vec<Damage>,
    /// The paths of what else is damaged: its info, documents and attachments, or a file of the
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

    fn of(folder: &Key, session: Option<String>) -> Self {
        Self { session, folder: folder.as_str().into(), ..Self::default() }
    }

    /// Lists `key` if `result` says that it is damaged.
    fn note<T>(&mut self, key: &Key, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if is_of_one_session(&error) => {
                self.unreadable.push(key.as_str().into());
                Ok(None)
            }
            result => result.map(Some),
        }
    }
}

impl Store {
    /// Verifies every checksum, document and attachment, and gives what it found in each session and
    /// then in each actor. A folder above those is given only if something was found there. It changes
    /// nothing.
    pub fn check(&self) -> Feed<Checkup> {
        let store = self.clone();
        self.feed(|out| {
            Box::pin(async move {
                store.require(Capability::Listing)?;
                let root =
                    Checkup { unreadable: store.backend.check().await?, ..Checkup::default() };
                send_if_notable(&out, root).await;
                store.check_sessions(&out).await?;
                store.check_actors(&out).await
            })
        })
    }

    async fn check_sessions(&self, out: &Outlet<Checkup>) -> Result<()> {
        send_if_notable(out, self.check_names(&layout::sessions(), Folder::is_name).await?).await;
        for folder in self.folders().await? {
            let mut checkup = Checkup::of(&folder.keys.folder, None);
            let info = checkup.note(&folder.keys.info, self.read_info(&folder.keys).await)?;
            checkup.session = folder.id(info.flatten().map(|(_, info)| info).as_ref());
            if let Some(id) = &checkup.session {
                match self.session(id)?.check_objects().await {
                    Err(Error::NotFound { .. } | Error::Deleted { .. }) => {
                        checkup = Checkup::of(&folder.keys.folder, None);
                    }
                    result => checkup = checkup.note(&folder.keys.log, result)?.unwrap_or(checkup),
                }
            }
            checkup.strays.extend(self.strays_in_session(&folder.keys).await?);
            send_if_notable(out, checkup).await;
        }
        Ok(())
    }

    async fn check_actors(&self, out: &Outlet<Checkup>) -> Result<()> {
        send_if_notable(out, self.check_names(&layout::agents(), layout::is_storage_name).await?)
            .await;
        for agent in self.keys_named(&layout::agents(), layout::is_storage_name).await? {
            let mut above = self.check_names(&agent, layout::is_storage_name).await?;
            let actors = above.note(&agent, self.actors_in(&agent).await)?;
            send_if_notable(out, above).await;
            for keys in actors.unwrap_or_default() {
                let mut checkup = self.check_names(&keys.folder, ActorKeys::is_member).await?;
                for (_, key) in keys.documents() {
                    checkup.note(key, self.read_document(key).await)?;
                }
                out.send(checkup).await;
            }
        }
        Ok(())
    }

    async fn check_names(&self, folder: &Key, ours: fn(&str) -> bool) -> Result<Checkup> {
        Ok(Checkup { strays: self.strays_in(folder, ours).await?, ..Checkup::of(folder, None) })
    }
}

async fn send_if_notable(out: &Outlet<Checkup>, checkup: Checkup) {
    if checkup.session.is_some() || !checkup.is_sound() || !checkup.strays.is_empty() {
        out.send(checkup).await;
    }
}

impl Session {
    /// [Checks](Store::check) this session alone, and the backend's own files, which it depends on.
    /// It fails with `NotFound` if there is no such session.
    pub fn check(&self) -> Task<Checkup> {
        self.task(|session| {
            Box::pin(async move {
                let (mut checkup, store) = (session.check_objects().await?, session.store());
                checkup.unreadable.extend(store.backend.check().await?);
                checkup.strays.extend(store.strays_in_session(session.keys()).await?);
                Ok(checkup)
            })
        })
    }

    async fn check_objects(&self) -> Result<Checkup> {
        let examined = transact!(self.store(), self.examine(None).await);
        examined.map(|(checkup, _)| checkup).map_err(|error| error.in_session(self.id()))
    }

    pub(super) async fn examine(&self, runs: Option<&mut Runs>) -> Attempt<(Checkup, View)> {
        self.store().require(Capability::Events)?;
        let (mut view, keys) = (self.look().await?, self.keys());
        let mut checkup = Checkup::of(&keys.folder, Some(self.id().as_str().into()));
        if !view.exists() {
            return Err(Error::not_found("it").into());
        }
        checkup.note(&keys.info, view.sound_info(self))?;
        check_log(&mut view, &mut checkup, runs).await?;
        for key in self.store().keys_named(&keys.documents(), layout::is_document).await? {
            match checkup.note(&key, self.store().read_document(&key).await)?.flatten() {
                Some((_, found)) if keys.is_copy_of_document(&key, &found.name) => {
                    checkup.strays.push(key.as_str().into());
                }
                // A sound document in another's place would be read as that one.
                Some((_, found)) if keys.document(&found.name) != key => {
                    checkup.unreadable.push(key.as_str().into());
                }
                _ => {}
            }
        }
        for key in self.store().keys_named(&keys.attachments(), layout::is_note).await? {
            if let Some(Some(stored)) = checkup.note(&key, self.read_attachment(&key).await)? {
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
        Ok((checkup, view))
    }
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
