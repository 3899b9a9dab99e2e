//! Finding how two large sets of numbers differ, in a message whose size depends only on the difference.
//!
//! The sketch is an invertible Bloom lookup table. Each number is added by XOR to one cell in each of a few
//! rows. Adding the other set's numbers cancels those that both have. A cell that is then left with one number
//! shows it, and taking that out of its other cells uncovers more.

use alloc::{collections::BTreeSet, vec, vec::Vec};

use serde::{Deserialize, Serialize};

use crate::hash::mix;

const ROWS: usize = 4;
/// Such a sketch takes about 450 bytes. It nearly always shows 2 differences, and usually 16.
pub(super) const SMALLEST: usize = 32;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Sketch(Vec<Cell>);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Cell {
    numbers: u64,
    checks: u32,
}

/// How the set of one side differs from the other's sketch.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Difference<T> {
    Partial {
        /// The items that the sketched set lacks.
        extra: Vec<T>,
        /// The numbers that only the sketched set has.
        lacking: Vec<u64>,
    },
    /// All of the items, since the sketch was empty or too small.
    Whole(Vec<T>),
}

#[expect(clippy::cast_possible_truncation, reason = "any 32 bits of a hash will do")]
fn check_of(number: u64) -> u32 {
    mix([number]) as u32
}

impl Sketch {
    /// A sketch of `cells` cells. It is empty if the set is so small that the other side may as well send its own.
    pub(super) fn of(numbers: &[u64], cells: usize) -> Self {
        if numbers.len() <= cells / 2 {
            return Self::default();
        }
        Self::however_few(numbers, cells)
    }

    pub(super) fn however_few(numbers: &[u64], cells: usize) -> Self {
        let mut sketch = Self(vec![Cell::default(); cells]);
        for &number in numbers {
            sketch.toggle(number);
        }
        sketch
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    fn cells_of(&self, number: u64) -> [usize; ROWS] {
        let width = self.0.len() / ROWS;
        core::array::from_fn(|row| {
            row * width + check_of(mix([number, row as u64])) as usize % width
        })
    }

    fn toggle(&mut self, number: u64) {
        for at in self.cells_of(number) {
            self.0[at].numbers ^= number;
            self.0[at].checks ^= check_of(number);
        }
    }

    /// The numbers that are in only one of the sketched set and `own`, if the sketch is large enough to tell.
    fn differences(&self, own: &[u64]) -> Option<BTreeSet<u64>> {
        let mut sketch = (self.0.len() >= ROWS).then(|| self.clone())?;
        for &number in own {
            sketch.toggle(number);
        }
        let (mut found, mut unvisited) = (BTreeSet::new(), (0..sketch.len()).collect::<Vec<_>>());
        while let Some(at) = unvisited.pop() {
            let Cell { numbers: number, checks } = sketch.0[at];
            if checks == check_of(number) {
                // Only a forged sketch gives a number twice, or more numbers than it has cells.
                (found.insert(number) && found.len() <= sketch.len()).then_some(())?;
                sketch.toggle(number);
                unvisited.extend(sketch.cells_of(number));
            }
        }
        sketch.0.iter().all(|&cell| cell == Cell::default()).then_some(found)
    }

    pub(super) fn compare<T>(&self, mut items: Vec<T>, number_of: fn(&T) -> u64) -> Difference<T> {
        let own: Vec<_> = items.iter().map(number_of).collect();
        let Some(mut differences) = self.differences(&own) else { return Difference::Whole(items) };
        items.retain(|item| differences.remove(&number_of(item)));
        Difference::Partial { extra: items, lacking: differences.into_iter().collect() }
    }
}

impl<T: Clone> Difference<T> {
    /// The other side's items, given those that were sketched.
    pub(super) fn applied_to(self, sketched: &[T], number_of: fn(&T) -> u64) -> Vec<T> {
        match self {
            Self::Whole(items) => items,
            Self::Partial { extra, lacking } => {
                let lacking = BTreeSet::from_iter(lacking);
                sketched
                    .iter()
                    .filter(|item| !lacking.contains(&number_of(item)))
                    .cloned()
                    .chain(extra)
                    .collect()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_difference_is_found_and_a_small_one_travels_alone() {
        let numbers = |range: core::ops::Range<u64>| range.map(|n| mix([n])).collect::<Vec<_>>();
        for shift in 0..100 {
            let (sketched, other) = (numbers(0..1000), numbers(shift..1000 + shift));
            let difference = Sketch::of(&sketched, SMALLEST).compare(other.clone(), |&n| n);
            assert!(shift > 4 || matches!(difference, Difference::Partial { .. }), "{shift}");
            let found = BTreeSet::from_iter(difference.applied_to(&sketched, |&n| n));
            assert_eq!(found, BTreeSet::from_iter(other));
        }
    }
}
