//! What the store may hold, given what was asked of it and what it answered.
//!
//! Each change takes effect whole, at some moment between its call and its answer. One that was never
//! answered may take effect or not. The model keeps every state that some such order leads to.

use std::collections::{BTreeMap, BTreeSet};

/// Names an event, a snapshot or an attachment. None is used twice.
pub(super) type Label = u32;

pub(super) const SESSIONS: [&str; 2] = ["a", "b"];

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct State {
    pub(super) sessions: [Option<Chat>; SESSIONS.len()],
    pub(super) has_facts: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Chat {
    pub(super) log: Log,
    pub(super) snapshot: Option<Label>,
    pub(super) title: Option<Label>,
    pub(super) attachments: BTreeSet<Label>,
    pub(super) is_owned: bool,
    pub(super) has_draft: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Log {
    /// The `seq` before the first event.
    pub(super) base: u64,
    pub(super) events: Vec<Label>,
}

impl Log {
    fn last_seq(&self) -> u64 {
        self.base + self.events.len() as u64
    }
}

#[derive(Clone, Debug)]
pub(super) enum Change {
    Append(Vec<Label>),
    /// Appends unless the event is there.
    Retry(Label),
    /// An event, a document, a title and an attachment, and an owner.
    Snapshot(Label),
    Replace(Vec<Label>),
    Rewind(u64, Vec<Label>),
    Trim(usize),
    /// The session becomes a copy of this chat, but keeps its own draft.
    Become(Chat),
    StartDraft,
    CommitDraft(Label),
    Delete,
    Learn,
    Erase,
}

impl Change {
    /// Gives the `seq` that the store should answer, or `None` if it can't be made in this state.
    fn apply(&self, session: usize, state: &mut State) -> Option<u64> {
        match self {
            Self::Learn => state.has_facts = true,
            Self::Delete => state.sessions[session] = None,
            Self::Erase => {
                state.has_facts = false;
                for chat in &mut state.sessions {
                    chat.take_if(|chat| chat.is_owned);
                }
            }
            Self::Trim(_) if state.sessions[session].is_none() => {}
            _ => return self.apply_to(state.sessions[session].get_or_insert_default()),
        }
        Some(0)
    }

    fn apply_to(&self, chat: &mut Chat) -> Option<u64> {
        let log = &mut chat.log;
        match self {
            Self::Append(events) => log.events.extend(events),
            Self::Retry(event) => match log.events.iter().position(|stored| stored == event) {
                Some(at) => return Some(log.base + at as u64 + 1),
                None => log.events.push(*event),
            },
            &Self::Snapshot(label) => {
                log.events.push(label);
                chat.attachments.insert(label);
                (chat.snapshot, chat.title, chat.is_owned) = (Some(label), Some(label), true);
            }
            Self::Replace(events) => *log = Log { base: log.last_seq(), events: events.clone() },
            Self::Rewind(seq, events) => {
                log.events.truncate(
                    seq.checked_sub(log.base)
                        .filter(|_| *seq <= log.last_seq())?
                        .try_into()
                        .ok()?,
                );
                log.events.extend(events);
            }
            Self::Trim(kept) => {
                log.base += log.events.drain(..log.events.len().saturating_sub(*kept)).len() as u64;
            }
            Self::Become(other) => *chat = Chat { has_draft: chat.has_draft, ..other.clone() },
            Self::StartDraft => (!std::mem::replace(&mut chat.has_draft, true)).then_some(())?,
            Self::CommitDraft(event) => {
                log.events.push(std::mem::take(&mut chat.has_draft).then_some(*event)?);
            }
            Self::Delete | Self::Learn | Self::Erase => unreachable!(),
        }
        Some(chat.log.last_seq())
    }
}

/// A state, and the open changes that led to it, each with the answer that it would get.
type Course = (State, BTreeMap<usize, u64>);

pub(super) struct Model {
    open: BTreeMap<usize, (usize, Change)>,
    courses: BTreeSet<Course>,
    calls: usize,
    /// For each read under way, its session's logs since it began.
    reads: BTreeMap<usize, (usize, BTreeSet<Log>)>,
    /// Every pair of events in which the second has ever directly followed the first.
    pub(super) neighbours: BTreeSet<(Label, Label)>,
}

impl Model {
    pub(super) fn new(state: State) -> Self {
        let courses = [(state, BTreeMap::new())].into();
        Self {
            open: BTreeMap::new(),
            courses,
            calls: 0,
            reads: BTreeMap::new(),
            neighbours: BTreeSet::new(),
        }
    }

    pub(super) fn states(&self) -> BTreeSet<State> {
        self.courses.iter().map(|(state, _)| state.clone()).collect()
    }

    pub(super) fn call(&mut self, session: usize, change: Change) -> usize {
        self.calls += 1;
        self.open.insert(self.calls, (session, change));
        let mut unexplored: Vec<_> = self.courses.iter().cloned().collect();
        while let Some((state, made)) = unexplored.pop() {
            self.note(&state);
            for (&call, (session, change)) in
                self.open.iter().filter(|(call, _)| !made.contains_key(call))
            {
                let (mut state, mut made) = (state.clone(), made.clone());
                if let Some(seq) = change.apply(*session, &mut state) {
                    made.insert(call, seq);
                    unexplored.extend(
                        self.courses.insert((state.clone(), made.clone())).then_some((state, made)),
                    );
                }
            }
        }
        self.calls
    }

    fn note(&mut self, state: &State) {
        let log = |session: usize| {
            state.sessions[session].as_ref().map(|chat| chat.log.clone()).unwrap_or_default()
        };
        for (session, logs) in self.reads.values_mut() {
            logs.insert(log(*session));
        }
        for chat in state.sessions.iter().flatten() {
            self.neighbours.extend(chat.log.events.windows(2).map(|pair| (pair[0], pair[1])));
        }
    }

    /// The store said that it made the change, and perhaps where the log then ended.
    pub(super) fn acknowledged(&mut self, call: usize, seq: Option<u64>) {
        self.close(call, |answer| answer.is_some_and(|answer| seq.is_none_or(|seq| seq == answer)));
    }

    pub(super) fn refused(&mut self, call: usize) {
        self.close(call, |answer| answer.is_none());
    }

    fn close(&mut self, call: usize, fits: impl Fn(Option<u64>) -> bool) {
        let (change, before) = (self.open.remove(&call), std::mem::take(&mut self.courses));
        let courses = before.iter().cloned();
        self.courses = courses
            .filter_map(|(state, mut made)| fits(made.remove(&call)).then_some((state, made)))
            .collect();
        assert!(
            !self.courses.is_empty(),
            "no order of changes explains the answer to {change:?} in {before:?}"
        );
    }

    pub(super) fn begin_read(&mut self, session: usize) -> usize {
        self.calls += 1;
        self.reads.insert(self.calls, (session, BTreeSet::new()));
        self.states().iter().for_each(|state| self.note(state));
        self.calls
    }

    pub(super) fn end_read(&mut self, read: usize) -> BTreeSet<Log> {
        self.reads.remove(&read).unwrap().1
    }
}
