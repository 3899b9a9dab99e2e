//! A list that stays up to date.

use alloc::{boxed::Box, string::String, vec::Vec};

use super::survey::Folder;
use super::{Feed, List, Listing, layout};

/// How often it starts over, in case a hint was lost without a sign.
const TICKS_BETWEEN_SURVEYS: u32 = 30;

impl List {
    /// Gives the list, and again whenever it differs, whichever process or tab changed it. A consumer
    /// that is slow gets only the latest.
    pub fn follow(self) -> Feed<Listing> {
        self.store.clone().feed(|out| {
            Box::pin(async move {
                let sessions = layout::sessions();
                let watch = self.store.watch(&sessions).await?;
                let (mut found, mut told, mut ticks) = (self.survey().await?, None, 0);
                loop {
                    let listing = self.page(&found).await?;
                    if told.as_ref() != Some(&listing) {
                        told = Some(listing.clone());
                        out.send(listing).await;
                    }
                    let hint = loop {
                        let hint = watch.next(&out, layout::is_draft).await;
                        ticks = hint.ticks.saturating_add(ticks);
                        if hint.is_unsure || !hint.keys.is_empty() || ticks >= TICKS_BETWEEN_SURVEYS
                        {
                            break hint;
                        }
                    };
                    if hint.is_unsure || ticks >= TICKS_BETWEEN_SURVEYS {
                        (found, ticks) = (self.survey().await?, 0);
                        continue;
                    }
                    let mut changed: Vec<String> = Vec::new();
                    for name in hint.keys.iter().filter_map(|key| key.name_in(&sessions)) {
                        changed.extend(
                            (!changed.iter().any(|known| known == name)).then(|| name.into()),
                        );
                    }
                    let folders = changed.iter().cloned().filter_map(Folder::named).collect();
                    let fresh = self.describe(folders).await?;
                    let mut gone =
                        found.extract_if(.., |(_, folder)| changed.contains(&folder.name));
                    // One that leaves the page may make room for a session that was never read.
                    let makes_room = gone.any(|(old, _)| {
                        !fresh.iter().any(|(new, _)| {
                            let has_risen =
                                new.last_active > old.last_active && self.after.is_none();
                            new.id == old.id && (has_risen || new.last_active == old.last_active)
                        })
                    });
                    drop(gone);
                    found.extend(fresh);
                    if makes_room {
                        found = self.survey().await?;
                    }
                }
            })
        })
    }
}
