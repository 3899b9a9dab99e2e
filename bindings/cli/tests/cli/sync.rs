//! `sync` and `serve`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Child;

use logkeel::sync::MEDIA_TYPE;

use crate::rig::{Rig, objects};

/// `serve` on the folder `hub`, with the token `sesame`.
struct Server {
    child: Child,
    url: String,
}

impl Server {
    fn start(rig: &Rig) -> Self {
        let args =
            "--store hub serve --listen 127.0.0.1:0 --token sesame --origin https://app.example";
        let (mut child, mut line) = (rig.spawn(args), String::new());
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        Self { child, url: objects(&line)[0]["url"].as_str().unwrap().into() }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

#[test]
fn two_stores_meet_through_a_folder_and_a_dry_run_only_counts() {
    let rig = Rig::new();
    rig.feed("append chat", "1\n2\n").ok();
    rig.feed("--store hub append other", "3\n").ok();
    let markers = || {
        ["store", "hub"]
            .map(|store| fs::read_to_string(rig.path(store).join("format.json")).unwrap())
    };
    let counts = |args| {
        let report = objects(&rig.run(args).ok()).remove(0);
        ["sent", "received", "recordsSent"].map(|name| report[name].as_u64().unwrap())
    };
    assert_eq!(counts("sync hub --dry-run"), [1, 1, 0]);
    assert_eq!(markers(), ["{\"logkeel\":1}\n"; 2]);
    assert_eq!([counts("sync hub"), counts("sync hub")], [[1, 1, 2], [0, 0, 0]]);
    assert_eq!(markers(), ["{\"logkeel\":2}\n"; 2]);
    assert_eq!(counts("--store phone sync hub --id chat"), [0, 1, 0]);
    assert_eq!(
        fs::read(rig.path("phone/sessions/chat/events.jsonl")).unwrap(),
        fs::read(rig.log("chat")).unwrap()
    );

    rig.feed("append chat", "4\n").ok();
    rig.feed("--store hub append chat", "5\n").ok();
    rig.run("sync hub").says(0, "is now the branch 3-");
    rig.run("sync ./store").says(1, "its own hub");
}

#[test]
fn a_damaged_session_is_named_and_fails_the_command_after_the_others_are_synced() {
    let rig = Rig::new();
    for id in ["bad", "good"] {
        rig.feed(&format!("append {id}"), "\"a\"\n\"b\"\n").ok();
    }
    fs::write(
        rig.log("bad"),
        fs::read_to_string(rig.log("bad")).unwrap().replace("\"a\"", "\"A\""),
    )
    .unwrap();
    let ran = rig.run("sync hub");
    assert!(
        ran.code != 0 && ran.stderr.contains("bad") && ran.stderr.contains("repair"),
        "{ran:?}"
    );
    let listed = objects(&rig.run("--store hub ls").ok());
    assert_eq!(listed.iter().map(|info| &info["id"]).collect::<Vec<_>>(), ["good"]);
}

#[test]
fn a_server_syncs_with_its_token_and_no_other() {
    let rig = Rig::new();
    rig.run("serve").says(2, "--token");
    let server = Server::start(&rig);
    let url = server.url.clone();
    rig.feed("append chat", &format!("\"{}\"\n", "x".repeat(5_000_000))).ok();
    for token in ["", " --token sesam"] {
        let ran = rig.run(&format!("sync {url}{token}"));
        assert!(ran.code != 0 && ran.stderr.contains("token"), "{ran:?}");
    }
    assert_eq!(rig.run("--store hub ls").ok(), "");
    for store in ["store", "phone"] {
        rig.run(&format!("--store {store} sync {url} --token sesame")).ok();
    }
    assert!(rig.run("--store phone read chat").ok() == rig.run("read chat").ok());
}

#[test]
fn a_server_answers_only_its_origins_and_refuses_bad_requests() {
    let rig = Rig::new();
    let server = Server::start(&rig);
    let agent: ureq::Agent =
        ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
    let post = |origin: &str, body: &[u8]| {
        let request = agent
            .post(&server.url)
            .content_type(MEDIA_TYPE)
            .header("authorization", "Bearer sesame");
        let response = request.header("origin", origin).send(body).unwrap();
        (response.status().as_u16(), response.headers().contains_key("access-control-allow-origin"))
    };
    assert_eq!(post("https://app.example", b"junk"), (400, true));
    assert_eq!(post("https://app.example", &vec![0; (4 << 20) + 1]), (413, true));
    for origin in ["https://app.example.org", "http://app.example", "null"] {
        assert_eq!(post(origin, b"junk"), (403, false));
    }
    assert_eq!(agent.get(&server.url).call().unwrap().status(), 405);
    assert!(!rig.path("hub/sync").exists());
}

#[test]
fn a_round_does_not_start_over_for_a_generation_that_objects_share() {
    // This session's info has the same generation token as `sync/erasures.jsonl`.
    let rig = Rig::new();
    rig.feed("append s157", "1\n").ok();
    let report = objects(&rig.run("sync hub").ok()).remove(0);
    assert_eq!([&report["sent"], &report["total"]], [1, 1]);
}
