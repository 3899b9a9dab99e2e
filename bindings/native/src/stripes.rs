//! Which locks a commit needs, where all sessions share a fixed number of them.

use std::collections::BTreeSet;

use logkeel_core::backend::{Commit, Key, Write};

/// How deep the folder of a session or an agent lies: `sessions/a`, or `namespaces/x/sessions/a`.
const FOLDER_DEPTH: usize = 2;
const FOLDER_DEPTH_IN_NAMESPACE: usize = 4;

fn folder_depth(key: &Key) -> usize {
    if key.namespace().is_some() { FOLDER_DEPTH_IN_NAMESPACE } else { FOLDER_DEPTH }
}

/// The folder of the session or agent that `key` lies in, if it does. Its objects share a lock.
pub(crate) fn lock_folder(key: &Key) -> Option<&str> {
    let (end, _) = key.as_str().match_indices('/').nth(folder_depth(key) - 1)?;
    Some(&key.as_str()[..end])
}

/// The lock of `key`, among `count`. It must be the same in every process and version.
pub(crate) fn of_key(key: &Key, count: u32) -> u32 {
    crc32fast::hash(lock_folder(key).unwrap_or(key.as_str()).as_bytes()) % count
}

/// The locks of all that `commit` checks or writes. They are in order, so that two commits can't deadlock.
pub(crate) fn of_commit(commit: &Commit, count: u32) -> BTreeSet<u32> {
    // A whole namespace may hold sessions of every lock.
    if keys_of(commit).any(|key| key.namespace() == Some(key.as_str())) {
        return (0..count).collect();
    }
    keys_of(commit).map(|key| of_key(key, count)).collect()
}

pub(crate) fn keys_of(commit: &Commit) -> impl Iterator<Item = &Key> {
    commit.checks.iter().map(|(key, _)| key).chain(commit.writes.iter().map(Write::key))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn locks_are_per_session_and_a_namespace_needs_them_all() {
        let locks = |path: &str| {
            let commit = Commit::new(Vec::new(), vec![Write::Remove(Key::new(path).unwrap())]);
            Vec::from_iter(of_commit(&commit, 64))
        };
        for session in ["sessions/a", "namespaces/x/sessions/a", "namespaces/x/sessions/b"] {
            let own = [crc32fast::hash(session.as_bytes()) % 64];
            assert_eq!(locks(session), own);
            assert_eq!(locks(&format!("{session}/documents/d.json")), own);
        }
        assert_eq!(locks("namespaces/x").len(), 64);
    }
}
