//! The part of a repair that concerns a session's branches and its sync state.

use alloc::vec::Vec;

use super::batch::Batch;
use super::check::Checkup;
use super::handle::Session;
use super::page::{PAGE_BYTES, Page, Scan};
use crate::backend::Key;
use crate::log::{Encoder, Position};
use crate::store::history::removals::{self, Synced, new_removal};
use crate::store::history::{Tree, branch_names, new_history_number};
use crate::store::schema::sync_state::{ValueKey, ValueKind};
use crate::store::schema::{BranchName, Removal, RemovalKind, SessionKeys};
use crate::store::txn::{Attempt, LogReader, Staging, Txn, View};
use crate::{Cursor, Error, Timestamp};

/// What a repair does to the live log.
#[derive(Clone, Copy)]
pub(super) enum LogRepair {
    Untouched,
    /// It is rewritten without its damage, and ends with `last`.
    Mended {
        last: Cursor,
    },
    /// It is rewritten with lines that were edited on purpose.
    Edited {
        intact_through: Cursor,
    },
}

/// Adds that part to `txn`, and gives the info's next `history` if the session needs one. The caller moves the
/// damaged objects aside.
pub(super) async fn repair_history(
    session: &Session,
    view: &View,
    found: &Checkup,
    log: LogRepair,
    txn: &mut Txn,
) -> Attempt<Option<u64>> {
    let (store, keys) = (session.store(), session.keys());
    let is_damaged = |key: &Key| found.unreadable.iter().any(|path| path == key.as_str());
    let names = branch_names(store, keys).await?;
    for &name in names.iter().filter(|&&name| is_damaged(&keys.branch(name))) {
        mend_branch(session, view, name, txn).await?;
    }
    let Some(mut synced) = Synced::read(store, keys).await? else {
        return Ok((!names.is_empty()).then(|| new_history_number(store)));
    };

    // Damage removes nothing on purpose. Sync takes a value that it doesn't remember for one that this copy
    // never had, and so brings it back.
    let lost: Vec<_> = found.unreadable.iter().flat_map(|path| values_in(keys, path)).collect();
    let lost_info = is_damaged(&keys.info);
    synced
        .state
        .values
        .retain(|value| !(lost.contains(&value.key) || (lost_info && value.key.kind.is_in_info())));
    synced.state.revision = None;
    let mut added = Vec::new();
    match log {
        LogRepair::Untouched => {}
        LogRepair::Mended { last } => synced.state.mended = Some(last),
        LogRepair::Edited { intact_through } => {
            let paths = Tree::of_log(session.staging_area(), view)
                .await?
                .stated_after(intact_through)
                .await?;
            added.push(new_removal(store, RemovalKind::Records, paths));
            synced.note_move(store);
        }
    }
    synced.write(keys, txn)?;
    if is_damaged(&keys.removals()) {
        let sound = removals::read(store, &keys.removals()).await?;
        txn.put(&keys.removals(), Removal::encode_lines(sound.iter().chain(&added))?);
    } else if !added.is_empty() {
        removals::add(keys, &added, txn).await?;
    }
    Ok(Some(new_history_number(store)))
}

/// The keys of the values that the object at `path` holds, if it is a document or part of an attachment.
fn values_in(keys: &SessionKeys, path: &str) -> Vec<ValueKey> {
    let Some(key) = Key::new(path) else { return Vec::new() };
    let name_in = |folder: Key| key.inside(&folder).map(|name| name.trim_end_matches(".json"));
    match (name_in(keys.documents()), name_in(keys.attachments())) {
        (Some(name), _) => [ValueKind::Document.key(name), ValueKind::Env.key(name)].into(),
        (_, Some(hash)) => [ValueKind::Attachment.key(hash)].into(),
        _ => Vec::new(),
    }
}

/// Makes `txn` store the good records of a damaged branch. Those before the damage keep their cursors.
async fn mend_branch(
    session: &Session,
    view: &View,
    name: BranchName,
    txn: &mut Txn,
) -> Attempt<()> {
    let mut reader = LogReader::open(session.store(), &session.keys().branch(name), 0).await?;
    let mut scan = Scan::salvaging(Position::after(name.after, 0), reader.len());
    let (mut mended, mut encoder) = (Staging::within(txn, session.staging_area()), None);
    let mut last = name.after;
    while !scan.is_over() {
        let mut page = Page::new(None, view);
        if let Some(newer) = scan.decode(&mut reader, PAGE_BYTES, &mut page).await? {
            return Err(Error::from(newer).into());
        }
        for record in &page.records {
            let encoder = match &mut encoder {
                Some(encoder) => encoder,
                None if name.after == Cursor::START => {
                    encoder.insert(Encoder::anew(record.seq - record.gap - 1))
                }
                None => encoder.insert(Encoder::after(name.after)?),
            };
            if record.seq > encoder.cursor().seq {
                encoder.skip_through(record.seq - 1);
                Batch::copy_of(&record)?.encode(encoder, &mut last, Timestamp::default())?;
            }
        }
        mended.push(&encoder.as_mut().map(Encoder::take).unwrap_or_default()).await?;
    }
    mended.finish().await?;
    if let Some(name) = BranchName::new(name.after, last) {
        mended.publish(&session.keys().branch(name), txn).await?;
    }
    Ok(())
}
