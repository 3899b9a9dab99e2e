//! A disk that is really full, and a folder that is really read-only.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::rig::Rig;

#[test]
#[ignore = "it needs a small file system, which scripts/test mounts as root"]
fn a_full_disk_loses_nothing_and_can_be_emptied() {
    let (rig, disk) = (Rig::new(), PathBuf::from(std::env::var_os("LOGKEEL_SMALL_DISK").unwrap()));
    std::os::unix::fs::symlink(&disk, rig.path("store")).unwrap();
    rig.feed("append chat", "\"a\"").ok();
    rig.feed("append old", &format!("\"{}\"", "x".repeat(100_000))).ok();
    let large = format!("\"{}\"\n", "b".repeat(20_000));
    rig.write("lines.jsonl", &large);

    // With each amount of room, up to a few pages, every write is whole or refused.
    let (ballast, mut refusals) = (disk.join("ballast"), 0);
    fs::write(&ballast, vec![1; 8 << 20]).unwrap_err();
    for _ in 0..16 {
        for (args, input) in [
            ("append chat", large.clone()),
            ("append chat", large.repeat(2)),
            ("import lines.jsonl --id new", String::new()),
        ] {
            let (before, ran) = (rig.run("read chat --events").ok(), rig.feed(args, &input));
            assert!(ran.code == 0 || ran.stderr.contains("[StorageFull]"), "{ran:?}");
            let stored = if args.starts_with("append") { ran.stdout.lines().count() } else { 0 };
            assert!(rig.run("read chat --events").ok() == before + &large.repeat(stored));
            refusals += ran.code;
        }
        rig.run("check").ok();
        let file = fs::File::options().write(true).open(&ballast).unwrap();
        file.set_len(file.metadata().unwrap().len() - 4096).unwrap();
    }
    assert!(refusals > 16);

    fs::write(disk.join("more ballast"), vec![1; 8 << 20]).unwrap_err();
    assert!(rig.run("export").ok().contains("xxx"));
    rig.run("rm old").ok();
    rig.feed("append chat", "\"c\"").ok();
    assert!(rig.run("read chat --events").ok().ends_with("\"c\"\n"));
}

#[test]
fn a_read_only_folder_can_be_read_and_refuses_each_write() {
    const NOBODY: u32 = 65534;
    let rig = Rig::new();
    rig.feed("append chat", "1\n").ok();
    rig.write("input", "2\n");
    let shell = |script: &str| {
        let mut shell = Command::new("sh");
        let status = shell
            .args(["-c", script, env!("CARGO_BIN_EXE_logkeel")])
            .current_dir(rig.path(""))
            .status();
        assert!(status.unwrap().success());
    };
    let archive = rig.run("export").ok();
    shell("cp \"$0\" logkeel && chmod -R a+rX,a-w .");
    let run = |args: &str| {
        let mut command = Command::new(rig.path("logkeel"));
        // Root would be let in regardless.
        if rig.path("").metadata().unwrap().uid() == 0 {
            command.uid(NOBODY).gid(NOBODY);
        }
        let input = Stdio::from(fs::File::open(rig.path("input")).unwrap());
        let output = command
            .args(["--store", "store"])
            .args(args.split(' '))
            .current_dir(rig.path(""))
            .stdin(input)
            .output()
            .unwrap();
        (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    let reads = [
        "read chat",
        "tail chat",
        "ls",
        "show chat",
        "search x",
        "check",
        "repair --dry-run",
        "export",
    ]
    .map(run);
    let writes = ["append chat", "append new", "import input --id new", "rm chat"].map(run);
    shell("chmod -R u+w .");

    assert!(reads.iter().all(|(code, _)| *code == Some(0)), "{reads:?}");
    assert!(
        writes.iter().all(|(code, said)| *code == Some(1) && said.contains("Permission denied")),
        "{writes:?}"
    );
    assert_eq!(rig.run("export").ok(), archive);
}
