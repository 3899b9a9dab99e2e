//! What the native backends share when they wait for another writer.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use logkeel_core::Timestamp;

/// A wait of this length is worth telling a person of.
const NOTICEABLE: Duration = Duration::from_secs(1);

static REPORTER: OnceLock<fn(&str)> = OnceLock::new();

/// Has `reporter` called with what an operation is waiting for, once that has taken a second. Only the
/// first call counts.
#[doc(hidden)]
pub fn report_waits(reporter: fn(&str)) {
    REPORTER.get_or_init(|| reporter);
}

/// Reports one wait, once at most.
#[derive(Default)]
pub(crate) struct Notice {
    is_given: bool,
}

impl Notice {
    pub(crate) fn give_if_due(&mut self, waited: Duration, timeout: Duration, awaited: &str) {
        if waited >= NOTICEABLE
            && !std::mem::replace(&mut self.is_given, true)
            && let Some(report) = REPORTER.get()
        {
            report(&format!("waiting up to {} s for {awaited}", Timestamp::from_duration(timeout)));
        }
    }
}

/// A backend's timeout, which a store may set while others use the backend.
#[derive(Debug)]
pub(crate) struct Timeout(AtomicU64);

impl Timeout {
    pub(crate) fn new(timeout: Duration) -> Self {
        let new = Self(AtomicU64::default());
        new.set(timeout);
        new
    }

    pub(crate) fn set(&self, timeout: Duration) {
        self.0.store(timeout.as_nanos().try_into().unwrap_or(u64::MAX), Relaxed);
    }

    pub(crate) fn get(&self) -> Duration {
        Duration::from_nanos(self.0.load(Relaxed))
    }
}

/// Lets `duration` pass. It keeps its thread only if that is quicker than getting one again.
pub(crate) async fn pause(duration: Duration) {
    if duration < Duration::from_millis(1) {
        std::thread::sleep(duration);
    } else {
        futures_timer::Delay::new(duration).await;
    }
}
