//! The conformance suite on real files.

use logkeel::{Files, conformance, conformance_cases};

macro_rules! tests {
    ($($case:ident)*) => {$(
        #[test]
        fn $case() {
            let folder = tempfile::tempdir().unwrap();
            let root = folder.path().join("store");
            pollster::block_on(conformance::run(stringify!($case), move || Files::new(&root)));
        }
    )*};
}

conformance_cases!(tests);
