//! Databases as they are hosted: behind a pooler, with their own certificates, and with few rights.

use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use logkeel::Durability::{Relaxed, Strict};

use crate::rig::Ran;
use crate::server::{Kind, Place, Server, on_each};
use crate::settings::{append, fails};

#[test]
fn a_pooler_keeps_nothing_of_ours_for_its_other_clients() {
    let server = Server::start(Kind::PgBouncer, &[]);
    let store = logkeel::open(&server.url).durability(Relaxed).wait().unwrap();
    let chat = store.session("chat").unwrap();
    let mut follower = chat.read().follow();
    for n in 0..20 {
        chat.append(&n).wait().unwrap();
        follower.try_next().wait().unwrap();
    }
    // The pooler gives out the connection that was used last.
    server.execute(
        "DO $$ BEGIN
            ASSERT NOT EXISTS (SELECT FROM pg_settings WHERE source = 'session' AND name <> 'application_name');
            ASSERT NOT EXISTS (SELECT FROM pg_prepared_statements);
            ASSERT NOT EXISTS (SELECT FROM pg_stat_activity WHERE query LIKE 'LISTEN%');
            ASSERT NOT EXISTS (SELECT FROM pg_listening_channels());
        END $$",
    );
}

#[test]
fn a_restart_behind_a_pooler_is_outlasted() {
    let server = Server::start(Kind::PgBouncer, &[]);
    let chat = logkeel::open(&server.url).wait().unwrap().session("chat").unwrap();
    chat.append(&1).wait().unwrap();
    server.tell("kill");
    server.tell("start");
    assert_eq!(chat.append(&2).wait().unwrap().seq, 2);
}

fn a_self_signed_certificate_is_used_if_it_is_named_or_none_is_verified(kind: Kind) {
    let server = Server::self_signed(kind);
    assert_eq!(append(&server.secure_url, Strict), Ok(1));
    let (address, _) = server.secure_url.split_once('?').unwrap();
    assert_eq!(append(&format!("{address}?sslmode=no-verify"), Strict), Ok(2));

    let (_, anothers) = Server::shared(kind).secure_url.split_once('?').unwrap();
    fails(append(&format!("{address}?{anothers}"), Strict), "Unavailable", "certificate");
}
on_each!(a_self_signed_certificate_is_used_if_it_is_named_or_none_is_verified: servers);

fn an_unknown_option_is_named(kind: Kind) {
    let url = format!("{}&pool_mode=x", Place::new(kind).url);
    fails(logkeel::open(url).wait(), "InvalidArgument", "pool_mode");
}
on_each!(an_unknown_option_is_named);

#[test]
fn a_store_is_found_along_the_search_path_unless_a_schema_is_named() {
    let server = Server::start(Kind::Postgres, &[]);
    assert_eq!(append(&server.url, Strict), Ok(1));
    // It comes before `public` on the default search path.
    server.execute("CREATE SCHEMA tester");
    assert_eq!(append(&server.url, Strict), Ok(2));
    assert_eq!(append(&format!("{}?schema=tester", server.url), Strict), Ok(1));
    assert_eq!(append(&format!("{}?schema=public", server.url), Strict), Ok(3));
}

#[test]
fn sqlite_is_read_in_a_read_only_folder() {
    const NOBODY: u32 = 65534;
    let place = Place::new(Kind::Sqlite);
    append(&place.url, Strict).unwrap();
    let shell = |script: &str| {
        let mut shell = Command::new("sh");
        shell.args(["-c", script, env!("CARGO_BIN_EXE_logkeel")]).current_dir(&place.folder);
        assert!(shell.status().unwrap().success());
    };
    shell("cp \"$0\" logkeel && chmod -R a+rX,a-w .");
    let run = |args: &[&str]| {
        let mut command = Command::new(place.folder.path().join("logkeel"));
        // Root would be let in regardless.
        if place.folder.path().metadata().unwrap().uid() == 0 {
            command.uid(NOBODY).gid(NOBODY);
        }
        Ran::from(command.args(["--store", &place.url]).args(args).output().unwrap())
    };
    let (read, removal) = (run(&["read", "chat", "--events"]), run(&["rm", "chat"]));
    shell("chmod -R u+w .");
    assert_eq!(read.ok(), "0\n");
    removal.says(1, "readonly");
}

/// A cluster refuses a script's command on a key that was not declared, if that is in another slot. A
/// lone server doesn't, so this watches what the scripts do.
#[test]
fn redis_scripts_touch_only_the_keys_that_they_declare() {
    use std::io::{BufRead, BufReader, Write};

    let server = Server::start(Kind::Redis, &[]);
    let address = server.url.rsplit_once('@').unwrap().1.trim_end_matches("/1");
    let mut monitor = std::net::TcpStream::connect(address).unwrap();
    monitor.write_all(b"AUTH s3cret/p@ss\r\nMONITOR\r\n").unwrap();
    let mut lines = BufReader::new(monitor).lines().map(Result::unwrap);
    assert_eq!(lines.nth(1).unwrap(), "+OK");

    let chat = logkeel::open(&server.url).wait().unwrap().session("chat").unwrap();
    chat.append_all(vec!["x".repeat(100_000); 30]).wait().unwrap();
    let other = logkeel::open(&server.url).wait().unwrap().session("chat").unwrap();
    other.read().wait().unwrap();
    other.start_draft().wait().unwrap().commit([1]).wait().unwrap();
    other.trim().records(20).wait().unwrap();
    chat.fork("fork").wait().unwrap().delete().wait().unwrap();
    server.execute("ECHO finished");

    let (mut declared, mut touched) = (Vec::new(), 0);
    for line in lines.take_while(|line| !line.ends_with("\"finished\"")) {
        let (source, command) = line.split_once("] \"").unwrap();
        let words: Vec<_> = command.trim_end_matches('"').split("\" \"").collect();
        if words[0].starts_with("EVAL") {
            declared =
                words[3..][..words[2].parse().unwrap()].iter().map(|&key| key.to_owned()).collect();
        } else if source.ends_with("lua")
            && words.len() > 1
            && words[0] != "PUBLISH"
            && words[0] != "INFO"
        {
            assert!(declared.iter().any(|key| key == words[1]), "{} {}", words[0], words[1]);
            touched += 1;
        }
    }
    assert!(touched > 100);
}
