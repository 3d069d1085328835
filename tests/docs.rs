//! The parts of the manual that are generated, and the commands that it shows.

mod support;

use std::path::Path;

use support::{assert_current, run};
use uclaont::{RULES, Settings, TRANSFORMATIONS};

fn page(path: &str) -> String {
    std::fs::read_to_string(path).unwrap().replace("\r\n", "\n")
}

/// Everything after the mark in a page is generated.
fn assert_ends_with(path: &str, generated: &str) {
    const MARK: &str = "<!-- Generated: `UPDATE=1 cargo test` rewrites what follows. -->\n";
    assert_current(path, &format!("{}{MARK}\n{generated}", page(path).split_once(MARK).unwrap().0));
}

fn fenced<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .collect()
}

#[test]
fn the_rules_are_current() {
    let sections = RULES.iter().map(|rule| {
        format!(
            "## {}\n\nA {}{}. {}\n\nExample: {}\n\nWhat to do: {}\n",
            rule.name,
            rule.severity.name(),
            if rule.is_default { "" } else { ", off by default" },
            rule.summary,
            rule.example,
            rule.advice
        )
        .replace("A error", "An error")
    });
    assert_ends_with("docs/rules.md", &sections.collect::<Vec<_>>().join("\n"));
}

#[test]
fn the_mapping_is_current() {
    let rows: String = TRANSFORMATIONS
        .iter()
        .map(|rule| format!("| {} | {} | {} |\n", rule.name, rule.meaning, rule.owl))
        .collect();
    assert_ends_with(
        "docs/owl.md",
        &format!("| UML | Meaning | OWL |\n| --- | --- | --- |\n{rows}"),
    );
}

#[test]
fn the_readme_shows_what_the_program_prints() {
    assert_eq!(
        fenced(&page("README.md"), "text")[0],
        run(Path::new("."), "check examples/conference.uml").stdout
    );
}

#[test]
fn the_settings_in_the_manual_parse() {
    assert_eq!(
        Settings::parse(fenced(&page("docs/ci.md"), "toml")[0], Path::new(""))
            .unwrap()
            .suppress
            .len(),
        1
    );
}

#[test]
fn the_commands_in_the_manual_run() {
    let scratch = tempfile::tempdir().unwrap();
    std::fs::create_dir(scratch.path().join("examples")).unwrap();
    for path in std::fs::read_dir("examples").unwrap().map(|entry| entry.unwrap().path()) {
        std::fs::copy(&path, scratch.path().join(&path)).unwrap();
    }
    let pages = [
        "README.md",
        "docs/commands.md",
        "docs/ci.md",
        "docs/text.md",
        "docs/behaviour.md",
        "docs/templates.md",
    ]
    .map(page);
    let commands: Vec<_> = pages
        .iter()
        .flat_map(|page| fenced(page, "sh"))
        .flat_map(str::lines)
        .filter_map(|line| line.split('#').next()?.strip_prefix("uclaont "))
        .collect();
    for command in &commands {
        let outcome = run(scratch.path(), command);
        assert!(outcome.status < 2, "{command}: {}", outcome.stderr);
    }
    assert!(commands.len() > 8);
}
