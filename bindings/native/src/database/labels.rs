//! The index of sessions by their owner, and by when they may expire.
//!
//! The labels belong to a session's info. A commit sets them with the info, and an info that version 1.0 wrote has
//! unknown ones. A query gives such sessions too, and the store then supplies their labels.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use logkeel_core::Result;
use logkeel_core::backend::{Dated, Key, Labelled, Summary, Version};

use super::engine::{Connection, Engine, folder_name};
use super::fault::{Answer, Fault};
use super::labelling::{Labelling, Match, Sought, is_info, is_staged, session_and_object};
use super::numbers::signed;
use super::pool::{Pool, Purpose};

/// If an owner has this many sessions, a page of them is found sooner in the index by time.
const MOST_OWNED_FOR_A_PAGE: usize = 5000;

#[derive(Default)]
pub(super) struct Labels {
    /// Set once building the index has run out of time. Another try would hold up other clients for nothing.
    has_given_up: AtomicBool,
}

impl Labels {
    pub(super) async fn find<E: Engine>(
        &self,
        pool: &Pool<E>,
        wanted: &Labelled,
    ) -> Result<Option<Vec<Dated>>> {
        let is_page = wanted.latest.count != usize::MAX;
        let most_owned = if is_page { MOST_OWNED_FOR_A_PAGE } else { usize::MAX };
        let sought = Sought {
            namespace: folder_name(wanted.latest.folder.namespace()).into(),
            label: wanted.label,
            most_owned: signed(most_owned),
        };
        let ask = || {
            pool.ask(Purpose::Read, sought.clone(), |connection, sought| {
                Box::pin(connection.labelled(sought))
            })
        };
        let mut matches = ask().await?;
        if matches.is_none() && wanted.may_build_index && self.build_index(pool).await {
            matches = ask().await?;
        }
        let is_owned = |(key, time): &&Match| time.is_some() && is_info(key);
        let is_whole = |matches: &Vec<Match>| matches.iter().filter(is_owned).count() < most_owned;
        Ok(matches.filter(is_whole).map(|matches| entries(&matches, wanted)))
    }

    /// Tells whether it did. A failure is no error, since the store can read every session instead.
    async fn build_index<E: Engine>(&self, pool: &Pool<E>) -> bool {
        if self.has_given_up.load(Relaxed) {
            return false;
        }
        let building = pool.ask(Purpose::Read, (), |connection, ()| {
            Box::pin(async { Ok(without_retry(connection.index_labels().await)?.is_ok()) })
        });
        building.await.inspect_err(|_| self.has_given_up.store(true, Relaxed)).unwrap_or(false)
    }
}

pub(super) async fn add<E: Engine>(
    pool: &Pool<E>,
    summaries: Vec<(Key, Version, Summary)>,
) -> Result<()> {
    let labellings = summaries
        .iter()
        .filter_map(|(key, version, summary)| Labelling::of(key, version.generation, summary));
    let adding =
        pool.ask(Purpose::Read, labellings.collect(), |connection, labellings: &Vec<_>| {
            Box::pin(async { Ok(without_retry(connection.label(labellings).await)?.err()) })
        });
    adding.await?.map_or(Ok(()), |fault| Err(pool.error(fault)))
}

/// Hides from the pool a fault that it would wait out, such as a busy or read-only database. Labels are a cache,
/// and no query should wait to write them.
fn without_retry(answer: Answer<()>) -> Answer<Answer<()>> {
    match answer {
        Err(fault @ Fault::Dropped(_)) => Err(fault),
        answer => Ok(answer),
    }
}

fn entries(matches: &[Match], wanted: &Labelled) -> Vec<Dated> {
    let (mut dated, mut undated) = (Vec::new(), Vec::new());
    for (key, time) in matches {
        let Some((name, _)) = session_and_object(key) else { continue };
        let mut entry = Dated::new(name, time.map(i64::cast_unsigned));
        // A session that is due is labelled again too, since appends put off its expiry and leave its info alone.
        entry.wants_summary = time.is_none() && is_info(key);
        match entry.time {
            Some(time) => dated.extend((time <= wanted.latest.until).then_some(entry)),
            None => undated.extend((entry.wants_summary || is_staged(key)).then_some(entry)),
        }
    }
    dated.sort_unstable_by_key(|entry| Reverse(entry.time));
    dated.truncate(wanted.latest.count);
    dated.append(&mut undated);
    dated
}
