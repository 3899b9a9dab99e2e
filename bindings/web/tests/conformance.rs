//! The conformance suite on a real browser's IndexedDB.
#![cfg(target_family = "wasm")]

use logkeel_web::{IndexedDb, conformance, conformance_cases};
use serde::{Deserialize, Serialize};
use wasm_bindgen_test::{wasm_bindgen_test, wasm_bindgen_test_configure};

wasm_bindgen_test_configure!(run_in_browser);

/// A browser may keep its profile from an earlier run.
fn fresh_name(case: &str) -> String {
    format!("{case}-{}", js_sys::Math::random())
}

macro_rules! tests {
    ($($case:ident)*) => {$(
        #[wasm_bindgen_test]
        async fn $case() {
            let name = fresh_name(stringify!($case));
            conformance::run(stringify!($case), move || IndexedDb::new(&name)).await;
        }
    )*};
}

conformance_cases!(tests);

#[wasm_bindgen_test]
async fn an_agent_in_rust_resumes_with_its_own_types() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "type", rename_all = "snake_case")]
    enum Step {
        Asked { text: String },
        Answered { tokens: u32 },
    }

    let name = fresh_name("agent");
    let open = async || logkeel_web::open(&name).await.unwrap().session("chat").unwrap();
    let asked = open().await.append(&Step::Asked { text: "hi".into() }).await.unwrap();
    open().await.append(&Step::Answered { tokens: 3 }).await.unwrap();

    let page = open().await.read().after(asked.cursor).await.unwrap();
    assert_eq!(page.records.events::<Step>().unwrap(), [Step::Answered { tokens: 3 }]);
}
