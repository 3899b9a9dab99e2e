//! What released versions stored on files, and exported.

#[path = "../../../../tests/formats/whole.rs"]
mod whole;

use std::fs;
use std::path::Path;

use self::whole::{assert_format_1_opens, assert_format_2_opens, sample};
use crate::rig::{Rig, objects};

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

fn rig_with_files(format: &str) -> Rig {
    let rig = Rig::new();
    copy_folder(&sample(format).join("files"), &rig.path("store"));
    rig
}

fn rig_with_export(format: &str) -> Rig {
    let rig = Rig::new();
    rig.feed("import -", &fs::read_to_string(sample(format).join("export.jsonl")).unwrap()).ok();
    rig
}

#[test]
fn files_in_format_1_open_whole() {
    let rig = rig_with_files("v1");
    assert!(rig.path("store/.intent").exists());
    assert_format_1_opens(rig.path("store"), true);
}

#[test]
fn an_export_in_format_1_opens_whole() {
    let rig = rig_with_export("v1");
    assert_format_1_opens(rig.path("store"), false);
}

#[test]
fn files_in_format_2_open_whole() {
    let rig = rig_with_files("v2");
    assert_format_2_opens(rig.path("store"), true);
}

#[test]
fn an_export_in_format_2_opens_whole() {
    let rig = rig_with_export("v2");
    assert_format_2_opens(rig.path("store"), false);
}

#[test]
fn files_in_format_1_sync_whole() {
    let rig = rig_with_files("v1");
    rig.run("sync hub --secrets").ok();
    rig.run("--store phone sync hub --secrets").ok();
    for info in objects(&rig.run("ls").ok()) {
        let read = |store| {
            rig.run(&format!("--store {store} read {}", info["id"].as_str().unwrap())).stdout
        };
        assert!(read("phone") == read("store"), "{info}");
    }
    rig.run("--store phone check").ok();
    assert_format_1_opens(rig.path("store"), true);
}

#[test]
fn files_in_format_1_open_whole_after_a_migration_that_was_killed() {
    for first_use in ["sync hub", "rewind s0 0 --keep"] {
        let rig = rig_with_files("v1");
        // So many sessions take several commits to migrate.
        rig.feed("append s0", "1\n").ok();
        let folder = |n: u32| rig.path(&format!("store/sessions/s{n}"));
        (1..300).for_each(|n| copy_folder(&folder(0), &folder(n)));
        let is_marked =
            |n| fs::read_to_string(folder(n).join("info.json")).unwrap().contains("\"format\":2");
        let (before, marker) = (rig.run("export").ok(), rig.path("store/format.json"));

        let mut writer = rig.spawn(first_use);
        while !is_marked(100) && writer.try_wait().unwrap().is_none() {}
        writer.kill().unwrap();
        writer.wait().unwrap();
        assert!(fs::read_to_string(&marker).unwrap().contains("migrating") && !is_marked(99));
        assert!(rig.run("export").ok() == before);

        rig.run(first_use).ok();
        assert_eq!(
            (&*fs::read_to_string(&marker).unwrap(), is_marked(99)),
            ("{\"logkeel\":2}\n", true)
        );
        (0..300).for_each(|n| fs::remove_dir_all(folder(n)).unwrap());
        assert_format_1_opens(rig.path("store"), true);
    }
}
