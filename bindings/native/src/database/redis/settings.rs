//! The settings of a Redis server that decide what it can promise.

use logkeel_core::Error;
use redis::aio::MultiplexedConnection;
use redis::{InfoDict, cmd};

use crate::database::engine::{Answer, Fault};
use crate::database::server::not_durable;

pub(super) struct Settings {
    pub(super) epoch: u64,
    /// Whether it may drop keys for want of memory, which would tear holes in logs.
    evicts: bool,
    /// What keeps an acknowledged write from being on disk.
    lack: Option<String>,
    /// The user's word for a setting that the server won't show.
    is_said_to_sync: bool,
}

impl Settings {
    pub(super) async fn read(
        server: &mut MultiplexedConnection,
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
        Ok(Self {
            epoch: crc32fast::hash(stated("run_id").as_bytes()).into(),
            evicts: stated("maxmemory") != "0" && stated("maxmemory_policy").starts_with("allkeys"),
            lack,
            is_said_to_sync,
        })
    }

    /// Fails unless the server can keep the promise of a commit.
    pub(super) async fn check(
        &mut self,
        server: &mut MultiplexedConnection,
        is_strict: bool,
    ) -> Answer<()> {
        if self.refusal(is_strict).is_some() {
            // The user may have acted on the last one.
            *self = Self::read(server, self.is_said_to_sync).await?;
        }
        self.refusal(is_strict).map_or(Ok(()), Err)
    }

    fn refusal(&self, is_strict: bool) -> Option<Fault> {
        if self.evicts {
            let cause =
                "the server evicts keys when it is full; set \"maxmemory-policy noeviction\"";
            return Some(Fault::Refused(Error::unavailable, cause.into()));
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
