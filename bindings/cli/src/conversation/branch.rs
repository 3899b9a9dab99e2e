//! The live branch of a log that is a tree.

use std::collections::HashSet;

use super::item::{Item, Reading};

enum Wanted {
    Any,
    Parent(String),
    /// A root has been reached.
    Nothing,
}

/// Walks from the last record to its root, and blanks what that passes over.
pub(super) fn keep_live(readings: Vec<&mut Reading>) {
    let mut seen = HashSet::new();
    // A parent that is not before its child is lost, and hides nothing.
    let has_parent = |reading: &&mut Reading| {
        let link = reading.link.as_ref()?;
        let is_there = link.parent.as_ref().map(|parent| seen.contains(parent));
        seen.insert(link.id.clone());
        is_there
    };
    let have_parents: Vec<_> = readings.iter().map(has_parent).collect();

    let mut wanted = Wanted::Any;
    for (reading, has_parent) in readings.into_iter().zip(have_parents).rev() {
        let Some(link) = &reading.link else { continue };
        if matches!(&wanted, Wanted::Nothing)
            || matches!(&wanted, Wanted::Parent(id) if *id != link.id)
        {
            reading.items = reading.items.first().map(|_| Item::OtherBranch).into_iter().collect();
            continue;
        }
        wanted = match (&reading.items[..], &link.parent) {
            // The results of calls that ran side by side each point at their own call, and are all live.
            ([Item::Result { .. }, ..], _) => Wanted::Any,
            (_, None) => Wanted::Nothing,
            (_, Some(parent)) if has_parent == Some(true) => Wanted::Parent(parent.clone()),
            _ => Wanted::Any,
        };
    }
}
