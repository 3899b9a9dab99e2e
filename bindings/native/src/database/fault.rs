//! Failures of requests to a database.

use std::fmt;
use std::sync::Arc;

use logkeel_core::Error;

pub(super) type Answer<T> = Result<T, Fault>;

/// Why a request failed, which decides whether it is repeated.
#[derive(Clone, Debug)]
pub(super) enum Fault {
    /// Nothing was done, and it may well succeed in a moment.
    Busy(Cause),
    /// Nothing was sent, for want of a connection.
    Unreached(Cause),
    /// The connection failed, before or after the request was carried out.
    Dropped(Cause),
    /// Nothing was done, and repeating it won't help.
    Refused(fn(String) -> Error, Cause),
}

/// What went wrong, and the driver's own error if there was one.
#[derive(Clone, Debug)]
pub(super) struct Cause {
    text: String,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Cause {
    pub(super) fn new(
        text: String,
        source: impl std::error::Error + Send + Sync + 'static,
    ) -> Self {
        Self { text, source: Some(Arc::new(source)) }
    }

    /// The error of this `kind`, in the database `name`.
    pub(super) fn into_error(self, kind: fn(String) -> Error, name: &str) -> Error {
        let error = kind(format!("{}: {}", name.escape_debug(), self.text));
        match self.source {
            Some(source) => error.with_shared_source(source),
            None => error,
        }
    }
}

impl<T: Into<String>> From<T> for Cause {
    fn from(text: T) -> Self {
        Self { text: text.into(), source: None }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
