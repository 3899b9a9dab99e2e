//! `search`.

use crate::args::Search;
use crate::failure::Result;
use crate::location::Location;
use crate::output::Output;
use crate::progress::Measure;

pub(crate) fn search(store: &Location, args: &Search, output: &mut Output) -> Result {
    let store = store.open_read_only()?;
    let mut hits = match &args.id {
        Some(id) => store.session(id)?.search(&args.text),
        None => args.filters.apply(store.list()).search(&args.text),
    };
    output.start_work("Searching", &Measure::Time);
    for count in 0..args.limit.unwrap_or(usize::MAX) {
        let Some(hit) = hits.try_next().wait()? else {
            if count == 0 && output.is_terminal() {
                output.note("nothing was found");
            }
            break;
        };
        output.item(&hit, || {
            let place =
                hit.cursor.map_or_else(|| "title".into(), |cursor| cursor.seq().to_string());
            let words: Vec<_> = hit.snippet.split_whitespace().collect();
            format!("{}:{place}  {}", hit.session, words.join(" "))
        })?;
        output.flush()?;
    }
    Ok(())
}
