//! What the Redis and PostgreSQL backends share: their URLs, and the form of a request.

use logkeel_core::backend::Span;
use logkeel_core::{Error, Result};
use url::{Position, Url};

use super::change::Action;
use super::numbers::signed;
use super::options::{Options, valid};

/// A server's URL, taken apart.
pub(super) struct Address {
    /// Without its query. It may hold a password.
    pub(super) url: Url,
    pub(super) options: Options,
    /// What errors call the server.
    pub(super) name: String,
}

impl Address {
    pub(super) fn parse(text: &str) -> Result<Self> {
        const ESCAPING: &str = "write / ? # & and @ in a password as %2F %3F %23 %26 and %40";
        let mut url = Url::parse(text).map_err(|error| {
            Error::invalid_argument(format!(
                "the store's URL is not valid ({error}); name one host, or with none, pass host and user as options; {ESCAPING}"
            ))
        })?;
        // If this check fails, part of the password may have been parsed as the host or the path, which error
        // messages show.
        let is_clear = url.has_authority()
            && url.fragment().is_none()
            && !url[Position::BeforePath..].contains('@');
        valid(is_clear.then_some(()), &format!("follow the scheme with //, and {ESCAPING}"))?;
        let options = Options::parse(url.query().unwrap_or_default())?;
        url.set_query(None);
        let name = format!("{}://{}", url.scheme(), &url[Position::BeforeHost..]);
        Ok(Self { url, options, name })
    }
}

/// A span as a start and an end, or as -1 and a count of last bytes.
pub(super) fn bounds(span: &Span) -> (i64, i64) {
    match span {
        Span::Range(range) => (signed(range.start), signed(range.end)),
        Span::Last(count) => (-1, signed(*count)),
    }
}

impl<'a> Action<'a> {
    /// Its name, the object that it renames, the bytes that it keeps, and those that it adds.
    pub(super) fn columns(self) -> (&'static str, &'a str, i64, &'a [u8]) {
        match self {
            Self::Extend { keep, bytes } => ("extend", "", keep, bytes),
            Self::Replace { bytes } => ("replace", "", 0, bytes),
            Self::Rename { from } => ("rename", from, 0, &[]),
            Self::Remove => ("remove", "", 0, &[]),
        }
    }
}

/// Says why a server can't keep the promise of a strict commit.
pub(super) fn not_durable(lack: &str) -> super::Fault {
    let advice = "change that, or choose relaxed durability";
    super::Fault::Refused(
        Error::unavailable,
        format!("strict durability needs {lack}; {advice}").into(),
    )
}
