//! The query of a store's URL.

use std::sync::Arc;
use std::time::Duration;

use logkeel_core::{Error, Result, limits};
use percent_encoding::percent_decode_str;

use crate::waiting::Timeout;

const LONGEST_PREFIX: usize = 40;
const LONGEST_TIMEOUT: Duration = Duration::from_hours(24);
const MOST_CONNECTIONS: usize = 1000;

/// The options in a URL's query. Errors never quote a value, or anything after a `password` option, since
/// that text may be the rest of a password that was not escaped.
pub(super) struct Options {
    /// Starts the name of every table or key. It is safe to put in a statement.
    pub(super) prefix: String,
    pub(super) timeout: Arc<Timeout>,
    pub(super) connections: usize,
    /// The `name=value` pairs that have not been taken yet, as they were written.
    rest: Vec<String>,
}

impl Options {
    pub(super) fn parse(query: &str) -> Result<Self> {
        let rest = query.split('&').filter(|pair| !pair.is_empty()).map(String::from).collect();
        let mut options = Self {
            prefix: "logkeel".into(),
            timeout: Arc::new(Timeout::new(limits::TIMEOUT)),
            connections: 8,
            rest,
        };
        if let Some(prefix) = options.take("prefix") {
            let is_allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_');
            let is_name = prefix.starts_with(|first: char| first.is_ascii_lowercase())
                && prefix.len() <= LONGEST_PREFIX
                && prefix.bytes().all(is_allowed);
            options.prefix = valid(
                is_name.then_some(prefix),
                "prefix must be 1 to 40 of a-z 0-9 _, and start with a letter",
            )?;
        }
        if let Some(seconds) = options.take("timeout") {
            let timeout =
                seconds.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
            let timeout =
                timeout.filter(|timeout| !timeout.is_zero() && *timeout <= LONGEST_TIMEOUT);
            options
                .timeout
                .set(valid(timeout, "timeout must be seconds, above 0 and at most a day")?);
        }
        if let Some(count) = options.take("connections") {
            let count = count.parse().ok().filter(|count| (1..=MOST_CONNECTIONS).contains(count));
            options.connections = valid(count, "connections must be 1 to 1000")?;
        }
        Ok(options)
    }

    /// Removes an option, and gives its last value.
    pub(super) fn take(&mut self, name: &str) -> Option<String> {
        let value = |pair: &str| Some(pair.strip_prefix(name)?.strip_prefix('=')?.to_owned());
        let last = self.rest.extract_if(.., |pair| value(pair).is_some()).last()?;
        Some(percent_decode_str(&value(&last)?).decode_utf8_lossy().into())
    }

    /// Fails at the first pair that nothing has taken and that is not `accepted`, with `advice`.
    pub(super) fn check_rest(&self, accepted: impl Fn(&str) -> bool, advice: &str) -> Result<()> {
        let Some(at) = self.rest.iter().position(|pair| !accepted(pair)) else { return Ok(()) };
        let option = if self.rest[..at].iter().any(|pair| pair.starts_with("password=")) {
            "an option after the password".into()
        } else {
            format!("the option {:?}", self.rest[at].split('=').next().unwrap_or_default())
        };
        valid(None, &format!("{option} {advice}"))
    }

    /// The query that is left.
    #[cfg(feature = "postgres")]
    pub(super) fn rest(&self) -> String {
        self.rest.join("&")
    }
}

/// Fails with `rule` if there is no value.
pub(super) fn valid<T>(value: Option<T>, rule: &str) -> Result<T> {
    value.ok_or_else(|| Error::invalid_argument(format!("in the store's URL, {rule}")))
}
