//! The followers of a store on a database, and passing its announcements on to them.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use logkeel_core::backend::{Hints, Key};

#[derive(Clone, Default)]
pub(super) struct Listeners(Arc<Mutex<BTreeMap<u64, Hints>>>);

impl Listeners {
    /// Passes on what a commit announced.
    pub(super) fn tell(&self, announcement: &str) {
        let keys: Option<Vec<_>> = announcement.split('\n').map(Key::new).collect();
        let Some(keys) = keys else { return self.unsure() };
        self.each(|hints| keys.iter().for_each(|key| hints.changed(key)));
    }

    /// Says that announcements may have been missed, as they are before listening begins.
    pub(super) fn unsure(&self) {
        self.each(Hints::unsure);
    }

    pub(super) fn each(&self, tell: impl Fn(&Hints)) {
        // Call the followers with the mutex released, since one that is woken may unsubscribe at once.
        let all: Vec<_> = self.lock().values().cloned().collect();
        all.iter().for_each(tell);
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, BTreeMap<u64, Hints>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
