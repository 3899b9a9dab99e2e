//! What a whole log says about its session.

use std::time::Duration;

use logkeel_core::Timestamp;
use logkeel_core::model::RunMetrics;

use crate::json::Value;

const TITLE_CHARS: usize = 100;

/// A session's ID, title, times and usage.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Facts {
    /// The ID that the program gave it.
    pub id: Option<String>,
    /// The folder that it worked in.
    pub cwd: Option<String>,
    /// If it is a subagent's, the ID of the session that started it, or "" if the log doesn't say which.
    pub parent: Option<String>,
    /// The earliest and the latest time in it.
    pub times: Option<(Timestamp, Timestamp)>,
    /// The name that the program or its user gave it.
    pub(crate) name: Option<String>,
    /// The start of the first prompt.
    pub(crate) opening: Option<String>,
    pub(crate) counts: Counts,
    /// Tokens of which the log doesn't say whether they were read or written.
    pub(crate) undivided_tokens: Option<u64>,
}

impl Facts {
    /// Its own name, or else the start of its first prompt.
    pub fn title(&self) -> Option<&str> {
        self.name.as_deref().or(self.opening.as_deref())
    }

    /// Its usage. That of a fork leaves out what it took over.
    pub fn metrics(&self) -> RunMetrics {
        let Counts { usage, tool_calls, tool_errors, compactions, turns } = self.counts;
        RunMetrics {
            next_turn_id: turns + 1,
            total_input_tokens: usage.input,
            total_output_tokens: usage.output,
            total_prompt_cache_hit_tokens: usage.cached,
            total_prompt_cache_miss_tokens: usage.input.saturating_sub(usage.cached),
            total_tool_calls: tool_calls,
            total_tool_errors: tool_errors,
            total_iterations: usage.responses,
            compaction_count: compactions,
            turn_count: turns,
            extra: self
                .undivided_tokens
                .map(|count| ("total_tokens".into(), count.into()))
                .into_iter()
                .collect(),
            ..RunMetrics::default()
        }
    }

    pub(crate) fn note_time(&mut self, time: Timestamp) {
        self.times = Some(
            self.times.map_or((time, time), |(first, last)| (first.min(time), last.max(time))),
        );
    }

    /// Keeps the first ID and the first folder that the log states.
    pub(crate) fn note_identity(&mut self, id: Value<'_>, cwd: Value<'_>) {
        self.id = self.id.take().or_else(|| id.text());
        self.cwd = self.cwd.take().or_else(|| cwd.text());
    }
}

/// A title made of the first line of a prompt. A bare command to the program, such as `/clear`, makes none.
pub(crate) fn title_from(prompt: &str) -> Option<String> {
    let line = prompt.lines().map(str::trim).find(|line| !line.is_empty())?;
    let mut title: String = line.chars().take(TITLE_CHARS).collect();
    title.extend((title.len() < line.len()).then_some('…'));
    (!line.starts_with('/') || line[1..].contains([' ', '/'])).then_some(title)
}

/// Tokens, and the responses of a model that took them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Usage {
    /// The whole prompt, however much of it was cached.
    pub(crate) input: u64,
    pub(crate) cached: u64,
    /// With reasoning.
    pub(crate) output: u64,
    pub(crate) responses: u64,
}

impl Usage {
    /// One response, whose prompt and whose output are each stated in parts that don't overlap.
    pub(crate) fn of(input: &[Value<'_>], cached: Value<'_>, output: &[Value<'_>]) -> Self {
        let sum = |parts: &[Value<'_>]| {
            parts.iter().map(|part| part.count()).fold(0, u64::saturating_add)
        };
        Self { input: sum(input), cached: cached.count(), output: sum(output), responses: 1 }
    }

    /// Applies `operation` to each pair of numbers.
    pub(crate) fn with(self, operation: fn(u64, u64) -> u64, other: Self) -> Self {
        Self {
            input: operation(self.input, other.input),
            cached: operation(self.cached, other.cached),
            output: operation(self.output, other.output),
            responses: operation(self.responses, other.responses),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counts {
    pub(crate) usage: Usage,
    pub(crate) tool_calls: u64,
    pub(crate) tool_errors: u64,
    pub(crate) compactions: u64,
    pub(crate) turns: u64,
}

impl Counts {
    pub(crate) fn less(self, other: Self) -> Self {
        Self {
            usage: self.usage.with(u64::saturating_sub, other.usage),
            tool_calls: self.tool_calls.saturating_sub(other.tool_calls),
            tool_errors: self.tool_errors.saturating_sub(other.tool_errors),
            compactions: self.compactions.saturating_sub(other.compactions),
            turns: self.turns.saturating_sub(other.turns),
        }
    }
}

/// An RFC 3339 time.
pub fn parse_time(text: &str) -> Option<Timestamp> {
    let instant: jiff::Timestamp = text.parse().ok()?;
    instant.as_duration().try_into().ok().map(Timestamp::from_duration)
}

/// An RFC 3339 time, or one since the epoch in seconds, milliseconds, microseconds or nanoseconds. The unit is the
/// one that puts it between 2001 and 2286, so a count or a time since the start of a run is no time.
pub(crate) fn time_of(value: Value<'_>) -> Option<Timestamp> {
    if value.is_string() {
        return parse_time(value.word());
    }
    let whole = value.0.split('.').next()?;
    let number = whole.parse().ok()?;
    match whole.len() {
        10 => Timestamp::from_secs_f64(value.0.parse().ok()?).ok(),
        13 => Some(Timestamp::from_millis(number)),
        16 => Some(Timestamp::from_duration(Duration::from_micros(number))),
        19 => Some(Timestamp::from_duration(Duration::from_nanos(number))),
        _ => None,
    }
}
