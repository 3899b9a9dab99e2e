//! The objects in which sync gathers what is too large for one message.
//!
//! Any process of a hub may take the next piece of an upload, so no lock can show that its writer is alive, as
//! one does for staged bytes. An upload is abandoned if it is old.

use core::time::Duration;

use super::store::Store;
use crate::store::schema::layout;
use crate::{Result, Timestamp, hash};

const LONGEST_UPLOAD: Duration = Duration::from_hours(24);

impl Store {
    /// The name for a new upload, which starts with the time.
    #[cfg(feature = "sync")]
    pub(crate) fn new_upload_name(&self) -> alloc::string::String {
        alloc::format!("{:016x}-{:016x}", self.now().as_millis(), self.backend.unique())
    }

    pub(crate) async fn remove_stale_uploads(&self) -> Result<()> {
        let folder = layout::uploads();
        for key in self.keys_in(&folder, |_| true).await? {
            let began =
                key.inside(&folder).and_then(|name| hash::parse_hex(name.split_once('-')?.0));
            if began.is_some_and(|began| {
                self.now().since(Timestamp::from_millis(began)) > LONGEST_UPLOAD
            }) {
                self.remove(&key).await?;
            }
        }
        Ok(())
    }
}
