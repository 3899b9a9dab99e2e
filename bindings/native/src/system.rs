//! The clock and the randomness of every native backend.

use std::hash::{BuildHasher, RandomState};
use std::process;
use std::time::SystemTime;

use logkeel_core::Timestamp;

pub(crate) fn now() -> Timestamp {
    let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    Timestamp::from_millis(since_epoch.as_millis().try_into().unwrap_or(u64::MAX))
}

/// Each `RandomState` has new keys. The process ID parts a forked child from its parent.
pub(crate) fn unique() -> u64 {
    RandomState::new().hash_one(process::id())
}
