//! The device: what starts rounds of sync, and what a caller needs to keep them going.

use alloc::{boxed::Box, format, string::String, sync::Arc, vec::Vec};

use spin::Mutex;

use super::cache::Cache;
use super::encoding;
use super::link::{self, Link, Mailbox};
use super::message::{Kind, Refusal, Request};
use super::replica::Side;
use super::report::Report;
use super::round::{Runner, Selection};
use super::watch::{Changes, Watcher};
use crate::backend::{Capability, Guard, Key};
use crate::store::runtime::{Feed, Next, Task};
use crate::store::txn::Store;
use crate::{Error, Result, hash};

/// Syncs one store with a [`Hub`](super::Hub). Its clones count as the same device.
///
/// Its first round binds the store to the hub's account, and raises it to format 2, which version 1.0 refuses.
/// A store's namespaces are not part of it: each is synced on its own.
#[derive(Clone)]
pub struct Device {
    side: Side,
    selection: Selection,
    is_dry_run: bool,
    memory: Arc<Mutex<Memory>>,
}

/// What a device keeps between rounds.
#[derive(Default)]
struct Memory {
    cache: Option<Cache>,
    /// What has changed on either side since the last round began, or was left by it.
    changes: Changes,
    /// The start of a line of the hub's news.
    news: Vec<u8>,
}

/// One round of sync, in both directions. Send each request to the hub, and give its answer back.
///
/// It may be dropped at any point, and what it has done stays done. To repeat it is always safe.
#[derive(Debug)]
#[must_use = "a round does nothing until it is asked for a request"]
pub struct Round {
    requests: Feed<Vec<u8>>,
    mailbox: Arc<Mutex<Mailbox>>,
}

impl Device {
    /// A device that syncs every session and actor.
    pub fn new(store: &Store) -> Self {
        let side = Side { store: store.clone(), has_secrets: false };
        Self { side, selection: Selection::default(), is_dry_run: false, memory: Arc::default() }
    }

    /// Syncs only these sessions, and no actor. Erasures still travel.
    #[must_use]
    pub fn sessions(self, ids: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let ids = Some(ids.into_iter().map(|id| id.as_ref().into()).collect());
        Self { selection: Selection { ids, ..self.selection }, memory: Arc::default(), ..self }
    }

    /// Of the sessions that the device lacks, takes only those among the hub's most recently active. Lacking a
    /// session never removes it from the hub.
    #[must_use]
    pub fn newest(self, sessions: u64) -> Self {
        Self {
            selection: Selection { newest: Some(sessions), ..self.selection },
            memory: Arc::default(),
            ..self
        }
    }

    /// Syncs the `env` of spawn configs too, which otherwise stays where it is. The hub must
    /// [allow](super::Hub::secrets) that.
    #[must_use]
    pub fn secrets(self) -> Self {
        Self { side: Side { has_secrets: true, ..self.side }, memory: Arc::default(), ..self }
    }

    /// Makes its rounds only count what they would send and receive. They change neither store.
    #[must_use]
    pub fn dry_run(self) -> Self {
        Self { is_dry_run: true, memory: Arc::default(), ..self }
    }

    /// Starts a round that looks at everything. If nothing has changed, it makes one request and reads no log.
    pub fn round(&self) -> Round {
        self.memory.lock().changes.is_unsure = true;
        self.catch_up()
    }

    /// Starts a round for only what [`changes`](Self::changes) and [`hear`](Self::hear) have told of, and what
    /// the last round deferred. Its cost doesn't depend on the size of the store. After a round that didn't end
    /// well, it looks at everything.
    pub fn catch_up(&self) -> Round {
        let (device, mailbox) = (self.clone(), Arc::<Mutex<Mailbox>>::default());
        let shared = mailbox.clone();
        let requests = self.side.store.feed(|_, out| async move {
            let link = Link::new(device.side.clone(), device.is_dry_run, shared, out);
            Box::pin(device.run(link)).await
        });
        Round { requests, mailbox }
    }

    async fn run(&self, link: Link) -> Result<()> {
        // The cache is away during a round, so one that is dropped or fails leaves none.
        let (cache, mut changes) = {
            let mut memory = self.memory.lock();
            (memory.cache.take(), core::mem::take(&mut memory.changes))
        };
        changes.is_unsure |= cache.is_none();
        let cache = if let Some(cache) = cache {
            cache
        } else {
            Cache::load(&self.side.store, self.options()).await?
        };
        let (cache, deferred) =
            Runner::new(link, cache, self.selection.clone()).run(changes).await?;
        let mut memory = self.memory.lock();
        memory.cache = Some(cache);
        memory.changes.extend(deferred);
        Ok(())
    }

    /// What the entries of its cache depend on.
    fn options(&self) -> String {
        format!(
            "secrets={} newest={}",
            self.side.has_secrets,
            self.selection.newest.unwrap_or(u64::MAX)
        )
    }

    /// Gives an item once it is watching the store, and then whenever that may have changed. Each is a cue to
    /// [catch up](Self::catch_up).
    pub fn changes(&self) -> Feed<()> {
        let memory = self.memory.clone();
        self.side.store.feed(|store, out| async move {
            let watcher = Watcher::new(&store).await?;
            let mut changes = Changes { is_unsure: true, ..Changes::default() };
            loop {
                memory.lock().changes.extend(changes);
                out.send(()).await;
                changes = watcher.next(&out).await;
            }
        })
    }

    /// A request whose answer never ends, and tells of each change on the hub. Give its bytes to
    /// [`hear`](Self::hear).
    pub fn watch_request(&self) -> Task<Vec<u8>> {
        let has_secrets = self.side.has_secrets;
        self.memory.lock().news.clear();
        self.side.store.task(|store| async move {
            let (account, calls) = (link::read_account(&store).await?, Vec::new());
            Ok(encoding::seal(&Request {
                account,
                erasures: 0,
                has_secrets,
                is_dry_run: false,
                kind: Kind::Watch,
                calls,
            }))
        })
    }

    /// Takes the next bytes of that answer, and tells whether they are a cue to [catch up](Self::catch_up).
    pub fn hear(&self, bytes: &[u8]) -> bool {
        let mut memory = self.memory.lock();
        memory.news.extend_from_slice(bytes);
        let changes = Changes::parse(&mut memory.news);
        let has_news = !changes.is_empty();
        memory.changes.extend(changes);
        has_news
    }

    /// Takes the store's lock for syncing with these options, or gives `None` if another tab or process has it.
    /// Rounds are safe
    /// without it, and it only spares them doing the same work. A backend that has no locks always gives a guard.
    pub fn lead(&self) -> Task<Option<Guard>> {
        let options = format!("{} {:?}", self.options(), self.selection.ids);
        self.side.store.task(|store| async move {
            if !store.backend.supports(Capability::Drafts) {
                return Ok(Some(Guard::new(())));
            }
            store
                .backend
                .lock(hash::short(&[
                    "sync",
                    &options,
                    store.namespace.as_ref().map_or("", Key::as_str),
                ]))
                .await
        })
    }
}

impl core::fmt::Debug for Device {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Device").field("store", &self.side.store).finish_non_exhaustive()
    }
}

impl Round {
    /// Gives the next request, or `None` once the round is over. A session that fails is only
    /// [reported](Report::problems), so an error means that the round as a whole can't go on.
    pub fn next_request(&mut self) -> Next<'_, Vec<u8>> {
        self.requests.try_next()
    }

    /// Takes the [body](super::Answer::body) of the hub's answer to the last request.
    pub fn receive(&mut self, answer: impl Into<Vec<u8>>) {
        self.mailbox.lock().answer = Some(answer.into());
    }

    /// What it has done so far.
    pub fn report(&self) -> Report {
        self.mailbox.lock().report.clone()
    }

    /// The error that an HTTP answer stands for, if its status is not 200. It may be a proxy's, and not the hub's.
    pub fn http_error(status: u16, body: &[u8]) -> Error {
        Refusal::from_json(body).map_or_else(
            || match status {
                401 | 403 => Error::unauthorized(format_args!(
                    "the hub refused the credentials (status {status}); sign in again"
                )),
                // A browser gives a redirect that it doesn't follow the status 0.
                0 | 300..=308 => {
                    Error::unreachable("the hub's URL redirects; give the one that it leads to")
                }
                413 => Error::unreachable(
                    "a proxy refused a request as too large; it must allow bodies of 4 MiB",
                ),
                _ => Error::unreachable(format_args!("the hub's URL gave status {status}")),
            },
            |refusal| refusal.to_error(),
        )
    }

    /// Its requests, and what takes their answers and gives the report, for a host that holds the two apart.
    #[doc(hidden)]
    pub fn split(self) -> (Feed<Vec<u8>>, Self) {
        (self.requests, Self { requests: Feed::ended(), mailbox: self.mailbox })
    }
}
