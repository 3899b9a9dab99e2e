//! What a backend may lack.

/// A group of operations that a backend offers with all of their guarantees, or refuses with
/// `Unsupported`. Memory, files and IndexedDB have them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Capability {
    /// Appending, reading, changing history, importing and deleting.
    Events,
    /// Session info.
    Info,
    /// Documents and attachments, and updates of several parts of a session at once.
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
    /// Drafts, which need locks. A web page has locks only in a secure context.
    Drafts,
    /// Following a log, a draft or the list, which needs hints.
    Following,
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
        Self::Drafts,
        Self::Following,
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
            Self::Drafts => "drafts",
            Self::Following => "following",
        }
    }
}
