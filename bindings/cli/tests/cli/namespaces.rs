//! `--namespace`, and the commands that cover every namespace.

use std::fs;

use serde_json::json;

use crate::rig::{Rig, objects};

#[test]
fn each_namespace_is_a_store_of_its_own_inside_the_folder() {
    let rig = Rig::new();
    let names = ["../../outside", "Ana", "ana"];
    for name in names {
        rig.feed(&format!("append chat --namespace {name}"), &format!("{name:?}\n")).ok();
    }
    assert_eq!(
        (rig.run("ls").ok(), fs::read_dir(rig.path("")).unwrap().count()),
        (String::new(), 1)
    );
    assert_eq!(objects(&rig.run("namespace ls").ok()), names.map(|name| json!({ "name": name })));

    let backup = rig.run("export").ok();
    rig.run("namespace rm ana").says(1, "--yes");
    rig.run("namespace rm ana --yes").ok();
    rig.run("namespace rm ana --yes").says(0, "not found");
    rig.run("export --namespace ana").says(1, "there is no store in the namespace \"ana\"");

    let imported = objects(&rig.feed("import -", &backup).ok());
    let created: Vec<_> = imported.iter().filter(|one| one["outcome"] == "created").collect();
    assert!(matches!(created[..], [one] if one["namespace"] == "ana"));
    for name in names {
        assert_eq!(
            rig.run(&format!("--namespace {name} read chat --events")).ok(),
            format!("{name:?}\n")
        );
    }
}

#[test]
fn the_root_checks_and_repairs_its_namespaces() {
    let rig = Rig::new();
    for place in ["", " --namespace ana", " --namespace Bo"] {
        rig.feed(&format!("append chat{place}"), "1\n2\n3\n").ok();
    }
    let log = rig.path("store/namespaces/ana/sessions/chat/events.jsonl");
    fs::write(&log, fs::read_to_string(&log).unwrap().replace("\"event\":2", "\"event\":9"))
        .unwrap();
    rig.write("store/namespaces/desktop.ini", "");
    rig.write("store/namespaces/notes", "");
    for folder in fs::read_dir(rig.path("store/namespaces")).unwrap() {
        fs::remove_file(folder.unwrap().path().join("namespace.json")).ok();
    }

    rig.run("check").says(1, "session chat in the namespace \"ana\"");
    rig.run("repair").says(1, "repair it with --namespace and its name");
    rig.run("repair --namespace Bo").ok();
    rig.run("check").ok();
    assert_eq!(rig.run("read chat --events --namespace ana").says(0, "repaired"), "1\n3\n");
    assert_eq!(objects(&rig.run("namespace ls").ok()).len(), 2);
}

#[test]
fn a_killed_migration_is_finished_by_the_next_write_to_a_namespace() {
    let rig = Rig::new();
    rig.feed("append s0", "1\n2\n").ok();
    for n in 1..200 {
        fs::create_dir(rig.log(&format!("s{n}")).parent().unwrap()).unwrap();
        for file in ["events.jsonl", "info.json"] {
            let path = |id: &str| rig.log(id).with_file_name(file);
            fs::copy(path("s0"), path(&format!("s{n}"))).unwrap();
        }
    }
    let (before, marker) =
        (rig.run("export").ok(), || fs::read_to_string(rig.path("store/format.json")).unwrap());
    let is_marked = |id| {
        fs::read_to_string(rig.log(id).with_file_name("info.json"))
            .unwrap()
            .contains("\"format\":2")
    };
    let mut writer = rig.spawn("set chat {\"title\":\"t\"} --namespace ana");
    while !is_marked("s10") && writer.try_wait().unwrap().is_none() {}
    writer.kill().unwrap();
    writer.wait().unwrap();
    assert!(marker().contains("migrating") && !is_marked("s99"));
    assert_eq!(rig.run("export").ok(), before);

    rig.feed("append chat --namespace ana", "1\n").ok();
    assert_eq!((&*marker(), is_marked("s99")), ("{\"logkeel\":2}\n", true));
    rig.run("check").ok();
}
