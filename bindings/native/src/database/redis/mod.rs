//! Redis: each commit and each read is one script.

mod settings;

use std::convert::Infallible;
use std::sync::{Arc, LazyLock};

use futures_util::StreamExt;
use logkeel_core::backend::{Backend, Key, Slice, Span};
use logkeel_core::{Error, Result};
use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, Client, ErrorKind, RedisError, Script, TlsCertificates, cmd};

use self::settings::Settings;
use super::Database;
use super::audience::Listeners;
use super::change::{Action, Change, Verdict, anothers_turn, version};
use super::engine::{Answer, Between, Connection, Engine, Fault, Lease, SCHEMA_VERSION};
use super::options::valid;
use super::server::{Address, bounds, root_certificates};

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

pub(crate) fn backend(url: &str) -> Result<Arc<dyn Backend>> {
    let Address { url, mut options, name } = Address::parse(url)?;
    let (is_secure, root_cert) = (url.scheme() == "rediss", root_certificates(&mut options)?);
    valid((is_secure || root_cert.is_none()).then_some(()), "sslrootcert needs rediss://")?;
    let fsync = options.take("appendfsync");
    valid(
        fsync.as_ref().is_none_or(|fsync| fsync == "always").then_some(()),
        "appendfsync can only be always",
    )?;
    let known = "the options are prefix, timeout, connections, sslrootcert and appendfsync";
    valid(options.rest().is_empty().then_some(()), known)?;

    let client = if is_secure {
        // The client takes the process's choice of cryptography. This fails if one has been made.
        rustls::crypto::aws_lc_rs::default_provider().install_default().ok();
        Client::build_with_tls(url, TlsCertificates { client_tls: None, root_cert })
    } else {
        Client::open(url)
    };
    let client = client.map_err(|error| Error::invalid_argument(format!("{name}: {error}")))?;
    // Channels are shared by all of a server's databases.
    let channel = format!(
        "{}:changes:{}",
        options.prefix,
        client.get_connection_info().redis_settings().db()
    );
    let names = Arc::new(Names { prefix: options.prefix.clone(), channel });
    Ok(Database::shared(Redis { client, names, is_said_to_sync: fsync.is_some() }, name, &options))
}

struct Redis {
    client: Client,
    names: Arc<Names>,
    is_said_to_sync: bool,
}

struct Names {
    prefix: String,
    channel: String,
}

impl Names {
    fn key(&self, name: &str) -> String {
        format!("{}:{name}", self.prefix)
    }

    fn lease(&self, id: i64) -> String {
        format!("{}:lease:{id}", self.prefix)
    }
}

impl Engine for Redis {
    type Connection = Link;

    async fn connect(&self) -> Answer<Link> {
        // The pool keeps the deadline.
        let config =
            AsyncConnectionConfig::new().set_connection_timeout(None).set_response_timeout(None);
        let mut server = self.client.get_multiplexed_async_connection_with_config(&config).await?;
        let settings =
            Settings::read(&mut server, &self.names.prefix, self.is_said_to_sync).await?;
        Ok(Link { server, names: self.names.clone(), settings })
    }

    async fn listen(&self, listeners: &Listeners) -> Answer<Infallible> {
        let mut subscriber = self.client.get_async_pubsub().await?;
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
    names: Arc<Names>,
    settings: Settings,
}

impl Connection for Link {
    fn epoch(&self) -> u64 {
        self.settings.epoch
    }

    /// There is nothing to create. The first commit states the version.
    async fn schema(&mut self, _: bool) -> Answer<Option<i64>> {
        let stated: Option<String> =
            cmd("GET").arg(self.names.key("schema")).query_async(&mut self.server).await?;
        Ok(Some(stated.map_or(SCHEMA_VERSION, |version| version.parse().unwrap_or(0))))
    }

    async fn read(&mut self, reads: &[(Key, Span)]) -> Answer<Vec<Option<Slice>>> {
        let mut script = READ.arg(&self.names.prefix);
        for (key, span) in reads {
            script.arg(key.as_str()).arg(bounds(span));
        }
        let found: Vec<Option<(i64, i64, Vec<u8>)>> = script.invoke_async(&mut self.server).await?;
        let slice = |(generation, len, bytes)| Slice { bytes, version: version(generation, len) };
        Ok(found.into_iter().map(|found| found.map(slice)).collect())
    }

    async fn keys(&mut self, range: &Between, count: usize) -> Answer<Vec<String>> {
        let range = (format!("({}", range.after), format!("({}", range.before));
        let mut command = cmd("ZRANGEBYLEX");
        command.arg(self.names.key("keys")).arg(range).arg(("LIMIT", 0, count));
        Ok(command.query_async(&mut self.server).await?)
    }

    async fn latest(&mut self, until: i64, count: i64) -> Answer<Vec<(String, i64)>> {
        let mut command = cmd("ZREVRANGEBYSCORE");
        command.arg(self.names.key("times")).arg((until, "-inf", "WITHSCORES", "LIMIT", 0, count));
        Ok(command.query_async(&mut self.server).await?)
    }

    async fn commit(&mut self, change: &Change) -> Answer<Verdict> {
        self.settings.check(&mut self.server, &self.names.prefix, change.is_strict()).await?;
        let (names, turn) = (&self.names, change.turn);
        let adds = change.steps().any(|step| !matches!(step.action, Action::Remove));
        let mut script = COMMIT.arg(&names.prefix);
        script.arg((&names.channel, change.announcement(), change.generation, adds));
        script.arg((names.lease(turn.id), turn.holder, turn.millis(), change.checks(0).count()));
        for (key, expected) in change.checks(self.epoch()) {
            let expected = expected.map(|(generation, len)| format!("{generation} {len}"));
            script.arg((key, expected.unwrap_or_default()));
        }
        for step in change.steps() {
            let time = step.time.map(|time| time.to_string()).unwrap_or_default();
            script.arg((step.key.as_str(), time)).arg(step.action.columns());
        }
        let (verdict, last): (String, Option<(i64, i64)>) =
            script.invoke_async(&mut self.server).await?;
        match &*verdict {
            "applied" => {
                Ok(Verdict::Applied(last.map(|(generation, len)| version(generation, len))))
            }
            "conflict" => Ok(Verdict::Conflict),
            _ => Err(anothers_turn()),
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
        let cause = error.to_string();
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
