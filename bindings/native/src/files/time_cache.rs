//! The index of the session list, as a cache.
//!
//! Other programs may add to a log, and a copy resets file times. So a session's time is kept under
//! a hash of its name and of all that `stat` says of its files, and holds only while those are
//! unchanged. Losing the cache costs one slow listing.

use std::cmp::Reverse;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use logkeel_core::Result;
use logkeel_core::backend::{Dated, Latest};

use super::disk::Disk;
use super::fs::{Access, File, FileSystem, IoResult};

const FOLDER: &str = ".cache";
const PATH: &str = ".cache/times";
/// Reading fewer sessions than this is quicker than writing the cache. A small store never has one.
const FEWEST_NEW: usize = 64;
/// File times may be this coarse, so a file that changed more recently could change again unnoticed.
const SETTLING: Duration = Duration::from_secs(2);

/// A hash and a time.
type Entry = (u64, u64);

#[derive(Debug, Default)]
pub(super) struct TimeCache {
    /// The entries that were still valid at the last listing. The next write of the cache keeps them.
    holding: Mutex<Vec<Entry>>,
}

impl TimeCache {
    pub(super) fn latest(&self, disk: &Disk, wanted: &Latest) -> Result<Vec<Dated>> {
        let cached = load(disk).unwrap_or_default();
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let (mut dated, mut undated, mut holding) = (Vec::new(), Vec::new(), Vec::new());
        let folder = wanted.folder.as_str();
        let surveyed = disk.stat_each(folder, wanted.objects, |name, stats| {
            let token = stats.and_then(|stats| {
                let mut hasher = DefaultHasher::new();
                (&name, stats).hash(&mut hasher);
                let is_settled = stats.iter().flatten().all(|stat| stat.changed + SETTLING < now);
                is_settled.then(|| hasher.finish())
            });
            let at = token.and_then(|token| cached.binary_search_by_key(&token, |e| e.0).ok());
            match at.map(|at| cached[at]) {
                Some(entry @ (_, time)) => {
                    holding.push(entry);
                    dated.extend((time <= wanted.until).then(|| Dated::new(name, Some(time))));
                }
                None => undated.push(Dated::unknown(name, token)),
            }
        });
        surveyed.if_present().context("list", folder)?;
        *self.holding.lock().unwrap_or_else(PoisonError::into_inner) = holding;
        if dated.len() > wanted.count {
            dated.select_nth_unstable_by_key(wanted.count, |entry| Reverse(entry.time));
            dated.truncate(wanted.count);
        }
        dated.append(&mut undated);
        Ok(dated)
    }

    pub(super) fn note(&self, disk: &Disk, mut entries: Vec<Entry>) {
        if entries.len() >= FEWEST_NEW {
            entries.extend(&*self.holding.lock().unwrap_or_else(PoisonError::into_inner));
            entries.sort_unstable();
            // A full or read-only disk must not fail a listing.
            save(disk, &entries).ok();
        }
    }
}

fn load(disk: &Disk) -> Option<Vec<Entry>> {
    let file = disk.open(PATH, Access::Read).ok()?;
    let bytes = file.read_at(0, file.stat().ok()?.len).ok()?;
    let (entries, checksum) = bytes.split_last_chunk()?;
    let numbers = entries.as_chunks().0.as_chunks().0.iter();
    (crc32fast::hash(entries).to_le_bytes() == *checksum).then(|| {
        numbers.map(|&[hash, time]| (u64::from_le_bytes(hash), u64::from_le_bytes(time))).collect()
    })
}

/// Writes the cache in place, with no lock or sync. That is safe, since a mix of two writes fails the
/// checksum.
fn save(disk: &Disk, entries: &[Entry]) -> io::Result<()> {
    let numbers = entries.iter().flat_map(|&(hash, time)| [hash, time]);
    let mut bytes: Vec<_> = numbers.flat_map(u64::to_le_bytes).collect();
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    disk.create_folder(FOLDER)?;
    let file = disk.open(PATH, Access::Create)?;
    file.write_at(0, &bytes)?;
    file.set_len(bytes.len() as u64)
}
