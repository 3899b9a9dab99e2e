//! The command line's grammar and help.

mod filters;
mod search;
mod sync;
mod writes;

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Parser, Subcommand};

use self::filters::Filters;
pub(crate) use self::search::Search;
pub(crate) use self::sync::{Serve, Sync};
pub(crate) use self::writes::{Append, Branch, Doc, Fork, Namespace, Rewind, Set, Trim};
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
    /// Bring this store and a hub into step, in both directions
    #[command(after_help = examples::SYNC)]
    Sync(Sync),
    /// Be a hub for other stores, over HTTP
    #[command(after_help = examples::SERVE)]
    Serve(Serve),
    /// Find what was said, ignoring case
    #[command(after_help = examples::SEARCH)]
    Search(Search),
    /// List sessions, most recently active first
    #[command(after_help = examples::LS)]
    Ls(Ls),
    /// Print a session's info and documents
    #[command(after_help = examples::SHOW)]
    Show(Show),
    /// Set or clear fields of a session's info, such as its title
    #[command(after_help = examples::SET)]
    Set(Set),
    /// Put, get or remove a document of a session
    #[command(subcommand, after_help = examples::DOC)]
    Doc(Doc),
    /// Remove the records after a cursor
    #[command(after_help = examples::REWIND)]
    Rewind(Rewind),
    /// List a session's branches, switch to one, or remove one
    #[command(subcommand, after_help = examples::BRANCH)]
    Branch(Branch),
    /// Copy a session to a new one
    #[command(after_help = examples::FORK)]
    Fork(Fork),
    /// Remove a session's oldest records
    #[command(after_help = examples::TRIM)]
    Trim(Trim),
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
    /// List the namespaces, or remove one
    #[command(subcommand, after_help = examples::NAMESPACE)]
    Namespace(Namespace),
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

    /// Print a conversation in Markdown, to paste into an issue or a document
    #[arg(long, conflicts_with_all = ["events", "raw", "pretty"])]
    pub(crate) markdown: bool,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Read {
    #[command(flatten)]
    pub(crate) source: Source,

    /// Start after this cursor, which is checked, or after this bare seq
    #[arg(long, value_name = "CURSOR")]
    pub(crate) after: Option<String>,

    /// Print the history that ends in this branch, instead of the live one
    #[arg(long, value_name = "CURSOR", conflicts_with = "file")]
    pub(crate) branch: Option<String>,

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

    /// Print the history that ends in this branch, instead of the live one
    #[arg(long, value_name = "CURSOR", conflicts_with_all = ["file", "follow"])]
    pub(crate) branch: Option<String>,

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

    /// Go on taking in new lines and new sessions as they are written, until it is stopped
    #[arg(long, conflicts_with = "id")]
    pub(crate) watch: bool,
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
    /// The sessions [default: the whole store, with its actors and namespaces]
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
pub(crate) struct Ls {
    /// List at most this many sessions
    #[arg(long, value_name = "N")]
    pub(crate) limit: Option<usize>,

    #[command(flatten)]
    pub(crate) filters: Filters,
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
    /// The agent that knows the actor; "" for sessions that name none. Or give --all-agents
    #[arg(long, value_name = "NAME", required_unless_present = "all_agents")]
    pub(crate) agent: Option<String>,

    /// Erase the actor under every agent
    #[arg(long, conflicts_with = "agent")]
    pub(crate) all_agents: bool,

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
