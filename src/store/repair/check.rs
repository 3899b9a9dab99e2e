//! Verifying everything that is stored.

use alloc::{boxed::Box, string::String, vec::Vec};

use crate::backend::{Capability, Key};
use crate::limits::LISTED_DAMAGE;
use crate::log::{Line, Lines, Position, Runs};
use crate::store::layout::{self, ActorKeys, SessionKeys};
use crate::store::page::PAGE_BYTES;
use crate::store::source::{Attempt, persist};
use crate::store::survey::is_of_one_session;
use crate::store::view::View;
use crate::store::{Feed, Session, Store, Task};
use crate::{Damage, Error, Result};

/// What a check found in one session, or in one actor.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Checkup {
    /// The session's ID. `None` for an actor, and for a session whose damaged info alone had its ID.
    pub session: Option<String>,
    /// Where it is kept, from the store's root.
    pub folder: String,
    /// How many good records it has.
    pub records: u64,
    /// How many bytes of torn tail follow them. That is not damage.
    pub torn: u64,
    /// The damage in its log, up to 10,000 places.
    pub damage: Vec<Damage>,
    /// The paths of its info, documents and attachments that are damaged.
    pub unreadable: Vec<String>,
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
    /// then in each actor. It changes nothing.
    pub fn check(&self) -> Feed<Checkup> {
        let store = self.clone();
        self.feed(|out| {
            Box::pin(async move {
                store.require(Capability::Listing)?;
                for folder in store.folders().await? {
                    let mut checkup = Checkup::of(&folder.keys.folder, None);
                    let info =
                        checkup.note(&folder.keys.info, store.read_info(&folder.keys).await)?;
                    checkup.session = folder.id(info.flatten().map(|(_, info)| info).as_ref());
                    if let Some(id) = &checkup.session {
                        match store.session(id)?.check().into_work().await {
                            Err(Error::NotFound { .. } | Error::Deleted { .. }) => continue,
                            result => {
                                checkup =
                                    checkup.note(&folder.keys.log, result)?.unwrap_or(checkup);
                            }
                        }
                    }
                    if checkup.session.is_some() || !checkup.is_sound() {
                        out.send(checkup).await;
                    }
                }
                for keys in store.every_actor().await? {
                    out.send(store.check_actor(&keys).await?).await;
                }
                Ok(())
            })
        })
    }

    pub(in crate::store) async fn every_actor(&self) -> Result<Vec<ActorKeys>> {
        let mut actors = Vec::new();
        for agent in self.keys_in(&layout::agents()).await? {
            actors.extend(self.keys_in(&agent).await?.into_iter().map(ActorKeys::in_folder));
        }
        Ok(actors)
    }

    async fn check_actor(&self, keys: &ActorKeys) -> Result<Checkup> {
        let mut checkup = Checkup::of(&keys.folder, None);
        for (_, key) in keys.documents() {
            checkup.note(key, self.read_document(key).await)?;
        }
        Ok(checkup)
    }
}

impl Session {
    /// [Checks](Store::check) this session alone. It fails with `NotFound` if there is none.
    pub fn check(&self) -> Task<Checkup> {
        self.task(|session| {
            Box::pin(
                async move { persist!(session.examine(None).await).map(|(checkup, _)| checkup) },
            )
        })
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
        for key in self.store().documents_in(&keys.documents()).await? {
            let read = self.store().read_document(&key).await;
            checkup.note(
                &key,
                read.and_then(|found| {
                    check_name(keys, &key, found.map(|(_, document)| document.name))
                }),
            )?;
        }
        for key in self.store().documents_in(&keys.attachments()).await? {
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

/// A sound document in another's place would be read as that one.
fn check_name(keys: &SessionKeys, key: &Key, name: Option<String>) -> Result<()> {
    name.is_none_or(|name| keys.document(&name) == *key)
        .then_some(())
        .ok_or_else(|| Error::unreadable(key))
}

async fn check_log(
    view: &mut View,
    checkup: &mut Checkup,
    mut runs: Option<&mut Runs>,
) -> Attempt<()> {
    let (torn, mut lines, mut position) = (view.end.torn(), Lines::at(0), Position::START);
    checkup.torn = torn.end - torn.start;
    let mut visit = |line: Line<'_>| {
        let (start, verdict) = (position, position.pass(line));
        checkup.records += u64::from(verdict.record.is_some());
        checkup.damage.extend(verdict.damage.filter(|_| checkup.damage.len() < LISTED_DAMAGE));
        if let Some(runs) = &mut runs {
            runs.add(start, line, &verdict);
        }
    };
    while lines.offset() < torn.start {
        let range = lines.offset()..torn.start.min(lines.offset() + PAGE_BYTES);
        lines.feed_all(view.log.bytes(range).await?, &mut visit);
    }
    visit(lines.unterminated());
    Ok(())
}
