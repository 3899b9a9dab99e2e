//! File notifications, with a tick for what they miss.
//!
//! Systems allow few notification handles, so all followers of a store share one, and one thread.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use logkeel_core::backend::{Hints, Key};
use logkeel_core::{Error, Result};
use notify::event::ModifyKind;
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

const TICK: Duration = Duration::from_secs(1);

/// Starts its thread with the first subscription, and ends it with the last.
#[derive(Debug)]
pub(crate) struct Notifier {
    root: PathBuf,
    line: Mutex<Weak<Line>>,
}

#[derive(Debug)]
struct Line(Sender<Message>);

enum Message {
    Subscribe(u64, Key, Hints),
    Unsubscribe(u64),
    Event(notify::Result<Event>),
    Stop,
}

pub(crate) struct Subscription(Arc<Line>, u64);

impl Line {
    fn send(&self, message: Message) {
        // The thread outlives every `Line`.
        self.0.send(message).ok();
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        self.send(Message::Stop);
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        self.0.send(Message::Unsubscribe(self.1));
    }
}

impl Notifier {
    pub(crate) fn new(root: &Path) -> Self {
        Self { root: root.into(), line: Mutex::default() }
    }

    pub(crate) fn subscribe(&self, id: u64, folder: &Key, hints: Hints) -> Result<Subscription> {
        let mut shared = self.line.lock().unwrap_or_else(PoisonError::into_inner);
        let line = shared.upgrade().map_or_else(|| self.start(), Ok)?;
        *shared = Arc::downgrade(&line);
        line.send(Message::Subscribe(id, folder.clone(), hints));
        Ok(Subscription(line, id))
    }

    fn start(&self) -> Result<Arc<Line>> {
        let (sender, messages) = mpsc::channel();
        let events = sender.clone();
        // Without the mask, a follower's own reads would wake it.
        let config =
            Config::default().with_follow_symlinks(false).with_event_kinds(EventKindMask::CORE);
        let watcher =
            RecommendedWatcher::new(move |event| drop(events.send(Message::Event(event))), config);
        let listener = Listener {
            root: self.root.clone(),
            // Ticks alone will do.
            watcher: watcher.ok(),
            followers: BTreeMap::new(),
            watched: BTreeSet::new(),
        };
        let thread = std::thread::Builder::new().name("logkeel-notifier".into());
        thread.spawn(move || listener.run(&messages)).map_err(|error| {
            Error::io(format!("can't start a thread: {error}")).with_source(error)
        })?;
        Ok(Arc::new(Line(sender)))
    }
}

struct Listener {
    root: PathBuf,
    watcher: Option<RecommendedWatcher>,
    followers: BTreeMap<u64, Follower>,
    watched: BTreeSet<Target>,
}

struct Follower {
    folder: PathBuf,
    hints: Hints,
    /// The watch that tells of its changes, if there is one.
    covered_by: Option<Target>,
}

/// A follower's folder with all beneath it, or else the nearest folder above that exists.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Target {
    path: PathBuf,
    is_recursive: bool,
}

impl Listener {
    fn run(mut self, messages: &Receiver<Message>) {
        let (mut next_tick, mut must_aim) = (Instant::now() + TICK, false);
        loop {
            if Instant::now() >= next_tick {
                self.aim();
                for Follower { hints, covered_by, .. } in self.followers.values() {
                    if covered_by.is_some() { hints.tick() } else { hints.unsure() }
                }
                next_tick = Instant::now() + TICK;
            }
            let patience = next_tick.saturating_duration_since(Instant::now());
            // Aiming looks at every follower's folder, so it waits for a lull.
            match messages.recv_timeout(if must_aim { Duration::ZERO } else { patience }) {
                Ok(Message::Subscribe(id, folder, hints)) => {
                    let folder = self.root.join(folder.as_str());
                    self.followers.insert(id, Follower { folder, hints, covered_by: None });
                    must_aim = true;
                }
                Ok(Message::Unsubscribe(id)) => must_aim |= self.followers.remove(&id).is_some(),
                Ok(Message::Event(event)) => must_aim |= self.tell(event),
                Err(RecvTimeoutError::Timeout) if std::mem::take(&mut must_aim) => self.aim(),
                Err(RecvTimeoutError::Timeout) => {}
                Ok(Message::Stop) | Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    /// Passes an event on, and tells whether a follower's folder may have come or gone.
    fn tell(&mut self, event: notify::Result<Event>) -> bool {
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            self.followers.values().for_each(|follower| follower.hints.unsure());
            return true;
        };
        let mut concerns_a_folder = false;
        for path in &event.paths {
            if matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))) {
                // The watch went with the folder, even if another has taken its name since.
                self.unwatch(|target| target.path.starts_with(path));
            }
            let key = self.key_of(path);
            for follower in self.followers.values() {
                concerns_a_folder |= follower.folder.starts_with(path);
                if let Some(key) = &key {
                    follower.hints.changed(key);
                }
            }
        }
        concerns_a_folder
    }

    fn key_of(&self, path: &Path) -> Option<Key> {
        let names: Option<Vec<_>> =
            path.strip_prefix(&self.root).ok()?.iter().map(|name| name.to_str()).collect();
        Key::new(&names?.join("/"))
    }

    fn unwatch(&mut self, is_unwanted: impl Fn(&Target) -> bool) {
        for target in self.watched.extract_if(.., |target| is_unwanted(target)) {
            // It fails if the folder is gone, which has ended the watch already.
            self.watcher.as_mut().map(|watcher| watcher.unwatch(&target.path));
            for follower in self.followers.values_mut() {
                follower.covered_by.take_if(|covering| *covering == target);
            }
        }
    }

    /// Watches what the followers need now. No watch lies beneath a recursive one.
    fn aim(&mut self) {
        let folders = self.followers.values().map(|follower| &follower.folder);
        let existing: BTreeSet<_> = folders.filter(|folder| folder.is_dir()).cloned().collect();
        let target_for = |folder: &Path| {
            let outermost = folder.ancestors().filter(|path| existing.contains(*path)).last();
            let path = outermost.or_else(|| folder.ancestors().find(|path| path.is_dir()))?;
            Some(Target { path: path.into(), is_recursive: outermost.is_some() })
        };
        let targets: Vec<_> =
            self.followers.values().map(|follower| target_for(&follower.folder)).collect();
        let wanted: BTreeSet<_> = targets.iter().flatten().collect();
        self.unwatch(|target| !wanted.contains(target));

        let mut has_new_watch = false;
        for target in
            wanted.into_iter().filter(|target| !self.watched.contains(target)).collect::<Vec<_>>()
        {
            let mode = if target.is_recursive {
                RecursiveMode::Recursive
            } else {
                RecursiveMode::NonRecursive
            };
            if self
                .watcher
                .as_mut()
                .is_some_and(|watcher| watcher.watch(&target.path, mode).is_ok())
            {
                has_new_watch |= self.watched.insert(target.clone());
            }
        }
        for (follower, target) in self.followers.values_mut().zip(targets) {
            let covered_by = target.filter(|target| self.watched.contains(target));
            if std::mem::replace(&mut follower.covered_by, covered_by) != follower.covered_by {
                // It may have changed before the watch began.
                follower.hints.unsure();
            }
        }
        if has_new_watch {
            // So may a folder have appeared.
            self.aim();
        }
    }
}
