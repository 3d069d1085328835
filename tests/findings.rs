//! What the findings say.

mod support;

use serde_json::{Value, json};
use support::{check, fields, read, rendered, xmi};
use uclaont::{DEFAULT_TIMEOUT, ReportFormat};

fn text(sketch: &str) -> String {
    rendered(read(xmi(sketch)).check(DEFAULT_TIMEOUT), ReportFormat::Text)
}

fn rules(sketch: &str) -> String {
    fields(&check(sketch)["findings"], "rule")
}

fn causes(finding: &Value) -> String {
    let named = finding["causes"].as_array().unwrap().iter().map(|cause| json!({"cause": format!("{}:{}", cause["kind"].as_str().unwrap(), cause["id"].as_str().unwrap())}));
    fields(&named.collect(), "cause")
}

#[test]
fn a_cycle_is_told_as_ratios_with_its_consequences_and_the_gentlest_repairs() {
    let told = text("w: Author 1..2, Paper 1; r: Author 3, Paper 0..1; t: Talk *, Paper 1");
    for phrase in [
        "at least 3 Authors per Paper",
        "at most 2 Authors per Paper",
        "also empty because of this: Talk",
        "r.r_0 3 -> 2..3",
        "w.w_0 1..2 -> 1..3",
    ] {
        assert!(told.contains(phrase), "{phrase} is not in\n{told}");
    }
}

#[test]
fn causes_are_least_and_short() {
    let report = check("r: A 1, B 2; s: A 1, B 1; t: B 1, C 1; u: C 1, D 1; v: D 1, A 1");
    assert_eq!(causes(&report["findings"][0]), "lower:r_1 lower:s_0 upper:r_0 upper:s_1");
    let report = check("partition S A B; r: S 1, A 1; s: S 1, B 1");
    assert!(!causes(&report["findings"][0]).contains("covering"));
}

#[test]
fn a_part_with_several_owners_gets_one_finding_and_both_repairs() {
    let report = check("r: A 1, P 1 part; s: B 1, P 1 part; t: C 1, P 1 part; Q < P");
    assert_eq!(fields(&report["findings"], "rule"), "several-owners");
    let finding = &report["findings"][0];
    assert_eq!(fields(&finding["repairs"][0]["changes"], "id"), "r_0 s_0 t_0");
    assert_eq!(finding["repairs"][1]["changes"][0]["associations"], json!(["r", "s", "t"]));
    assert!(fields(&finding["consequences"], "id").starts_with("A B C Q"));
}

#[test]
fn independent_conflicts_come_in_one_run_the_drawn_ones_first() {
    let report = check("r: A ?, B 2; s: A ?, B ?; t: C 0..1, C 2; u: A 1, C 1");
    let assumes = |finding: &Value| {
        finding["causes"].as_array().unwrap().iter().any(|cause| cause["assumed"] == true)
    };
    assert_eq!(
        report["findings"].as_array().unwrap().iter().map(assumes).collect::<Vec<_>>(),
        [false, true]
    );
    assert_eq!(
        report["findings"][1]["repairs"][0]["message"]
            .as_str()
            .unwrap()
            .matches("together with")
            .count(),
        1
    );
}

#[test]
fn an_assumed_bound_is_marked_and_is_the_first_to_be_repaired() {
    let sketch = "r: A 1, B 2; s: A ?, B 1";
    assert!(text(sketch).contains("at least 1 A as s_0 (assumed: no multiplicity is stated)"));
    assert_eq!(
        check(sketch)["findings"][0]["repairs"][0]["changes"],
        json!([{"kind": "lower", "id": "s_0", "value": 0}])
    );
}

#[test]
fn a_long_cycle_is_summarised_around_what_breaks_the_balance() {
    let ring: Vec<_> = (0..1000)
        .map(|i| format!("r{i}: C{i} 1, C{} {}", (i + 1) % 1000, if i == 500 { 2 } else { 1 }))
        .collect();
    let told = text(&ring.join("\n"));
    assert!(
        told.lines().count() < 25
            && told.contains("Each C500 has at least 2")
            && told.contains("998 more links"),
        "{told}"
    );
    assert!(told.contains("r500.r500_1 2 -> 1..2"), "{told}");
}

#[test]
fn hidden_consequences() {
    assert!(
        text("r: Desk 1, Chair 1..*; s: Desk 1, Chair 1")
            .contains("r.r_1 is drawn 1..*, but every Desk has exactly 1 Chair")
    );
    assert_eq!(rules("r: Desk 1, Chair 1..*; s: Desk 1, Chair 1..2"), "");
    assert!(
        text("Manager < Employee; r: Manager 1, Employee 0..1")
            .contains("every Employee must be a Manager")
    );
    assert_eq!(rules("r: A 1, P 1; s: A *, C 1; xor r s; t: A 1, P 1"), "dead-alternative");
    assert_eq!(rules("r: Car 1, Wheel * part; s: Trailer 0..1, Wheel * part"), "dead-association");
}

#[test]
fn well_formedness() {
    assert_eq!(rules("A < B; B < A"), "inheritance-cycle");
    assert_eq!(rules("r: A *, B 3..2"), "contradiction inverted-bounds");
    assert_eq!(rules("r: A *, B 1..max"), "unreadable-bound");
    assert_eq!(rules("r: A *, B * part"), "shared-part");
    assert_eq!(
        rules("C < A; r: A *, B 0..4; s: C *, B 0..6 redefines=r_1"),
        "widening-redefinition"
    );
    assert_eq!(rules("r: A *, B *; s: A *, C * subsets=r_1"), "nonconforming-subset");
    assert_eq!(rules("r: A *, B *; xor r"), "unusable-xor");
    assert_eq!(rules("abstract A"), "extension-point");
    let edited = |sketch, from, to| {
        fields(&support::json(read(xmi(sketch).replace(from, to)))["findings"], "rule")
    };
    assert_eq!(edited("B < A", "name=\"A\"", "name=\"A\" isLeaf=\"true\""), "specialised-leaf");
    assert_eq!(edited("class A; class B", "name=\"B\"", "name=\"A\""), "duplicate-name");
    assert_eq!(edited("r: A *, B *", " type=\"B\"", ""), "untyped-end");
    assert_eq!(edited("r: A 1, B 1", " type=\"B\"", " type=\"gone\""), "unresolved-reference");
    assert_eq!(edited("call A B; call B A", "uml:Class", "uml:Package"), "package-cycle");
}

#[test]
fn the_summary_says_when_nothing_could_have_failed() {
    assert!(text("r: A *, B 0..1").contains("nothing could have failed"));
    assert!(!text("r: A *, B 1").contains("nothing could have failed"));
}
