//! What a backend may lack.

/// A group of operations that a backend offers with all of their guarantees, or refuses with
/// `Unsupported`. Memory, files and IndexedDB have them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Capability {
    /// Appending, reading, replacing, trimming, importing and deleting.
    Events,
    /// Session info.
    Info,
    /// Documents, and updates of several parts of a session at once.
    Documents,
    /// The session list, with its filters.
    Listing,
    /// Removing expired sessions.
    Expiry,
    /// Actors' facts.
    Facts,
    /// Actors' relationships.
    Relationships,
    /// Erasing an actor, which takes one commit across many sessions.
    Erasure,
}

impl Capability {
    /// Every capability.
    pub const ALL: &[Self] = &[
        Self::Events,
        Self::Info,
        Self::Documents,
        Self::Listing,
        Self::Expiry,
        Self::Facts,
        Self::Relationships,
        Self::Erasure,
    ];

    /// Its name, which is the same in JavaScript.
    pub fn name(self) -> &'static str {
        match self {
            Self::Events => "events",
            Self::Info => "info",
            Self::Documents => "documents",
            Self::Listing => "listing",
            Self::Expiry => "expiry",
            Self::Facts => "facts",
            Self::Relationships => "relationships",
            Self::Erasure => "erasure",
        }
    }
}
