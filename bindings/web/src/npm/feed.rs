//! A feed of any kind of item.

use std::cell::RefCell;
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use js_sys::Promise;
use logkeel_core::wire::Wire;
use logkeel_core::{Feed, Result};
use wasm_bindgen::prelude::*;

use super::promise;

type PollNext = Box<dyn FnMut(&mut Context<'_>) -> Poll<Result<JsValue>>>;

/// Freeing it ends the feed, and a call that is waiting gives `undefined`.
#[wasm_bindgen]
pub struct CoreFeed(Rc<RefCell<Option<Open>>>);

struct Open {
    poll_next: PollNext,
    waiting: Option<Waker>,
}

impl CoreFeed {
    pub(super) fn new<T: 'static>(
        mut feed: Feed<T>,
        convert: impl Fn(T) -> JsValue + 'static,
    ) -> Self {
        let poll_next = Box::new(move |context: &mut Context<'_>| {
            let next = Pin::new(&mut feed.try_next()).poll(context);
            next.map_ok(|item| item.map_or(JsValue::UNDEFINED, &convert))
        });
        Self(Rc::new(RefCell::new(Some(Open { poll_next, waiting: None }))))
    }

    pub(super) fn of_wire(feed: Feed<impl Wire + 'static>) -> Self {
        Self::new(feed, |item| item.to_wire().into())
    }

    pub(super) fn of_bytes(feed: Feed<Vec<u8>>) -> Self {
        Self::new(feed, |bytes| js_sys::Uint8Array::from(&bytes[..]).into())
    }
}

#[wasm_bindgen]
impl CoreFeed {
    /// Resolves to the next item, or to `undefined` at the end.
    #[wasm_bindgen(unchecked_return_type = "Promise<unknown>")]
    pub fn next(&self) -> Promise {
        let shared = self.0.clone();
        promise(poll_fn(move |context| match &mut *shared.borrow_mut() {
            Some(open) => {
                open.waiting = Some(context.waker().clone());
                (open.poll_next)(context)
            }
            None => Poll::Ready(Ok(JsValue::UNDEFINED)),
        }))
    }
}

impl Drop for CoreFeed {
    fn drop(&mut self) {
        if let Some(waiting) = self.0.take().and_then(|open| open.waiting) {
            waiting.wake();
        }
    }
}
