//! The command line's grammar and help.

use std::path::PathBuf;

use clap::{Parser, Subcommand, ValueEnum};

const EXAMPLES: &str = r#"Examples:
  echo '{"type":"user_message","text":"hi"}' | logkeel append chat-1
  logkeel read chat-1 --after 7-1a2b3c4d
  logkeel tail --file session.jsonl -n 5 --events
  logkeel import session.jsonl --id chat-2

Output is for people on a terminal, and JSON Lines in a pipe.
Exit status: 0 on success, 1 on a failure or a damaged log, 2 on wrong usage."#;

/// Keeps AI agents' sessions as crash-safe JSON Lines logs.
#[derive(Debug, Parser)]
#[command(name = "logkeel", version, after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The store's folder
    #[arg(
        long,
        global = true,
        value_name = "DIR",
        env = "LOGKEEL_STORE",
        default_value = ".logkeel"
    )]
    pub(crate) store: PathBuf,

    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Append each JSON line of standard input, and print its seq once it is stored
    Append(Append),
    /// Print records, oldest first
    Read(Read),
    /// Print the last records
    Tail(Tail),
    /// Make a new session of a JSON Lines file, whole or not at all
    Import(Import),
    /// List sessions, most recently active first
    Ls(Ls),
    /// Delete a session
    Rm(Rm),
}

#[derive(Debug, clap::Args)]
pub(crate) struct Append {
    /// The session, which is created if need be
    pub(crate) id: String,

    /// What a printed seq survives
    #[arg(long, value_enum, default_value_t)]
    pub(crate) durability: Durability,

    /// Give the records this time instead of the present
    #[arg(long, value_name = "EPOCH_SECONDS")]
    pub(crate) ts: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
pub(crate) enum Durability {
    /// A power cut
    #[default]
    Strict,
    /// A killed process
    Relaxed,
}

#[derive(Debug, clap::Args)]
#[group(required = true, multiple = false)]
pub(crate) struct Source {
    /// The session
    pub(crate) id: Option<String>,

    /// Any JSON Lines file instead, read where it lies
    #[arg(long, value_name = "PATH")]
    pub(crate) file: Option<PathBuf>,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Read {
    #[command(flatten)]
    pub(crate) source: Source,

    /// Start after this cursor, which is checked, or after this bare seq
    #[arg(long, value_name = "CURSOR")]
    pub(crate) after: Option<String>,

    /// Print at most this many records
    #[arg(long, value_name = "N")]
    pub(crate) limit: Option<usize>,

    /// Print the bare events
    #[arg(long)]
    pub(crate) events: bool,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Tail {
    #[command(flatten)]
    pub(crate) source: Source,

    /// Print this many records
    #[arg(short = 'n', value_name = "N", default_value_t = 10)]
    pub(crate) limit: usize,

    /// Print the whole records in this many last bytes, from 1 to 16777216
    #[arg(long, value_name = "N", conflicts_with = "limit")]
    pub(crate) bytes: Option<u64>,

    /// Print the bare events
    #[arg(long)]
    pub(crate) events: bool,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Import {
    /// The file. Each line becomes one event, unchanged
    pub(crate) path: PathBuf,

    /// The new session [default: from the file's name]
    #[arg(long)]
    pub(crate) id: Option<String>,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Ls {
    /// List at most this many sessions
    #[arg(long, value_name = "N")]
    pub(crate) limit: Option<usize>,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Rm {
    /// The session
    pub(crate) id: String,
}
