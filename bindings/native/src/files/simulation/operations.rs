//! What the simulated processes do, and tell the model of.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, Waker};

use logkeel_core::{
    Batch, Cursor, Durability, Error, Feed, InfoChange, Json, Page, Result, Session, SessionId,
    Store,
};

use super::model::{Change, Label, SESSIONS};
use super::observe::{self, RELAXED, TEMPLATE, actor, event, label, snapshot};
use super::process::Process;
use super::world::Thread;

pub(super) type Operation = (&'static str, fn(&mut Client, usize) -> Result<()>);

pub(super) const WRITES: &[Operation] = &[
    ("append", |client, at| client.append(at, 1)),
    ("batch", |client, at| client.append(at, 3)),
    ("shared commit", Client::append_each),
    ("retry key", Client::append_and_retry),
    ("relaxed append", Client::append_relaxed),
    ("snapshot with info", Client::snapshot),
    ("replace", Client::replace),
    ("rewind", Client::rewind),
    ("trim", Client::trim),
    ("draft", Client::answer),
    ("import", Client::import),
    ("archive import", Client::import_archive),
    ("fork", Client::fork),
    ("clean-up and export", |client, _| {
        client.store.remove_expired().wait()?;
        let archive = client.store.export().sessions([TEMPLATE]).stream().try_next().wait()?;
        assert!(archive.as_ref() == Some(&client.thread.world.archive));
        Ok(())
    }),
    ("facts", |client, at| {
        let merge = actor(&client.store).merge_facts([Json::from_raw("{\"id\":\"a\"}")?]);
        client.change(at, Change::Learn, || merge.wait().map(|()| None))
    }),
    ("erase", |client, at| {
        client.change(at, Change::Erase, || actor(&client.store).erase().wait().map(|_| None))
    }),
    ("delete", |client, at| {
        client.change(at, Change::Delete, || client.sessions[at].delete().wait().map(|_| None))
    }),
];

pub(super) const READS: &[Operation] = &[("read", Client::read), ("follow", Client::follow)];

/// One process, with its handles.
pub(super) struct Client {
    thread: Arc<Thread>,
    pub(super) process: Process,
    store: Store,
    sessions: Vec<Session>,
    followers: Vec<Option<Follower>>,
}

struct Follower {
    pages: Feed<Page>,
    last: Option<(u64, Label)>,
}

impl Client {
    pub(super) fn start(thread: &Arc<Thread>) -> Result<Self> {
        let process = thread.world.machine.start(thread.clone());
        let store = Store::open(process.backend()).wait()?;
        let sessions = SESSIONS.iter().map(|id| store.session(id)).collect::<Result<_>>()?;
        Ok(Self {
            thread: thread.clone(),
            process,
            store,
            sessions,
            followers: SESSIONS.map(|_| None).into(),
        })
    }

    pub(super) fn run(&mut self, (name, operation): Operation, session: usize) {
        self.thread.begin(name);
        let Err(error) = operation(self, session) else {
            if self.thread.world.is_one_suspended.load(Relaxed) {
                self.thread.world.count(&format!("beside a suspended process: {name}"));
            }
            return self.thread.world.count(&format!("succeeded: {name}"));
        };
        let is_a_write = READS.iter().all(|(read, _)| *read != name);
        if error.code() == "Timeout"
            && is_a_write
            && self.thread.world.was_one_suspended.load(Relaxed)
        {
            return self.thread.world.count("timeouts");
        }
        let is_of_a_race = matches!(
            error.code(),
            "Deleted"
                | "Conflict"
                | "StaleCursor"
                | "Trimmed"
                | "AlreadyExists"
                | "Busy"
                | "DraftEnded"
        );
        let is_of_a_fault = matches!(error.code(), "Io" | "StorageFull" | "OutcomeUnknown")
            && self.thread.has_had_fault();
        // A process can also erase a session from under its own handle.
        let has_rival = self.thread.world.has_rivals || error.code() == "Deleted";
        assert!((is_of_a_race && has_rival) || is_of_a_fault, "{name}: {error}");
        if let Error::Deleted { .. } = error {
            self.sessions[session] = self.store.session(SESSIONS[session]).unwrap();
        }
    }

    /// Makes a change through `work`, which gives the `seq` that the store answered, if any.
    fn change(
        &self,
        at: usize,
        change: Change,
        work: impl FnOnce() -> Result<Option<u64>>,
    ) -> Result<()> {
        let call = self.thread.world.model().call(at, change);
        self.answered(call, work())
    }

    fn answered(&self, call: usize, answer: Result<Option<u64>>) -> Result<()> {
        match &answer {
            // The call stays open in the model, since it may or may not have taken effect.
            _ if self.process.is_dead() => {}
            Err(Error::OutcomeUnknown { .. }) => {}
            Err(_) => self.thread.world.model().refused(call),
            Ok(seq) => self.thread.world.model().acknowledged(call, *seq),
        }
        self.thread.cut_power();
        answer.map(drop)
    }

    fn events(&self, count: usize) -> (Vec<Label>, Vec<Json>) {
        // Now and then a batch is large enough to need a line that vouches for it.
        let most_padding = if self.thread.roll(40) == 0 { 100_000 } else { 300 };
        let labels: Vec<_> = (0..count).map(|_| self.thread.world.label()).collect();
        let events =
            labels.iter().map(|&label| event(label, self.thread.roll(most_padding))).collect();
        (labels, events)
    }

    fn append(&mut self, at: usize, count: usize) -> Result<()> {
        let (labels, events) = self.events(count);
        self.change(at, Change::Append(labels), || {
            Ok(Some(self.sessions[at].append_all(events).wait()?.seq))
        })
    }

    fn append_each(&mut self, at: usize) -> Result<()> {
        let (labels, events) = self.events(2);
        let call = |&label| self.thread.world.model().call(at, Change::Append(vec![label]));
        let calls: Vec<_> = labels.iter().map(call).collect();
        let receipts = self.sessions[at]
            .append_each(events.into_iter().map(|event| Batch::new([event])).collect())
            .wait();
        let answer = |(index, call)| {
            self.answered(
                call,
                receipts
                    .clone()
                    .and_then(|mut all| all.remove(index))
                    .map(|receipt| Some(receipt.seq)),
            )
        };
        calls.into_iter().enumerate().map(answer).fold(Ok(()), Result::and)
    }

    /// The retry comes from another process, as it would after a kill.
    fn append_and_retry(&mut self, at: usize) -> Result<()> {
        let (labels, events) = self.events(1);
        let append = |client: &Self| {
            let append = client.sessions[at].append_all(&events).key(&labels[0].to_string());
            client.change(at, Change::Retry(labels[0]), || Ok(Some(append.wait()?.seq)))
        };
        let first = append(self);
        append(&Self::start(&self.thread)?).and(first)
    }

    fn append_relaxed(&mut self, _: usize) -> Result<()> {
        let store = Store::open(self.process.backend()).durability(Durability::Relaxed).wait()?;
        let (labels, events) = self.events(1);
        let seq = store.session(RELAXED.0)?.append_all(events).wait()?.seq;
        self.thread.world.relaxed.lock().unwrap().push((seq, labels[0]));
        // Make a strict change that builds on the relaxed append.
        snapshot(&self.store.session(RELAXED.0)?, self.thread.world.label()).wait().map(drop)
    }

    fn snapshot(&mut self, at: usize) -> Result<()> {
        let label = self.thread.world.label();
        let update =
            snapshot(&self.sessions[at], label).info(InfoChange::new().agent("baker").actor("ana"));
        self.change(at, Change::Snapshot(label), || Ok(Some(update.wait()?.cursor.seq())))
    }

    fn replace(&mut self, at: usize) -> Result<()> {
        let (labels, events) = self.events(2);
        self.change(at, Change::Replace(labels), || {
            Ok(Some(self.sessions[at].replace(events).wait()?.cursor.seq()))
        })
    }

    fn rewind(&mut self, at: usize) -> Result<()> {
        let (page, (labels, events)) = (self.sessions[at].tail().limit(2).wait()?, self.events(1));
        let Some(last) = page.records.first() else { return Ok(()) };
        self.thread.world.model().neighbours.insert((label(&last), labels[0]));
        let rewind = self.sessions[at].rewind(last.cursor).append_all(events);
        self.change(at, Change::Rewind(last.seq, labels), || Ok(Some(rewind.wait()?.cursor.seq())))
    }

    fn trim(&mut self, at: usize) -> Result<()> {
        self.change(at, Change::Trim(2), || {
            self.sessions[at].trim().records(2).wait().map(|_| None)
        })
    }

    fn answer(&mut self, at: usize) -> Result<()> {
        let mut draft = self.sessions[at].resume_draft().wait()?;
        if draft.is_none() {
            let start =
                || self.sessions[at].start_draft().wait().map(|started| draft = Some(started));
            match self.change(at, Change::StartDraft, || { start }().map(|()| None)) {
                Err(Error::Interrupted { .. }) => return Ok(()),
                started => started?,
            }
        }
        let (draft, (labels, events)) = (draft.unwrap(), self.events(1));
        let chunks = [self.thread.world.label(), self.thread.world.label()];
        chunks.iter().try_for_each(|chunk| draft.write(chunk))?;
        draft.flush().wait()?;
        let stored =
            self.sessions[at].draft().wait()?.map(|stored| stored.chunks).unwrap_or_default();
        // Only a deletion can have removed the chunks, and that makes the commit fail.
        let are_stored = stored.last().is_some_and(|last| last.parse() == Ok(chunks[1]));
        // Expecting the log's current end lets the draft commit even after a rewind.
        let commit = draft.commit(events).expect(self.sessions[at].tail().limit(1).wait()?.cursor);
        self.change(at, Change::CommitDraft(labels[0]), || Ok(Some(commit.wait()?.cursor.seq())))?;
        assert!(are_stored, "chunks that were flushed are missing");
        Ok(())
    }

    fn import(&mut self, at: usize) -> Result<()> {
        let (labels, mut events) = self.events(2);
        if self.thread.roll(20) == 0 {
            // More than fits in memory, so it is staged.
            events[0] = event(labels[0], 1 << 20);
        }
        let (file, import) =
            ([events[0].raw(), events[1].raw()].join("\n"), self.sessions[at].import().replace());
        self.change(at, Change::Replace(labels), || {
            Ok(Some(import.push(file).wait()?.finish().wait()?.cursor.seq()))
        })
    }

    fn import_archive(&mut self, at: usize) -> Result<()> {
        let (world, import) =
            (&self.thread.world, self.store.import().id(SessionId::new(SESSIONS[at])?).replace());
        let import = || import.push(world.archive.clone()).wait()?.finish().wait().map(|_| None);
        self.change(at, Change::Become(world.template.clone()), import)
    }

    fn fork(&mut self, at: usize) -> Result<()> {
        self.change(at, Change::Delete, || self.sessions[at].delete().wait().map(|_| None))?;
        let fork = self.store.session(TEMPLATE)?.fork(SESSIONS[at]);
        self.change(at, Change::Become(self.thread.world.template.clone()), || {
            fork.wait().map(|_| None)
        })
    }

    fn read(&mut self, at: usize) -> Result<()> {
        let read = self.thread.world.model().begin_read(at);
        let (page, allowed) =
            (self.sessions[at].read().wait(), self.thread.world.model().end_read(read));
        let found = observe::log(&page?);
        assert!(allowed.contains(&found), "a read gave {found:?}, which is none of {allowed:?}");
        Ok(())
    }

    fn follow(&mut self, at: usize) -> Result<()> {
        let start = || Follower {
            pages: self.sessions[at].read().after(Cursor::from(0)).follow(),
            last: None,
        };
        let mut follower = self.followers[at].take().unwrap_or_else(start);
        let read = self.thread.world.model().begin_read(at);
        let (result, allowed) =
            (self.catch_up(&mut follower), self.thread.world.model().end_read(read));
        result?;
        let last = follower.last.map(|(_, label)| label);
        assert!(
            allowed.iter().any(|log| log.events.last().copied() == last),
            "a follower stopped at {last:?} in {allowed:?}"
        );
        self.followers[at] = Some(follower);
        Ok(())
    }

    fn catch_up(&self, follower: &mut Follower) -> Result<()> {
        self.thread.world.machine.wake_followers();
        let mut context = Context::from_waker(Waker::noop());
        while let Poll::Ready(page) = Pin::new(&mut follower.pages.try_next()).poll(&mut context) {
            for record in &page?.unwrap().records {
                if let Some((seq, previous)) = follower.last.replace((record.seq, label(&record))) {
                    let were_neighbours =
                        self.thread.world.model().neighbours.contains(&(previous, label(&record)));
                    assert!(
                        record.seq == seq + 1 && were_neighbours,
                        "a follower skipped from {seq} to {record:?}"
                    );
                }
            }
        }
        Ok(())
    }
}

impl Thread {
    /// Runs an operation, in a new process if the last has died.
    pub(super) fn run(
        self: &Arc<Self>,
        client: &mut Option<Client>,
        operation: Operation,
        session: usize,
    ) {
        client.take_if(|client| client.process.is_dead());
        while client.is_none() {
            *client = Client::start(self)
                .inspect_err(|error| assert!(self.has_had_fault(), "{error}"))
                .ok();
        }
        client.as_mut().unwrap().run(operation, session);
    }
}
