//! Setting a torn tail aside.

use alloc::{boxed::Box, string::String};

use super::Session;
use super::staging::Staging;
use super::txn::{Attempt, Txn};
use super::view::View;
use crate::backend::{Commit, Key, Version};

/// Bytes that a crash left at the end of a log. They are kept until the session is deleted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SetAside {
    /// How many.
    pub bytes: u64,
    /// Where they are now, from the store's root.
    pub path: String,
}

impl Session {
    /// Makes `commit`, which overwrites the torn tail that `view` saw if there is one, and keeps
    /// those bytes in the same step. Were they cut off first, damage just before them would become
    /// the end of the log, and could pass for torn in its turn.
    pub(super) async fn commit_setting_aside(
        &self,
        mut commit: Commit,
        view: Option<&View>,
        txn: &Txn,
    ) -> Attempt<(Option<Version>, Option<SetAside>)> {
        let Some(view) = view.filter(|view| !view.end.torn().is_empty()) else {
            return Ok((self.store().commit(commit, txn).await?, None));
        };
        let torn = view.end.torn();
        let key = self.keys().torn(torn.start, self.store().backend.unique());
        let report = SetAside { bytes: torn.end - torn.start, path: key.as_str().into() };
        let mut staging = Staging::within(self, txn);
        let result = Box::pin(async {
            copy_torn_tail(view, key, &mut staging, &mut commit).await?;
            // The caller's write stays last, since the result is its version.
            commit.writes.rotate_right(1);
            self.store().commit(commit, txn).await
        })
        .await;
        Ok((Box::pin(staging.discard_on_failure(result)).await?, Some(report)))
    }
}

async fn copy_torn_tail(
    view: &View,
    key: Key,
    staging: &mut Staging,
    commit: &mut Commit,
) -> Attempt<()> {
    staging.push_range(&view.log, view.end.torn()).await?;
    staging.finish().await?;
    Ok(staging.publish(key, commit).await?)
}
