//! The first reading of a dropped file.

use logkeel_core::Json;
use logkeel_core::jsonl::{Cleaner, Events};
use logkeel_reader::{Chat, Facts, Format, Outline, SNIFFED_LINES};
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::to_json;

/// Finds the chats in a file if it starts with one, and otherwise the facts of the log that it is.
#[wasm_bindgen]
#[derive(Debug)]
pub struct Intake {
    cleaner: Cleaner,
    lines: Events,
    /// Whether it has chats, once its first value has shown that.
    has_chats: Option<bool>,
    outline: Outline,
    /// How many values of a file of chats were none.
    others: u64,
    /// How many values of a log were objects.
    objects: u64,
    /// Whether one of its first lines has shown its program.
    is_recognised: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Described<'a> {
    id: Option<&'a str>,
    title: Option<&'a str>,
    cwd: Option<&'a str>,
    parent: Option<&'a str>,
    last_active: Option<f64>,
    events: &'a [String],
}

fn describe(facts: &Facts, events: &[String]) -> String {
    to_json(&Described {
        id: facts.id.as_deref(),
        title: facts.title(),
        cwd: facts.cwd.as_deref(),
        parent: facts.parent.as_deref(),
        last_active: facts.times.map(|(_, last)| last.as_secs_f64()),
        events,
    })
}

#[wasm_bindgen]
impl Intake {
    /// An intake that passes over bad lines.
    #[wasm_bindgen(constructor)]
    #[expect(clippy::new_without_default, reason = "only JavaScript makes one")]
    pub fn new() -> Self {
        Self {
            cleaner: Cleaner::skipping(),
            lines: Events::new(),
            has_chats: None,
            outline: Outline::new(None),
            others: 0,
            objects: 0,
            is_recognised: false,
        }
    }

    /// Takes the next bytes, or none at the end of the file. It gives each chat that they complete.
    #[expect(clippy::needless_pass_by_value, reason = "JavaScript can't lend an optional array")]
    pub fn push(&mut self, chunk: Option<Vec<u8>>) -> Result<Vec<String>, JsError> {
        let (mut text, mut events) = (Vec::new(), Vec::new());
        match &chunk {
            Some(chunk) => self.cleaner.push(chunk, &mut text)?,
            None => self.cleaner.finish(&mut text)?,
        }
        self.lines.push(&text, &mut events)?;
        if chunk.is_none() {
            let torn = std::mem::take(&mut self.lines).finish_file(&mut events)?;
            self.others += self.cleaner.skipped().count + u64::from(torn > 0);
        }
        Ok(events.iter().filter_map(|event| self.take(event)).collect())
    }

    fn take(&mut self, event: &Json) -> Option<String> {
        let chat = (self.has_chats != Some(false)).then(|| Chat::of(event.raw())).flatten();
        if !*self.has_chats.get_or_insert(chat.is_some()) {
            self.outline.push(event.raw());
            self.is_recognised = self.is_recognised
                || (self.objects < SNIFFED_LINES as u64 && Format::of_event(event.raw()).is_some());
            self.objects += u64::from(event.raw().starts_with('{'));
            return None;
        }
        self.others += u64::from(chat.is_none());
        let Chat { format, events } = chat?;
        let mut outline = Outline::new(Some(format));
        for event in &events {
            outline.push(event);
        }
        Some(describe(&outline.finish(), &events))
    }

    /// How many values were bad, or were no chat among chats.
    #[wasm_bindgen(js_name = leftOut)]
    pub fn left_out(&self) -> u32 {
        self.others.try_into().unwrap_or(u32::MAX)
    }

    /// How many values of the log were objects.
    pub fn objects(&self) -> u32 {
        self.objects.try_into().unwrap_or(u32::MAX)
    }

    /// Whether the log is a known program's.
    #[wasm_bindgen(js_name = isRecognised)]
    pub fn is_recognised(&self) -> bool {
        self.is_recognised
    }

    /// The facts of the log, unless the file had chats.
    pub fn finish(self) -> Option<String> {
        (self.has_chats != Some(true)).then(|| describe(&self.outline.finish(), &[]))
    }
}
