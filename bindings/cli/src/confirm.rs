//! Asking before something is removed.

use std::io::{self, IsTerminal};

use crate::failure::{Failure, Result};
use crate::output::Output;

/// Whether there is a person to ask.
pub(crate) fn is_possible() -> bool {
    io::stdin().is_terminal()
}

/// Fails unless the user agrees, which they can't without a terminal.
pub(crate) fn ask(question: &str, output: &mut Output) -> Result {
    if !is_possible() {
        return Err(Failure::Refused("erasing can't be undone; pass --yes to go on".into()));
    }
    output.note(format_args!("{question} It can't be undone. [y/N]"));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).map_err(Failure::input("standard input".as_ref()))?;
    let agrees = matches!(answer.trim().to_lowercase().as_str(), "y" | "yes");
    if agrees { Ok(()) } else { Err(Failure::Refused("nothing was erased".into())) }
}
