//! A session's info, documents and attachments, as values.

use alloc::{format, string::String, vec::Vec};

use super::value::Value;
use crate::backend::{Key, Span};
use crate::store::schema::info_change::is_valid_field;
use crate::store::schema::secrets::{self, SPAWN_DOCUMENT};
use crate::store::schema::sync_state::{OWNER, ValueKey, ValueKind, owner_value};
use crate::store::schema::{AttachmentMeta, Document, Info, InfoChange, SessionKeys, info, layout};
use crate::store::txn::Store;
use crate::{Error, Json, Result, Timestamp, hash, json};

/// The fields of the info that are values as they are. Each tag is a value too, so `tags` gives only their order.
const FIELDS: [&str; 7] = ["title", "team", "actors", "source", "ttl", "cap", "created"];
const TAGS: &str = "tags";
const PARENT: &str = "parent";
/// How many objects one call to the backend reads the start of.
const BATCH: usize = 256;

/// Whether a conflict over this value is not worth a report.
pub(super) fn is_incidental(key: ValueKey) -> bool {
    key.kind == ValueKind::Move
        || [TAGS, "created"].iter().any(|name| key == ValueKind::Info.key(name))
}

pub(super) fn of_info(info: &Info) -> Vec<Value> {
    let member =
        |name| info.member(name).filter(|&json| json != "null" && is_valid_field(name, json));
    let field = |name, json: &str| Value::new(ValueKind::Info, name, json);
    let mut values: Vec<_> =
        FIELDS.into_iter().filter_map(|name| Some(field(name, member(name)?))).collect();
    values.extend(owner_value(info).map(|json| field(OWNER, &json)));
    values.extend(info.get(info::PARENT).and(info.member(PARENT)).map(|json| field(PARENT, json)));
    let tags = member(TAGS).filter(|&tags| tags != "[]");
    values.extend(tags.map(|json| field(TAGS, json)));
    let tag = |quoted| Some(Value::new(ValueKind::Tag, &json::string(quoted)?, quoted));
    values.extend(json::elements(tags.unwrap_or_default()).filter_map(tag));
    let custom =
        json::members(member("custom").unwrap_or_default()).filter(|one| one.value != "null");
    values.extend(custom.filter_map(|one| {
        Some(Value::new(ValueKind::Custom, &json::string(one.name)?, one.value))
    }));
    values
}

/// Sets each value in `info`, or removes it if it is `None`. They are checked as a caller's would be.
pub(super) fn change_info(
    info: &mut Info,
    changes: &[&(ValueKey, Option<Value>)],
    stamp: Timestamp,
) -> Result<()> {
    let before = of_info(info);
    let mut tags: Vec<_> = before.iter().filter(|value| value.kind == ValueKind::Tag).collect();
    let (mut order, mut fields) = (String::from(info.member(TAGS).unwrap_or("[]")), Vec::new());
    let mut has_tags = false;
    for (key, new) in changes {
        let Some(value) = new.as_ref().or_else(|| before.iter().find(|old| old.key() == *key))
        else {
            continue;
        };
        let text = new.as_ref().map_or("null", |new| &new.json);
        match (value.kind, &*value.name) {
            (ValueKind::Custom, name) => {
                fields.push(("custom", json::with("{}", name, Some(text))));
            }
            (ValueKind::Tag, name) if json::string(&value.json).as_deref() == Some(name) => {
                tags.retain(|tag| tag.name != name);
                tags.extend(new);
                has_tags = true;
            }
            (ValueKind::Info, TAGS) => (order, has_tags) = (text.into(), true),
            (ValueKind::Info, OWNER) => {
                fields.extend(
                    ["agent", "actor"]
                        .map(|name| (name, json::get(text, name).unwrap_or("null").into())),
                );
            }
            (ValueKind::Info, PARENT) => info.set_text(PARENT, new.as_ref().map(|new| &*new.json)),
            (ValueKind::Info, name) if FIELDS.contains(&name) => fields.push((name, text.into())),
            _ => return Err(value.refusal()),
        }
    }
    if has_tags {
        let place = |tag: &Value| {
            json::elements(&order).position(|quoted| quoted == tag.json).unwrap_or(usize::MAX)
        };
        let tags = crate::sort::sorted(tags, |a, b| (place(a), &a.name).cmp(&(place(b), &b.name)));
        fields.push((TAGS, json::array(&tags.iter().map(|tag| &tag.json).collect::<Vec<_>>())));
    }
    let as_change = |(name, text): &(&str, String)| {
        InfoChange::from_json(&Json::from_checked(json::with("{}", name, Some(text))))
    };
    fields.iter().map(as_change).fold(InfoChange::new(), InfoChange::then).apply(info, stamp)?;
    info.set(info::CHANGED, stamp);
    Ok(())
}

/// The document, and the `env` that was taken out of it if it is a spawn config.
fn of_document(document: &Document) -> Result<Vec<Value>> {
    let compact = Document { value: Json::from_raw(document.value.raw())?, ..document.clone() };
    let env = secrets::env(&compact).map(|env| Value::new(ValueKind::Env, SPAWN_DOCUMENT, env));
    let Document { name, ts, cursor, value, .. } = secrets::remove(compact);
    let details = cursor.map_or_else(|| format!("{ts}"), |cursor| format!("{ts} {cursor}"));
    Ok([Value { kind: ValueKind::Document, name, json: value.text, details }]
        .into_iter()
        .chain(env)
        .collect())
}

/// The document that `value` stands for, with none of its local fields set.
pub(super) fn to_document(value: &Value) -> Result<Document> {
    let (ts, cursor) = value
        .details
        .split_once(' ')
        .map_or((&*value.details, None), |(ts, cursor)| (ts, Some(cursor)));
    let ts = Timestamp::parse(ts).ok_or_else(|| value.refusal())?;
    let cursor = cursor.map(str::parse).transpose().map_err(|_| value.refusal())?;
    let (name, json) = (value.name.clone(), Json::from_checked(&*value.json));
    let document = Document { name, version: 0, ts, cursor, value: json, after: 0, stamp: ts };
    if secrets::env(&document).is_some() { Err(value.refusal()) } else { Ok(document) }
}

pub(super) fn to_attachment(value: &Value) -> Result<AttachmentMeta> {
    let blank = AttachmentMeta { hash: value.name.clone(), size: 0, media_type: None, after: 0 }
        .to_document();
    let meta = AttachmentMeta::from_document(Document {
        value: Json::from_checked(&*value.json),
        ..blank
    });
    meta.filter(|meta| meta.to_document().value.raw() == value.json).ok_or_else(|| value.refusal())
}

/// An object that holds a document, or an attachment's metadata.
pub(super) struct ValueObject {
    pub(super) value: ValueKey,
    pub(super) key: Key,
}

pub(super) async fn list_objects(store: &Store, keys: &SessionKeys) -> Result<Vec<ValueObject>> {
    let folders = [
        (ValueKind::Document, keys.documents(), layout::is_document as fn(&str) -> bool),
        (ValueKind::Attachment, keys.attachments(), layout::is_attachment_meta),
    ];
    let mut objects = Vec::new();
    for (kind, folder, is_wanted) in folders {
        for key in store.keys_in(&folder, is_wanted).await? {
            let name = key.inside(&folder).unwrap_or_default().trim_end_matches(".json");
            objects.push(ValueObject { value: kind.key(name), key });
        }
    }
    Ok(objects)
}

impl ValueObject {
    pub(super) fn holds(&self, value: ValueKey) -> bool {
        self.value == value
            || (value.kind == ValueKind::Env
                && self.value == ValueKind::Document.key(SPAWN_DOCUMENT))
    }

    pub(super) async fn read(&self, store: &Store, keys: &SessionKeys) -> Result<Vec<Value>> {
        let Some((_, document)) = store.read_document(&self.key).await? else {
            return Ok(Vec::new());
        };
        let values = if self.value.kind == ValueKind::Attachment && hash::is_hash(&document.name) {
            let meta = AttachmentMeta::from_document(document).map(|meta| meta.to_document());
            Vec::from_iter(
                meta.map(|meta| Value::new(ValueKind::Attachment, &meta.name, meta.value.raw())),
            )
        } else if keys.is_copy_of_document(&self.key, &document.name) {
            return Ok(Vec::new());
        } else {
            of_document(&document)?
        };
        let is_its_own = values.first().is_some_and(|value| value.key() == self.value);
        if is_its_own { Ok(values) } else { Err(Error::unreadable(&self.key)) }
    }
}

/// For each object, whether it may have been written since the info had this `revision`. A document starts with
/// its version, so this spares reading large ones that are unchanged.
pub(super) async fn written_since(
    store: &Store,
    objects: &[ValueObject],
    revision: u64,
) -> Result<Vec<bool>> {
    const OPENING: &[u8] = b"{\"seq\":";
    let mut written = Vec::new();
    for batch in objects.chunks(BATCH) {
        let reads: Vec<_> = batch.iter().map(|object| (&object.key, Span::Range(0..32))).collect();
        for (object, start) in batch.iter().zip(store.read_all(&reads).await?) {
            let version = start.and_then(|start| {
                Some(json::integer_prefix(start.bytes.strip_prefix(OPENING)?)?.0)
            });
            written.push(
                object.value.kind == ValueKind::Attachment
                    || version.is_none_or(|version| version > revision),
            );
        }
    }
    Ok(written)
}
