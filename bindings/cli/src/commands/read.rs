//! `read` and `tail`.

use std::path::Path;

use logkeel::jsonl::{self, TailBounds};
use logkeel::{Cursor, Damage, JsonLinesFile, Session, Store, op};

use crate::args::{Read, Source, Tail};
use crate::failure::{Failure, Result};
use crate::followed_file::{FollowedFile, News};
use crate::input::Input;
use crate::location::Location;
use crate::output::Output;
use crate::parallel;
use crate::printer::Printer;

enum Origin<'a> {
    Session(Store, Session),
    File(&'a Path),
}

impl<'a> Origin<'a> {
    fn open(store: &Location, source: &'a Source) -> Result<Self> {
        if let Some(path) = &source.file {
            return Ok(Self::File(path));
        }
        let id = source.id.as_deref().unwrap_or_default();
        let store = store.open_read_only()?;
        let session = store.session(id).map_err(|error| {
            let hint = if Path::new(id).is_file() { "; to read a file, pass --file" } else { "" };
            Failure::Refused(format!("{}{hint}", Failure::from(error)))
        });
        session.map(|session| Self::Session(store, session))
    }

    fn name(&self) -> String {
        match self {
            Self::Session(_, session) => format!("session {}", session.id()),
            Self::File(path) => path.display().to_string(),
        }
    }
}

pub(crate) fn read(store: &Location, args: &Read, output: &mut Output) -> Result {
    let after: Option<Cursor> = args.after.as_deref().map(str::parse).transpose()?;
    let branch: Option<Cursor> = args.branch.as_deref().map(str::parse).transpose()?;
    let limit = args.limit.unwrap_or(usize::MAX);
    let origin = Origin::open(store, &args.source)?;
    let mut printer = Printer::new(output, origin.name(), &args.form, limit);
    let result = match origin {
        Origin::Session(opened, session) => {
            if after.is_none() {
                printer.prelude(&opened, &session)?;
            }
            let read = session.read().after(after.unwrap_or(0.into())).limit(limit);
            read_session(branch.into_iter().fold(read, op::Read::branch), store, &mut printer)
        }
        Origin::File(path) => read_file(path, after, &mut printer),
    };
    // What came before a failure is printed too.
    result.and(printer.finish())
}

fn read_session(read: op::Read, store: &Location, printer: &mut Printer<'_>) -> Result {
    parallel::read_ahead(read.salvage().stream(), |page| printer.page(&page, store))
}

fn read_file(path: &Path, after: Option<Cursor>, printer: &mut Printer<'_>) -> Result {
    let (mut input, mut decoder) = (Input::open(path)?, jsonl::Decoder::new(after));
    let (mut cleaner, mut is_over) = (jsonl::Cleaner::new(), false);
    while !is_over {
        let (chunk, mut text) = (input.next_chunk()?, Vec::new());
        is_over = chunk.is_none();
        let cleaned = if let Some(chunk) = chunk {
            cleaner.push(chunk, &mut text)
        } else {
            cleaner.finish(&mut text)
        };
        printer.lines(&decoder.push(&text).map_err(Failure::in_file(path))?)?;
        if printer.is_full() {
            return Ok(());
        } else if let Err(error) = cleaned {
            printer.lines(&decoder.finish().map_err(Failure::in_file(path))?)?;
            return Err(Failure::in_file(path)(error));
        }
    }
    printer.lines(&decoder.finish().map_err(Failure::in_file(path))?)
}

pub(crate) fn tail(store: &Location, args: &Tail, output: &mut Output) -> Result {
    let origin = Origin::open(store, &args.source)?;
    let mut printer = Printer::new(output, origin.name(), &args.form, usize::MAX);
    let limit = Some(args.limit).filter(|_| args.bytes.is_none() && args.turns.is_none());
    match origin {
        Origin::Session(_, session) => {
            let mut tail = limit.into_iter().fold(session.tail().salvage(), op::Tail::limit);
            tail = args
                .branch
                .as_deref()
                .map(str::parse)
                .transpose()?
                .into_iter()
                .fold(tail, op::Tail::branch);
            tail = args.bytes.into_iter().fold(tail, op::Tail::bytes);
            let page = args.turns.into_iter().fold(tail, op::Tail::turns).wait()?;
            printer.page(&page, store)?;
            if args.follow {
                let mut pages = session.read().after(page.cursor).salvage().follow();
                while let Some(mut later) =
                    printer.flush().and_then(|()| Ok(pages.try_next().wait()?))?
                {
                    // It goes on from the last good record, and so meets the damage after that again.
                    let is_new = |new: &Damage| {
                        page.damage
                            .iter()
                            .all(|told| (told.after, told.offset) != (new.after, new.offset))
                    };
                    later.damage.retain(is_new);
                    printer.page(&later, store)?;
                }
            }
        }
        Origin::File(path) => {
            let mut bounds = limit.into_iter().fold(TailBounds::default(), TailBounds::limit);
            bounds = args.bytes.into_iter().fold(bounds, TailBounds::bytes);
            bounds = args.turns.into_iter().fold(bounds, TailBounds::turns);
            if args.follow {
                return follow_file(path, bounds, &mut printer);
            }
            printer.lines(&tail_file(path, bounds)?)?;
        }
    }
    printer.finish()
}

fn follow_file(path: &Path, bounds: TailBounds, printer: &mut Printer<'_>) -> Result {
    let (mut file, tail) = FollowedFile::open(path, bounds)?;
    printer.lines(&tail)?;
    loop {
        printer.flush()?;
        match file.next()? {
            News::Lines(lines) => printer.lines(&lines)?,
            News::Rewritten => printer.note("it was rewritten, so it is read again from its start"),
        }
    }
}

fn tail_file(path: &Path, bounds: TailBounds) -> Result<jsonl::Decoded> {
    // The user named this very path, so its symlinks are theirs to follow.
    let real = path.canonicalize().map_err(Failure::input(path))?;
    let file =
        JsonLinesFile::new(real.parent().unwrap_or(&real), real.file_name().unwrap_or_default());
    let tail = file.tail(bounds).wait().map_err(Failure::in_file(path))?;
    tail.ok_or_else(|| Failure::input(path)(std::io::ErrorKind::NotFound.into()))
}
