//! The SQL for [labels](super::labels), which SQLite and PostgreSQL share.
//!
//! Each function takes the database's expression for the folder of an object's namespace.

use logkeel_core::backend::{Label, Labelled};

use super::numbers::signed;

const LOG: &str = Labelled::LOG;
const INFO: &str = Labelled::INFO;
const STAGED: &str = Labelled::STAGED;

/// The name of an index that exists once labels do.
pub(super) const INDEX: &str = "logkeel_owners";

/// Adds the columns and their indexes. Version 1.0 replaces an info by deleting and inserting its row, so what it
/// writes gets the default owner, which stands for unknown labels.
pub(super) fn schema(namespace: &str) -> String {
    format!(
        "ALTER TABLE logkeel_objects ADD COLUMN owner bigint NOT NULL DEFAULT -1;
         ALTER TABLE logkeel_objects ADD COLUMN due bigint;
         CREATE INDEX {INDEX} ON logkeel_objects ({namespace}, owner) WHERE key LIKE '%/{INFO}';
         CREATE INDEX logkeel_dues ON logkeel_objects ({namespace}, due) WHERE due IS NOT NULL;
         CREATE INDEX logkeel_staged ON logkeel_objects ({namespace}) WHERE key LIKE '%/{STAGED}%'"
    )
}

/// The query for [matches](super::labels::Match), and its second parameter. The first is the namespace's folder.
///
/// It is one statement, so that a session which gains or loses its labels meanwhile is found either way.
pub(super) fn query(namespace: &str, label: Label, most_owned: i64) -> (String, i64) {
    let in_namespace = format!("FROM logkeel_objects WHERE {namespace} = $1");
    let infos = format!("{in_namespace} AND key LIKE '%/{INFO}'");
    let undated = "SELECT key, CAST(NULL AS bigint)";
    let unknown = format!("{undated} {infos} AND owner = -1");
    match label {
        Label::Owner(owner) => (
            format!(
                "WITH owned AS (SELECT key, time {infos} AND owner = $2 LIMIT {most_owned})
                 SELECT key, coalesce(time, 0) FROM owned
                 UNION ALL SELECT log.key, coalesce(log.time, 0) FROM owned CROSS JOIN logkeel_objects AS log
                     WHERE log.key = substr(owned.key, 1, length(owned.key) - length('{INFO}')) || '{LOG}'
                 UNION ALL {unknown}"
            ),
            signed(owner),
        ),
        Label::DueBy(time) => (
            format!(
                "{undated} {in_namespace} AND due <= $2
                 UNION ALL {undated} {in_namespace} AND key LIKE '%/{STAGED}%'
                 UNION ALL {unknown}"
            ),
            signed(time),
        ),
    }
}
