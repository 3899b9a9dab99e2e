//! The public methods of the handles. Each only starts an operation, which one of the other folders has.

mod actor;
mod session;
mod store;
