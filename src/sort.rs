//! One sort, compiled once and shared by all types. Each copy of the slices' own would add 2 kB to the gzipped
//! wasm, so this is the standard library's heapsort.

use alloc::{collections::BinaryHeap, vec::Vec};
use core::cmp::Ordering;

/// Items that compare equal keep their order.
pub(crate) fn sorted<T>(items: Vec<T>, compare: impl Fn(&T, &T) -> Ordering) -> Vec<T> {
    let order = sorted_indexes(items.len(), &|a, b| compare(&items[a], &items[b]));
    let mut items: Vec<_> = items.into_iter().map(Some).collect();
    order.into_iter().filter_map(|index| items[index].take()).collect()
}

#[inline(never)]
fn sorted_indexes(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let heap: BinaryHeap<_> = (0..count).map(|index| Index(index, compare)).collect();
    heap.into_sorted_vec().iter().map(|index| index.0).collect()
}

/// The index of an item, which compares as the item does.
struct Index<'a>(usize, &'a dyn Fn(usize, usize) -> Ordering);

impl Ord for Index<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.1(self.0, other.0).then(self.0.cmp(&other.0))
    }
}

impl PartialOrd for Index<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Index<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Eq for Index<'_> {}
