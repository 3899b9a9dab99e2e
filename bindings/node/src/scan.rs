//! Finding and importing other programs' stores. These are not in the protocol, since a browser has no folders.

use logkeel::import::{self, Found, ImportedSource, Source, SourceImport};
use logkeel::wire::{Object as Members, Verbatim, Wire};
use logkeel::{Error, Result, SessionId};
use napi::Env;
use napi::bindgen_prelude::Object;
use napi_derive::napi;

use crate::answer;
use crate::handle::Handle;
use crate::jobs;

/// What a scan found.
#[napi]
#[derive(Debug)]
pub struct Scan(Vec<Found>);

/// Gives a promise of a [`Scan`].
#[napi]
pub fn scan(env: &Env, path: String) -> napi::Result<Object<'_>> {
    jobs::start(env, None, async move {
        match import::scan(path).await {
            Ok(found) => answer::instance(Scan(found)),
            Err(error) => answer::failure(&error),
        }
    })
}

#[napi]
impl Scan {
    /// Gives a promise of the JSON text of an array, with an element for each file.
    #[napi]
    pub fn describe<'env>(&self, env: &'env Env) -> napi::Result<Object<'env>> {
        let all = self.0.clone();
        jobs::start(env, None, async move {
            let texts: Vec<_> = all.iter().map(describe).collect();
            let elements: Vec<_> = texts.iter().map(|text| Verbatim(text)).collect();
            answer::json::<()>(elements.to_wire())
        })
    }

    /// Imports the source at `index` into `store`, and gives a promise of the JSON text of its report.
    #[napi]
    pub fn import<'env>(
        &self,
        env: &'env Env,
        index: u32,
        store: &Handle,
        options: ImportOptions,
    ) -> napi::Result<Object<'env>> {
        let import = match self.0.get(index as usize) {
            Some(Found::Source(source)) => options.prepare(source, store),
            _ => Err(Error::invalid_argument("only a source can be imported")),
        };
        jobs::start(env, None, async move {
            match async { import?.await }.await {
                Ok(imported) => answer::json::<()>(report(&imported)),
                Err(error) => answer::failure(&error),
            }
        })
    }
}

/// The options of [`SourceImport`].
#[napi(object, object_to_js = false)]
#[derive(Debug)]
#[expect(missing_docs, reason = "the operation explains them")]
pub struct ImportOptions {
    pub id: Option<String>,
    pub replace: bool,
    pub skip_bad_lines: bool,
}

impl ImportOptions {
    fn prepare(self, source: &Source, store: &Handle) -> Result<SourceImport> {
        let store = store.store().ok_or_else(|| Error::invalid_argument("that is no store"))?;
        let id = self.id.as_deref().map(SessionId::new).transpose()?;
        let import = id.into_iter().fold(source.import(&store), SourceImport::id);
        let import = if self.replace { import.replace() } else { import };
        Ok(if self.skip_bad_lines { import.skip_bad_lines() } else { import })
    }
}

fn describe(found: &Found) -> String {
    let describe = |kind: &str, path: &std::path::Path, more: &[(&str, &dyn Wire)]| {
        let path = path.to_string_lossy().into_owned();
        Members(&[&[("kind", &kind as &dyn Wire), ("path", &path)], more].concat()).to_wire()
    };
    match found {
        Found::Source(source) => describe(
            "source",
            source.path(),
            &[("format", &source.format().name()), ("bytes", &source.bytes())],
        ),
        Found::Skipped(path, reason) => describe("skipped", path, &[("reason", reason)]),
        Found::Failed(path, error) => describe("failed", path, &[("error", error)]),
        _ => unreachable!("the addon is built with its own version of the native crate"),
    }
}

fn report(imported: &ImportedSource) -> String {
    let ImportedSource { id, outcome, records, added, warnings, others, .. } = imported;
    let others: Vec<_> = others.iter().map(report).collect();
    let members = Members(&[
        ("id", &id.as_str()),
        ("outcome", outcome),
        ("records", records),
        ("added", added),
        ("warnings", warnings),
        ("others", &others.iter().map(|text| Verbatim(text)).collect::<Vec<_>>()),
    ]);
    members.to_wire()
}
