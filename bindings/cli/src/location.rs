//! The store that the command works on.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ValueEnum;
use logkeel::op::Open;
use logkeel::{Error, Store};

use crate::failure::{Failure, Result};

#[derive(clap::Args)]
pub(crate) struct Location {
    /// The store's folder, or its sqlite://, redis:// or postgres:// URL
    #[arg(
        long,
        global = true,
        value_name = "DIR|URL",
        env = "LOGKEEL_STORE",
        hide_env_values = true,
        default_value = ".logkeel"
    )]
    store: PathBuf,

    /// Work in this namespace of the store, which its first write creates
    #[arg(long, global = true, value_name = "NAME")]
    namespace: Option<String>,

    /// What an acknowledged write survives
    #[arg(long, global = true, value_enum, default_value_t)]
    durability: Durability,

    /// How long to wait for another writer [default: 10]
    #[arg(long, global = true, value_name = "SECONDS", env = "LOGKEEL_TIMEOUT", value_parser = seconds)]
    timeout: Option<Duration>,
}

pub(crate) fn seconds(text: &str) -> std::result::Result<Duration, &'static str> {
    let timeout = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    timeout.filter(|timeout| !timeout.is_zero()).ok_or("write a number of seconds above 0")
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Durability {
    /// A power cut
    #[default]
    Strict,
    /// A killed process
    Relaxed,
}

impl Location {
    pub(crate) fn open(&self) -> Result<Store> {
        self.enter(self.root().wait()?)
    }

    pub(crate) fn open_read_only(&self) -> Result<Store> {
        self.enter(self.root().read_only().wait()?)
    }

    /// Whether the store at `place`, or its `namespace`, is plainly this one.
    pub(crate) fn is(&self, place: &Path, namespace: Option<&str>) -> bool {
        let resolved = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
        resolved(&self.store) == resolved(place) && self.namespace.as_deref() == namespace
    }

    fn enter(&self, root: Store) -> Result<Store> {
        Ok(if let Some(name) = &self.namespace { root.namespace(name)? } else { root })
    }

    fn root(&self) -> Open {
        self.with_options(&self.store)
    }

    /// Opens the store at `place` with this one's durability and timeout.
    pub(crate) fn with_options(&self, place: &Path) -> Open {
        self.timeout.into_iter().fold(logkeel::open(place), Open::timeout).durability(
            match self.durability {
                Durability::Strict => logkeel::Durability::Strict,
                Durability::Relaxed => logkeel::Durability::Relaxed,
            },
        )
    }

    /// Opens it with `options`, unless nothing was ever stored there.
    pub(crate) fn existing(&self, options: fn(Open) -> Open) -> Result<Store> {
        let missing = || Failure::Refused(format!("there is no store in {self}"));
        let root = options(self.root().existing()).wait().map_err(|error| match error {
            Error::NotFound { .. } => missing(),
            error => error.into(),
        })?;
        let store = self.enter(root.clone())?;
        // Listing every namespace costs more, so that is left for one which has no session.
        if let Some(name) = &self.namespace
            && store.list().limit(1).wait()?.items.is_empty()
            && !root.namespaces().wait()?.contains(name)
        {
            return Err(missing());
        }
        Ok(store)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = &self.namespace {
            write!(f, "the namespace {name:?} of ")?;
        }
        f.write_str(&without_password(&self.store.to_string_lossy()))
    }
}

/// `text` with no part of a URL that a password could be in.
pub(crate) fn without_password(text: &str) -> String {
    let Some((scheme, rest)) = text.split_once(":/").filter(|(scheme, _)| scheme.len() > 1) else {
        return text.into();
    };
    let query = rest.find('?').unwrap_or(rest.len());
    match rest.rfind('@') {
        Some(at) => format!("{scheme}://…@{}", rest.get(at + 1..query).unwrap_or("…")),
        None => format!("{scheme}:/{}", &rest[..query]),
    }
}

/// `message`, with that done to each of the command's arguments in it. A URL may be passed by
/// mistake as a file, an ID or an unknown option, whose errors repeat it.
pub(crate) fn without_passwords(mut message: String) -> String {
    for argument in std::env::args_os().skip(1) {
        let argument = argument.to_string_lossy();
        let value = argument.strip_prefix("--").and_then(|option| option.split_once('='));
        let value = value.map_or(&*argument, |(_, value)| value);
        if value.contains(":/") {
            message = message.replace(value, &without_password(value));
        }
    }
    message
}
