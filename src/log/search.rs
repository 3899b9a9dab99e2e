//! The contract between a search and whoever holds the bytes.

use core::ops::Range;

/// The first read of a scan. Each later one is larger, so that long lines take few reads.
pub(crate) const FIRST_READ: u64 = 8 << 10;
const LARGEST_READ: u64 = 1 << 20;

/// What a [`Search`] needs next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step<T> {
    /// These bytes of the log. The range is never empty.
    Read(Range<u64>),
    /// Nothing more: this is the result.
    Done(T),
}

/// Finds something in a log by reading a few parts of it, in bounded memory.
///
/// 1. Call [`step`](Self::step) with no bytes.
/// 2. On [`Step::Read`], call it again with those bytes, or with a non-empty start of them.
/// 3. Stop at [`Step::Done`]. The log may grow meanwhile, but not change otherwise.
pub trait Search: Sized {
    /// What it finds.
    type Output;

    /// Takes the bytes last asked for.
    fn step(&mut self, bytes: &[u8]) -> Step<Self::Output>;

    /// Runs the search on a log that is all in memory.
    ///
    /// # Panics
    ///
    /// If `log` is shorter than the search was told.
    fn run(mut self, log: &[u8]) -> Self::Output {
        let index = |offset| usize::try_from(offset).expect("the log is in memory");
        let mut bytes: &[u8] = &[];
        loop {
            match self.step(bytes) {
                Step::Read(range) => bytes = &log[index(range.start)..index(range.end)],
                Step::Done(output) => return output,
            }
        }
    }
}

/// The next read of a scan that began at `start`, has reached `offset` and stops at `end`.
pub(super) fn next_read(start: u64, offset: u64, end: u64) -> Range<u64> {
    let size = (offset - start).saturating_mul(3).clamp(FIRST_READ, LARGEST_READ);
    offset..offset.saturating_add(size).min(end)
}
