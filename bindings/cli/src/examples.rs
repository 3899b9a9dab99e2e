//! The examples that end each page of help.

pub(crate) const MAIN: &str = r#"Examples:
  echo '{"type":"user_message","text":"hi"}' | logkeel append chat-1
  logkeel import ~/.claude
  logkeel ls
  logkeel read chat-1
  logkeel help tail

Output is for people on a terminal, and JSON Lines in a pipe. NO_COLOR turns colour off.
Exit status: 0 on success, 1 on a failure or a damaged log, 2 on wrong usage."#;

pub(crate) const APPEND: &str = r#"Examples:
  echo '{"type":"user_message","text":"hi"}' | logkeel append chat-1 --turn
  my-agent | logkeel append chat-1 --durability relaxed"#;

pub(crate) const READ: &str = "Examples:
  logkeel read chat-1
  logkeel read chat-1 --after 7-1a2b3c4d --limit 100
  logkeel read --file session.jsonl --pretty | less
  logkeel read chat-1 --events | jq .type";

pub(crate) const TAIL: &str = "Examples:
  logkeel tail chat-1 --turns 2
  logkeel tail chat-1 -f
  logkeel tail --file session.jsonl -n 5 --events";

pub(crate) const IMPORT: &str = "Examples:
  logkeel import ~/.claude
  logkeel import run.jsonl --id run-1 --skip-bad-lines
  logkeel export chat-1 | logkeel --store backup import -";

pub(crate) const EXPORT: &str = "Examples:
  logkeel export --output all.jsonl
  logkeel export | logkeel --store sqlite:///data/chats.db import -";

pub(crate) const SEARCH: &str = "Examples:
  logkeel search sourdough
  logkeel search 'rounding error' --tag urgent --limit 5";

pub(crate) const LS: &str = "Examples:
  logkeel ls --limit 20
  logkeel ls --team bakery --created-after 2026-09-01";

pub(crate) const SHOW: &str = "Example:
  logkeel show chat-1";

pub(crate) const RM: &str = "Example:
  logkeel rm chat-1 --yes";

pub(crate) const CHECK: &str = "Examples:
  logkeel check
  logkeel check chat-1";

pub(crate) const REPAIR: &str = "Examples:
  logkeel repair --dry-run
  logkeel repair chat-1 --accept 7";

pub(crate) const GC: &str = "Example:
  logkeel gc";

pub(crate) const ERASE: &str = "Example:
  logkeel erase --agent baker --actor ana --yes";

pub(crate) const COMPLETIONS: &str = "Examples:
  logkeel completions bash > ~/.local/share/bash-completion/completions/logkeel
  logkeel completions fish > ~/.config/fish/completions/logkeel.fish";
