//! `search`.

use crate::args::Search;
use crate::failure::Result;
use crate::location::Location;
use crate::output::Output;
use crate::progress::Measure;

pub(crate) fn search(store: &Location, args: &Search, output: &mut Output) -> Result {
    let store = store.open_read_only()?;
    let mut hits = match &args.id {
        Some(id) if args.branches => store.session(id)?.search_with_branches(&args.text),
        Some(id) => store.session(id)?.search(&args.text),
        None if args.branches => args.filters.apply(store.list()).search_with_branches(&args.text),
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
            let branch = hit.branch.map(|branch| format!(" (branch {branch})")).unwrap_or_default();
            format!("{}:{place}{branch}  {}", hit.session, words.join(" "))
        })?;
        output.flush()?;
    }
    Ok(())
}
