//! The `logkeel` command.

mod args;
mod commands;
mod confirm;
mod conversation;
mod examples;
mod failure;
mod followed_file;
mod input;
mod location;
mod output;
mod parallel;
mod printer;
mod progress;

use std::process::ExitCode;

use clap::CommandFactory;

use crate::args::{Args, Command};
use crate::failure::Failure;
use crate::output::Output;

fn main() -> ExitCode {
    let Args { store, command } = Args::checked().unwrap_or_else(|error| exit_on_usage(&error));
    let mut output = Output::new();
    logkeel::report_waits(output::note_from_anywhere);
    let result = match command {
        Command::Append(args) => commands::append(&store, &args, &mut output),
        Command::Read(args) => commands::read(&store, &args, &mut output),
        Command::Tail(args) => commands::tail(&store, &args, &mut output),
        Command::Import(args) => commands::import(&store, &args, &mut output),
        Command::Export(args) => commands::export(&store, &args, &mut output),
        Command::Search(args) => commands::search(&store, &args, &mut output),
        Command::Ls(args) => commands::ls(&store, &args, &mut output),
        Command::Show(args) => commands::show(&store, &args, &mut output),
        Command::Set(args) => commands::set(&store, &args, &mut output),
        Command::Doc(args) => commands::doc(&store, &args, &mut output),
        Command::Rewind(args) => commands::rewind(&store, &args, &mut output),
        Command::Branch(args) => commands::branch(&store, &args, &mut output),
        Command::Sync(args) => commands::sync(&store, &args, &mut output),
        Command::Serve(args) => commands::serve(&store, &args, &mut output),
        Command::Fork(args) => commands::fork(&store, &args, &mut output),
        Command::Trim(args) => commands::trim(&store, &args, &mut output),
        Command::Namespace(args) => commands::namespace(&store, &args, &mut output),
        Command::Check(args) => commands::check(&store, &args, &mut output),
        Command::Repair(args) => commands::repair(&store, &args, &mut output),
        Command::Gc => commands::gc(&store, &mut output),
        Command::Erase(args) => commands::erase(&store, &args, &mut output),
        Command::Rm(args) => commands::rm(&store, &args, &mut output),
        Command::Completions { shell } => {
            // Into memory, since it would panic on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Args::command(), "logkeel", &mut script);
            output.bytes(&script)
        }
    };
    output.end_work();
    match result.and_then(|()| output.flush()) {
        // Whoever reads us has seen enough, as `head` does.
        Ok(()) | Err(Failure::OutputClosed) => {}
        Err(failure) => output.problem(failure),
    }
    if output.had_problem() { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

fn exit_on_usage(error: &clap::Error) -> ! {
    let message = location::without_passwords(error.to_string());
    if message == error.to_string() {
        error.exit();
    }
    eprint!("{message}");
    std::process::exit(error.exit_code());
}
