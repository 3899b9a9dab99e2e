//! PostgreSQL's statements.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures_util::future::join;
use logkeel_core::backend::{Key, Slice, Span};
use tokio_postgres::Row;
use tokio_postgres::types::Type;

use super::config::Settings;
use super::wire::{Params, Wire};
use crate::database::change::{Change, Lease, Verdict, fairness_lock_is_taken, signed, version};
use crate::database::engine::{Between, Connection};
use crate::database::fault::{Answer, Fault};
use crate::database::server::{bounds, not_durable};
use crate::owner;

/// How many locks all sessions are spread over. PostgreSQL limits how many one transaction can hold.
const STRIPES: u32 = 256;

pub(super) struct Link {
    wire: Wire,
    /// Whether the server is known to make a strict commit durable.
    syncs: bool,
}

impl Link {
    pub(super) async fn open(settings: Arc<Settings>) -> Answer<Self> {
        Ok(Self { syncs: settings.is_said_to_sync, wire: Wire::open(settings).await? })
    }

    /// Finds the schema's version, within a transaction, and with `creates` makes a schema if there is none.
    async fn find_schema(&self, creates: bool) -> Answer<Option<i64>> {
        if creates {
            self.wire.execute("SELECT pg_advisory_xact_lock(hashtext('logkeel_schema'))").await?;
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
        }
        let rows =
            self.wire.query("SELECT coalesce(max(version), 0) FROM logkeel_schema", &[]).await?;
        Ok(rows.first().map(|row| row.try_get(0)).transpose()?)
    }

    async fn transact_on_schema(&self, creates: bool) -> Answer<Option<i64>> {
        let found = async {
            self.wire.begin().await?;
            self.find_schema(creates).await
        };
        // After an error, this rolls the transaction back.
        let (found, ended) = (found.await, self.wire.execute("COMMIT").await);
        found.and_then(|version| ended.map(|()| version))
    }

    async fn check_durability(&mut self) -> Answer<()> {
        if !self.syncs {
            self.syncs = !self
                .wire
                .query("SELECT WHERE current_setting('fsync') = 'on'", &[])
                .await?
                .is_empty();
        }
        let lack = "\"fsync = on\", but the server has it off (if its commits are durable anyway, add ?durable=true to the URL)";
        if self.syncs { Ok(()) } else { Err(not_durable(lack)) }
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
        match self.transact_on_schema(false).await? {
            None if creates => self.transact_on_schema(true).await,
            found => Ok(found),
        }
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

    async fn latest(&mut self, until: i64, count: i64) -> Answer<Vec<(String, i64)>> {
        let sql =
            "SELECT key, time FROM logkeel_objects WHERE time <= $1 ORDER BY time DESC LIMIT $2";
        let rows = self.wire.transact(sql, &[(&until, Type::INT8), (&count, Type::INT8)]).await?;
        rows.iter().map(|row| Ok((row.try_get(0)?, row.try_get(1)?))).collect()
    }

    async fn commit(&mut self, change: &Change) -> Answer<Verdict> {
        if change.is_strict() {
            self.check_durability().await?;
        }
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
        // The locks are sorted, so that two commits can't deadlock.
        let stripe = |key: &&str| (crc32fast::hash(owner(key).as_bytes()) % STRIPES).cast_signed();
        let stripes =
            Vec::from_iter(checked.iter().chain(&keys).map(stripe).collect::<BTreeSet<_>>());

        let call = "SELECT * FROM logkeel_commit($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)";
        let (sync, fairness) =
            (if change.is_strict() { &*self.wire.strict_sync } else { "off" }, change.fairness);
        let params: Params<'_> = &[
            (&stripes, Type::INT4_ARRAY),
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
        // PostgreSQL commits transactions that notify one at a time, including their sync. So the hint is
        // sent right after the commit, in a separate transaction. If the hint fails, the commit still counts.
        let announcement: Params<'_> = &[(&change.announcement(), Type::TEXT)];
        let announcing = self.wire.query("SELECT pg_notify('logkeel_changes', $1)", announcement);
        let (rows, _) = join(self.wire.transact(call, params), announcing).await;
        let row = rows?.pop().ok_or_else(|| Fault::Dropped("the commit got no verdict".into()))?;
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
