//! Attachments.

use alloc::{format, string::String};

use super::rig::{Rig, blob, fails, noise};
use crate::Attachment;

/// The SHA-256 of "abc", from FIPS 180.
const ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

pub(super) async fn an_attachment_is_stored_once_and_with_its_event(rig: &Rig) {
    let (chat, large) = (rig.chat().await, noise(2_500_000));
    fails(chat.append(&0).attach(Attachment::new(large.clone())).expect(9).await, "Conflict");
    assert!(rig.names("sessions/chat").await.is_empty());

    let mut upload = chat.upload();
    for piece in large.chunks(700_000) {
        upload = upload.push(piece).await.unwrap();
    }
    let (uploaded, hash) = (upload.finish(), String::from(Attachment::new(large.clone()).hash()));
    let abc = || Attachment::new(*b"abc").media_type("text/plain");
    let append = chat.append(&hash).attach(uploaded).attach(Attachment::new(large.clone()));
    assert_eq!(append.attach(abc()).attach(Attachment::new([])).await.unwrap().seq, 1);
    chat.append(ABC).attach(abc()).await.unwrap();
    assert_eq!(rig.names("sessions/chat").await, ["attachments", "events.jsonl", "info.json"]);

    let chat = rig.chat().await;
    rig.take_traffic();
    assert_eq!(chat.attachments().await.unwrap().len(), 3);
    let stored = chat.attachment(&hash).await.unwrap().unwrap();
    assert!(stored.size() == 2_500_000 && rig.take_traffic() < 5000, "no bytes are read yet");
    assert!(stored.bytes().await.unwrap() == large);
    let stored = chat.attachment(ABC).await.unwrap().unwrap();
    assert_eq!(
        (stored.media_type(), stored.bytes().await),
        (Some("text/plain"), Ok(b"abc".into()))
    );

    fails(chat.attachment("../info").await, "InvalidArgument");
    fails(chat.update().detach("../info").await, "InvalidArgument");
    chat.update().detach(ABC).await.unwrap();
    assert!(chat.attachment(ABC).await.unwrap().is_none());
    fails(stored.bytes().await, "NotFound");
    assert_eq!(rig.names("sessions/chat/attachments").await.len(), 4);
}

pub(super) async fn an_altered_attachment_is_refused_until_it_is_stored_again(rig: &Rig) {
    let chat = rig.chat().await;
    for altered in ["abd", "ab", "abcd", ""] {
        chat.update().attach(Attachment::new(*b"abc")).await.unwrap();
        let stored = chat.attachment(ABC).await.unwrap().unwrap();
        assert_eq!(stored.bytes().await.unwrap(), b"abc");
        rig.apply(blob(&format!("sessions/chat/attachments/{ABC}"), altered)).await;
        fails(stored.bytes().await, "Unreadable");
        fails(stored.stream().try_next().await, "Unreadable");
    }
}
