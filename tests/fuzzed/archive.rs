//! Any bytes as an archive, with its hashes made right so that they hide nothing behind them.

use logkeel_core::backend::Memory;
use logkeel_core::wire::Hasher;
use logkeel_core::{Result, Store};

fn with_right_hashes(bytes: &[u8]) -> Vec<u8> {
    let (mut archive, mut hasher) = (Vec::new(), Hasher::default());
    for line in
        bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty())
    {
        let name = ["sha256", "end"]
            .into_iter()
            .find(|name| line.starts_with(format!("{{\"{name}\"").as_bytes()));
        let line = name.map_or_else(
            || [line, b"\n"].concat(),
            |name| format!("{{\"{name}\":\"{}\"}}\n", hasher.hex()).into(),
        );
        hasher.update(&line);
        archive.extend(line);
    }
    archive
}

fn import(store: &Store, archive: &[u8]) -> Result<()> {
    store.import().push(archive).wait()?.finish().wait().map(drop)
}

pub(crate) fn run(bytes: &[u8]) {
    let store = Store::open(Memory::new()).wait().unwrap();
    import(&store, bytes).ok();
    let archive = with_right_hashes(bytes);
    for _ in 0..2 {
        import(&store, &archive).ok();
    }

    // Whatever came in can be listed, written to and exported.
    for item in store.list().wait().unwrap().items {
        assert_eq!(item.error, None);
        store.session(item.id).unwrap().append(&0).wait().ok();
    }
    let (mut chunks, mut exported) = (store.export().stream(), Vec::new());
    while let Some(chunk) = chunks.try_next().wait().unwrap() {
        exported.extend(chunk);
    }
    import(&Store::open(Memory::new()).wait().unwrap(), &exported).unwrap();
}
