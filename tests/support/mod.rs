//! What the tests share: a small notation for models, and ways to check them.

#![allow(dead_code, reason = "each test file uses its own part of this")]

pub mod behaviour;
pub mod random;
pub mod sketch;
pub mod text;

use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;
use uclaont::{
    DEFAULT_TIMEOUT, DiagramFormat, Model, ReadOptions, Report, ReportFormat, write_reports,
};

pub use sketch::xmi;

pub fn read(text: impl AsRef<[u8]>) -> Model {
    Model::from_reader(text.as_ref(), "model.uml", &ReadOptions::default()).unwrap()
}

pub fn rendered(report: Report, format: ReportFormat) -> String {
    let mut output = Vec::new();
    write_reports(&[Ok(report)], format, &mut output).unwrap();
    String::from_utf8(anstream::adapter::strip_bytes(&output).into_vec()).unwrap()
}

pub fn json(model: Model) -> Value {
    let run: Value =
        serde_json::from_str(&rendered(model.check(DEFAULT_TIMEOUT), ReportFormat::Json)).unwrap();
    run["models"][0].clone()
}

/// The JSON report on a sketch.
pub fn check(sketch: &str) -> Value {
    json(read(xmi(sketch)))
}

/// One field of each item in a list, sorted and joined by spaces.
pub fn fields(list: &Value, field: &str) -> String {
    let mut values: Vec<_> =
        list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect();
    values.sort_unstable();
    values.join(" ")
}

/// The ids of what is dead. Nothing may be undecided.
pub fn dead(report: &Value) -> String {
    assert_eq!(fields(&report["undecided"], "id"), "");
    fields(&report["dead"], "id")
}

/// The ids of what is dead in a model of which a part was not understood or not checked.
pub fn dead_despite_gaps(report: &Value) -> String {
    assert_ne!(fields(&report["undecided"], "id"), "");
    assert_ne!(report["verdict"], "satisfiable");
    fields(&report["dead"], "id")
}

pub fn shown(model: &Model, format: DiagramFormat) -> String {
    let mut output = Vec::new();
    model.show(format, &mut output).unwrap();
    String::from_utf8(output).unwrap()
}

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// Runs the binary in a folder.
pub fn run(folder: &Path, arguments: &str) -> Run {
    let command = Command::new(env!("CARGO_BIN_EXE_uclaont"))
        .args(arguments.split_whitespace())
        .current_dir(folder)
        .env_remove("CLICOLOR_FORCE")
        .output();
    let Output { status, stdout, stderr } = command.unwrap();
    Run {
        status: status.code().unwrap(),
        stdout: String::from_utf8(stdout).unwrap(),
        stderr: String::from_utf8(stderr).unwrap(),
    }
}

/// A temporary folder with these files in it.
pub fn folder(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    folder
}

/// Compares a generated file with the one in the repository, or with `UPDATE=1` rewrites it.
pub fn assert_current(path: impl AsRef<Path>, expected: &str) {
    let path = path.as_ref();
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(path, expected).unwrap();
    }
    let stored = std::fs::read_to_string(path).unwrap_or_default().replace("\r\n", "\n");
    assert!(stored == expected, "{} is out of date: run `UPDATE=1 cargo test`", path.display());
}
