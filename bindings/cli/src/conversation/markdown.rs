//! A conversation in Markdown, to paste into an issue or a document.
//!
//! A message keeps its own Markdown. But its HTML stays text, and it can't swallow the messages after it.

use std::collections::HashMap;

use logkeel_reader::{Entry, Item, Place, Role};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::input::{changes, spelt_out};
use super::{Style, note_text};
use crate::failure::Result;
use crate::output::{Output, counted, harmless};

/// How much of a tool's result is kept, unless all is asked for.
const KEPT_LINES: usize = 20;
const SUMMARY_CHARS: usize = 100;

pub(super) struct Markdown {
    is_full: bool,
    pieces: String,
    /// The names of the calls that have had no result, by ID.
    calls: HashMap<String, String>,
}

impl Markdown {
    /// Unless it `is_full`, results are cut short, and thoughts, instructions and the input of calls are left out.
    pub(super) fn new(is_full: bool) -> Self {
        Self { is_full, pieces: String::new(), calls: HashMap::new() }
    }

    fn result(&mut self, output: &mut Output, id: &str, text: &str, is_error: bool) -> Result {
        let name = self.calls.remove(id).unwrap_or_else(|| "a tool".into());
        let mut lines = text.trim_end().lines();
        let mut kept: Vec<_> =
            lines.by_ref().take(if self.is_full { usize::MAX } else { KEPT_LINES }).collect();
        let more = Some(lines.count() as u64)
            .filter(|&more| more > 0)
            .map(|more| format!("… {}", counted(more, "more line")));
        kept.extend(more.as_deref());
        let summary = format!("{} of {name}", if is_error { "Failure" } else { "Result" });
        block(output, &folded(&summary, &fenced("", &kept.join("\n"))))
    }
}

impl Style for Markdown {
    fn heading(&mut self, output: &mut Output, speaker: Role, _: &Entry) -> Result {
        block(output, if speaker == Role::User { "### You" } else { "### Assistant" })
    }

    fn item(&mut self, output: &mut Output, item: Item, _: Place) -> Result {
        let text = match item {
            Item::Text { role: Role::System, .. } | Item::Thinking { .. } if !self.is_full => {
                return Ok(());
            }
            Item::Text { role: Role::System, text } => folded("Context", &fenced("", &text)),
            Item::Thinking { text } => folded("Thinking", &contained(&text)),
            Item::Text { text, .. } | Item::Damage { text } => contained(&text),
            Item::Piece { text } => {
                self.pieces.push_str(&text);
                return Ok(());
            }
            Item::Call { id, name, input, gist } => {
                let gist: String = gist.chars().take(SUMMARY_CHARS).collect();
                let line = format!("▸ **{}** {}", escaped(&name), escaped(&gist));
                self.calls.insert(id, name);
                match changes(&input) {
                    _ if !self.is_full => line,
                    None => format!("{line}\n\n{}", fenced("", &spelt_out(&input))),
                    Some(lines) => {
                        let lines: Vec<_> =
                            lines.iter().map(|(tag, line)| format!("{tag}{line}")).collect();
                        format!("{line}\n\n{}", fenced("diff", &lines.join("\n")))
                    }
                }
            }
            Item::Result { id, output: text, is_error } => {
                return self.result(output, &id, &text, is_error);
            }
            Item::Image { .. } => "*Image*".into(),
            Item::Subagent { session } => format!("*Subagent: {}*", escaped(&session)),
            Item::Note { label, detail } => format!("*{}*", escaped(&note_text(label, &detail))),
            Item::Other { json } => fenced("json", &json),
        };
        block(output, &text)
    }

    fn end_pieces(&mut self, output: &mut Output) -> Result {
        let text = std::mem::take(&mut self.pieces);
        if text.trim().is_empty() { Ok(()) } else { block(output, &contained(&text)) }
    }
}

/// Prints `text` and a blank line. Its tabs stay, since they matter in code.
fn block(output: &mut Output, text: &str) -> Result {
    for line in text.trim_end().lines().chain([""]) {
        let parts: Vec<_> = line.split('\t').map(harmless).collect();
        output.bytes((parts.join("\t") + "\n").as_bytes())?;
    }
    Ok(())
}

fn folded(summary: &str, body: &str) -> String {
    let summary =
        summary.replace('&', "&amp;").replace('<', "&lt;").replace(char::is_whitespace, " ");
    format!("<details><summary>{summary}</summary>\n\n{body}\n\n</details>")
}

/// A block of code, whose fence is longer than any in it.
fn fenced(language: &str, code: &str) -> String {
    let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", code.trim_end())
}

/// Text on one line, none of which is Markdown.
fn escaped(text: &str) -> String {
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let is_special = |c: &char| "\\`*_[]<>&~|#!$".contains(*c);
    words.chars().flat_map(|c| is_special(&c).then_some('\\').into_iter().chain([c])).collect()
}

/// A message with its HTML escaped, and with a block of code closed if it ends inside one.
fn contained(message: &str) -> String {
    let mut text = String::from(message.trim_end());
    // Escaping a block of HTML can turn its lines into Markdown, in which other HTML shows.
    while let Some(escaped) = with_html_escaped(&text) {
        text = escaped;
    }
    let followed = format!("{text}\n\nnext");
    let fences = Parser::new(&followed).into_offset_iter().filter_map(|(event, range)| {
        matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_)))).then_some(range)
    });
    if let Some(open) = fences.last().filter(|range| range.end == followed.len()) {
        let fence = followed[open].trim_start();
        text.push('\n');
        text.extend(fence.chars().take_while(|&c| fence.starts_with(c)));
    }
    text
}

/// It is `None` if `text` has no HTML.
fn with_html_escaped(text: &str) -> Option<String> {
    let (mut escaped, mut copied) = (String::new(), 0);
    for (event, range) in Parser::new(text).into_offset_iter() {
        if matches!(event, Event::Html(_) | Event::InlineHtml(_)) && range.start >= copied {
            escaped.extend([&text[copied..range.start], &text[range.clone()].replace('<', "&lt;")]);
            copied = range.end;
        }
    }
    Some(escaped + &text[copied..]).filter(|escaped| escaped != text)
}
