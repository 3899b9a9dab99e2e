//! What released versions stored in each database.

#[path = "../../../../tests/formats/whole.rs"]
mod whole;

use self::whole::assert_opens_whole;
pub(crate) use self::whole::v1;
use crate::server::{Kind, Server, on_each};

#[test]
fn sqlite_in_format_1_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.db");
    std::fs::copy(v1("sqlite.db"), &file).unwrap();
    assert_opens_whole(format!("sqlite://{}", file.display()), true);
}

on_each!(a_server_in_format_1_opens_whole: servers);
fn a_server_in_format_1_opens_whole(kind: Kind) {
    let dump = v1(if kind == Kind::Redis { "redis.resp" } else { "postgres.sql" });
    let server = Server::start(kind, &[]);
    server.tell(&format!("load {}", dump.display()));
    assert_opens_whole(&server.url, true);
}
