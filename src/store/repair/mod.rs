//! Finding damage, and mending it.

mod check;
mod mend;
mod plan;

pub use self::check::Checkup;
pub use self::mend::{Repair, Repaired};
