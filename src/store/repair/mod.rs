//! Finding damage, and mending it.

mod check;
mod mend;

pub use self::check::Checkup;
pub use self::mend::{Repair, Repaired};
