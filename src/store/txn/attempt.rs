//! The result of one attempt at a transaction.

use crate::Error;

pub(crate) type Attempt<T> = Result<T, Interrupt>;

/// Why an attempt at a transaction stopped.
#[derive(Debug)]
pub(crate) enum Interrupt {
    /// Another writer changed what the attempt had read, so the transaction starts over.
    Changed,
    Failed(Error),
}

impl From<Error> for Interrupt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}
