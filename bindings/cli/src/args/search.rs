//! The options of `search`.

use std::path::PathBuf;

use logkeel::Timestamp;

use super::filters::{Filters, end_of_time, time};

#[derive(Debug, clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub(crate) struct Search {
    /// What to find. Several must all be in one message, in any order; quote a phrase to keep it together
    #[arg(required = true)]
    pub(crate) text: Vec<String>,

    /// Take each as a regular expression
    #[arg(long)]
    pub(crate) regex: bool,

    /// Look in the conversation, as it does on a terminal: each message once, and no IDs or base64
    #[arg(long, conflicts_with = "raw")]
    pub(crate) conversation: bool,

    /// Look in every string of every record, as it does in a pipe
    #[arg(long)]
    pub(crate) raw: bool,

    /// Only what was said at or after this: the start of a date, an RFC 3339 time or epoch seconds
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub(crate) since: Option<Timestamp>,

    /// Only what was said at or before this; a date counts to its end
    #[arg(long, value_name = "TIME", value_parser = end_of_time)]
    pub(crate) until: Option<Timestamp>,

    /// Only in sessions that worked in this folder, or below it
    #[arg(long, value_name = "FOLDER")]
    pub(crate) project: Option<PathBuf>,

    /// Only in this session
    #[arg(long, conflicts_with = "Filters")]
    pub(crate) id: Option<String>,

    /// Look in the sessions' branches too
    #[arg(long)]
    pub(crate) branches: bool,

    /// Print at most this many hits
    #[arg(long, value_name = "N")]
    pub(crate) limit: Option<usize>,

    #[command(flatten)]
    pub(crate) filters: Filters,
}
