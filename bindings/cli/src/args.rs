//! The command line's grammar and help.

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Parser, Subcommand};
use jiff::tz::TimeZone;
use logkeel::Timestamp;
use logkeel::op::List;

use crate::examples;
use crate::location::Location;

/// Keeps AI agents' sessions as crash-safe JSON Lines logs.
#[derive(Parser)]
#[command(name = "logkeel", version, after_help = examples::MAIN)]
pub(crate) struct Args {
    #[command(flatten)]
    pub(crate) store: Location,

    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Append each JSON line of standard input, and print its seq once it is stored
    #[command(after_help = examples::APPEND)]
    Append(Append),
    /// Print a session, oldest first
    #[command(after_help = examples::READ)]
    Read(Read),
    /// Print the last records
    #[command(after_help = examples::TAIL)]
    Tail(Tail),
    /// Take in an export, a JSON Lines file, or the stores of other agents under a folder
    #[command(after_help = examples::IMPORT)]
    Import(Import),
    /// Write sessions, or the whole store, as one archive
    #[command(after_help = examples::EXPORT)]
    Export(Export),
    /// Find text in titles and events, ignoring case
    #[command(after_help = examples::SEARCH)]
    Search(Search),
    /// List sessions, most recently active first
    #[command(after_help = examples::LS)]
    Ls(Ls),
    /// Print a session's info and documents
    #[command(after_help = examples::SHOW)]
    Show(Show),
    /// Delete a session
    #[command(after_help = examples::RM)]
    Rm(Rm),
    /// Verify every checksum, document and attachment, and change nothing
    #[command(after_help = examples::CHECK)]
    Check(Check),
    /// Make damaged sessions readable again, keeping every good record and the original bytes
    #[command(after_help = examples::REPAIR)]
    Repair(Repair),
    /// Delete the sessions that have been idle past their TTL, and what killed imports left
    #[command(after_help = examples::GC)]
    Gc,
    /// Delete an actor's facts, relationship and sessions, in one step
    #[command(after_help = examples::ERASE)]
    Erase(Erase),
    /// Print a script that completes this command in a shell
    #[command(after_help = examples::COMPLETIONS)]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Args {
    /// Parses the command line, with the rules that clap can't state.
    pub(crate) fn checked() -> Result<Self, clap::Error> {
        let args = Self::try_parse()?;
        let option = match &args.command {
            Command::Export(Export { ids, after: Some(_), .. }) if ids.len() != 1 => "--after",
            Command::Repair(Repair { ids, accept, .. }) if !accept.is_empty() && ids.len() != 1 => {
                "--accept"
            }
            _ => return Ok(args),
        };
        Err(clap::Error::raw(ErrorKind::ArgumentConflict, format!("{option} takes one session\n")))
    }
}

#[derive(Debug, clap::Args)]
pub(crate) struct Append {
    /// The session, which is created if need be
    pub(crate) id: String,

    /// Give the records this time instead of the present
    #[arg(long, value_name = "EPOCH_SECONDS")]
    pub(crate) ts: Option<f64>,

    /// Mark the first record as the start of a turn
    #[arg(long)]
    pub(crate) turn: bool,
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
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub(crate) struct Form {
    /// Print the bare events
    #[arg(long, conflicts_with_all = ["raw", "pretty", "full"])]
    pub(crate) events: bool,

    /// On a terminal, print each record with its cursor and time instead of a conversation
    #[arg(long, conflicts_with_all = ["pretty", "full"])]
    pub(crate) raw: bool,

    /// Print a conversation in a pipe too
    #[arg(long)]
    pub(crate) pretty: bool,

    /// Print a conversation with all of each tool call, result and thought
    #[arg(long)]
    pub(crate) full: bool,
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

    #[command(flatten)]
    pub(crate) form: Form,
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

    /// Print this many whole turns, or as many as fit in --bytes
    #[arg(long, value_name = "N", conflicts_with = "limit")]
    pub(crate) turns: Option<usize>,

    /// Go on printing records as they are appended
    #[arg(short, long)]
    pub(crate) follow: bool,

    #[command(flatten)]
    pub(crate) form: Form,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Import {
    /// A file, any folder above some, or - for standard input. Importing again adds only what is new
    pub(crate) path: PathBuf,

    /// The session for a single file, or for an export of one session [default: the source's own ID]
    #[arg(long)]
    pub(crate) id: Option<String>,

    /// Replace a copy that its source doesn't continue, or what the session given by --id holds
    #[arg(long)]
    pub(crate) replace: bool,

    /// Leave out lines that are not JSON or are damaged, and name them, instead of failing
    #[arg(long)]
    pub(crate) skip_bad_lines: bool,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Check {
    /// The sessions [default: the whole store]
    #[arg(value_name = "ID")]
    pub(crate) ids: Vec<String>,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Repair {
    /// The sessions [default: every damaged one]
    #[arg(value_name = "ID")]
    pub(crate) ids: Vec<String>,

    /// Only say what would be done
    #[arg(long)]
    pub(crate) dry_run: bool,

    /// Keep the line with this seq, which you edited on purpose; repeat it for several
    #[arg(long, value_name = "SEQ")]
    pub(crate) accept: Vec<u64>,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Export {
    /// The sessions [default: the whole store, with its actors]
    #[arg(value_name = "ID")]
    pub(crate) ids: Vec<String>,

    /// Only what one session has gained after this cursor, where a copy of it ends
    #[arg(long, value_name = "CURSOR")]
    pub(crate) after: Option<String>,

    /// Write to this new file instead of standard output
    #[arg(short, long, value_name = "PATH")]
    pub(crate) output: Option<PathBuf>,

    /// Keep the env of spawn configs, which is otherwise left out
    #[arg(long)]
    pub(crate) secrets: bool,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Search {
    /// What to find in titles and in events' string values
    pub(crate) text: String,

    /// Only in this session
    #[arg(long, conflicts_with = "Filters")]
    pub(crate) id: Option<String>,

    /// Print at most this many hits
    #[arg(long, value_name = "N")]
    pub(crate) limit: Option<usize>,

    #[command(flatten)]
    pub(crate) filters: Filters,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Ls {
    /// List at most this many sessions
    #[arg(long, value_name = "N")]
    pub(crate) limit: Option<usize>,

    #[command(flatten)]
    pub(crate) filters: Filters,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Filters {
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

    /// Only those created at or after this: the start of a date, an RFC 3339 time or epoch seconds
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub(crate) created_after: Option<Timestamp>,

    /// Only those created at or before this
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub(crate) created_before: Option<Timestamp>,
}

impl Filters {
    pub(crate) fn apply(&self, list: List) -> List {
        let mut list = self.agent.iter().fold(list.tags(&self.tags), List::agent);
        list = self.actor.iter().fold(list, List::actor);
        list = self.team.iter().fold(list, List::team);
        list = self.created_after.into_iter().fold(list, List::created_after);
        self.created_before.into_iter().fold(list, List::created_before)
    }
}

/// A date or a time with no offset is in the user's zone.
fn time(text: &str) -> Result<Timestamp, Box<dyn std::error::Error + Send + Sync>> {
    if let Ok(seconds) = text.parse() {
        // As seconds those would be before 1973. They are more likely a year, or a date with no hyphens.
        if [4, 6, 8].contains(&text.len())
            && ["19", "20", "21"].iter().any(|century| text.starts_with(century))
        {
            return Err("write a date like 2030-01-31".into());
        }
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
    #[arg(short, long)]
    pub(crate) yes: bool,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Rm {
    /// The session
    pub(crate) id: String,

    /// Don't ask first. It asks only on a terminal
    #[arg(short, long)]
    pub(crate) yes: bool,
}
