//! `ls` and `show`.

use std::collections::{BTreeMap, HashSet};

use logkeel::model::SpawnConfig;
use logkeel::wire::{self, Object, Verbatim, Wire};
use logkeel::{Cursor, Document, SessionInfo};

use crate::args::{Ls, Show};
use crate::failure::{Failure, Result};
use crate::location::Location;
use crate::output::{Output, local_time};
use crate::progress::Measure;

pub(crate) fn ls(store: &Location, args: &Ls, output: &mut Output) -> Result {
    // Not read-only, so that a large folder can keep its cache of times.
    let list = store.open()?.list();
    output.start_work("Listing", &Measure::Time);
    let items = args.filters.apply(list).limit(args.limit.unwrap_or(usize::MAX)).wait()?.items;
    output.end_work();

    let items = if output.is_terminal() {
        nested(items)
    } else {
        items.into_iter().map(|item| (0, item)).collect()
    };
    let id_at = |depth: usize, id: &str| match depth {
        0 => id.to_owned(),
        _ => format!("{}└ {id}", "  ".repeat(depth - 1)),
    };
    let width = items
        .iter()
        .map(|(depth, item)| id_at(*depth, &item.id).chars().count())
        .max()
        .unwrap_or(0);
    let row = |time: &str, records: &str, id: &str, title: &str| {
        format!("{time:19}  {records:>7}  {id:width$}  {title}").trim_end().to_owned()
    };
    if output.is_terminal() && items.is_empty() {
        output.note(format_args!("no sessions were found in {store}"));
    } else if output.is_terminal() {
        output.text(&row("LAST ACTIVE", "RECORDS", "ID", "TITLE"))?;
    }
    for (depth, item) in items {
        let title = item.title.as_deref().unwrap_or_default();
        output.item(&item, || {
            row(
                &local_time(item.last_active),
                &item.records.to_string(),
                &id_at(depth, &item.id),
                title,
            )
        })?;
        if let Some(error) = item.error {
            output.problem(format_args!("session {}: {}", item.id, Failure::from(error)));
        }
    }
    Ok(())
}

/// The sessions with their depths, each subagent's under its parent if that is among them.
fn nested(items: Vec<SessionInfo>) -> Vec<(usize, SessionInfo)> {
    let ids: HashSet<_> = items.iter().map(|item| item.id.clone()).collect();
    let mut children: BTreeMap<Option<String>, Vec<SessionInfo>> = BTreeMap::new();
    for item in items {
        let parent = item
            .parent
            .as_ref()
            .filter(|parent| parent.cursor == Cursor::START && ids.contains(&parent.id));
        children.entry(parent.map(|parent| parent.id.clone())).or_default().push(item);
    }
    let mut nested = Vec::new();
    // The first group has no parent. Any that is left after it is on a circle of parents.
    while let Some((_, group)) = children.pop_first() {
        let mut stack: Vec<_> = group.into_iter().rev().map(|item| (0, item)).collect();
        while let Some((depth, item)) = stack.pop() {
            let own = children.remove(&Some(item.id.clone())).unwrap_or_default();
            stack.extend(own.into_iter().rev().map(|child| (depth + 1, child)));
            nested.push((depth, item));
        }
    }
    nested
}

pub(crate) fn show(store: &Location, args: &Show, output: &mut Output) -> Result {
    let session = store.open_read_only()?.session(&args.id)?;
    let info = session.info().wait()?.ok_or_else(|| Failure::no_session(&args.id, store))?;
    let mut documents = session.documents().wait()?;
    if !args.secrets {
        documents = documents.into_iter().map(masked).collect::<logkeel::Result<_>>()?;
    }
    if output.is_terminal() {
        return describe(&info, &documents).iter().try_for_each(|line| output.text(line));
    }
    // The info's own members, then the documents.
    let (info, documents) = (info.to_wire(), Object(&[("documents", &documents)]).to_wire());
    output.item(&Verbatim(&format!("{},{}", &info[..info.len() - 1], &documents[1..])), String::new)
}

fn describe(info: &SessionInfo, documents: &[Document]) -> Vec<String> {
    let fields = [
        ("id", Some(info.id.clone())),
        ("title", info.title.clone()),
        ("tags", Some(info.tags.join(", "))),
        ("agent", info.agent.clone()),
        ("actor", info.actor.clone()),
        ("actors", Some(info.actors.join(", "))),
        ("team", info.team.clone()),
        (
            "parent",
            info.parent.as_ref().map(|parent| format!("{} at {}", parent.id, parent.cursor)),
        ),
        ("created", info.created.map(local_time)),
        ("last active", Some(local_time(info.last_active))),
        ("ttl", info.ttl.map(|ttl| format!("{} s", ttl.as_secs_f64()))),
        ("cap", info.cap.map(|cap| cap.to_string())),
        ("records", Some(info.records.to_string())),
        ("cursor", Some(info.cursor.to_string())),
        ("custom", Some(info.custom.raw().into()).filter(|custom| custom != "{}")),
        ("source", info.source.as_ref().map(|source| source.raw().into())),
    ];
    let fields = fields.into_iter().filter_map(|(name, value)| {
        Some(format!("{name:12} {}", value.filter(|value| !value.is_empty())?))
    });
    let documents = documents.iter().flat_map(|document| {
        let heading = format!("document {:?}, version {}:", document.name, document.version);
        [String::new(), heading, document.value.raw().into()]
    });
    fields.chain(documents).collect()
}

/// Puts `***` for each value in the `env` of a spawn config.
pub(super) fn masked(mut document: Document) -> logkeel::Result<Document> {
    let config = document.value.raw();
    if let Some(env) = wire::get(config, "env").filter(|_| document.name == SpawnConfig::DOCUMENT) {
        let names: Vec<_> =
            wire::members(env).map(|member| format!("{}:\"***\"", member.name)).collect();
        let env = format!("{{{}}}", names.join(","));
        document.value = logkeel::Json::from_raw(&wire::with(config, "env", Some(&env)))?;
    }
    Ok(document)
}
