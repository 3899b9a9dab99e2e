//! A list that stays up to date.

use alloc::{string::String, vec::Vec};

use super::describe::Found;
use super::list::{List, Listing, Query};
use crate::Result;
use crate::backend::Key;
use crate::store::runtime::Feed;
use crate::store::schema::{SessionFolder, layout};

/// How many seconds pass between two full surveys, which catch any change whose hint was lost.
const TICKS_BETWEEN_SURVEYS: u32 = 30;

impl List {
    /// Gives the list, and again whenever it differs, whichever process or tab changed it. A consumer
    /// that is slow gets only the latest.
    pub fn follow(self) -> Feed<Listing> {
        let query = self.0;
        query.store.clone().feed(|store, out| async move {
            let watch = store.watch(&layout::sessions()).await?;
            let (mut found, mut last_sent, mut ticks) = (query.survey().await?, None, 0);
            loop {
                let listing = query.page(&found).await?;
                if last_sent.as_ref() != Some(&listing) {
                    last_sent = Some(listing.clone());
                    out.send(listing).await;
                }
                let hint = loop {
                    let hint = watch.next(&out, layout::is_draft).await;
                    ticks = hint.ticks.saturating_add(ticks);
                    if hint.is_unsure || !hint.keys.is_empty() || ticks >= TICKS_BETWEEN_SURVEYS {
                        break hint;
                    }
                };
                if hint.is_unsure || ticks >= TICKS_BETWEEN_SURVEYS {
                    (found, ticks) = (query.survey().await?, 0);
                } else if query.refresh(&mut found, &hint.keys).await? {
                    found = query.survey().await?;
                }
            }
        })
    }
}

impl Query {
    /// Reads the sessions that hold the `changed` objects again. It tells whether one may have left the page,
    /// which makes room for a session that was never read.
    async fn refresh(&self, found: &mut Vec<Found>, changed: &[Key]) -> Result<bool> {
        let (sessions, mut names) = (layout::sessions(), Vec::<String>::new());
        for name in changed.iter().filter_map(|key| key.name_in(&sessions)) {
            names.extend((!names.iter().any(|known| known == name)).then(|| name.into()));
        }
        let fresh =
            self.describe(names.iter().cloned().filter_map(SessionFolder::named).collect()).await?;
        let mut makes_room = false;
        found.retain(|(old, folder)| {
            let keeps_its_place = |(new, _): &Found| {
                let has_risen = new.last_active > old.last_active && self.after.is_none();
                new.id == old.id && (has_risen || new.last_active == old.last_active)
            };
            let has_changed = names.contains(&folder.name);
            makes_room |= has_changed && !fresh.iter().any(keeps_its_place);
            !has_changed
        });
        found.extend(fresh);
        Ok(makes_room)
    }
}
