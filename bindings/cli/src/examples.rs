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
  my-agent | logkeel append chat-1 --durability relaxed
  cat answer.jsonl | logkeel append chat-1 --batch --expect 7-1a2b3c4d --key request-8"#;

pub(crate) const READ: &str = "Examples:
  logkeel read chat-1
  logkeel read chat-1 --after 7-1a2b3c4d --limit 100
  logkeel read --file session.jsonl --pretty | less
  logkeel read chat-1 --markdown > chat.md
  logkeel read chat-1 --events | jq .type";

pub(crate) const TAIL: &str = "Examples:
  logkeel tail chat-1 --turns 2
  logkeel tail chat-1 -f
  logkeel tail --file session.jsonl -n 5 --events";

pub(crate) const IMPORT: &str = "Examples:
  logkeel import ~/.claude
  logkeel import ~/.codex --watch
  logkeel import chatgpt-download.zip
  logkeel import run.jsonl --id run-1 --skip-bad-lines
  logkeel export chat-1 | logkeel --store backup import -";

pub(crate) const EXPORT: &str = "Examples:
  logkeel export --output all.jsonl
  logkeel export | logkeel --store sqlite:///data/chats.db import -";

pub(crate) const SEARCH: &str = "Examples:
  logkeel search sourdough
  logkeel search 'rounding error' --tag urgent --limit 5
  logkeel search invoice cent --project . --since 2026-09-01
  logkeel search --regex 'case_0[0-9]+' --conversation";

pub(crate) const LS: &str = "Examples:
  logkeel ls --limit 20
  logkeel ls --team bakery --created-after 2026-09-01
  logkeel ls --namespace ana --custom '{\"pinned\":true}'";

pub(crate) const SHOW: &str = "Example:
  logkeel show chat-1";

pub(crate) const SET: &str = r#"Examples:
  logkeel set chat-1 '{"title":"Sourdough","tags":["bread"]}'
  logkeel set chat-1 '{"custom":{"pinned":true},"ttl":null}'"#;

pub(crate) const DOC: &str = "Examples:
  cat snapshot.json | logkeel doc put chat-1 snapshot --at end
  logkeel doc get chat-1 snapshot | jq .value
  logkeel doc rm chat-1 snapshot --if-version 3";

pub(crate) const REWIND: &str = "Examples:
  logkeel rewind chat-1 7-1a2b3c4d --keep
  cat answer.jsonl | logkeel rewind chat-1 7 --expect 9-5e6f7a8b --append";

pub(crate) const BRANCH: &str = "Examples:
  logkeel branch ls chat-1
  logkeel read chat-1 --branch 9-5e6f7a8b
  logkeel branch switch chat-1 9-5e6f7a8b";

pub(crate) const SYNC: &str = "Examples:
  logkeel sync /mnt/shared/chats --dry-run
  logkeel sync postgres://db.example/chats --hub-namespace ana
  logkeel sync http://127.0.0.1:8080 --token correct-horse";

pub(crate) const SERVE: &str = "Examples:
  logkeel serve --token correct-horse
  logkeel serve --listen 127.0.0.1:9000 --origin http://localhost:5173 --token correct-horse";

pub(crate) const FORK: &str = "Example:
  logkeel fork chat-1 chat-2 --at 7";

pub(crate) const TRIM: &str = "Examples:
  logkeel trim chat-1 --records 1000
  logkeel trim chat-1 --age 86400 --yes";

pub(crate) const NAMESPACE: &str = "Examples:
  logkeel namespace ls
  logkeel namespace rm ana --yes
  logkeel --namespace ana ls";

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

pub(crate) const ERASE: &str = "Examples:
  logkeel erase --agent baker --actor ana --yes
  logkeel erase --all-agents --actor ana";

pub(crate) const COMPLETIONS: &str = "Examples:
  logkeel completions bash > ~/.local/share/bash-completion/completions/logkeel
  logkeel completions fish > ~/.config/fish/completions/logkeel.fish";
