//! What the store may and may not touch on disk.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use logkeel::jsonl::TailBounds;
use logkeel::{JsonLinesFile, Result};
use tempfile::tempdir;

/// The mode and content of everything at and under `path`.
fn snapshot(path: &Path) -> BTreeMap<PathBuf, (u32, Option<Vec<u8>>)> {
    let metadata = path.symlink_metadata().unwrap();
    let content = metadata.is_file().then(|| fs::read(path).unwrap());
    let mut all = BTreeMap::from([(path.into(), (metadata.permissions().mode() & 0o777, content))]);
    if metadata.is_dir() {
        all.extend(path.read_dir().unwrap().flat_map(|entry| snapshot(&entry.unwrap().path())));
    }
    all
}

fn code<T>(result: Result<T>) -> &'static str {
    result.err().map_or("no error", |error| error.code())
}

#[test]
fn everything_created_is_private() {
    let folder = tempdir().unwrap();
    let root = folder.path().join("deep/store");
    let chat = logkeel::open(&root).wait().unwrap().session("chat").unwrap();
    chat.append(&1).wait().unwrap();
    let log = root.join("sessions/chat/events.jsonl");
    fs::write(&log, [fs::read(&log).unwrap(), b"{torn".into()].concat()).unwrap();
    assert!(chat.append(&2).wait().unwrap().set_aside.is_some());

    for (path, (mode, content)) in snapshot(&folder.path().join("deep")) {
        assert_eq!(mode, if content.is_some() { 0o600 } else { 0o700 }, "{}", path.display());
    }
}

#[test]
fn reading_and_refused_writes_create_and_change_nothing() {
    let folder = tempdir().unwrap();
    let (missing, copied) = (folder.path().join("missing"), folder.path().join("copied"));
    fs::create_dir_all(copied.join("sessions/chat")).unwrap();
    fs::write(copied.join("sessions/chat/events.jsonl"), "{\"seq\":1,\"a\":1}\n{torn").unwrap();
    let before = snapshot(folder.path());

    for (root, count) in [(&missing, 0), (&copied, 1)] {
        for store in [logkeel::open(root), logkeel::open(root).read_only()] {
            let store = store.wait().unwrap();
            let chat = store.session("chat").unwrap();
            assert_eq!(chat.read().wait().unwrap().records.len(), count);
            assert_eq!(chat.tail().wait().unwrap().records.len(), count);
            assert_eq!(store.list().wait().unwrap().items.len(), count);
            assert!(chat.append_raw("not json").wait().is_err());
            assert!(chat.append(&1).expect(7).wait().is_err());
        }
    }
    assert_eq!(snapshot(folder.path()), before);
}

#[test]
fn no_symlink_inside_the_root_is_followed() {
    let linked = [
        "sessions",
        "sessions/chat",
        "sessions/chat/events.jsonl",
        "sessions/chat/info.json",
        ".locks",
        "format.json",
    ];
    for (path, target_is_inside) in
        linked.into_iter().flat_map(|path| [(path, false), (path, true)])
    {
        let folder = tempdir().unwrap();
        let root = folder.path().join("store");
        let open = || logkeel::open(&root).wait()?.session("chat");
        open().unwrap().append(&1).wait().unwrap();
        let target =
            if target_is_inside { root.join("moved") } else { folder.path().join("moved") };
        fs::rename(root.join(path), &target).unwrap();
        let up = "../".repeat(path.matches('/').count() + usize::from(!target_is_inside));
        symlink(up + "moved", root.join(path)).unwrap();
        assert!(root.join(path).exists());
        let before = snapshot(&target);

        assert_eq!(code(open().and_then(|chat| chat.read().wait())), "UnsafePath", "{path}");
        assert_eq!(code(open().and_then(|chat| chat.append(&2).wait())), "UnsafePath", "{path}");
        assert_eq!(code(open().and_then(|chat| chat.delete().wait())), "UnsafePath", "{path}");
        assert_eq!(snapshot(&target), before);
    }
}

#[test]
fn the_root_may_be_a_symlink_and_strays_hide_no_session() {
    let folder = tempdir().unwrap();
    let (real, link) = (folder.path().join("real"), folder.path().join("link"));
    fs::create_dir(&real).unwrap();
    symlink(&real, &link).unwrap();
    let store = logkeel::open(&link).wait().unwrap();
    store.session("chat").unwrap().append(&1).wait().unwrap();

    symlink("chat", real.join("sessions/linked")).unwrap();
    fs::write(real.join("sessions/.DS_Store"), "").unwrap();
    fs::write(real.join("sessions/notes"), "").unwrap();
    let items = store.list().wait().unwrap().items;
    let marks: Vec<_> = items
        .iter()
        .map(|item| (&*item.id, item.error.as_ref().map(logkeel::Error::code)))
        .collect();
    assert_eq!(marks, [("chat", None), ("linked", Some("UnsafePath"))]);
    assert_eq!(code(logkeel::open(real.join("sessions/notes")).wait()), "Io");
}

#[test]
fn a_file_read_in_place_must_be_a_plain_one_beneath_its_root() {
    let folder = tempdir().unwrap();
    let root = folder.path().join("root");
    fs::create_dir_all(root.join("Logs")).unwrap();
    for path in [folder.path().join("outside.jsonl"), root.join("Logs/é.jsonl")] {
        fs::write(path, "{}\n").unwrap();
    }
    symlink("Logs", root.join("folder")).unwrap();
    symlink("Logs/é.jsonl", root.join("file")).unwrap();
    assert!(
        std::process::Command::new("mkfifo").arg(root.join("pipe")).status().unwrap().success()
    );
    let before = snapshot(folder.path());
    let tail = |path: &Path| JsonLinesFile::new(&root, path).tail(TailBounds::default()).wait();

    assert_eq!(tail("./Logs/é.jsonl".as_ref()).unwrap().unwrap().lines.len(), 1);
    assert_eq!(tail("Logs/absent.jsonl".as_ref()).unwrap(), None);
    let absolute = folder.path().join("outside.jsonl");
    for path in [
        "../outside.jsonl",
        "Logs/../file",
        "folder/é.jsonl",
        "file",
        "pipe",
        "",
        absolute.to_str().unwrap(),
    ] {
        assert_eq!(code(tail(path.as_ref())), "UnsafePath", "{path}");
    }
    assert_eq!(snapshot(folder.path()), before);
}
