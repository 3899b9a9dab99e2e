//! The values in a request, and the checks of their types. Callers in JavaScript may pass anything.

use alloc::{boxed::Box, format, string::String, vec::Vec};
use core::time::Duration;

use logkeel_core::{Batch, Cursor, Error, Json, Result, SessionId, Timestamp, wire};

use crate::handle::{Handle, Held, Kind};

/// A value of the host's, which may be valid only during the call `'a`.
#[expect(missing_debug_implementations, reason = "a host's objects need not be printable")]
pub enum Value<'a> {
    /// `undefined` or `null`.
    Absent,
    /// A boolean.
    Flag(bool),
    /// A number.
    Number(f64),
    /// A string.
    Text(String),
    /// A string with half of a surrogate pair, which would become U+FFFD in UTF-8.
    IllFormedText,
    /// A string that is longer than an event may be. The host refuses it without copying it.
    OversizedText,
    /// A view of an `ArrayBuffer`.
    Bytes(Vec<u8>),
    /// An array.
    List(List<'a>),
    /// A plain object, or a handle.
    Object(Box<dyn Object<'a> + 'a>),
    /// Anything else.
    Other,
}

/// The elements of an array.
pub type List<'a> = Box<dyn Iterator<Item = Value<'a>> + 'a>;

/// An object of the host's.
pub trait Object<'a> {
    /// The names of its own members, except those that are `undefined`.
    fn names(&self) -> List<'a>;
    /// One member.
    fn get(&self, name: &str) -> Value<'a>;
    /// Takes the handle that it stands for, if it does. The host can no longer use that handle.
    fn take_handle(&self) -> Option<Handle>;
}

impl Value<'_> {
    fn kind(&self) -> &'static str {
        match self {
            Self::Absent => "undefined",
            Self::Flag(_) => "boolean",
            Self::Number(_) => "number",
            Self::Text(_) | Self::IllFormedText | Self::OversizedText => "string",
            Self::Bytes(_) | Self::List(_) | Self::Object(_) | Self::Other => "object",
        }
    }

    pub(crate) fn refused(&self, name: &str, wanted: &str) -> Error {
        Error::invalid_argument(format_args!("{name} must be {wanted}, not {}", self.kind()))
    }

    /// The text, or an error of the kind that `refusal` makes.
    fn text(self, name: &str, refusal: fn(logkeel_core::Details) -> Error) -> Result<String> {
        let problem = match self {
            Self::Text(text) => return Ok(text),
            Self::OversizedText => return Err(wire::too_large()),
            Self::IllFormedText => "holds half of a surrogate pair; escape or remove it".into(),
            other => format!("must be a string, not {}", other.kind()),
        };
        Err(refusal(wire::details(&format_args!("{name} {problem}"))))
    }
}

/// The type of a request's field.
pub(crate) trait Field: Sized {
    /// Whether a request may leave it out.
    const IS_OPTIONAL: bool = false;

    fn parse(value: Value<'_>, name: &str) -> Result<Self>;
    fn typescript() -> String;
}

/// Bytes, as a field or a reply.
pub(crate) struct Bytes(pub(crate) Vec<u8>);

/// The texts of a batch's events, which are yet to be validated.
pub(crate) struct Events(Vec<String>);

impl Events {
    pub(crate) fn validate(self) -> Result<Batch> {
        wire::batch(self.0)
    }
}

/// A field that the TypeScript side acts on itself, such as an `AbortSignal`.
pub(crate) struct Ignored;

/// Implements `Field` for each type, from its TypeScript type and a function of the value and its name.
/// What follows `or` is the field's value when a request leaves it out.
macro_rules! fields {
    ($([$($generics:tt)*] $type:ty as $typescript:expr, $(or $absent:expr,)? |$value:pat_param, $name:pat_param| $parse:expr;)*) => {$(
        impl<$($generics)*> Field for $type {
            $(const IS_OPTIONAL: bool = !stringify!($absent).is_empty();)?

            fn parse(value: Value<'_>, $name: &str) -> Result<Self> {
                $(if let Value::Absent = value { return Ok($absent); })?
                let $value = value;
                $parse
            }

            fn typescript() -> String {
                $typescript.into()
            }
        }
    )*};
}

fields! {
    [] Ignored as "unknown", or Ignored, |_, _| Ok(Ignored);
    [] bool as "boolean", or false, |value, name| match value {
        Value::Flag(flag) => Ok(flag),
        other => Err(other.refused(name, "true or false")),
    };
    [] f64 as "number", |value, name| match value {
        Value::Number(number) => Ok(number),
        other => Err(other.refused(name, "a number")),
    };
    [] u64 as "number", |value, name| whole(f64::parse(value, name)?)
        .ok_or_else(|| Error::invalid_argument(format_args!("{name} must be a whole number, 0 or more")));
    [] usize as "number", |value, name| Ok(u64::parse(value, name)?.try_into().unwrap_or(Self::MAX));
    [] Timestamp as "number", |value, name| Self::from_secs_f64(f64::parse(value, name)?);
    [] Duration as "number", |value, name| <Timestamp as Field>::parse(value, name).map(Timestamp::since_epoch);
    [] String as "string", |value, name| value.text(name, Error::InvalidArgument);
    [] SessionId as "string", |value, _| Self::new(&value.text("it", Error::InvalidId)?);
    [] Json as "string", |value, _| Self::from_raw(&value.text("a raw event", Error::InvalidEvent)?);
    [] Cursor as "string | number", |value, _| match value {
        Value::Text(text) => text.parse(),
        Value::Number(number) if let Some(seq) = whole(number) => format!("{seq}").parse(),
        other => Err(Error::InvalidCursor(wire::details(&format_args!("this {}", other.kind())))),
    };
    [] Bytes as "Uint8Array", |value, name| match value {
        Value::Bytes(bytes) => Ok(Self(bytes)),
        other => Err(other.refused(name, "a Uint8Array")),
    };
    [] Events as "readonly string[]", |value, name| {
        let Value::List(events) = value else { return Err(value.refused(name, "an array")) };
        let mut texts = Vec::new();
        for event in events {
            texts.push(event.text("a raw event", Error::InvalidEvent)?);
        }
        Ok(Self(texts))
    };
    [] Batch as Events::typescript(), |value, name| Events::parse(value, name)?.validate();
    [T: Kind] Held<T> as format!("Held<\"{}\">", T::name()), |value, name| {
        let handle = if let Value::Object(object) = &value { object.take_handle() } else { None };
        handle.and_then(Handle::into_inner).map(Self).ok_or_else(|| value.refused(name, "a handle"))
    };
    [T: Field] Option<T> as T::typescript() + " | null | undefined", or None, |value, name| T::parse(value, name).map(Some);
    [T: Field] Vec<T> as format!("readonly ({})[]", T::typescript()), or Self::new(), |value, name| {
        let Value::List(elements) = value else { return Err(value.refused(name, "an array")) };
        let mut all = Self::new();
        for element in elements {
            all.push(T::parse(element, name)?);
        }
        Ok(all)
    };
    // A field whose refusal doesn't fail the whole request.
    [T: Field] Result<T> as T::typescript(), |value, name| Ok(T::parse(value, name));
}

/// `Infinity` counts as the largest whole number.
#[expect(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    clippy::cast_precision_loss,
    reason = "the cast is checked"
)]
fn whole(number: f64) -> Option<u64> {
    let whole = number as u64;
    (number >= 0.0 && (whole == u64::MAX || whole as f64 >= number)).then_some(whole)
}

/// The members of an object in a request. One that is left out has none.
pub(crate) struct Members<'a>(Option<Box<dyn Object<'a> + 'a>>);

impl<'a> Members<'a> {
    /// Refuses any member that is not `known`, so that a mistyped `expect` doesn't go unnoticed.
    pub(crate) fn of(value: Value<'a>, name: &str, known: &[&str]) -> Result<Self> {
        let object = match value {
            Value::Object(object) => object,
            Value::Absent => return Ok(Self(None)),
            other => return Err(other.refused(name, "a plain object")),
        };
        for member in object.names() {
            let member = String::parse(member, "an option's name")?;
            if !known.contains(&&*member) {
                let problem = format_args!("there is no option \"{member}\" here");
                return Err(Error::invalid_argument(problem));
            }
        }
        Ok(Self(Some(object)))
    }

    pub(crate) fn get<T: Field>(&self, name: &str) -> Result<T> {
        T::parse(self.0.as_ref().map_or(Value::Absent, |object| object.get(name)), name)
    }
}
