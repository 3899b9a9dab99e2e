//! Servers that can't keep a promise, and schemas that are not ours.

use logkeel::{Durability, Error, Result};

use crate::rig::Rig;
use crate::server::{Kind, Place, Server, on_each};

#[track_caller]
pub(crate) fn fails<T: std::fmt::Debug>(result: Result<T>, code: &str, message: &str) {
    let error: Error = result.unwrap_err();
    assert!(error.code() == code && error.to_string().contains(message), "{error:?}");
}

pub(crate) fn append(url: &str, durability: Durability) -> Result<u64> {
    Ok(logkeel::open(url).durability(durability).wait()?.session("chat")?.append(&0).wait()?.seq)
}

#[test]
fn strict_on_redis_needs_a_server_that_syncs() {
    let server = Server::start(Kind::Redis, &["--appendonly", "no", "--appendfsync", "everysec"]);
    let chat = logkeel::open(&server.url).wait().unwrap().session("chat").unwrap();
    fails(chat.append(&0).wait(), "Unavailable", "has \"appendonly no\"");
    let command = |args| Rig::new().feed(&format!("--store {} {args}", server.url), "0\n");
    command("append chat").says(1, "choose relaxed durability");
    assert_eq!(command("append chat --durability relaxed").ok(), "1\n");

    server.execute("CONFIG SET appendonly yes");
    fails(chat.append(&0).wait(), "Unavailable", "has \"appendfsync everysec\"");
    server.execute("CONFIG SET appendfsync always");
    assert_eq!(chat.append(&0).wait().unwrap().seq, 2);

    server.execute("ACL SETUSER default -config resetchannels");
    fails(append(&server.url, Durability::Strict), "Unavailable", "won't show");
    assert_eq!(append(&format!("{}?appendfsync=always", server.url), Durability::Strict), Ok(3));
}

#[test]
fn a_full_redis_refuses_a_whole_commit_and_still_deletes() {
    let server = Server::start(Kind::Redis, &[]);
    let chat = logkeel::open(&server.url).wait().unwrap().session("chat").unwrap();
    chat.append("kept").wait().unwrap();
    server.execute("CONFIG SET maxmemory 1");
    fails(chat.replace(["new"]).wait(), "StorageFull", "");
    assert_eq!(chat.read().wait().unwrap().records.events::<String>().unwrap(), ["kept"]);
    assert_eq!(chat.delete().wait(), Ok(true));

    server.execute("CONFIG SET maxmemory 1gb maxmemory-policy allkeys-lru");
    fails(append(&server.url, Durability::Relaxed), "Unavailable", "noeviction");
}

#[test]
fn strict_on_postgres_needs_fsync() {
    let server = Server::start(Kind::Postgres, &["-c", "fsync=off"]);
    fails(append(&server.url, Durability::Strict), "Unavailable", "fsync = on");
    assert_eq!(append(&server.url, Durability::Relaxed), Ok(1));
    assert_eq!(append(&format!("{}?durable=true", server.url), Durability::Strict), Ok(2));
}

#[test]
fn a_postgres_user_who_may_only_read_can_read() {
    let place = Place::new(Kind::Postgres);
    append(&place.url, Durability::Strict).unwrap();
    place.execute("CREATE ROLE reader LOGIN PASSWORD 's3cret/p' IN ROLE pg_read_all_data");
    let url = place.url.replace("tester", "reader").replace("%40ss", "");
    assert_eq!(logkeel::open(&url).wait().unwrap().list().limit(1).wait().unwrap().items.len(), 1);
    fails(append(&url, Durability::Strict), "Unavailable", "permission denied");
}

fn a_newer_schema_is_refused(kind: Kind) {
    let place = Place::new(kind);
    append(&place.url, Durability::Strict).unwrap();
    place.execute(if kind == Kind::Redis {
        "SET @:schema 2"
    } else {
        "UPDATE @_schema SET version = 2"
    });
    fails(logkeel::open(&place.url).wait(), "NewerFormat", "its schema (2;");
}
on_each!(a_newer_schema_is_refused);

fn a_lost_chunk_is_damage_that_hides_no_other_session(kind: Kind) {
    let place = Place::new(kind);
    append(&place.url, Durability::Strict).unwrap();
    place.execute(match kind {
        Kind::Redis => "HSET @:objects sessions/chat/events.jsonl 'gone 7 9'",
        _ => "DELETE FROM @_chunks WHERE object = (SELECT id FROM @_objects WHERE key LIKE '%.jsonl')",
    });
    let store = logkeel::open(&place.url).wait().unwrap();
    store.session("sound").unwrap().append(&0).wait().unwrap();
    fails(store.session("chat").unwrap().read().wait(), "Unreadable", "events.jsonl");
    let items = store.list().limit(5).wait().unwrap().items;
    let marks: Vec<_> = items.iter().map(|item| (&*item.id, item.error.is_some())).collect();
    assert_eq!(marks, [("sound", false), ("chat", true)]);
}
on_each!(a_lost_chunk_is_damage_that_hides_no_other_session);

#[test]
fn sqlite_is_one_private_file_that_reading_never_creates() {
    use std::os::unix::fs::PermissionsExt;

    let place = Place::new(Kind::Sqlite);
    let store = logkeel::open(&place.url).wait().unwrap();
    let chat = store.session("chat").unwrap();
    assert!(
        !chat.read().wait().unwrap().exists
            && store.list().limit(1).wait().unwrap().items.is_empty()
    );
    assert_eq!(place.folder.path().read_dir().unwrap().count(), 0);

    chat.append(&0).wait().unwrap();
    chat.delete().wait().unwrap();
    drop((chat, store));
    let files: Vec<_> =
        place.folder.path().join("data").read_dir().unwrap().map(|file| file.unwrap()).collect();
    assert_eq!(
        (files.len(), files[0].metadata().unwrap().permissions().mode() & 0o777),
        (1, 0o600)
    );
    let left = "SELECT (SELECT count(*) FROM @_chunks), (SELECT max(keys) FROM @_changes)"
        .replace('@', &place.prefix);
    assert_eq!(place.sqlite(&left), "1|\n", "only the format's marker stays");

    std::fs::write(files[0].path(), "not a database, and long enough to show it".repeat(9))
        .unwrap();
    fails(logkeel::open(&place.url).wait(), "Unavailable", "not a database");
}

#[test]
fn a_redis_user_who_lacks_a_command_writes_nothing() {
    let server = Server::start(Kind::Redis, &[]);
    server.execute("ACL SETUSER app on >pw ~logkeel:* &logkeel:* +@all -@dangerous +info -zadd");
    let (_, address) = server.url.rsplit_once('@').unwrap();
    let url = format!("redis://app:pw@{address}?appendfsync=always");
    fails(append(&url, Durability::Strict), "Unavailable", "may not run ZADD");
    server.execute("ACL SETUSER app +zadd");
    assert_eq!(append(&url, Durability::Strict), Ok(1));
}

#[test]
fn postgres_keeps_to_the_first_schema_of_the_search_path() {
    let place = Place::new(Kind::Postgres);
    append(&place.url, Durability::Strict).unwrap();
    place.execute("CREATE SCHEMA tenant");
    let url = format!("{}&options=-c%20search_path%3Dtenant,public", place.url);
    assert_eq!(append(&url, Durability::Strict), Ok(1));
}

#[test]
fn a_postgres_commit_that_waits_for_a_lock_fails_for_certain() {
    let server = Server::start(Kind::Postgres, &["-c", "max_prepared_transactions=1"]);
    let chat =
        logkeel::open(format!("{}?timeout=4", server.url)).wait().unwrap().session("chat").unwrap();
    chat.append(&0).wait().unwrap();
    server.execute("BEGIN; LOCK logkeel_chunks IN SHARE MODE; PREPARE TRANSACTION 'holder'");
    fails(chat.append(&1).wait(), "Unavailable", "lock timeout");
    server.execute("ROLLBACK PREPARED 'holder'");
    assert_eq!(chat.append(&2).wait().unwrap().seq, 2);
}

#[test]
fn a_restored_sqlite_file_goes_back_to_wal() {
    let place = Place::new(Kind::Sqlite);
    append(&place.url, Durability::Strict).unwrap();
    place.sqlite("PRAGMA journal_mode = DELETE");
    append(&place.url, Durability::Strict).unwrap();
    assert_eq!(place.sqlite("PRAGMA journal_mode"), "wal\n");
    fails(
        append(&format!("{}&prefix=sqlite", place.url), Durability::Strict),
        "InvalidArgument",
        "reserves",
    );
}
