//! Copying the store's folder while it is written, as `cp -r` and rsync do: a file at a time.

use std::sync::Arc;

use logkeel_core::{Checkup, Store};

use super::disk::Disk;
use super::model::SESSIONS;
use super::observe::{self, RELAXED, TEMPLATE, event, label};
use super::process::{Host, Machine};
use super::world::Thread;

/// Later than any time of the run that was copied.
const LATER: u64 = 1 << 40;

/// Copies the store, and checks that a repair makes the copy usable, with all that was settled before the
/// copying began.
pub(super) fn copy_and_examine(thread: &Thread) {
    let world = &thread.world;
    let (appended_before, mut copy) = (world.relaxed.lock().unwrap().clone(), Disk::new());
    copy_folder(thread, "", &mut copy);
    world.count("copies");

    let machine = Machine::new(copy, LATER, None);
    let store = Store::open(machine.start(Arc::new(())).backend()).wait().unwrap();
    let flawed = flawed_checkups(&store);
    if flawed.iter().any(|checkup| checkup.folder.is_empty()) {
        world.count("copies whose intent needed a repair");
        let refusal = store.session("new").unwrap().append(&0).wait().unwrap_err();
        assert!(refusal.to_string().contains("repair the store"), "{refusal}");
        store.repair().wait().unwrap();
    }
    for id in flawed_checkups(&store).into_iter().map(|checkup| checkup.session.unwrap()) {
        world.count("copied sessions that needed a repair");
        store.session(id).unwrap().repair().wait().unwrap();
    }

    let records = store.session(RELAXED.0).unwrap().read().wait().unwrap().records;
    let kept: Vec<_> = records.iter().map(|record| (record.seq, label(&record))).collect();
    assert!(appended_before.iter().all(|append| kept.contains(append)), "a copy has only {kept:?}");
    let template = observe::chat(&store.session(TEMPLATE).unwrap()).unwrap();
    assert_eq!(template.as_ref(), Some(&world.template));
    for id in SESSIONS.into_iter().chain([RELAXED.0, "new"]) {
        store.session(id).unwrap().append(&event(0, 0)).wait().unwrap();
    }
    assert_eq!(flawed_checkups(&store), []);
}

fn flawed_checkups(store: &Store) -> Vec<Checkup> {
    let mut checkups = store.check();
    let all = std::iter::from_fn(|| checkups.try_next().wait().unwrap());
    all.filter(|checkup| !checkup.is_sound()).collect()
}

/// Copies a folder, skipping any entry that is gone by the time the copy reaches it.
fn copy_folder(thread: &Thread, folder: &str, copy: &mut Disk) {
    let live = || thread.world.machine.disk();
    let list = |disk: &Disk| Some(disk.names(disk.find(folder).ok()?).ok()?.clone());
    let mut names: Vec<_> = list(&live()).unwrap_or_default().into_keys().collect();
    names.retain(|name| name != ".locks");
    while !names.is_empty() {
        // A real folder lists its names in no useful order.
        let path = format!("{folder}/{}", names.swap_remove(thread.roll(names.len())));
        thread.wait();
        let Ok(node) = live().find(&path) else { continue };
        let bytes = live().bytes(node).map(Vec::from).ok();
        let created = copy.create(&path, bytes.is_none()).unwrap();
        match bytes {
            Some(bytes) => copy.write(created, 0, &bytes),
            None => copy_folder(thread, &path, copy),
        }
    }
}
