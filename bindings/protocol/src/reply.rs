//! What an operation gives back.

use alloc::{boxed::Box, format, string::String, vec::Vec};

use logkeel_core::Result;
use logkeel_core::backend::BoxFuture;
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

impl<T: Wire + 'static> IntoReply for T {
    fn into_reply(self, is_raw: bool) -> Reply {
        Reply::Json(self.to_wire_as(is_raw))
    }

    fn typescript() -> String {
        <T as Wire>::typescript()
    }
}

impl IntoReply for Bytes {
    fn into_reply(self, _: bool) -> Reply {
        Reply::Bytes(self.0)
    }

    fn typescript() -> String {
        "Uint8Array<ArrayBuffer>".into()
    }
}

impl<T: Kind> IntoReply for Held<T> {
    fn into_reply(self, _: bool) -> Reply {
        Reply::Handle(Handle::new(self.0))
    }

    fn typescript() -> String {
        <Self as Field>::typescript()
    }
}

/// A reply, or `undefined`.
pub(crate) struct Maybe<T>(pub(crate) Option<T>);

impl<T: IntoReply> IntoReply for Maybe<T> {
    fn into_reply(self, is_raw: bool) -> Reply {
        self.0.map_or(Reply::Nothing, |value| value.into_reply(is_raw))
    }

    fn typescript() -> String {
        T::typescript() + " | undefined"
    }
}

/// A reply that has been made already, and whose type TypeScript knows in another way.
impl IntoReply for Reply {
    fn into_reply(self, _: bool) -> Reply {
        self
    }

    fn typescript() -> String {
        "unknown".into()
    }
}

/// A promise of a reply.
pub(crate) struct Later<T>(pub(crate) BoxFuture<'static, Result<T>>);

/// The core's operations all run as this kind of future.
pub(crate) trait Operation<T>:
    IntoFuture<IntoFuture = BoxFuture<'static, Result<T>>> + Sized
{
    fn later(self) -> Later<T> {
        Later(self.into_future())
    }

    fn later_as<U>(
        self,
        convert: impl FnOnce(T) -> U + logkeel_core::backend::Shareable + 'static,
    ) -> Later<U>
    where
        T: 'static,
    {
        let work = self.into_future();
        Later(Box::pin(async { work.await.map(convert) }))
    }
}

impl<T, O: IntoFuture<IntoFuture = BoxFuture<'static, Result<T>>>> Operation<T> for O {}

impl<T: IntoReply> IntoReply for Later<T> {
    fn into_reply(self, is_raw: bool) -> Reply {
        Reply::Later(Box::pin(async move { Ok(self.0.await?.into_reply(is_raw)) }))
    }

    fn typescript() -> String {
        format!("Promise<{}>", T::typescript())
    }
}
