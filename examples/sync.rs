//! Keeps two devices in step with a hub over TCP. Any transport that carries a request and its
//! answer would do, since logkeel only makes and takes the bytes.
//!
//! Run it with `cargo run -p logkeel-examples --example sync`.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::time::Duration;

use logkeel::Store;
use logkeel::limits::SYNC_MESSAGE_BYTES;
use logkeel::sync::{Device, Hub, Report};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const PATIENCE: Option<Duration> = Some(Duration::from_secs(30));

/// Answers the one request of a connection. A real hub would first find out whose it is.
fn answer(hub: &Hub, mut connection: TcpStream) -> Result<()> {
    let mut request = Vec::new();
    connection.set_read_timeout(PATIENCE)?;
    (&connection).take(SYNC_MESSAGE_BYTES as u64 + 1).read_to_end(&mut request)?;
    Ok(connection.write_all(&hub.answer(request).wait()?.body)?)
}

/// Runs one round. If it breaks off, it can be run again.
fn sync(store: &Store, hub: SocketAddr) -> Result<Report> {
    let mut round = Device::new(store).round();
    while let Some(request) = round.next_request().wait()? {
        let (mut connection, mut answer) = (TcpStream::connect(hub)?, Vec::new());
        connection.set_read_timeout(PATIENCE)?;
        connection.write_all(&request)?;
        connection.shutdown(Shutdown::Write)?;
        connection.read_to_end(&mut answer)?;
        round.receive(answer);
    }
    Ok(round.report())
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let open = |name| logkeel::open(folder.path().join(name)).wait();
    let (hub, laptop, phone) = (Hub::new(&open("hub")?), open("laptop")?, open("phone")?);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let address = listener.local_addr()?;
    std::thread::spawn(move || {
        listener.incoming().try_for_each(|connection| answer(&hub, connection?))
    });

    let (on_laptop, on_phone) = (laptop.session("chat")?, phone.session("chat")?);
    on_laptop.append_all(["hi", "hello"]).wait()?;
    sync(&laptop, address)?;
    println!("the phone got {} new records", sync(&phone, address)?.records_received);

    // Both write while they are apart. What reaches the hub first stays live, and the other is a branch.
    on_laptop.append("from the laptop").wait()?;
    on_phone.append("from the phone").wait()?;
    for device in [&laptop, &phone, &laptop] {
        sync(device, address)?;
    }
    for (name, chat) in [("laptop", on_laptop), ("phone", on_phone)] {
        let branch = chat.branches().wait()?[0].id;
        let live: Vec<String> = chat.read().wait()?.records.events()?;
        let kept: Vec<String> = chat.read().branch(branch).wait()?.records.events()?;
        println!("on the {name}: {:?} is live, and {:?} is a branch", live[2], kept[2]);
    }
    Ok(())
}
