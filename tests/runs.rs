//! What a run may write, print and skip.

mod support;

use std::fs;

use serde_json::Value;
use support::text::plantuml;
use support::{fields, folder, run, xmi};

const FAULTY: &str = "r: A 0..1, A 2";
const SOUND: &str = "r: A *, B 1";
const SECRET: &str = "TOKEN=hunter2";

#[test]
fn output_never_replaces_a_model() {
    let diagram = plantuml("class A");
    let directory =
        folder(&[("a.uml", &xmi(SOUND)), ("b.uml", &xmi(FAULTY)), ("c.puml", &diagram)]);
    for (arguments, target) in [
        ("check a.uml -o b.uml", "b.uml"),
        ("check -o b.uml", "b.uml"),
        ("check a.uml --write-baseline b.uml", "b.uml"),
        ("export a.uml -o c.puml", "c.puml"),
        ("instance a.uml -o a.uml", "a.uml"),
        ("show a.uml --output-format plantuml -o c.puml", "c.puml"),
    ] {
        let before = fs::read(directory.path().join(target)).unwrap();
        assert_eq!(run(directory.path(), arguments).status, 2, "{arguments}");
        assert_eq!(fs::read(directory.path().join(target)).unwrap(), before, "{arguments}");
    }
}

#[test]
fn show_replaces_its_own_output() {
    let directory = folder(&[("a.uml", &xmi(SOUND))]);
    let statuses = [(); 2]
        .map(|()| run(directory.path(), "show a.uml --output-format plantuml -o a.puml").status);
    assert_eq!(statuses, [0, 0]);
}

#[cfg(unix)]
#[test]
fn output_respects_read_only_files_and_follows_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let directory = folder(&[("a.uml", &xmi(SOUND)), ("locked.txt", "kept")]);
    let path = |name| directory.path().join(name);
    fs::set_permissions(path("locked.txt"), fs::Permissions::from_mode(0o444)).unwrap();
    assert_eq!(run(directory.path(), "check a.uml -o locked.txt").status, 2);
    assert_eq!(fs::read_to_string(path("locked.txt")).unwrap(), "kept");
    symlink("target.txt", path("link.txt")).unwrap();
    assert_eq!(run(directory.path(), "check a.uml -o link.txt").status, 0);
    assert!(path("link.txt").is_symlink());
    assert!(fs::read_to_string(path("target.txt")).unwrap().contains("satisfiable"));
}

#[cfg(unix)]
#[test]
fn no_text_is_quoted_from_a_file_without_a_model() {
    use std::os::unix::fs::symlink;
    let directory = folder(&[
        (".env", SECRET),
        ("keys.txt", SECRET),
        ("guide.txt", &format!("Start with\n@startuml\n{SECRET}\nclass sizes\n")),
        ("hidden.puml", &plantuml("class A; !include .env")),
        ("plain.puml", &plantuml("class A; !include keys.txt")),
        ("settings/m.uml", &xmi(SOUND)),
        ("rules/m.uml", &xmi(SOUND)),
    ]);
    symlink("../.env", directory.path().join("settings/uclaont.toml")).unwrap();
    symlink("../.env", directory.path().join("rules/m.ocl")).unwrap();
    for input in [
        "hidden.puml",
        "plain.puml",
        "guide.txt",
        "settings/m.uml",
        "rules/m.uml",
        "plain.puml --baseline .env",
    ] {
        for format in ["text", "json", "sarif", "github", "html"] {
            let outcome = run(directory.path(), &format!("check {input} --output-format {format}"));
            assert_ne!(outcome.status, 0, "{input}");
            assert!(!(outcome.stdout + &outcome.stderr).contains("hunter2"), "{input} as {format}");
        }
    }
}

#[test]
fn a_broken_model_in_a_directory_is_an_error() {
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n";
    for (name, content, cause) in [
        ("empty.puml", "", "empty"),
        ("large.qea", pointer, "Git LFS"),
        ("cut.uml", &xmi(SOUND)[..200], "truncated"),
    ] {
        let directory = folder(&[("a.uml", &xmi(SOUND)), (name, content)]);
        for arguments in ["check", &format!("check --skip-other-files a.uml {name}")] {
            let outcome = run(directory.path(), arguments);
            assert_eq!(outcome.status, 2, "{name}");
            assert!(outcome.stderr.contains(cause), "{}", outcome.stderr);
        }
    }
    let bare = folder(&[("bare.puml", "A \"1\" -- \"2\" A\n")]);
    assert_eq!(run(bare.path(), "check").status, 1);
}

#[test]
fn a_walk_obeys_exclusions_and_counts_what_it_skips() {
    let directory = folder(&[
        (".git/HEAD", ""),
        (".gitignore", "build/\n"),
        ("a.uml", &xmi(SOUND)),
        ("build/b.uml", &xmi(FAULTY)),
        ("drafts/c.uml", &xmi(FAULTY)),
        ("notes.txt", "Hello"),
        ("sketch.drawio", "<mxfile/>"),
    ]);
    assert_eq!(run(directory.path(), "check").status, 1);
    let outcome = run(directory.path(), "check --exclude drafts");
    assert_eq!(outcome.status, 0);
    for part in ["skipped 6 paths", "sketch.drawio", "1 without a model"] {
        assert!(outcome.stderr.contains(part), "{}", outcome.stderr);
    }
    assert_eq!(run(directory.path(), "check build/b.uml").status, 1);
    fs::write(directory.path().join("uclaont.toml"), "exclude = [\"drafts\"]").unwrap();
    assert_eq!(run(directory.path(), "check").status, 0);
}

#[test]
fn a_baseline_excuses_a_finding_only_in_its_file_and_extent() {
    let owners = r#"A "1" *-- P; B "1" *-- P"#;
    let directory = folder(&[("a.puml", &plantuml(owners))]);
    let check_with = |name: &str, lines: &str| {
        fs::write(directory.path().join(name), plantuml(lines)).unwrap();
        run(directory.path(), &format!("check {name} --baseline known.json")).status
    };
    run(directory.path(), "check a.puml --write-baseline known.json");
    assert_eq!(check_with("a.puml", &format!("class Moved; {owners}")), 0);
    assert_eq!(check_with("b.puml", owners), 1);
    assert_eq!(check_with("a.puml", &format!(r#"{owners}; C "1" *-- P"#)), 1);
    assert_eq!(check_with("a.puml", &format!(r#"{owners}; D -- "1" P"#)), 1);
    let cycle = r#"A "1" -- "2" A : old"#;
    check_with("a.puml", cycle);
    run(directory.path(), "check a.puml --write-baseline known.json");
    assert_eq!(check_with("a.puml", cycle), 0);
    assert_eq!(check_with("a.puml", &format!(r#"{cycle}; A "1" -- "3" A : new"#)), 1);
}

#[test]
fn a_baseline_of_version_1_still_excuses_its_findings() {
    let stored = r#"{"version": 1, "findings": [{"rule": "critical-cycle", "elements": ["A"], "message": ""}]}"#;
    let directory = folder(&[("a.uml", &xmi(FAULTY)), ("known.json", stored)]);
    assert_eq!(run(directory.path(), "check a.uml").status, 1);
    assert_eq!(run(directory.path(), "check a.uml --baseline known.json").status, 0);
}

#[test]
fn an_ignored_conflict_masks_no_other() {
    let both = r#"P "1" -- "2" P; A "1" *-- P; B "1" *-- P"#;
    let one = r#"A "1" *-- "1" P; B "1" *-- "1" P"#;
    let directory = folder(&[("both.puml", &plantuml(both)), ("one.puml", &plantuml(one))]);
    let list_rules = |arguments: &str| {
        let output =
            run(directory.path(), &format!("check {arguments} --output-format json")).stdout;
        fields(&serde_json::from_str::<Value>(&output).unwrap()["models"][0]["findings"], "rule")
    };
    assert_eq!(list_rules("both.puml --ignore critical-cycle"), "several-owners");
    assert_eq!(list_rules("both.puml --ignore several-owners"), "critical-cycle");
    assert_eq!(list_rules("one.puml --ignore several-owners"), "");
}

#[test]
fn undecided_fails_until_it_is_accepted() {
    let directory = folder(&[("m.puml", &plantuml(r#"class A; A "1" -- "max 2" A"#))]);
    let get_status = |arguments: &str| run(directory.path(), arguments).status;
    for command in ["check", "show", "export", "instance"] {
        assert_eq!(get_status(&format!("{command} m.puml")), 3, "{command}");
        assert_eq!(get_status(&format!("{command} m.puml --allow-undecided")), 0, "{command}");
    }
    let sarif = run(directory.path(), "check m.puml --output-format sarif").stdout;
    let sarif: Value = serde_json::from_str(&sarif).unwrap();
    assert!(sarif["runs"][0]["invocations"][0]["toolExecutionNotifications"][0].is_object());
    get_status("check m.puml --write-baseline known.json");
    assert_eq!(get_status("check m.puml --baseline known.json"), 0);
    fs::write(directory.path().join("uclaont.toml"), "allow-undecided = true").unwrap();
    assert_eq!(get_status("check m.puml"), 0);
}

#[test]
fn a_size_past_the_limit_is_refused() {
    let outcome = run(folder(&[]).path(), "generate class-model --size 100000001");
    assert_eq!((outcome.status, &*outcome.stdout), (2, ""));
}
