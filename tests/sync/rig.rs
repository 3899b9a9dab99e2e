//! What the tests of sync share.

use logkeel_core::backend::{Backend, Commit, Key, Landing, Memory, Span, Write};
use logkeel_core::sync::{Device, Hub, Report, Round};
use logkeel_core::{Cursor, Json, Result, Session, Store, Timestamp};
use pollster::block_on;

/// A store, with a way to reach past it.
pub(crate) struct Copy {
    pub(crate) store: Store,
    memory: Memory,
}

impl Copy {
    pub(crate) fn new() -> Self {
        Self::on(Memory::with_clock(|| Timestamp::from_millis(1_800_000_000_000)))
    }

    pub(crate) fn on(memory: Memory) -> Self {
        Self { store: Store::open(memory.clone()).wait().unwrap(), memory }
    }

    pub(crate) fn chat(&self) -> Session {
        self.store.session("chat").unwrap()
    }

    pub(crate) fn say(&self, event: u32) -> Cursor {
        self.chat().append(&event).wait().unwrap().cursor
    }

    /// The events of the chat's live log, and then of each branch.
    pub(crate) fn histories(&self) -> Vec<String> {
        let chat = self.chat();
        let branches = chat.branches().wait().unwrap();
        let reads = [chat.read()]
            .into_iter()
            .chain(branches.iter().map(|branch| chat.read().branch(branch.id)));
        reads
            .map(|read| read.wait().unwrap().records.iter().map(|record| record.raw()).collect())
            .collect()
    }

    pub(crate) fn ids(&self) -> Vec<String> {
        self.store.list().wait().unwrap().items.into_iter().map(|item| item.id).collect()
    }

    pub(crate) fn document(&self, name: &str) -> Option<String> {
        self.chat().document(name).wait().unwrap().map(|document| document.value.raw().into())
    }

    pub(crate) fn export(&self) -> Vec<u8> {
        let mut chunks = self.store.export().stream();
        std::iter::from_fn(|| chunks.try_next().wait().unwrap()).flatten().collect()
    }

    /// Imports an archive in place of the sessions that it has.
    pub(crate) fn restore(&self, archive: Vec<u8>) {
        self.store.import().replace().push(archive).wait().unwrap().finish().wait().unwrap();
    }

    /// Runs a round that must have no problems.
    #[track_caller]
    pub(crate) fn sync(&self, hub: &Self) -> Report {
        let report = run(Device::new(&self.store).round(), &Hub::new(&hub.store)).unwrap();
        assert_eq!(report.problems, []);
        report
    }

    /// The path and the bytes of every object.
    pub(crate) fn objects(&self) -> Vec<(String, Vec<u8>)> {
        let mut folders = ["sessions", "agents", "tombstones", "sync"].map(String::from).to_vec();
        let mut objects = Vec::new();
        while let Some(path) = folders.pop() {
            let key = Key::new(&path).unwrap();
            if let Some(slice) = block_on(self.memory.read(&[(&key, Span::ALL)])).unwrap().remove(0)
            {
                objects.push((path.clone(), slice.bytes));
            }
            let names = block_on(self.memory.list(&key)).unwrap();
            folders.extend(names.iter().map(|name| format!("{path}/{name}")));
        }
        objects.sort();
        objects
    }

    /// Whether the text is anywhere in the store, in a path or in an object.
    pub(crate) fn mentions(&self, text: &str) -> bool {
        self.objects().iter().any(|(path, bytes)| {
            path.contains(text) || String::from_utf8_lossy(bytes).contains(text)
        })
    }

    /// Changes a session's log as another program would.
    pub(crate) fn edit_log(&self, id: &str, old: &str, new: &str) {
        let key = Key::new(&format!("sessions/{id}/events.jsonl")).unwrap();
        let slice = block_on(self.memory.read(&[(&key, Span::ALL)])).unwrap().remove(0).unwrap();
        let text = String::from_utf8(slice.bytes).unwrap();
        assert!(text.contains(old));
        let write = Write::Log {
            key: key.clone(),
            keep: 0,
            bytes: text.replace(old, new).into_bytes(),
            landing: Landing::ANY,
        };
        block_on(self.memory.commit(Commit::new(vec![(key, Some(slice.version))], vec![write])))
            .unwrap();
    }
}

/// A hub and two devices that all have the chat `1 2`.
pub(crate) fn in_step() -> [Copy; 3] {
    let [hub, phone, laptop] = [(); 3].map(|()| Copy::new());
    phone.say(1);
    phone.say(2);
    settle(&hub, [&phone, &laptop]);
    [hub, phone, laptop]
}

/// Syncs the devices in turn, twice.
#[track_caller]
pub(crate) fn settle(hub: &Copy, devices: [&Copy; 2]) {
    for device in [devices, devices].concat() {
        device.sync(hub);
    }
}

pub(crate) fn run(round: Round, hub: &Hub) -> Result<Report> {
    run_through(round, |request| {
        let answer = hub.answer(request).wait()?;
        if answer.status == 200 {
            Ok(answer.body)
        } else {
            Err(Round::http_error(answer.status, &answer.body))
        }
    })
}

pub(crate) fn run_through(
    mut round: Round,
    mut transport: impl FnMut(Vec<u8>) -> Result<Vec<u8>>,
) -> Result<Report> {
    while let Some(request) = round.next_request().wait()? {
        round.receive(transport(request)?);
    }
    Ok(round.report())
}

pub(crate) fn json(text: &str) -> Json {
    Json::from_raw(text).unwrap()
}
