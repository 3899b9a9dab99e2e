//! An agent is killed in the middle of its answer. Started again, it goes on from the last word stored.
//!
//! Run it with `cargo run -p logkeel-examples --example resume`.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use logkeel::{Json, Session};
use serde::{Deserialize, Serialize};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// What a scripted model says, a word at a time.
const ANSWER: &str = "Feed the starter twice a day, with equal weights of flour and water.";

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "role", content = "text", rename_all = "lowercase")]
enum Message {
    User(String),
    Assistant(String),
}

fn open(folder: &Path) -> Result<Session> {
    Ok(logkeel::open(folder).wait()?.session("chat")?)
}

/// Finishes the answer that was interrupted, or else starts one.
fn answer(chat: &Session) -> Result {
    let draft = match chat.resume_draft().wait()? {
        Some(draft) => draft,
        None => chat.start_draft().wait()?,
    };
    let stored = chat.draft().wait()?.map(|state| state.chunks).unwrap_or_default();
    let mut words = stored.iter().map(Json::parse).collect::<logkeel::Result<Vec<String>>>()?;

    for word in ANSWER.split(' ').skip(words.len()) {
        std::thread::sleep(Duration::from_millis(100));
        draft.write(word)?;
        // Only so that what is printed is known to be stored. An agent need not wait.
        draft.flush().wait()?;
        println!("{word}");
        words.push(word.into());
    }
    draft.commit([Message::Assistant(words.join(" "))]).wait()?;
    Ok(())
}

fn main() -> Result {
    if let Some(folder) = std::env::args_os().nth(1) {
        return answer(&open(folder.as_ref())?);
    }
    let folder = tempfile::tempdir()?;
    let chat = open(folder.path())?;
    let question = Message::User("How do I keep a starter?".into());
    chat.append(&question).turn().wait()?;

    let mut agent =
        Command::new(std::env::current_exe()?).arg(folder.path()).stdout(Stdio::piped()).spawn()?;
    let mut output = BufReader::new(agent.stdout.take().ok_or("the agent has no output")?).lines();
    for word in output.by_ref().take(4) {
        println!("{}", word?);
    }
    agent.kill()?;
    agent.wait()?;

    let left = chat.draft().wait()?.ok_or("the draft is gone")?;
    println!("-- killed: the draft is {:?}, with {} words", left.state, left.chunks.len());
    answer(&chat)?;

    let messages = chat.read().wait()?.records.events::<Message>()?;
    assert_eq!(messages, [question, Message::Assistant(ANSWER.into())]);
    Ok(())
}
