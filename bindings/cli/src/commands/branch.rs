//! `branch ls`, `branch switch` and `branch rm`.

use logkeel::{Cursor, op};

use super::history::existing;
use crate::args::Branch;
use crate::confirm;
use crate::failure::Result;
use crate::location::Location;
use crate::output::{Output, counted, local_time};

pub(crate) fn branch(store: &Location, args: &Branch, output: &mut Output) -> Result {
    match args {
        Branch::Ls { id } => {
            let branches = existing(store, id)?.branches().wait()?;
            if branches.is_empty() && output.is_terminal() {
                output.note(format_args!("session {id} has no branches"));
            }
            branches.iter().try_for_each(|branch| {
                output.item(branch, || {
                    let (time, records) =
                        (local_time(branch.ts), counted(branch.records, "record"));
                    format!("{:>14}  {time}  {records} after {}", branch.id, branch.from)
                })
            })
        }
        Branch::Switch { id, branch, expect } => {
            let (session, expect) =
                (existing(store, id)?, expect.as_deref().map(str::parse::<Cursor>).transpose()?);
            let updated = expect
                .into_iter()
                .fold(session.switch_to(branch.parse()?), op::Switch::expect)
                .wait()?;
            output.note_set_aside(session.id(), updated.set_aside.as_ref());
            output.item(&updated, || format!("{id} now ends at {}.", updated.cursor))
        }
        Branch::Rm { id, branch, yes } => {
            let (session, branch) = (existing(store, id)?, branch.parse::<Cursor>()?);
            if !yes && confirm::is_possible() {
                confirm::ask(&format!("Delete the branch {branch} of {id}?"), output)?;
            }
            if !session.remove_branch(branch).wait()? {
                output.note(format_args!("session {id} has no branch {branch}"));
            }
            Ok(())
        }
    }
}
