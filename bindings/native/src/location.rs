//! Telling a folder from a URL, and making the backend for either.

use std::path::Path;
use std::sync::Arc;

use logkeel_core::backend::Backend;
use logkeel_core::{Error, Result};

use crate::Files;

/// The backend that [`open`](crate::open) uses for `location`. It connects on first use.
pub fn backend_at(location: impl AsRef<Path>) -> Result<Arc<dyn Backend>> {
    let location = location.as_ref();
    let url = location.to_string_lossy();
    let Some(scheme) = scheme_of(&url) else { return Ok(Arc::new(Files::new(location))) };
    let lacking = |feature| {
        Error::invalid_argument(format!("this URL needs logkeel built with its {feature} feature"))
    };
    match &*scheme.to_ascii_lowercase() {
        #[cfg(feature = "sqlite")]
        "sqlite" => crate::database::sqlite::backend(&url),
        #[cfg(feature = "redis")]
        "redis" | "rediss" => crate::database::redis::backend(&url),
        #[cfg(feature = "postgres")]
        "postgres" | "postgresql" => crate::database::postgres::backend(&url),
        scheme => Err(match scheme {
            "sqlite" => lacking("sqlite"),
            "redis" | "rediss" => lacking("redis"),
            "postgres" | "postgresql" => lacking("postgres"),
            _ => Error::invalid_argument(
                "a store's URL starts with sqlite://, redis://, rediss:// or postgres://; start a folder that looks like one with ./",
            ),
        }),
    }
}

/// Whatever looks like a URL counts as one, even mistyped, or a password could become the name of a folder.
fn scheme_of(location: &str) -> Option<&str> {
    let is_path = location.starts_with(['/', '\\', '.']) || location.get(1..2) == Some(":");
    let has_login = location.contains("password=")
        || location.split_once(':').is_some_and(|(_, rest)| rest.contains('@'));
    let Some((scheme, rest)) = location.split_once(':').filter(|_| !is_path) else {
        return (has_login && !is_path).then_some("");
    };
    let is_known = ["sqlite", "redis", "rediss", "postgres", "postgresql"]
        .iter()
        .any(|known| known.eq_ignore_ascii_case(scheme));
    (has_login || location.contains("://") || (is_known && !rest.is_empty())).then_some(scheme)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_are_told_from_folders() {
        for folder in ["store", "C://store", r"C:\store", "./redis://x", "a:b", "redis:", "/a:b@c"]
        {
            assert_eq!(scheme_of(folder), None, "{folder}");
        }
        for url in [
            "sqlite:a.db",
            "Redis://h",
            "postgres:/u:secret@h",
            "jdbc:postgresql://h",
            "user:secret@h/db",
            "host=h password=secret",
        ] {
            assert!(scheme_of(url).is_some(), "{url}");
        }
        let error = backend_at("postgress://user:secret@host/db").err().unwrap();
        assert!(error.code() == "InvalidArgument" && !error.to_string().contains("secret"));
    }
}
