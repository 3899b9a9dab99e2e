//! The macros that turn one declaration into both Rust's code and TypeScript's types.

use alloc::{format, string::String};

use crate::value::Field;

/// Declares operations, each as `name(target: Kind; field: Type, …) -> Reply { body }`.
///
/// It defines `call`, which runs the operation of a name, and `typescript`, which lists them all. Names are
/// spelt as in JavaScript. A name that is not here goes to the function after `else`.
macro_rules! operations {
    ($(#[$doc:meta])* else $others:expr; $(
        $name:ident($target:tt: $kind:ty $(; $($field:ident: $type:ty),+ $(,)?)?) -> $reply:ty $body:block
    )*) => {
        $(#[$doc])*
        #[allow(non_snake_case, unused_variables, clippy::missing_panics_doc)]
        pub fn call(
            name: &str,
            target: &$crate::Handle,
            request: $crate::Value<'_>,
            is_raw: bool,
        ) -> logkeel_core::Result<$crate::Reply> {
            type Run = fn(&$crate::Handle, &$crate::value::Members<'_>, bool) -> logkeel_core::Result<$crate::Reply>;
            const ALL: &[(&str, &[&str], Run)] = &[$((
                stringify!($name),
                &[$($(stringify!($field)),+)?],
                |target, members, is_raw| {
                    let $target: &$kind = target.get();
                    $($(let $field: $type = members.get(stringify!($field))?;)+)?
                    let reply: $reply = $body;
                    Ok($crate::reply::IntoReply::into_reply(reply, is_raw))
                },
            )),*];
            match ALL.iter().find(|(known, ..)| *known == name) {
                Some((_, fields, run)) => $crate::value::Members::of(request, "options", fields)
                    .and_then(|members| run(target, &members, is_raw))
                    .map_err(|error| target.name_session(error)),
                None => $others(name, target, request, is_raw),
            }
        }

        pub(crate) fn typescript() -> alloc::string::String {
            [$(alloc::format!(
                "  {}: {{ target: \"{}\"; request: {{ {} }}; reply: {} }};\n",
                stringify!($name),
                <$kind as $crate::handle::Kind>::name(),
                <[alloc::string::String]>::concat(&[$($($crate::declare::member::<$type>(stringify!($field))),+)?]),
                <$reply as $crate::reply::IntoReply>::typescript(),
            )),*].concat()
        }
    };
}

/// Declares the objects that requests have as fields.
macro_rules! objects {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $type:ty),* $(,)? })*) => {$(
        $(#[$doc])*
        #[allow(non_snake_case, dead_code, reason = "names are JavaScript's, and some fields are only checked")]
        pub(crate) struct $name { $(pub(crate) $field: $type),* }

        impl $crate::value::Field for $name {
            const IS_OPTIONAL: bool = $(<$type as $crate::value::Field>::IS_OPTIONAL)&&*;

            fn parse(value: $crate::Value<'_>, name: &str) -> logkeel_core::Result<Self> {
                let members = $crate::value::Members::of(value, name, &[$(stringify!($field)),*])?;
                Ok(Self { $($field: members.get(stringify!($field))?),* })
            }

            fn typescript() -> alloc::string::String {
                ["{ ", $(&$crate::declare::member::<$type>(stringify!($field)),)* "}"].concat()
            }
        }
    )*};
}

pub(crate) use {objects, operations};

pub(crate) fn member<T: Field>(name: &str) -> String {
    let (mark, undefined) = if T::IS_OPTIONAL { ("?", " | undefined") } else { ("", "") };
    format!("{name}{mark}: {}{undefined}; ", T::typescript())
}

/// Setting an option of one of the core's operations, if the request has it.
pub(crate) trait Configure: Sized {
    fn with<T>(self, value: Option<T>, set: impl FnOnce(Self, T) -> Self) -> Self {
        match value {
            Some(value) => set(self, value),
            None => self,
        }
    }

    fn when(self, is_set: bool, set: impl FnOnce(Self) -> Self) -> Self {
        if is_set { set(self) } else { self }
    }
}

impl<T> Configure for T {}
