//! PostgreSQL: each commit is one call of a function, and each read or group of appends one statement.

mod config;
mod link;
mod listen;
mod wire;

use std::convert::Infallible;
use std::sync::Arc;

use logkeel_core::backend::Backend;
use logkeel_core::{Error, Result};
use tokio_postgres::error::Severity;

use self::config::Settings;
use self::link::Link;
use super::Database;
use super::engine::Engine;
use super::fault::{Answer, Cause, Fault};
use super::listeners::Listeners;
use super::server::Address;

pub(crate) fn backend(url: &str) -> Result<Arc<dyn Backend>> {
    let mut address = Address::parse(url)?;
    let settings = Arc::new(config::parse(&mut address)?);
    Ok(Database::shared(Postgres(settings), address.name, &address.options))
}

struct Postgres(Arc<Settings>);

impl Engine for Postgres {
    type Connection = Link;

    const GROUPS_APPENDS: bool = true;

    async fn connect(&self) -> Answer<Link> {
        Link::open(self.0.clone()).await
    }

    async fn listen(&self, listeners: &Listeners) -> Answer<Infallible> {
        listen::listen(&self.0, listeners).await
    }
}

impl From<tokio_postgres::Error> for Fault {
    fn from(error: tokio_postgres::Error) -> Self {
        let Some(refusal) = error.as_db_error() else {
            return Self::Dropped(Cause::new(describe(&error), error));
        };
        let (code, is_fatal) =
            (refusal.code().clone(), refusal.parsed_severity() != Some(Severity::Error));
        let (code, cause) = (code.code(), Cause::new(refusal.message().to_owned(), error));
        match code {
            // A deadlock, or a timeout while waiting for a lock.
            "40P01" | "55P03" => Self::Busy(cause),
            // A standby. After a failover, the same address may lead to the new primary.
            "25006" => Self::Unreached(cause),
            // A wrong user, password or database, or too few rights.
            "28000" | "28P01" | "3D000" | "42501" => Self::Refused(Error::unavailable, cause),
            // A fatal error ends the server's session, which may happen after the commit was applied.
            _ if is_fatal => Self::Dropped(cause),
            "53100" => Self::Refused(Error::storage_full, cause),
            _ => Self::Refused(Error::io, cause),
        }
    }
}

fn describe(error: &tokio_postgres::Error) -> String {
    match std::error::Error::source(error) {
        Some(cause) => format!("{error}: {cause}"),
        None => error.to_string(),
    }
}
