//! Running work on another thread, for a promise. A promise that is pending keeps the process alive.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use futures_util::FutureExt;
use logkeel::backend::Backend;
use logkeel::{Error, Result};
use napi::Env;
use napi::bindgen_prelude::{Object, ToNapiValue};

use crate::answer::{self, Answer};

/// Runs `work` where `backend` runs its operations, which saves handing it from one thread to another. With no
/// backend, it runs on a thread that may block.
pub(crate) fn start<'env, T: ToNapiValue + Send + 'static>(
    env: &'env Env,
    backend: Option<&dyn Backend>,
    work: impl Future<Output = Answer<T>> + Send + 'static,
) -> napi::Result<Object<'env>> {
    let (deferred, promise) = env.create_deferred()?;
    let job = Box::pin(async move {
        let answer = unless_it_panics(work).await.unwrap_or_else(|error| answer::failure(&error));
        deferred.resolve(|_| Ok(answer));
    });
    match backend {
        Some(backend) => backend.spawn(job),
        None => logkeel::spawn(job),
    }
    Ok(promise)
}

/// A panic may have come before or after a commit.
async fn unless_it_panics<T>(work: impl Future<Output = T>) -> Result<T> {
    let result = AssertUnwindSafe(work).catch_unwind().await;
    result.map_err(|panic| Error::outcome_unknown(describe(&*panic)))
}

/// For work on the JavaScript thread, where a panic would abort the process.
pub(crate) fn catching_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(Error::io(describe(&*panic))))
}

fn describe(panic: &(dyn Any + Send)) -> String {
    let text = panic
        .downcast_ref::<String>()
        .map(String::as_str)
        .or_else(|| panic.downcast_ref().copied());
    format!("a bug in logkeel made it panic: {}", text.unwrap_or("no cause was given"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_in_a_job_is_an_error_with_its_cause() {
        let error = pollster::block_on(unless_it_panics::<()>(async { panic!("at {}", line!()) }))
            .unwrap_err();
        assert_eq!(error.code(), "OutcomeUnknown");
        assert!(error.to_string().contains("made it panic: at "), "{error}");
    }
}
