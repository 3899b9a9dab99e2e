//! Results as JSON, in the one shape that the command prints and JavaScript gets.
//!
//! This serves the project's own bindings, and is not part of the API. It writes text directly and not
//! through serde, since an event must go out exactly as it came in, and formatting floats is large in wasm.

mod results;

use alloc::{format, string::String, vec::Vec};
use core::fmt;

pub use self::results::{marker, type_of};
pub use crate::hash::Hasher;
pub use crate::json::{Member, Phrase, elements, get, members, string, string_values, with};
use crate::jsonl::clean::Encoding;
pub use crate::store::check_attachment_size;
use crate::{Batch, Cursor, Details, Error, Json, Result, Timestamp, json};

/// A value with a JSON form.
pub trait Wire {
    /// Appends that form to `out`.
    fn write(&self, out: &mut Out);

    /// The TypeScript type of that form.
    fn typescript() -> String
    where
        Self: Sized;

    /// That form.
    fn to_wire(&self) -> String {
        self.to_wire_as(false)
    }

    /// Appends that form to `text`.
    fn append_to(&self, text: &mut String) {
        let mut out = Out { text: core::mem::take(text), is_raw: false };
        self.write(&mut out);
        *text = out.text;
    }

    /// That form. If it `is_raw`, each event, chunk and document in it is a string of its JSON text.
    fn to_wire_as(&self, is_raw: bool) -> String {
        let mut out = Out { text: String::new(), is_raw };
        self.write(&mut out);
        out.text
    }
}

/// JSON that is being written.
#[derive(Debug)]
pub struct Out {
    text: String,
    is_raw: bool,
}

impl Out {
    fn push(&mut self, text: &str) {
        self.text.push_str(text);
    }

    /// Writes an object with these members, whose names need no escaping, and with those of `optional` that are there.
    pub fn push_object(
        &mut self,
        members: &[(&str, &dyn Wire)],
        optional: &[(&str, Option<&dyn Wire>)],
    ) {
        let present = optional.iter().filter_map(|&(name, value)| Some((name, value?)));
        self.push("{");
        for (index, (name, value)) in members.iter().copied().chain(present).enumerate() {
            self.push(if index == 0 { "\"" } else { ",\"" });
            self.push(name);
            self.push("\":");
            value.write(self);
        }
        self.push("}");
    }

    fn push_array<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(T, &mut Self),
    ) {
        self.text.push('[');
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.text.push(',');
            }
            write(item, self);
        }
        self.text.push(']');
    }
}

/// An object with these members, whose names need no escaping.
#[expect(missing_debug_implementations, reason = "its JSON form is the way to print it")]
pub struct Object<'a>(pub &'a [(&'a str, &'a dyn Wire)]);

/// Text that is JSON already.
#[derive(Debug)]
pub struct Verbatim<'a>(pub &'a str);

/// The JSON text of an event, a chunk or a document, which a raw form turns into a string.
struct Payload<'a>(&'a str);

/// Implements `Wire` for each type, from its TypeScript type and a function of a value and the output.
macro_rules! wire_forms {
    ($([$($generics:tt)*] $type:ty as $typescript:expr, |$value:pat_param, $out:ident| $body:expr;)*) => {$(
        impl<$($generics)*> Wire for $type {
            fn write(&self, $out: &mut Out) {
                let $value = self;
                $body;
            }

            fn typescript() -> String {
                $typescript.into()
            }
        }
    )*};
}

use wire_forms;

wire_forms! {
    [] Object<'_> as "object", |Object(members), out| out.push_object(members, &[]);
    [] Verbatim<'_> as "Stored", |Verbatim(text), out| out.push(text);
    [] Payload<'_> as "Stored", |Payload(text), out| if out.is_raw { text.write(out) } else { out.push(text) };
    [] Json as "Stored", |json, out| out.push(json.raw());
    [] () as "null", |(), out| out.push("null");
    [] bool as "boolean", |&value, out| out.push(if value { "true" } else { "false" });
    [] u64 as "number", |&value, out| out.push(itoa::Buffer::new().format(value));
    [] &str as "string", |text, out| out.push(&json::quote(text));
    [] String as "string", |text, out| text.as_str().write(out);
    [] Timestamp as "number", |&time, out| Timestamp::write(time, &mut out.text);
    [] Cursor as "string", |&cursor, out| {
        out.text.push('"');
        Cursor::write(cursor, &mut out.text);
        out.text.push('"');
    };
    [T: Wire] Vec<T> as format!("({})[]", T::typescript()), |items, out| out.push_array(items, T::write);
    [T: Wire] Option<T> as T::typescript() + " | null", |option, out| match option {
        Some(value) => value.write(out),
        None => out.push("null"),
    };
    [T: Wire] Result<T> as format!("{} | {{ error: {} }}", T::typescript(), Error::typescript()), |result, out| match result {
        Ok(value) => value.write(out),
        Err(error) => Object(&[("error", error)]).write(out),
    };
}

/// A batch of these JSON texts.
pub fn batch(texts: Vec<String>) -> Result<Batch> {
    json::Events::of_raw(texts).map(Batch::of)
}

/// The one JSON value in a file, which may be in UTF-8 or UTF-16.
pub fn whole_file(bytes: &[u8]) -> Result<Json> {
    let text = Encoding::new().decode(bytes, true);
    Json::from_raw(core::str::from_utf8(&text).map_err(Error::invalid_event)?)
}

/// The text of the first bytes of such a file.
pub fn start_of_file(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&Encoding::new().decode(bytes, true)).into()
}

/// What an error of any kind can be made from.
pub fn details(cause: &dyn fmt::Display) -> Details {
    Details::new(cause)
}

/// The error for an event that is past the limit.
pub fn too_large() -> Error {
    json::too_large()
}
