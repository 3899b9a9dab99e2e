//! The contract of `Backend` itself.

use alloc::{vec, vec::Vec};

use super::rig::{Rig, blob, key, log};
use crate::backend::{Outcome, Span, Write};

pub(super) async fn spans_are_cut_to_the_object(rig: &Rig) {
    assert_eq!(rig.slice("a/log", Span::ALL).await, None);
    let version = rig.apply(log("a/log", 0, "0123456789")).await.unwrap();
    assert_eq!(version.len, 10);
    for (span, expected) in [
        (Span::ALL, "0123456789"),
        (Span::Range(2..5), "234"),
        (Span::Range(8..99), "89"),
        (Span::Range(50..99), ""),
        (Span::Last(3), "789"),
        (Span::Last(0), ""),
        (Span::Last(u64::MAX), "0123456789"),
    ] {
        let slice = rig.slice("a/log", span.clone()).await.unwrap();
        assert_eq!((&slice.bytes[..], slice.version), (expected.as_bytes(), version), "{span:?}");
    }

    rig.apply(blob("a/empty", "")).await;
    let reads =
        [(&key("a/empty"), Span::ALL), (&key("b/none"), Span::ALL), (&key("a/log"), Span::Last(1))];
    let slices = rig.backend.read(&reads).await.unwrap();
    let bytes: Vec<_> = slices.into_iter().map(|slice| slice.map(|slice| slice.bytes)).collect();
    assert_eq!(bytes, [Some(vec![]), None, Some(vec![b'9'])]);
}

pub(super) async fn a_commit_is_all_or_nothing(rig: &Rig) {
    let old = rig.apply(log("a/log", 0, "one")).await;
    let current = rig.apply(log("a/log", 3, "two")).await;
    rig.apply(blob("c/gone", "x")).await;
    let writes = [blob("b/doc", "new"), Write::Remove(key("c")), log("a/log", 3, "three")];

    for checks in [
        [("a/log", old), ("b/doc", None)],
        [("a/log", current), ("c/gone", None)],
        [("a/log", current), ("b/doc", current)],
    ] {
        assert!(matches!(rig.commit(&checks, &writes).await, Outcome::Conflict(_)), "{checks:?}");
        assert_eq!(rig.text("a/log").await, "onetwo");
        assert_eq!(rig.bytes("b/doc").await, None);
        assert_eq!(rig.text("c/gone").await, "x");
    }

    let outcome = rig.commit(&[("a/log", current), ("b/doc", None)], &writes).await;
    let stored = rig.version("a/log").await;
    assert!(matches!(outcome, Outcome::Applied(version) if version == stored), "{outcome:?}");
    assert_eq!(rig.text("a/log").await, "onethree");
    assert_eq!(rig.text("b/doc").await, "new");
    assert_eq!(rig.bytes("c/gone").await, None);
}

pub(super) async fn generations_are_never_reused(rig: &Rig) {
    let first = rig.apply(log("a/log", 0, "12")).await.unwrap();
    let grown = rig.apply(log("a/log", 2, "34")).await.unwrap();
    assert_eq!((grown.generation, grown.len), (first.generation, 4), "an append keeps it");

    let (mut logs, mut blobs) = (vec![first.generation], vec![]);
    for _ in 0..4 {
        logs.push(rig.apply(log("a/log", 2, "34")).await.unwrap().generation);
        blobs.push(rig.apply(blob("a/doc", "same")).await.unwrap().generation);
        blobs.push(rig.apply(blob("a/doc", "same")).await.unwrap().generation);
        assert_eq!(rig.apply(Write::Remove(key("a"))).await, None);
        logs.push(rig.apply(log("a/log", 0, "1234")).await.unwrap().generation);
    }
    for generations in [logs, blobs] {
        for (index, generation) in generations.iter().enumerate() {
            assert!(!generations[..index].contains(generation), "{generations:?}");
        }
    }
}

pub(super) async fn folders_list_and_remove_their_own_objects(rig: &Rig) {
    assert!(rig.names("s").await.is_empty());
    for path in ["s/a/x", "s/a/deep/y", "s/a-b/x", "s/a.b", "s/a0/x", "s/a~/x", "s0/a/x"] {
        rig.apply(blob(path, path)).await;
    }
    assert_eq!(rig.names("s").await, ["a", "a-b", "a.b", "a0", "a~"]);
    assert_eq!(rig.names("s/a").await, ["deep", "x"]);

    for path in ["s/a", "s/a", "s/a.b", "nowhere/at/all"] {
        rig.apply(Write::Remove(key(path))).await;
    }
    assert_eq!(rig.names("s").await, ["a-b", "a0", "a~"]);
    assert_eq!(rig.bytes("s/a/deep/y").await, None);
    assert_eq!(rig.text("s0/a/x").await, "s0/a/x");
}

pub(super) async fn a_rename_publishes_staged_bytes(rig: &Rig) {
    let old = rig.apply(log("a/log", 0, vec![b'o'; 300_000])).await.unwrap();
    let staged = vec![b'n'; 150_000];
    rig.apply(log("a/staged", 0, &staged)).await;
    let new = rig.apply(Write::Rename { from: key("a/staged"), to: key("a/log") }).await.unwrap();
    assert_ne!(new.generation, old.generation);
    assert_eq!(rig.version("a/log").await, Some(new));
    assert_eq!(rig.names("a").await, ["log"]);
    rig.apply(log("a/log", new.len, "!")).await;
    assert!(rig.bytes("a/log").await.unwrap() == [&staged[..], b"!"].concat());
}

/// Writes of many sizes, cut at many places, cross whatever chunks a backend uses.
pub(super) async fn a_large_log_reads_back_after_any_cut(rig: &Rig) {
    let (mut model, mut state) = (Vec::new(), 1_u32);
    let mut below = |bound: usize| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 8) as usize % bound
    };
    for round in 0..80 {
        if round % 8 == 7 {
            let keep = below(model.len());
            model.truncate(if round % 16 == 7 { keep } else { keep / 61_440 * 61_440 });
        }
        let (keep, size) = (model.len(), [0, 1, 90, 3000, 4096, 61_440, 200_000][below(7)]);
        model.extend((0..size).map(|_| below(256).to_le_bytes()[0]));
        rig.apply(log("a/log", keep as u64, &model[keep..])).await;

        let start = below(model.len() + 1);
        let end = model.len().min(start + below(130_000));
        let slice = rig.slice("a/log", Span::Range(start as u64..end as u64)).await.unwrap();
        assert!(slice.bytes == model[start..end], "round {round}: {start}..{end}");
    }
    assert!(rig.bytes("a/log").await.unwrap() == model);
}
