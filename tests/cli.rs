//! The command line: exit status, settings, baselines and output files.

mod support;

use serde_json::Value;
use support::{folder, run, xmi};

fn models() -> tempfile::TempDir {
    folder(&[
        ("good.uml", &xmi("r: A 1, B 2")),
        ("faulty.uml", &xmi("r: A 0..1, A 2; class B")),
        ("warned.uml", &xmi("r: A *, B * part")),
        ("hard.uml", &xmi("disjoint S A B")),
        ("classless.uml", &xmi("")),
        ("empty/readme.txt", "hello"),
    ])
}

#[test]
fn exit_status() {
    let folder = models();
    let cases = [
        ("check good.uml", 0),
        ("check warned.uml", 0),
        ("check good.uml classless.uml", 0),
        ("check warned.uml --deny-warnings", 1),
        ("check faulty.uml", 1),
        ("check hard.uml --timeout 0", 3),
        ("check hard.uml faulty.uml --timeout 0", 1),
        ("check faulty.uml missing.uml", 2),
        ("check classless.uml", 2),
        ("check empty", 2),
        ("check good.uml --select nonsense", 2),
        ("check good.uml --package Nowhere", 2),
        ("check faulty.uml --ignore critical-cycle", 0),
        ("check faulty.uml --select shared-part", 0),
        ("instance faulty.uml --class A", 1),
        ("instance faulty.uml --class B", 0),
        ("instance faulty.uml --class Z", 2),
        ("rule critical-cycle", 0),
    ];
    for (arguments, status) in cases {
        assert_eq!(run(folder.path(), arguments).status, status, "{arguments}");
    }
}

#[test]
fn flags_change_how_a_model_is_read() {
    let folder = folder(&[("model.uml", &xmi("r: A ?, A 2"))]);
    assert_eq!(
        [
            run(folder.path(), "check .").status,
            run(folder.path(), "check . --unstated-bounds any").status
        ],
        [1, 0]
    );
}

#[test]
fn colour_follows_the_flag() {
    let folder = models();
    assert!(!run(folder.path(), "check faulty.uml").stdout.contains('\x1b'));
    assert!(run(folder.path(), "check faulty.uml --color always").stdout.contains('\x1b'));
}

#[test]
fn an_output_file_is_never_an_input_and_never_half_written() {
    let folder = models();
    let content = |name| std::fs::read_to_string(folder.path().join(name)).unwrap();
    assert_eq!(run(folder.path(), "export good.uml -o ./good.uml").status, 2);
    assert_eq!(content("good.uml"), xmi("r: A 1, B 2"));
    assert_eq!(run(folder.path(), "export good.uml -o good.ttl").status, 0);
    let before = content("good.ttl");
    assert_eq!(run(folder.path(), "export faulty.uml -o good.ttl --base-iri no<iri>").status, 2);
    assert_eq!(content("good.ttl"), before);
}

#[test]
fn settings_and_baselines_are_inputs_too() {
    let settings = "baseline = 'known.json'";
    let folder = folder(&[("m.uml", &xmi("r: A 1, A 2")), ("uclaont.toml", settings)]);
    let content = |name| std::fs::read_to_string(folder.path().join(name)).unwrap();
    assert_eq!(run(folder.path(), "check m.uml --write-baseline known.json").status, 0);
    let baseline = content("known.json");
    for command in [
        "check m.uml -o known.json",
        "check m.uml -o uclaont.toml",
        "show m.uml -o uclaont.toml",
        "check m.uml --write-baseline uclaont.toml",
        "check m.uml --write-baseline new.json -o ./new.json",
    ] {
        assert!(run(folder.path(), command).stderr.contains("not overwritten"), "{command}");
    }
    assert_eq!(content("uclaont.toml"), settings);
    assert_eq!([content("known.json"), content("new.json")], [baseline.clone(), baseline]);
}

#[test]
fn a_file_on_standard_input_is_not_overwritten() {
    let folder = models();
    let model = folder.path().join("good.uml");
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_uclaont"));
    command.args(["check", "-", "-o"]).arg(&model).stdin(std::fs::File::open(&model).unwrap());
    assert_eq!(command.output().unwrap().status.code(), Some(2));
    assert_eq!(std::fs::read_to_string(model).unwrap(), xmi("r: A 1, B 2"));
}

#[test]
fn a_list_of_faults_never_outlives_its_model() {
    let folder = folder(&[]);
    for faults in [1, 0] {
        run(folder.path(), &format!("generate class-model --size 30 --faults {faults} -o g.uml"));
        let list = std::fs::read_to_string(folder.path().join("g.uml.faults.json")).unwrap();
        assert_eq!(list.matches("\"fault\"").count(), faults);
    }
}

#[test]
fn the_nearest_settings_hold_and_flags_come_first() {
    let model = xmi("r: A ?, A 2");
    let status = |settings: &str, flags: &str| {
        run(
            folder(&[("team/uclaont.toml", settings), ("team/models/m.uml", &model)]).path(),
            &format!("check team {flags}"),
        )
        .status
    };
    assert_eq!(status("", ""), 1);
    assert_eq!(status("unstated-bounds = 'any'", ""), 0);
    assert_eq!(status("unstated-bounds = 'any'", "--unstated-bounds one"), 1);
    assert_eq!(status("severity = { critical-cycle = 'warning' }", ""), 0);
    assert_eq!(status("deny-warnings = true\nseverity = { critical-cycle = 'warning' }", ""), 1);
    assert_eq!(status("[[suppress]]\nrule = 'critical-cycle'\nelement = 'Model::A'", ""), 0);
    assert_eq!(status("[[suppress]]\nrule = 'critical-cycle'\nelement = 'B'", ""), 1);
    assert_eq!(status("ignore = ['critical-cycle']", "--select critical-cycle"), 1);
    assert_eq!(status("ignores = []", ""), 2);
    assert_eq!(status("ignore = ['nonsense']", ""), 2);
}

#[test]
fn a_baseline_fails_only_on_new_findings_and_names_stale_ones() {
    let folder = folder(&[("model.uml", &xmi("r: A 0..1, A 2"))]);
    let check = |sketch| {
        std::fs::write(folder.path().join("model.uml"), xmi(sketch)).unwrap();
        run(folder.path(), "check model.uml --baseline known.json")
    };
    assert_eq!(run(folder.path(), "check model.uml --write-baseline known.json").status, 0);
    assert_eq!(check("class Moved; r: A 0..1, A 2").status, 0);
    let worse = check("r: A 0..1, A 2; s: B 0..1, B 2");
    assert!(
        worse.status == 1
            && worse.stdout.contains("contain a B")
            && !worse.stdout.contains("contain an A")
    );
    assert!(check("class A").stderr.contains("did not occur: [critical-cycle]"));
}

#[test]
fn a_package_is_reported_alone() {
    let class =
        "<packagedElement xmi:type=\"uml:Class\" xmi:id=\"B\" name=\"B\">\n</packagedElement>";
    let packaged = |sketch| {
        xmi(sketch).replace(
            class,
            &format!(
                "<packagedElement xmi:type=\"uml:Package\" name=\"Sales\">{class}</packagedElement>"
            ),
        )
    };
    let folder = folder(&[
        ("apart.uml", &packaged("r: A 0..1, A 2; class B")),
        ("needy.uml", &packaged("r: A 0..1, A 2; s: B *, A 1")),
    ]);
    assert!(
        run(folder.path(), "check apart.uml --package Sales")
            .stdout
            .contains("satisfiable. Its one class is live")
    );
    assert_eq!(run(folder.path(), "check needy.uml --package Model::Sales").status, 1);
}

#[test]
fn formats_for_other_programs_carry_the_place() {
    let folder = models();
    let output =
        |format| run(folder.path(), &format!("check faulty.uml --output-format {format}")).stdout;
    assert!(
        output("concise").starts_with(
            "faulty.uml:4:1: error[critical-cycle]: no finite system can contain an A\n"
        )
    );
    assert!(output("github").starts_with(
        "::error file=faulty.uml,line=4,col=1,title=critical-cycle::no finite system"
    ));
    let sarif: Value = serde_json::from_str(&output("sarif")).unwrap();
    let result = &sarif["runs"][0]["results"][0];
    assert_eq!(result["locations"][0]["physicalLocation"]["region"]["startLine"], 4);
    assert_eq!(
        result["partialFingerprints"]["fileRuleAndElements/v1"].as_str().unwrap().len(),
        "0123456789abcdef:1".len()
    );
}

#[test]
fn the_benchmark_has_the_sizes_and_verdicts_of_the_paper() {
    let bench = run(models().path(), "bench --output-format json");
    let tables: Value = serde_json::from_str(&bench.stdout).unwrap();
    let sizes = |table: &str| {
        let size = |row: &Value| {
            ["classes", "associations", "xor"].map(|count| row["counts"][count].as_u64().unwrap())
        };
        tables[table]
            .as_array()
            .unwrap()
            .iter()
            .filter(|row| !row["published"].is_null())
            .map(size)
            .collect::<Vec<_>>()
    };
    assert_eq!(bench.status, 0);
    assert_eq!(
        sizes("associations"),
        [[3, 5, 0], [12, 12, 0], [18, 19, 0], [100, 100, 0], [500, 500, 0], [1000, 1000, 0]]
    );
    assert_eq!(sizes("xor"), [[4, 3, 1], [6, 8, 3], [4, 10, 3], [8, 8, 3], [100, 200, 100]]);
}
