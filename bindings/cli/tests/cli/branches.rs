//! `rewind --keep`, `branch`, and reading and searching a branch.

use crate::rig::{Rig, objects};

#[test]
fn a_kept_branch_is_listed_read_searched_switched_to_and_removed() {
    let rig = Rig::new();
    rig.feed("append chat", "\"asked\"\n\"rye\"\n").ok();
    rig.run("rewind chat 1 --keep").ok();
    rig.feed("append chat", "\"spelt\"\n").ok();
    let only_branch = || {
        let [branch] = &objects(&rig.run("branch ls chat").ok())[..] else {
            panic!("not one branch")
        };
        assert_eq!(branch["records"], 1);
        branch["id"].as_str().unwrap().to_owned()
    };
    let last = |args: &str| objects(&rig.run(args).ok()).pop().unwrap()["event"].clone();

    let rye = only_branch();
    assert_eq!(
        [last(&format!("read chat --branch {rye}")), last(&format!("tail chat --branch {rye}"))],
        ["rye"; 2]
    );
    assert_eq!(rig.run("search rye").stdout, "");
    assert_eq!(objects(&rig.run("search rye --branches").ok())[0]["branch"], rye);

    assert_ne!(rig.run(&format!("branch switch chat {rye} --expect 1")).code, 0);
    assert_eq!(last("read chat"), "spelt");
    rig.run(&format!("branch switch chat {rye}")).ok();
    assert_eq!(last("read chat"), "rye");
    rig.run(&format!("branch rm chat {}", only_branch())).ok();
    assert_eq!(rig.run("branch ls chat").ok(), "");
    rig.run("check").ok();
}
