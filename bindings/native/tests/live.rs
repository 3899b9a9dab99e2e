//! Drafts and followers, with real processes and threads.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use logkeel::{DraftStatus, Session};

const ROOT: &str = "LOGKEEL_TEST_ROOT";

fn chat(root: impl AsRef<std::path::Path>) -> Session {
    logkeel::open(root).wait().unwrap().session("chat").unwrap()
}

#[test]
#[ignore = "the process that another test starts and kills"]
fn stream_an_answer() {
    let Some(root) = std::env::var_os(ROOT) else { return };
    let draft = chat(root).start_draft().wait().unwrap();
    for n in 0..5000 {
        draft.write(&n).unwrap();
        if n == 2499 {
            draft.flush().wait().unwrap();
            println!("\nacknowledged");
        }
    }
    // Until it is killed, or the test is.
    std::io::stdin().lines().count();
}

#[test]
fn a_killed_writers_draft_is_interrupted_and_keeps_what_was_acknowledged() {
    let root = tempfile::tempdir().unwrap();
    let chat = chat(&root);
    let mut changes = chat.follow_draft();
    assert_eq!(changes.try_next().wait(), Ok(Some(None)));

    let mut writer = Command::new(std::env::current_exe().unwrap())
        .args(["stream_an_answer", "--ignored", "--nocapture"])
        .env(ROOT, root.path())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut output = BufReader::new(writer.stdout.take().unwrap()).lines();
    assert!(output.any(|line| line.unwrap() == "acknowledged"));
    assert_eq!(chat.start_draft().wait().unwrap_err().code(), "Busy");
    let mut change = changes.try_next().wait().unwrap().unwrap().unwrap();
    assert_eq!(change.state, DraftStatus::Running);
    writer.kill().unwrap();
    writer.wait().unwrap();

    let mut chunks = Vec::new();
    loop {
        chunks.extend(change.chunks.iter().map(|chunk| chunk.parse::<usize>().unwrap()));
        if change.state == DraftStatus::Interrupted {
            break;
        }
        change = changes.try_next().wait().unwrap().unwrap().unwrap();
    }
    assert!(chunks.len() >= 2500 && chunks.iter().copied().eq(0..chunks.len()));
    chat.resume_draft().wait().unwrap().unwrap().commit(["partial"]).wait().unwrap();
    assert_eq!(changes.try_next().wait(), Ok(Some(None)));
    assert_eq!(root.path().join(".locks/held").read_dir().unwrap().count(), 0);
}

#[test]
fn asking_for_the_state_never_makes_a_writer_fail() {
    let root = tempfile::tempdir().unwrap();
    let (writer, reader) = (chat(&root), chat(&root));
    writer.start_draft().wait().unwrap();
    std::thread::scope(|scope| {
        let resuming = scope
            .spawn(|| (0..2000).for_each(|_| drop(writer.resume_draft().wait().unwrap().unwrap())));
        while !resuming.is_finished() {
            reader.draft().wait().unwrap().unwrap();
        }
    });
}

#[test]
fn a_draft_that_is_committed_never_looks_interrupted() {
    let root = tempfile::tempdir().unwrap();
    let (writer, reader) = (chat(&root), chat(&root));
    std::thread::scope(|scope| {
        let answer = |n| drop(writer.start_draft().wait().unwrap().commit([n]).wait().unwrap());
        let answering = scope.spawn(move || (0..100).for_each(answer));
        while !answering.is_finished() {
            assert!(
                reader
                    .draft()
                    .wait()
                    .unwrap()
                    .is_none_or(|draft| draft.state == DraftStatus::Running)
            );
        }
    });
}

/// There are more of each than the backend has threads, or a system has notification handles.
#[tokio::test]
async fn followers_and_flushes_that_wait_hold_up_nothing() {
    let root = tempfile::tempdir().unwrap();
    let store = logkeel::open(&root).await.unwrap();
    let sessions: Vec<_> = (0..200).map(|n| store.session(format!("chat-{n}")).unwrap()).collect();
    let follow = |chat: &Session| {
        let mut pages = chat.read().follow();
        tokio::spawn(async move { pages.try_next().await.unwrap().unwrap().cursor })
    };
    let followers: Vec<_> = sessions.iter().map(follow).collect();
    let answer = |chat: Session| {
        tokio::spawn(async move {
            let draft = chat.start_draft().await.unwrap();
            draft.write("token").unwrap();
            draft.flush().await.unwrap();
            draft.commit(["answer"]).await.unwrap().cursor
        })
    };
    let writers: Vec<_> = sessions.into_iter().map(answer).collect();
    for (writer, follower) in writers.into_iter().zip(followers) {
        assert_eq!(writer.await.unwrap(), follower.await.unwrap());
    }
}
