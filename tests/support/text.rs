//! Writes diagrams in text, and asserts what they mean.

use serde_json::Value;
use uclaont::DiagramFormat;

use super::{fields, json, read, shown};

pub fn plantuml(lines: &str) -> String {
    format!("@startuml\n{}\n@enduml\n", lines.replace("; ", "\n"))
}

pub fn dead_classes(report: &Value) -> String {
    let dead = report["dead"].as_array().unwrap().iter().filter(|item| item["kind"] == "class");
    fields(&dead.cloned().collect(), "name")
}

#[track_caller]
pub fn assert_dead(file: &str, expected: &str) {
    let report = json(read(file));
    assert_eq!(fields(&report["not_checked"], "name"), "");
    assert_eq!(dead_classes(&report), expected);
}

#[track_caller]
pub fn assert_shows(file: &str, lines: &[&str]) {
    let tree = shown(&read(file), DiagramFormat::Text);
    assert!(!tree.contains("left out"), "{tree}");
    for expected in lines {
        assert!(
            tree.lines().any(|line| line.trim() == *expected),
            "`{expected}` is not in\n{tree}"
        );
    }
}
