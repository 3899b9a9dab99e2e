//! `check` and `repair`.

use std::ops::RangeInclusive;

use logkeel::op::Open;
use logkeel::wire::Object;
use logkeel::{Checkup, Repaired, Store, op};

use crate::args::{Check, Repair};
use crate::failure::{Failure, Result};
use crate::location::Location;
use crate::output::{Output, counted, in_namespace};
use crate::progress::Measure;

/// Visits the named sessions, or else the whole store.
fn each_checkup(store: &Store, ids: &[String], mut visit: impl FnMut(Checkup) -> Result) -> Result {
    if !ids.is_empty() {
        return ids.iter().try_for_each(|id| visit(store.session(id)?.check().wait()?));
    }
    let mut checkups = store.check();
    while let Some(checkup) = checkups.try_next().wait()? {
        visit(checkup)?;
    }
    Ok(())
}

fn name(checkup: &Checkup) -> String {
    match &checkup.session {
        Some(id) => format!("session {id}{}", in_namespace(checkup.namespace.as_deref())),
        None if checkup.folder.is_empty() => "the store".into(),
        None => checkup.folder.clone(),
    }
}

fn flaws(checkup: &Checkup) -> impl Iterator<Item = String> {
    let in_log = checkup.damage.iter().map(ToString::to_string);
    let others = checkup.unreadable.iter().map(|path| match &**path {
        ".intent" => format!("the change in {path} can't be finished, as happens in a copy of a folder that was being written"),
        _ => format!("{path} is damaged"),
    });
    in_log.chain(others).map(|flaw| format!("{}: {flaw}", name(checkup)))
}

pub(crate) fn check(store: &Location, args: &Check, output: &mut Output) -> Result {
    // A store that is not there would pass for a sound one.
    let (store, mut sessions, mut records, mut damaged) =
        (store.existing(Open::read_only)?, 0, 0, 0);
    let progress = output.start_work("Checking", &Measure::Sessions);
    each_checkup(&store, &args.ids, |checkup| {
        progress.inc(1);
        sessions += u64::from(checkup.session.is_some());
        (records, damaged) = (records + checkup.records, damaged + u64::from(!checkup.is_sound()));
        if !output.is_terminal() {
            output.item(&checkup, String::new)?;
        }
        flaws(&checkup).for_each(|flaw| output.problem(flaw));
        for path in &checkup.strays {
            output.note(format_args!("{path} is not logkeel's, and nothing reads it; it may hold data that the store lacks"));
        }
        if checkup.torn > 0 {
            let torn = counted(checkup.torn, "byte");
            output.note(format_args!(
                "{}: a torn tail of {torn}, which its next writer will set aside",
                name(&checkup)
            ));
        }
        Ok(())
    })?;
    if output.is_terminal() {
        let verdict = if damaged == 0 {
            "all sound".into()
        } else {
            format!("{damaged} damaged; see logkeel repair --dry-run")
        };
        output.text(&format!(
            "Checked {} and {}: {verdict}.",
            counted(sessions, "session"),
            counted(records, "record")
        ))?;
    }
    Ok(())
}

pub(crate) fn repair(store: &Location, args: &Repair, output: &mut Output) -> Result {
    let (store, mut count) = (store.existing(|open| open)?, 0);
    let progress = output.start_work("Repairing", &Measure::Sessions);
    each_checkup(&store, &args.ids, |checkup| {
        progress.inc(1);
        if checkup.is_sound() && args.accept.is_empty() {
            return Ok(());
        }
        count += 1;
        let store =
            checkup.namespace.as_ref().map_or(Ok(store.clone()), |name| store.namespace(name))?;
        let is_marker = checkup
            .unreadable
            .iter()
            .any(|path| *path == format!("{}/namespace.json", checkup.folder));
        if checkup.folder.is_empty() || (is_marker && checkup.namespace.is_some()) {
            return repair_backend(&store, &checkup, args.dry_run, output);
        }
        let Some(id) = &checkup.session else {
            let advice = if is_marker {
                "repair it with --namespace and its name"
            } else {
                "repair a session by its ID; restore an actor with import --replace, or erase it"
            };
            flaws(&checkup).for_each(|flaw| output.problem(format_args!("{flaw}; {advice}")));
            return Ok(());
        };
        let repair =
            args.accept.iter().copied().fold(store.session(id)?.repair(), op::Repair::accept);
        match if args.dry_run { repair.dry_run() } else { repair }.wait() {
            Ok(repaired) if output.is_terminal() => {
                describe(&repaired).iter().try_for_each(|line| output.text(line))
            }
            Ok(repaired) => output.item(&repaired, String::new),
            Err(error) => {
                output.problem(Failure::from(error));
                Ok(())
            }
        }
    })?;
    if !args.accept.is_empty() && output.is_terminal() {
        output.note("the old text may still be in earlier exports, forks, and the session's older damaged- and torn- files");
    }
    match count {
        _ if !output.is_terminal() => Ok(()),
        0 => output.text("Nothing is damaged."),
        _ if args.dry_run => output.text("This was a dry run, so nothing was changed."),
        _ => Ok(()),
    }
}

fn repair_backend(store: &Store, found: &Checkup, is_dry_run: bool, output: &mut Output) -> Result {
    let originals = if is_dry_run { Vec::new() } else { store.repair().wait()? };
    if !output.is_terminal() {
        return output.item(&Object(&[("found", found), ("originals", &originals)]), String::new);
    }
    let outcomes = found.unreadable.iter().map(|path| match &**path {
        ".intent" => "  each log stays as it was copied, and the rest of the change is made".into(),
        _ => format!("  {path} is written anew"),
    });
    let kept = originals.iter().map(|path| format!("  records that fit no log kept as: {path}"));
    flaws(found).chain(outcomes).chain(kept).try_for_each(|line| output.text(&line))
}

fn describe(repaired: &Repaired) -> Vec<String> {
    let range = |lost: &RangeInclusive<u64>| {
        if lost.start() == lost.end() {
            lost.start().to_string()
        } else {
            format!("{} to {}", lost.start(), lost.end())
        }
    };
    let lost: Vec<_> = repaired.lost.iter().map(range).collect();
    let mut lines: Vec<_> = flaws(&repaired.found).collect();
    lines.push(format!(
        "  records lost: {}",
        if lost.is_empty() { "none".into() } else { lost.join(", ") }
    ));
    if !repaired.unverified.is_empty() {
        let seqs: Vec<_> = repaired.unverified.iter().map(u64::to_string).collect();
        lines.push(format!("  kept, though no checksum could vouch for them: {}", seqs.join(", ")));
    }
    if repaired.found.unreadable.iter().any(|path| path.ends_with("/info.json")) {
        lines.push("  its info starts anew: set its title, owner, TTL and cap again".into());
    }
    lines.push(format!("  cursors hold through: {}", repaired.intact_through));
    lines.extend(repaired.originals.iter().map(|path| format!("  original kept as: {path}")));
    lines
}
