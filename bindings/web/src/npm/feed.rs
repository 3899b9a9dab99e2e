//! A feed of any kind of item.

use std::cell::RefCell;
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use js_sys::Promise;
use logkeel_core::wire::Wire;
use logkeel_core::{Feed, Result};
use wasm_bindgen::JsValue;

use super::{handle, promise};

type PollNext = Box<dyn FnMut(&mut Context<'_>) -> Poll<Result<JsValue>>>;

/// Freeing it ends the feed, and a call that is waiting gives `undefined`.
pub(super) struct Items(Rc<RefCell<Option<Open>>>);

struct Open {
    poll_next: PollNext,
    waiting: Option<Waker>,
}

pub(super) fn converted<T: 'static>(
    mut feed: Feed<T>,
    convert: impl Fn(T) -> JsValue + 'static,
) -> JsValue {
    let poll_next = Box::new(move |context: &mut Context<'_>| {
        let next = Pin::new(&mut feed.try_next()).poll(context);
        next.map_ok(|item| item.map_or(JsValue::UNDEFINED, &convert))
    });
    handle(Items(Rc::new(RefCell::new(Some(Open { poll_next, waiting: None })))))
}

pub(super) fn of_wire(feed: Feed<impl Wire + 'static>) -> JsValue {
    converted(feed, |item| item.to_wire().into())
}

pub(super) fn of_bytes(feed: Feed<Vec<u8>>) -> JsValue {
    converted(feed, |bytes| js_sys::Uint8Array::from(&bytes[..]).into())
}

impl Items {
    /// Resolves to the next item, or to `undefined` at the end.
    pub(super) fn next(&self) -> Promise {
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

impl Drop for Items {
    fn drop(&mut self) {
        if let Some(waiting) = self.0.take().and_then(|open| open.waiting) {
            waiting.wake();
        }
    }
}
