//! The hub: checking a request, and answering it.

use alloc::{boxed::Box, vec::Vec};

use spin::Mutex;

use super::calls::Calls;
use super::encoding::{self, MOST_CALLS};
use super::erasures::{Erasures, have_grown};
use super::message::{Kind, Outcome, Refusal, Request, Response};
use super::replica::Side;
use super::rules::Rule;
use super::serve::Server;
use super::value::invalid;
use super::watch::Watcher;
use crate::backend::{Capability, Key, Span};
use crate::limits::SYNC_MESSAGE_BYTES;
use crate::store::runtime::{Feed, Task};
use crate::store::schema::{NamespaceKeys, layout};
use crate::store::txn::Store;
use crate::{Details, Error, Result, hash};

/// The `Content-Type` of messages over HTTP, in both directions.
pub const MEDIA_TYPE: &str = "application/vnd.logkeel.sync";

/// Answers the requests of devices, on one store. It keeps nothing in memory between them, so any number of
/// hubs, in any processes, may share that store. The store's other users go on as before.
///
/// It trusts no device, and verifies all that it stores. Deciding who may reach a store is up to its caller.
#[derive(Clone, Debug)]
pub struct Hub {
    store: Store,
    account: u64,
    allows_secrets: bool,
}

/// What a [`Hub`] made of a request.
#[derive(Debug)]
#[non_exhaustive]
pub struct Answer {
    /// The HTTP status that fits: 200, 4xx if the request was refused and changed nothing, or 5xx.
    pub status: u16,
    /// What to give to [`Round::receive`](super::Round::receive). Unless the status is 200, it is a JSON object
    /// with a `code` and a `message`.
    pub body: Vec<u8>,
    /// The failures of the hub's own storage, for its log. The device is told only their codes.
    pub failures: Vec<Error>,
    /// The mutex only makes this type `Sync`.
    news: Mutex<Option<Feed<Vec<u8>>>>,
}

impl Answer {
    /// If the request was a [watch](super::Device::watch_request), the bytes that follow the body. They never end.
    /// While there are none, send an LF every few seconds, so that both ends notice a dead connection.
    pub fn take_news(&mut self) -> Option<Feed<Vec<u8>>> {
        self.news.get_mut().take()
    }

    fn new(body: Vec<u8>) -> Self {
        Self { status: 200, body, failures: Vec::new(), news: Mutex::default() }
    }

    /// The answer to a request that failed as a whole.
    #[doc(hidden)]
    pub fn refusing(error: Error) -> Self {
        let status = match error {
            Error::InvalidMessage { .. }
            | Error::InvalidArgument { .. }
            | Error::NewerFormat { .. } => 400,
            Error::Unauthorized { .. } => 401,
            Error::ReadOnly { .. } => 403,
            Error::WrongAccount { .. } => 409,
            Error::Deleted { .. } => 410,
            Error::LimitExceeded { .. } => 413,
            Error::Unavailable { .. } | Error::Timeout { .. } => 503,
            Error::StorageFull { .. } => 507,
            _ => 500,
        };
        let body = Refusal::of(&error).to_json();
        Self {
            status,
            failures: Vec::from_iter((status >= 500).then_some(error)),
            ..Self::new(body)
        }
    }

    /// The answer to a request of more than [`SYNC_MESSAGE_BYTES`], which a server need not read to its end.
    pub fn too_large() -> Self {
        Self::refusing(Error::over_limit(SYNC_MESSAGE_BYTES as u64, "bytes in a sync message"))
    }
}

impl Hub {
    /// A hub whose account is that of the store's namespace. All stores that are no namespace have one account.
    pub fn new(store: &Store) -> Self {
        let account = hash::short(&["namespace", store.namespace.as_ref().map_or("", Key::as_str)]);
        Self { store: store.clone(), account, allows_secrets: false }
    }

    /// States this account instead, as a server must that gives each user a store of their own. A device is bound
    /// to the first account that it meets, and sends nothing to another.
    #[must_use]
    pub fn account(self, name: &str) -> Self {
        Self { account: hash::short(&["account", name]), ..self }
    }

    /// Lets the `env` of spawn configs travel, for devices that [ask](super::Device::secrets) for that.
    #[must_use]
    pub fn secrets(self) -> Self {
        Self { allows_secrets: true, ..self }
    }

    /// Answers one request. A failure is an answer too, so this never gives an error. The first request raises
    /// the store to format 2, which version 1.0 refuses.
    pub fn answer(&self, request: impl Into<Vec<u8>>) -> Task<Answer> {
        self.start(request.into())
    }

    fn start(&self, request: Vec<u8>) -> Task<Answer> {
        let hub = self.clone();
        self.store.task(|_| async move {
            if request.len() > SYNC_MESSAGE_BYTES {
                return Ok(Answer::too_large());
            }
            Ok(Box::pin(hub.try_answer(request)).await.unwrap_or_else(Answer::refusing))
        })
    }

    async fn try_answer(&self, bytes: Vec<u8>) -> Result<Answer> {
        let request: Request = encoding::unseal(&bytes)?;
        drop(bytes);
        self.check(&request)?;
        let calls = Calls::decode(request.kind, &request.calls)?;
        let store = &self.store;
        let mut erasures = Erasures::read(store).await?;
        if erasures.version.is_none() {
            self.check_was_not_removed().await?;
        }
        let Some(calls) = calls else { return Ok(self.watch()) };
        if erasures.version.is_none() && !request.is_dry_run {
            erasures = Erasures::begin(store).await?;
        }
        let side = Side { store: store.clone(), has_secrets: request.has_secrets };
        let mut server = Server {
            side,
            is_dry_run: request.is_dry_run,
            erasures: erasures.version,
            failures: Vec::new(),
        };
        let mut replies = None;
        if request.kind == Kind::Erase || erasures.digest() == request.erasures {
            replies = Some(server.answer(calls).await?);
            // A reply may hold what was created after an erasure, which the device must learn of first.
            if request.kind != Kind::Erase
                && have_grown(erasures.version, store.version(&layout::erasures()).await?)
            {
                (replies, erasures) = (None, Erasures::read(store).await?);
            }
        }
        let outcome = replies.map_or(Outcome::Erasures(erasures.all), Outcome::Replies);
        let body = encoding::seal(&Response { account: self.account, outcome });
        Ok(Answer { failures: server.failures, ..Answer::new(body) })
    }

    fn check(&self, request: &Request) -> Result<()> {
        if request.calls.len() > MOST_CALLS {
            return Err(Error::over_limit(MOST_CALLS as u64, "calls in a sync message"));
        }
        let only_asks = matches!(request.kind, Kind::Hello | Kind::Watch);
        match request.account {
            Some(account) if account != self.account && Rule::DevicesKeepToTheirAccount.holds() => {
                let cause = "the hub serves another account than the one that this store has synced with; \
                             sign in as before, or use a separate store for each account";
                return Err(Error::WrongAccount(Details::new(&cause)));
            }
            None if !only_asks => return Err(invalid("it states no account")),
            _ => {}
        }
        if request.is_dry_run && !only_asks && request.kind != Kind::Compare {
            return Err(invalid("a dry run can only compare"));
        } else if request.has_secrets && !self.allows_secrets {
            return Err(Error::invalid_argument(
                "the hub doesn't sync secrets; allow them there, or don't ask for them",
            ));
        }
        self.store.require(Capability::Listing)?;
        if request.is_dry_run { Ok(()) } else { self.store.require_writable(Capability::Documents) }
    }

    /// Otherwise a device would fill a removed namespace again.
    async fn check_was_not_removed(&self) -> Result<()> {
        let Some(folder) = &self.store.namespace else { return Ok(()) };
        let (note, marker) = (layout::removed_namespace(folder), NamespaceKeys::own_marker());
        match self.store.read([(&note, Span::Last(0)), (&marker, Span::Last(0))]).await? {
            [Some(_), None] => Err(Error::namespace_removed()),
            _ => Ok(()),
        }
    }

    fn watch(&self) -> Answer {
        let news = self.store.feed(|store, out| async move {
            let watcher = Watcher::new(&store).await?;
            // The device has missed whatever changed before now.
            out.send(b"*\n".into()).await;
            loop {
                out.send(watcher.next(&out).await.into_news(&store).await?).await;
            }
        });
        Answer { news: Mutex::new(Some(news)), ..Answer::new(Vec::new()) }
    }
}
