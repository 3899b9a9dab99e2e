//! Makes tests of the manual's snippets.

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../docs/sync.md")]
struct Sync;
