//! Events of no known program. A message in a common shape is read as one, and anything else is shown as JSON.

use super::{Program, ai_app};
use crate::json::Object;
use crate::transcript::Transcript;

#[derive(Default)]
pub(super) struct Plain;

impl Program for Plain {
    fn recognises(_: &Object<'_>) -> bool {
        false
    }

    fn read(&mut self, _: &Object<'_>, _: &mut Transcript) -> bool {
        false
    }
}

pub(crate) fn read(line: &Object<'_>, transcript: &mut Transcript) {
    let is_read = transcript.message(&line.get("message").object())
        || transcript.response_item(line)
        || ai_app::read(line, transcript);
    if !is_read {
        transcript.other(line.value);
    }
}
