//! The conformance suite on each database.

use crate::server::{Kind, Place, on_each};

macro_rules! tests {
    ($($case:ident)*) => {$(
        fn $case(kind: Kind) {
            let place = Place::new(kind);
            let connect = move || logkeel::backend_at(&{ &place }.url).unwrap();
            pollster::block_on(logkeel::conformance::run_shared(stringify!($case), connect));
        }
        on_each!($case: and_pooled);
    )*};
}

logkeel::conformance_cases!(tests);
