//! The stream to a Redis server. The client library's own stream can't be made to trust a self-signed
//! certificate.

use std::io;
use std::sync::Arc;

use logkeel_core::Result;
use redis::{ConnectionAddr, IntoConnectionInfo, RedisConnectionInfo, RedisResult};
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use url::Url;

use crate::database::options::{Options, valid};
use crate::database::tls::Trust;

pub(super) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

pub(super) struct Transport {
    host: String,
    port: u16,
    tls: Option<TlsConnector>,
    /// The user, the password and the database.
    pub(super) login: RedisConnectionInfo,
}

impl Transport {
    /// Consumes the TLS options from `options`.
    pub(super) fn new(mut url: Url, options: &mut Options) -> Result<Self> {
        let (is_secure, mode) = (url.scheme() == "rediss", options.take("sslmode"));
        valid(
            mode.as_ref().is_none_or(|mode| mode == "no-verify").then_some(()),
            "sslmode can only be no-verify",
        )?;
        let trust = Trust::of(options, mode.as_deref())?;
        valid(
            (is_secure || matches!(trust, Trust::System)).then_some(()),
            "sslrootcert and sslmode need rediss://",
        )?;
        let tls = is_secure.then(|| trust.into_config()).transpose()?;

        // The client library is built without TLS, and would refuse the `rediss` scheme.
        let info = url.set_scheme("redis").ok().and_then(|()| url.into_connection_info().ok());
        let transport = info.and_then(|info| match info.addr() {
            ConnectionAddr::Tcp(host, port) => Some(Self {
                host: host.clone(),
                port: *port,
                tls: tls.map(|config| Arc::new(config).into()),
                login: info.redis_settings().clone(),
            }),
            _ => None,
        });
        valid(transport, "name a host, and a database by its number, as in redis://localhost/0")
    }

    pub(super) async fn connect(&self) -> RedisResult<Box<dyn Stream>> {
        let socket = TcpStream::connect((&*self.host, self.port)).await?;
        socket.set_nodelay(true)?;
        let Some(tls) = &self.tls else { return Ok(Box::new(socket)) };
        let name = ServerName::try_from(self.host.clone()).map_err(io::Error::other)?;
        Ok(Box::new(tls.connect(name, socket).await?))
    }
}
