//! Reading from the backend, and committing to it in a transaction. Start with [`Txn`].

mod attempt;
mod history_edit;
mod index;
mod index_entries;
mod log_reader;
mod lost_commit;
pub(crate) mod migration;
mod open;
mod staging;
mod store;
mod together;
mod transaction;
mod uploads;
mod view;

pub(crate) use attempt::{Attempt, Interrupt};
pub(crate) use history_edit::{HistoryEdit, HistoryKeeper};
pub(crate) use index::wanted_from_index;
pub(crate) use log_reader::LogReader;
pub use open::Open;
pub(crate) use staging::{STAGE_BYTES, Staging, StagingArea};
#[cfg(feature = "sync")]
pub(crate) use store::LARGEST_VALUE;
pub use store::Store;
pub(crate) use store::{WHOLE_VALUE, is_damage};
#[cfg(feature = "sync")]
pub(crate) use together::{Step, commit_together};
pub(crate) use transaction::Txn;
pub(crate) use view::{FIRST_READ_BYTES, View};
