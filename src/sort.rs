//! One sort for every type, since each copy of the standard one is 5 kB of wasm.

use alloc::{collections::BinaryHeap, vec::Vec};
use core::cmp::Ordering;

/// Items that compare equal keep their order.
pub(crate) fn sorted<T>(items: Vec<T>, compare: impl Fn(&T, &T) -> Ordering) -> Vec<T> {
    let order = order(items.len(), &|a, b| compare(&items[a], &items[b]));
    let mut items: Vec<_> = items.into_iter().map(Some).collect();
    order.into_iter().filter_map(|at| items[at].take()).collect()
}

/// A heap is a tenth of the code of the standard sort.
#[inline(never)]
fn order(count: usize, compare: Compare<'_>) -> Vec<usize> {
    let mut heap = BinaryHeap::with_capacity(count);
    for at in 0..count {
        heap.push(Place(at, compare));
    }
    heap.into_sorted_vec().iter().map(|place| place.0).collect()
}

type Compare<'a> = &'a dyn Fn(usize, usize) -> Ordering;

struct Place<'a>(usize, Compare<'a>);

impl Ord for Place<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.1)(self.0, other.0).then(self.0.cmp(&other.0))
    }
}

impl PartialOrd for Place<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Place<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Eq for Place<'_> {}
