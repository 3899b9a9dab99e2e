//! Finding the sessions that have a label, by reading every info.
//!
//! No index would do, since other programs may change the files. This is several times quicker than the store's own
//! reads, which guard against changes and symlinks. It needs no such guard: whatever it is unsure of, it passes on.

use std::io::{self, Read};

use cap_fs_ext::OpenOptionsSyncExt;
use cap_std::fs::{Dir, OpenOptions};
use logkeel_core::Result;
use logkeel_core::backend::{Dated, Label, Labelled};

use super::disk::Disk;
use super::disk_file::DiskFile;
use super::fs::{File, IoResult};

/// If this many sessions have the label, a page of them is found sooner by their times.
const MOST_FOR_A_PAGE: usize = 1000;
/// The store itself reads a longer info.
const LONGEST_INFO: usize = 64 << 10;
/// The store itself reads a log whose last line is longer.
const LOG_END_BYTES: u64 = 16 << 10;

pub(super) fn find(disk: &Disk, wanted: &Labelled) -> Result<Option<Vec<Dated>>> {
    let folder = wanted.latest.folder.as_str();
    let most = if wanted.latest.count == usize::MAX { usize::MAX } else { MOST_FOR_A_PAGE };
    let found = disk.inside(folder.as_ref(), |sessions| {
        let (mut found, mut buffer) = (Vec::new(), vec![0; LONGEST_INFO]);
        for entry in sessions.entries()? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            if !(wanted.is_session_name)(&name)
                || has_label(sessions, &name, wanted, &mut buffer).unwrap_or(true)
            {
                found.push(Dated::new(name, None));
            }
            if found.len() == most {
                return Ok(None);
            }
        }
        Ok(Some(found))
    });
    Ok(found.if_present().context("list", folder)?.flatten())
}

/// It fails if it can't tell.
fn has_label(sessions: &Dir, name: &str, wanted: &Labelled, buffer: &mut [u8]) -> io::Result<bool> {
    // Without `nonblock`, opening a named pipe would wait for ever.
    let open = |file| {
        sessions
            .open_with([name, "/", file].concat(), OpenOptions::new().read(true).nonblock(true))
            .if_present()
    };
    if let Some(mut file) = open(Labelled::INFO)? {
        // One read is enough, since part of an info doesn't parse.
        let len = file.read(buffer)?;
        let fits = |log_end: Option<&[u8]>| {
            let summary =
                (wanted.summary_of_info)(&buffer[..len], log_end).ok_or(io::ErrorKind::InvalidData);
            summary.map(|summary| wanted.label.fits(&summary))
        };
        if fits(None)? {
            let log_end = open(Labelled::LOG)?.map(last_bytes).transpose()?;
            if fits(Some(&log_end.unwrap_or_default()))? {
                return Ok(true);
            }
        }
    }
    if let Label::DueBy(_) = wanted.label {
        for entry in sessions.read_dir(name)? {
            if entry?.file_name().as_encoded_bytes().starts_with(Labelled::STAGED.as_bytes()) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

fn last_bytes(file: cap_std::fs::File) -> io::Result<Vec<u8>> {
    let file = DiskFile(file.into_std());
    let len = file.len()?;
    file.read_at(len.saturating_sub(LOG_END_BYTES), len.min(LOG_END_BYTES))
}
