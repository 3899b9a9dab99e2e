//! `export`.

use std::fs::OpenOptions;
use std::io::{self, Write};

use indicatif::ProgressBar;
use logkeel::{Cursor, Error, Feed};

use crate::args::Export;
use crate::failure::{Failure, Result};
use crate::location::Location;
use crate::output::Output;
use crate::parallel;
use crate::progress::Measure;

pub(crate) fn export(store: &Location, args: &Export, output: &mut Output) -> Result {
    // An empty archive would pass for a backup. The store is not opened read-only, since a large log
    // that is trimmed under the export is staged.
    let mut export = store.existing(|open| open)?.export();
    match (&args.ids[..], &args.after) {
        ([], _) => {}
        ([id], Some(after)) => export = export.session_after(id, after.parse::<Cursor>()?),
        (ids, _) => export = export.sessions(ids),
    }
    let archive = if args.secrets { export.secrets() } else { export }.stream();
    let progress = output.start_work("Exporting", &Measure::Bytes);
    let Some(path) = &args.output else {
        if output.is_terminal() {
            return Err(Failure::Refused(
                "an archive is no use on a terminal; redirect it, or pass --output".into(),
            ));
        }
        return copy(archive, &progress, |bytes| output.bytes(bytes));
    };
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let failure =
        |error: io::Error| Failure::Refused(format!("can't write {}: {error}", path.display()));
    // An earlier archive may be the only copy of something.
    let mut file = options.write(true).create_new(true).open(path).map_err(failure)?;
    let copied = copy(archive, &progress, |bytes| file.write_all(bytes).map_err(failure));
    let copied = file.sync_all().map_err(failure).and(copied);
    // After these, the archive is finished all the same.
    if !matches!(
        copied,
        Ok(()) | Err(Failure::Store(Error::Unreadable { .. } | Error::UnsafePath { .. }))
    ) {
        drop(file);
        std::fs::remove_file(path).unwrap_or_else(|error| output.problem(failure(error)));
    }
    copied
}

fn copy(
    archive: Feed<Vec<u8>>,
    progress: &ProgressBar,
    mut write: impl FnMut(&[u8]) -> Result,
) -> Result {
    parallel::read_ahead(archive, |chunk| write(&chunk).map(|()| progress.inc(chunk.len() as u64)))
}
