//! Events, checked and ready to store.

use alloc::{borrow::Cow, string::String};

use serde::Serialize;

use crate::{Error, Result, json};

/// Any JSON value within the [limits](crate::limits), as the text that will be stored and read back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub(super) text: String,
    pub(super) can_flatten: bool,
}

impl Event {
    /// Serialises `value`.
    pub fn new<T: Serialize + ?Sized>(value: &T) -> Result<Self> {
        let text = serde_json::to_string(value).map_err(Error::invalid_event)?;
        let compact = json::compact_valid(&text)?;
        let can_flatten = compact.can_flatten;
        let text = match compact.text {
            Cow::Borrowed(kept) if kept.len() == text.len() => text,
            changed => changed.into_owned(),
        };
        Ok(Self { text, can_flatten })
    }

    /// Takes JSON text as it is, dropping only the white space between its tokens.
    pub fn from_raw(text: &str) -> Result<Self> {
        let compact = json::compact(text)?;
        Ok(Self { text: compact.text.into_owned(), can_flatten: compact.can_flatten })
    }

    /// The JSON text.
    pub fn raw(&self) -> &str {
        &self.text
    }
}
