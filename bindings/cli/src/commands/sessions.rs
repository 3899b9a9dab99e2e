//! `ls` and `rm`.

use std::path::Path;

use crate::args::{Ls, Rm};
use crate::failure::{Failure, Result};
use crate::output::{Output, local_time};

pub(crate) fn ls(store: &Path, args: &Ls, output: &mut Output) -> Result {
    let list = logkeel::open(store).read_only().wait()?.list();
    let items = list.limit(args.limit.unwrap_or(usize::MAX)).wait()?.items;
    let row = |time: &str, records: &str, id: &str| format!("{time:19}  {records:>9}  {id}");
    if output.is_terminal() && items.is_empty() {
        output.note(format_args!("no sessions in {}", store.display()));
    } else if output.is_terminal() {
        output.text(&row("LAST ACTIVE", "RECORDS", "ID"))?;
    }
    for item in items {
        output.item(&item, || {
            row(&local_time(item.last_active), &item.cursor.seq().to_string(), &item.id)
        })?;
        if let Some(error) = item.error {
            output.problem(format_args!("session {}: {}", item.id, Failure::from(error)));
        }
    }
    Ok(())
}

pub(crate) fn rm(store: &Path, args: &Rm, output: &mut Output) -> Result {
    if !logkeel::open(store).wait()?.session(&args.id)?.delete().wait()? {
        output.note(format_args!("session {}: not found in {}", args.id, store.display()));
    }
    Ok(())
}
