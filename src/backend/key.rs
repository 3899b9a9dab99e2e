//! Names of objects.

use alloc::sync::Arc;
use core::fmt;

/// The folder that holds a folder for each namespace.
pub(crate) const NAMESPACES: &str = "namespaces";

/// The name of an object or a folder: a relative path that is safe on every file system.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(Arc<str>);

impl Key {
    /// Takes `/`-separated names of `a-z 0-9 _ - ~ .`, none starting with a dot or empty. Names that
    /// start with a dot are left for a backend's own use.
    pub fn new(path: &str) -> Option<Self> {
        let is_allowed =
            |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-' | b'~' | b'.');
        let is_name = |name: &str| {
            name.bytes().all(is_allowed) && name.bytes().next().is_some_and(|first| first != b'.')
        };
        path.split('/').all(is_name).then(|| Self(path.into()))
    }

    /// The path.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The rest of the path, if it lies inside `folder`.
    pub fn inside(&self, folder: &Self) -> Option<&str> {
        self.0.strip_prefix(folder.as_str())?.strip_prefix('/')
    }

    /// The name directly in `folder` that this key is or lies in.
    pub fn name_in(&self, folder: &Self) -> Option<&str> {
        self.inside(folder)?.split('/').next()
    }

    /// The folder of the namespace that this key is or lies in, such as `namespaces/ana`.
    pub fn namespace(&self) -> Option<&str> {
        let name = self.0.strip_prefix(NAMESPACES)?.strip_prefix('/')?.split('/').next()?;
        Some(&self.0[..NAMESPACES.len() + 1 + name.len()])
    }

    /// The key `inner` in this folder.
    pub(crate) fn join(&self, inner: &Self) -> Self {
        Self([self.as_str(), "/", inner.as_str()].concat().into())
    }

    /// The key of an object in this folder. `name` is not checked, since a list makes two keys for each session.
    pub(crate) fn child(&self, name: &'static str) -> Self {
        Self([self.as_str(), "/", name].concat().into())
    }

    /// The rest of the path as a key, if it lies inside `folder`.
    pub(crate) fn relative_to(&self, folder: &Self) -> Option<Self> {
        self.inside(folder).map(|rest| Self(rest.into()))
    }

    /// Whether this is `other`, or lies inside it.
    pub fn is_within(&self, other: &Self) -> bool {
        self == other || self.inside(other).is_some()
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_cannot_leave_the_root() {
        for path in ["", "/a", "a/", "a//b", "..", "a/../b", ".locks", "a\\b", "c:", "A", "a\0"] {
            assert_eq!(Key::new(path), None, "{path}");
        }
        assert!(Key::new("sessions/con~0f/events.jsonl").is_some());
    }
}
