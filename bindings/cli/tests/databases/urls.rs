//! URLs: prefixes, TLS, and keeping passwords out of messages.

use crate::rig::Rig;
use crate::server::{Kind, Place, SECRET, Server, on_each};

fn prefixes_keep_stores_apart(kind: Kind) {
    let (rig, place) = (Rig::new(), Place::new(kind));
    rig.feed(&format!("--store {} append chat", place.url), "1\n").ok();
    assert_eq!(rig.feed(&format!("--store {}_b append chat", place.url), "2\n").ok(), "1\n");
    assert_eq!(rig.run(&format!("--store {} read chat --events", place.url)).ok(), "1\n");
    for command in ["export", "check", "repair"] {
        rig.run(&format!("--store {}_c {command}", place.url)).says(1, "there is no store in");
    }
    for option in [
        "prefix=a;drop",
        "prefix=",
        "prefix=1a",
        "timeout=0",
        "timeout=1e99",
        "connections=0",
        "typo=1",
    ] {
        let error = logkeel::open(format!("{}&{option}", place.url)).wait().unwrap_err();
        assert_eq!(error.code(), "InvalidArgument", "{option}");
    }
}
on_each!(prefixes_keep_stores_apart);

fn tls_checks_the_servers_certificate(kind: Kind) {
    let url = format!("{}&prefix=tls", Server::shared(kind).secure_url);
    let chat = logkeel::open(&url).wait().unwrap().session("chat").unwrap();
    let mut follower = chat.read().follow();
    chat.append("hi").wait().unwrap();
    assert_eq!(follower.try_next().wait().unwrap().unwrap().records.len(), 1);

    let (address, _) = url.split_once('?').unwrap();
    let by_the_system =
        if kind == Kind::Redis { address.into() } else { format!("{address}?sslmode=require") };
    for untrusted in [by_the_system, url.replace("127.0.0.1", "localhost")] {
        let error = logkeel::open(untrusted).wait().unwrap_err();
        assert!(
            error.code() == "Unavailable" && error.to_string().contains("certificate"),
            "{error}"
        );
    }
}
on_each!(tls_checks_the_servers_certificate: servers);

fn no_message_holds_the_password(kind: Kind) {
    let (rig, place) = (Rig::new(), Place::new(kind));
    let url = &place.url;
    let wrong = [
        url.replace("%40ss", "wrong"),
        url.replace("%2F", "/"),
        url.replace("%2F", "?"),
        url.replace("%2F", "#"),
        url.replace(SECRET, "12/s3cret"),
        url.replace("://", ":/"),
        url.replace("://", "x://"),
        url.replace('?', "9999?"),
        url.replace("127.0.0.1", "["),
        format!("{url}&password={SECRET}"),
        format!("{url}&password=a&{SECRET}=b"),
        url.split_once("://").unwrap().1.into(),
        format!("{url}&sslrootcert=missing"),
    ];
    for url in &wrong {
        let error = logkeel::open(url).wait().unwrap_err();
        assert!(!format!("{error} {error:?}").contains(SECRET), "{error}");
    }
    let misplaced = [
        format!("ls {url}"),
        format!("import {url}"),
        format!("ls --limit={url}"),
        format!("read {url}"),
    ];
    let not_found =
        ["read chat", "show chat", "rm chat"].map(|command| format!("--store {url} {command}"));
    for args in
        wrong.iter().map(|url| format!("--store {url} ls")).chain(misplaced).chain(not_found)
    {
        let ran = rig.run(&args);
        assert!(!ran.stderr.is_empty() && !format!("{ran:?}").contains(SECRET), "{ran:?}");
    }
    let mut help = std::process::Command::new(env!("CARGO_BIN_EXE_logkeel"));
    let help =
        String::from_utf8(help.arg("--help").env("LOGKEEL_STORE", url).output().unwrap().stdout)
            .unwrap();
    assert!(help.contains("LOGKEEL_STORE") && !help.contains(SECRET));
    assert_eq!(rig.path("").read_dir().unwrap().count(), 0, "no URL was taken for a folder");
}
on_each!(no_message_holds_the_password: servers);
