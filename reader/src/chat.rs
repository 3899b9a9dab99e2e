//! Chats that come as one JSON document, and are stored as a header and a record for each message.

use logkeel_core::wire;

use crate::json::{Object, Value};
use crate::programs::Format;

/// A document that holds one whole chat.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chat {
    /// The program that wrote it.
    pub format: Format,
    /// The events that it becomes.
    pub events: Vec<String>,
}

impl Chat {
    /// The chat that `document` is, if it is one.
    pub fn of(document: &str) -> Option<Self> {
        Self::of_object(&Value(document).object())
    }

    pub(crate) fn of_object(document: &Object<'_>) -> Option<Self> {
        Format::ALL
            .iter()
            .find_map(|&format| Some(Self { format, events: format.split(document)? }))
    }

    /// Whether a file that starts with this text may hold chats. It goes by names alone, so the text may end anywhere.
    pub fn may_be_in(start: &str) -> bool {
        let has_all =
            |names: &[&str]| names.iter().all(|name| start.contains(&format!("\"{name}\"")));
        Format::ALL
            .iter()
            .map(|format| format.document_names())
            .any(|names| !names.is_empty() && has_all(names))
    }
}

/// The document with the IDs of its messages in place of the array `name`, and then each of those messages.
pub(crate) fn header_and_messages(
    document: &Object<'_>,
    name: &str,
    id_of: fn(Value<'_>) -> Value<'_>,
) -> Option<Vec<String>> {
    let array = Some(document.get(name)).filter(|array| array.is_array())?;
    let messages: Vec<_> = array
        .elements()
        .map(|message| message.is_object().then_some(message))
        .collect::<Option<_>>()?;
    let ids: Vec<_> = messages.iter().map(|&message| id_of(message).0).collect();
    let header = wire::with(document.value.0, name, Some(&format!("[{}]", ids.join(","))));
    Some([header].into_iter().chain(messages.iter().map(|message| message.0.into())).collect())
}
