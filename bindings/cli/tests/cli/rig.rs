//! A store in a temporary folder, and running the command on it.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub(crate) const LOGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/logs");

pub(crate) struct Rig(TempDir);

#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Rig {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn log(&self, id: &str) -> PathBuf {
        self.path(&format!("store/sessions/{id}/events.jsonl"))
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    /// Starts the command. Its arguments are split at spaces.
    pub(crate) fn spawn(&self, args: &str) -> Child {
        self.spawn_with(&args.split(' ').collect::<Vec<_>>())
    }

    /// Runs the command with arguments that may have spaces.
    pub(crate) fn run_with(&self, args: &[&str]) -> Ran {
        self.spawn_with(args).wait_with_output().unwrap().into()
    }

    /// Imports a file or folder of `tests/logs`, and returns what was printed.
    #[track_caller]
    pub(crate) fn import_logs(&self, name: &str) -> Vec<Value> {
        objects(&self.run_with(&["import", &format!("{LOGS}/{name}")]).says(0, ""))
    }

    fn spawn_with(&self, args: &[&str]) -> Child {
        let mut command = Command::new(env!("CARGO_BIN_EXE_logkeel"));
        command.args(args).current_dir(&self.0).env("LOGKEEL_STORE", "store");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    pub(crate) fn feed(&self, args: &str, input: &str) -> Ran {
        let mut child = self.spawn(args);
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            // A command that refuses its arguments reads nothing.
            scope.spawn(move || stdin.write_all(input.as_bytes()).ok());
            child.wait_with_output().unwrap()
        });
        output.into()
    }

    pub(crate) fn run(&self, args: &str) -> Ran {
        self.feed(args, "")
    }
}

impl From<Output> for Ran {
    /// A process that a signal ended has the code -1.
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Ran {
    /// Asserts a success with nothing to remark, and returns what was printed.
    #[track_caller]
    pub(crate) fn ok(self) -> String {
        assert_eq!((self.code, &*self.stderr), (0, ""));
        self.stdout
    }

    /// Asserts the exit status and a part of standard error, and returns what was printed.
    #[track_caller]
    pub(crate) fn says(self, code: i32, message: &str) -> String {
        assert!(self.code == code && self.stderr.contains(message), "{self:?}");
        self.stdout
    }
}

pub(crate) fn objects(stdout: &str) -> Vec<Value> {
    stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
