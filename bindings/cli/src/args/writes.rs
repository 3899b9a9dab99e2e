//! The arguments of the commands that change one session or one namespace.

use std::time::Duration;

use clap::Subcommand;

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

    /// Store all of the input or none, and print one receipt with the last record's cursor
    #[arg(long)]
    pub(crate) batch: bool,

    /// Store all of the input if this cursor or seq is the log's last, and otherwise none; 0 expects no record
    #[arg(long, value_name = "CURSOR")]
    pub(crate) expect: Option<String>,

    /// Store all of the input or none, and only once however often it is repeated with this key
    #[arg(long, value_name = "TEXT")]
    pub(crate) key: Option<String>,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Set {
    /// The session, which is created if need be
    pub(crate) id: String,

    /// An object with any of title, tags, agent, actor, actors, team, custom, ttl and cap, where null clears; or - for standard input
    pub(crate) json: String,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Doc {
    /// Store the JSON value on standard input, and print its version
    Put {
        /// The session, which is created if need be
        id: String,

        /// The document
        name: String,

        /// Only if the document is at this version; 0 expects none
        #[arg(long, value_name = "N")]
        if_version: Option<u64>,

        /// The record that the value was taken at, or "end" for the last
        #[arg(long, value_name = "CURSOR")]
        at: Option<String>,
    },
    /// Print a document, with its version
    Get {
        /// The session
        id: String,

        /// The document
        name: String,

        /// Print the values in a spawn config's env, which are otherwise masked
        #[arg(long)]
        secrets: bool,
    },
    /// Remove a document, if there is one
    Rm {
        /// The session
        id: String,

        /// The document
        name: String,

        /// Only if the document is at this version
        #[arg(long, value_name = "N")]
        if_version: Option<u64>,
    },
}

#[derive(Debug, clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub(crate) struct Rewind {
    /// The session
    pub(crate) id: String,

    /// The cursor or seq of the last record to keep; 0 keeps none
    pub(crate) to: String,

    /// Change nothing unless this cursor or seq is the log's last
    #[arg(long, value_name = "CURSOR")]
    pub(crate) expect: Option<String>,

    /// Keep the records that leave the log, as a branch
    #[arg(long)]
    pub(crate) keep: bool,

    /// Also append the JSON lines of standard input, in the same commit
    #[arg(long)]
    pub(crate) append: bool,

    /// Mark the first appended record as the start of a turn
    #[arg(long, requires = "append")]
    pub(crate) turn: bool,

    /// Rewind and append only once, however often it is repeated with this key
    #[arg(long, value_name = "TEXT", requires = "append")]
    pub(crate) key: Option<String>,

    /// Don't ask first. It asks only on a terminal
    #[arg(short, long)]
    pub(crate) yes: bool,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Branch {
    /// List a session's branches
    Ls {
        /// The session
        id: String,
    },
    /// Make a branch the live history, and what was live a branch
    Switch {
        /// The session
        id: String,

        /// The branch's ID, which is the cursor of its last record
        branch: String,

        /// Change nothing unless this cursor or seq is the log's last
        #[arg(long, value_name = "CURSOR")]
        expect: Option<String>,
    },
    /// Delete a branch, except the records that other branches need
    Rm {
        /// The session
        id: String,

        /// The branch's ID
        branch: String,

        /// Don't ask first. It asks only on a terminal
        #[arg(short, long)]
        yes: bool,
    },
}

#[derive(Debug, clap::Args)]
pub(crate) struct Fork {
    /// The session to copy
    pub(crate) id: String,

    /// The ID of the copy
    pub(crate) new_id: String,

    /// End the copy with this cursor or seq [default: the last record]
    #[arg(long, value_name = "CURSOR")]
    pub(crate) at: Option<String>,
}

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("bounds").required(true).multiple(true))]
pub(crate) struct Trim {
    /// The session
    pub(crate) id: String,

    /// Keep at most this many records. Like the other bounds, it never splits a turn
    #[arg(long, value_name = "N", group = "bounds")]
    pub(crate) records: Option<u64>,

    /// Keep the records that fit in this many bytes
    #[arg(long, value_name = "N", group = "bounds")]
    pub(crate) bytes: Option<u64>,

    /// Keep the records from the first that is no older than this
    #[arg(long, value_name = "SECONDS", group = "bounds", value_parser = crate::location::seconds)]
    pub(crate) age: Option<Duration>,

    /// Don't ask first. It asks only on a terminal
    #[arg(short, long)]
    pub(crate) yes: bool,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Namespace {
    /// List the namespaces
    Ls,
    /// Delete a namespace and all that is in it, in one step
    Rm {
        /// The namespace
        name: String,

        /// Don't ask first
        #[arg(short, long)]
        yes: bool,
    },
}
