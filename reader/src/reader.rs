//! Giving each event to its program.

use crate::chat::Chat;
use crate::entry::Place;
use crate::json::{Object, Value};
use crate::programs::{self, Format, Program};
use crate::transcript::{Detail, Transcript};

pub(crate) struct Reader {
    pub(crate) format: Option<Format>,
    program: Box<dyn Program>,
    pub(crate) transcript: Transcript,
}

impl Reader {
    /// With no `format`, the first event that shows one decides it.
    pub(crate) fn new(format: Option<Format>, detail: Detail) -> Self {
        let mut reader = Self {
            format: None,
            program: Format::JsonLines.program(),
            transcript: Transcript::new(detail),
        };
        reader.adopt(format);
        reader
    }

    pub(crate) fn adopt(&mut self, format: Option<Format>) {
        if let Some(format) = format.filter(|_| self.format.is_none()) {
            (self.format, self.program) = (Some(format), format.program());
            self.transcript.is_recognised = true;
        }
    }

    /// Reads an event, which may be a whole chat. It tells whether the event means the same without the others.
    pub(crate) fn read(&mut self, place: Place, event: &str) -> bool {
        let line = Value(event).object();
        let may_be_chat = self.format.is_none_or(Format::has_documents);
        let Some(chat) = may_be_chat.then(|| Chat::of_object(&line)).flatten() else {
            return self.read_line(place, &line);
        };
        self.adopt(Some(chat.format));
        for event in &chat.events {
            self.read_line(place, &Value(event).object());
        }
        true
    }

    fn read_line(&mut self, place: Place, line: &Object<'_>) -> bool {
        if self.format.is_none() {
            self.adopt(Format::of_line(line));
        }
        let transcript = &mut self.transcript;
        transcript.begin(place);
        transcript.set_time(line.first(&["timestamp", "ts"]));
        // The app can go on with a chat in any log.
        if programs::ai_app::is_message(line) || !self.program.read(line, transcript) {
            programs::plain::read(line, transcript);
        }
        transcript.end();
        self.program.stands_alone(line) && !programs::ai_app::is_piece(line)
    }

    pub(crate) fn settle(&mut self) {
        self.program.settle(&mut self.transcript);
    }
}
