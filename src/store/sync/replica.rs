//! Reading one store's copy of a unit, and counting the changes that were made to it since sync last looked.
//!
//! Ordinary writes know nothing of change counts. A replica is *settled* by storing them, and that comes before
//! the other side is told of it. So two different editions of a value never leave a store under one count.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::{boxed::Box, vec::Vec};

use super::actor_values::ActorDocuments;
use super::erasures::have_grown;
use super::session_values::{self, ValueObject};
use super::summary::{self, Head, Item, MOVE, Outline, Summary};
use super::unit::{Unit, token_of};
use super::value::Value;
use crate::backend::{Key, Slice, Span, Version};
use crate::store::history::{Tree, removals};
use crate::store::schema::sync_state::{Tracked, ValueKey, ValueKind};
use crate::store::schema::{
    ActorKeys, Document, Info, Removal, SessionFolder, SyncState, info, layout,
};
use crate::store::session::Session;
use crate::store::txn::{Attempt, FIRST_READ_BYTES, Interrupt, Store, View, WHOLE_VALUE};
use crate::{Error, Result, hash};

/// The store that a device or a hub works on, and what travels.
#[derive(Clone, Debug)]
pub(super) struct Side {
    pub(super) store: Store,
    pub(super) has_secrets: bool,
}

pub(super) struct Replica {
    pub(super) side: Side,
    pub(super) unit: Unit,
    pub(super) token: u64,
    /// `None` if the store lacks the unit.
    pub(super) content: Option<Content>,
    /// With the changes counted.
    pub(super) state: SyncState,
    /// `None` if the unit has not synced before.
    pub(super) stored_state: Option<SyncState>,
    pub(super) versions: Versions,
    /// The removal markers, once they are read.
    pub(super) markers: Option<Markers>,
}

/// The versions of the objects that are read beside the unit's content.
#[derive(Clone, Copy, Default)]
pub(super) struct Versions {
    pub(super) state: Option<Version>,
    pub(super) tombstone: Option<Version>,
    pub(super) erasures: Option<Version>,
}

pub(super) enum Content {
    Session(Box<SessionContent>),
    Actor(Box<ActorDocuments>),
}

pub(super) struct SessionContent {
    pub(super) session: Session,
    pub(super) view: View,
    pub(super) info: Info,
    pub(super) tree: Option<Tree>,
    pub(super) objects: Option<Vec<ValueObject>>,
}

#[derive(Default)]
pub(super) struct Markers {
    pub(super) all: Vec<Removal>,
    /// How many of those are stored where they belong.
    pub(super) stored: usize,
}

fn version(slice: Option<&Slice>) -> Option<Version> {
    slice.map(|slice| slice.version)
}

impl SessionContent {
    pub(super) fn new(session: Session, view: View) -> Result<Self> {
        let info =
            if view.exists() { session.sound_info(&view)? } else { session.info_or_blank(&view) };
        // Damaged lines at the end held records that would otherwise go unsent with no word of it.
        if view.end.highest_seq()
            > view.end.cursor().seq.max(view.base()).max(view.end.lost_through())
        {
            return Err(Error::unreadable(&session.keys().log));
        }
        Ok(Self { session, view, info, tree: None, objects: None })
    }

    pub(super) async fn tree(&mut self) -> Attempt<&mut Tree> {
        let tree = match self.tree.take() {
            Some(tree) => tree,
            None => Tree::load_whole(self.session.staging_area(), &self.view).await?,
        };
        Ok(self.tree.insert(tree))
    }

    pub(super) async fn objects(&mut self) -> Result<&[ValueObject]> {
        let objects = match self.objects.take() {
            Some(objects) => objects,
            None if !self.view.exists() => Vec::new(),
            None => session_values::list_objects(self.session.store(), self.session.keys()).await?,
        };
        Ok(self.objects.insert(objects))
    }
}

impl Replica {
    pub(super) async fn load(side: &Side, unit: &Unit) -> Attempt<Self> {
        let mut replica = Self {
            side: side.clone(),
            unit: unit.clone(),
            token: 0,
            content: None,
            state: SyncState::default(),
            stored_state: None,
            versions: Versions::default(),
            markers: None,
        };
        match unit {
            Unit::Session(folder) => replica.read_session(folder).await?,
            Unit::Actor(keys) => replica.read_actor(keys).await?,
            Unit::Deleted(_) => {
                replica.versions.tombstone = side.store.version(&unit.path()).await?;
            }
        }
        if replica.content.is_none() {
            replica.token = token_of([replica.versions.tombstone; 2]);
        }
        Box::pin(replica.count_changes()).await?;
        Ok(replica)
    }

    async fn read_session(&mut self, folder: &SessionFolder) -> Attempt<()> {
        let (store, keys) = (&self.side.store, &folder.keys);
        let (state, tombstone, erasures) =
            (keys.sync_state(), keys.tombstone(), layout::erasures());
        let [before, log, state, tombstone, erasures, info] = store
            .read([
                (&keys.info, Span::Last(0)),
                (&keys.log, Span::Last(FIRST_READ_BYTES)),
                (&state, WHOLE_VALUE),
                (&tombstone, Span::Last(0)),
                (&erasures, Span::Last(0)),
                (&keys.info, WHOLE_VALUE),
            ])
            .await?;
        // Anything but an append writes the info, so the reads are of one moment if that stayed as it was.
        if version(before.as_ref()) != version(info.as_ref()) {
            return Err(Interrupt::Changed);
        }
        let [state_version, tombstone, erasures] =
            [&state, &tombstone, &erasures].map(|one| version(one.as_ref()));
        self.versions = Versions { state: state_version, tombstone, erasures };
        let view = View::of_slices(store, keys, [log, info], None).await?;
        if view.exists() {
            let id = folder
                .id(view.info.as_ref().map(|info| &info.id))
                .ok_or_else(|| Error::unreadable(&keys.info))?;
            self.token = token_of([view.log.version, view.info_version]);
            self.stored_state = state.and_then(|state| SyncState::decode(&state.bytes));
            self.content = Some(Content::Session(Box::new(SessionContent::new(
                Session::new(store, &id)?,
                view,
            )?)));
        }
        Ok(())
    }

    async fn read_actor(&mut self, keys: &ActorKeys) -> Attempt<()> {
        let (state, erasures) = (keys.sync_state(), layout::erasures());
        let reads = [
            (&state, WHOLE_VALUE),
            (&keys.facts, WHOLE_VALUE),
            (&keys.relationship, WHOLE_VALUE),
            (&erasures, Span::Last(0)),
        ];
        let [state, facts, relationship, erasures] = self.side.store.read(reads).await?;
        let decode = |key: &Key, slice: Option<Slice>| {
            let decode = |slice: Slice| Some((slice.version, Document::decode(&slice.bytes)?));
            slice.map(|slice| decode(slice).ok_or_else(|| Error::unreadable(key))).transpose()
        };
        let documents = ActorDocuments([
            decode(&keys.facts, facts)?,
            decode(&keys.relationship, relationship)?,
        ]);
        self.versions = Versions {
            state: version(state.as_ref()),
            tombstone: None,
            erasures: version(erasures.as_ref()),
        };
        self.token = token_of(documents.versions());
        self.stored_state = state.and_then(|state| SyncState::decode(&state.bytes));
        if self.token != 0 || self.stored_state.is_some() {
            self.content = Some(Content::Actor(Box::new(documents)));
        }
        Ok(())
    }

    async fn count_changes(&mut self) -> Attempt<()> {
        self.state = self.stored_state.clone().unwrap_or_default();
        let state = &mut self.state;
        let is_shape_known = match &mut self.content {
            None => false,
            Some(Content::Actor(documents)) => {
                observe(state, &documents.values(), |_| true);
                true
            }
            Some(Content::Session(content)) => {
                if content.view.info.is_none() {
                    // A lost info was not cleared on purpose.
                    state.values.retain(|value| !value.key.kind.is_in_info());
                }
                observe(state, &session_values::of_info(&content.info), |key| {
                    key.kind.is_in_info()
                });
                count_changed_objects(content, state).await?;
                if state.moved != 0 || state.get(MOVE).is_some() {
                    let moved = state.moved;
                    state.entry(MOVE).observe(moved);
                }
                let history = content.info.get(info::HISTORY);
                let is_known = history.is_some() && state.history == history;
                state.history = history;
                is_known
            }
        };
        if self.content.is_some() && state.lineages.is_empty() {
            state.lineages.push(self.side.store.backend.unique());
            // No hub can have this lineage except from here, so there is no earlier agreement to remember.
            state.values.iter_mut().for_each(|value| value.agreed = value.current);
        }
        if !is_shape_known {
            self.state.shape = summary::sum(self.shape_items().await?);
        }
        Ok(())
    }

    /// Whether the stored state has every change counted.
    pub(super) fn is_settled(&self) -> bool {
        self.content.is_none()
            || (self.stored_state.as_ref() == Some(&self.state)
                && self.versions.tombstone.is_none())
    }

    pub(super) fn session(&mut self) -> Option<&mut SessionContent> {
        if let Some(Content::Session(content)) = &mut self.content { Some(content) } else { None }
    }

    pub(super) async fn tree(&mut self) -> Attempt<Option<&mut Tree>> {
        let Some(content) = self.session() else { return Ok(None) };
        content.tree().await.map(Some)
    }

    pub(super) async fn markers(&mut self) -> Result<&mut Markers> {
        let markers = match self.markers.take() {
            Some(markers) => markers,
            None => self.read_markers().await?,
        };
        Ok(self.markers.insert(markers))
    }

    async fn read_markers(&self) -> Result<Markers> {
        let (store, mut markers) = (&self.side.store, Markers::default());
        if let Some(Content::Session(content)) = &self.content
            && self.versions.state.is_some()
        {
            markers.all = removals::read(store, &content.session.keys().removals()).await?;
            markers.stored = markers.all.len();
        }
        // A session that is created after a deletion inherits its markers, as applied. One that has synced has a
        // tombstone only if the two arrived at the same moment, and then the markers will come again.
        if self.versions.tombstone.is_some() && self.stored_state.is_none() {
            let known: BTreeSet<_> = markers.all.iter().map(|removal| removal.id).collect();
            let inherited = removals::read(store, &layout::tombstone(self.unit.id())).await?;
            markers
                .all
                .extend(inherited.into_iter().filter(|removal| !known.contains(&removal.id)));
            if self.content.is_none() {
                markers.stored = markers.all.len();
            }
        }
        Ok(markers)
    }

    pub(super) async fn shape_items(&mut self) -> Attempt<Vec<Item>> {
        let mut items: Vec<_> =
            self.markers().await?.all.iter().map(|removal| Item::Removal(removal.id)).collect();
        if let Some(tree) = self.tree().await? {
            items.extend(tree.branch_tips().into_iter().map(Item::Branch));
            items.extend(tree.roots().await?.into_iter().map(Item::Root));
        }
        Ok(items)
    }

    /// The values that travel.
    pub(super) fn shared_values(&self) -> impl Iterator<Item = &Tracked> {
        self.state
            .values
            .iter()
            .filter(|value| value.current.count > 0 && self.side.shares(value.key))
    }

    /// Whether the hub has acknowledged each of those.
    pub(super) fn is_agreed(&self) -> bool {
        self.shared_values().all(|value| value.current == value.agreed)
    }

    fn value_items(&self) -> impl Iterator<Item = Item> {
        self.shared_values().map(|value| Item::Value(value.key, value.current))
    }

    pub(super) fn outline(&self) -> Outline {
        let outline = Outline { lineages: self.state.lineages.clone(), ..Outline::ABSENT };
        let Some(Content::Session(content)) = &self.content else { return outline };
        let (view, tip) = (&content.view, content.view.end.cursor());
        Outline {
            id: Some(content.session.id().as_str().into()),
            tip,
            base: view.base(),
            active: view.last_active().since_epoch(),
            is_mended: self.state.mended == Some(tip),
            owner: content.info.owner().map_or(0, |(agent, actor)| hash::short(&[&agent, &actor])),
            ..outline
        }
    }

    pub(super) fn head(&self) -> Head {
        let Outline { tip, active, lineages, .. } = self.outline();
        Head {
            tip,
            active,
            rest: summary::rest_of(&lineages, self.state.shape, summary::sum(self.value_items())),
        }
    }

    pub(super) fn guard(&self) -> u64 {
        summary::guard_of(&self.state.lineages, self.state.shape, self.value_items())
    }

    /// Whether an actor may have been erased since the store's erasure markers had this version.
    pub(super) fn has_other_erasures_than(&self, version: Option<Version>) -> bool {
        !matches!(self.unit, Unit::Deleted(_)) && have_grown(version, self.versions.erasures)
    }

    pub(super) async fn summary(&mut self) -> Attempt<Summary> {
        let mut items = self.shape_items().await?;
        let shape = summary::sum(items.iter().copied());
        if shape != self.state.shape {
            // Either an append has repeated a branch's records, or another writer came between the reads.
            if Box::pin(Self::load(&self.side, &self.unit)).await?.state.history
                != self.state.history
            {
                return Err(Interrupt::Changed);
            }
            self.state.shape = shape;
        }
        items.extend(self.value_items());
        Ok(Summary { outline: self.outline(), items })
    }

    /// Reads those of the values with these keys that it has.
    pub(super) async fn read_values(
        &mut self,
        keys: &[ValueKey],
        mut budget: usize,
    ) -> Result<Vec<Value>> {
        let wanted: BTreeSet<_> =
            keys.iter().copied().filter(|&key| self.side.shares(key)).collect();
        let mut values = match &self.content {
            Some(Content::Session(content)) => session_values::of_info(&content.info),
            Some(Content::Actor(documents)) => documents.values(),
            None => Vec::new(),
        };
        if let Some(content) =
            self.session().filter(|_| wanted.iter().any(|key| is_in_object(*key)))
        {
            let (session, env) =
                (content.session.clone(), wanted.iter().find(|key| key.kind == ValueKind::Env));
            for object in content.objects().await? {
                if budget > 0
                    && (wanted.contains(&object.value) || env.is_some_and(|&env| object.holds(env)))
                {
                    let found = object.read(session.store(), session.keys()).await?;
                    budget =
                        budget.saturating_sub(found.iter().map(|value| value.json.len()).sum());
                    values.extend(found);
                }
            }
        }
        values.retain(|value| wanted.contains(&value.key()));
        Ok(values)
    }
}

impl Side {
    pub(super) fn shares(&self, key: ValueKey) -> bool {
        self.has_secrets || key.kind != ValueKind::Env
    }
}

pub(super) fn is_in_object(key: ValueKey) -> bool {
    matches!(key.kind, ValueKind::Document | ValueKind::Env | ValueKind::Attachment)
}

/// Counts a change for each of `values` that is new or different, and for each value in `scope` that is gone.
pub(super) fn observe(state: &mut SyncState, values: &[Value], scope: impl Fn(ValueKey) -> bool) {
    let hashes: BTreeMap<_, _> = values.iter().map(|value| (value.key(), value.hash())).collect();
    observe_hashes(state, &hashes, &scope);
}

fn observe_hashes(
    state: &mut SyncState,
    hashes: &BTreeMap<ValueKey, u64>,
    scope: &dyn Fn(ValueKey) -> bool,
) {
    for gone in
        state.values.iter_mut().filter(|value| scope(value.key) && !hashes.contains_key(&value.key))
    {
        gone.observe(0);
    }
    for (&key, &hash) in hashes {
        state.entry(key).observe(hash);
    }
}

async fn count_changed_objects(content: &mut SessionContent, state: &mut SyncState) -> Result<()> {
    let (session, revision) = (content.session.clone(), content.info.revision());
    let counted = state.revision.replace(revision).filter(|&counted| counted <= revision);
    if counted == Some(revision) {
        return Ok(());
    }
    let (store, objects) = (session.store(), content.objects().await?);
    let written = session_values::written_since(store, objects, counted.unwrap_or(0)).await?;
    let mut hashes = BTreeMap::new();
    for (object, is_written) in objects.iter().zip(written) {
        let known =
            state.get(object.value).map(|known| known.current.hash).filter(|&hash| hash != 0);
        let may_have_env = object.holds(ValueKey { kind: ValueKind::Env, name: 0 });
        match known.filter(|_| !is_written && !may_have_env) {
            Some(hash) => drop(hashes.insert(object.value, hash)),
            None => hashes.extend(
                object.read(store, session.keys()).await?.iter().map(|one| (one.key(), one.hash())),
            ),
        }
    }
    observe_hashes(state, &hashes, &is_in_object);
    Ok(())
}
