//! `read` and `tail`.

use std::fmt::Display;
use std::path::Path;

use logkeel::jsonl::{self, TailBounds};
use logkeel::wire::{Verbatim, Wire};
use logkeel::{Cursor, Damage, Error, JsonLinesFile, Page, Session, Timestamp, op};

use crate::args::{Read, Source, Tail};
use crate::failure::{Failure, Result};
use crate::followed_file::{FollowedFile, News};
use crate::input::Input;
use crate::location::Location;
use crate::output::{Output, counted, record_line};

enum Origin<'a> {
    Session(Session),
    File(&'a Path),
}

impl<'a> Origin<'a> {
    fn open(store: &Location, source: &'a Source) -> Result<Self> {
        if let Some(path) = &source.file {
            return Ok(Self::File(path));
        }
        let id = source.id.as_deref().unwrap_or_default();
        Ok(Self::Session(store.open().read_only().wait()?.session(id)?))
    }

    fn name(&self) -> String {
        match self {
            Self::Session(session) => format!("session {}", session.id()),
            Self::File(path) => path.display().to_string(),
        }
    }
}

pub(crate) fn read(store: &Location, args: &Read, output: &mut Output) -> Result {
    let after: Option<Cursor> = args.after.as_deref().map(str::parse).transpose()?;
    let limit = args.limit.unwrap_or(usize::MAX);
    let origin = Origin::open(store, &args.source)?;
    let mut printer =
        Printer { output, name: origin.name(), events_only: args.events, left: limit, torn: 0 };
    match origin {
        Origin::Session(session) => {
            let mut reader =
                session.read().after(after.unwrap_or(0.into())).limit(limit).salvage().stream();
            while let Some(page) = reader.try_next().wait()? {
                printer.page(&page, store)?;
            }
        }
        Origin::File(path) => read_file(path, after, &mut printer)?,
    }
    printer.finish();
    Ok(())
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
        if printer.left == 0 {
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
    let mut printer = Printer {
        output,
        name: origin.name(),
        events_only: args.events,
        left: usize::MAX,
        torn: 0,
    };
    let limit = Some(args.limit).filter(|_| args.bytes.is_none() && args.turns.is_none());
    match origin {
        Origin::Session(session) => {
            let mut tail = limit.into_iter().fold(session.tail().salvage(), op::Tail::limit);
            tail = args.bytes.into_iter().fold(tail, op::Tail::bytes);
            let page = args.turns.into_iter().fold(tail, op::Tail::turns).wait()?;
            printer.page(&page, store)?;
            if args.follow {
                let mut pages = session.read().after(page.cursor).salvage().follow();
                while let Some(mut later) =
                    printer.output.flush().and_then(|()| Ok(pages.try_next().wait()?))?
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
    printer.finish();
    Ok(())
}

fn follow_file(path: &Path, bounds: TailBounds, printer: &mut Printer<'_>) -> Result {
    let (mut file, tail) = FollowedFile::open(path, bounds)?;
    printer.lines(&tail)?;
    loop {
        printer.output.flush()?;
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

/// Prints good records, and names what was wrong among them.
struct Printer<'a> {
    output: &'a mut Output,
    name: String,
    events_only: bool,
    left: usize,
    torn: u64,
}

impl Printer<'_> {
    fn page(&mut self, page: &Page, store: &Location) -> Result {
        if !page.exists {
            self.note(format_args!("not found in {store}"));
        }
        let mut damage = page.damage.iter().peekable();
        for record in &page.records {
            while let Some(before) = damage.next_if(|damage| damage.after < record.seq) {
                self.damage(before);
            }
            if record.gap > 0 {
                self.note(format_args!(
                    "{} before seq {} went with damage that has been repaired",
                    counted(record.gap, "record"),
                    record.seq
                ));
            }
            self.record(&record, Some(record.cursor), Some(record.ts), record.raw())?;
        }
        damage.for_each(|after| self.damage(after));
        self.torn = page.torn;
        self.oversized_turn(page.oversized_turn);
        Ok(())
    }

    fn lines(&mut self, decoded: &jsonl::Decoded) -> Result {
        for line in &decoded.lines {
            match line {
                _ if self.left == 0 => break,
                Ok(entry) => self.record(entry, entry.cursor, entry.ts, &entry.raw)?,
                Err(damage) => self.damage(damage),
            }
        }
        self.torn = decoded.torn;
        self.oversized_turn(decoded.oversized_turn);
        Ok(())
    }

    fn oversized_turn(&mut self, was_met: bool) {
        if was_met {
            self.note("left out a turn that doesn't fit in the bytes allowed, and all before it");
        }
    }

    fn record(
        &mut self,
        json: &dyn Wire,
        cursor: Option<Cursor>,
        ts: Option<Timestamp>,
        event: &str,
    ) -> Result {
        self.left -= 1;
        if self.events_only {
            self.output.item(&Verbatim(event), || event.into())
        } else {
            self.output.item(json, || record_line(cursor, ts, event))
        }
    }

    fn damage(&mut self, damage: &Damage) {
        self.output.problem(format_args!(
            "{}: {damage} [{}]",
            self.name,
            Error::from(*damage).code()
        ));
    }

    fn note(&mut self, message: impl Display) {
        self.output.note(format_args!("{}: {message}", self.name));
    }

    fn finish(mut self) {
        if self.torn > 0 {
            let bytes = counted(self.torn, "byte");
            self.note(format_args!(
                "left out a torn tail of {bytes}: a write was cut short, or is under way"
            ));
        }
    }
}
