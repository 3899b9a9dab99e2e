//! Units, and telling that one has changed without reading it.

use alloc::collections::BTreeMap;
use alloc::{boxed::Box, string::String, vec::Vec};
use core::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Result;
use crate::backend::{Key, Slice, Span, Version};
use crate::hash::{self, mix};
use crate::log::FIRST_READ;
use crate::store::schema::{ActorKeys, SessionFolder, layout};
use crate::store::txn::{Store, View, WHOLE_VALUE, is_damage};

/// How many units one call to the backend reads.
const BATCH: usize = 128;
/// Equals no token of a unit that was read, so a round takes up a unit that has it. That is how one whose
/// objects can't be opened gets its error.
pub(super) const UNKNOWN_TOKEN: u64 = 1;

/// What is synced, and fails, as one.
#[derive(Clone)]
pub(super) enum Unit {
    Session(Box<SessionFolder>),
    Actor(Box<ActorKeys>),
    /// A deleted session, whose name is known only by its [hash](layout::folder_hash).
    Deleted(u64),
}

impl Unit {
    /// The unit that the object or folder `key` belongs to, and the path of `key` within it.
    pub(super) fn holding(key: &Key) -> Option<(Self, &str)> {
        if let Some(name) = key.inside(&layout::tombstones()) {
            return Some((Self::Deleted(hash::parse_hex(name)?), ""));
        }
        let split = |path| str::split_once(path, '/').unwrap_or((path, ""));
        if let Some((name, rest)) = key.inside(&layout::sessions()).map(split) {
            return Some((Self::Session(Box::new(SessionFolder::named(name.into())?)), rest));
        }
        let (agent, rest) = split(key.inside(&layout::agents())?);
        let (actor, rest) = split(rest);
        let is_valid = layout::is_storage_name(agent) && layout::is_storage_name(actor);
        is_valid.then(|| {
            (Self::Actor(Box::new(ActorKeys::under(&layout::agent_in_folder(agent), actor))), rest)
        })
    }

    pub(super) fn parse(path: &str) -> Option<Self> {
        Self::holding(&Key::new(path)?).filter(|(_, rest)| rest.is_empty()).map(|(unit, _)| unit)
    }

    pub(super) fn path(&self) -> Key {
        match self {
            Self::Session(folder) => folder.keys.folder.clone(),
            Self::Actor(keys) => keys.folder.clone(),
            Self::Deleted(hash) => layout::tombstone(*hash),
        }
    }

    /// It is the same for a session and for what its deletion leaves.
    pub(super) fn id(&self) -> u64 {
        if let Self::Deleted(hash) = self { *hash } else { layout::folder_hash(&self.path()) }
    }

    /// The objects of which every change to the unit writes one.
    fn dated_objects(&self) -> [Key; 2] {
        match self {
            Self::Session(folder) => [folder.keys.log.clone(), folder.keys.info.clone()],
            Self::Actor(keys) => [keys.facts.clone(), keys.relationship.clone()],
            Self::Deleted(hash) => [layout::tombstone(*hash), layout::tombstone(*hash)],
        }
    }
}

impl Serialize for Unit {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.path().as_str())
    }
}

impl<'de> Deserialize<'de> for Unit {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?)
            .ok_or_else(|| serde::de::Error::custom("no unit"))
    }
}

/// A *token* is a hash of the versions of a unit's objects, or 0 if it has none. It changes whenever the unit
/// does, and means nothing in another store.
pub(super) fn token_of(versions: [Option<Version>; 2]) -> u64 {
    let numbers = |version: Option<Version>| {
        version.map_or([0, 0], |version| [version.generation, version.len + 1])
    };
    if versions == [None; 2] {
        0
    } else {
        mix(versions.into_iter().flat_map(numbers)).max(UNKNOWN_TOKEN + 1)
    }
}

/// Reads two objects of each unit. It gives `None` for a unit whose objects can't be opened.
async fn read_pairs(
    store: &Store,
    units: &[Unit],
    spans: [Span; 2],
) -> Result<Vec<Option<[Option<Slice>; 2]>>> {
    let keys: Vec<_> = units.iter().flat_map(Unit::dated_objects).collect();
    let reads: Vec<_> = keys.iter().zip(spans.into_iter().cycle()).collect();
    let mut pairs = Vec::new();
    match store.read_all(&reads).await {
        Ok(slices) => {
            let mut slices = slices.into_iter();
            pairs.resize_with(units.len(), || {
                Some([slices.next().flatten(), slices.next().flatten()])
            });
        }
        // One damaged unit must not hide the others, so each is read alone.
        Err(error) if is_damage(&error) => {
            for pair in reads.chunks(2) {
                match store.read([pair[0].clone(), pair[1].clone()]).await {
                    Err(error) if !is_damage(&error) => return Err(error),
                    found => pairs.push(found.ok()),
                }
            }
        }
        Err(error) => return Err(error),
    }
    Ok(pairs)
}

async fn own_tokens(store: &Store, units: &[Unit]) -> Result<Vec<u64>> {
    let mut tokens = Vec::new();
    for batch in units.chunks(BATCH) {
        let token = |pair: [Option<Slice>; 2]| token_of(pair.map(|slice| Some(slice?.version)));
        let pairs = read_pairs(store, batch, [Span::Last(0), Span::Last(0)]).await?;
        tokens.extend(pairs.into_iter().map(|pair| pair.map_or(UNKNOWN_TOKEN, token)));
    }
    Ok(tokens)
}

/// The token of each unit. That of a session which is gone is its tombstone's.
pub(super) async fn tokens(store: &Store, units: &[Unit]) -> Result<Vec<u64>> {
    let mut tokens = own_tokens(store, units).await?;
    let is_gone =
        |(unit, token): &(&Unit, &mut u64)| matches!(unit, Unit::Session(_)) && **token == 0;
    let (gone, slots): (Vec<_>, Vec<_>) = units
        .iter()
        .zip(&mut tokens)
        .filter(is_gone)
        .map(|(unit, token)| (Unit::Deleted(unit.id()), token))
        .unzip();
    for (slot, token) in slots.into_iter().zip(own_tokens(store, &gone).await?) {
        *slot = token;
    }
    Ok(tokens)
}

/// The store's sessions, by their [`Unit::id`].
pub(super) async fn sessions(store: &Store) -> Result<BTreeMap<u64, Unit>> {
    let units =
        store.session_folders().await?.into_iter().map(|folder| Unit::Session(Box::new(folder)));
    Ok(units.map(|unit| (unit.id(), unit)).collect())
}

/// Every unit of the store, with its token. It reads no byte of any.
pub(super) async fn survey(store: &Store) -> Result<Vec<(Unit, u64)>> {
    let mut units = sessions(store).await?;
    for id in
        store.names_in(&layout::tombstones()).await?.iter().filter_map(|name| hash::parse_hex(name))
    {
        units.entry(id).or_insert(Unit::Deleted(id));
    }
    let mut units: Vec<_> = units.into_values().collect();
    units.extend(actors(store).await?.into_iter().map(|keys| Unit::Actor(Box::new(keys))));
    let tokens = tokens(store, &units).await?;
    Ok(units.into_iter().zip(tokens).collect())
}

pub(super) async fn actors(store: &Store) -> Result<Vec<ActorKeys>> {
    let mut actors = Vec::new();
    for agent in store.keys_in(&layout::agents(), layout::is_storage_name).await? {
        match store.actors_in(&agent).await {
            // It is a stray file or a symlink, in which no operation finds an actor.
            Err(error) if is_damage(&error) => {}
            found => actors.extend(found?),
        }
    }
    Ok(actors)
}

/// Gives each unit that is known only by its hash its name, if the store has that session.
pub(super) async fn resolve(store: &Store, units: Vec<&mut Unit>) -> Result<()> {
    if units.iter().any(|unit| matches!(unit, Unit::Deleted(_))) {
        let sessions = sessions(store).await?;
        for unit in units {
            if let Unit::Deleted(id) = *unit
                && let Some(session) = sessions.get(&id)
            {
                *unit = session.clone();
            }
        }
    }
    Ok(())
}

/// When each session was last active, to sync the newest first. It is 0 if that can't be told.
pub(super) async fn activity(store: &Store, units: &[Unit]) -> Result<Vec<Duration>> {
    let mut times = Vec::new();
    for batch in units.chunks(BATCH) {
        let pairs = read_pairs(store, batch, [Span::Last(FIRST_READ), WHOLE_VALUE]).await?;
        for (unit, pair) in batch.iter().zip(pairs) {
            let view = match (unit, pair) {
                (Unit::Session(folder), Some(pair)) => {
                    View::of_slices(store, &folder.keys, pair, None).await.ok()
                }
                _ => None,
            };
            times.push(view.map(|view| view.last_active().since_epoch()).unwrap_or_default());
        }
    }
    Ok(times)
}
