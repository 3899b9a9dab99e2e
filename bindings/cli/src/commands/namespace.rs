//! `namespace ls` and `namespace rm`.

use logkeel::wire::Object;

use crate::args::Namespace;
use crate::confirm;
use crate::failure::Result;
use crate::location::Location;
use crate::output::Output;

pub(crate) fn namespace(store: &Location, args: &Namespace, output: &mut Output) -> Result {
    match args {
        Namespace::Ls => {
            let names = store.open_read_only()?.namespaces().wait()?;
            if names.is_empty() && output.is_terminal() {
                output.note(format_args!("no namespaces were found in {store}"));
            }
            names
                .iter()
                .try_for_each(|name| output.item(&Object(&[("name", name)]), || name.clone()))
        }
        Namespace::Rm { name, yes } => {
            if !yes {
                confirm::ask(
                    &format!("Delete the namespace {name:?} and all that is in it?"),
                    output,
                )?;
            }
            if !store.open()?.remove_namespace(name).wait()? {
                output.note(format_args!("namespace {name:?}: not found in {store}"));
            }
            Ok(())
        }
    }
}
