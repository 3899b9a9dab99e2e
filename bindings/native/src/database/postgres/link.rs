//! PostgreSQL's statements. They name the tables by the default prefix, which is swapped for the store's.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use futures_util::future::join;
use logkeel_core::backend::{Key, Slice, Span};
use tokio::task::JoinSet;
use tokio_postgres::types::ToSql;
use tokio_postgres::{Client, Row, Statement};

use crate::database::change::{Change, Verdict, anothers_turn, version};
use crate::database::engine::{Answer, Between, Connection, Lease, signed};
use crate::database::server::{bounds, not_durable};
use crate::owner;

/// Sessions share this many locks, since a transaction can hold only so many.
const STRIPES: u32 = 256;

/// A crash leaves the server's first process running, but resets its statistics.
const SETTINGS: &str = "
    SELECT concat(extract(epoch FROM pg_postmaster_start_time()), extract(epoch FROM stats_reset)),
        current_setting('fsync') = 'on', current_setting('synchronous_commit')
    FROM pg_stat_archiver";

/// A commit must see what was committed while it waited for its locks. A plan that was made while
/// the tables were empty must still use their indexes.
const SESSION: &str = "
    SET default_transaction_isolation = 'read committed'; SET synchronous_commit = off;
    SET enable_seqscan = off; SET plan_cache_mode = force_generic_plan; SET jit = off";

type Params<'a> = &'a [&'a (dyn ToSql + Sync)];

pub(super) struct Link {
    client: Client,
    /// Serves `client`. Dropping it closes the socket, even if the server has stopped answering.
    _task: JoinSet<()>,
    prefix: String,
    prepared: HashMap<&'static str, Statement>,
    epoch: u64,
    syncs: bool,
    /// The `synchronous_commit` of a strict commit: the server's own, unless that is `off`.
    strict_sync: String,
}

impl Link {
    pub(super) async fn start(
        client: Client,
        connection: impl Future<Output: Send> + Send + 'static,
        prefix: String,
        timeout: Duration,
    ) -> Answer<Self> {
        let mut task = JoinSet::new();
        // The client's calls report its failure.
        task.spawn(async { drop(connection.await) });
        let settings = client.query_typed_one(SETTINGS, &[]).await?;
        // A commit that waits for a lock then fails for certain, before we would have to give it up.
        let patience = (timeout / 4).as_millis().max(1);
        client.batch_execute(&format!("{SESSION}; SET lock_timeout = {patience}")).await?;
        Ok(Self {
            client,
            _task: task,
            prefix,
            prepared: HashMap::new(),
            epoch: crc32fast::hash(settings.try_get::<_, &str>(0)?.as_bytes()).into(),
            syncs: settings.try_get(1)?,
            strict_sync: settings.try_get::<_, &str>(2)?.replace("off", "on"),
        })
    }

    fn named(&self, sql: &str) -> String {
        sql.replace("logkeel", &self.prefix)
    }

    async fn statement(&mut self, sql: &'static str) -> Answer<Statement> {
        if !self.prepared.contains_key(sql) {
            self.prepared.insert(sql, self.client.prepare(&self.named(sql)).await?);
        }
        Ok(self.prepared[sql].clone())
    }

    async fn query(&mut self, sql: &'static str, params: Params<'_>) -> Answer<Vec<Row>> {
        let statement = self.statement(sql).await?;
        Ok(self.client.query(&statement, params).await?)
    }

    async fn schema_version(&mut self) -> Answer<Option<i64>> {
        // Unlike `to_regclass`, this is never answered from a cache that predates a wait for a lock.
        let table = "SELECT FROM pg_tables WHERE tablename = 'logkeel_schema' AND schemaname = current_schema()";
        if self.query(table, &[]).await?.is_empty() {
            return Ok(None);
        }
        let version = self.named("SELECT coalesce(max(version), 0) FROM logkeel_schema");
        Ok(Some(self.client.query_typed_one(&version, &[]).await?.try_get(0)?))
    }

    async fn create_schema(&mut self) -> Answer<Option<i64>> {
        let begin = self.named("BEGIN; SELECT pg_advisory_xact_lock(hashtext('logkeel_schema'))");
        self.client.batch_execute(&begin).await?;
        if self.schema_version().await?.is_none() {
            self.client.batch_execute(&self.named(include_str!("schema.sql"))).await?;
        }
        self.client.batch_execute("COMMIT").await?;
        self.schema_version().await
    }
}

impl Connection for Link {
    fn epoch(&self) -> u64 {
        self.epoch
    }

    fn is_closed(&self) -> bool {
        self.client.is_closed()
    }

    async fn schema(&mut self, creates: bool) -> Answer<Option<i64>> {
        let version = self.schema_version().await?;
        if version.is_some() || !creates {
            return Ok(version);
        }
        let created = self.create_schema().await;
        if created.is_err() {
            self.client.batch_execute("ROLLBACK").await?;
        }
        created
    }

    async fn read(&mut self, reads: &[(Key, Span)]) -> Answer<Vec<Option<Slice>>> {
        let (keys, (firsts, lasts)): (Vec<_>, (Vec<_>, Vec<_>)) =
            reads.iter().map(|(key, span)| (key.as_str(), bounds(span))).collect();
        let rows = self.query(include_str!("read.sql"), &[&keys, &firsts, &lasts]).await?;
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
        let rows = self.query(sql, &[&range.after, &range.before, &signed(count)]).await?;
        rows.iter().map(|row| Ok(row.try_get(0)?)).collect()
    }

    async fn latest(&mut self, until: i64, count: i64) -> Answer<Vec<(String, i64)>> {
        let sql =
            "SELECT key, time FROM logkeel_objects WHERE time <= $1 ORDER BY time DESC LIMIT $2";
        let rows = self.query(sql, &[&until, &count]).await?;
        rows.iter().map(|row| Ok((row.try_get(0)?, row.try_get(1)?))).collect()
    }

    async fn commit(&mut self, change: &Change) -> Answer<Verdict> {
        if change.is_strict() && !self.syncs {
            self.syncs =
                self.query(SETTINGS, &[]).await?.iter().all(|row| row.try_get(1).unwrap_or(false));
            if !self.syncs {
                return Err(not_durable("\"fsync = on\", but the server has it off"));
            }
        }
        let (checked, generations, lens): (Vec<_>, Vec<_>, Vec<_>) = change
            .checks(self.epoch)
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
        // In order, so that no two commits wait for each other.
        let stripe = |key: &&str| (crc32fast::hash(owner(key).as_bytes()) % STRIPES).cast_signed();
        let stripes =
            Vec::from_iter(checked.iter().chain(&keys).map(stripe).collect::<BTreeSet<_>>());

        let call = "SELECT * FROM logkeel_commit($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)";
        let (call, announce) = (
            self.statement(call).await?,
            self.statement("SELECT pg_notify('logkeel_changes', $1)").await?,
        );
        let (sync, turn) =
            (if change.is_strict() { &*self.strict_sync } else { "off" }, change.turn);
        #[rustfmt::skip]
        let params: Params<'_> = &[
            &stripes, &sync, &change.generation, &turn.id, &turn.holder, &turn.millis(),
            &checked, &generations, &lens, &keys, &times, &actions, &sources, &keeps, &additions,
        ];
        // Transactions that notify commit one at a time, sync included. So the hint is sent right
        // behind, in one of its own, and its failure is no failure of the commit.
        let announcement: Params<'_> = &[&change.announcement()];
        let (row, _) = join(
            self.client.query_one(&call, params),
            self.client.execute(&announce, announcement),
        )
        .await;
        let row = row?;
        match row.try_get(0)? {
            "applied" => {
                let last = Option::zip(row.try_get(1)?, row.try_get(2)?);
                Ok(Verdict::Applied(last.map(|(generation, len)| version(generation, len))))
            }
            "conflict" => Ok(Verdict::Conflict),
            _ => Err(anothers_turn()),
        }
    }

    async fn hold(&mut self, lease: Lease) -> Answer<bool> {
        let sql = "SELECT WHERE logkeel_hold($1, $2, $3)";
        Ok(!self.query(sql, &[&lease.id, &lease.holder, &lease.millis()]).await?.is_empty())
    }

    async fn release(&mut self, lease: Lease) -> Answer<()> {
        // Those of holders that died go too.
        let sql = "DELETE FROM logkeel_leases WHERE (id = $1 AND holder = $2) OR expires < now()";
        self.query(sql, &[&lease.id, &lease.holder]).await.map(drop)
    }

    async fn is_held(&mut self, id: i64) -> Answer<bool> {
        let sql = "SELECT FROM logkeel_leases WHERE id = $1 AND expires > now()";
        Ok(!self.query(sql, &[&id]).await?.is_empty())
    }
}
