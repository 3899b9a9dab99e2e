//! How to reach a PostgreSQL server, from its URL.

use std::net::IpAddr;
use std::sync::Arc;

use logkeel_core::Result;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::database::options::valid;
use crate::database::server::Address;
use crate::database::tls::Trust;
use crate::waiting::Timeout;

/// What every connection to the store needs to know.
pub(super) struct Settings {
    pub(super) server: Config,
    pub(super) tls: MakeRustlsConnect,
    pub(super) prefix: String,
    pub(super) timeout: Arc<Timeout>,
    /// The schema that the store is in, instead of any on the search path.
    pub(super) schema: Option<String>,
    /// Whether the URL chooses a schema. It may do that by putting one first on the search path.
    pub(super) has_chosen_schema: bool,
    /// Whether the user has declared that the server's commits are durable, whatever its `fsync` setting
    /// says.
    pub(super) is_said_to_sync: bool,
}

pub(super) fn parse(Address { url, options, .. }: &mut Address) -> Result<Settings> {
    let (mode, durable, schema) =
        (options.take("sslmode"), options.take("durable"), options.take("schema"));
    let trust = Trust::of(options, mode.as_deref())?;
    valid(
        durable.as_ref().is_none_or(|durable| durable == "true").then_some(()),
        "durable can only be true",
    )?;
    let is_name = |name: &String| !name.is_empty() && !name.contains('\0');
    valid(schema.as_ref().is_none_or(is_name).then_some(()), "schema must be a name")?;
    // Check each option here, since the parser's own error would quote text that may be part of a password.
    let is_known = |pair: &str| format!("postgres://?{pair}").parse::<Config>().is_ok();
    options.check_rest(is_known, "is unknown, or has a wrong value")?;
    let parsed = format!("{url}?{}", options.rest()).parse::<Config>();
    let mut server = valid(parsed.ok(), "the user, the password or the database is not UTF-8")?;
    if server.get_application_name().is_none() {
        server.application_name("logkeel");
    }

    let is_local = server.get_hosts().iter().all(is_local)
        && server.get_hostaddrs().iter().all(IpAddr::is_loopback);
    let mode = match mode.as_deref() {
        None if is_local && matches!(trust, Trust::System) => Some(SslMode::Disable),
        Some("disable") => Some(SslMode::Disable),
        Some("prefer") => Some(SslMode::Prefer),
        None | Some("require" | "verify-ca" | "verify-full" | "no-verify") => {
            Some(SslMode::Require)
        }
        Some(_) => None,
    };
    server.ssl_mode(valid(
        mode,
        "sslmode must be disable, prefer, require, verify-full or no-verify",
    )?);
    // Without TLS, skip loading the system's certificate authorities, which takes milliseconds.
    let trust = if mode == Some(SslMode::Disable) { Trust::Only(Vec::new()) } else { trust };
    Ok(Settings {
        has_chosen_schema: schema.is_some()
            || server.get_options().is_some_and(|options| options.contains("search_path")),
        server,
        tls: MakeRustlsConnect::new(trust.into_config()?),
        prefix: options.prefix.clone(),
        timeout: options.timeout.clone(),
        schema,
        is_said_to_sync: durable.is_some(),
    })
}

fn is_local(host: &Host) -> bool {
    match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
        }
        #[cfg(unix)]
        Host::Unix(_) => true,
    }
}
