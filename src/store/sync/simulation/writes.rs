//! Every kind of write that a user can make.

use alloc::string::{String, ToString};
use alloc::{format, vec::Vec};
use core::time::Duration;

use fastrand::Rng;

use super::contents::{ACTORS, ANAS, CONTESTED, PASSED, ROUGH, STEADY, SessionContents};
use super::node::{self, Node};
use crate::backend::{Commit, Write as BackendWrite};
use crate::{Attachment, Cursor, DocumentChange, InfoChange, Json, Result, Session, Timestamp};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Write {
    Append,
    Batch,
    Draft,
    Regenerate,
    Rewind,
    /// A rewind that appends the same record again.
    Repeat,
    Replace,
    Switch,
    RemoveBranch,
    Trim,
    Title,
    Custom,
    Tag,
    Document,
    /// Any other field or document, set or removed.
    Other,
    Attach,
    Refer,
    Detach,
    Own,
    Delete,
    Expire,
    Fork,
    Import,
    Repair,
}

impl Write {
    /// The writes that the session `id` gets. The more common ones are there several times.
    pub(super) fn all_for(id: &str) -> Vec<Self> {
        use Write::*;
        let history = [
            Append,
            Append,
            Batch,
            Draft,
            Regenerate,
            Regenerate,
            Rewind,
            Switch,
            RemoveBranch,
            Trim,
        ];
        match id {
            STEADY => [
                &history[..],
                &[Title, Title, Custom, Tag, Tag, Document, Document, Attach, Refer, Detach],
            ]
            .concat(),
            ROUGH => [
                &history[..],
                &[
                    Repeat, Replace, Title, Other, Other, Attach, Detach, Delete, Delete, Expire,
                    Fork, Import, Repair,
                ],
            ]
            .concat(),
            ANAS | PASSED => [Append, Append, Own, Own, Regenerate, Delete].into(),
            _ => [Append, Append, Append, Delete].into(),
        }
    }
}

/// One write to one session.
pub(super) struct Writer<'a> {
    pub(super) node: &'a mut Node,
    pub(super) id: &'static str,
    pub(super) before: &'a SessionContents,
    /// A number that no other write has.
    pub(super) number: u64,
    pub(super) random: &'a mut Rng,
    /// The archives that have been made of the session.
    pub(super) archives: &'a mut Vec<Vec<u8>>,
}

impl Writer<'_> {
    pub(super) fn write(&mut self, write: Write) {
        let refusals = [
            "Busy",
            "StaleCursor",
            "Deleted",
            "NotFound",
            "AlreadyExists",
            "Diverged",
            "Interrupted",
            "DraftEnded",
        ];
        if let Err(error) = self.try_write(write) {
            assert!(refusals.contains(&error.code()), "{write:?} failed: {error}");
        }
    }

    fn choose(&mut self, cursors: &[String]) -> Cursor {
        self.random.choice(cursors).map_or(Cursor::START, |cursor| cursor.parse().unwrap())
    }

    fn value_named(&mut self, prefix: &str) -> Option<String> {
        let names: Vec<_> =
            self.before.values.keys().filter_map(|name| name.strip_prefix(prefix)).collect();
        self.random.choice(names).map(String::from)
    }

    fn try_write(&mut self, write: Write) -> Result<()> {
        let (session, before, text) =
            (self.node.store.session(self.id)?, self.before, self.number.to_string());
        let (update, info) = (session.update(), InfoChange::new());
        let owner = if self.id == ANAS { ACTORS[0] } else { ACTORS[self.random.usize(..2)] };
        let update = match write {
            Write::Append if self.id == CONTESTED => {
                let owner = before.owner.as_deref().unwrap_or(owner);
                update.append(&format!("{owner} {text}")).info(info.agent("bot").actor(owner))
            }
            Write::Append => return session.append(&text).wait().map(drop),
            Write::Batch => update
                .append_all((0..self.random.u8(2..6)).map(|part| format!("{text}.{part}")))
                .turn(),
            Write::Draft => match self.node.draft.take_if(|(id, _)| *id == self.id) {
                Some((_, draft)) => draft.commit([text]),
                None => {
                    return session
                        .start_draft()
                        .wait()
                        .map(|draft| self.node.draft = Some((self.id, draft)));
                }
            },
            Write::Regenerate | Write::Rewind | Write::Replace => {
                let to = if self.random.u8(..8) == 0 {
                    Cursor::START
                } else {
                    self.choose(&before.live)
                };
                let update = if write == Write::Replace {
                    session.replace([""; 0])
                } else {
                    session.rewind(to)
                };
                let keeps =
                    write == Write::Regenerate || (write == Write::Replace && self.random.bool());
                (if keeps { update.keep() } else { update })
                    .append_all(self.random.bool().then_some(text))
            }
            Write::Repeat => {
                let page = session.tail().limit(2).wait()?;
                let (Some(first), Some(last)) = (page.records.get(0), page.records.get(1)) else {
                    return Ok(());
                };
                session.rewind(first.cursor).keep().append(&Json::from_raw(last.raw())?).ts(last.ts)
            }
            Write::Switch if before.branches.is_empty() => return Ok(()),
            Write::Switch => {
                return session.switch_to(self.choose(&before.branches)).wait().map(drop);
            }
            Write::RemoveBranch => {
                return session.remove_branch(self.choose(&before.branches)).wait().map(drop);
            }
            Write::Trim => return session.trim().records(self.random.u64(1..5)).wait().map(drop),
            Write::Title => update.info(info.title(&*text)),
            Write::Custom => update.info(info.custom(["a", "b"][self.random.usize(..2)], &text)),
            Write::Tag => {
                let mut tags = session.info().wait()?.map(|info| info.tags).unwrap_or_default();
                match self.value_named("tag ").filter(|_| self.random.bool()) {
                    Some(removed) => tags.retain(|tag| *tag != removed),
                    None => tags.insert(self.random.usize(..=tags.len()), text),
                }
                update.info(info.tags(tags))
            }
            Write::Document => update.document(DocumentChange::put("notes", &text).at_end()),
            Write::Other => match self.random.u8(..7) {
                0 => update.info(info.title(None)),
                1 => update.info(info.cap(4)),
                2 => update.info(info.ttl(Duration::from_mins(1))),
                3 => update.append(&text).ts(Timestamp::from_millis(self.number)),
                4 => update.document(DocumentChange::put(
                    "spawn",
                    &Json::from_raw(&format!(r#"{{"env":{{"KEY":"secret"}},"n":{text}}}"#))?,
                )),
                5 => update.document(DocumentChange::put("Long name", &text.repeat(400))),
                _ => update.document(DocumentChange::remove(
                    &self.value_named("document ").unwrap_or_default(),
                )),
            },
            Write::Attach => {
                update.attach(Attachment::new(format!("{text} ").repeat(self.random.usize(1..300))))
            }
            Write::Refer | Write::Detach => match self.value_named("attachment ") {
                Some(hash) if write == Write::Refer => update.append(&format!("attachment {hash}")),
                Some(hash) => update.detach(&hash),
                None => return Ok(()),
            },
            Write::Own => update.info(info.agent("bot").actor(owner)),
            Write::Delete => return session.delete().wait().map(drop),
            Write::Expire => return self.node.store.remove_expired().wait().map(drop),
            Write::Fork => return self.node.store.session(STEADY)?.fork(self.id).wait().map(drop),
            Write::Import => return self.export_or_import(),
            Write::Repair => return self.damage_and_repair(&session),
        };
        update.wait().map(drop)
    }

    fn export_or_import(&mut self) -> Result<()> {
        let store = &self.node.store;
        if let Some(archive) =
            self.random.choice(&*self.archives).filter(|_| self.random.u8(..3) > 0)
        {
            let import = if self.random.bool() { store.import().replace() } else { store.import() };
            return import.push(archive.clone()).wait()?.finish().wait().map(drop);
        }
        let (mut chunks, mut archive) = (store.export().sessions([self.id]).stream(), Vec::new());
        while let Some(chunk) = chunks.try_next().wait()? {
            archive.extend(chunk);
        }
        self.archives.push(archive);
        Ok(())
    }

    fn damage_and_repair(&mut self, session: &Session) -> Result<()> {
        let (store, keys) = (&self.node.store, session.keys());
        let names = pollster::block_on(crate::store::history::branch_names(store, keys))?;
        let branch =
            self.random.choice(names).map(|name| keys.branch(name)).filter(|_| self.random.bool());
        let key = branch.unwrap_or(keys.log.clone());
        let mut bytes = node::read(store, key.as_str()).unwrap_or_default();
        let events: Vec<_> = memchr::memmem::find_iter(&bytes, "\"event\":\"").collect();
        let Some(at) = self.random.choice(events) else { return Ok(()) };
        bytes[at + 9] = b'x';
        pollster::block_on(
            store
                .backend
                .commit(Commit::new(Vec::new(), [BackendWrite::Blob { key, bytes }].into())),
        )?;
        session.repair().wait().map(drop)
    }
}
