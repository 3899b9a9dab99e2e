//! How to reach a PostgreSQL server, from its URL.

use std::net::IpAddr;
use std::sync::Arc;

use logkeel_core::{Error, Result};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::database::options::valid;
use crate::database::server::{Address, root_certificates};

pub(super) fn parse(address: &mut Address) -> Result<(Config, MakeRustlsConnect)> {
    let Address { url, options, .. } = address;
    let (mode, root_cert) = (options.take("sslmode"), root_certificates(options)?);
    let parsed = format!("{url}?{}", options.rest()).parse::<Config>();
    // Its error would repeat an unknown option, which may be the rest of a password.
    let mut config = valid(parsed.ok(), "an option is unknown, or has a wrong value")?;
    if config.get_application_name().is_none() {
        config.application_name("logkeel");
    }

    let is_local = config.get_hosts().iter().all(is_local)
        && config.get_hostaddrs().iter().all(IpAddr::is_loopback);
    let mode = match mode.as_deref() {
        None if is_local && root_cert.is_none() => Some(SslMode::Disable),
        Some("disable") => Some(SslMode::Disable),
        Some("prefer") => Some(SslMode::Prefer),
        None | Some("require" | "verify-ca" | "verify-full") => Some(SslMode::Require),
        Some(_) => None,
    };
    config.ssl_mode(valid(mode, "sslmode must be disable, prefer, require or verify-full")?);

    let mut roots = RootCertStore::empty();
    if let Some(pem) = root_cert {
        let (added, _) =
            roots.add_parsable_certificates(CertificateDer::pem_slice_iter(&pem).flatten());
        valid((added > 0).then_some(()), "sslrootcert must name a file of PEM certificates")?;
    } else if mode != Some(SslMode::Disable) {
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    }
    let tls = ClientConfig::builder_with_provider(Arc::new(
        rustls::crypto::aws_lc_rs::default_provider(),
    ));
    let tls = tls.with_safe_default_protocol_versions().map_err(Error::io)?;
    Ok((config, MakeRustlsConnect::new(tls.with_root_certificates(roots).with_no_client_auth())))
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
