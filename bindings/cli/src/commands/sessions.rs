//! `ls` and `show`.

use logkeel::model::SpawnConfig;
use logkeel::wire::{self, Object, Verbatim, Wire};
use logkeel::{Document, SessionInfo};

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

    let width = items.iter().map(|item| item.id.len()).max().unwrap_or(0);
    let row = |time: &str, records: &str, id: &str, title: &str| {
        format!("{time:19}  {records:>7}  {id:width$}  {title}").trim_end().to_owned()
    };
    if output.is_terminal() && items.is_empty() {
        output.note(format_args!("no sessions were found in {store}"));
    } else if output.is_terminal() {
        output.text(&row("LAST ACTIVE", "RECORDS", "ID", "TITLE"))?;
    }
    for item in items {
        let title = item.title.as_deref().unwrap_or_default();
        output.item(&item, || {
            row(&local_time(item.last_active), &item.records.to_string(), &item.id, title)
        })?;
        if let Some(error) = item.error {
            output.problem(format_args!("session {}: {}", item.id, Failure::from(error)));
        }
    }
    Ok(())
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
