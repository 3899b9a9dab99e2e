//! The messages of the protocol. `docs/sync.md` describes them.

use alloc::string::{String, ToString};
use alloc::{format, vec::Vec};
use core::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::parcel::{Order, Parcel, Part};
use super::sketch::{Difference, Sketch};
use super::summary::{Head, Item, Outline};
use super::unit::Unit;
use crate::store::schema::Erasure;
use crate::store::schema::sync_state::{Edition, ValueKey};
use crate::{Cursor, Error, json};

/// Some calls of one kind.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Request {
    /// The account that the device is bound to. One that is not bound yet can only say `Hello` or `Watch`.
    pub(super) account: Option<u64>,
    /// The digest of the device's erasure markers.
    pub(super) erasures: u64,
    pub(super) has_secrets: bool,
    pub(super) is_dry_run: bool,
    pub(super) kind: Kind,
    /// Each is encoded on its own.
    pub(super) calls: Vec<ByteBuf>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Response {
    pub(super) account: u64,
    pub(super) outcome: Outcome,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Outcome {
    /// A `Result<Reply, Refusal>` for each of the first calls, as many as fit, and at least one.
    Replies(Vec<ByteBuf>),
    /// The hub's erasure markers, which differ from the device's. It has answered nothing else.
    Erasures(Vec<Erasure>),
}

/// An error, as the hub tells a device of it.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Refusal {
    code: String,
    cause: String,
}

impl Refusal {
    /// Whether the error is the hub's own trouble. Its cause may then name the hub's paths or hosts.
    pub(super) fn is_internal(error: &Error) -> bool {
        let internal = [
            "Io",
            "Unavailable",
            "UnsafePath",
            "StorageFull",
            "OutcomeUnknown",
            "Timeout",
            "Blocked",
        ];
        internal.contains(&error.code())
    }

    pub(super) fn of(error: &Error) -> Self {
        let cause = if Self::is_internal(error) {
            "the hub's storage failed"
        } else {
            error.details().cause()
        };
        Self { code: error.code().into(), cause: cause.into() }
    }

    /// The body of an answer that refuses a whole request.
    pub(super) fn to_json(&self) -> Vec<u8> {
        let [code, cause, message] =
            [&self.code, &self.cause, &self.to_error().to_string()].map(|text| json::quote(text));
        format!("{{\"code\":{code},\"message\":{message},\"cause\":{cause}}}\n").into()
    }

    pub(super) fn from_json(body: &[u8]) -> Option<Self> {
        let object = json::compact(simdutf8::basic::from_utf8(body).ok()?).ok()?.text;
        Some(Self {
            code: json::get_string(&object, "code")?,
            cause: json::get_string(&object, "cause")?,
        })
    }

    pub(super) fn to_error(&self) -> Error {
        // The text may end up in a terminal.
        let cause: String = self.cause.chars().filter(|c| !c.is_control()).take(1000).collect();
        Error::from_code(&self.code, &cause).unwrap_or_else(|| Error::io(cause))
    }
}

/// One thing that a device asks of its hub.
pub(super) trait Call: Serialize + DeserializeOwned {
    const KIND: Kind;
    type Reply: Serialize + DeserializeOwned;
}

macro_rules! calls {
    ($($call:ident -> $reply:ty;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub(super) enum Kind {
            /// Asks for an endless answer, which tells of each change. It has no calls.
            Watch,
            $($call,)*
        }

        $(impl Call for $call {
            const KIND: Kind = Kind::$call;
            type Reply = $reply;
        })*
    };
}

// A reply of `None` means that the unit has changed since the two sides compared it.
calls! {
    Hello -> Option<Difference<Listed>>;
    Erase -> ();
    Extend -> Option<Extended>;
    Compare -> Compared;
    Fetch -> Option<Parcel>;
    Read -> ByteBuf;
    Upload -> String;
    Merge -> Option<Merged>;
}

/// Starts a round, and asks which units have changed. The reply is `None` if a larger sketch would do better.
#[derive(Serialize, Deserialize)]
pub(super) struct Hello {
    /// Of the hub's units and tokens as the device last saw them. Without it, the reply lists nothing.
    pub(super) sketch: Option<Sketch>,
    /// How many of the most recently active sessions count as recent.
    pub(super) newest: Option<u64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Listed {
    pub(super) unit: Unit,
    pub(super) token: u64,
    pub(super) active: Duration,
    pub(super) is_recent: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Erase(pub(super) Erasure);

/// Tries the [short way](super::extend). `records` are the device's lines after `after`, and may be none.
#[derive(Serialize, Deserialize)]
pub(super) struct Extend {
    pub(super) unit: Unit,
    pub(super) head: Head,
    pub(super) after: Cursor,
    pub(super) records: ByteBuf,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Extended {
    pub(super) token: u64,
    pub(super) head: Head,
    /// How many records the hub added.
    pub(super) added: u64,
    /// The hub's lines after the device's tip.
    pub(super) records: ByteBuf,
}

/// Asks for the hub's summary of a unit, as its difference from the device's.
#[derive(Serialize, Deserialize)]
pub(super) struct Compare {
    pub(super) unit: Unit,
    pub(super) sketch: Sketch,
    pub(super) tip: Cursor,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Compared {
    /// With its name, if the device knew only the hash of that.
    pub(super) unit: Unit,
    pub(super) token: Option<u64>,
    pub(super) outline: Outline,
    pub(super) items: Difference<Item>,
    /// Whether the hub has the record of the device's tip.
    pub(super) has_tip: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Fetch {
    pub(super) unit: Unit,
    pub(super) guard: u64,
    pub(super) order: Order,
}

/// Asks for the next piece of a part that didn't fit in its parcel.
#[derive(Serialize, Deserialize)]
pub(super) struct Read {
    pub(super) unit: Unit,
    pub(super) part: Part,
    pub(super) offset: u64,
}

/// Gives the hub such a piece. The reply is the name of its upload.
#[derive(Serialize, Deserialize)]
pub(super) struct Upload {
    pub(super) name: Option<String>,
    pub(super) offset: u64,
    pub(super) bytes: ByteBuf,
}

/// Gives the hub what it lacks of a unit, to store in one commit.
#[derive(Serialize, Deserialize)]
pub(super) struct Merge {
    pub(super) unit: Unit,
    pub(super) guard: u64,
    /// The hub's live tip, as the device saw it.
    pub(super) seen_tip: Cursor,
    /// The device's, after its own merge.
    pub(super) outline: Outline,
    /// Each value, the hub's edition as the device saw it, and the edition to replace that.
    pub(super) values: Vec<(ValueKey, Edition, Edition)>,
    pub(super) parcel: Parcel,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Merged {
    /// `None` if the unit has changed again already.
    pub(super) token: Option<u64>,
    pub(super) head: Head,
    pub(super) has_changed: bool,
    pub(super) added: u64,
    /// The values that had changed on the hub meanwhile, and so were not stored.
    pub(super) skipped: Vec<ValueKey>,
}
