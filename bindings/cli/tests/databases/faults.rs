//! Servers that die, hang and lose writes, and connections that are cut.

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use logkeel::{Durability, Session};

use crate::server::{Kind, Place, SECRET, Server, on_each};

fn chat(url: &str) -> Session {
    logkeel::open(url).wait().unwrap().session("chat").unwrap()
}

fn events<T: serde::de::DeserializeOwned>(chat: &Session) -> Vec<T> {
    chat.read().wait().unwrap().records.events().unwrap()
}

/// Ends the writers even if the test fails.
struct SetOnDrop<'a>(&'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

fn a_killed_server_loses_nothing_acknowledged(kind: Kind) {
    let kills = if std::env::var_os("LOGKEEL_SOAK").is_some() { 100 } else { 5 };
    let server = Server::start(kind, &[]);
    let url = &format!("{}?timeout=60", server.url);
    let (total, is_over) = (&AtomicUsize::new(0), &AtomicBool::new(false));
    let write = |writer: usize| {
        let (chat, mut acknowledged, mut unknown) = (chat(url), Vec::new(), 0);
        for n in (0..).take_while(|_| !is_over.load(Relaxed)) {
            match chat.append(&(writer, n)).wait() {
                Ok(receipt) => acknowledged.push((receipt.cursor, (writer, n))),
                Err(error) if error.code() == "OutcomeUnknown" => unknown += 1,
                Err(error) => panic!("{error}"),
            }
            total.fetch_add(1, Relaxed);
        }
        (acknowledged, unknown)
    };
    let mut follower = chat(url).read().follow();
    let (written, followed) = std::thread::scope(|scope| {
        let ending = SetOnDrop(is_over);
        let writers = [0, 1, 2, 3].map(|writer| scope.spawn(move || write(writer)));
        let mut followed = Vec::new();
        for round in 0..=kills {
            let enough = total.load(Relaxed) + 100;
            while followed.len() < enough {
                let page = follower.try_next().wait().unwrap().unwrap();
                followed.extend(page.records.events::<(usize, usize)>().unwrap());
            }
            if round < kills {
                server.tell("kill");
                server.tell("start");
            }
        }
        drop(ending);
        (writers.map(|writer| writer.join().unwrap()), followed)
    });

    let page = chat(url).read().wait().unwrap();
    let stored: BTreeSet<_> = page
        .records
        .iter()
        .map(|record| (record.cursor.to_string(), record.event().unwrap()))
        .collect();
    let all = page.records.events::<(usize, usize)>().unwrap();
    assert_eq!(all.iter().collect::<BTreeSet<_>>().len(), all.len(), "none is stored twice");
    assert!(all.starts_with(&followed));
    for (acknowledged, _) in &written {
        assert!(
            acknowledged
                .iter()
                .all(|&(cursor, event)| stored.contains(&(cursor.to_string(), event)))
        );
    }
    let unknown: usize = written.iter().map(|(_, unknown)| unknown).sum();
    println!("{kind:?}: {kills} kills, {} records, {unknown} outcomes unknown", all.len());
    assert_eq!(unknown, 0, "a server that comes back in time settles every append");
}
on_each!(a_killed_server_loses_nothing_acknowledged: servers);

fn a_dead_or_hung_server_gives_a_typed_error(kind: Kind) {
    let server = Server::start(kind, &[]);
    let chat = chat(&format!("{}?timeout=2", server.url));
    chat.append(&1).wait().unwrap();
    let fails = |error: logkeel::Error, codes: &[&str]| {
        let message = error.to_string();
        assert!(codes.contains(&error.code()), "{message}");
        assert!(message.contains("127.0.0.1") && !message.contains(SECRET), "{message}");
    };

    server.tell("freeze");
    fails(chat.append(&2).key("two").wait().unwrap_err(), &["Unavailable"]);
    server.tell("thaw");
    chat.append(&2).key("two").wait().unwrap();

    // This one is sent with no read before it, and lands when the server wakes.
    server.tell("freeze");
    fails(chat.append(&3).key("three").wait().unwrap_err(), &["OutcomeUnknown"]);
    server.tell("thaw");
    chat.append(&3).key("three").wait().unwrap();

    server.tell("kill");
    fails(chat.read().wait().unwrap_err(), &["Unavailable"]);
    fails(chat.append(&0).wait().unwrap_err(), &["Unavailable"]);
    server.tell("start");
    chat.append(&4).wait().unwrap();
    assert_eq!(events::<u8>(&chat), [1, 2, 3, 4]);
}
on_each!(a_dead_or_hung_server_gives_a_typed_error: servers);

/// Another writer grows the log back to the same length, which a check of length alone would pass.
fn a_writer_notices_that_a_crash_lost_its_append(kind: Kind) {
    let server =
        Server::start(kind, if kind == Kind::Redis { &["--appendonly", "no"] } else { &[] });
    let open = || logkeel::open(&server.url).durability(Durability::Relaxed).wait().unwrap();
    let [first, second] = [open(), open()].map(|store| store.session("chat").unwrap());
    let now = logkeel::Timestamp::from_millis(4_000_000_000_000);
    first.append("kept").ts(now).wait().unwrap();
    let (keep, restore) = match kind {
        Kind::Redis => ("SAVE", None),
        // A crash loses relaxed commits only by chance, so the loss is made by hand.
        _ => (
            "CREATE TABLE kept AS TABLE logkeel_objects",
            Some(
                "UPDATE logkeel_objects o SET len = k.len FROM kept k WHERE k.id = o.id;
                 DELETE FROM logkeel_chunks c USING kept k WHERE k.id = c.object AND c.start >= k.len",
            ),
        ),
    };
    server.execute(keep);
    first.append("lost").ts(now).wait().unwrap();
    restore.inspect(|restore| server.execute(restore));
    server.tell("kill");
    server.tell("start");

    second.append("anew").ts(now).wait().unwrap();
    // Reconnects. An append that was sent to the old server could not be settled.
    first.tail().limit(0).wait().unwrap();
    first.append("last").ts(now).wait().unwrap();
    assert_eq!(events::<String>(&second), ["kept", "anew", "last"]);
}
on_each!(a_writer_notices_that_a_crash_lost_its_append: servers);

/// What becomes of a request whose connection is cut.
#[derive(Clone, Copy)]
enum Fate {
    Lost,
    CarriedOut,
    /// After the client has moved on.
    CarriedOutLate,
}

/// Passes bytes on to `server`, and gives its own address. It cuts the connection at the next request
/// that holds `marker`, whenever it has been given a fate for that.
fn cutting_proxy(server: String, marker: &'static [u8], fate: Arc<Mutex<Option<Fate>>>) -> String {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let pass_on = move |mut client: TcpStream, mut server: TcpStream| {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(count @ 1..) = client.read(&mut buffer) {
            let request = &buffer[..count];
            let is_marked = request.windows(marker.len()).any(|window| window == marker);
            let fate = fate.lock().unwrap().take_if(|_| is_marked);
            if fate.is_some() {
                client.shutdown(Shutdown::Both).unwrap();
            }
            match fate {
                Some(Fate::Lost) => break,
                Some(Fate::CarriedOutLate) => std::thread::sleep(Duration::from_millis(30)),
                Some(Fate::CarriedOut) | None => {}
            }
            server.write_all(request).unwrap();
        }
        server.shutdown(Shutdown::Write).ok();
    };
    std::thread::spawn(move || {
        for client in listener.incoming() {
            let (client, server) = (client.unwrap(), TcpStream::connect(&server).unwrap());
            client.set_nodelay(true).and(server.set_nodelay(true)).unwrap();
            let (mut from, mut to) = (server.try_clone().unwrap(), client.try_clone().unwrap());
            let pass_on = pass_on.clone();
            std::thread::spawn(move || std::io::copy(&mut from, &mut to).ok());
            std::thread::spawn(move || pass_on(client, server));
        }
    });
    address
}

fn a_cut_connection_stores_nothing_twice(kind: Kind) {
    let (place, next_fate) = (Place::new(kind), Arc::default());
    let server = place.url.rsplit_once('@').unwrap().1.split_once('/').unwrap().0;
    let proxy = cutting_proxy(server.into(), b"\"marked\"", Arc::clone(&next_fate));
    let (through_proxy, direct) = (chat(&place.url.replace(server, &proxy)), chat(&place.url));
    let mut expected = Vec::new();
    let mut append = |chat: &Session, event: &str| {
        expected.push((event.to_owned(), expected.len()));
        chat.append(&expected.last()).wait().unwrap();
    };
    append(&through_proxy, "first");
    for fate in [Fate::Lost, Fate::CarriedOut, Fate::CarriedOutLate] {
        for is_overtaken in [false, true] {
            if is_overtaken {
                append(&direct, "direct");
            }
            *next_fate.lock().unwrap() = Some(fate);
            append(&through_proxy, "marked");
            assert!(next_fate.lock().unwrap().is_none());
        }
    }
    std::thread::sleep(Duration::from_millis(100));
    assert_eq!(events::<(String, usize)>(&direct), expected);
}
on_each!(a_cut_connection_stores_nothing_twice: servers);
