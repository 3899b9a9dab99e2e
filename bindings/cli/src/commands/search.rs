//! `search`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use logkeel::model::AgentSnapshot;
use logkeel::wire::{self, Object, Wire};
use logkeel::{Cursor, Error, Record, Session, SessionInfo, Store, Timestamp, op};
use logkeel_reader::{Place, Query, Search};

use crate::args;
use crate::failure::{Failure, Result};
use crate::location::Location;
use crate::output::Output;
use crate::parallel;
use crate::progress::Measure;

/// How many hits each thread may be ahead by.
const MOST_WAITING: usize = 1000;

struct Hit {
    spot: Spot,
    snippet: String,
}

#[derive(Clone, Copy)]
enum Spot {
    Title,
    Snapshot,
    Record { cursor: Option<Cursor>, branch: Option<Cursor> },
}

pub(crate) fn search(store: &Location, args: &args::Search, output: &mut Output) -> Result {
    let is_raw = args.raw || !(args.conversation || output.is_terminal());
    let query = query_of(args, is_raw)?;
    let store = store.open_read_only()?;
    output.start_work("Searching", &Measure::Time);
    let sessions = sessions_of(&store, args)?;

    let (most, mut count) = (args.limit.unwrap_or(usize::MAX), 0);
    let work = |info: &SessionInfo, send: &mut dyn FnMut(logkeel::Result<Hit>) -> bool| {
        let mut searcher =
            Searcher { query: &query, is_raw, send, is_wanted: true, damage: info.error.clone() };
        let result =
            searcher.session(&store, info, args.branches).and(searcher.damage.map_or(Ok(()), Err));
        if let Some(error) = result.err().filter(|error| !matches!(error, Error::Deleted { .. })) {
            send(Err(error));
        }
    };
    let searched = parallel::in_order(&sessions, MOST_WAITING, work, |info, hit| {
        match hit {
            Ok(hit) => print(&info.id, &hit, output).map(|()| count += 1)?,
            Err(error) if error.session().is_some() => output.problem(Failure::from(error)),
            Err(error) => {
                output.problem(format_args!("session {}: {}", info.id, Failure::from(error)));
            }
        }
        // Reaching the limit ends the command as a reader who has seen enough does.
        if count < most { Ok(()) } else { Err(Failure::OutputClosed) }
    });
    if count == 0 && output.is_terminal() {
        output.note("nothing was found");
    }
    searched
}

fn query_of(args: &args::Search, is_raw: bool) -> Result<Query> {
    let mut query =
        if args.regex { Query::of_patterns(&args.text) } else { Query::new(&args.text) }?;
    if args.since.is_some() || args.until.is_some() {
        query = query.within(
            args.since.unwrap_or_default()..=args.until.unwrap_or(Timestamp::from_millis(u64::MAX)),
        );
    }
    Ok(if is_raw { query.raw() } else { query })
}

fn sessions_of(store: &Store, args: &args::Search) -> Result<Vec<SessionInfo>> {
    let mut sessions = match &args.id {
        _ if args.limit == Some(0) => Vec::new(),
        Some(id) => Vec::from_iter(store.session(id)?.info().wait()?),
        None => args.filters.apply(store.list()).wait()?.items,
    };
    if let Some(folder) = &args.project {
        // The folder may be gone, or be another machine's.
        let names = [
            std::path::absolute(folder).map_err(Failure::input(folder))?,
            folder.canonicalize().unwrap_or_else(|_| folder.clone()),
        ];
        sessions.retain(|info| {
            folder_of(info)
                .is_some_and(|own| names.iter().any(|name| Path::new(&own).starts_with(name)))
        });
    }
    Ok(sessions)
}

fn folder_of(info: &SessionInfo) -> Option<PathBuf> {
    wire::string(wire::get(info.custom.raw(), "cwd")?).map(PathBuf::from)
}

/// The search of one session.
struct Searcher<'a> {
    query: &'a Query,
    is_raw: bool,
    send: &'a mut dyn FnMut(logkeel::Result<Hit>) -> bool,
    /// False once no more hits are wanted.
    is_wanted: bool,
    /// The first damage. It hides no hit, and is reported after them.
    damage: Option<Error>,
}

impl Searcher<'_> {
    fn session(
        &mut self,
        store: &Store,
        info: &SessionInfo,
        has_branches: bool,
    ) -> logkeel::Result<()> {
        // A name that is no ID is that of a damaged session, which its info reports.
        let Ok(session) = store.session(&info.id) else { return Ok(()) };
        let mut search = Search::new(self.query.clone(), info.title.clone());
        if self.is_raw {
            self.hits(Spot::Title, search.in_title(info.last_active));
        }
        self.log(&mut search, &session.read(), None, &mut |_| true)?;
        let snapshot =
            if self.is_raw { None } else { session.document(AgentSnapshot::DOCUMENT).wait()? };
        let in_snapshot =
            snapshot.map(|snapshot| search.in_snapshot(snapshot.value.raw(), info.last_active));
        self.hits(Spot::Title, search.in_title(info.last_active));
        self.hits(Spot::Snapshot, in_snapshot.into_iter().flatten());
        self.found(&mut search, None, &mut |_| true);
        if has_branches { self.branches(&session) } else { Ok(()) }
    }

    fn branches(&mut self, session: &Session) -> logkeel::Result<()> {
        // Two branches may have records in common.
        let mut seen = HashSet::new();
        let mut is_new = |place: Place| seen.insert(place.cursor.map(|cursor| cursor.to_string()));
        for branch in session.branches().wait()? {
            let mut search = Search::new(self.query.clone(), None);
            let read = session.read().branch(branch.id).after(branch.from.seq());
            match self.log(&mut search, &read, Some(branch.id), &mut is_new) {
                // The branch has been removed or trimmed since it was listed.
                Err(Error::NotFound { .. } | Error::Trimmed { .. }) => {}
                result => result?,
            }
            self.found(&mut search, Some(branch.id), &mut is_new);
        }
        Ok(())
    }

    /// Gives `search` the records of `read`. It sends raw hits as they come, and leaves any others in `search`.
    fn log(
        &mut self,
        search: &mut Search,
        read: &op::Read,
        branch: Option<Cursor>,
        is_new: &mut dyn FnMut(Place) -> bool,
    ) -> logkeel::Result<()> {
        let place =
            |record: &Record<'_>| Place { cursor: Some(record.cursor), ts: Some(record.ts) };
        let mut pages = read.clone().salvage().stream();
        while let Some(page) = pages.try_next().wait()?.filter(|_| self.is_wanted) {
            self.damage = self.damage.take().or(page.damage.first().map(|&damage| damage.into()));
            if !page.records.iter().all(|record| search.skim(place(&record), record.raw())) {
                break;
            } else if self.is_raw {
                self.found(search, branch, is_new);
            }
        }
        if search.needs_reading() {
            let mut pages = read.clone().salvage().stream();
            while let Some(page) = pages.try_next().wait()? {
                self.damage =
                    self.damage.take().or(page.damage.first().map(|&damage| damage.into()));
                page.records.iter().for_each(|record| search.read(place(&record), record.raw()));
            }
        }
        search.finish();
        Ok(())
    }

    fn found(
        &mut self,
        search: &mut Search,
        branch: Option<Cursor>,
        is_new: &mut dyn FnMut(Place) -> bool,
    ) {
        while let Some(found) = search.pop() {
            let spot = Spot::Record { cursor: found.place.cursor, branch };
            self.hits(spot, is_new(found.place).then_some(found.snippet));
        }
    }

    fn hits(&mut self, spot: Spot, snippets: impl IntoIterator<Item = String>) {
        for snippet in snippets {
            self.is_wanted = self.is_wanted && (self.send)(Ok(Hit { spot, snippet }));
        }
    }
}

fn print(session: &str, Hit { spot, snippet }: &Hit, output: &mut Output) -> Result {
    let (cursor, branch) =
        if let Spot::Record { cursor, branch } = *spot { (cursor, branch) } else { (None, None) };
    let seq = cursor.map(Cursor::seq);
    let mut members: Vec<(_, &dyn Wire)> =
        vec![("session", &session), ("seq", &seq), ("cursor", &cursor), ("snippet", snippet)];
    members.extend(branch.as_ref().map(|branch| ("branch", branch as &dyn Wire)));
    members.extend(
        matches!(spot, Spot::Snapshot)
            .then_some(("document", &AgentSnapshot::DOCUMENT as &dyn Wire)),
    );
    output.item(&Object(&members), || {
        let unnumbered =
            if matches!(spot, Spot::Title) { "title" } else { AgentSnapshot::DOCUMENT };
        let place = seq.map_or_else(|| unnumbered.into(), |seq| seq.to_string());
        let words: Vec<_> = snippet.split_whitespace().collect();
        let branch = branch.map(|branch| format!(" (branch {branch})")).unwrap_or_default();
        format!("{session}:{place}{branch}  {}", words.join(" "))
    })?;
    output.flush()
}
