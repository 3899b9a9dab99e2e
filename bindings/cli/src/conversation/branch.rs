//! The live branch of a log that is a tree.

use super::item::{Item, Reading};

enum Wanted {
    Any,
    Parent(String),
    /// A root has been reached.
    Nothing,
}

/// Walks from the last record to its root, and blanks what that passes over.
pub(super) fn keep_live<'a>(readings: impl DoubleEndedIterator<Item = &'a mut Reading>) {
    let abandon = |reading: &mut Reading| {
        reading.items = reading.items.first().map(|_| Item::OtherBranch).into_iter().collect();
    };
    // Those passed in the search for a parent stay if it finds nothing, since that may just be lost.
    let (mut wanted, mut passed) = (Wanted::Any, Vec::new());
    for reading in readings.rev() {
        let Some(link) = &reading.link else { continue };
        match &wanted {
            Wanted::Nothing => abandon(reading),
            Wanted::Parent(id) if *id != link.id => passed.push(reading),
            _ => {
                passed.drain(..).for_each(abandon);
                wanted = match (&reading.items[..], &link.parent) {
                    // The results of calls that ran side by side each point at their own call, and are all live.
                    ([Item::Result { .. }, ..], _) => Wanted::Any,
                    (_, Some(parent)) => Wanted::Parent(parent.clone()),
                    (_, None) => Wanted::Nothing,
                };
            }
        }
    }
}
