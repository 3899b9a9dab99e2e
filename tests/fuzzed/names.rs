//! Any text as a cursor or an ID: it is refused, or it comes back and stays beneath the root.

use logkeel_core::backend::Memory;
use logkeel_core::{Cursor, SessionId, Store};

pub(crate) fn run(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let store = Store::open(Memory::new()).wait().unwrap();
    let chat = store.session(SessionId::from_text(&text)).unwrap();
    chat.append_all([1, 2]).wait().unwrap();
    match text.parse::<Cursor>() {
        Ok(cursor) => {
            assert_eq!(cursor.to_string().parse(), Ok(cursor));
            chat.read().after(cursor).wait().ok();
            chat.tail().before(cursor).wait().ok();
            chat.rewind(cursor).wait().ok();
        }
        Err(error) => assert!(!error.to_string().contains(char::is_control)),
    }
    match store.session(&text) {
        Ok(session) => {
            session.append(&1).wait().unwrap();
            assert!(store.list().wait().unwrap().items.iter().any(|item| item.id == text));
        }
        Err(error) => assert!(!error.to_string().contains(char::is_control)),
    }
    store.list().after(text).wait().ok();
}
