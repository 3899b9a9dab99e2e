//! Real processes that are killed in the middle of every kind of write.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use logkeel::{Attachment, DocumentChange, Durability, InfoChange, Session};

const ROOT: &str = "LOGKEEL_TEST_ROOT";
const KEPT_RECORDS: u64 = 40;

/// Each step appends its number twice, in one of several ways.
fn take_step(chat: &Session, step: u64) -> logkeel::Result<()> {
    let events = [
        (step, "x".repeat(if step.is_multiple_of(5) { 70_000 } else { 9 })),
        (step, String::new()),
    ];
    match step % 4 {
        0 => {
            let update = chat.update().append_all(events).attach(Attachment::new(*b"image"));
            let title = InfoChange::new().title(&*step.to_string());
            update.info(title).document(DocumentChange::put("snapshot", &step)).wait()?;
        }
        1 => {
            let draft =
                chat.resume_draft().wait()?.map_or_else(|| chat.start_draft().wait(), Ok)?;
            draft.write(&step)?;
            draft.commit(events).wait()?;
        }
        2 => drop(chat.append_all(events).wait()?),
        _ => {
            chat.trim().records(KEPT_RECORDS).wait()?;
            chat.append_all(events).wait()?;
        }
    }
    Ok(())
}

#[test]
#[ignore = "the process that another test starts and kills"]
fn write_until_killed() {
    let Some(root) = std::env::var_os(ROOT) else { return };
    let durability = [Durability::Strict, Durability::Relaxed][std::process::id() as usize % 2];
    let chat = logkeel::open(root).durability(durability).wait().unwrap().session("chat").unwrap();
    // A closed pipe ends it, should the test itself be killed.
    for step in chat.tail().limit(1).wait().unwrap().cursor.seq() / 2.. {
        take_step(&chat, step).unwrap();
        println!("\nacknowledged {step}");
    }
}

#[test]
fn killed_writers_lose_nothing_and_leave_nothing_half_done() {
    let kills = if std::env::var_os("LOGKEEL_SOAK").is_some() { 1000 } else { 30 };
    let (root, mut rng, mut intents) =
        (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1), 0);
    for _ in 0..kills {
        let mut writer = Command::new(std::env::current_exe().unwrap())
            .args(["write_until_killed", "--ignored", "--nocapture"])
            .env(ROOT, root.path())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(writer.stdout.take().unwrap()).lines().map(Result::unwrap);
        let mut steps =
            lines.filter_map(|line| line.strip_prefix("acknowledged ")?.parse::<u64>().ok());
        let first = steps.next().expect("a writer gets past whatever the last one left");
        std::thread::sleep(Duration::from_micros(rng.u64(..20_000)));
        writer.kill().unwrap();
        writer.wait().unwrap();
        let acknowledged = steps.last().unwrap_or(first);
        intents += u32::from(root.path().join(".intent").exists());

        let chat = logkeel::open(&root).read_only().wait().unwrap().session("chat").unwrap();
        assert!(chat.check().wait().unwrap().is_sound());
        let page = chat.read().wait().unwrap();
        for record in &page.records {
            assert_eq!(record.event::<(u64, &str)>().unwrap().0, (record.seq - 1) / 2);
        }
        let (seq, last) = (page.cursor.seq(), page.cursor.seq() / 2 - 1);
        assert!(seq.is_multiple_of(2) && (acknowledged..=acknowledged + 1).contains(&last));
        assert!(page.records.len() as u64 >= seq.min(KEPT_RECORDS));
        let snapshot = chat.document("snapshot").wait().unwrap().unwrap().value;
        let title = chat.info().wait().unwrap().unwrap().title.unwrap();
        assert_eq!((snapshot.raw(), title.parse()), (&*title, Ok(last - last % 4)));
        assert!(chat.draft().wait().unwrap().is_none() || last.is_multiple_of(4));
    }
    println!("{kills} kills, of which {intents} left an intent to finish");
}
