//! Finding out what became of a commit whose answer was lost with its connection.

use super::attempt::{Attempt, Interrupt};
use super::store::Store;
use crate::backend::{Commit, Key, Outcome, Span, Version, Write};
use crate::log::{self, SEAL_BYTES};

/// How often a commit is sent again before its outcome is reported as unknown.
const MOST_RESENDS: u32 = 3;

/// Sends `lost` again, and gives its outcome, or `None` if that can't be known.
///
/// This is safe only for a commit that changes an object which it also checks: that applies at most once.
/// If its checks now fail, either the first send applied or another writer came first.
pub(super) async fn settle(store: &Store, mut lost: Commit) -> Option<Attempt<Option<Version>>> {
    let invalidates = |(key, version): &(Key, Option<Version>), write: &Write| {
        key.is_within(write.key()) && (version.is_some() || !matches!(write, Write::Remove(_)))
    };
    lost.checks.iter().find(|check| lost.writes.iter().any(|write| invalidates(check, write)))?;
    for _ in 0..MOST_RESENDS {
        let again = Commit { turn: lost.turn.take(), ..lost.repeat() };
        match store.backend.commit(again).await.ok()? {
            Outcome::Applied(version) => return Some(Ok(version)),
            Outcome::Conflict(lock) => drop(lock),
            Outcome::Lost(again, _) => {
                lost.turn = again.turn;
                continue;
            }
        }
        return look_for(store, &lost).await;
    }
    None
}

/// Looks whether the last write of `lost` is stored. A commit is atomic, so that decides for all of it.
async fn look_for(store: &Store, lost: &Commit) -> Option<Attempt<Option<Version>>> {
    let (key, start, bytes) = match lost.writes.last()? {
        Write::Log { key, keep, bytes, .. } => (key, *keep, bytes),
        Write::Blob { key, bytes } => (key, 0, bytes),
        // Staged bytes that are gone may have been published, or swept away.
        Write::Rename { from, .. } => {
            return store.version(from).await.ok()?.map(|_| Err(Interrupt::Changed));
        }
        Write::Remove(_) => return None,
    };
    let (end, checked) =
        (start + bytes.len() as u64, lost.checks.iter().find(|(checked, _)| checked == key));
    let lead = Span::Range(start.saturating_sub(SEAL_BYTES as u64 + 1)..start);
    let [found, lead] = store.read([(key, Span::Range(start..end)), (key, lead)]).await.ok()?;
    let (found, before) = (found?, checked.and_then(|&(_, version)| version));
    if found.bytes == *bytes && !bytes.is_empty() && Some(found.version) != before {
        return Some(Ok(Some(Version { len: end, ..found.version })));
    }
    // The write was not applied if the bytes that it was to follow are still there. The generation shows
    // that, except after a server's restart, which changes every generation. The checksums then do.
    let has_its_history = lead.is_some_and(|lead| {
        lead.version.generation == found.version.generation && log::continues(&lead.bytes, bytes)
    });
    (has_its_history || found.version.extends(before?)).then_some(Err(Interrupt::Changed))
}
