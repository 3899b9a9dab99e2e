//! Taking in an archive.

use alloc::{boxed::Box, format, string::String, vec::Vec};

use super::actor::IncomingActor;
use super::lines::{Entry, Reader, altered};
use super::outcome::{ImportedArchive, ImportedSession};
use super::session::IncomingSession;
use crate::backend::Capability;
use crate::limits::LINE_BYTES;
use crate::store::namespace;
use crate::store::runtime::Task;
use crate::store::schema::{self, Document};
use crate::store::session::Session;
use crate::store::txn::Store;
use crate::{Error, Result, SessionId, json};

/// How many diverged sessions an error names.
const MOST_NAMED: usize = 10;

/// The import of an archive, under way, in bounded memory. Repeating one changes nothing.
///
/// Each session is stored whole, once it has matched the archive's hash. So a cut or altered
/// archive fails with `InvalidArchive`, and leaves only whole sessions.
///
/// A session that the store has is extended, if one log continues the other. It gains the archive's branches. Of two
/// values for a field of the info, and of two documents of one name, the later wins. Nothing is removed. If the logs have parted, the
/// session is left as it is, and [`finish`](Self::finish) fails with `Diverged`.
///
/// Each step takes the import and gives it back, as [`Import`](crate::Import) does.
///
/// ```
/// # use logkeel_core::{Store, backend::Memory};
/// # let (here, there) = (Store::open(Memory::new()).wait()?, Store::open(Memory::new()).wait()?);
/// let last = here.session("chat")?.append("hi").wait()?.cursor;
/// let (mut archive, mut import) = (here.export().stream(), there.import());
/// while let Some(chunk) = archive.try_next().wait()? {
///     import = import.push(chunk).wait()?;
/// }
/// assert_eq!(import.finish().wait()?.sessions[0].cursor, last);
/// # Ok::<(), logkeel_core::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "an import must be finished, to learn whether its archive was whole"]
pub struct ArchiveImport(Box<State>);

#[derive(Debug)]
struct State {
    store: Store,
    /// The name and the store of the namespace that the archive has come to.
    namespace: Option<(String, Store)>,
    replaces: bool,
    id: Option<SessionId>,
    reader: Reader,
    open: Option<Incoming>,
    /// The name and the bytes so far of the document that is coming.
    document: Option<(String, Vec<u8>)>,
    imported: ImportedArchive,
    diverged: Vec<(SessionId, Option<String>)>,
}

#[derive(Debug)]
enum Incoming {
    Session(Box<IncomingSession>),
    Actor(Box<IncomingActor>),
    Namespace(String),
}

impl ArchiveImport {
    pub(crate) fn new(store: Store) -> Self {
        Self(Box::new(State {
            store,
            namespace: None,
            replaces: false,
            id: None,
            reader: Reader::new(),
            open: None,
            document: None,
            imported: ImportedArchive::default(),
            diverged: Vec::new(),
        }))
    }

    /// Whether a file whose first 512 bytes are `start` is an archive. That includes one that is cut
    /// short or altered there, which must be refused and not taken for someone's events.
    pub fn is_archive(start: &[u8]) -> bool {
        schema::format::is_archive(start)
    }

    /// Makes each session and actor that the archive holds whole just what it is there, whatever the
    /// store has of it. Ask before the first push.
    pub fn replace(mut self) -> Self {
        self.0.replaces = true;
        self
    }

    /// Stores the archive's one session under this ID. Ask before the first push.
    pub fn id(mut self, id: SessionId) -> Self {
        self.0.id = Some(id);
        self
    }

    /// Takes the archive's next bytes, which may be cut anywhere.
    pub fn push(self, chunk: impl Into<Vec<u8>>) -> Task<Self> {
        self.step(chunk.into())
    }

    /// This is not generic, or each crate that calls `push` would compile the whole import again.
    fn step(mut self, chunk: Vec<u8>) -> Task<Self> {
        self.0.store.clone().task(|_| async move { self.0.take(Some(&chunk)).await.map(|()| self) })
    }

    /// Ends the archive.
    pub fn finish(mut self) -> Task<ImportedArchive> {
        self.0.store.clone().task(|_| async move {
            self.0.take(None).await?;
            divergence(&self.0.diverged).map_or(Ok(self.0.imported), Err)
        })
    }

    /// Gives up, and removes what was staged of a session that is not yet whole.
    pub fn abort(mut self) -> Task<()> {
        self.0.store.clone().task(|_| async move {
            self.0.drop_open().await;
            Ok(())
        })
    }
}

fn divergence(sessions: &[(SessionId, Option<String>)]) -> Option<Error> {
    let place = |namespace: &Option<String>| match namespace {
        Some(name) => format!(" in the namespace {}", json::quote(name)),
        None => String::new(),
    };
    let ((first, namespace), others) = sessions.split_first()?;
    let mut what = format!("the archive doesn't continue its log{}", place(namespace));
    for (id, namespace) in others.iter().take(MOST_NAMED - 1) {
        what.extend([", nor that of ", id.as_str(), &place(namespace)]);
    }
    if sessions.len() > MOST_NAMED {
        what = format!("{what}, nor those of {} more", sessions.len() - MOST_NAMED);
    }
    Some(Error::diverged(what + " (any other session was imported)").in_session(first))
}

impl State {
    /// Takes a chunk, or the end.
    async fn take(&mut self, chunk: Option<&[u8]>) -> Result<()> {
        self.store.require_writable(Capability::Events)?;
        let mut entries = Vec::new();
        let mut result = match chunk {
            Some(chunk) => self.reader.push(chunk, &mut entries),
            None => self.reader.finish(&mut entries),
        };
        for (line, entry) in entries {
            if let Err(error) = self.apply(entry).await {
                let is_of_line = matches!(error, Error::InvalidArchive { .. });
                result = Err(if is_of_line { error.on_line(line) } else { error });
                break;
            }
        }
        if let (Err(error), Some(Incoming::Session(open))) = (&result, &self.open) {
            result = Err(error.clone().in_session(open.id()));
            self.drop_open().await;
        }
        result
    }

    async fn drop_open(&mut self) {
        if let Some(Incoming::Session(mut open)) = self.open.take() {
            open.discard().await;
        }
    }

    async fn apply(&mut self, entry: Entry) -> Result<()> {
        if let (Entry::Bytes(more), Some((_, bytes))) = (&entry, &mut self.document) {
            bytes.extend(more);
            return (bytes.len() <= 2 * LINE_BYTES).then_some(()).ok_or_else(altered);
        }
        if let Some((name, bytes)) = self.document.take() {
            let document = Document::decode(&bytes).ok_or_else(altered)?;
            match &mut self.open {
                Some(Incoming::Session(open)) => open.add_document(document),
                Some(Incoming::Actor(open)) => open.add_document(&name, document)?,
                Some(Incoming::Namespace(_)) | None => return Err(altered()),
            }
        }
        let (namespace, store) = match &self.namespace {
            Some((name, store)) => (Some(name), store),
            None => (None, &self.store),
        };
        match (entry, &mut self.open) {
            (Entry::Start { sessions: 2.., .. }, _) if self.id.is_some() => {
                let cause = "an ID can be given only to an archive of one session";
                return Err(Error::invalid_argument(cause));
            }
            (Entry::Start { namespaces: 1.., .. }, _) if self.store.namespace.is_some() => {
                let cause = "the archive holds namespaces, so it can't be imported into one";
                return Err(Error::invalid_argument(cause));
            }
            (Entry::Start { .. } | Entry::End, None) => {}
            (Entry::Namespace(name), None) => self.open = Some(Incoming::Namespace(name)),
            (Entry::Close, Some(Incoming::Namespace(name))) => {
                let store = namespace::open(&self.store, name)?;
                // An empty namespace is restored too.
                namespace::create(&self.store, name).await?;
                self.namespace = Some((core::mem::take(name), store));
                self.open = None;
            }
            (Entry::Session(header), None) => {
                let id = self.id.as_ref().unwrap_or(&header.id).clone();
                let session = Session::new(store, id.as_str())?;
                let open = IncomingSession::begin(session, header, self.replaces).await;
                self.open = Some(Incoming::Session(open.map_err(|e| e.in_session(&id))?.into()));
            }
            (Entry::Actor(folder), None) => {
                self.open = Some(Incoming::Actor(Box::new(IncomingActor::new(&folder)?)));
            }
            (Entry::Document(name), Some(_)) => self.document = Some((name, Vec::new())),
            (Entry::Branch(name), Some(Incoming::Session(open))) => open.begin_branch(name)?,
            (Entry::Attachment(meta), Some(Incoming::Session(open))) => {
                open.begin_attachment(meta).await?;
            }
            (Entry::Bytes(bytes), Some(Incoming::Session(open))) => open.add_bytes(&bytes).await?,
            (Entry::DropAttachment, Some(Incoming::Session(open))) => open.drop_attachment().await,
            (Entry::DropSession, Some(Incoming::Session(_))) => self.drop_open().await,
            (Entry::Close, Some(Incoming::Session(open))) => {
                let namespace = namespace.cloned();
                match open.store().await? {
                    Some(one) => self.imported.sessions.push(ImportedSession { namespace, ..one }),
                    None => self.diverged.push((open.id().clone(), namespace)),
                }
                self.open = None;
            }
            (Entry::Close, Some(Incoming::Actor(open))) => {
                open.store(store, self.replaces).await?;
                (self.imported.actors, self.open) = (self.imported.actors + 1, None);
            }
            _ => return Err(altered()),
        }
        Ok(())
    }
}
