//! What released versions stored on files, and exported.

#[path = "../../../../tests/formats/whole.rs"]
mod whole;

use std::fs;
use std::path::Path;

use self::whole::{assert_opens_whole, v1};
use crate::rig::Rig;

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let copy = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &copy);
        } else {
            fs::copy(entry.path(), copy).unwrap();
        }
    }
}

#[test]
fn files_in_format_1_open_whole() {
    let rig = Rig::new();
    copy_folder(&v1("files"), &rig.path("store"));
    assert!(rig.path("store/.intent").exists());
    assert_opens_whole(rig.path("store"), true);
}

#[test]
fn an_export_in_format_1_opens_whole() {
    let rig = Rig::new();
    rig.feed("import -", &fs::read_to_string(v1("export.jsonl")).unwrap()).ok();
    assert_opens_whole(rig.path("store"), false);
}
