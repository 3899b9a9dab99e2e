//! Runs threads one at a time, in an order that a seed decides.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use fastrand::Rng;

/// Far more thread switches than any run needs while it makes progress.
const MOST_SWITCHES: u32 = 500_000;

pub(super) struct Scheduler {
    state: Mutex<State>,
    turns: Vec<Condvar>,
}

struct State {
    running: usize,
    unfinished: Vec<usize>,
    switches: u32,
    rng: Rng,
}

impl Scheduler {
    pub(super) fn new(threads: usize, rng: Rng) -> Self {
        let state = State { running: 0, unfinished: (0..threads).collect(), switches: 0, rng };
        Self { state: Mutex::new(state), turns: (0..threads).map(|_| Condvar::new()).collect() }
    }

    /// Runs `work` as the thread `me`, which proceeds only while it is scheduled.
    pub(super) fn run(&self, me: usize, work: impl FnOnce()) {
        struct Finish<'a>(&'a Scheduler, usize);
        impl Drop for Finish<'_> {
            fn drop(&mut self) {
                let mut state = self.0.state();
                state.unfinished.retain(|&thread| thread != self.1);
                self.0.pass_on(&mut state);
            }
        }

        self.await_turn(me, self.state());
        let _finish = Finish(self, me);
        work();
    }

    pub(super) fn switch(&self, me: usize) {
        let mut state = self.state();
        state.switches += 1;
        assert!(
            state.switches < MOST_SWITCHES || std::thread::panicking(),
            "the processes wait for each other"
        );
        self.pass_on(&mut state);
        self.await_turn(me, state);
    }

    pub(super) fn unfinished(&self) -> usize {
        self.state().unfinished.len()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn pass_on(&self, state: &mut State) {
        if let Some(&next) = state.rng.choice(&state.unfinished) {
            state.running = next;
            self.turns[next].notify_one();
        }
    }

    fn await_turn(&self, me: usize, state: MutexGuard<'_, State>) {
        drop(self.turns[me].wait_while(state, |state| state.running != me));
    }
}
