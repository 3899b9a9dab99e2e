//! The arguments of `sync` and `serve`.

use std::net::SocketAddr;
use std::path::PathBuf;

use axum::http::{HeaderValue, Uri};

#[derive(Debug, clap::Args)]
pub(crate) struct Sync {
    /// The hub: a folder, a database's URL, or the http(s) URL of `logkeel serve` or a syncHandler
    #[arg(value_name = "DIR|URL")]
    pub(crate) hub: PathBuf,

    /// Sent to an http(s) hub as a bearer token
    #[arg(long, env = "LOGKEEL_TOKEN", hide_env_values = true)]
    pub(crate) token: Option<String>,

    /// Sync with this namespace of a hub that is a folder or a database
    #[arg(long, value_name = "NAME")]
    pub(crate) hub_namespace: Option<String>,

    /// Sync only this session; repeat it for several
    #[arg(long = "id", value_name = "ID")]
    pub(crate) ids: Vec<String>,

    /// Of the sessions that this store lacks, take only those among the hub's N most recently active
    #[arg(long, value_name = "N", conflicts_with = "ids")]
    pub(crate) newest: Option<u64>,

    /// Sync the env of spawn configs too, which is otherwise left out
    #[arg(long)]
    pub(crate) secrets: bool,

    /// Only say what would be done
    #[arg(long)]
    pub(crate) dry_run: bool,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Serve {
    /// The address to listen on. It has no TLS, so put a proxy before any but a loopback address
    #[arg(long, value_name = "ADDRESS:PORT", default_value = "127.0.0.1:8080")]
    pub(crate) listen: SocketAddr,

    /// The secret that each request must have as its bearer token
    #[arg(long, env = "LOGKEEL_TOKEN", hide_env_values = true, value_parser = token)]
    pub(crate) token: String,

    /// Answer pages of this origin, such as `https://app.example`; repeat it for several
    #[arg(long = "origin", value_name = "ORIGIN", value_parser = origin)]
    pub(crate) origins: Vec<HeaderValue>,

    /// The account that it states. A device syncs only with the first that it meets [default: the namespace's]
    #[arg(long, value_name = "NAME")]
    pub(crate) account: Option<String>,

    /// Let the env of spawn configs travel, for devices that ask for that
    #[arg(long)]
    pub(crate) secrets: bool,
}

fn token(text: &str) -> Result<String, &'static str> {
    if text.is_empty() { Err("a token can't be empty") } else { Ok(text.into()) }
}

/// The origin as a browser writes it.
fn origin(text: &str) -> Result<HeaderValue, &'static str> {
    let uri = text.parse::<Uri>().ok().filter(|uri| uri.path() == "/" && uri.query().is_none());
    let written = uri
        .and_then(|uri| Some(format!("{}://{}", uri.scheme()?, uri.authority()?).to_lowercase()));
    written
        .and_then(|written| written.parse().ok())
        .ok_or("write a scheme and a host, with any port")
}
