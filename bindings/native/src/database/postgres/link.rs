//! PostgreSQL's statements.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures_util::future::join;
use logkeel_core::backend::{Key, Slice, Span};
use tokio_postgres::Row;
use tokio_postgres::types::{FromSqlOwned, Type};

use super::config::Settings;
use super::wire::{Params, Wire};
use crate::database::change::{Change, Lease, Verdict, fairness_lock_is_taken, version};
use crate::database::engine::{Between, Connection, Newest, SCHEMA_VERSION};
use crate::database::fault::{Answer, Fault};
use crate::database::label_sql;
use crate::database::labelling::{Labelling, Match, Sought};
use crate::database::numbers::signed;
use crate::database::server::{bounds, not_durable};
use crate::stripes;

/// How many locks all sessions are spread over. PostgreSQL limits how many one transaction can hold.
const STRIPES: u32 = 256;
/// The name of the folder of an object's namespace, or "" in the root. The index by time starts with it.
const NAMESPACE: &str =
    "(CASE WHEN starts_with(key, 'namespaces/') THEN split_part(key, '/', 2) ELSE '' END)";
const LOCK_SCHEMA: &str = "SELECT pg_advisory_xact_lock(hashtext('logkeel_schema'))";

pub(super) struct Link {
    wire: Wire,
    /// Whether the server is known to make a strict commit durable.
    syncs: bool,
    /// Whether the tables are known to have labels. Until then, what this connection writes has unknown ones.
    has_labels: bool,
}

impl Link {
    pub(super) async fn open(settings: Arc<Settings>) -> Answer<Self> {
        Ok(Self {
            syncs: settings.is_said_to_sync,
            has_labels: false,
            wire: Wire::open(settings).await?,
        })
    }

    /// Finds the schema's version, within a transaction, and with `creates` makes a schema if there is none.
    async fn find_schema(&self, creates: bool) -> Answer<Option<i64>> {
        if creates {
            self.wire.execute(LOCK_SCHEMA).await?;
        }
        // Unlike `to_regclass`, this is never answered from a cache that predates a wait for a lock.
        let table = "SELECT FROM pg_tables WHERE tablename = 'logkeel_schema' AND schemaname = ANY (current_schemas(false))
            AND (schemaname = current_schema() OR NOT $1)";
        if self
            .wire
            .query(table, &[(&self.wire.settings.has_chosen_schema, Type::BOOL)])
            .await?
            .is_empty()
        {
            if !creates {
                return Ok(None);
            }
            self.wire.execute(include_str!("schema.sql")).await?;
            self.wire.execute(&label_sql::schema(NAMESPACE)).await?;
        }
        let rows =
            self.wire.query("SELECT coalesce(max(version), 0) FROM logkeel_schema", &[]).await?;
        Ok(rows.first().map(|row| row.try_get(0)).transpose()?)
    }

    async fn has_index(&self, name: &str) -> Answer<bool> {
        let sql = format!(
            "SELECT FROM pg_index JOIN pg_class ON oid = indexrelid
             WHERE indrelid = 'logkeel_objects'::regclass AND relname = '{name}'"
        );
        Ok(!self.wire.query(&sql, &[]).await?.is_empty())
    }

    async fn look_for_labels(&mut self) -> Answer<bool> {
        self.has_labels =
            self.has_labels || self.wire.pipelined(self.has_index(label_sql::INDEX)).await?;
        Ok(self.has_labels)
    }

    /// Adds the columns and indexes of labels, within a transaction.
    async fn add_label_schema(&self) -> Answer<()> {
        self.wire.execute(LOCK_SCHEMA).await?;
        if self.has_index(label_sql::INDEX).await? {
            return Ok(());
        }
        self.wire.execute(&label_sql::schema(NAMESPACE)).await
    }

    /// Labels infos, within a transaction.
    async fn set_labels(&self, labellings: &[Labelling], epoch: u64) -> Answer<()> {
        if labellings.is_empty() || !self.has_labels {
            return Ok(());
        }
        let (keys, generations, owners, dues): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) = labellings
            .iter()
            .map(|info| (info.key.as_str(), info.stored_generation(epoch), info.owner, info.due))
            .collect();
        let params: Params<'_> = &[
            (&keys, Type::TEXT_ARRAY),
            (&generations, Type::INT8_ARRAY),
            (&owners, Type::INT8_ARRAY),
            (&dues, Type::INT8_ARRAY),
        ];
        self.wire.query(include_str!("label.sql"), params).await.map(drop)
    }

    /// Swaps the index by time, within a transaction.
    async fn swap_time_index(&self) -> Answer<()> {
        self.wire.execute(LOCK_SCHEMA).await?;
        if !self.has_index("logkeel_times_by_folder").await? {
            // Dropping comes first, since it takes the stronger lock.
            let swap = format!(
                "DROP INDEX IF EXISTS logkeel_times;
                 CREATE INDEX logkeel_times_by_folder ON logkeel_objects ({NAMESPACE}, time) WHERE time IS NOT NULL"
            );
            self.wire.execute(&swap).await?;
        }
        Ok(())
    }

    /// Runs the statements of `work` in one transaction.
    async fn in_transaction<T>(&self, work: impl Future<Output = Answer<T>>) -> Answer<T> {
        let result = async {
            self.wire.begin().await?;
            work.await
        };
        // After an error, this rolls the transaction back.
        let (result, ended) = (result.await, self.wire.execute("COMMIT").await);
        result.and_then(|value| ended.map(|()| value))
    }

    /// Runs the statement that applies `changes`, labels their infos, and announces them.
    async fn apply(&self, sql: &str, params: Params<'_>, changes: &[Change]) -> Answer<Vec<Row>> {
        // PostgreSQL commits transactions that notify one at a time, including their sync. So the hints are
        // sent right after the commit, in a separate transaction. If that fails, the commit still counts.
        let announcements: Vec<_> = changes.iter().map(Change::announcement).collect();
        let notify = "SELECT pg_notify('logkeel_changes', keys) FROM unnest($1) AS keys";
        let announcements: Params<'_> = &[(&announcements, Type::TEXT_ARRAY)];
        let labellings: Vec<_> = changes.iter().flat_map(Change::labellings).collect();
        let applying = self.wire.pipelined(async {
            let (rows, labelled) =
                join(self.wire.query(sql, params), self.set_labels(&labellings, 0)).await;
            rows.and_then(|rows| labelled.map(|()| rows))
        });
        join(applying, self.wire.query(notify, announcements)).await.0
    }

    /// The `synchronous_commit` of a change. It fails if the server can't make a strict one durable.
    async fn sync_for(&mut self, change: &Change) -> Answer<String> {
        if !change.is_strict() {
            return Ok("off".into());
        }
        if !self.syncs {
            self.syncs = !self
                .wire
                .query("SELECT WHERE current_setting('fsync') = 'on'", &[])
                .await?
                .is_empty();
        }
        let lack = "\"fsync = on\", but the server has it off (if its commits are durable anyway, add ?durable=true to the URL)";
        if self.syncs { Ok(self.wire.strict_sync.clone()) } else { Err(not_durable(lack)) }
    }
}

impl Connection for Link {
    fn epoch(&self) -> u64 {
        self.wire.epoch.cast_unsigned().into()
    }

    fn is_closed(&self) -> bool {
        self.wire.is_closed()
    }

    async fn schema(&mut self, creates: bool) -> Answer<Option<i64>> {
        let version = match self.in_transaction(self.find_schema(false)).await? {
            None if creates => self.in_transaction(self.find_schema(true)).await?,
            found => found,
        };
        if version == Some(SCHEMA_VERSION) {
            self.look_for_labels().await?;
        }
        Ok(version)
    }

    async fn read(&mut self, reads: &[(Key, Span)]) -> Answer<Vec<Option<Slice>>> {
        let (keys, (firsts, lasts)): (Vec<_>, (Vec<_>, Vec<_>)) =
            reads.iter().map(|(key, span)| (key.as_str(), bounds(span))).collect();
        let params: Params<'_> =
            &[(&keys, Type::TEXT_ARRAY), (&firsts, Type::INT8_ARRAY), (&lasts, Type::INT8_ARRAY)];
        let rows = self.wire.transact(include_str!("read.sql"), params).await?;
        let slice = |row: &Row| {
            let Some(generation) = row.try_get(0)? else { return Ok(None) };
            let bytes = row.try_get::<_, Option<_>>(2)?.unwrap_or_default();
            Ok(Some(Slice { bytes, version: version(generation, row.try_get(1)?) }))
        };
        rows.iter().map(slice).collect()
    }

    async fn keys(&mut self, range: &Between, count: usize) -> Answer<Vec<String>> {
        let sql =
            "SELECT key FROM logkeel_objects WHERE key > $1 AND key < $2 ORDER BY key LIMIT $3";
        let params: Params<'_> = &[
            (&range.after, Type::TEXT),
            (&range.before, Type::TEXT),
            (&signed(count), Type::INT8),
        ];
        let rows = self.wire.transact(sql, params).await?;
        rows.iter().map(|row| Ok(row.try_get(0)?)).collect()
    }

    async fn latest(&mut self, wanted: &Newest) -> Answer<Vec<(String, i64)>> {
        let sql = format!(
            "SELECT key, time FROM logkeel_objects WHERE {NAMESPACE} = $1 AND time <= $2 ORDER BY time DESC LIMIT $3"
        );
        let params: Params<'_> = &[
            (&wanted.namespace, Type::TEXT),
            (&wanted.until, Type::INT8),
            (&wanted.count, Type::INT8),
        ];
        let rows = self.wire.transact(&sql, params).await?;
        rows.iter().map(key_and_time).collect()
    }

    async fn index_namespaces(&mut self) -> Answer<()> {
        self.in_transaction(self.swap_time_index()).await
    }

    async fn labelled(&mut self, sought: &Sought) -> Answer<Option<Vec<Match>>> {
        if !self.look_for_labels().await? {
            return Ok(None);
        }
        let (sql, value) = label_sql::query(NAMESPACE, sought.label, sought.most_owned);
        let rows = self
            .wire
            .transact(&sql, &[(&sought.namespace, Type::TEXT), (&value, Type::INT8)])
            .await?;
        rows.iter().map(key_and_time).collect::<Answer<_>>().map(Some)
    }

    async fn index_labels(&mut self) -> Answer<()> {
        self.in_transaction(self.add_label_schema()).await
    }

    async fn label(&mut self, labellings: &[Labelling]) -> Answer<()> {
        self.look_for_labels().await?;
        self.wire.pipelined(self.set_labels(labellings, self.epoch())).await
    }

    async fn append_together(&mut self, appends: &[Change]) -> Answer<Vec<bool>> {
        let Some(first) = appends.first() else { return Ok(Vec::new()) };
        let (sync, epoch) = (self.sync_for(first).await?, self.epoch());
        let checks = appends.iter().flat_map(|append| append.checks(epoch));
        let (keys, generations, lens): (Vec<_>, Vec<_>, Vec<_>) =
            checks.map(|(key, expected)| (key, expected.unzip().0, expected.unzip().1)).collect();
        let (times, additions, locks): (Vec<_>, Vec<_>, Vec<_>) = appends
            .iter()
            .flat_map(Change::steps)
            .map(|step| {
                (
                    step.time,
                    step.action.columns().3,
                    stripes::of_key(step.key, STRIPES).cast_signed(),
                )
            })
            .collect();
        let fairness: Vec<_> = appends.iter().map(|append| append.fairness.id).collect();
        let params: Params<'_> = &[
            (&keys, Type::TEXT_ARRAY),
            (&generations, Type::INT8_ARRAY),
            (&lens, Type::INT8_ARRAY),
            (&times, Type::INT8_ARRAY),
            (&additions, Type::BYTEA_ARRAY),
            (&locks, Type::INT4_ARRAY),
            (&fairness, Type::INT8_ARRAY),
            (&sync, Type::TEXT),
        ];
        let rows = self.apply(include_str!("append.sql"), params, appends).await?;
        let applied =
            rows.iter().map(|row| row.try_get(0)).collect::<Result<BTreeSet<i64>, _>>()?;
        Ok((1..).take(appends.len()).map(|place| applied.contains(&place)).collect())
    }

    async fn commit(&mut self, change: &Change) -> Answer<Verdict> {
        let (sync, fairness) = (self.sync_for(change).await?, change.fairness);
        let (checked, generations, lens): (Vec<_>, Vec<_>, Vec<_>) = change
            .checks(self.epoch())
            .map(|(key, expected)| (key, expected.unzip().0, expected.unzip().1))
            .collect();
        let (keys, times, (actions, sources, keeps, additions)): (
            Vec<_>,
            Vec<_>,
            (Vec<_>, Vec<_>, Vec<_>, Vec<_>),
        ) = change
            .steps()
            .map(|step| (step.key.as_str(), step.time, step.action.columns()))
            .collect();
        let locks = stripes::of_commit(change.commit(), STRIPES).into_iter();
        let locks: Vec<_> = locks.map(u32::cast_signed).collect();

        let call = "SELECT * FROM logkeel_commit($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)";
        let params: Params<'_> = &[
            (&locks, Type::INT4_ARRAY),
            (&sync, Type::TEXT),
            (&change.generation, Type::INT8),
            (&fairness.id, Type::INT8),
            (&fairness.holder, Type::INT8),
            (&fairness.millis(), Type::INT8),
            (&checked, Type::TEXT_ARRAY),
            (&generations, Type::INT8_ARRAY),
            (&lens, Type::INT8_ARRAY),
            (&keys, Type::TEXT_ARRAY),
            (&times, Type::INT8_ARRAY),
            (&actions, Type::TEXT_ARRAY),
            (&sources, Type::TEXT_ARRAY),
            (&keeps, Type::INT8_ARRAY),
            (&additions, Type::BYTEA_ARRAY),
        ];
        let mut rows = self.apply(call, params, std::slice::from_ref(change)).await?;
        let row = rows.pop().ok_or_else(|| Fault::Dropped("the commit got no verdict".into()))?;
        match row.try_get(0)? {
            "applied" => {
                let last = Option::zip(row.try_get(1)?, row.try_get(2)?);
                Ok(Verdict::Applied(last.map(|(generation, len)| version(generation, len))))
            }
            "conflict" => Ok(Verdict::Conflict),
            _ => Err(fairness_lock_is_taken()),
        }
    }

    async fn hold(&mut self, lease: Lease) -> Answer<bool> {
        let sql = "SELECT WHERE logkeel_hold($1, $2, $3)";
        let params: Params<'_> =
            &[(&lease.id, Type::INT8), (&lease.holder, Type::INT8), (&lease.millis(), Type::INT8)];
        Ok(!self.wire.transact(sql, params).await?.is_empty())
    }

    async fn release(&mut self, lease: Lease) -> Answer<()> {
        // This also deletes the expired leases of holders that died.
        let sql = "DELETE FROM logkeel_leases WHERE (id = $1 AND holder = $2) OR expires < now()";
        self.wire
            .transact(sql, &[(&lease.id, Type::INT8), (&lease.holder, Type::INT8)])
            .await
            .map(drop)
    }

    async fn is_held(&mut self, id: i64) -> Answer<bool> {
        let sql = "SELECT FROM logkeel_leases WHERE id = $1 AND expires > now()";
        Ok(!self.wire.transact(sql, &[(&id, Type::INT8)]).await?.is_empty())
    }
}

fn key_and_time<T: FromSqlOwned>(row: &Row) -> Answer<(String, T)> {
    Ok((row.try_get(0)?, row.try_get(1)?))
}
