//! The simulation's events and sessions, and reading a whole store into the model's terms.

use logkeel_core::{
    Actor, Attachment, DocumentChange, InfoChange, Json, Page, Record, Result, Session, Store,
};

use super::model::{Chat, Label, Log, SESSIONS, State};

/// The session that is forked and exported. Nothing writes to it.
pub(super) const TEMPLATE: &str = "template";
/// The session with relaxed appends, after this many strict ones.
pub(super) const RELAXED: (&str, u32) = ("relaxed", 3);

pub(super) fn actor(store: &Store) -> Actor {
    store.agent("baker").actor("ana")
}

pub(super) fn event(label: Label, padding: usize) -> Json {
    Json::from_raw(&format!("[{label},\"{}\"]", "x".repeat(padding))).unwrap()
}

pub(super) fn label(record: &Record<'_>) -> Label {
    record.event::<(Label, &str)>().unwrap().0
}

pub(super) fn log(page: &Page) -> Log {
    let base = page.records.first().map_or(0, |first| first.seq - 1);
    assert!(
        page.records.iter().map(|record| record.seq).eq(base + 1..=page.cursor.seq()),
        "seq has a gap or a repeat"
    );
    Log { base, events: page.records.iter().map(|record| label(&record)).collect() }
}

pub(super) fn chat(session: &Session) -> Result<Option<Chat>> {
    let Some(info) = session.info().wait()? else { return Ok(None) };
    let mut chat = Chat {
        log: log(&session.read().wait()?),
        is_owned: info.actor.is_some(),
        ..Chat::default()
    };
    chat.title = info.title.map(|title| title.parse().unwrap());
    chat.snapshot =
        session.document("snapshot").wait()?.map(|document| document.value.parse().unwrap());
    for stored in session.attachments().wait()? {
        chat.attachments.insert(Label::from_le_bytes(stored.bytes().wait()?.try_into().unwrap()));
    }
    if let Some(draft) = session.draft().wait()? {
        assert!(
            draft
                .chunks
                .iter()
                .map(|chunk| chunk.parse::<Label>().unwrap())
                .is_sorted_by(|a, b| a < b)
        );
        chat.has_draft = true;
    }
    Ok(Some(chat))
}

pub(super) fn state(store: &Store) -> Result<State> {
    let mut state =
        State { has_facts: !actor(store).facts().wait()?.is_empty(), ..State::default() };
    for (id, found) in SESSIONS.iter().zip(&mut state.sessions) {
        *found = chat(&store.session(id)?)?;
    }
    let (id, strict) = RELAXED;
    let relaxed = store.session(id)?.read().limit(strict as usize).wait()?;
    assert!(log(&relaxed).events.into_iter().eq(0..strict), "relaxed writes harmed older ones");
    // Later ones may have holes, but a strict commit among them is whole or absent.
    let session = store.session(id)?;
    if let Some(snapshot) = session.document("snapshot").wait()? {
        let (label_wanted, records) =
            (snapshot.value.parse::<Label>()?, session.read().salvage().wait()?.records);
        assert!(
            records.iter().any(|record| label(&record) == label_wanted),
            "a snapshot lacks its event"
        );
    }
    Ok(state)
}

pub(super) fn snapshot(session: &Session, label: Label) -> logkeel_core::op::Update {
    let update = session
        .update()
        .append(&event(label, 20))
        .document(DocumentChange::put("snapshot", &label));
    update
        .info(InfoChange::new().title(&*label.to_string()))
        .attach(Attachment::new(label.to_le_bytes()))
}
