//! Which servers' certificates to trust, from the options of a URL.

use std::sync::Arc;

use logkeel_core::{Error, Result};
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};

use super::options::{Options, valid};

#[derive(Debug)]
pub(super) enum Trust {
    /// Certificates that one of the system's authorities has signed.
    System,
    /// These certificates themselves, and those that one of them has signed.
    Only(Vec<CertificateDer<'static>>),
    /// Any certificate, which keeps out an eavesdropper and not an impostor.
    Any,
}

impl Trust {
    /// Consumes the option `sslrootcert`. The argument `sslmode` is the value of the URL's `sslmode` option.
    pub(super) fn of(options: &mut Options, sslmode: Option<&str>) -> Result<Self> {
        let path = options.take("sslrootcert").filter(|path| path != "system");
        if sslmode == Some("no-verify") {
            return valid(
                path.is_none().then_some(Self::Any),
                "sslmode=no-verify takes no sslrootcert",
            );
        }
        let Some(path) = path else { return Ok(Self::System) };
        let pem = std::fs::read(path).map_err(|error| {
            Error::invalid_argument(format!("can't read the file that sslrootcert names: {error}"))
        })?;
        let listed: Vec<_> = CertificateDer::pem_slice_iter(&pem).flatten().collect();
        valid(
            (!listed.is_empty()).then_some(Self::Only(listed)),
            "sslrootcert must name a file of PEM certificates",
        )
    }

    pub(super) fn into_config(self) -> Result<ClientConfig> {
        let (provider, mut roots) =
            (Arc::new(crypto::aws_lc_rs::default_provider()), RootCertStore::empty());
        roots.add_parsable_certificates(match &self {
            Self::System => rustls_native_certs::load_native_certs().certs,
            Self::Only(listed) => listed.clone(),
            Self::Any => Vec::new(),
        });
        // Building fails only if there is no authority.
        let authorities =
            WebPkiServerVerifier::builder_with_provider(roots.into(), provider.clone())
                .build()
                .ok();
        let verifier = Verifier {
            trust: self,
            authorities,
            algorithms: provider.signature_verification_algorithms,
        };
        let config =
            ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let config = config
            .map_err(Error::io)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        Ok(config.with_no_client_auth())
    }
}

/// The standard verifier refuses most self-signed certificates even if they are listed, since OpenSSL
/// marks them as authorities. This one takes a certificate that is listed itself. In every case the
/// server must still prove that it has the certificate's key.
#[derive(Debug)]
struct Verifier {
    trust: Trust,
    authorities: Option<Arc<WebPkiServerVerifier>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        match (&self.trust, &self.authorities) {
            (Trust::Any, _) => Ok(ServerCertVerified::assertion()),
            (Trust::Only(listed), _) if listed.iter().any(|one| one == certificate) => {
                Ok(ServerCertVerified::assertion())
            }
            (_, Some(authorities)) => {
                authorities.verify_server_cert(certificate, intermediates, name, ocsp, now)
            }
            (_, None) => Err(CertificateError::UnknownIssuer.into()),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
