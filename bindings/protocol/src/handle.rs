//! Handles: values that stay in the engine while JavaScript refers to them.

use alloc::boxed::Box;
use core::any::Any;

use logkeel_core::backend::Shareable;
use logkeel_core::{Error, SessionId};
use spin::Mutex;

/// A type that a handle can hold.
pub(crate) trait Kind: Any + Shareable {
    /// What the generated TypeScript calls it.
    fn name() -> &'static str
    where
        Self: Sized;

    /// The session that errors of operations on it should name.
    fn session(&self) -> Option<&SessionId> {
        None
    }
}

/// Implements `Kind` for each type, with its name and perhaps how to get its session.
macro_rules! kinds {
    ($($type:ty as $name:literal $(in |$this:ident| $session:expr)?),* $(,)?) => {$(
        impl $crate::handle::Kind for $type {
            fn name() -> &'static str {
                $name
            }

            $(fn session(&self) -> Option<&logkeel_core::SessionId> {
                let $this = self;
                Some($session)
            })?
        }
    )*};
}

pub(crate) use kinds;

/// Holds a store, a session, a feed or any other target of operations.
#[expect(missing_debug_implementations, reason = "what it holds need not be printable")]
pub struct Handle(Box<dyn Kind>);

impl Handle {
    pub(crate) fn new(value: impl Kind) -> Self {
        Self(Box::new(value))
    }

    pub(crate) fn get<T: Kind>(&self) -> &T {
        self.try_get().expect("the generated types admit only the right kind of handle")
    }

    pub(crate) fn try_get<T: Kind>(&self) -> Option<&T> {
        (&*self.0 as &dyn Any).downcast_ref()
    }

    pub(crate) fn into_inner<T: Kind>(self) -> Option<T> {
        (self.0 as Box<dyn Any>).downcast().ok().map(|held| *held)
    }

    pub(crate) fn name_session(&self, error: Error) -> Error {
        match self.0.session() {
            Some(session) => error.in_session(session),
            None => error,
        }
    }
}

/// A handle, as a reply or as a field.
pub(crate) struct Held<T>(pub(crate) T);

/// A value that its next operation uses up, such as an import, whose every step gives a new one.
pub(crate) struct Once<T>(Mutex<Option<Box<T>>>);

impl<T> Once<T> {
    pub(crate) fn held(value: T) -> Held<Self> {
        Held(Self(Mutex::new(Some(Box::new(value)))))
    }

    pub(crate) fn take(&self) -> T {
        *self.0.lock().take().expect("the TypeScript side uses such a handle once")
    }
}
