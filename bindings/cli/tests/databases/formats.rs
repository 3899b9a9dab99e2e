//! What released versions stored in each database.

#[path = "../../../../tests/formats/whole.rs"]
mod whole;

pub(crate) use self::whole::sample;
use self::whole::{assert_format_1_opens, assert_format_2_opens};
use crate::server::{Kind, Server, on_each};

fn sqlite_with(format: &str) -> (tempfile::TempDir, String) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.db");
    std::fs::copy(sample(format).join("sqlite.db"), &file).unwrap();
    (folder, format!("sqlite://{}", file.display()))
}

fn server_with(kind: Kind, format: &str) -> Server {
    let dump = sample(format).join(if kind == Kind::Redis { "redis.resp" } else { "postgres.sql" });
    let server = Server::start(kind, &[]);
    server.tell(&format!("load {}", dump.display()));
    server
}

#[test]
fn sqlite_in_format_1_opens_whole() {
    let (_folder, url) = sqlite_with("v1");
    assert_format_1_opens(url, true);
}

#[test]
fn sqlite_in_format_2_opens_whole() {
    let (_folder, url) = sqlite_with("v2");
    assert_format_2_opens(url, true);
}

on_each!(a_server_in_format_1_opens_whole: servers);
fn a_server_in_format_1_opens_whole(kind: Kind) {
    assert_format_1_opens(&server_with(kind, "v1").url, true);
}

on_each!(a_server_in_format_2_opens_whole: servers);
fn a_server_in_format_2_opens_whole(kind: Kind) {
    assert_format_2_opens(&server_with(kind, "v2").url, true);
}
