//! Handles, and calling an operation on one.

#![expect(clippy::needless_pass_by_value, reason = "napi passes only owned values")]

use std::cell::RefCell;
use std::sync::{Arc, LazyLock, mpsc};

use logkeel::backend::Backend;
use logkeel::{Error, Result, Store};
use logkeel_protocol::{Host, Reply};
use napi::bindgen_prelude::{ClassInstance, Either, FromNapiValue, Object};
use napi::{Env, Unknown};
use napi_derive::napi;

use crate::answer::{self, Answer};
use crate::jobs;
use crate::values::{self, Context, Inspector};

/// A value that stays in the addon while JavaScript refers to it.
#[napi]
#[expect(missing_debug_implementations, reason = "what it holds need not be printable")]
pub struct Handle {
    /// `None` once a request has taken it.
    held: RefCell<Option<logkeel_protocol::Handle>>,
    /// The backend of the store that it came from, which runs its operations.
    backend: Option<Arc<dyn Backend>>,
}

/// The target of the operations that need no store.
#[napi]
pub fn host() -> Handle {
    let host =
        Host { connect: |_, location| logkeel::backend_at(location), open: Store::open_shared };
    Handle::new(host.into(), None)
}

#[napi]
impl Handle {
    /// Runs an operation, and gives its answer or a promise of that.
    #[napi]
    pub fn call<'env>(
        &self,
        env: &'env Env,
        name: String,
        request: Unknown<'_>,
        is_raw: bool,
        inspector: Inspector<'_>,
    ) -> napi::Result<Either<Answer<Handle>, Object<'env>>> {
        let reply = jobs::catching_panics(|| {
            let held = self.held.borrow();
            let target =
                held.as_ref().ok_or_else(|| Error::invalid_argument("the handle was used up"))?;
            logkeel_protocol::sync(
                &name,
                target,
                values::from_js(request, Context { inspector: &inspector, take_handle }),
                is_raw,
            )
        });
        let backend = self.backend.clone();
        if let Ok(Reply::Later(_)) = reply {
            return jobs::start(env, self.backend.as_deref(), settle(reply, backend))
                .map(Either::B);
        }
        Ok(Either::A(answer_of(reply, backend)))
    }
}

impl Handle {
    fn new(held: logkeel_protocol::Handle, inherited: Option<Arc<dyn Backend>>) -> Self {
        let backend = held.as_store().map(|store| store.1.clone()).or(inherited);
        Self { held: RefCell::new(Some(held)), backend }
    }

    pub(crate) fn store(&self) -> Option<Store> {
        Some(self.held.borrow().as_ref()?.as_store()?.0.clone())
    }
}

fn take_handle(value: Unknown<'_>) -> Option<logkeel_protocol::Handle> {
    ClassInstance::<Handle>::from_unknown(value).ok()?.held.try_borrow_mut().ok()?.take()
}

async fn settle(mut reply: Result<Reply>, backend: Option<Arc<dyn Backend>>) -> Answer<Handle> {
    while let Ok(Reply::Later(work)) = reply {
        reply = work.await;
    }
    answer_of(reply, backend)
}

fn answer_of(reply: Result<Reply>, backend: Option<Arc<dyn Backend>>) -> Answer<Handle> {
    match reply {
        Ok(Reply::Nothing) => answer::nothing(),
        Ok(Reply::Json(text)) => answer::json(text),
        Ok(Reply::Bytes(bytes)) => answer::bytes(bytes),
        Ok(Reply::Handle(held)) => answer::instance(Handle::new(held, backend)),
        Ok(Reply::Later(_)) => unreachable!("a promise is awaited first"),
        Err(error) => answer::failure(&error),
    }
}

/// What the garbage collector frees is dropped on a thread of its own, since the last handle on a store
/// closes its connections, and SQLite may then write for a long time.
static DISPOSER: LazyLock<mpsc::Sender<Box<dyn Send>>> = LazyLock::new(|| {
    let (sender, garbage) = mpsc::channel();
    let thread = std::thread::Builder::new().name("logkeel-disposer".into());
    // Without that thread, sending fails, and the value is dropped where it is.
    thread.spawn(move || garbage.into_iter().for_each(drop)).ok();
    sender
});

impl Drop for Handle {
    fn drop(&mut self) {
        DISPOSER.send(Box::new((self.held.take(), self.backend.take()))).ok();
    }
}
