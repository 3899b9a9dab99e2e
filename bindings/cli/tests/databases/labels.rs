//! The index of labels, in a store that version 1.0 made or still writes to.

use logkeel::{InfoChange, Store};

use crate::server::{Kind, Place, Server, on_each};

fn give(store: &Store, id: &str, actor: &str) {
    let owner = InfoChange::new().agent("baker").actor(actor);
    store.session(id).unwrap().update().info(owner).wait().unwrap();
}

fn count_owned(store: &Store) -> usize {
    store.list().actor("ana").wait().unwrap().items.len()
}

/// Gives the info of the session "a" the label of some other owner. A query that goes by labels then misses it.
fn mislabel(place: &Place, kind: Kind) {
    place.execute(if kind == Kind::Redis {
        "ZADD @:owners 1 sessions/a/info.json"
    } else {
        "UPDATE @_objects SET owner = 1 WHERE key = 'sessions/a/info.json'"
    });
}

on_each!(expiry_gives_an_old_store_its_labels: and_pooled);
fn expiry_gives_an_old_store_its_labels(kind: Kind) {
    let place = Place::new(kind);
    give(&logkeel::open(&place.url).wait().unwrap(), "a", "ana");
    mislabel(&place, kind);
    place.execute(if kind == Kind::Redis {
        "SET @:schema 1"
    } else {
        "DROP INDEX @_owners; DROP INDEX @_dues; DROP INDEX @_staged;
         ALTER TABLE @_objects DROP COLUMN owner; ALTER TABLE @_objects DROP COLUMN due"
    });

    let store = logkeel::open(&place.url).wait().unwrap();
    give(&store, "b", "ana");
    assert_eq!(count_owned(&store), 2);
    assert_eq!(store.remove_expired().wait(), Ok(0));
    give(&store, "c", "ana");
    assert_eq!(count_owned(&store), 3);
    mislabel(&place, kind);
    assert_eq!(count_owned(&store), 2);
}

#[test]
fn a_postgres_user_who_may_not_change_the_tables_still_erases() {
    let server = Server::start(Kind::Postgres, &[]);
    server.tell(&format!("load {}", crate::formats::sample("v1/postgres.sql").display()));
    server.execute(
        "CREATE ROLE app LOGIN PASSWORD 's3cret/p' IN ROLE pg_read_all_data, pg_write_all_data",
    );
    let store =
        logkeel::open(server.url.replace("tester", "app").replace("%40ss", "")).wait().unwrap();
    let erased = store.agent("baker").actor("ann@example.com").erase().wait().unwrap();
    assert_eq!(erased.sessions, ["chat", "fork"]);
}
