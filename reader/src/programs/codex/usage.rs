//! Codex's usage. It states running totals, which in a fork go on from its parent's.

use std::time::Duration;

use logkeel_core::Timestamp;

use crate::facts::Usage;
use crate::json::{Object, Value};
use crate::transcript::Transcript;

/// Nothing marks where a fork's copy of its parent's lines ends. But those are written at once, and a model takes
/// longer than this to answer.
const LONGEST_PAUSE_IN_A_COPY: Duration = Duration::from_millis(400);

#[derive(Default)]
pub(super) struct Totals {
    last: Usage,
    start: Start,
    last_time: Option<Timestamp>,
}

/// Whether the total at the fork is still to be learnt, and how.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Start {
    #[default]
    Known,
    /// It is the last one among the copied lines.
    Copying,
    /// It is the first one, less the response that this counts if there has been any.
    Uncopied { has_answered: bool },
}

impl Totals {
    pub(super) fn begin(&mut self, is_fork: bool, has_base: bool) {
        if has_base {
            self.start = Start::Uncopied { has_answered: false };
        } else if is_fork {
            self.start = Start::Copying;
        }
    }

    pub(super) fn note_line(&mut self, time: Option<Timestamp>) {
        let pause = time
            .zip(self.last_time)
            .map(|(now, last)| now.since_epoch().saturating_sub(last.since_epoch()));
        if self.start == Start::Copying && pause > Some(LONGEST_PAUSE_IN_A_COPY) {
            self.start = Start::Known;
        }
        self.last_time = time.or(self.last_time);
    }

    pub(super) fn note_answer(&mut self) {
        if let Start::Uncopied { has_answered } = &mut self.start {
            *has_answered = true;
        }
    }

    pub(super) fn read(&mut self, info: &Object<'_>, transcript: &mut Transcript) {
        let Some(total) = usage_in(info.get("total_token_usage")) else { return };
        let before = std::mem::replace(&mut self.last, total);
        let added = match self.start {
            Start::Copying => return,
            Start::Uncopied { has_answered } => {
                self.start = Start::Known;
                usage_in(info.get("last_token_usage")).filter(|_| has_answered).unwrap_or_default()
            }
            // Some versions count from 0 again when a session is resumed.
            Start::Known if total.input < before.input => total,
            Start::Known => total.with(u64::saturating_sub, before),
        };
        transcript.add_usage(Usage { responses: u64::from(added.input > 0), ..added });
    }
}

fn usage_in(counts: Value<'_>) -> Option<Usage> {
    let [input, cached, output] =
        ["input_tokens", "cached_input_tokens", "output_tokens"].map(|name| counts.get(name));
    counts.is_object().then(|| Usage::of(&[input], cached, &[output]))
}
