//! The `generate` command.

use std::path::{Path, PathBuf};

use serde_json::json;
use uclaont::Templates;

use super::arguments::{Generate, Source};
use super::output::{Content, Output};
use super::{Failure, complain, progress};

pub fn run(arguments: &Generate, output: &Output) -> Result<(), Failure> {
    let templates = Templates::open(&arguments.template)?;
    let inputs: Vec<PathBuf> = templates.paths().map(Path::to_owned).collect();
    if let Some(source) = arguments.show {
        let text = match source {
            Source::Template => templates.text,
            Source::Metamodel => {
                templates.metamodel_text.ok_or("its metamodel is not built in")?.into()
            }
            Source::Wrapper => templates.wrapper(),
        };
        return output.write_as(Content::Model, &inputs, |out| out.write_all(text.as_bytes()));
    }
    let generate =
        || templates.generate(arguments.size.unwrap_or_default(), arguments.seed, arguments.faults);
    let model = progress::during(&arguments.template, generate)?;
    output.write_as(Content::Model, &inputs, |out| model.write(out))?;
    let written = output.path.as_ref().filter(|path| path.is_file());
    let list = written.map(|path| path.with_added_extension("faults.json"));
    // A list from an earlier run would describe another model.
    match list.filter(|list| arguments.faults > 0 || list.is_file()) {
        Some(path) => {
            let list = Output { path: Some(path), ..*output };
            list.write(&inputs, |out| writeln!(out, "{:#}", json!({"faults": model.faults})))?;
        }
        None => model.faults.iter().for_each(|planted| {
            complain("planted", &format!("{}: {}", planted.fault, planted.elements.join(" ")))
        }),
    }
    Ok(())
}
