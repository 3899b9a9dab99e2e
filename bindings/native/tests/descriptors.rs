//! A test of its own, since it counts the whole process's open files.
#![cfg(target_os = "linux")]

#[tokio::test]
async fn many_awaited_appends_keep_few_files_open() {
    let root = tempfile::tempdir().unwrap();
    let store = logkeel::open(&root).await.unwrap();
    let append =
        |n| tokio::spawn(store.session(format!("s{}", n % 200)).unwrap().append(&n).into_future());
    let (appends, mut most_open): (Vec<_>, _) = ((0..600).map(append).collect(), 0);
    for append in appends {
        append.await.unwrap().unwrap();
        most_open = most_open.max(std::fs::read_dir("/proc/self/fd").unwrap().count());
    }
    assert!(most_open < 128, "{most_open} files were open");
}
