//! `tail -f`, while other processes write.

use std::fs::{self, OpenOptions};
use std::io::{BufRead, BufReader, Lines, Read, Write};
use std::process::{Child, ChildStdout};

use crate::rig::Rig;

struct Follower {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Follower {
    fn start(rig: &Rig, args: &str) -> Self {
        let mut child = rig.spawn(args);
        Self { lines: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }

    #[track_caller]
    fn prints(&mut self, expected: &[&str]) {
        let lines: Vec<_> = self.lines.by_ref().take(expected.len()).map(Result::unwrap).collect();
        assert_eq!(lines, expected);
    }

    /// Waits for it to end, and returns its exit status and standard error.
    fn end(mut self) -> (Option<i32>, String) {
        let mut stderr = String::new();
        self.child.stderr.take().unwrap().read_to_string(&mut stderr).unwrap();
        assert!(self.lines.next().is_none(), "it printed no more");
        (self.child.wait().unwrap().code(), stderr)
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

#[test]
fn a_session_is_followed_from_before_it_exists_until_it_is_deleted() {
    let rig = Rig::new();
    let mut follower = Follower::start(&rig, "tail chat -f -n 500 --events");
    std::thread::scope(|scope| {
        for writer in 0..3 {
            let rig = &rig;
            scope.spawn(move || {
                (0..20)
                    .for_each(|n| drop(rig.feed("append chat", &format!("[{writer},{n}]")).ok()));
            });
        }
    });
    let stored = rig.run("read chat --events").ok();
    follower.prints(&stored.lines().collect::<Vec<_>>());
    assert_eq!(stored.lines().count(), 60);

    rig.run("rm chat").ok();
    let (code, stderr) = follower.end();
    assert!(code == Some(1) && stderr.contains("[Deleted]"), "{stderr}");
}

#[test]
fn another_programs_file_is_followed_through_rewrites() {
    let rig = Rig::new();
    let path = rig.path("any.jsonl");
    let add = |text: &str| {
        OpenOptions::new().append(true).open(&path).unwrap().write_all(text.as_bytes()).unwrap();
    };
    rig.write("any.jsonl", "1\n2\n{\"a\":3}");
    let mut follower = Follower::start(&rig, "tail --file any.jsonl -n 1 -f --events");
    follower.prints(&["2"]);
    add("\n4");
    follower.prints(&["{\"a\":3}"]);
    add("4\n");
    follower.prints(&["44"]);

    // Saved whole with more at its end: in place, and by a rename.
    let saved = fs::read_to_string(&path).unwrap() + "5\n";
    rig.write("any.jsonl", &saved);
    follower.prints(&["5"]);
    rig.write("new", saved + "6\n");
    // Wine refuses this during the moments when the follower has the file open.
    assert!((0..1000).any(|_| fs::rename(rig.path("new"), &path).is_ok()));
    follower.prints(&["6"]);

    // Compacted, and then removed and begun anew.
    rig.write("any.jsonl", "7\n");
    follower.prints(&["7"]);
    fs::remove_file(&path).unwrap();
    rig.write("any.jsonl", "8\n9\n");
    follower.prints(&["8", "9"]);

    follower.child.kill().unwrap();
    assert_eq!(follower.end().1.matches("it was rewritten").count(), 2);
}

#[test]
fn a_log_that_is_followed_as_a_file_is_verified() {
    let rig = Rig::new();
    rig.feed("append chat", "1\n2\n").ok();
    let mut follower =
        Follower::start(&rig, "tail --file store/sessions/chat/events.jsonl -n 1 -f");
    rig.feed("append chat", "3\n").ok();
    let last = rig.run("tail chat -n 1").ok();
    assert!(follower.lines.by_ref().take(2).any(|line| line.unwrap() == last.trim_end()));
}
