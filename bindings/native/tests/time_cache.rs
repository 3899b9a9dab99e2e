//! The cache that orders the list on files. It must never be believed over the files themselves.

use std::fs;
use std::io::Write;
use std::time::{Duration, SystemTime};

use logkeel::{DocumentChange, Durability, Store, Timestamp};

const SESSIONS: u64 = 80;

fn first(store: &Store, count: usize) -> Vec<String> {
    store.list().limit(count).wait().unwrap().items.into_iter().map(|item| item.id).collect()
}

#[test]
fn the_cache_is_checked_against_the_files() {
    let (root, at) = (tempfile::tempdir().unwrap(), |n| Timestamp::from_millis(n * 1000));
    let store = logkeel::open(&root).durability(Durability::Relaxed).wait().unwrap();
    for n in 1..=SESSIONS {
        store.session(format!("s{n}")).unwrap().append(&n).ts(at(n)).wait().unwrap();
    }
    let (cache, log) = (root.path().join(".cache/times"), |n| {
        root.path().join(format!("sessions/s{n}/events.jsonl"))
    });
    let ana = store.namespace("ana").unwrap();
    for n in 1..SESSIONS {
        ana.session(format!("s{n}")).unwrap().append(&n).ts(at(SESSIONS - n)).wait().unwrap();
    }
    // Files that have only just changed are not cached.
    std::thread::sleep(Duration::from_millis(2100));
    assert_eq!(first(&logkeel::open(&root).read_only().wait().unwrap(), 1), ["s80"]);
    assert!(!cache.exists(), "a read-only store writes nothing");
    assert_eq!(first(&store, 2), ["s80", "s79"]);
    let written = fs::read(&cache).unwrap();
    assert_eq!(written.len() as u64, SESSIONS * 16 + 4);

    // A namespace has a cache of its own, which goes with it.
    let caches = || fs::read_dir(root.path().join(".cache")).unwrap().count();
    assert_eq!(
        (first(&ana, 1), first(&ana, 1), caches()),
        (vec!["s1".into()], vec!["s1".into()], 2)
    );
    store.remove_namespace("ana").wait().unwrap();
    assert_eq!((caches(), &fs::read(&cache).unwrap()), (1, &written));

    // With its times forged, the cache leads a listing astray. So it is what a listing goes by.
    let forge = |entry: &[u8; 16]| {
        let [hash, time] = entry.as_chunks::<8>().0 else { unreachable!() };
        [*hash, (100_000 - u64::from_le_bytes(*time) / 1000).to_le_bytes()].concat()
    };
    let mut forged: Vec<_> = written.as_chunks().0.iter().flat_map(forge).collect();
    forged.extend(crc32fast::hash(&forged).to_le_bytes());
    fs::write(&cache, forged).unwrap();
    let after = format!("{}_s", at(90));
    assert!(store.list().limit(1).after(&after).wait().unwrap().items.is_empty());
    fs::write(&cache, &written[1..]).unwrap();
    assert_eq!(store.list().limit(1).after(&after).wait().unwrap().items[0].id, "s80");
    assert_eq!(fs::read(&cache).unwrap(), written, "a damaged cache is made again");

    // Another program adds a line and sets the file's time back; a document changes no log.
    let mut file = fs::File::options().append(true).open(log(1)).unwrap();
    file.write_all(b"{\"seq\":2,\"ts\":200}\n").unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    let update = store.session("s2").unwrap().update().document(DocumentChange::put("d", &0));
    update.ts(at(100)).wait().unwrap();
    store.session("s80").unwrap().delete().wait().unwrap();
    assert_eq!(first(&store, 3), ["s1", "s2", "s79"]);
}
