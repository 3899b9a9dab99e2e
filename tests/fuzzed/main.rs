//! The fuzz targets, on the inputs that fuzzing starts from and on those that have broken one.

mod archive;
mod lines;
mod log;
mod names;

fn run_all(target: &str, run: fn(&[u8])) {
    let folder =
        std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fuzzed/inputs").join(target);
    let paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    for path in paths {
        println!("{}", path.display());
        run(&std::fs::read(path).unwrap());
    }
}

macro_rules! tests {
    ($($target:ident)*) => {$(
        #[test]
        fn $target() {
            run_all(stringify!($target), $target::run);
        }
    )*};
}

tests!(archive lines log names);
