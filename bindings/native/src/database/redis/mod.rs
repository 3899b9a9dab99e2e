//! Redis: each commit and each read is one script.

mod chunks;
mod labels;
mod settings;
mod transport;

use std::convert::Infallible;
use std::sync::{Arc, LazyLock};

use futures_util::StreamExt;
use logkeel_core::backend::{Backend, Key, Slice, Span};
use logkeel_core::{Error, Result};
use redis::aio::{MultiplexedConnection, PubSub};
use redis::{
    AsyncConnectionConfig, ErrorKind, FromRedisValue, RedisError, Script, ScriptInvocation, cmd,
};
use tokio::task::JoinSet;

use self::chunks::Chunks;
use self::settings::Settings;
use self::transport::Transport;
use super::Database;
use super::change::{Action, Change, Lease, Verdict, fairness_lock_is_taken, version};
use super::engine::{Between, Connection, Engine, Newest, SCHEMA_VERSION, folder_name};
use super::fault::{Answer, Cause, Fault};
use super::labelling::{Labelling, Match, Sought};
use super::listeners::Listeners;
use super::options::valid;
use super::server::{Address, bounds};

static READ: LazyLock<Script> =
    LazyLock::new(|| Script::new(concat!(include_str!("objects.lua"), include_str!("read.lua"))));
static COMMIT: LazyLock<Script> =
    LazyLock::new(|| Script::new(concat!(include_str!("objects.lua"), include_str!("commit.lua"))));
static HOLD: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "if (redis.call('GET', KEYS[1]) or ARGV[1]) ~= ARGV[1] then return 0 end
         redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
         return 1",
    )
});
static RELEASE: LazyLock<Script> = LazyLock::new(|| {
    Script::new("if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end")
});

/// An object's ID, generation and length.
type Written = (String, i64, i64);
/// An object's ID, generation and length, and the bytes that were asked for.
type Found = (String, i64, i64, Vec<u8>);

pub(crate) fn backend(url: &str) -> Result<Arc<dyn Backend>> {
    let Address { url, mut options, name } = Address::parse(url)?;
    let transport = Transport::new(url, &mut options)?;
    let fsync = options.take("appendfsync");
    valid(
        fsync.as_ref().is_none_or(|fsync| fsync == "always").then_some(()),
        "appendfsync can only be always",
    )?;
    let advice = "is unknown; the options are prefix, timeout, connections, sslrootcert, sslmode and appendfsync";
    options.check_rest(|_| false, advice)?;

    let prefix = options.prefix.clone();
    // Channels are shared by all of a server's databases.
    let channel = format!("{prefix}:changes:{}", transport.login.db());
    let names =
        Arc::new(Names { chunks: Chunks::new(format!("{prefix}:chunk:")), prefix, channel });
    Ok(Database::shared(
        Redis { transport, names, is_said_to_sync: fsync.is_some() },
        name,
        &options,
    ))
}

struct Redis {
    transport: Transport,
    names: Arc<Names>,
    is_said_to_sync: bool,
}

struct Names {
    prefix: String,
    channel: String,
    chunks: Chunks,
}

impl Names {
    fn key(&self, name: &str) -> String {
        format!("{}:{name}", self.prefix)
    }

    /// The indexes by time, by owner and by due time of a namespace's folder, or with "" of the root.
    fn indexes(&self, namespace: &str) -> [String; 3] {
        let separator = if namespace.is_empty() { "" } else { ":" };
        ["times", "owners", "dues"].map(|index| self.key(&[index, separator, namespace].concat()))
    }

    fn lease(&self, id: i64) -> String {
        format!("{}:lease:{id}", self.prefix)
    }
}

impl Engine for Redis {
    type Connection = Link;

    async fn connect(&self) -> Answer<Link> {
        // The client needs no timeouts, since the pool enforces the deadline.
        let config =
            AsyncConnectionConfig::new().set_connection_timeout(None).set_response_timeout(None);
        let (login, stream) = (&self.transport.login, self.transport.connect().await?);
        let (mut server, serving) =
            MultiplexedConnection::new_with_config(login, stream, config).await?;
        let mut task = JoinSet::new();
        task.spawn(serving);
        let settings =
            Settings::read(&mut server, &self.names.prefix, self.is_said_to_sync).await?;
        Ok(Link { server, _task: task, names: self.names.clone(), settings })
    }

    async fn listen(&self, listeners: &Listeners) -> Answer<Infallible> {
        let mut subscriber =
            PubSub::new(&self.transport.login, self.transport.connect().await?).await?;
        subscriber.subscribe(&self.names.channel).await?;
        listeners.unsure();
        let mut messages = subscriber.into_on_message();
        while let Some(message) = messages.next().await {
            listeners.tell(&String::from_utf8_lossy(message.get_payload_bytes()));
        }
        Err(Fault::Dropped("the connection was closed".into()))
    }
}

struct Link {
    server: MultiplexedConnection,
    /// Serves `server`. Dropping it closes the socket.
    _task: JoinSet<()>,
    names: Arc<Names>,
    settings: Settings,
}

impl Link {
    /// Runs a script with the keys of the `chunks` that it is expected to touch, and again with any
    /// more that it asks for.
    async fn run<T: FromRedisValue>(
        &mut self,
        mut script: ScriptInvocation<'_>,
        mut chunks: Vec<String>,
    ) -> Answer<T> {
        loop {
            let result;
            (chunks, result) = script.key(&chunks).invoke_async(&mut self.server).await?;
            if chunks.is_empty() {
                return Ok(result);
            }
        }
    }
}

impl Connection for Link {
    fn epoch(&self) -> u64 {
        self.settings.epoch
    }

    /// There is nothing to create, and keys that state no version have the first.
    async fn schema(&mut self, _: bool) -> Answer<Option<i64>> {
        let stated: Option<String> =
            cmd("GET").arg(self.names.key("schema")).query_async(&mut self.server).await?;
        Ok(Some(stated.map_or(SCHEMA_VERSION, |version| version.parse().unwrap_or(0))))
    }

    async fn read(&mut self, reads: &[(Key, Span)]) -> Answer<Vec<Option<Slice>>> {
        let (names, mut script) = (self.names.clone(), READ.prepare_invoke());
        script.key(names.key("objects")).arg(&names.chunks.prefix);
        for (key, span) in reads {
            script.arg(key.as_str()).arg(bounds(span));
        }
        let found: Vec<Option<Found>> = self.run(script, names.chunks.of_reads(reads)).await?;
        let slices = reads.iter().zip(found).map(|((key, _), found)| {
            let (object, slice) = found
                .map(|(id, generation, len, bytes)| {
                    ((id, len), Slice { bytes, version: version(generation, len) })
                })
                .unzip();
            names.chunks.note(key, object);
            slice
        });
        Ok(slices.collect())
    }

    async fn keys(&mut self, range: &Between, count: usize) -> Answer<Vec<String>> {
        let range = (format!("({}", range.after), format!("({}", range.before));
        let mut command = cmd("ZRANGEBYLEX");
        command.arg(self.names.key("keys")).arg(range).arg(("LIMIT", 0, count));
        Ok(command.query_async(&mut self.server).await?)
    }

    async fn latest(&mut self, wanted: &Newest) -> Answer<Vec<(String, i64)>> {
        let ([times, ..], mut command) =
            (self.names.indexes(&wanted.namespace), cmd("ZREVRANGEBYSCORE"));
        command.arg(times);
        command.arg((wanted.until, "-inf", "WITHSCORES", "LIMIT", 0, wanted.count));
        Ok(command.query_async(&mut self.server).await?)
    }

    /// Each namespace's index is a key of its own, which its first commit creates.
    async fn index_namespaces(&mut self) -> Answer<()> {
        Ok(())
    }

    async fn labelled(&mut self, sought: &Sought) -> Answer<Option<Vec<Match>>> {
        self.find_labelled(sought).await
    }

    async fn index_labels(&mut self) -> Answer<()> {
        self.rebuild_labels().await
    }

    async fn label(&mut self, labellings: &[Labelling]) -> Answer<()> {
        self.set_labels(labellings).await
    }

    async fn commit(&mut self, change: &Change) -> Answer<Verdict> {
        self.settings.check(&mut self.server, &self.names.prefix, change.is_strict()).await?;
        let (names, fairness) = (self.names.clone(), change.fairness);
        let adds = change.steps().any(|step| !matches!(step.action, Action::Remove));
        let mut script = COMMIT.arg(&names.chunks.prefix);
        script
            .key(&["objects", "keys"].map(|name| names.key(name)))
            .key(&names.indexes(folder_name(change.commit().namespace())))
            .key(names.lease(fairness.id));
        script.arg((&names.channel, change.announcement(), change.generation, adds));
        script.arg((fairness.holder, fairness.millis(), change.checks(0).count()));
        for (key, expected) in change.checks(self.epoch()) {
            let expected = expected.map(|(generation, len)| format!("{generation} {len}"));
            script.arg((key, expected.unwrap_or_default()));
        }
        let labellings = change.labellings();
        for step in change.steps() {
            script.arg((step.key.as_str(), labels::text_or_empty(step.time)));
            script.arg(labels::of_written(step.key, &labellings)).arg(step.action.columns());
        }
        let (verdict, written): (String, Vec<Option<Written>>) =
            self.run(script, names.chunks.of_change(change)).await?;
        let mut last = None;
        for (step, object) in change.steps().zip(written) {
            last = object.as_ref().map(|&(_, generation, len)| version(generation, len));
            names.chunks.note(step.key, object.map(|(id, _, len)| (id, len)));
        }
        match &*verdict {
            "applied" => Ok(Verdict::Applied(last)),
            "conflict" => Ok(Verdict::Conflict),
            _ => Err(fairness_lock_is_taken()),
        }
    }

    async fn hold(&mut self, lease: Lease) -> Answer<bool> {
        let mut script = HOLD.key(self.names.lease(lease.id));
        Ok(script.arg((lease.holder, lease.millis())).invoke_async(&mut self.server).await?)
    }

    async fn release(&mut self, lease: Lease) -> Answer<()> {
        let mut script = RELEASE.key(self.names.lease(lease.id));
        Ok(script.arg(lease.holder).invoke_async(&mut self.server).await?)
    }

    async fn is_held(&mut self, id: i64) -> Answer<bool> {
        Ok(cmd("EXISTS").arg(self.names.lease(id)).query_async(&mut self.server).await?)
    }
}

impl From<RedisError> for Fault {
    fn from(error: RedisError) -> Self {
        let cause = Cause::new(error.to_string(), error.clone());
        match (error.code(), error.kind()) {
            (Some("BUSY"), _) => Self::Busy(cause),
            // After a failover, the same address may lead to the new primary.
            (Some("LOADING" | "MASTERDOWN" | "READONLY"), _) => Self::Unreached(cause),
            (Some("OOM"), _) => Self::Refused(Error::storage_full, cause),
            (Some("NOAUTH" | "NOPERM" | "WRONGPASS" | "MISCONF"), _)
            | (_, ErrorKind::AuthenticationFailed) => Self::Refused(Error::unavailable, cause),
            (Some(_), _) => Self::Refused(Error::io, cause),
            (None, _) => Self::Dropped(cause),
        }
    }
}
