//! Logs in which a message is written again whenever it changes. The last copy counts, at the first one's place.
//!
//! A chat that comes as one document is such a log too, since importing it again appends what has changed.

use std::collections::{HashMap, HashSet};

use crate::facts::Counts;
use crate::json::Value;
use crate::transcript::Transcript;

#[derive(Default)]
pub(crate) struct Messages {
    by_id: HashMap<String, Message>,
    /// The IDs that the latest header lists, if it lists them.
    listed: Option<HashSet<String>>,
}

struct Message {
    position: usize,
    /// What its last copy added to the counts.
    counts: Counts,
}

impl Messages {
    /// Has `read` add a copy of the message `id`, in place of any earlier one.
    pub(crate) fn read(
        &mut self,
        id: &str,
        transcript: &mut Transcript,
        read: impl FnOnce(&mut Transcript),
    ) {
        let (before, position) = (transcript.facts.counts, transcript.position());
        read(transcript);
        let counts = transcript.facts.counts.less(before);
        let Some(first) = self.by_id.get_mut(id) else {
            self.by_id.extend((!id.is_empty()).then(|| (id.into(), Message { position, counts })));
            return;
        };
        transcript.facts.counts =
            transcript.facts.counts.less(std::mem::replace(&mut first.counts, counts));
        transcript.starts_turn = false;
        let items = std::mem::take(&mut transcript.entry.items);
        match transcript.earlier(first.position) {
            Some(entry) => entry.items = items,
            // The first copy has been shown, so this one can only follow it.
            None => transcript.entry.items = items,
        }
    }

    pub(crate) fn position_of(&self, id: &str) -> Option<usize> {
        self.by_id.get(id).map(|message| message.position)
    }

    /// Notes a header's array of IDs.
    pub(crate) fn list(&mut self, ids: Value<'_>) {
        self.listed = ids.is_array().then(|| ids.elements().map(|id| id.word().into()).collect());
    }

    /// Takes back the messages that the chat no longer has.
    pub(crate) fn keep_listed(&self, transcript: &mut Transcript) {
        let Some(listed) = &self.listed else { return };
        for (_, message) in self.by_id.iter().filter(|(id, _)| !listed.contains(*id)) {
            transcript.take_back(message.position..message.position + 1);
        }
    }
}
