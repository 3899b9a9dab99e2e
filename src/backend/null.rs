//! Two backends that store nothing.

use alloc::{boxed::Box, string::String, vec::Vec};

use super::{Backend, BoxFuture, Capability, Commit, Guard, Hints, Key, Outcome, Slice, Span};
use crate::{Error, Result, Timestamp};

/// A backend that accepts every write and keeps none, for running without persistence. Every
/// session reads as missing, so each append is the first.
#[derive(Clone, Copy, Debug, Default)]
pub struct Discard;

/// A backend with no capability: every operation fails with `Unsupported`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Refuse;

macro_rules! empty_backend {
    ($backend:ty, supports: $supports:literal, commit: $outcome:expr) => {
        impl Backend for $backend {
            fn read<'a>(
                &'a self,
                reads: &'a [(&Key, Span)],
            ) -> BoxFuture<'a, Result<Vec<Option<Slice>>>> {
                Box::pin(async { Ok(reads.iter().map(|_| None).collect()) })
            }

            fn list<'a>(&'a self, _: &'a Key) -> BoxFuture<'a, Result<Vec<String>>> {
                Box::pin(async { Ok(Vec::new()) })
            }

            fn commit(&self, _: Commit) -> BoxFuture<'_, Result<Outcome>> {
                Box::pin(async { $outcome })
            }

            fn lock(&self, _: u64) -> BoxFuture<'_, Result<Option<Guard>>> {
                Box::pin(async { Ok(Some(Guard::new(()))) })
            }

            fn is_locked(&self, _: u64) -> BoxFuture<'_, Result<bool>> {
                Box::pin(async { Ok(false) })
            }

            fn watch<'a>(&'a self, _: &'a Key, _: Hints) -> BoxFuture<'a, Result<Guard>> {
                Box::pin(async { Ok(Guard::new(())) })
            }

            fn spawn(&self, operation: BoxFuture<'static, ()>) {
                super::memory::run_at_once(operation);
            }

            fn supports(&self, _: Capability) -> bool {
                $supports
            }

            fn now(&self) -> Timestamp {
                Timestamp::default()
            }

            fn unique(&self) -> u64 {
                0
            }
        }
    };
}

empty_backend!(Discard, supports: true, commit: Ok(Outcome::Applied(None)));
empty_backend!(Refuse, supports: false, commit: Err(Error::unsupported(Capability::Events)));
