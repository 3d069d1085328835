//! The OCL that counts.

mod support;

use serde_json::Value;
use support::{dead, dead_despite_gaps, fields, folder, json, read, run, xmi};

/// A sketch with an invariant of A.
fn check(sketch: &str, ocl: &str) -> Value {
    let ocl = ocl.replace('<', "&lt;");
    let rule = format!(
        r#"<ownedRule xmi:id="i" name="i" constrainedElement="A"><specification><body>{ocl}</body></specification></ownedRule></uml:Model>"#
    );
    json(read(xmi(sketch).replace("</uml:Model>", &rule)))
}

#[test]
fn invariants_mean_what_they_say() {
    type Meaning = fn(u32, u32) -> bool;
    let invariants: [(&str, Meaning); 10] = [
        ("r_1->size() + self.s_1->size() = 1", |r, s| r + s == 1),
        ("inv: 3 < r_1->size() + s_1->size() + 1", |r, s| 3 < r + s + 1),
        ("context a : A inv named: a.r_1->size() <> 2", |r, _| r != 2),
        ("r_1->isEmpty() xor s_1->isEmpty", |r, s| (r == 0) != (s == 0)),
        ("r_1->notEmpty() implies not (s_1->size() >= 2)", |r, s| r == 0 || s < 2),
        ("r_1->isEmpty() = (s_1->size() > 1)", |r, s| (r == 0) == (s > 1)),
        ("r_1->size() <= 1 and s_1->notEmpty() or false", |r, s| r <= 1 && s > 0),
        ("if r_1->isEmpty() then s_1->size() = 2 else s_1->size() < 2 endif", |r, s| {
            if r == 0 { s == 2 } else { s < 2 }
        }),
        ("r_1->size() + r_1->size() = 2", |r, _| r == 1),
        ("inv: r_1->notEmpty() inv: s_1->notEmpty()", |r, s| r > 0 && s > 0),
    ];
    for (ocl, holds) in invariants {
        for (r, s) in (0..9).map(|counts| (counts / 3, counts % 3)) {
            let report = check(&format!("r: A *, B {r}; s: A *, C {s}"), ocl);
            assert_eq!(!dead(&report).contains('A'), holds(r, s), "{ocl} with {r} and {s}");
        }
    }
}

#[test]
fn null_and_classes() {
    for ocl in ["r_1 = null", "self.r_1.oclIsUndefined()", "not (null <> r_1)"] {
        assert_eq!(dead(&check("r: A *, B 1", ocl)), "A r");
    }
    assert_eq!(dead(&check("B < A", "self.oclIsTypeOf(A)")), "B");
    assert_eq!(
        dead(&check("B < A; C < A; D < B; D < C", "oclIsKindOf(B) xor oclIsKindOf(Model::C)")),
        "D"
    );
}

#[test]
fn an_invariant_takes_part_in_counting_and_is_a_cause() {
    let report = check("r: A 0..1, A *", "r_1->size() >= 2");
    let finding = &report["findings"][0];
    assert_eq!(fields(&finding["causes"], "kind"), "invariant upper");
    assert!(
        finding["repairs"]
            .as_array()
            .unwrap()
            .iter()
            .any(|repair| repair["changes"][0]["kind"] == "invariant")
    );
    assert_eq!(dead(&check("r: A 0..1, A *", "r_1->size() >= 2 or r_1->isEmpty()")), "");
}

#[test]
fn everything_else_is_not_checked() {
    let wide = ["r_1->size()"; 40].join(" + ") + " = 40";
    for ocl in [
        "r_1 = null",
        "r_1.r_0->isEmpty()",
        "other->isEmpty()",
        "r_1->forAll(false)",
        "r_1->size() = r_1->size()",
        "context B inv: r_1->isEmpty()",
        &wide,
    ] {
        let report = check("r: A *, B 2", ocl);
        assert_eq!(
            (&*dead_despite_gaps(&report), &*fields(&report["not_checked"], "name")),
            ("", "i"),
            "{ocl}"
        );
    }
    let prose = check("r: A *, B 2", "Nothing may be here");
    assert_eq!((&*dead(&prose), &*fields(&prose["not_checked"], "name")), ("", "i"));
}

#[test]
fn invariants_come_from_files_of_their_own_and_reach_the_export() {
    let ocl = "import 'm.uml'\npackage Model\ncontext A\ndef: x : Integer = 1\ninv None: r_1->isEmpty()\nendpackage";
    let folder = folder(&[
        ("m.uml", &xmi("r: A *, B 1")),
        ("rules.ocl", ocl),
        ("n.uml", &xmi("r: A *, B 1")),
        ("n.ocl", ocl),
    ]);
    let statuses =
        ["m.uml", "m.uml rules.ocl", "m.uml --ocl rules.ocl", "n.uml", "m.uml --ocl lost.ocl"]
            .map(|call| run(folder.path(), &format!("check {call}")).status);
    assert_eq!(statuses, [0, 1, 1, 1, 2]);
    assert!(run(folder.path(), "check n.uml").stdout.contains("5 | inv None: r_1->isEmpty()"));
    assert!(
        run(folder.path(), "export n.uml").stdout.contains("owl:maxQualifiedCardinality \"0\"")
    );
}

#[test]
fn ecore_keeps_invariants_in_annotations() {
    let file = r##"<ecore:EPackage xmlns:ecore="http://www.eclipse.org/emf/2002/Ecore" name="p"><eClassifiers xsi:type="ecore:EClass" name="A">
        <eAnnotations source="http://www.eclipse.org/emf/2002/Ecore/OCL/Pivot"><details key="Alone" value="next = null"/></eAnnotations>
        <eStructuralFeatures xsi:type="ecore:EReference" name="next" lowerBound="1" eType="#//A"/></eClassifiers></ecore:EPackage>"##;
    assert_eq!(json(read(file))["verdict"], "unsatisfiable");
}
