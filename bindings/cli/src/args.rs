//! The command line's grammar and help.

use std::path::PathBuf;

use clap::{Parser, Subcommand, ValueEnum};
use jiff::tz::TimeZone;
use logkeel::Timestamp;

const EXAMPLES: &str = r#"Examples:
  echo '{"type":"user_message","text":"hi"}' | logkeel append chat-1
  logkeel read chat-1 --after 7-1a2b3c4d
  logkeel tail --file session.jsonl -n 5 --events
  logkeel import ~/.claude
  logkeel ls --team bakery --created-after 2026-09-01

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
    /// Take in a JSON Lines file, or the stores of other agents under a folder
    Import(Import),
    /// List sessions, most recently active first
    Ls(Ls),
    /// Print a session's info and documents
    Show(Show),
    /// Delete a session
    Rm(Rm),
    /// Delete the sessions that have been idle past their TTL
    Gc,
    /// Delete an actor's facts, relationship and sessions, in one step
    Erase(Erase),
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
    /// A file, or any folder above some. Importing again adds only what is new
    pub(crate) path: PathBuf,

    /// The session for a single file [default: the source's own ID]
    #[arg(long)]
    pub(crate) id: Option<String>,

    /// Replace the copy of a source that was rewritten, or what the session given by --id holds
    #[arg(long)]
    pub(crate) replace: bool,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Ls {
    /// List at most this many sessions
    #[arg(long, value_name = "N")]
    pub(crate) limit: Option<usize>,

    /// Only this agent's
    #[arg(long, value_name = "NAME")]
    pub(crate) agent: Option<String>,

    /// Only those that this actor owns
    #[arg(long, value_name = "NAME")]
    pub(crate) actor: Option<String>,

    /// Only this team's
    #[arg(long, value_name = "NAME")]
    pub(crate) team: Option<String>,

    /// Only those with this tag; repeat it to need several
    #[arg(long = "tag", value_name = "TAG")]
    pub(crate) tags: Vec<String>,

    /// Only those created at or after this: a date, an RFC 3339 time or epoch seconds
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub(crate) created_after: Option<Timestamp>,

    /// Only those created at or before this
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub(crate) created_before: Option<Timestamp>,
}

/// A date or a time with no offset is in the user's zone.
fn time(text: &str) -> Result<Timestamp, Box<dyn std::error::Error + Send + Sync>> {
    if let Ok(seconds) = text.parse() {
        return Ok(Timestamp::from_secs_f64(seconds)?);
    }
    let local = |_| TimeZone::system().to_timestamp(text.parse()?);
    let instant: jiff::Timestamp = text.parse().or_else(local)?;
    Ok(Timestamp::from_duration(instant.as_duration().try_into().unwrap_or_default()))
}

#[derive(Debug, clap::Args)]
pub(crate) struct Show {
    /// The session
    pub(crate) id: String,

    /// Print the values in a spawn config's env, which are otherwise masked
    #[arg(long)]
    pub(crate) secrets: bool,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Erase {
    /// The agent that knows the actor; "" for sessions that name none
    #[arg(long, value_name = "NAME")]
    pub(crate) agent: String,

    /// The actor
    #[arg(long, value_name = "NAME")]
    pub(crate) actor: String,

    /// Don't ask first
    #[arg(long)]
    pub(crate) yes: bool,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Rm {
    /// The session
    pub(crate) id: String,
}
