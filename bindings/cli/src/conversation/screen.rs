//! How a conversation looks on a terminal.

use std::collections::HashMap;

use console::{Style, Term};
use logkeel_reader::{Entry, Item, Place, Role};
use similar::ChangeTag;

use super::input::{changes, spelt_out};
use super::note_text;
use crate::failure::Result;
use crate::output::{Output, counted, harmless, local_time};

/// How much of what is folded is shown.
const FOLDED_LINES: usize = 3;

const PLAIN: Style = Style::new();
const DIM: Style = Style::new().dim();

/// What was printed last.
#[derive(PartialEq, Eq)]
enum Last {
    Nothing,
    /// Its line has not been ended.
    Piece,
    Call(String),
    Lines,
}

pub(super) struct Screen {
    is_full: bool,
    width: usize,
    last: Last,
    /// The calls that have had no result, by ID.
    calls: HashMap<String, String>,
}

impl Screen {
    pub(super) fn new(is_full: bool) -> Self {
        let width = Term::stdout().size().1.into();
        Self { is_full, width, last: Last::Nothing, calls: HashMap::new() }
    }

    fn call(
        &mut self,
        output: &mut Output,
        id: String,
        name_and_gist: &str,
        input: &str,
    ) -> Result {
        let changes = changes(input);
        let tally = changes.as_ref().map(|lines| {
            let count = |wanted| lines.iter().filter(|(tag, _)| *tag == wanted).count();
            format!("  +{} -{}", count(ChangeTag::Insert), count(ChangeTag::Delete))
        });
        let title = format!("{name_and_gist}{}", tally.unwrap_or_default());
        self.line(output, &PLAIN.yellow(), "  ▸ ", &title)?;
        self.calls.insert(id.clone(), title);
        self.last = Last::Call(id);
        match changes {
            _ if !self.is_full => Ok(()),
            None => self.folded(output, &spelt_out(input)),
            Some(lines) => lines.iter().try_for_each(|(tag, line)| {
                let style = match tag {
                    ChangeTag::Insert => PLAIN.green(),
                    ChangeTag::Delete => PLAIN.red(),
                    ChangeTag::Equal => DIM,
                };
                self.line(output, &style, "  │ ", &format!("{tag} {line}"))
            }),
        }
    }

    fn labelled(&self, output: &mut Output, label: &str, text: &str) -> Result {
        self.line(output, &DIM, "  ▸ ", label)?;
        self.folded(output, text)
    }

    fn folded(&self, output: &mut Output, text: &str) -> Result {
        let mut lines =
            text.trim_end().lines().filter(|line| self.is_full || !line.trim().is_empty());
        for line in lines.by_ref().take(if self.is_full { usize::MAX } else { FOLDED_LINES }) {
            self.line(output, &DIM, "  │ ", line)?;
        }
        match lines.count() {
            0 => Ok(()),
            more => {
                self.line(output, &DIM, "  │ ", &format!("… {}", counted(more as u64, "more line")))
            }
        }
    }

    /// One line of the terminal, unless nothing is to be cut.
    fn line(&self, output: &mut Output, style: &Style, lead: &str, text: &str) -> Result {
        let line = format!("{lead}{}", harmless(&untabbed(text)));
        let width = if self.is_full { usize::MAX } else { self.width };
        output.part(style, &console::truncate_str(&line, width, "…"))?;
        output.text("")
    }
}

impl super::Style for Screen {
    fn heading(&mut self, output: &mut Output, speaker: Role, entry: &Entry) -> Result {
        if self.last != Last::Nothing {
            output.text("")?;
        }
        match speaker {
            Role::User => output.part(&PLAIN.bold().green(), "You")?,
            _ => {
                output.part(&PLAIN.bold().cyan(), entry.model.as_deref().unwrap_or("Assistant"))?;
            }
        }
        let time = entry.time.or(entry.place.ts).map(local_time);
        for detail in [number_of(entry.place), time].into_iter().flatten() {
            output.part(&DIM, &format!("  {detail}"))?;
        }
        output.text("")
    }

    fn item(&mut self, output: &mut Output, item: Item, place: Place) -> Result {
        let last = std::mem::replace(&mut self.last, Last::Lines);
        match item {
            Item::Text { role: Role::System, text } => self.labelled(output, "context", &text),
            Item::Text { text, .. } | Item::Damage { text } => {
                text.trim_end().lines().try_for_each(|line| output.text(&untabbed(line)))
            }
            Item::Piece { text } => {
                self.last = Last::Piece;
                text.split('\n').enumerate().try_for_each(|(index, line)| {
                    (index > 0).then(|| output.text("")).transpose()?;
                    output.part(&PLAIN, &untabbed(line.trim_end_matches('\r')))
                })
            }
            Item::Thinking { text } => self.labelled(output, "thinking", &text),
            Item::Call { id, name, input, gist } => {
                self.call(output, id, &format!("{name}  {gist}"), &input)
            }
            Item::Result { id, output: text, is_error } => {
                let call = self.calls.remove(&id);
                if last != Last::Call(id) {
                    self.line(output, &DIM.yellow(), "  ◂ ", call.as_deref().unwrap_or("result"))?;
                }
                if is_error {
                    self.line(output, &PLAIN.red(), "  │ ", "failed:")?;
                }
                self.folded(output, &text)
            }
            Item::Image { .. } => self.line(output, &DIM, "  · ", "Image"),
            Item::Subagent { session } => self.line(output, &DIM, "  · Subagent: ", &session),
            Item::Note { label, detail } => {
                self.line(output, &DIM, "  · ", &note_text(label, &detail))
            }
            Item::Other { json } => {
                output.part(
                    &DIM,
                    &number_of(place).map(|number| number + "  ").unwrap_or_default(),
                )?;
                output.text(&json)
            }
        }
    }

    fn end_pieces(&mut self, output: &mut Output) -> Result {
        if self.last == Last::Piece {
            self.last = Last::Lines;
            output.text("")?;
        }
        Ok(())
    }
}

fn number_of(place: Place) -> Option<String> {
    place.cursor.map(|cursor| format!("#{}", cursor.seq()))
}

fn untabbed(line: &str) -> String {
    line.replace('\t', "    ")
}
