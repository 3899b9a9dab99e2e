//! What an operation gives back.

use alloc::{boxed::Box, format, string::String, vec::Vec};

use logkeel_core::Result;
use logkeel_core::backend::{BoxFuture, Shareable};
use logkeel_core::wire::Wire;

use crate::handle::{Handle, Held, Kind};
use crate::value::{Bytes, Field};

/// The reply to a request.
#[expect(missing_debug_implementations, reason = "a future is not printable")]
pub enum Reply {
    /// `undefined`.
    Nothing,
    /// A string of JSON text. A whole page of records is one, so that it costs one `JSON.parse`.
    Json(String),
    /// A `Uint8Array`.
    Bytes(Vec<u8>),
    /// An opaque object, which the host keeps alive and passes back as a target.
    Handle(Handle),
    /// A promise of one of the others.
    Later(BoxFuture<'static, Result<Reply>>),
}

/// The type of an operation's reply.
pub(crate) trait IntoReply: 'static {
    /// See [`Wire::to_wire_as`] for `is_raw`.
    fn into_reply(self, is_raw: bool) -> Reply;
    fn typescript() -> String;
}

/// Implements `IntoReply` for each type, from its TypeScript type and a function of the value and `is_raw`.
macro_rules! replies {
    ($([$($generics:tt)*] $type:ty as $typescript:expr, |$value:pat_param, $is_raw:pat_param| $reply:expr;)*) => {$(
        impl<$($generics)*> IntoReply for $type {
            fn into_reply(self, $is_raw: bool) -> Reply {
                let $value = self;
                $reply
            }

            fn typescript() -> String {
                $typescript.into()
            }
        }
    )*};
}

replies! {
    [T: Wire + 'static] T as <T as Wire>::typescript(), |value, is_raw| Reply::Json(value.to_wire_as(is_raw));
    [] Bytes as "Uint8Array<ArrayBuffer>", |Bytes(bytes), _| Reply::Bytes(bytes);
    [T: Kind] Held<T> as <Self as Field>::typescript(), |Held(value), _| Reply::Handle(Handle::new(value));
    [T: IntoReply] Maybe<T> as T::typescript() + " | undefined",
        |Maybe(value), is_raw| value.map_or(Reply::Nothing, |value| value.into_reply(is_raw));
    [T: IntoReply] Later<T> as format!("Promise<{}>", T::typescript()),
        |Later(work), is_raw| Reply::Later(Box::pin(async move { Ok(work.await?.into_reply(is_raw)) }));
    // A feed's next item, whose type TypeScript knows from the feed's.
    [] Reply as "unknown", |reply, _| reply;
}

/// A reply, or `undefined`.
pub(crate) struct Maybe<T>(pub(crate) Option<T>);

/// A promise of a reply.
pub(crate) struct Later<T>(pub(crate) BoxFuture<'static, Result<T>>);

/// The core's operations all run as this kind of future.
pub(crate) trait Operation<T: 'static>:
    IntoFuture<IntoFuture = BoxFuture<'static, Result<T>>> + Sized
{
    fn later(self) -> Later<T> {
        Later(self.into_future())
    }

    fn later_as<U>(self, convert: impl FnOnce(T) -> U + Shareable + 'static) -> Later<U> {
        let work = self.into_future();
        Later(Box::pin(async { work.await.map(convert) }))
    }
}

impl<T: 'static, O: IntoFuture<IntoFuture = BoxFuture<'static, Result<T>>>> Operation<T> for O {}
