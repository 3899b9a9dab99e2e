//! Searching a conversation.

use logkeel_core::Timestamp;
use logkeel_reader::Query;
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::{place, seq_of, to_json};

/// A [`logkeel_reader::Search`].
#[wasm_bindgen]
#[derive(Debug)]
pub struct Search(logkeel_reader::Search);

#[derive(Serialize)]
struct Hit {
    seq: Option<u64>,
    snippet: String,
}

#[wasm_bindgen]
impl Search {
    /// A search for all of `terms`, in the session that has this title.
    #[wasm_bindgen(constructor)]
    #[expect(clippy::needless_pass_by_value, reason = "JavaScript can't lend an array")]
    pub fn new(terms: Vec<String>, title: Option<String>) -> Result<Self, JsError> {
        Ok(Self(logkeel_reader::Search::new(Query::new(&terms)?, title)))
    }

    /// Takes the next event, and tells whether to go on.
    pub fn skim(&mut self, seq: f64, event: &str) -> bool {
        self.0.skim(place(seq), event)
    }

    /// Ends the skimming, and tells whether the whole log must be read.
    #[wasm_bindgen(js_name = needsReading)]
    pub fn needs_reading(&mut self) -> bool {
        self.0.needs_reading()
    }

    /// Takes the next event of the whole log.
    pub fn read(&mut self, seq: f64, event: &str) {
        self.0.read(place(seq), event);
    }

    /// Ends the log, and gives the hits in the title, in any snapshot and in the log.
    pub fn finish(mut self, snapshot: Option<String>) -> String {
        self.0.finish();
        let in_snapshot =
            snapshot.map(|snapshot| self.0.in_snapshot(&snapshot, Timestamp::default()));
        let unnumbered = self
            .0
            .in_title(Timestamp::default())
            .into_iter()
            .chain(in_snapshot.into_iter().flatten());
        let in_log = std::iter::from_fn(|| self.0.pop())
            .map(|found| Hit { seq: Some(seq_of(found.place)), snippet: found.snippet });
        to_json(
            &unnumbered.map(|snippet| Hit { seq: None, snippet }).chain(in_log).collect::<Vec<_>>(),
        )
    }
}
