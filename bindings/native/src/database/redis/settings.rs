//! The settings of a Redis server that decide what it can promise.

use logkeel_core::Error;
use redis::aio::MultiplexedConnection;
use redis::{InfoDict, cmd};

use crate::database::fault::{Answer, Fault};
use crate::database::server::not_durable;

/// A script that returns the first needed command that the user may not run. Redis 7 can answer that in
/// advance. A refusal in the middle of a commit would leave the commit half applied.
const FIRST_DENIED: &str = "
    for _, call in ipairs({
        {'SET', 0}, {'APPEND', 0}, {'DEL'}, {'GETRANGE', 0, 0}, {'HSET', 0, 0}, {'HDEL', 0},
        {'ZADD', 0, 0}, {'ZREM', 0}, {'ZRANGEBYLEX', 0, 0},
    }) do
        if redis.acl_check_cmd and not redis.acl_check_cmd(call[1], ARGV[1] .. ':any', unpack(call, 2)) then
            return call[1]
        end
    end";

pub(super) struct Settings {
    pub(super) epoch: u64,
    /// Why no commit is safe on this server, if that is so.
    hazard: Option<String>,
    /// The missing setting, if any, without which an acknowledged write may not be on disk.
    lack: Option<String>,
    /// Whether the user has declared `appendfsync always`, for a server that won't show its settings.
    is_said_to_sync: bool,
}

impl Settings {
    pub(super) async fn read(
        server: &mut MultiplexedConnection,
        prefix: &str,
        is_said_to_sync: bool,
    ) -> Answer<Self> {
        let info: InfoDict = cmd("INFO").query_async(server).await?;
        let stated = |name| info.get::<String>(name).unwrap_or_default();
        if stated("cluster_enabled") == "1" {
            return Err(Fault::Refused(
                Error::unavailable,
                "Redis Cluster is not supported".into(),
            ));
        }
        let lack = if stated("aof_enabled") == "1" {
            lack_of_sync(server, is_said_to_sync).await?
        } else {
            Some("\"appendonly yes\" and \"appendfsync always\", but the server has \"appendonly no\"".into())
        };
        let denied: Option<String> =
            cmd("EVAL").arg((FIRST_DENIED, 0, prefix)).query_async(server).await?;
        let hazard =
            if stated("maxmemory") != "0" && stated("maxmemory_policy").starts_with("allkeys") {
                Some(
                    "the server evicts keys when it is full; set \"maxmemory-policy noeviction\""
                        .into(),
                )
            } else {
                denied.map(|command| format!("the user may not run {command} on the store's keys"))
            };
        Ok(Self {
            epoch: crc32fast::hash(stated("run_id").as_bytes()).into(),
            hazard,
            lack,
            is_said_to_sync,
        })
    }

    /// Fails unless the server can keep the promise of a commit.
    pub(super) async fn check(
        &mut self,
        server: &mut MultiplexedConnection,
        prefix: &str,
        is_strict: bool,
    ) -> Answer<()> {
        if self.refusal(is_strict).is_some() {
            // Read the settings again, since the user may have fixed them after the last refusal.
            *self = Self::read(server, prefix, self.is_said_to_sync).await?;
        }
        self.refusal(is_strict).map_or(Ok(()), Err)
    }

    fn refusal(&self, is_strict: bool) -> Option<Fault> {
        if let Some(hazard) = &self.hazard {
            return Some(Fault::Refused(Error::unavailable, hazard.clone().into()));
        }
        self.lack.as_deref().filter(|_| is_strict).map(not_durable)
    }
}

async fn lack_of_sync(
    server: &mut MultiplexedConnection,
    is_said_to_sync: bool,
) -> Answer<Option<String>> {
    for (name, needed) in [("appendfsync", "always"), ("no-appendfsync-on-rewrite", "no")] {
        let answer = cmd("CONFIG").arg(("GET", name)).query_async::<Vec<String>>(server).await;
        match answer.map(|mut pair| pair.pop()) {
            Ok(Some(value)) if value == needed => {}
            Ok(Some(value)) => {
                return Ok(Some(format!(
                    "\"{name} {needed}\", but the server has \"{name} {value}\""
                )));
            }
            Err(error) if error.code().is_none() => return Err(error.into()),
            // Hosted servers often hide their settings.
            _ if is_said_to_sync => {}
            _ => {
                return Ok(Some(
                    "\"appendfsync always\", which the server won't show (if it has that, add ?appendfsync=always to the URL)".into(),
                ));
            }
        }
    }
    Ok(None)
}
