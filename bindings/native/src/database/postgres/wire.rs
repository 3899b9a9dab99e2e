//! A connection that leaves nothing behind in the server's session.
//!
//! A pooler in transaction mode may give each transaction another session, which other clients use
//! too. So every setting is local to its transaction, and no statement is prepared under a name.

use std::sync::Arc;

use futures_util::future::join3;
use tokio::task::JoinSet;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Row};

use super::config::Settings;
use crate::database::fault::{Answer, Fault};

/// An SQL expression whose value differs after each restart. The start time alone is not enough: a crash
/// leaves the server's first process running, but does reset its statistics.
const EPOCH: &str = "hashtext(concat(extract(epoch FROM pg_postmaster_start_time()), \
    extract(epoch FROM (pg_stat_get_archiver()).stats_reset)))";

/// Starts a transaction. It is `READ COMMITTED` because a commit must see what was committed while it waited
/// for its locks. Sequential scans are off so that a plan which a function made while the tables were empty
/// still uses their indexes.
const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL synchronous_commit = off; \
    SET LOCAL enable_seqscan = off; SET LOCAL plan_cache_mode = force_generic_plan; SET LOCAL jit = off";

pub(super) type Params<'a> = &'a [(&'a (dyn ToSql + Sync), Type)];

/// Returns a client, and the task that serves it. Dropping the task closes the socket, even if the server has
/// stopped answering.
pub(super) async fn connect(settings: &Settings) -> Answer<(Client, JoinSet<()>)> {
    let (client, connection) = settings.server.connect(settings.tls.clone()).await?;
    let mut task = JoinSet::new();
    // If the connection fails, the client's calls report that.
    task.spawn(async { drop(connection.await) });
    Ok((client, task))
}

/// One connection. Statements name the tables by the default prefix, which it replaces with the store's
/// prefix.
pub(super) struct Wire {
    client: Client,
    _task: JoinSet<()>,
    pub(super) settings: Arc<Settings>,
    pub(super) epoch: i32,
    /// The `synchronous_commit` of a strict commit: the server's own, unless that is `off`.
    pub(super) strict_sync: String,
}

impl Wire {
    pub(super) async fn open(settings: Arc<Settings>) -> Answer<Self> {
        let (client, task) = connect(&settings).await?;
        let sql = format!("SELECT {EPOCH}, current_setting('synchronous_commit')");
        let row = client.query_typed_one(&sql, &[]).await?;
        let strict_sync = row.try_get::<_, &str>(1)?.replace("off", "on");
        Ok(Self { client, _task: task, settings, epoch: row.try_get(0)?, strict_sync })
    }

    pub(super) fn is_closed(&self) -> bool {
        self.client.is_closed()
    }

    fn named(&self, sql: &str) -> String {
        sql.replace("logkeel", &self.settings.prefix)
    }

    /// Runs one statement in a transaction of its own, in one round trip.
    pub(super) async fn transact(&self, sql: &str, params: Params<'_>) -> Answer<Vec<Row>> {
        self.pipelined(self.query(sql, params)).await
    }

    /// The same for any statements that `work` sends when it is first polled.
    pub(super) async fn pipelined<T>(&self, work: impl Future<Output = Answer<T>>) -> Answer<T> {
        let (begun, value, ended) = join3(self.begin(), work, self.execute("COMMIT")).await;
        begun.and(value).and_then(|value| ended.map(|()| value))
    }

    pub(super) async fn begin(&self) -> Answer<()> {
        // With a short lock timeout, a commit that waits for a lock gets a definite failure before the pool's
        // deadline would abandon it. The idle timeout keeps a client that is suspended before its `COMMIT`
        // from blocking others past that deadline.
        let patience = (self.settings.timeout.get() / 4).as_millis().max(1);
        let search_path = self.settings.schema.as_ref().map_or_else(String::new, |schema| {
            format!("SET LOCAL search_path = \"{}\";", schema.replace('"', "\"\""))
        });
        // A pooler keeps this connection open through a restart of the server. The epoch then differs, so
        // this divides by zero, which aborts the transaction before it can rely on a version from before the
        // restart.
        let sql = format!(
            "{BEGIN}; SET LOCAL lock_timeout = {patience}; \
             SET LOCAL idle_in_transaction_session_timeout = {}; {search_path} \
             SELECT 1 / ({EPOCH} = {})::integer",
            2 * patience,
            self.epoch
        );
        self.client.batch_execute(&sql).await.map_err(|error| match error.code() {
            Some(&SqlState::DIVISION_BY_ZERO) => {
                Fault::Unreached("the server has restarted".into())
            }
            _ => error.into(),
        })
    }

    pub(super) async fn query(&self, sql: &str, params: Params<'_>) -> Answer<Vec<Row>> {
        Ok(self.client.query_typed(&self.named(sql), params).await?)
    }

    /// Runs statements that have no parameters.
    pub(super) async fn execute(&self, sql: &str) -> Answer<()> {
        Ok(self.client.batch_execute(&self.named(sql)).await?)
    }
}
