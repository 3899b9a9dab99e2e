//! Why a command stopped.

use std::io;
use std::path::{Path, PathBuf};

pub(crate) type Result<T = ()> = std::result::Result<T, Failure>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("{0} [{code}]{hint}", code = .0.code(), hint = if .0.code() == "Timeout" { " (--timeout)" } else { "" })]
    Store(#[from] logkeel::Error),
    #[error("{path}: {0} [{code}]", code = .0.code(), path = .1.display())]
    InFile(logkeel::Error, PathBuf),
    #[error("can't read {path}: {0}", path = .1.display())]
    Input(io::Error, PathBuf),
    #[error("can't write the output: {0}")]
    Output(io::Error),
    #[error("{0}")]
    Refused(String),
    #[error("the output was closed")]
    OutputClosed,
    #[error("the output was closed, so the input after seq {0} was not appended")]
    AppendCutShort(u64),
}

impl Failure {
    pub(crate) fn no_session(id: &str, store: &impl std::fmt::Display) -> Self {
        Self::Refused(format!("session {id}: not found in {store}"))
    }

    pub(crate) fn input(path: &Path) -> impl Fn(io::Error) -> Self {
        |error| Self::Input(error, path.into())
    }

    pub(crate) fn in_file(path: &Path) -> impl Fn(logkeel::Error) -> Self {
        |error| Self::InFile(error, path.into())
    }

    /// Also names the option that would get past it.
    pub(crate) fn in_import(path: &Path) -> impl Fn(logkeel::Error) -> Self {
        |error| {
            let hint = match error.code() {
                "Diverged" | "AlreadyExists" => " (--replace)",
                "Damaged" => " (--skip-bad-lines)",
                "InvalidEvent" | "LimitExceeded" if error.line().is_some() => " (--skip-bad-lines)",
                _ => "",
            };
            Self::Refused(format!("{}{hint}", Self::InFile(error, path.into())))
        }
    }

    pub(crate) fn output(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::BrokenPipe {
            Self::OutputClosed
        } else {
            Self::Output(error)
        }
    }
}
