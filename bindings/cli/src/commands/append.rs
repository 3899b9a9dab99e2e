//! `append`.

use logkeel::{Batch, Cursor, Json, Session, Timestamp, jsonl, op};

use crate::args::Append;
use crate::failure::{Failure, Result};
use crate::input::Input;
use crate::location::Location;
use crate::output::Output;

pub(crate) fn append(store: &Location, args: &Append, output: &mut Output) -> Result {
    let session = store.open()?.session(&args.id)?;
    let ts = args.ts.map(Timestamp::from_secs_f64).transpose()?;
    if args.batch || args.expect.is_some() || args.key.is_some() {
        return append_batch(&session, args, ts, output);
    }
    // The lines before a bad one are appends of their own, so they are stored first.
    let mut starts_turn = args.turn;
    let mut store_then = |events: Vec<Json>, parsed: logkeel::Result<()>| {
        let batch = |event| {
            let batch = ts.into_iter().fold(Batch::new([event]), Batch::ts);
            if std::mem::take(&mut starts_turn) { batch.turn() } else { batch }
        };
        store_and_acknowledge(&session, events.into_iter().map(batch).collect(), output)?;
        parsed.map_err(|error| Failure::from(error.in_session(session.id())))
    };

    let (mut input, mut lines) = (Input::stdin(), jsonl::Events::new());
    while let Some(chunk) = input.next_chunk()? {
        let mut events = Vec::new();
        let parsed = lines.push(chunk, &mut events);
        store_then(events, parsed)?;
    }
    let mut events = Vec::new();
    let parsed = lines.finish(&mut events);
    store_then(events, parsed)
}

fn append_batch(
    session: &Session,
    args: &Append,
    ts: Option<Timestamp>,
    output: &mut Output,
) -> Result {
    let expect = args.expect.as_deref().map(str::parse::<Cursor>).transpose()?;
    let events = Input::stdin().all_events(session.id())?;
    let count = events.len() as u64;
    let mut append =
        if args.turn { session.append_all(events).turn() } else { session.append_all(events) };
    append = ts.into_iter().fold(append, op::Append::ts);
    append = expect.into_iter().fold(append, op::Append::expect);
    let receipt = args.key.as_deref().into_iter().fold(append, op::Append::key).wait()?;
    output.note_set_aside(session.id(), receipt.set_aside.as_ref());
    if args.batch {
        return output.item(&receipt, || receipt.cursor.to_string());
    }
    (receipt.seq + 1 - count..=receipt.seq)
        .try_for_each(|seq| output.item(&seq, || seq.to_string()))
}

/// Lines that arrived together share a commit, so a fast writer doesn't pay a sync for each.
fn store_and_acknowledge(session: &Session, batches: Vec<Batch>, output: &mut Output) -> Result {
    if batches.is_empty() {
        return Ok(());
    }
    let receipts: Vec<_> =
        session.append_each(batches).wait()?.into_iter().collect::<logkeel::Result<_>>()?;

    for receipt in &receipts {
        output.note_set_aside(session.id(), receipt.set_aside.as_ref());
    }
    let printed = receipts
        .iter()
        .try_for_each(|receipt| output.item(&receipt.seq, || receipt.seq.to_string()));
    match (printed.and_then(|()| output.flush()), receipts.last()) {
        (Err(Failure::OutputClosed), Some(last)) => Err(Failure::AppendCutShort(last.seq)),
        (result, _) => result,
    }
}
