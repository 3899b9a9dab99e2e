//! logkeel on files beside SQLite, plain JSON Lines and bare system calls. `scripts/bench` runs it, and
//! makes tables of the lines that it prints.
//!
//! Its arguments are parts of the names of the rows to run. `LOGKEEL_SESSION` adds a file of events.

mod listing;
mod measure;
mod reading;
mod sqlite;
mod workload;
mod writing;

use std::path::Path;

use self::workload::Workload;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result {
    let args: Vec<_> = std::env::args().skip(1).collect();
    match &args[..] {
        [role, root] if role == "--list" => {
            return listing::in_new_process(root.as_ref(), listing::first_page);
        }
        [role, root] if role == "--stat" => {
            return listing::in_new_process(root.as_ref(), listing::stat_each);
        }
        [role, contender, path] if role == "--memory" => {
            return reading::print_peak_memory(contender, path.as_ref());
        }
        _ => {}
    }
    // Not the system's temporary folder, which may be in memory.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    run(&Workload::tokens(), &folder.path().join("tokens"))?;
    if let Some(path) = std::env::var_os("LOGKEEL_SESSION") {
        run(&Workload::session(path.as_ref())?, &folder.path().join("session"))?;
    }
    listing::run(&folder.path().join("many"))
}

fn run<E: workload::Event>(workload: &Workload<E>, folder: &Path) -> Result {
    std::fs::create_dir(folder)?;
    writing::run(workload, folder)?;
    reading::run(workload, folder)
}
