//! The device's end of the conversation with its hub: calls go out, and replies come back.

use alloc::{boxed::Box, format, sync::Arc, vec::Vec};

use serde_bytes::ByteBuf;
use spin::Mutex;

use super::encoding::{self, CALL_BYTES, MOST_CALLS};
use super::erasures::{self, Erasures};
use super::message::{Call, Erase, Kind, Outcome, Refusal, Request, Response};
use super::replica::Side;
use super::report::Report;
use super::value::invalid;
use crate::backend::{BoxFuture, Capability};
use crate::limits::SYNC_MESSAGE_BYTES;
use crate::store::runtime::FeedSender;
use crate::store::schema::{Erasure, layout};
use crate::store::txn::{Attempt, Interrupt, Store, Txn, WHOLE_VALUE};
use crate::{Details, Error, Result, hash, json};

/// What a round shares with its caller.
#[derive(Debug, Default)]
pub(super) struct Mailbox {
    pub(super) answer: Option<Vec<u8>>,
    pub(super) report: Report,
}

/// A call through the link is interrupted if either side has learnt of an erasure. The round then starts over.
pub(super) struct Link {
    pub(super) side: Side,
    pub(super) is_dry_run: bool,
    pub(super) mailbox: Arc<Mutex<Mailbox>>,
    pub(super) erasures: Erasures,
    out: FeedSender<Vec<u8>>,
    account: Option<u64>,
    /// The digest that requests state. In a dry run it is the hub's, since no erasure is passed on.
    digest: Option<u64>,
}

impl Link {
    pub(super) fn new(
        side: Side,
        is_dry_run: bool,
        mailbox: Arc<Mutex<Mailbox>>,
        out: FeedSender<Vec<u8>>,
    ) -> Self {
        Self {
            side,
            is_dry_run,
            mailbox,
            erasures: Erasures::default(),
            out,
            account: None,
            digest: None,
        }
    }

    /// Reads what each request states about this store.
    pub(super) async fn prepare(&mut self) -> Result<()> {
        let store = &self.side.store;
        store.require(Capability::Listing)?;
        if !self.is_dry_run {
            store.require_writable(Capability::Documents)?;
        }
        self.account = read_account(store).await?.or(self.account);
        self.erasures = Erasures::read(store).await?;
        Ok(())
    }

    pub(super) fn is_bound(&self) -> bool {
        self.account.is_some() && (self.is_dry_run || self.erasures.version.is_some())
    }

    pub(super) fn report(&self, change: impl FnOnce(&mut Report)) {
        change(&mut self.mailbox.lock().report);
    }

    /// Sends the first of `calls`, as many as fit in a message, and gives the replies to the first of those.
    pub(super) async fn call_some<C: Call>(
        &mut self,
        calls: &[C],
    ) -> Attempt<Vec<Result<C::Reply>>> {
        let (mut encoded, mut bytes) = (Vec::new(), 0);
        for call in calls.iter().take(MOST_CALLS).map(encoding::encode) {
            bytes += call.len();
            if bytes > CALL_BYTES {
                break;
            }
            encoded.push(ByteBuf::from(call));
        }
        if encoded.is_empty() {
            return Ok([Err(Error::over_limit(
                SYNC_MESSAGE_BYTES as u64,
                "bytes in a sync message",
            ))]
            .into());
        }
        let replies = self.exchange(C::KIND, encoded).await?;
        let decode = |reply: &ByteBuf| encoding::decode::<Result<C::Reply, Refusal>>(reply);
        let replies = replies.iter().map(decode).collect::<Result<Vec<_>>>()?;
        Ok(replies.into_iter().map(|reply| reply.map_err(|refusal| refusal.to_error())).collect())
    }

    /// The replies to all of `calls`, which must be small.
    pub(super) async fn call_all<C: Call>(
        &mut self,
        calls: &[C],
    ) -> Attempt<Vec<Result<C::Reply>>> {
        let mut replies = Vec::new();
        while replies.len() < calls.len() {
            replies.extend(self.call_some(&calls[replies.len()..]).await?);
        }
        Ok(replies)
    }

    pub(super) async fn call<C: Call>(&mut self, call: C) -> Attempt<Result<C::Reply>> {
        Ok(self.call_some(&[call]).await?.remove(0))
    }

    fn exchange(
        &mut self,
        kind: Kind,
        calls: Vec<ByteBuf>,
    ) -> BoxFuture<'_, Attempt<Vec<ByteBuf>>> {
        Box::pin(async move {
            // The calls may hold what was created after an erasure, which the hub must learn of first.
            let now = self.side.store.version(&layout::erasures()).await?;
            if erasures::have_grown(self.erasures.version, now) {
                return Err(Interrupt::Changed);
            }
            let (count, response) = (calls.len(), self.send(kind, calls).await?);
            if !self.is_bound() {
                self.bind(response.account).await?;
            }
            match response.outcome {
                Outcome::Replies(replies) if (1..=count).contains(&replies.len()) => Ok(replies),
                Outcome::Replies(_) => Err(invalid("it has the wrong number of replies").into()),
                Outcome::Erasures(theirs) => {
                    self.exchange_erasures(theirs).await?;
                    Err(Interrupt::Changed)
                }
            }
        })
    }

    async fn send(&self, kind: Kind, calls: Vec<ByteBuf>) -> Result<Response> {
        let (account, erasures) = (self.account, self.digest.unwrap_or(self.erasures.digest()));
        let (has_secrets, is_dry_run) = (self.side.has_secrets, self.is_dry_run);
        self.out
            .send(encoding::seal(&Request {
                account,
                erasures,
                has_secrets,
                is_dry_run,
                kind,
                calls,
            }))
            .await;
        let answer = self.mailbox.lock().answer.take();
        let answer = answer.ok_or_else(|| {
            Error::invalid_argument("a round needs the answer to its last request")
        })?;
        match answer.starts_with(b"{").then(|| Refusal::from_json(&answer)).flatten() {
            Some(refusal) => Err(refusal.to_error()),
            None => encoding::unseal(&answer),
        }
    }

    async fn bind(&mut self, account: u64) -> Result<()> {
        let store = &self.side.store;
        if !self.is_dry_run {
            let before = self.erasures.digest();
            let erasures = Erasures::begin(store).await?;
            store.txn().run(account, |account, txn| Box::pin(try_bind(*account, txn))).await?;
            // If another writer has erased an actor meanwhile, the old version makes the next call notice.
            if erasures.digest() == before {
                self.erasures = erasures;
            }
        }
        self.account = Some(account);
        Ok(())
    }

    async fn exchange_erasures(&mut self, theirs: Vec<Erasure>) -> Result<()> {
        let theirs = Erasures { version: None, all: theirs };
        let (to_apply, to_send) =
            (self.erasures.new_among(&theirs.all), theirs.new_among(&self.erasures.all));
        if self.is_dry_run {
            self.digest = Some(theirs.digest());
        } else {
            erasures::apply(&self.side.store, &to_apply).await?;
            for batch in to_send.chunks(MOST_CALLS) {
                self.send(
                    Kind::Erase,
                    batch.iter().map(|&one| encoding::encode(&Erase(one)).into()).collect(),
                )
                .await?;
            }
        }
        self.report(|report| report.erasures += (to_apply.len() + to_send.len()) as u64);
        Ok(())
    }
}

pub(super) async fn read_account(store: &Store) -> Result<Option<u64>> {
    let key = layout::account();
    let [Some(stored)] = store.read([(&key, WHOLE_VALUE)]).await? else { return Ok(None) };
    let parse = || {
        let object = json::compact(simdutf8::basic::from_utf8(&stored.bytes).ok()?).ok()?.text;
        hash::parse_hex(&json::get_string(&object, "account")?)
    };
    parse().map(Some).ok_or_else(|| Error::unreadable(key))
}

async fn try_bind(account: u64, txn: &mut Txn) -> Attempt<()> {
    match read_account(&txn.store).await? {
        Some(bound) if bound == account => Ok(()),
        Some(_) => Err(Error::WrongAccount(Details::new(
            &"this store has just synced with another account",
        ))
        .into()),
        None => {
            let key = layout::account();
            txn.check(&key, None).put(&key, format!("{{\"account\":\"{account:016x}\"}}\n").into());
            txn.commit().await.map(drop)
        }
    }
}
