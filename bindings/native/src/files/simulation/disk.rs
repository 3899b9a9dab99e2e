//! A disk that keeps what is synced apart from what is not, and what a power cut can leave of it.
//!
//! It assumes only what `docs/reliability.md` does: a sync that succeeds is durable, a write spares the
//! synced bytes beside it, and a rename is atomic.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::sync::Arc;

use fastrand::Rng;

pub(super) type NodeId = usize;
type Names = BTreeMap<String, NodeId>;

/// Its first node is the root.
#[derive(Clone)]
pub(super) struct Disk {
    nodes: Vec<Node>,
    /// Changes of names that are not synced, oldest first.
    unsynced: Vec<NameChange>,
}

#[derive(Clone)]
enum Node {
    File(Arc<Content>),
    Folder { live: Names, durable: Names },
}

/// Names that are linked to a node, or unlinked, in one atomic step. Syncing the first name's folder makes
/// the step durable.
#[derive(Clone)]
struct NameChange(Vec<(NodeId, String, Option<NodeId>)>);

#[derive(Clone, Default)]
struct Content {
    live: Vec<u8>,
    durable: Vec<u8>,
    dirty: Vec<Range<usize>>,
    /// The length of a cut that is not synced.
    cut_to: Option<usize>,
    /// Bytes that a failed sync marked clean. No later sync writes them.
    doomed: Vec<Range<usize>>,
}

/// What a power cut left.
pub(super) struct Wreck {
    pub(super) disk: Disk,
    /// Whether it left something that no reader could tell from an edit: garbage that passes for
    /// text, or the hole of a failed sync.
    pub(super) may_look_edited: bool,
}

impl Disk {
    pub(super) fn new() -> Self {
        Self { nodes: vec![Node::folder(Names::new())], unsynced: Vec::new() }
    }

    pub(super) fn find(&self, path: &str) -> io::Result<NodeId> {
        let mut names = path.split('/').filter(|name| !name.is_empty());
        names.try_fold(0, |folder, name| {
            Ok(*self.names(folder)?.get(name).ok_or(ErrorKind::NotFound)?)
        })
    }

    pub(super) fn names(&self, node: NodeId) -> io::Result<&Names> {
        match &self.nodes[node] {
            Node::Folder { live, .. } => Ok(live),
            Node::File(_) => Err(ErrorKind::NotADirectory.into()),
        }
    }

    pub(super) fn bytes(&self, node: NodeId) -> io::Result<&[u8]> {
        match &self.nodes[node] {
            Node::File(content) => Ok(&content.live),
            Node::Folder { .. } => Err(ErrorKind::IsADirectory.into()),
        }
    }

    /// Every file but the locks, with its bytes.
    pub(super) fn files(&self, path: &str) -> Vec<(String, Vec<u8>)> {
        let node = self.find(path).unwrap();
        let Ok(names) = self.names(node) else {
            return vec![(path.into(), self.bytes(node).unwrap().into())];
        };
        names
            .keys()
            .filter(|name| *name != ".locks")
            .flat_map(|name| self.files(&format!("{path}/{name}")))
            .collect()
    }

    fn place(&self, path: &str) -> io::Result<(NodeId, String)> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let folder = self.find(folder)?;
        self.names(folder).map(|_| (folder, name.into()))
    }

    pub(super) fn create(&mut self, path: &str, is_folder: bool) -> io::Result<NodeId> {
        let ((folder, name), node) = (self.place(path)?, self.nodes.len());
        self.nodes.push(if is_folder {
            Node::folder(Names::new())
        } else {
            Node::File(Arc::default())
        });
        self.change(NameChange(vec![(folder, name, Some(node))]));
        Ok(node)
    }

    pub(super) fn rename(&mut self, from: &str, to: &str) -> io::Result<()> {
        let (node, (old_folder, old), (folder, name)) =
            (self.find(from)?, self.place(from)?, self.place(to)?);
        self.change(NameChange(vec![(folder, name, Some(node)), (old_folder, old, None)]));
        Ok(())
    }

    pub(super) fn unlink(&mut self, path: &str) -> io::Result<()> {
        if self.names(self.find(path)?).is_ok_and(|names| !names.is_empty()) {
            return Err(ErrorKind::DirectoryNotEmpty.into());
        }
        let (folder, name) = self.place(path)?;
        self.change(NameChange(vec![(folder, name, None)]));
        Ok(())
    }

    fn change(&mut self, change: NameChange) {
        change.apply(&mut self.nodes, false);
        self.unsynced.push(change);
    }

    pub(super) fn sync_folder(&mut self, folder: NodeId) {
        self.persist(|change| change.0[0].0 == folder);
    }

    /// Makes the chosen changes durable, and the earlier ones to the same names.
    fn persist(&mut self, mut is_chosen: impl FnMut(&NameChange) -> bool) {
        let mut chosen: Vec<NameChange> = Vec::new();
        for at in (0..self.unsynced.len()).rev() {
            let change = &self.unsynced[at];
            if is_chosen(change) || chosen.iter().any(|later| later.overlaps(change)) {
                chosen.push(self.unsynced.remove(at));
            }
        }
        chosen.iter().rev().for_each(|change| change.apply(&mut self.nodes, true));
    }

    fn content(&mut self, node: NodeId) -> &mut Content {
        let Node::File(content) = &mut self.nodes[node] else {
            panic!("a folder was opened for writing")
        };
        Arc::make_mut(content)
    }

    pub(super) fn write(&mut self, node: NodeId, offset: usize, bytes: &[u8]) {
        let (content, range) = (self.content(node), offset..offset + bytes.len());
        content.live.resize(content.live.len().max(range.end), 0);
        content.live[range.clone()].copy_from_slice(bytes);
        content.doomed.retain(|doomed| doomed.start < range.start || doomed.end > range.end);
        content.dirty.push(range);
    }

    pub(super) fn cut(&mut self, node: NodeId, len: usize) {
        let content = self.content(node);
        content.live.resize(len, 0);
        content.cut_to = Some(content.cut_to.unwrap_or(len).min(len));
        for ranges in [&mut content.dirty, &mut content.doomed] {
            ranges.retain_mut(|range| {
                range.end = range.end.min(len);
                range.start < range.end
            });
        }
    }

    pub(super) fn sync(&mut self, node: NodeId) {
        let content = self.content(node);
        content.durable.clone_from(&content.live);
        for doomed in &content.doomed {
            content.durable[doomed.clone()].fill(0);
        }
        (content.dirty, content.cut_to) = (Vec::new(), None);
    }

    pub(super) fn fail_sync(&mut self, node: NodeId) {
        let content = self.content(node);
        content.doomed.append(&mut content.dirty);
    }

    pub(super) fn cut_power(&self, rng: &mut Rng) -> Wreck {
        // The percentage of unsynced changes that are harmed. Harming few or all is the most revealing.
        let harm = [0, 10, 50, 100][rng.usize(..4)];
        let mut cut =
            PowerCut { harm, sector: [64, 512][rng.usize(..2)], may_look_edited: false, rng };
        let mut old = self.clone();
        old.persist(|_| !cut.harms());
        let mut disk = Self { nodes: Vec::new(), unsynced: Vec::new() };
        disk.salvage(&old, 0, &mut cut);
        Wreck { disk, may_look_edited: cut.may_look_edited }
    }

    fn salvage(&mut self, old: &Self, node: NodeId, cut: &mut PowerCut<'_>) -> NodeId {
        let salvaged = match &old.nodes[node] {
            Node::File(content) => Node::File(cut.content(content)),
            Node::Folder { durable, .. } => {
                let id = self.nodes.len();
                self.nodes.push(Node::folder(Names::new()));
                // What is in the locks matters only to running processes.
                let kept = durable.iter().filter(|(name, _)| *name != ".locks");
                let names = kept
                    .map(|(name, &node)| (name.clone(), self.salvage(old, node, cut)))
                    .collect();
                self.nodes[id] = Node::folder(names);
                return id;
            }
        };
        self.nodes.push(salvaged);
        self.nodes.len() - 1
    }
}

impl Node {
    fn folder(names: Names) -> Self {
        Self::Folder { live: names.clone(), durable: names }
    }
}

impl NameChange {
    fn apply(&self, nodes: &mut [Node], is_durable: bool) {
        for (folder, name, node) in &self.0 {
            let Node::Folder { live, durable } = &mut nodes[*folder] else { unreachable!() };
            let names = if is_durable { durable } else { live };
            names.remove(name);
            names.extend(node.map(|node| (name.clone(), node)));
        }
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.0.iter().any(|(folder, name, _)| {
            other.0.iter().any(|other| (*folder, name) == (other.0, &other.1))
        })
    }
}

struct PowerCut<'a> {
    rng: &'a mut Rng,
    harm: u32,
    sector: usize,
    may_look_edited: bool,
}

impl PowerCut<'_> {
    fn harms(&mut self) -> bool {
        self.rng.u32(..100) < self.harm
    }

    fn content(&mut self, content: &Arc<Content>) -> Arc<Content> {
        if content.dirty.is_empty() && content.cut_to.is_none() && content.doomed.is_empty() {
            return content.clone();
        }
        self.may_look_edited |= content.doomed.iter().any(|doomed| doomed.end < content.live.len());
        let mut bytes = content.durable.clone();
        bytes.truncate(content.cut_to.filter(|_| !self.harms()).unwrap_or(usize::MAX));
        let longest = bytes.len().max(content.live.len());
        let len = if self.harms() && self.rng.bool() {
            self.rng.usize(bytes.len()..=longest)
        } else {
            longest
        };
        bytes.resize(len, 0);
        for range in &content.dirty {
            let (mut start, end) = (range.start, range.end.min(len));
            while start < end {
                let piece = start..end.min((start + 1).next_multiple_of(self.sector));
                self.sector(&mut bytes[piece.clone()], &content.live[piece.clone()]);
                start = piece.end;
            }
        }
        Arc::new(Content { live: bytes.clone(), durable: bytes, ..Content::default() })
    }

    /// Keeps, drops, zeroes or garbles the unsynced bytes of one sector.
    fn sector(&mut self, on_disk: &mut [u8], written: &[u8]) {
        match self.harms().then(|| self.rng.u8(..3)) {
            None => on_disk.copy_from_slice(written),
            Some(0) => {}
            Some(1) => on_disk.fill(0),
            Some(_) => {
                self.rng.fill(on_disk);
                let is_never_text =
                    |byte: &&u8| matches!(byte, 0..=8 | 14..32 | 0xC0 | 0xC1 | 0xF5..);
                self.may_look_edited |= on_disk.iter().filter(is_never_text).count() < 5;
            }
        }
    }
}
