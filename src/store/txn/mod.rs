//! Reading from the backend, and committing to it in a transaction. Start with [`Txn`].

mod attempt;
mod index_times;
mod log_reader;
mod lost_commit;
mod open;
mod staging;
mod store;
mod transaction;
mod view;

pub(crate) use attempt::{Attempt, Interrupt};
pub(crate) use log_reader::LogReader;
pub use open::Open;
pub(crate) use staging::{STAGE_BYTES, Staging, StagingArea};
pub use store::Store;
pub(crate) use store::{WHOLE_VALUE, is_damage};
pub(crate) use transaction::Txn;
pub(crate) use view::{FIRST_READ_BYTES, View};
