//! `import`.

use std::path::Path;

use logkeel::SessionId;
use logkeel::wire::Object;

use crate::args::Import;
use crate::failure::{Failure, Result};
use crate::input::Input;
use crate::output::{Output, counted};

pub(crate) fn import(store: &Path, args: &Import, output: &mut Output) -> Result {
    let path = &args.path;
    let id = args.id.as_deref().map_or_else(|| Ok(id_from_name(path)), SessionId::new)?;
    let mut input = Input::open(path)?;
    let mut import = logkeel::open(store).wait()?.session(&id)?.import();
    let imported = loop {
        match input.next_chunk() {
            Ok(Some(chunk)) => {
                import = import.push(chunk).wait().map_err(Failure::in_file(path))?;
            }
            Ok(None) => break import.finish().wait().map_err(Failure::in_file(path))?,
            Err(failure) => {
                import.abort().wait().unwrap_or_else(|error| output.problem(Failure::from(error)));
                return Err(failure);
            }
        }
    };

    if imported.torn > 0 {
        let bytes = counted(imported.torn, "byte");
        output.note(format_args!("{}: left out a torn tail of {bytes}", path.display()));
    }
    let records = imported.cursor.seq();
    let json = Object(&[("id", &id.as_str()), ("records", &records), ("cursor", &imported.cursor)]);
    output.item(&json, || format!("Imported {} into {id}.", counted(records, "record")))
}

fn id_from_name(path: &Path) -> SessionId {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    SessionId::new(&stem).unwrap_or_else(|_| SessionId::from_text(&stem))
}
