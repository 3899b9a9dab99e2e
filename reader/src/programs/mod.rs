//! The programs whose logs can be read. To add one, write its file, name it in the list below, and put a log of it
//! in `tests/logs`.
//!
//! They all keep adding kinds of line. So in a log whose program is known, a kind that isn't known says nothing.

mod ai_agents;
pub(crate) mod ai_app;
mod chatgpt;
mod claude_ai;
mod claude_code;
pub(crate) mod codex;
mod gemini;
mod opencode;
mod pi;
pub(crate) mod plain;
mod telos;
mod vtcode;

use crate::chat::Chat;
use crate::json::{Object, Value};
use crate::transcript::Transcript;

/// The reader of one log.
pub(crate) trait Program: Send {
    /// Whether `line` can only be this program's.
    fn recognises(line: &Object<'_>) -> bool
    where
        Self: Sized;

    /// Adds what the next line says. If that is none of this program's, it gives `false`, and the line is read as
    /// plain JSON.
    fn read(&mut self, line: &Object<'_>, transcript: &mut Transcript) -> bool;

    /// Whether a line may change or take back what earlier ones said.
    fn revises() -> bool
    where
        Self: Sized,
    {
        false
    }

    /// Applies what only the end of the lines so far can tell, such as which branch is live.
    fn settle(&mut self, _: &mut Transcript) {}

    /// Whether a search finds the same in `line` if it is given only the lines that hold the text sought.
    fn stands_alone(&self, _: &Object<'_>) -> bool {
        true
    }

    /// Names that stand near the start of any file in which the program keeps whole chats, if it does.
    fn document_names() -> &'static [&'static str]
    where
        Self: Sized,
    {
        &[]
    }

    /// The lines that `document` becomes, if it is a whole chat of this program's.
    fn split(_: &Object<'_>) -> Option<Vec<String>>
    where
        Self: Sized,
    {
        None
    }
}

macro_rules! formats {
    ($($(#[$doc:meta])* $variant:ident: $name:literal, $program:ty;)*) => {
        /// The layouts that can be imported.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Format {
            $($(#[$doc])* $variant,)*
        }

        impl Format {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in a session's `source`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// Whether a line may change or take back what earlier ones said.
            #[doc(hidden)]
            pub fn revises(self) -> bool {
                match self { $(Self::$variant => <$program>::revises(),)* }
            }

            pub(crate) fn program(self) -> Box<dyn Program> {
                match self { $(Self::$variant => Box::new(<$program>::default()),)* }
            }

            fn recognises(self, line: &Object<'_>) -> bool {
                match self { $(Self::$variant => <$program>::recognises(line),)* }
            }

            pub(crate) fn document_names(self) -> &'static [&'static str] {
                match self { $(Self::$variant => <$program>::document_names(),)* }
            }

            pub(crate) fn split(self, document: &Object<'_>) -> Option<Vec<String>> {
                match self { $(Self::$variant => <$program>::split(document),)* }
            }
        }
    };
}

formats! {
    /// A telos log, with its metrics.
    Telos: "telos", telos::Telos;
    /// An ai-agents snapshot, or its SQLite database.
    AiAgents: "ai-agents", ai_agents::AiAgents;
    /// A vtcode event log.
    Vtcode: "vtcode", vtcode::Vtcode;
    /// An ai-app transcript.
    AiApp: "ai-app", ai_app::AiApp;
    /// An agent-teams spawn config.
    AgentTeams: "agent-teams", plain::Plain;
    /// A Claude Code session, or one of its subagents.
    ClaudeCode: "claude-code", claude_code::ClaudeCode;
    /// A Codex rollout.
    Codex: "codex", codex::Codex;
    /// A pi session.
    Pi: "pi", pi::Pi;
    /// A logkeel log.
    Logkeel: "logkeel", plain::Plain;
    /// Any other JSON Lines.
    JsonLines: "jsonl", plain::Plain;
    /// A chat of Gemini CLI.
    Gemini: "gemini", gemini::Gemini;
    /// What `opencode export` prints.
    Opencode: "opencode", opencode::Opencode;
    /// The download of ChatGPT's chats.
    ChatGpt: "chatgpt", chatgpt::ChatGpt;
    /// The download of Claude.ai's chats.
    ClaudeAi: "claude-ai", claude_ai::ClaudeAi;
}

impl Format {
    /// The format with this [`name`](Self::name).
    #[doc(hidden)]
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|format| format.name() == name)
    }

    /// The format that an event shows its log to have, if any.
    #[doc(hidden)]
    pub fn of_event(event: &str) -> Option<Self> {
        let line = Value(event).object();
        Self::of_line(&line).or_else(|| Chat::of_object(&line).map(|chat| chat.format))
    }

    pub(crate) fn of_line(line: &Object<'_>) -> Option<Self> {
        Self::ALL.iter().copied().find(|format| format.recognises(line))
    }

    /// Whether one event of it may be a whole chat.
    pub(crate) fn has_documents(self) -> bool {
        self == Self::AiAgents || !self.document_names().is_empty()
    }
}
