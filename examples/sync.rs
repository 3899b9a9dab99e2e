//! Keeps a copy of a session up to date over TCP. Any transport would do: the copy says where it
//! ends, and the original answers with an archive of what came after.
//!
//! Run it with `cargo run -p logkeel-examples --example sync`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};

use logkeel::{Cursor, Error, ImportedSession, Store};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const SESSION: &str = "chat";

/// Answers one request, which is a cursor on a line.
fn serve(original: &Store, mut connection: TcpStream) -> Result<()> {
    let mut request = String::new();
    BufReader::new(&connection).read_line(&mut request)?;
    let since = |cursor: Cursor| original.export().session_after(SESSION, cursor).stream();
    let mut archive = since(request.trim().parse()?);
    loop {
        match archive.try_next().wait() {
            Ok(Some(chunk)) => connection.write_all(&chunk)?,
            Ok(None) => return Ok(()),
            // Nothing has been sent yet. Given all of it, the copy can tell how the two differ.
            Err(Error::StaleCursor { .. } | Error::Trimmed { .. }) => {
                archive = since(Cursor::START);
            }
            Err(error) => return Err(error.into()),
        }
    }
}

fn pull(copy: &Store, original: SocketAddr) -> Result<ImportedSession> {
    let end = copy.session(SESSION)?.info().wait()?.map_or(Cursor::START, |info| info.cursor);
    let mut connection = TcpStream::connect(original)?;
    writeln!(connection, "{end}")?;
    let (mut import, mut buffer) = (copy.import(), vec![0; 64 << 10]);
    while let count @ 1.. = connection.read(&mut buffer)? {
        import = import.push(&buffer[..count]).wait()?;
    }
    // A connection that broke off fails here, and has stored nothing.
    Ok(import.finish().wait()?.sessions.pop().ok_or("the archive has no session")?)
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let original = logkeel::open(folder.path().join("laptop")).wait()?;
    let copy = logkeel::open(folder.path().join("phone")).wait()?;
    let (chat, listener) =
        (original.session(SESSION)?, TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?);
    let address = listener.local_addr()?;
    std::thread::spawn(move || {
        listener.incoming().try_for_each(|connection| serve(&original, connection?))
    });

    for messages in [&["hi", "hello"][..], &["how do I feed a starter?"], &[]] {
        let last = chat.append_all(messages).wait()?.cursor;
        let pulled = pull(&copy, address)?;
        println!("{}: {} new, and now at {}", pulled.outcome.name(), pulled.added, pulled.cursor);
        assert_eq!((pulled.added, pulled.cursor), (messages.len() as u64, last));
    }

    chat.append("from the laptop").wait()?;
    copy.session(SESSION)?.append("from the phone").wait()?;
    let error = pull(&copy, address).expect_err("the two have parted");
    println!("{error}");
    assert!(matches!(error.downcast_ref(), Some(Error::Diverged { .. })));
    Ok(())
}
