//! The real command, in real processes.

mod archives;
mod branches;
mod commands;
mod conversations;
#[cfg(unix)]
mod disks;
mod files;
mod folders;
mod follow;
mod formats;
mod info;
#[cfg(target_os = "linux")]
mod limits;
mod logs;
mod namespaces;
mod processes;
mod repair;
mod rig;
#[cfg(target_os = "linux")]
mod scale;
mod search;
mod sync;
#[cfg(target_os = "linux")]
mod terminal;
mod watch;
mod writes;
