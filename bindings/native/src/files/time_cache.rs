//! The index of the session list, as a cache. The root and each namespace have one of their own.
//!
//! Other programs may add to a log, and a copy resets file times. So a session's time is kept under
//! a hash of its name and of all that `stat` says of its files, and holds only while those are
//! unchanged. Losing the cache costs one slow listing.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use logkeel_core::Result;
use logkeel_core::backend::{Dated, Key, Latest};

use super::disk::Disk;
use super::fs::{Access, File, FileSystem, IoResult};

const FOLDER: &str = ".cache";
/// How many listings may be waiting to note their times. If an older one is dropped, its times are just not cached.
const MOST_LISTINGS: usize = 16;
/// Reading fewer sessions than this is quicker than writing the cache. A small store never has one.
const FEWEST_NEW: usize = 64;
/// File times may be this coarse, so a file that changed more recently could change again unnoticed.
const SETTLING: Duration = Duration::from_secs(2);

/// A hash and a time.
type Entry = (u64, u64);

#[derive(Debug, Default)]
pub(super) struct TimeCache(Mutex<VecDeque<Listing>>);

/// A listing that found enough unknown times for its cache to be worth writing again.
#[derive(Debug)]
struct Listing {
    path: String,
    /// The hashes whose times it asked for.
    unknown: Vec<u64>,
    /// The entries that were still valid.
    still_valid: Vec<Entry>,
}

impl TimeCache {
    fn listings(&self) -> MutexGuard<'_, VecDeque<Listing>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn latest(&self, disk: &Disk, wanted: &Latest) -> Result<Vec<Dated>> {
        let path = path_for(&wanted.folder);
        let cached = load(disk, &path).unwrap_or_default();
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let (mut dated, mut undated, mut still_valid) = (Vec::new(), Vec::new(), Vec::new());
        let folder = wanted.folder.as_str();
        let surveyed = disk.stat_each(folder, wanted.objects, |name, stats| {
            let token = stats.and_then(|stats| {
                let mut hasher = DefaultHasher::new();
                (folder, &name, stats).hash(&mut hasher);
                let is_settled = stats.iter().flatten().all(|stat| stat.changed + SETTLING < now);
                is_settled.then(|| hasher.finish())
            });
            let at = token.and_then(|token| cached.binary_search_by_key(&token, |e| e.0).ok());
            match at.map(|at| cached[at]) {
                Some(entry @ (_, time)) => {
                    still_valid.push(entry);
                    dated.extend((time <= wanted.until).then(|| Dated::new(name, Some(time))));
                }
                None => undated.push(Dated::unknown(name, token)),
            }
        });
        surveyed.if_present().context("list", folder)?;
        let unknown: Vec<_> = undated.iter().filter_map(|entry| entry.token).collect();
        if unknown.len() >= FEWEST_NEW {
            let mut listings = self.listings();
            listings.retain(|earlier| earlier.path != path);
            listings.push_front(Listing { path, unknown, still_valid });
            listings.truncate(MOST_LISTINGS);
        }
        if dated.len() > wanted.count {
            dated.select_nth_unstable_by_key(wanted.count, |entry| Reverse(entry.time));
            dated.truncate(wanted.count);
        }
        dated.append(&mut undated);
        Ok(dated)
    }

    pub(super) fn note(&self, disk: &Disk, mut entries: Vec<Entry>) {
        let Some(&(hash, _)) = entries.first() else { return };
        let mut listings = self.listings();
        let asker = listings.iter().position(|listing| listing.unknown.contains(&hash));
        let asker = asker.and_then(|at| listings.remove(at));
        drop(listings);
        if let Some(Listing { path, still_valid, .. }) = asker {
            entries.extend(still_valid);
            entries.sort_unstable();
            // A full or read-only disk must not fail a listing.
            save(disk, &path, &entries).ok();
        }
    }
}

/// Removes the cache of a namespace. One that stays behind holds no name, and matches no session.
pub(super) fn remove(disk: &Disk, namespace: &Key) {
    disk.remove(&path_for(namespace)).ok();
}

/// The cache is not in its namespace's folder, where a listing, which takes no lock, could write it while
/// that folder is being removed.
fn path_for(folder: &Key) -> String {
    match folder.namespace() {
        Some(namespace) => format!("{FOLDER}/times-{:08x}", crc32fast::hash(namespace.as_bytes())),
        None => format!("{FOLDER}/times"),
    }
}

fn load(disk: &Disk, path: &str) -> Option<Vec<Entry>> {
    let file = disk.open(path, Access::Read).ok()?;
    let bytes = file.read_at(0, file.stat().ok()?.len).ok()?;
    let (entries, checksum) = bytes.split_last_chunk()?;
    let numbers = entries.as_chunks().0.as_chunks().0.iter();
    (crc32fast::hash(entries).to_le_bytes() == *checksum).then(|| {
        numbers.map(|&[hash, time]| (u64::from_le_bytes(hash), u64::from_le_bytes(time))).collect()
    })
}

/// Writes the cache in place, with no lock or sync. That is safe, since a mix of two writes fails the
/// checksum.
fn save(disk: &Disk, path: &str, entries: &[Entry]) -> io::Result<()> {
    let numbers = entries.iter().flat_map(|&(hash, time)| [hash, time]);
    let mut bytes: Vec<_> = numbers.flat_map(u64::to_le_bytes).collect();
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    disk.create_folder(FOLDER)?;
    let file = disk.open(path, Access::Create)?;
    file.write_at(0, &bytes)?;
    file.set_len(bytes.len() as u64)
}
