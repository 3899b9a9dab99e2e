//! One run: a machine, its model, and the threads whose processes work on it.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use fastrand::Rng;
use logkeel_core::Store;

use super::disk::Disk;
use super::model::{Chat, Label, Model, State};
use super::observe::{self, RELAXED, TEMPLATE, event, label};
use super::process::{Fault, Host, Machine, Sabotage, Space};
use super::scheduler::Scheduler;
use super::{Tally, wreck};

pub(super) struct World {
    pub(super) machine: Arc<Machine>,
    model: Mutex<Model>,
    scheduler: Scheduler,
    pub(super) has_rivals: bool,
    labels: AtomicU32,
    /// Whether a process is suspended now, and whether one ever was.
    pub(super) is_one_suspended: AtomicBool,
    pub(super) was_one_suspended: AtomicBool,
    pub(super) template: Chat,
    pub(super) archive: Vec<u8>,
    /// The relaxed appends that were acknowledged.
    pub(super) relaxed: Mutex<Vec<(u64, Label)>>,
    pub(super) tally: Mutex<Tally>,
}

impl World {
    pub(super) fn new(threads: usize, rng: &mut Rng, sabotage: Option<Sabotage>) -> Arc<Self> {
        let clean = Machine::new(Disk::new(), 0, None);
        let store = Store::open(clean.start(Arc::new(())).backend()).wait().unwrap();
        store
            .session(RELAXED.0)
            .unwrap()
            .append_all((0..RELAXED.1).map(|label| event(label, 0)))
            .wait()
            .unwrap();
        let template = store.session(TEMPLATE).unwrap();
        observe::snapshot(&template, 10).append(&event(11, 200)).wait().unwrap();
        let archive =
            store.export().sessions([TEMPLATE]).stream().try_next().wait().unwrap().unwrap();
        let disk = clean.disk().clone();
        Arc::new(Self {
            machine: Machine::new(disk, clean.count(), sabotage),
            model: Mutex::new(Model::new(State::default())),
            scheduler: Scheduler::new(threads, rng.fork()),
            has_rivals: threads > 1,
            labels: AtomicU32::new(100),
            is_one_suspended: false.into(),
            was_one_suspended: false.into(),
            template: observe::chat(&template).unwrap().unwrap(),
            archive,
            relaxed: Mutex::default(),
            tally: Mutex::default(),
        })
    }

    pub(super) fn model(&self) -> MutexGuard<'_, Model> {
        self.model.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn count(&self, what: &str) {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner).add(what);
    }

    pub(super) fn label(&self) -> Label {
        self.labels.fetch_add(1, Relaxed)
    }

    /// Checks the store as it is once every process has ended, with the power still on.
    pub(super) fn finish(&self) -> Tally {
        let store = Store::open(self.machine.start(Arc::new(())).backend()).wait().unwrap();
        let (found, allowed) = (observe::state(&store).unwrap(), self.model().states());
        assert!(allowed.contains(&found), "the run left {found:?}, which is none of {allowed:?}");
        let records = store.session(RELAXED.0).unwrap().read().wait().unwrap().records;
        let stored: Vec<_> = records.iter().map(|record| (record.seq, label(&record))).collect();
        assert!(
            self.relaxed.lock().unwrap().iter().all(|acknowledged| stored.contains(acknowledged))
        );
        std::mem::take(&mut self.tally.lock().unwrap())
    }
}

/// The faults, power cuts and suspension that a thread's processes will meet.
#[derive(Clone, Debug, Default)]
pub(super) struct Weather {
    /// Faults to come, each after this many more calls.
    pub(super) faults: Vec<(usize, Fault)>,
    /// Whether the power is cut after each change to the disk, and after each answer.
    pub(super) cuts_at_changes: bool,
    pub(super) cuts_at_answers: bool,
    pub(super) suspension: Option<Suspension>,
}

/// A stop such as Ctrl-Z makes. The process keeps its locks.
#[derive(Clone, Copy, Debug)]
pub(super) struct Suspension {
    pub(super) after_calls: usize,
    /// How many times the process gives up its chance to run. It resumes sooner if only the reader is left.
    pub(super) longest: usize,
}

/// Runs one process after another, each until it is killed.
pub(super) struct Thread {
    pub(super) world: Arc<World>,
    index: usize,
    state: Mutex<ThreadState>,
}

struct ThreadState {
    rng: Rng,
    weather: Weather,
    operation: &'static str,
    has_had_fault: bool,
    /// A disk that fills up stays full until the operation ends.
    is_full: bool,
    /// One call in this many lets another thread run.
    patience: usize,
}

impl Thread {
    pub(super) fn new(world: &Arc<World>, index: usize, mut rng: Rng) -> Arc<Self> {
        let patience = [3, 20, 100][rng.usize(..3)];
        let state = ThreadState {
            rng,
            weather: Weather::default(),
            operation: "open",
            has_had_fault: false,
            is_full: false,
            patience,
        };
        Arc::new(Self { world: world.clone(), index, state: Mutex::new(state) })
    }

    fn state(&self) -> MutexGuard<'_, ThreadState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn roll(&self, sides: usize) -> usize {
        self.state().rng.usize(..sides)
    }

    /// Sets the weather, and returns the previous one with the faults that have not happened yet.
    pub(super) fn set_weather(&self, weather: Weather) -> Weather {
        std::mem::replace(&mut self.state().weather, weather)
    }

    pub(super) fn begin(&self, operation: &'static str) {
        let mut state = self.state();
        (state.operation, state.is_full) = (operation, false);
    }

    pub(super) fn has_had_fault(&self) -> bool {
        self.state().has_had_fault
    }

    pub(super) fn is_alone(&self) -> bool {
        self.world.scheduler.unfinished() == 1
    }

    pub(super) fn scheduled(&self, work: impl FnOnce()) {
        self.world.scheduler.run(self.index, work);
    }

    fn suspend_if_due(&self) {
        let mut state = self.state();
        let Some(Suspension { after_calls, longest }) = state.weather.suspension.take() else {
            return;
        };
        if let Some(after_calls) = after_calls.checked_sub(1) {
            state.weather.suspension = Some(Suspension { after_calls, longest });
            return;
        }
        drop(state);
        self.world.was_one_suspended.store(true, Relaxed);
        self.world.is_one_suspended.store(true, Relaxed);
        (0..longest)
            .take_while(|_| self.world.scheduler.unfinished() > 2)
            .for_each(|_| self.wait());
        self.world.is_one_suspended.store(false, Relaxed);
    }

    pub(super) fn cut_power(&self) {
        if self.state().weather.cuts_at_answers && !std::thread::panicking() {
            let (disk, allowed) = (self.world.machine.disk().clone(), self.world.model().states());
            let (mut state, mut tally) =
                (self.state(), self.world.tally.lock().unwrap_or_else(PoisonError::into_inner));
            tally.crash(state.operation);
            wreck::examine(&disk, &allowed, &mut state.rng, &mut tally);
        }
    }
}

impl Host for Thread {
    fn before_call(&self, space: Space) -> Option<Fault> {
        self.suspend_if_due();
        let patience = self.state().patience;
        if self.roll(patience) == 0 {
            self.wait();
        }
        let mut state = self.state();
        if state.is_full && space == Space::Much {
            return Some(Fault::Full);
        }
        let (calls, fault) = state.weather.faults.first_mut()?;
        if space == Space::None && matches!(fault, Fault::Full | Fault::ShortWrite) {
            return None;
        }
        if let Some(fewer) = calls.checked_sub(1) {
            *calls = fewer;
            return None;
        }
        state.has_had_fault = true;
        let (_, fault) = state.weather.faults.remove(0);
        state.is_full = matches!(fault, Fault::Full | Fault::ShortWrite);
        self.world.count(&format!("faults: {fault:?}"));
        Some(fault)
    }

    fn after_change(&self) {
        if self.state().weather.cuts_at_changes {
            self.cut_power();
        }
    }

    fn wait(&self) {
        self.world.scheduler.switch(self.index);
    }
}
