//! The XML-like elements in which programs wrap what they add to a message.

use crate::entry::Role;
use crate::transcript::Transcript;

pub(crate) fn opens_with(text: &str, tag: &str) -> bool {
    let rest = text.trim_start().strip_prefix('<').and_then(|rest| rest.strip_prefix(tag));
    rest.is_some_and(|rest| rest.starts_with(['>', ' ']))
}

/// What is inside the element `tag`, if `text` starts with one, and what follows it.
pub(crate) fn leading<'a>(text: &'a str, tag: &str) -> Option<(&'a str, &'a str)> {
    let (_, rest) = opens_with(text, tag).then(|| text.split_once('>'))??;
    rest.split_once(&format!("</{tag}>"))
}

/// What comes before the element `tag`, if `text` ends with one on lines of its own, and what is inside it.
pub(crate) fn trailing<'a>(text: &'a str, tag: &str) -> Option<(&'a str, &'a str)> {
    let open = text.trim_end().strip_suffix('>')?.strip_suffix(tag)?.strip_suffix("</")?;
    open.rsplit_once(&format!("\n<{tag}>"))
}

impl Transcript {
    /// Adds the elements with these tags at either end of a prompt as context, and gives what is between them.
    pub(crate) fn take_context<'a>(&mut self, mut prompt: &'a str, tags: &[&str]) -> &'a str {
        while let Some((inside, rest)) = tags.iter().find_map(|tag| leading(prompt, tag)) {
            self.say(Role::System, inside);
            prompt = rest.trim_start();
        }
        while let Some((rest, inside)) = tags.iter().find_map(|tag| trailing(prompt, tag)) {
            self.say(Role::System, inside);
            prompt = rest.trim_end();
        }
        prompt
    }
}
