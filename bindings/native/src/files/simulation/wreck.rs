//! What must hold after a power cut.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, Weak};

use fastrand::Rng;
use logkeel_core::backend::{Backend, Commit, Key, Write};
use logkeel_core::{Error, Store};

use super::Tally;
use super::disk::{Disk, Wreck};
use super::model::{Label, SESSIONS, State};
use super::observe::{self, event, label};
use super::process::{Host, Machine};

/// Later than any time of the run that was cut.
const LATER: u64 = 1 << 40;
/// What is appended after a power cut.
const MARKER: Label = Label::MAX;

fn open(machine: &Arc<Machine>, host: Arc<dyn Host>) -> Store {
    Store::open(machine.start(host).backend()).wait().unwrap()
}

/// Cuts the power to `disk`, and checks that it then holds one of the `allowed` states.
pub(super) fn examine(disk: &Disk, allowed: &BTreeSet<State>, rng: &mut Rng, tally: &mut Tally) {
    let Wreck { disk, may_look_edited } = disk.cut_power(rng);
    let machine = Machine::new(disk, LATER, None);
    let store = open(&machine, Arc::new(()));
    let found = match observe::state(&store) {
        Err(Error::Damaged { .. }) if may_look_edited => {
            tally.add("of these, read as damage and repaired");
            return repair(&store, allowed);
        }
        found => found.unwrap(),
    };
    assert!(allowed.contains(&found), "a power cut left {found:?}, which is none of {allowed:?}");

    // Of the recoveries that have an intent to finish, one in twenty gets power cuts of its own.
    let is_cut = machine.disk().find(".intent").is_ok() && rng.u8(..20) == 0;
    let nested = Mutex::new(is_cut.then(|| (rng.fork(), 0)));
    let recovery = Arc::new(Recovery { machine: Arc::downgrade(&machine), found, nested });
    recover(&machine, recovery.clone());
    let files = machine.disk().files("");
    recover(&machine, Arc::new(()));
    assert!(machine.disk().files("") == files, "recovering again changed something");
    assert_eq!(observe::state(&store).unwrap(), recovery.found, "recovery changed what is stored");
    (0..recovery.nested.lock().unwrap().take().map_or(0, |(_, count)| count))
        .for_each(|_| tally.crash("recovery"));

    let (session, mut expected) = (rng.usize(..SESSIONS.len()), recovery.found.clone());
    store.session(SESSIONS[session]).unwrap().append(&event(MARKER, 0)).wait().unwrap();
    let (chat, found) = (
        expected.sessions[session].get_or_insert_default(),
        store.session(SESSIONS[session]).unwrap(),
    );
    chat.log.events.push(MARKER);
    assert_eq!(observe::log(&found.read().wait().unwrap()), chat.log, "after the next append");
}

/// A commit that changes nothing, but first finishes what a dead writer left.
fn recover(machine: &Arc<Machine>, host: Arc<dyn Host>) {
    let process = machine.start(host);
    let held = Commit::new(Vec::new(), vec![Write::Remove(Key::new("nothing").unwrap())]);
    pollster::block_on(process.backend().commit(held)).unwrap();
}

/// Cuts the power again at each step of a recovery.
struct Recovery {
    machine: Weak<Machine>,
    found: State,
    /// The randomness for those power cuts, and a count of them. `None` if this recovery gets none.
    nested: Mutex<Option<(Rng, u64)>>,
}

impl Host for Recovery {
    fn after_change(&self) {
        let (mut nested, machine) = (self.nested.lock().unwrap(), self.machine.upgrade().unwrap());
        let Some((rng, count)) = nested.as_mut() else { return };
        let machine = Machine::new(machine.disk().cut_power(rng).disk, 2 * LATER, None);
        recover(&machine, Arc::new(()));
        assert_eq!(
            observe::state(&open(&machine, Arc::new(()))).unwrap(),
            self.found,
            "after a cut in recovery"
        );
        *count += 1;
    }
}

/// Damage must lie only in what was never acknowledged, and a repair must keep all the rest.
fn repair(store: &Store, allowed: &BTreeSet<State>) {
    for (index, id) in SESSIONS.iter().enumerate() {
        let session = store.session(id).unwrap();
        if session.info().wait().unwrap().is_none() {
            continue;
        }
        session.repair().wait().unwrap();
        let records = session.read().wait().unwrap().records;
        let kept: BTreeSet<_> = records.iter().map(|record| label(&record)).collect();
        let events = |state: &State| {
            state.sessions[index]
                .iter()
                .flat_map(|chat| chat.log.events.clone())
                .collect::<BTreeSet<_>>()
        };
        let (possible, certain) = (
            allowed.iter().flat_map(events).collect(),
            allowed.iter().map(events).reduce(|a, b| &a & &b),
        );
        assert!(
            kept.is_superset(&certain.unwrap()) && kept.is_subset(&possible),
            "a repair kept {kept:?} of {allowed:?}"
        );
    }
}
