//! The real command, in real processes.

mod commands;
mod files;
mod info;
mod processes;
mod rig;
#[cfg(target_os = "linux")]
mod scale;
