//! The real command, in real processes.

mod archives;
mod commands;
mod files;
mod follow;
mod info;
mod processes;
mod rig;
#[cfg(target_os = "linux")]
mod scale;
