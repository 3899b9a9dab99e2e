//! What to search for.

use std::ops::RangeInclusive;

use logkeel_core::wire::Phrase;
use logkeel_core::{Error, Result, Timestamp};

use super::text::{as_rendered, is_in_run};

/// Terms that must all be in one message, in any order. Case is ignored.
#[derive(Clone, Debug)]
pub struct Query {
    terms: Vec<Term>,
    /// A part of some term that the JSON of any match holds too.
    sign: Option<Phrase>,
    times: Option<RangeInclusive<Timestamp>>,
    pub(super) is_raw: bool,
}

#[derive(Clone, Debug)]
enum Term {
    Phrase(Phrase),
    #[cfg(feature = "regex")]
    Pattern(regex::Regex),
}

impl Query {
    /// Each term is text to find as it stands.
    pub fn new(terms: &[impl AsRef<str>]) -> Result<Self> {
        let phrases = terms.iter().map(|term| Phrase::new(term.as_ref()).map(Term::Phrase));
        let runs = terms.iter().flat_map(|term| term.as_ref().split(|c| !is_in_run(c)));
        let longest =
            runs.max_by_key(|run| run.len()).filter(|run| !run.is_empty()).map(String::from);
        // Emphasis can start between any two other characters.
        let single =
            || terms.iter().flat_map(|term| term.as_ref().chars()).find(|c| c.is_alphanumeric());
        let sign = longest.or_else(|| single().map(String::from)).map(|sign| Phrase::new(&sign));
        Self::of(phrases.collect::<Result<_>>()?, sign.transpose()?)
    }

    /// Each term is a regular expression.
    #[cfg(feature = "regex")]
    pub fn of_patterns(patterns: &[impl AsRef<str>]) -> Result<Self> {
        let compile = |pattern: &str| {
            let compiled =
                regex::RegexBuilder::new(pattern).case_insensitive(true).multi_line(true).build();
            let cause = |error: regex::Error| {
                error.to_string().lines().last().unwrap_or_default().replace("error: ", "")
            };
            compiled.map_err(|error| {
                Error::invalid_argument(format!(
                    "{pattern:?} is no regular expression: {}",
                    cause(error)
                ))
            })
        };
        Self::of(
            patterns
                .iter()
                .map(|pattern| compile(pattern.as_ref()).map(Term::Pattern))
                .collect::<Result<_>>()?,
            None,
        )
    }

    fn of(terms: Vec<Term>, sign: Option<Phrase>) -> Result<Self> {
        if terms.is_empty() {
            return Err(Error::invalid_argument("the text to search for is empty"));
        }
        Ok(Self { terms, sign, times: None, is_raw: false })
    }

    /// Looks in each record's string values as they are stored, and not in the conversation.
    #[must_use]
    pub fn raw(self) -> Self {
        Self { is_raw: true, ..self }
    }

    /// Finds only what was said at these times.
    #[must_use]
    pub fn within(self, times: RangeInclusive<Timestamp>) -> Self {
        Self { times: Some(times), ..self }
    }

    pub(super) fn covers(&self, time: Option<Timestamp>) -> bool {
        self.times.as_ref().zip(time).is_none_or(|(times, time)| times.contains(&time))
    }

    pub(super) fn may_match(&mut self, json: &str) -> bool {
        self.sign.as_mut().is_none_or(|sign| sign.may_be_in(json))
    }

    /// If each term is in one of `texts`, the snippet of the first term.
    pub(super) fn find_in(&mut self, texts: &[String]) -> Option<String> {
        let is_raw = self.is_raw;
        let mut snippets = self.terms.iter_mut().map(|term| {
            let as_written = texts.iter().find_map(|text| term.find_in(text));
            as_written.or_else(|| {
                texts.iter().filter(|_| !is_raw).find_map(|text| term.find_in(&as_rendered(text)))
            })
        });
        let first = snippets.next()??;
        snippets.all(|snippet| snippet.is_some()).then_some(first)
    }
}

impl Term {
    fn find_in(&mut self, text: &str) -> Option<String> {
        match self {
            Self::Phrase(phrase) => phrase.find_in_text(text),
            #[cfg(feature = "regex")]
            Self::Pattern(pattern) => pattern.find(text).map(|found| {
                // A pattern can match a whole megabyte.
                const LONGEST_SHOWN: usize = 200;
                let length = found.as_str().chars().take(LONGEST_SHOWN).count();
                Phrase::snippet(text, text[..found.start()].chars().count(), length)
            }),
        }
    }
}
