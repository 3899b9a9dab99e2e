//! How much a tail may hold.

use alloc::format;

use crate::{Error, Result, limits};

/// How many records a tail has when it is given no bound.
const DEFAULT_LIMIT: usize = 100;

/// How much a tail may hold. With several bounds set, the tightest one applies; with none, it is the
/// last 100 records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TailBounds {
    limit: Option<usize>,
    bytes: Option<u64>,
    turns: Option<usize>,
}

impl TailBounds {
    /// At most this many records.
    #[must_use]
    pub fn limit(self, records: usize) -> Self {
        Self { limit: Some(records), ..self }
    }

    /// Only the records that lie wholly in this many last bytes, from 1 to 16 MiB.
    #[must_use]
    pub fn bytes(self, bytes: u64) -> Self {
        Self { bytes: Some(bytes), ..self }
    }

    /// At most this many whole [turns](crate::op::Tail::turns). Only a logkeel log marks them.
    #[must_use]
    pub fn turns(self, turns: usize) -> Self {
        Self { turns: Some(turns), ..self }
    }

    pub(crate) fn resolve(self) -> Result<Bounds> {
        let Self { limit, turns, .. } = self;
        match self.bytes.or(turns.map(|_| limits::TAIL_BYTES)) {
            None => Ok(Bounds { limit: limit.unwrap_or(DEFAULT_LIMIT), bytes: u64::MAX, turns }),
            Some(bytes @ 1..=limits::TAIL_BYTES) => {
                Ok(Bounds { limit: limit.unwrap_or(usize::MAX), bytes, turns })
            }
            Some(bytes) => Err(Error::invalid_argument(format!(
                "a tail takes 1 to {} bytes, not {bytes}",
                limits::TAIL_BYTES
            ))),
        }
    }
}

/// [`TailBounds`] that are checked, with their defaults.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds {
    pub(crate) limit: usize,
    pub(crate) bytes: u64,
    pub(crate) turns: Option<usize>,
}

/// Where the wanted turns begin among some last records.
pub(crate) struct TurnCut {
    /// How many of the records come before.
    pub(crate) dropped: usize,
    /// A wanted turn begins before these records do.
    pub(crate) is_short: bool,
}

impl Bounds {
    /// Finds where the wanted turns begin, or returns `None` if this tail has no bound on turns. `marks`
    /// tells for each record whether it starts a turn. `is_whole_log` tells that no record comes before
    /// these.
    pub(crate) fn cut_at_turn(
        self,
        marks: impl DoubleEndedIterator<Item = bool> + ExactSizeIterator,
        is_whole_log: bool,
    ) -> Option<TurnCut> {
        let (wanted, records) = (self.turns?, marks.len());
        let starts =
            marks.enumerate().rev().filter(|&(at, mark)| mark || (at == 0 && is_whole_log));
        let (found, dropped) =
            starts.take(wanted).fold((0, records), |(found, _), (at, _)| (found + 1, at));
        Some(TurnCut { dropped, is_short: found < wanted && !is_whole_log })
    }
}
