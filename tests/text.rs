//! PlantUML, Mermaid, USE and Markdown.

mod support;

use serde_json::Value;
use support::text::{assert_dead, assert_shows, dead_classes, plantuml};
use support::{dead_despite_gaps, fields, folder, json, random, read, rendered, run, shown, xmi};
use uclaont::{DEFAULT_TIMEOUT, DiagramFormat, Model, ReadOptions, ReportFormat};

#[test]
fn every_arrow() {
    for arrow in [
        "--",
        "-",
        "-->",
        "<--",
        "<-->",
        "-up->",
        "-[#red,bold]le-",
        "o--",
        "--o",
        "x-->",
        "==",
        "-l-",
    ] {
        assert_shows(&plantuml(&format!(r#"A "1" {arrow} "2" B"#)), &[": A [1]", ": B [2]"]);
    }
    for line in ["A *-- B", "B --* A", "A *-down-> B", "B <--* A", "A*--B", "A *.. B"] {
        assert_shows(&plantuml(line), &[": B [0..* (assumed)] {composite}"]);
    }
    for line in
        ["A <|-- B", "B --|> A", "B -u-|> A", "A ^-- B", "B ..|> A", "class B<T> extends A<T>"]
    {
        assert_shows(&plantuml(line), &["specialises A"]);
    }
    assert_shows(&plantuml("interface A; class B implements A"), &["realizes A"]);
    assert_shows(&plantuml("class A; B <.up. A : <<create>>"), &["dependency «create» A -> B"]);
    assert_shows(&plantuml("A ||--|{ B"), &[": A [1]", ": B [1..*]"]);
    assert_shows(&plantuml(r#"A [key] -- "1" B"#), &[": B [1] {qualified}"]);
    assert_dead(&plantuml(r#"class A; A "1" -[hidden]- "2" A"#), "");
}

#[test]
fn roles_beside_multiplicities() {
    for label in [
        "1..* items",
        "+items 1..*",
        r"items\n1..n",
        "-items [1 .. *]",
        "1-* items {ordered}",
        r#"1..*"/"items"#,
    ] {
        assert_shows(&plantuml(&format!(r#"A -- "{label}" B"#)), &["items : B [1..*]"]);
    }
    assert_shows(&plantuml(r#"A "many" -- "~* all" B"#), &[": A [0..*]", "all : B [0..*]"]);
}

#[test]
fn what_is_not_understood_is_listed_and_limits_nothing() {
    for line in [
        r#"A "1" -- "max 2" A"#,
        r#"A "at least 1" -- "2" A"#,
        r#"A "1+" -- "2" A"#,
        r#"A "1" ..> "2" A"#,
        "relate(A, A)",
        "!if (%dark()); A \"1\" -- \"2\" A; !endif",
    ] {
        let report = json(read(plantuml(&format!("class A; {line}"))));
        assert_eq!(
            (&*dead_despite_gaps(&report), report["not_checked"].as_array().unwrap().len()),
            ("", 1),
            "{line}"
        );
    }
}

#[test]
fn styling_and_comments_are_silent() {
    let styling = "skinparam class {; BackgroundColor red; }; hide empty members; left to right direction; title; A \"1\" -- \"2\" A; end title; \
        ' A \"1\" -- \"2\" A; /'; A \"1\" -- \"2\" A; '/; <style>; note {; }; </style>; !theme plain; legend right; Key; endlegend; \
        together {; class A #red; }; note left of A; A \"1\" -- \"2\" A; end note";
    assert_dead(&plantuml(styling), "");
}

#[test]
fn names_aliases_and_packages() {
    let file = plantuml(
        r#"package p {; class "Long Name" as L {; +size : int [0..3]; -String text; run(); }; }; namespace q.r {; class L; }; p.L "1" -- "2" q.r.L"#,
    );
    assert_shows(
        &file,
        &["class Long Name", "size : int [0..3]", "text : String [0..* (assumed)]", ": L [2]"],
    );
    assert_dead(&file, "");
    assert_dead(&plantuml(r#"A "1" -- "2" B; package p {; class A; }; A "1" -- "1" B"#), "A B");
}

#[test]
fn namesakes_are_told_apart_by_the_nearest_package_or_the_end_of_a_path() {
    let packages =
        "package a {; package m {; class X; }; }; package b {; package m {; class X; }; }";
    let with = |second: &str| plantuml(&format!(r#"{packages}; b.m.X "1" -- "2" Y; {second}"#));
    assert_dead(&with(r#"a.m.X "1" -- "1" Y"#), "");
    assert_dead(&with(r#".b.m.X "1" -- "1" Y"#), "X Y");
    assert_dead(&with(r#"package b {; package m {; X "1" -- "1" Y; }; }"#), "X Y");
    // A name that several classes have, none of them nearby, is a new class.
    assert_dead(&with(r#"package c {; X "1" -- "1" Y; }; a.m.X "1" -- "3" Y"#), "");
    let beside = r#"package a {; class X; }; package b {; class X; }; a.X "1" -- "2" Y"#;
    assert_dead(&plantuml(&format!(r#"{beside}; package c {{; X "1" -- "1" Y; }}"#)), "");
    // As in PlantUML, a declaration in a package does not adopt a class that was named outside.
    assert_dead(&plantuml(r#"A "1" -- "2" B; package p {; class A; }; p.A "1" -- "1" B"#), "");
}

#[test]
fn an_attribute_keeps_its_type_and_bounds_however_it_is_typed() {
    let with = |member| plantuml(&format!(r#"class Car {{; {member}; }}; Wheel "1" -- "2" Wheel"#));
    for member in [
        "Wheel wheels [4]",
        "Wheel wheels [2, 4]",
        "private final Wheel wheels[4]",
        "wheels : Wheel (1..*)",
        "val wheels : Wheel 1..*",
    ] {
        assert_dead(&with(member), "Car Wheel");
    }
    for member in ["static Wheel spare [1]", "wheel : Wheel (20)", "fit(wheels : Wheel [4])"] {
        assert_dead(&with(member), "Wheel");
    }
}

#[test]
fn a_bound_that_could_mean_two_things_is_reported_and_limits_nothing() {
    for bound in ["1:n", "one", "exactly one", "Zero or one", "1,000", "1..1,500"] {
        let report = json(read(plantuml(&format!(r#"A "{bound}" -- "2" A"#))));
        assert_eq!(fields(&report["findings"], "rule"), "unreadable-bound", "{bound}");
        assert_eq!(dead_classes(&report), "", "{bound}");
    }
    for label in ["reports 2..*", "has (1:n)"] {
        let report = json(read(plantuml(&format!(r#"A "1" --> A : {label}"#))));
        assert_eq!(report["not_checked"].as_array().unwrap().len(), 1, "{label}");
    }
}

#[test]
fn an_invariant_over_a_missing_role_says_so() {
    let file = plantuml(r#"A "1" -- "1" B; note top of A : inv: typo->isEmpty()"#);
    let reason = fields(&json(read(&file))["not_checked"], "reason");
    assert!(reason.contains("that its class lacks"), "{reason}");
}

#[test]
fn association_classes_and_diamonds() {
    assert_dead(&plantuml(r#"A "1" -- "2" B; (A, B) .. K; K "1" -- "1" A"#), "A B K");
    assert_dead(&plantuml(r#"<> d; A "1" - d; d -- "1" B; C "1" - d; A "1" -- "2" B"#), "A B");
}

#[test]
fn every_idiom_for_xor() {
    let owners = |marks: [&str; 3]| {
        plantuml(&format!(r#"B "1" *-- A{}; C "1" *-- A{}; {}"#, marks[0], marks[1], marks[2]))
    };
    assert_dead(&owners(["", "", ""]), "A");
    for note in [
        r#"note "{XOR}" as N; (A,B) .. N; N .. (A,C)"#,
        "(A,B) .. (C,A) : {xor}",
        "note as N; xor; end note; N .. B; N .. C",
    ] {
        assert_dead(&owners(["", "", note]), "");
    }
    assert_dead(&owners([" : {xor}", " : has {xor}", ""]), "");
    assert_dead(&owners(["; note on link : {xor}", "; note on link : {xor}", ""]), "");
    let vague = json(read(owners(["", "", "note left of A : {xor}"])));
    assert_eq!(
        (&*dead_despite_gaps(&vague), &*fields(&vague["findings"], "rule")),
        ("", "unusable-xor")
    );
}

#[test]
fn every_idiom_for_a_set() {
    for lines in [
        "S <|-- A : {disjoint, complete}; S <|-- B",
        "S <|-- A : {disjoint}; S <|-- B : {disjoint}",
        "S <|-- A; S <|-- B; note top of S : {disjoint}",
        r#"S <|-- A; S <|-- B; note "disjoint" as N; N .. A; N .. B"#,
    ] {
        assert_dead(&plantuml(&format!("{lines}; A <|-- X; B <|-- X")), "X");
    }
    assert_dead(
        &plantuml("S <|-- A : {disjoint} age; S <|-- B : {disjoint} size; A <|-- X; B <|-- X"),
        "",
    );
}

#[test]
fn mermaid() {
    let file = "---\ntitle: Shop\n---\n%% A comment\nclassDiagram-v2\n direction LR\n namespace Shop {\n class Order~T~:::big {\n <<abstract>>\n +List~Line~ lines\n total() int\n }\n }\n\
        class my-line[\"Line\"]\n <<interface>> Paid\n Paid <|.. Order\n Order : +int id\n note for Order \"Hello\"\n style Order fill:#f9f\n Order \"1\" *--> \"1..n\" my-line : has\n";
    assert_shows(
        file,
        &[
            "abstract class Order",
            "realizes Paid",
            "id : int [0..* (assumed)]",
            "association has",
            ": Line [1..*] {composite}",
        ],
    );
}

#[test]
fn use_models() {
    let file = "-- A comment\nmodel M\nenum Size { big, small }\nabstract class A\nattributes\n tags : Set(String) init: Set{}\noperations\n go() begin if true then self.x := 1 end end\n post: true\nend\n\
        class B < A end\nassociationclass K between A[1,3..5] role a qualifier (k : Integer) B[1] role b end\ncomposition C between A[1] B[*] role part subsets b ordered end\n\
        constraints context x : B inv Lonely: x.a->isEmpty() inv: tags->size() > 3";
    assert_shows(
        file,
        &[
            "enumeration Size: big, small",
            "tags : String [0..*]",
            "association K with class K",
            "a : A [1, 3..5]",
            "b : B [1] {qualified}",
            "part : B [0..*] {composite, subsets K.b}",
        ],
    );
    let report = json(read(file));
    assert_eq!(
        (&*dead_classes(&report), report["not_checked"].as_array().unwrap().len()),
        ("A B K", 3)
    );
    let lone_end = json(read("model M\nclass A\nend\nassociation R between\n A[1]\nend"));
    assert_eq!(
        (&*dead_despite_gaps(&lone_end), &*fields(&lone_end["findings"], "rule")),
        ("", "not-understood")
    );
}

#[test]
fn a_folder_of_markdown_has_its_fault_at_the_right_line() {
    let page = "<!-- Design -->\n```mermaid\nflowchart LR\nA --> B\n```\n```plantuml\nA -> B : call\n```\n```puml\nA \"1\" -- \"1\" B\n```\n\n> ~~~mermaid\n> classDiagram\n> A \"1\" -- \"2\" B\n> C \"1\" -- \"2\" C\n> ~~~\n";
    let folder = folder(&[("docs/design.md", page), ("README.md", "# Hello\n")]);
    let outcome = run(folder.path(), "check . --output-format json");
    let report = &serde_json::from_str::<Value>(&outcome.stdout).unwrap()["models"][0];
    assert_eq!((outcome.status, &*dead_classes(report)), (1, "C"));
    assert_eq!(report["findings"][0]["causes"][0]["line"], 16);
    assert_eq!(run(folder.path(), "check README.md").status, 2);
    assert_eq!(run(folder.path(), "check README.md --skip-other-files").status, 0);
}

#[test]
fn includes_are_followed_once_and_only_nearby() {
    let outside = folder(&[("secret.puml", "class Secret")]);
    let main = plantuml(&format!(
        "!include parts/a.puml; !include {}/secret.puml; A \"1\" -- \"1\" B",
        outside.path().display()
    ));
    let folder =
        folder(&[("main.puml", &main), ("parts/a.puml", "!include a.puml\nA \"1\" -- \"2\" B")]);
    let text = run(folder.path(), "check main.puml").stdout;
    assert!(
        text.contains("parts/a.puml line 2")
            && text.contains("warning[unresolved-reference]")
            && text.contains("2 of 2 classes are dead"),
        "{text}"
    );
}

#[test]
fn files_as_people_save_them() {
    let clean = plantuml(r#"class Bär; Bär "1" -- "2" Bär"#);
    let wide: Vec<u8> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in [wide, format!("\u{feff}{}", clean.replace('\n', " \r\n\t")).into()] {
        assert_eq!(dead_classes(&json(read(file))), "Bär");
    }
    let latin = Model::from_reader(&b"@startuml\nclass B\xe4r\n"[..], "a", &ReadOptions::default());
    assert!(latin.unwrap_err().to_string().contains("not UTF-8"));
}

#[test]
fn findings_underline_their_causes_and_show_repairs_as_diffs() {
    let text = |file: String| rendered(read(file).check(DEFAULT_TIMEOUT), ReportFormat::Text);
    let cycle = text(plantuml(r#"図 "0..1" -- "2 next" 図"#));
    assert!(
        cycle.contains("     2 | 図 \"0..1\" -- \"2 next\" 図\n       |     ^^^^      ^\n"),
        "{cycle}"
    );
    assert!(cycle.contains("2 + 図 \"0..1\" -- \"1..2 next\" 図\n"), "{cycle}");
}

/// Applies each repair's diff to the text.
#[test]
fn each_diff_repairs_the_file() {
    let mut applied = 0;
    for seed in 0..120 {
        let file =
            shown(&read(xmi(&random::statements(seed, true).join("\n"))), DiagramFormat::Plantuml);
        let text = rendered(read(&file).check(DEFAULT_TIMEOUT), ReportFormat::Text);
        let Some(fixes) = text
            .split("\n\n")
            .find(|part| part.contains("  fix"))
            .filter(|_| text.starts_with("error"))
        else {
            continue;
        };
        let before = dead_classes(&json(read(&file)));
        for fix in fixes.split("\n    - ") {
            let mut lines: Vec<_> = file.lines().collect();
            for row in fix.lines().skip(1) {
                let mut parts = row.trim_start().splitn(3, ' ');
                if let (Some(Ok(number)), Some(sign), Some(line)) =
                    (parts.next().map(str::parse::<usize>), parts.next(), parts.next())
                {
                    lines[number - 1] = if sign == "+" { line } else { "" };
                }
            }
            if lines != file.lines().collect::<Vec<_>>() {
                let after = dead_classes(&json(read(lines.join("\n"))));
                assert!(
                    before.split(' ').any(|class| !after.split(' ').any(|other| other == class)),
                    "seed {seed}\n{file}\n{fix}"
                );
                applied += 1;
            }
        }
    }
    assert!(applied > 50, "{applied}");
}

#[test]
fn what_show_writes_reads_back() {
    let sketches = (0..300)
        .map(|seed| xmi(&(random::statements(seed, true).join("\n") + "\nC0.x: C1 0..2 bag")));
    let odd = xmi("r: A 1, B 2")
        .replace(r#"name="A""#, r#"name="a &quot;b&quot; &lt;c&gt; {d}""#)
        .replace(r#"name="r_0""#, r#"name="2""#);
    let examples = std::fs::read_dir("examples")
        .unwrap()
        .filter_map(|entry| std::fs::read_to_string(entry.unwrap().path()).ok());
    for file in sketches.chain([odd]).chain(examples.filter(|text| {
        text.contains("Association") || text.starts_with("@") || text.starts_with("model")
    })) {
        let first = shown(&read(&file), DiagramFormat::Plantuml);
        let second = shown(&read(&first), DiagramFormat::Plantuml);
        assert_eq!(shown(&read(&second), DiagramFormat::Plantuml), second);
        let unnumbered = |text: &str| {
            text.lines()
                .map(|line| {
                    line.split(' ')
                        .filter(|word| {
                            !word
                                .trim_start_matches(['(', 'C', 'A', 'P'])
                                .starts_with(|c: char| c.is_ascii_digit())
                        })
                        .collect::<String>()
                })
                .collect::<Vec<_>>()
        };
        assert_eq!(unnumbered(&second), unnumbered(&first), "{first}\n{second}");
        assert_eq!(dead_classes(&json(read(&first))), dead_classes(&json(read(&file))), "{first}");
    }
}

#[test]
fn names_mean_what_plantuml_takes_them_for() {
    assert_dead(&plantuml(r#"A::b "1" --> "2" B::id; A "1" -- "1" B"#), "A B");
    assert_dead(
        &plantuml(r#"class T; namespace n {; class T; .T "1" -- "2" C; T "1" -- "1" C; }"#),
        "",
    );
    for lines in
        ["package p {; class A; }; package q {; }; p ..> q", "class A; Table(U) {; id : int; }"]
    {
        assert_eq!(json(read(plantuml(lines)))["counts"]["classes"], 1);
    }
    assert_shows(&plantuml("class A {; a : A {ordered} [2]; }"), &["a : A [2]"]);
}

#[test]
fn only_what_is_in_force_counts() {
    let under = |condition: &str| {
        plantuml(&format!(
            r#"class A; !define X; !define Y; !undef Y; {condition}; A "1" -- "2" A; !endif"#
        ))
    };
    assert_dead(&under("!ifdef Y"), "");
    assert_dead(&under("!ifdef Y || X && !Z"), "A");
    assert_dead("```puml\nclass A\n```\n<!--\n```puml\nA \"1\" -- \"2\" A\n```\n-->", "");
    let musing = plantuml(
        "S <|-- A; S <|-- B; A <|-- X; B <|-- X; note top of S : should this be {disjoint}? no",
    );
    assert_eq!(dead_despite_gaps(&json(read(musing))), "");
}
