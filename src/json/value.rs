//! JSON values, checked and ready to store.

use alloc::{borrow::Cow, string::String, string::ToString};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Events;
use crate::{Error, Result};

/// Any JSON value within the [limits](crate::limits), as the text that is stored and read back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Json {
    pub(crate) text: String,
    pub(crate) can_flatten: bool,
}

impl Json {
    /// Takes JSON text as it is, dropping only the white space between its tokens.
    pub fn from_raw(text: &str) -> Result<Self> {
        let compact = super::compact(text)?;
        Ok(Self { text: compact.text.into_owned(), can_flatten: compact.can_flatten })
    }

    /// Takes a part of JSON that has been checked.
    pub(crate) fn from_checked(text: impl Into<String>) -> Self {
        let text = text.into();
        Self {
            can_flatten: super::compact_valid(&text).is_ok_and(|compact| compact.can_flatten),
            text,
        }
    }

    /// The JSON text.
    pub fn raw(&self) -> &str {
        &self.text
    }

    /// The value as a `T`.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        serde_json::from_str(&self.text).map_err(|error| Error::mismatch("the value", error))
    }

    /// [`parse`](Self::parse), with U+FFFD for any half of a surrogate pair, which JavaScript can
    /// write and a Rust string can't hold.
    pub fn parse_lossy<T: DeserializeOwned>(&self) -> Result<T> {
        let text = super::mend_surrogates(&self.text);
        serde_json::from_str(&text).map_err(|error| Error::mismatch("the value", error))
    }
}

/// What can be stored: anything that serde can serialise, or [`Json`] text as it is.
pub trait ToJson {
    /// The checked text.
    fn to_json(&self) -> Result<Json>;

    /// Adds the checked text to `events`, without a separate allocation where possible.
    #[doc(hidden)]
    fn add_to(&self, events: &mut Events) -> Result<()> {
        self.to_json().map(|json| events.push(&json.text, json.can_flatten))
    }

    /// Whether it is NaN or an infinity, whose JSON is `null`.
    #[doc(hidden)]
    fn is_non_finite(&self) -> bool {
        false
    }
}

impl<T: Serialize + ?Sized> ToJson for T {
    fn to_json(&self) -> Result<Json> {
        let text = serde_json::to_string(self).map_err(Error::invalid_event)?;
        // A faulty `Serialize` can make it write broken JSON.
        let compact = super::compact(&text)?;
        let can_flatten = compact.can_flatten;
        let text = match compact.text {
            Cow::Borrowed(kept) if kept.len() == text.len() => text,
            changed => changed.into_owned(),
        };
        Ok(Json { text, can_flatten })
    }

    fn is_non_finite(&self) -> bool {
        /// Serialises a value as an object's key. Only there does `serde_json` tell a non-finite number from
        /// `null`: it refuses both, but with different errors.
        struct AsKey<'a, T: ?Sized>(&'a T);
        impl<T: Serialize + ?Sized> Serialize for AsKey<'_, T> {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map([(self.0, ())])
            }
        }
        serde_json::to_string(&AsKey(self)).is_err_and(|error| error.to_string().contains("finite"))
    }

    #[cfg(feature = "std")]
    fn add_to(&self, events: &mut Events) -> Result<()> {
        events.serialise(self)
    }
}

impl ToJson for Json {
    fn to_json(&self) -> Result<Json> {
        Ok(self.clone())
    }
}

impl ToJson for &Json {
    fn to_json(&self) -> Result<Json> {
        Ok(Json::clone(self))
    }
}
