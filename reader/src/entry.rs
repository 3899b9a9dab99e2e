//! What a log says, whichever program wrote it.

use logkeel_core::{Cursor, Timestamp};
use serde::Serialize;

/// Who a text is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    /// A person typed it.
    User,
    /// The model wrote it.
    Assistant,
    /// The program added it, perhaps in the user's role.
    System,
}

/// One thing to show. `www/src/conversation/item.ts` has the type of its JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[expect(missing_docs, reason = "a variant explains its fields")]
pub enum Item {
    /// A message, or a block of one.
    Text { role: Role, text: String },
    /// A part of the assistant's text, which joins the piece before it.
    Piece { text: String },
    /// The model's reasoning.
    Thinking { text: String },
    /// A call of a tool. Its `input` is JSON text, and `gist` is the part of that which says most, on one line.
    Call { id: String, name: String, input: String, gist: String },
    /// What the call with this `id` gave.
    Result { id: String, output: String, is_error: bool },
    /// An image. Its `source` is a URL or the hash of an attachment, and is empty unless images were asked for.
    Image { source: String },
    /// Something that happened, or that can't be shown. Only its `detail`, which may be empty, is from the log.
    Note { label: &'static str, detail: String },
    /// The `session` in which a subagent did the work of the call before.
    Subagent { session: String },
    /// JSON that is shown as it is.
    Other { json: String },
    /// A line that could not be read, as the caller described it.
    Damage { text: String },
}

/// Where an event is stored, as far as that is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// Its record's cursor.
    pub cursor: Option<Cursor>,
    /// Its record's time.
    pub ts: Option<Timestamp>,
}

/// What is shown at one event's place. That may come from another event, such as a later copy of its message.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    /// The event's place.
    pub place: Place,
    /// The time that the event states.
    pub time: Option<Timestamp>,
    /// The model that spoke.
    pub model: Option<String>,
    /// None for a line of bookkeeping.
    pub items: Vec<Item>,
    /// Whether the user took it back, by a rewind, an edit or another answer.
    pub is_taken_back: bool,
}
