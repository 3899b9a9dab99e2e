//! The conformance suite on the memory backend.

use logkeel_core::{Timestamp, backend::Memory, conformance, conformance_cases};

macro_rules! tests {
    ($($case:ident)*) => {$(
        #[test]
        fn $case() {
            let storage = Memory::with_clock(|| Timestamp::from_millis(1_800_000_000_000));
            pollster::block_on(conformance::run(stringify!($case), move || storage.clone()));
        }
    )*};
}

conformance_cases!(tests);
