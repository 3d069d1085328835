//! PlantUML's preprocessor, entity diagrams, USE's imports, and diagrams inside documents.

mod support;

use support::text::{assert_dead, assert_shows, dead_classes, plantuml};
use support::{fields, folder, json, read, run};
use uclaont::{Model, ReadOptions};

const FAULT: &str = r#"A "1" -- "2" A"#;

#[test]
fn the_preprocessor_expands_what_plantuml_does() {
    for lines in [
        r#"!define TWO "2"; A "1" -- TWO A"#,
        r#"!define link(x, n) x "1" -- "n" x; link(A, 2)"#,
        r#"!$count = 1 + 1; A "1" -- "$count" A"#,
        r#"!procedure $link($name, $count = 2); $name "1" -- "$count" $name; !endprocedure; $link("A")"#,
        r#"!function $double($n); !return 2 * $n; !endfunction; A "1" -- "$double(1)" A"#,
        r#"!$n = 0; !while $n < 2; !$n = $n + 1; !endwhile; A "1" -- "$n" A"#,
        r#"!foreach $n in [2]; A "1" -- "$n" A; !endfor"#,
        r#"!if %strlen("ab") == 1; class B; !elseif %upper("a") == "A"; A "1" -- "2" A; !else; class C; !endif"#,
    ] {
        assert_dead(&plantuml(lines), "A");
    }
}

#[test]
fn expansion_past_a_limit_is_refused() {
    for (lines, cause) in [
        (r#"!$s = "x"; !while 1; !$s = $s + $s; !endwhile"#, "expands past the limit"),
        ("!procedure $p(); $p(); !endprocedure; $p()", "nesting limit"),
    ] {
        let model =
            Model::from_reader(plantuml(lines).as_bytes(), "m.puml", &ReadOptions::default());
        let message = model.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    let chain: Vec<_> = (0..102)
        .map(|index| {
            (
                format!("{index}.puml"),
                plantuml(&format!("class C{index}; !include {}.puml", index + 1)),
            )
        })
        .collect();
    let directory =
        folder(&chain.iter().map(|(name, text)| (&**name, &**text)).collect::<Vec<_>>());
    let outcome = run(directory.path(), "check 0.puml");
    assert_eq!((outcome.status, outcome.stderr.contains("nesting limit")), (2, true));
}

#[test]
fn an_unclosed_block_swallows_nothing() {
    for opening in ["class B {", "package p {"] {
        let report = json(read(plantuml(&format!("{opening}; {FAULT}"))));
        assert_eq!(dead_classes(&report), "A", "{opening}");
        assert!(fields(&report["findings"], "rule").contains("not-understood"), "{opening}");
    }
}

#[test]
fn entity_diagrams_have_the_bounds_of_their_feet() {
    let mermaid = "erDiagram\nORDER ||--|{ LINE : has\nLINE {\n int count PK \"How many\"\n}\nORDER one or zero to zero or more NOTE : bears\n";
    assert_shows(mermaid, &[": ORDER [1]", ": LINE [1..*]", ": ORDER [0..1]", ": NOTE [0..*]"]);
    let entities = plantuml("entity Order {; * id : number; --; }; Order |o..|{ Line");
    assert_shows(&entities, &[": Order [0..1]", ": Line [1..*]"]);
}

#[test]
fn a_use_model_takes_in_what_it_imports() {
    let base =
        "model Base\nclass A end\nassociation R between A[1] role parent A[2] role child end\n";
    let directory = folder(&[
        ("base.use", base),
        ("m.use", "import A from \"base.use\"\nmodel M\nclass B < A end\n"),
    ]);
    let report =
        json(Model::read(directory.path().join("m.use"), &ReadOptions::default()).unwrap());
    assert_eq!(dead_classes(&report), "A B");
    let missing = json(read("import A from \"lost.use\"\nmodel M\nclass B end\n"));
    assert_eq!(fields(&missing["findings"], "rule"), "unresolved-reference");
}

#[test]
fn a_diagram_is_found_however_a_document_embeds_it() {
    for (path, document) in [
        ("a.md", format!("1. Step\n\n   ```{{.plantuml caption=x}}\n   {FAULT}\n   ```\n")),
        ("a.md", format!("````{{mermaid}}\nclassDiagram\n{FAULT}\n````\n")),
        ("a.md", format!("::: mermaid\nclassDiagram\n{FAULT}\n:::\n")),
        ("a.md", format!("<pre class=\"mermaid\">\nclassDiagram\n{FAULT}\n</pre>\n")),
        ("a.md", format!("{{{{< mermaid >}}}}\nclassDiagram\n{FAULT}\n{{{{< /mermaid >}}}}\n")),
        ("a.md", format!("{{% plantuml %}}\n{FAULT}\n{{% endplantuml %}}\n")),
        ("a.adoc", format!("= Design\n\n[plantuml, name, svg]\n----\n{FAULT}\n----\n")),
        ("a.adoc", format!("[mermaid]\n....\nclassDiagram\n{FAULT}\n....\n")),
        (
            "a.rst",
            format!("Design\n======\n\n.. uml::\n   :caption: Parts\n\n   {FAULT}\n\nText\n"),
        ),
        ("a.rst", format!(".. mermaid::\n\n   classDiagram\n   {FAULT}\n")),
        ("a.rst", format!(".. uml::\n   :caption: Parts\n      and wholes\n\n   {FAULT}\n")),
        ("a.rst", format!(".. kroki::\n   :type: plantuml\n\n   {FAULT}\n")),
        (
            "a.html",
            format!(
                "<!DOCTYPE html>\n<body><p><pre class=\"mermaid\">\nclassDiagram\n{FAULT}\n</pre>\n"
            ),
        ),
        ("a.org", format!("#+BEGIN_SRC plantuml :file a.png\n{FAULT}\n#+END_SRC\n")),
    ] {
        let report =
            json(Model::from_reader(document.as_bytes(), path, &ReadOptions::default()).unwrap());
        assert_eq!(
            (&*dead_classes(&report), &*fields(&report["not_checked"], "name")),
            ("A", ""),
            "{document}"
        );
    }
}

#[test]
fn what_plantuml_accepts_beside_the_classes_is_silent() {
    for lines in [
        r#"json J {; "closer": "}"; }"#,
        "note right of B; {{; class X; note left of X; Hi; end note; }}; end note",
        r#"@pause; B "1" -- "2" B; @unpause"#,
        r#"B "1" -- "0..* <<ordered>>" C"#,
        "class Board {; boolean[9] cells; bool marks[9]; }",
    ] {
        assert_dead(&plantuml(&format!("class B; {lines}; {FAULT}")), "A");
    }
}

#[test]
fn bounds_or_includes_that_take_no_part_make_a_pass_undecided() {
    for lines in [
        r#"A "1" +-- "2" A"#,
        r#"package P {; class A; }; P "1" -- "2" A"#,
        "!includedef part",
        r#"!include %getenv("HOME")/part.puml"#,
    ] {
        assert_eq!(
            json(read(plantuml(&format!("class B; {lines}"))))["verdict"],
            "undecided",
            "{lines}"
        );
    }
}
