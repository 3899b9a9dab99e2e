//! The store on SQLite, Redis and PostgreSQL. The servers are real, and `scripts/server` runs them.

#![cfg(unix)]

mod conformance;
mod faults;
mod formats;
mod hosting;
mod labels;
mod processes;
#[expect(dead_code, reason = "the tests on files use the rest")]
#[path = "../cli/rig.rs"]
mod rig;
mod server;
mod settings;
mod urls;
