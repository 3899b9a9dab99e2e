//! `append`.

use logkeel::{Batch, Json, Session, Timestamp, jsonl};

use crate::args::Append;
use crate::failure::{Failure, Result};
use crate::input::Input;
use crate::location::Location;
use crate::output::{Output, counted};

pub(crate) fn append(store: &Location, args: &Append, output: &mut Output) -> Result {
    let session = store.open().wait()?.session(&args.id)?;
    let ts = args.ts.map(Timestamp::from_secs_f64).transpose()?;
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

/// Lines that arrived together share a commit, so a fast writer doesn't pay a sync for each.
fn store_and_acknowledge(session: &Session, batches: Vec<Batch>, output: &mut Output) -> Result {
    if batches.is_empty() {
        return Ok(());
    }
    let receipts: Vec<_> =
        session.append_each(batches).wait()?.into_iter().collect::<logkeel::Result<_>>()?;

    for aside in receipts.iter().filter_map(|receipt| receipt.set_aside.as_ref()) {
        let (id, bytes) = (session.id(), counted(aside.bytes, "byte"));
        output
            .note(format_args!("session {id}: set aside a torn tail of {bytes} in {}", aside.path));
    }
    let printed = receipts
        .iter()
        .try_for_each(|receipt| output.item(&receipt.seq, || receipt.seq.to_string()));
    match (printed.and_then(|()| output.flush()), receipts.last()) {
        (Err(Failure::OutputClosed), Some(last)) => Err(Failure::AppendCutShort(last.seq)),
        (result, _) => result,
    }
}
