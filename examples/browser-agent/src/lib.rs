//! An agent written in Rust that runs in a page. Reload in the middle of its answer, and it goes on.
//!
//! `docs/rust.md` says how to build and serve it.

#![cfg(target_family = "wasm")]

use gloo_timers::future::TimeoutFuture;
use js_sys::Function;
use logkeel_web::{Draft, Json, Session};
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

#[derive(Serialize, Deserialize)]
struct Message {
    role: String,
    text: String,
}

/// The agent, and the page's function that shows its conversation.
#[wasm_bindgen]
#[derive(Debug)]
pub struct Agent {
    chat: Session,
    show: Function,
}

#[wasm_bindgen]
impl Agent {
    /// Shows the stored conversation, and finishes an answer that was interrupted.
    pub async fn start(show: Function) -> Result<Agent, JsError> {
        let agent = Self { chat: logkeel_web::open("browser-agent").await?.session("chat")?, show };
        match agent.chat.resume_draft().await? {
            Some(draft) => agent.answer(draft).await?,
            None => agent.show(&agent.history().await?, None)?,
        }
        Ok(agent)
    }

    /// Stores a question, and answers it.
    pub async fn ask(&self, text: String) -> Result<(), JsError> {
        self.chat.append(&Message { role: "user".into(), text }).turn().await?;
        self.answer(self.chat.start_draft().await?).await
    }

    async fn answer(&self, draft: Draft) -> Result<(), JsError> {
        let history = self.history().await?;
        let stored = self.chat.draft().await?.map(|state| state.chunks).unwrap_or_default();
        let mut text = stored.iter().map(Json::parse::<String>).collect::<Result<String, _>>()?;
        for word in scripted_model(&history).split_inclusive(' ').skip(stored.len()) {
            self.show(&history, Some(&text))?;
            TimeoutFuture::new(200).await;
            draft.write(word)?;
            text.push_str(word);
        }
        draft.commit([Message { role: "assistant".into(), text }]).await?;
        self.show(&self.history().await?, None)
    }

    async fn history(&self) -> Result<Vec<Message>, JsError> {
        Ok(self.chat.tail().turns(20).await?.records.events()?)
    }

    fn show(&self, history: &[Message], partial: Option<&str>) -> Result<(), JsError> {
        let lines = history.iter().map(|Message { role, text }| format!("{role}: {text}"));
        let lines: Vec<_> =
            lines.chain(partial.map(|text| format!("assistant: {text}…"))).collect();
        let shown = self.show.call1(&JsValue::NULL, &lines.join("\n").into());
        shown.map(drop).map_err(|thrown| JsError::new(&format!("{thrown:?}")))
    }
}

fn scripted_model(history: &[Message]) -> String {
    let question = history.last().map_or("", |message| &message.text);
    format!(
        "You said {question}. This scripted answer comes slowly, to leave you time for a reload."
    )
}
