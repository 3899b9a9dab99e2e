//! [Labels](crate::database::labels) in Redis: for each namespace, a sorted set of infos by owner, and one of infos
//! and staged objects by when they are due.
//!
//! Version 1.0 leaves the labels of an info that it replaces as they were. But each of its writes sets the key
//! `schema`, which this version never does. While that key exists, no label is believed.

use std::sync::LazyLock;

use logkeel_core::backend::{Key, Label};
use redis::Script;

use super::Link;
use crate::database::KEYS_AT_ONCE;
use crate::database::engine::{Between, Connection, folder_name};
use crate::database::fault::Answer;
use crate::database::labelling::{Labelling, Match, Sought, is_info, is_staged};
use crate::database::numbers::signed;
use crate::system;

const UNKNOWN_OWNER: i64 = -1;

static FIND: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("labelled.lua")));
/// Takes an object's key, generation, owner and due time, for each object. "" stands for any generation, and for
/// no owner or time.
static SET: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "for at = 1, #ARGV, 4 do
           local key, generation, owner, due = unpack(ARGV, at, at + 3)
           local stored = string.match(redis.call('HGET', KEYS[1], key) or '', ' (%S+) ')
           if stored and (generation == '' or generation == stored) then
             if owner ~= '' then redis.call('ZADD', KEYS[2], owner, key) end
             if due ~= '' then redis.call('ZADD', KEYS[3], due, key) else redis.call('ZREM', KEYS[3], key) end
           end
         end",
    )
});
/// Moves the mark of version 1.0 to a key that has the holder of the latest rebuilding.
static BEGIN_REBUILDING: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "redis.call('SET', KEYS[2], ARGV[1])
         if redis.call('GET', KEYS[1]) == '1' then redis.call('DEL', KEYS[1]) end",
    )
});

/// The arguments of [`SET`] for one object.
type Setting<'a> = (&'a str, String, String, String);

pub(super) fn text_or_empty(number: Option<i64>) -> String {
    number.map(|number| number.to_string()).unwrap_or_default()
}

impl Link {
    pub(super) async fn find_labelled(&mut self, sought: &Sought) -> Answer<Option<Vec<Match>>> {
        let (names, mut script) = (&self.names, FIND.prepare_invoke());
        script.key(&["schema", "rebuilding", "objects"].map(|name| names.key(name)));
        script.key(&names.indexes(&sought.namespace));
        match sought.label {
            Label::Owner(owner) => script.arg(("owner", signed(owner), sought.most_owned)),
            Label::DueBy(time) => script.arg(("due", signed(time))),
        };
        let found: Option<Vec<(String, i64)>> = script.invoke_async(&mut self.server).await?;
        let dated = |(key, time): (String, i64)| (key, (time >= 0).then_some(time));
        Ok(found.map(|found| found.into_iter().map(dated).collect()))
    }

    /// Labels infos, which are all in one namespace.
    pub(super) async fn set_labels(&mut self, labellings: &[Labelling]) -> Answer<()> {
        let epoch = self.epoch();
        let settings = labellings.iter().map(|info| {
            let generation = info.stored_generation(epoch).to_string();
            (info.key.as_str(), generation, info.owner.to_string(), text_or_empty(info.due))
        });
        self.set(&settings.collect::<Vec<_>>()).await
    }

    /// Makes the labels of every session unknown, a few at a time.
    pub(super) async fn rebuild_labels(&mut self) -> Answer<()> {
        let (rebuilding, holder) = (self.names.key("rebuilding"), system::unique());
        let mut begin = BEGIN_REBUILDING.key(self.names.key("schema"));
        begin.key(&rebuilding).arg(holder).invoke_async::<()>(&mut self.server).await?;
        let mut range = Between { after: String::new(), before: char::MAX.into() };
        loop {
            let keys = self.keys(&range, KEYS_AT_ONCE).await?;
            let settings: Vec<_> = keys.iter().filter_map(|key| unknown(key)).collect();
            for settings in settings.chunk_by(|a, b| namespace_of(a.0) == namespace_of(b.0)) {
                self.set(settings).await?;
            }
            let Some(last) = keys.last() else { break };
            range.after.clone_from(last);
        }
        // If another rebuilding has begun since, version 1.0 may have changed what this one has passed.
        Ok(super::RELEASE.key(rebuilding).arg(holder).invoke_async(&mut self.server).await?)
    }

    async fn set(&mut self, settings: &[Setting<'_>]) -> Answer<()> {
        let Some((first, ..)) = settings.first() else { return Ok(()) };
        let [_, owners, dues] = self.names.indexes(&namespace_of(first));
        let mut script = SET.key(self.names.key("objects"));
        Ok(script.key(owners).key(dues).arg(settings).invoke_async(&mut self.server).await?)
    }
}

/// The owner and the due time of an object that a commit writes, as `commit.lua` takes them.
pub(super) fn of_written(key: &Key, labellings: &[Labelling]) -> (String, String) {
    match labellings.iter().find(|info| info.key == *key) {
        Some(info) => (info.owner.to_string(), text_or_empty(info.due)),
        None => unknown(key.as_str()).map(|(_, _, owner, due)| (owner, due)).unwrap_or_default(),
    }
}

/// The labels of an info or a staged object that has no summary. No other object has any.
fn unknown(key: &str) -> Option<Setting<'_>> {
    let (owner, due) = (is_info(key).then_some(UNKNOWN_OWNER), is_staged(key).then_some(0));
    owner.or(due).map(|_| (key, String::new(), text_or_empty(owner), text_or_empty(due)))
}

fn namespace_of(key: &str) -> String {
    folder_name(Key::new(key).as_ref().and_then(Key::namespace)).into()
}
