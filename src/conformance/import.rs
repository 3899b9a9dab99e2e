//! Importing JSON Lines.

use alloc::{format, string::ToString};

use super::rig::{LOG, Rig, at, fails, numbered, raws};
use crate::{DocumentChange, Import, Imported, InfoChange, Result, Session};

async fn push_all(session: &Session, file: &[u8]) -> Result<Import> {
    let mut import = session.import();
    for chunk in file.chunks(70_001) {
        import = import.push(chunk).await?;
    }
    Ok(import)
}

async fn import(session: &Session, file: impl AsRef<[u8]>) -> Result<Imported> {
    push_all(session, file.as_ref()).await?.finish().await
}

pub(super) async fn an_import_is_whole_or_absent(rig: &Rig) {
    // The larger file is staged, and the smaller is not.
    for count in [3, 3000] {
        let chat = rig.chat().await;
        let mut events = numbered(1..count, 1000);
        events.insert(0, r#"{"seq":7,"ts":1.0}"#.into());
        let file = format!("\u{feff}{}\r\n\n", events.join("\r\n"));

        let error = fails(import(&chat, format!("{file}plain text\n")).await, "InvalidEvent");
        assert_eq!(error.line(), Some(count + 2));
        fails(import(&chat, format!("{file}{{oops")).await, "InvalidEvent");
        push_all(&chat, file.as_bytes()).await.unwrap().abort().await.unwrap();
        assert!(rig.names("sessions/chat").await.is_empty());

        let underway = push_all(&chat, format!("{file}{{\"half").as_bytes()).await.unwrap();
        assert!(!rig.chat().await.read().await.unwrap().exists);
        assert!(rig.open().await.list().await.unwrap().items.is_empty());
        let overtaken = push_all(&rig.chat().await, file.as_bytes()).await.unwrap();
        let imported = underway.finish().await.unwrap();
        assert_eq!((imported.cursor.seq(), imported.torn), (count, 6));
        fails(overtaken.finish().await, "AlreadyExists");

        assert!(raws(&rig.chat().await.read().await.unwrap()) == events);
        assert_eq!(rig.names("sessions/chat").await, ["events.jsonl", "info.json"]);
        chat.append(&0).expect(imported.cursor).await.unwrap();
        chat.delete().await.unwrap();
    }
}

pub(super) async fn an_import_can_replace_and_carry_info(rig: &Rig) {
    let chat = rig.chat().await;
    let old = chat.append_all([1, 2]).await.unwrap().cursor;
    let file = numbered(1..=2000, 1000).join("\n");
    let begin = || {
        chat.import()
            .replace()
            .info(InfoChange::new().title("t"))
            .document(DocumentChange::put("doc", &1).at_end())
    };

    let overtaken = begin().push(&*file).await.unwrap();
    chat.append(&3).await.unwrap();
    fails(overtaken.finish().await, "Conflict");
    assert_eq!(rig.names("sessions/chat").await, ["events.jsonl", "info.json"]);

    let imported = begin().push(file).await.unwrap().finish().await.unwrap();
    let info = chat.info().await.unwrap().unwrap();
    assert_eq!(
        (imported.records, info.records, info.cursor.seq(), info.title.is_some()),
        (2000, 2000, 2003, true)
    );
    assert_eq!(chat.document("doc").await.unwrap().unwrap().cursor, Some(imported.cursor));
    fails(chat.read().after(old).await, "StaleCursor");
}

pub(super) async fn an_imported_log_keeps_its_cursors(rig: &Rig) {
    let (chat, copy) = (rig.chat().await, rig.session("copy").await);
    chat.append(&[1, 2]).turn().ts(at(1)).await.unwrap();
    chat.append_all_raw(numbered(2..=4, 0)).ts(at(2)).await.unwrap();
    let log = rig.text(LOG).await;

    fails(import(&copy, log.replace(r#""n":2"#, r#""n":7"#)).await, "Damaged");
    fails(import(&copy, log.replacen('_', "x", 1)).await, "Damaged");
    import(&copy, &log).await.unwrap();
    assert_eq!(copy.read().await.unwrap().records, chat.read().await.unwrap().records);
}

pub(super) async fn a_file_imports_the_same_however_it_was_saved(rig: &Rig) {
    let events = [r#"{"a":[1.0,{"b":"}\"\\"}],"é":"🧁"}"#, r#"{"c":{}}"#];
    let pretty = [
        "{\n  \"a\": [\n    1.0,\n    {\n      \"b\": \"}\\\"\\\\\"\n    }\n  ],\n  \"é\": \"🧁\"\n}",
        "{\n\"c\":\n{}\n}",
    ];
    let texts = [
        format!("\n{}", events.join("\r\n\r\n")),
        format!("[{}]", events.join(",")),
        format!("[{}]\n", events.join(",\n ")),
        format!("[\r\n{}\r\n]\r\n", pretty.join(",\r\n")),
        pretty.join("\n"),
        pretty.concat(),
        events.join("\n").replace(",\"é", ",\n \"é"),
    ];
    let chat = rig.chat().await;
    for text in texts.iter().flat_map(|text| [text.clone(), format!("\u{feff}{text}")]) {
        let utf16 = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
        for file in [text.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
            let mut import = chat.import().replace();
            for chunk in file.chunks(3) {
                import = import.push(chunk).await.unwrap();
            }
            assert_eq!(import.finish().await.unwrap().torn, 0);
            assert_eq!(raws(&chat.read().await.unwrap()), events, "{text}");
        }
    }
    // Lines that are arrays stay lines.
    for (id, file, count) in [("a", "[{}]\n[{},{}]\n", 2), ("b", "[1,2]", 1), ("c", "[]", 0)] {
        assert_eq!(import(&rig.session(id).await, file).await.unwrap().records, count);
    }
}

pub(super) async fn a_bad_line_is_named_or_skipped(rig: &Rig) {
    let chat = rig.chat().await;
    let files: [(&[u8], u64); 10] = [
        (b"{}\nplain text\n{}", 2),
        (b"{}\n\n\"\xff\"\n{}\n", 3),
        (b"{\n}\nsee [1\n{\n}", 3),
        (b"{\n}\n{\n\"a\": \"no end\n{\n}", 3),
        (b"[\n{},\n{\"a\":nope},\n{}]", 3),
        (b"[\n{},\n{}\n", 4),
        (b"[\n{\"a\":1,\n{},\n{}\n]", 2),
        (b"[\n  {},\n  {\n    \"a\": [\n  },\n  {}\n]", 3),
        (b"[\n  {},\n  {},\n  {\n    \"a\": 1\n]", 4),
        (b"{\n}\n{\n  \"a\": 1\n  }\n  \"b\": [\n    {\"c\": 1}\n  ]\n}\n{\n}", 3),
    ];
    for (file, line) in files {
        let error = fails(import(&chat, file).await, "InvalidEvent");
        assert_eq!(error.line(), Some(line));
        let imported =
            chat.import().skip_bad_lines().push(file).await.unwrap().finish().await.unwrap();
        assert_eq!((imported.skipped.count, imported.skipped.first[0].line()), (1, Some(line)));
        assert_eq!(raws(&chat.read().await.unwrap()), ["{}", "{}"]);
        chat.delete().await.unwrap();
    }

    chat.append_all([1, 2, 3]).await.unwrap();
    let nothing =
        chat.import().replace().skip_bad_lines().push("hello\n{\n  [\n  1\n").await.unwrap();
    fails(nothing.finish().await, "InvalidEvent");
    let archive = r#"{"archive":"logkeel","format":1,"sessions":0}"#;
    fails(import(&rig.session("archive").await, archive.as_bytes()).await, "InvalidArgument");
    let damaged = rig.text(LOG).await.replace("\"event\":2", "\"event\":5");
    let copy = rig.session("copy").await;
    let imported =
        copy.import().skip_bad_lines().push(damaged).await.unwrap().finish().await.unwrap();
    assert_eq!((imported.skipped.count, raws(&copy.read().await.unwrap())), (1, ["1", "3"].into()));
}

pub(super) async fn records_that_share_a_line_are_all_imported(rig: &Rig) {
    let chat = rig.chat().await;
    for n in 1..=4 {
        chat.append(&n).await.unwrap();
    }
    let (log, whole) = (rig.text(LOG).await, chat.read().await.unwrap());
    let joined = log.replacen('\n', "", 1);
    for (id, file) in [("log", &*joined), ("plain", "{\"n\":1}\n{\"n\":2}{\"n\":3}\n{\"n\":4}\n")] {
        let copy = rig.session(id).await;
        let import = copy.import().skip_bad_lines().push(file).await.unwrap();
        assert_eq!(import.finish().await.unwrap().records, 4, "{id}");
    }
    assert_eq!(rig.session("log").await.read().await.unwrap().cursor, whole.cursor);
}

pub(super) async fn an_empty_file_and_cr_line_ends_are_refused_by_name(rig: &Rig) {
    let chat = rig.chat().await;
    for (file, cause) in [("", "empty"), (" \n\n", "empty"), ("1\r2\r3\r", "CR")] {
        let error = async { chat.import().push(file).await?.finish().await }.await.unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    assert_eq!(chat.info().await, Ok(None));
}
