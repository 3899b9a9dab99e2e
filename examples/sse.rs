//! Streams a store's sessions as server-sent events. Each event's ID is its record's cursor, so a browser
//! that reconnects goes on with no gap or repeat, whichever process wrote meanwhile.
//!
//! Run it with `cargo run -p logkeel-examples --example sse -- .logkeel 8080`. Then watch
//! `/sessions/chat-1` while `logkeel append chat-1` writes.

use std::convert::Infallible;
use std::net::Ipv4Addr;

use axum::Router;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::routing::get;
use futures_util::{Stream, StreamExt, stream};
use logkeel::{Cursor, Error, Page, Record, Store};

type Refusal = (StatusCode, String);

async fn follow(
    State(store): State<Store>,
    Path(id): Path<String>,
    headers: HeaderMap,
) -> Result<Sse<impl Stream<Item = Result<Event, Infallible>>>, Refusal> {
    let refuse = |error: Error| (StatusCode::BAD_REQUEST, error.to_string());
    let after = match headers.get("last-event-id") {
        Some(last) => String::from_utf8_lossy(last.as_bytes()).parse().map_err(refuse)?,
        None => Cursor::START,
    };
    let pages = store.session(id).map_err(refuse)?.read().after(after).follow();
    let events = pages.flat_map(|page| stream::iter(events_of(page))).map(Ok);
    Ok(Sse::new(events).keep_alive(KeepAlive::default()))
}

/// An error ends the feed, and so the response. The browser then reconnects.
fn events_of(page: logkeel::Result<Page>) -> Vec<Event> {
    let event =
        |record: Record<'_>| Event::default().id(record.cursor.to_string()).data(record.raw());
    match page {
        Ok(page) => page.records.iter().map(event).collect(),
        // What the client has is not this history. With the ID 0, it asks for all of it next time.
        Err(
            error @ (Error::StaleCursor { .. } | Error::Trimmed { .. } | Error::Deleted { .. }),
        ) => {
            vec![Event::default().event("reset").id("0").data(error.code())]
        }
        Err(error) => {
            eprintln!("{error}");
            vec![Event::default().event("failure").data(error.code())]
        }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1);
    let (location, port) = args.next().zip(args.next()).ok_or("usage: sse STORE PORT")?;
    let store = logkeel::open(location).read_only().await?;
    let listener = tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port.parse()?)).await?;
    println!("http://{}/sessions/chat-1", listener.local_addr()?);
    let routes = Router::new().route("/sessions/{id}", get(follow)).with_state(store);
    Ok(axum::serve(listener, routes).await?)
}
