//! Logs whose lines name their parents.

use std::collections::HashMap;

use crate::transcript::Transcript;

/// The numbers of some nodes in their own order, except that one which comes before its parent moves to just after
/// it. Nodes on a circle of parents come last.
pub(crate) fn parents_first(parents: &[Option<usize>]) -> Vec<usize> {
    let (mut order, mut is_placed) =
        (Vec::with_capacity(parents.len()), vec![false; parents.len()]);
    let mut waiting: HashMap<usize, Vec<usize>> = HashMap::new();
    for (node, parent) in parents.iter().enumerate() {
        if let Some(parent) = parent.filter(|&parent| parent != node && !is_placed[parent]) {
            waiting.entry(parent).or_default().push(node);
            continue;
        }
        let mut ready = vec![node];
        while let Some(node) = ready.pop() {
            order.push(node);
            is_placed[node] = true;
            ready.extend(waiting.remove(&node).into_iter().flatten().rev());
        }
    }
    order.extend((0..parents.len()).filter(|&node| !is_placed[node]));
    order
}

/// A tree whose live conversation is exactly the path from a leaf to its root.
#[derive(Default)]
pub(crate) struct Tree {
    nodes: Vec<Node>,
    by_id: HashMap<String, usize>,
}

struct Node {
    position: usize,
    parent: Parent,
}

#[derive(Clone, Copy)]
enum Parent {
    None,
    Node(usize),
    /// It is not in what was read, so it hides nothing.
    Lost,
}

impl Tree {
    /// Adds the present entry, unless its `id` is known. A root's `parent` is "".
    pub(crate) fn add(&mut self, id: &str, parent: &str, transcript: &Transcript) {
        if id.is_empty() || !transcript.wants_text() || self.by_id.contains_key(id) {
            return;
        }
        let parent = match self.by_id.get(parent) {
            Some(&node) => Parent::Node(node),
            None if parent.is_empty() => Parent::None,
            None => Parent::Lost,
        };
        self.by_id.insert(id.into(), self.nodes.len());
        self.nodes.push(Node { position: transcript.position(), parent });
    }

    /// Takes back every node that is not on the path from `leaf`, or from the last node if there is no such leaf.
    pub(crate) fn keep_path(&self, leaf: &str, transcript: &mut Transcript) {
        let mut wanted = self.by_id.get(leaf).map_or(Parent::Lost, |&node| Parent::Node(node));
        for (number, node) in self.nodes.iter().enumerate().rev() {
            match wanted {
                Parent::Lost => wanted = node.parent,
                Parent::Node(parent) if parent == number => wanted = node.parent,
                _ => transcript.take_back(node.position..node.position + 1),
            }
        }
    }
}
