//! The command on a terminal, which `script` gives it.

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};

use serde_json::json;

use crate::rig::Rig;

/// Runs a line of shell, in which `logkeel` is the command.
fn start(rig: &Rig, line: &str) -> Child {
    let folder = std::path::Path::new(env!("CARGO_BIN_EXE_logkeel")).parent().unwrap();
    let mut script = Command::new("timeout");
    script.args(["60", "script", "-qec", line, "/dev/null"]).current_dir(rig.path("")).env_clear();
    script.env("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()));
    script.envs([("LOGKEEL_STORE", "store"), ("TERM", "xterm")]);
    script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
}

fn shown(rig: &Rig, line: &str, typed: &str) -> String {
    let mut terminal = start(rig, line);
    terminal.stdin.as_mut().unwrap().write_all(typed.as_bytes()).unwrap();
    String::from_utf8(terminal.wait_with_output().unwrap().stdout).unwrap().replace("\r\n", "\n")
}

#[test]
fn a_terminal_gets_no_escape_sequence_from_an_event_or_a_title() {
    let (rig, hostile) = (Rig::new(), "evil\u{1b}]0;x\u{7}\u{9b}2J\r.");
    let blocks = json!([
        { "type": "text", "text": hostile },
        { "type": "thinking", "thinking": hostile },
        { "type": "tool_use", "id": "1", "name": hostile, "input": { "command": hostile } },
        { "type": "tool_result", "tool_use_id": "1", "content": hostile },
    ]);
    let lines = [
        json!({ "type": "user", "uuid": "u", "sessionId": "s", "message": { "role": "user", "content": hostile } }),
        json!({ "role": "assistant", "model": hostile, "content": blocks }),
        json!({ "type": "assistant_text", "delta": hostile }),
    ];
    rig.write("s.jsonl", lines.map(|line| format!("{line}\n")).concat());
    rig.run("import s.jsonl").ok();
    let forms =
        ["read s", "read s --full", "read s --raw", "read s --events", "tail --file s.jsonl"];
    for args in forms.into_iter().chain(["ls", "show s", "search evil"]) {
        let shown = shown(&rig, &format!("NO_COLOR=1 logkeel {args}"), "").replace('\n', " ");
        assert!(shown.contains("evil") && !shown.contains(char::is_control), "{args}: {shown:?}");
    }
}

#[test]
fn a_terminal_gets_a_conversation_in_colour_and_a_pipe_json() {
    let rig = Rig::new();
    rig.feed("append chat", r#"{"type":"user_message","text":"hi"}"#).ok();
    let coloured = shown(&rig, "logkeel read chat", "");
    assert!(coloured.contains("\x1b[") && coloured.ends_with("\nhi\n"), "{coloured:?}");
    assert!(shown(&rig, "NO_COLOR=1 logkeel read chat", "").starts_with("You  #1  "));
    assert!(shown(&rig, "logkeel read chat | cat", "").starts_with(r#"{"seq":1,"#));
}

#[test]
fn deleting_and_erasing_ask_first() {
    let rig = Rig::new();
    rig.feed("append chat", "1").ok();
    for command in ["logkeel rm chat", "logkeel erase --agent a --actor b"] {
        let shown = shown(&rig, command, "n\n");
        assert!(shown.contains("[y/N]") && shown.contains("nothing was erased"), "{shown}");
    }
    assert!(rig.log("chat").exists());
    shown(&rig, "logkeel rm chat", "y\n");
    assert!(!rig.log("chat").exists());
}

#[test]
fn long_work_shows_progress() {
    let rig = Rig::new();
    // Its input stays open until the progress has been seen.
    let mut terminal = start(&rig, "(seq 1000; read -r _ </dev/tty) | logkeel import - --id chat");
    let (mut seen, mut buffer) = (Vec::new(), [0; 256]);
    while !String::from_utf8_lossy(&seen).contains("Importing") {
        let count = terminal.stdout.as_mut().unwrap().read(&mut buffer).unwrap();
        assert!(count > 0, "{}", String::from_utf8_lossy(&seen));
        seen.extend(&buffer[..count]);
    }
    terminal.stdin.as_mut().unwrap().write_all(b"\n").unwrap();
    let rest = terminal.wait_with_output().unwrap().stdout;
    assert!(String::from_utf8_lossy(&rest).contains("Imported 1000 records"));
}

#[test]
fn bash_completes_commands_and_options() {
    let rig = Rig::new();
    rig.write("complete", "source <(logkeel completions bash)\nCOMP_WORDS=(logkeel \"$@\") COMP_CWORD=$#\n_logkeel logkeel \"${!#}\" && echo \"${COMPREPLY[@]}\"");
    assert_eq!(shown(&rig, "bash complete sea", ""), "search\n");
    assert_eq!(shown(&rig, "bash complete tail --fo", ""), "--follow\n");
}

#[test]
fn every_command_has_examples_that_parse() {
    let rig = Rig::new();
    let help = rig.run("--help").ok();
    let commands = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .map_while(|line| line.split_whitespace().next());
    for command in commands.filter(|&command| command != "help") {
        let help = rig.run(&format!("{command} --help")).ok();
        let (_, examples) = help.split_once("Example").expect(command);
        let calls: Vec<_> = examples
            .split(['\n', '|', '>'])
            .filter_map(|part| part.trim().strip_prefix("logkeel "))
            .collect();
        assert!(!calls.is_empty(), "{command}");
        for call in calls {
            // Wrong usage is reported before a later --help is seen.
            let shown = shown(&rig, &format!("logkeel {call} --help >/dev/null; echo $?"), "");
            assert_eq!(shown, "0\n", "{call}");
        }
    }
}
