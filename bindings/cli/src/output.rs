//! What the user sees: text on a terminal, JSON Lines in a pipe, and notes on standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};

use console::Style;
use indicatif::ProgressBar;
use jiff::tz::TimeZone;
use logkeel::wire::Wire;
use logkeel::{Cursor, SessionId, SetAside, Timestamp};

use crate::failure::{Failure, Result};
use crate::progress::{self, Measure};

pub(crate) struct Output {
    stdout: BufWriter<StdoutLock<'static>>,
    is_terminal: bool,
    line: String,
    had_problem: bool,
    progress: ProgressBar,
}

impl Output {
    pub(crate) fn new() -> Self {
        let stdout = io::stdout().lock();
        let is_terminal = stdout.is_terminal();
        let stdout = BufWriter::with_capacity(64 << 10, stdout);
        Self {
            stdout,
            is_terminal,
            line: String::new(),
            had_problem: false,
            progress: ProgressBar::hidden(),
        }
    }

    pub(crate) fn is_terminal(&self) -> bool {
        self.is_terminal
    }

    /// Prints one line: `json` in a pipe, or what `for_people` makes on a terminal.
    pub(crate) fn item(&mut self, json: &dyn Wire, for_people: impl FnOnce() -> String) -> Result {
        if self.is_terminal {
            return self.text(&for_people());
        }
        self.line.clear();
        json.append_to(&mut self.line);
        self.line.push('\n');
        self.stdout.write_all(self.line.as_bytes()).map_err(Failure::output)
    }

    pub(crate) fn text(&mut self, line: &str) -> Result {
        writeln!(self.stdout, "{}", harmless(line)).map_err(Failure::output)
    }

    /// Prints a part of a line, in colour if that is wanted.
    pub(crate) fn part(&mut self, style: &Style, text: &str) -> Result {
        write!(self.stdout, "{}", style.apply_to(harmless(text))).map_err(Failure::output)
    }

    /// Shows that work is going on, should it take long. What is printed meanwhile goes above that.
    pub(crate) fn start_work(&mut self, activity: &'static str, measure: &Measure) -> ProgressBar {
        self.end_work();
        self.progress = progress::start(activity, measure);
        self.progress.clone()
    }

    pub(crate) fn end_work(&mut self) {
        self.progress.finish_and_clear();
    }

    /// Passes bytes on as they are, so they must not be a user's if this is a terminal.
    pub(crate) fn bytes(&mut self, bytes: &[u8]) -> Result {
        self.stdout.write_all(bytes).map_err(Failure::output)
    }

    pub(crate) fn flush(&mut self) -> Result {
        self.progress.suspend(|| self.stdout.flush()).map_err(Failure::output)
    }

    /// Tells the user something that is no failure.
    pub(crate) fn note(&mut self, message: impl Display) {
        // What was printed comes first. If that fails, so will the last flush, which reports it.
        self.flush().ok();
        let message = crate::location::without_passwords(message.to_string());
        // With standard error gone there is nowhere left to say so.
        self.progress.suspend(|| writeln!(io::stderr(), "logkeel: {}", harmless(&message))).ok();
    }

    /// Tells the user if a write found a torn tail.
    pub(crate) fn note_set_aside(&mut self, id: &SessionId, aside: Option<&SetAside>) {
        if let Some(SetAside { bytes, path, .. }) = aside {
            let bytes = counted(*bytes, "byte");
            self.note(format_args!("session {id}: set aside a torn tail of {bytes} in {path}"));
        }
    }

    /// Tells the user of something that makes the command fail, though it may go on.
    pub(crate) fn problem(&mut self, message: impl Display) {
        self.had_problem = true;
        self.note(message);
    }

    pub(crate) fn had_problem(&self) -> bool {
        self.had_problem
    }
}

/// Tells the user something from any thread, such as why nothing seems to happen.
pub(crate) fn note_from_anywhere(message: &str) {
    // A progress bar may be on this line. With standard error gone there is nowhere left to say so.
    let start = if console::Term::stderr().is_term() { "\r\x1b[K" } else { "" };
    writeln!(io::stderr(), "{start}logkeel: {message}").ok();
}

/// Escapes what a terminal would obey or reorder. JSON text stays the same JSON.
pub(crate) fn harmless(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            escaped.extend(format!("\\u{:04x}", u32::from(c)).chars());
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// A time in the user's zone.
pub(crate) fn local_time(time: Timestamp) -> String {
    let instant = jiff::Timestamp::UNIX_EPOCH + time.since_epoch();
    TimeZone::system().to_datetime(instant).strftime("%F %T").to_string()
}

/// A record for people, with whichever of its cursor and time it has.
pub(crate) fn record_line(cursor: Option<Cursor>, ts: Option<Timestamp>, event: &str) -> String {
    let width = if cursor.is_some_and(Cursor::is_checked) { 14 } else { 5 };
    let columns =
        [cursor.map(|cursor| format!("{cursor:>width$}")), ts.map(local_time), Some(event.into())];
    columns.into_iter().flatten().collect::<Vec<_>>().join("  ")
}

/// What follows a session's ID, to say where it is.
pub(crate) fn in_namespace(name: Option<&str>) -> String {
    name.map_or_else(String::new, |name| format!(" in the namespace {name:?}"))
}

/// A count with its noun.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_terminal_gets_no_control_character() {
        assert_eq!(harmless("é\x1b[2J\u{9b}\u{7f}\u{202e}"), r"é\u001b[2J\u009b\u007f\u202e");
    }
}
