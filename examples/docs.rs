//! Makes tests of the manual's snippets.

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct Manual;
