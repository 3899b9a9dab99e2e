//! The part with all that most pages never call, or only when their user asks.

use logkeel_core::backend::{Discard, Memory, Refuse};
use logkeel_core::op::{Export, Fork, Repair, Update};
use logkeel_core::wire::{self, Hasher};
use logkeel_core::{
    ArchiveImport, Attachment, Cursor, Error, Import, InfoChange, Result, Session, SessionId,
    Store, StoredAttachment, Upload,
};
use wasm_bindgen::JsValue;

use super::args::{Args, Options};
use super::base::{self, Opened};
use super::{Handle, actor, answer, codec, feed, handle, later};

/// What takes a file a chunk at a time. A step uses up its handle, and resolves to the next.
enum Intake {
    Lines(Import),
    Archive(ArchiveImport),
    Upload(Box<Upload>),
}

pub(super) fn call(name: &str, this: &Handle, args: &mut Args) -> Result<Option<JsValue>> {
    let (session, store) = (|| this.get::<Session>(), || this.get::<Opened>().store.clone());
    Ok(Some(match name {
        "openOther" => {
            let open = match &*args.text() {
                "memory" => Store::open(Memory::with_clock(crate::indexed_db::now)),
                "discard" => Store::open(Discard),
                "refuse" => Store::open(Refuse),
                _ => {
                    let known = r#"backend must be "indexeddb", "memory", "discard" or "refuse""#;
                    return Err(Error::invalid_argument(known));
                }
            };
            base::open(open, None, args)?
        }
        "fork" => {
            let fork = session().fork(args.text()).with(args.cursor()?, Fork::at);
            later(fork.with(args.json()?.as_ref().map(InfoChange::from_json), Fork::info), handle)
        }
        "search" => feed::of_wire(session().search(&args.text())),
        "searchAll" => {
            let text = args.text();
            feed::of_wire(base::list(this, args)?.search(&text))
        }
        "check" => answer(session().check()),
        "checkAll" => feed::of_wire(store().check()),
        "repair" => {
            let (mut repair, mut accepted) =
                (session().repair().when(args.flag(), Repair::dry_run), args.list());
            while !accepted.is_empty() {
                repair = repair.with(accepted.count("a seq")?, Repair::accept);
            }
            answer(repair)
        }
        "removeExpired" => answer(store().remove_expired()),
        "export" => feed::of_bytes(export(store().export(), args)?.stream()),

        "importLines" => {
            let import = session().import().when(args.flag(), Import::replace);
            handle(Intake::Lines(import.when(args.flag(), Import::skip_bad_lines)))
        }
        "importArchive" => {
            let import = store().import().when(args.flag(), ArchiveImport::replace);
            let id = args.maybe_text().as_deref().map(SessionId::new).transpose()?;
            handle(Intake::Archive(import.with(id, ArchiveImport::id)))
        }
        "upload" => handle(Intake::Upload(session().upload().into())),
        "push" => this.take::<Intake>().push(args.bytes()),
        "abort" => this.take::<Intake>().abort(),
        "finish" => this.take::<Intake>().finish(),

        "attach" => {
            let (upload, media_type) = (args.handle().take::<Intake>(), args.maybe_text());
            let Intake::Upload(upload) = upload else { unreachable!("an import is no attachment") };
            handle(
                this.take::<Update>()
                    .attach(upload.finish().with(media_type.as_deref(), Attachment::media_type)),
            )
        }
        "attachment" => later(session().attachment(&args.text()), |found| found.map(handle).into()),
        "attachments" => answer(session().attachments()),
        "mediaType" => this.get::<StoredAttachment>().media_type().unwrap_or_default().into(),
        "stream" => feed::of_bytes(this.get::<StoredAttachment>().stream()),
        // Web Crypto can't hash a stream, and is missing outside a secure context.
        "hasher" => {
            wire::check_attachment_size(args.count("a size")?.unwrap_or_default())?;
            handle(Hasher::default())
        }
        "hash" => {
            this.get::<Hasher>().update(&args.bytes());
            JsValue::UNDEFINED
        }
        "hex" => this.get::<Hasher>().hex().into(),
        _ => {
            return actor::call(name, this, args)
                .transpose()
                .or_else(|| codec::call(name, this, args).transpose())
                .transpose();
        }
    }))
}

fn export(export: Export, args: &mut Args) -> Result<Export> {
    let mut export = export.when(args.flag(), Export::secrets);
    export = export.when(args.flag(), |export| export.sessions([""; 0]));
    let mut chosen = args.texts();
    while let Some((id, after)) = chosen.next().zip(chosen.next()) {
        export = export.session_after(id, after.parse::<Cursor>()?);
    }
    Ok(export)
}

impl Intake {
    fn push(self, chunk: Vec<u8>) -> JsValue {
        match self {
            Self::Lines(import) => later(import.push(chunk), |next| handle(Self::Lines(next))),
            Self::Archive(import) => later(import.push(chunk), |next| handle(Self::Archive(next))),
            Self::Upload(upload) => {
                later(upload.push(chunk), |next| handle(Self::Upload(next.into())))
            }
        }
    }

    fn abort(self) -> JsValue {
        answer(match self {
            Self::Lines(import) => import.abort(),
            Self::Archive(import) => import.abort(),
            Self::Upload(upload) => upload.abort(),
        })
    }

    fn finish(self) -> JsValue {
        match self {
            Self::Lines(import) => answer(import.finish()),
            Self::Archive(import) => answer(import.finish()),
            Self::Upload(_) => unreachable!("an upload ends by being attached"),
        }
    }
}
