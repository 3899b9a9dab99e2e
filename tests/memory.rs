//! The conformance suite on the memory backend.

use logkeel_core::{backend::Memory, conformance, conformance_cases};

macro_rules! tests {
    ($($case:ident)*) => {$(
        #[test]
        fn $case() {
            let storage = Memory::new();
            pollster::block_on(conformance::run(stringify!($case), move || storage.clone()));
        }
    )*};
}

conformance_cases!(tests);
