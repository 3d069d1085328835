//! What is dead in small models, construct by construct.

mod support;

use std::time::Duration;

use support::{check, dead, dead_despite_gaps, fields, json, read, xmi};
use uclaont::{Classification, Model, ReadOptions, Verdict};

#[track_caller]
fn assert_dead(sketch: &str, expected: &str) {
    assert_eq!(dead(&check(sketch)), expected, "{sketch}");
}

/// Statements for each number in a range.
fn repeated(count: usize, statement: impl Fn(usize) -> String) -> String {
    (0..count).map(statement).collect::<Vec<_>>().join("\n") + "\n"
}

#[test]
fn multiplicities() {
    assert_dead("r: A 1, B 4", "");
    assert_dead("r: A 1, B 2; s: B 2, A 1", "");
    assert_dead("r: A 1, B 2; s: A 1, B 1; t: C *, A 1; u: D *, A 0..1", "A B C r s t u");
    assert_dead("r: A 0..1, A 2..3", "A r");
    assert_dead("r: A *, B 3..2", "A r");
    assert_dead("r: A *, B 0", "r");
    assert_dead("r: A 1, B 2 qualified; s: A 1, B 1", "");
    assert_dead("A.x: B 1; r: B 0..1, B 2", "A B r x");
}

#[test]
fn a_list_allows_only_its_counts() {
    assert_dead("r: A *, B 1,4..5; s: A *, B 2..3 redefines=r_1", "A r s");
    assert_dead("r: A *, B 1,3..5; s: A *, B 2..3 redefines=r_1", "");
}

#[test]
fn balance_is_exact() {
    let ring = |last: u64| format!("r: A 1, B 3; s: B 3, C 1; t: C 1000000000000000000, A {last}");
    assert_dead(&ring(1_000_000_000_000_000_000), "");
    assert_dead(&ring(1_000_000_000_000_000_001), "A B C r s t");
}

#[test]
fn cycles_run_through_generalizations() {
    assert_dead("B < A; r: A 1, B 2", "A B r");
    assert_dead("B < A; r: A 2, B 1", "");
}

#[test]
fn sets_and_abstract_classes() {
    assert_dead("disjoint S A B; C < A; C < B", "C");
    assert_dead("A < S; B < S; r: S 1, A 1; s: S 1, B 1", "");
    assert_dead("disjoint S A B; r: S 1, A 1; s: S 1, B 1", "A B S r s");
    assert_dead("complete S A B; r: A 1, S 3; s: B 1, S 3", "A B S r s");
    assert_dead("abstract S; A < S; r: A 0..1, A 2", "A S r");
    assert_dead("abstract S", "");
    assert_dead("partition P Man Woman; partition P Adult Child; Boy < Man; Boy < Child", "");
}

#[test]
fn single_classification_separates_siblings() {
    let options =
        ReadOptions { classification: Some(Classification::Single), ..ReadOptions::default() };
    let single = |sketch| {
        dead(&json(Model::from_reader(xmi(sketch).as_bytes(), "model.uml", &options).unwrap()))
    };
    assert_eq!(single("A < S; B < S; r: S 1, A 1; s: S 1, B 1"), "A B S r s");
    assert_eq!(single("A < S; B < S; C < A; C < B; r: S 1, A 1; s: S 1, B 1"), "");
}

#[test]
fn compositions() {
    assert_dead("r: A 1, P * part; s: B 1, P * part", "P r s");
    assert_dead("r: A 0..1, P * part; s: B 0..1, P * part", "");
    assert_dead("r: A 1, P * part; s: B 1, P * part; xor r s", "");
    assert_dead("r: F 1, F * part", "F r");
    assert_dead("r: F 0..1, F * part", "");
    assert_dead("r: A *, P 1 part; s: A 2, P 1", "A P r s");
    assert_dead("r: A 1, P * part; s: A 1, P * part subsets=r_1", "");
}

#[test]
fn association_classes() {
    assert_dead("class K: A 1, B 2; r: K 1, A 1", "A B K r");
    assert_dead("class K: A 1, B 2; r: K 2, A 1", "");
}

#[test]
fn xors() {
    assert_dead("r: Acc *, P 1; s: Acc *, C 1; xor r s", "");
    assert_dead("r: Acc *, P 1; s: Acc *, C 1; xor r_1 s_1; t: P 0..1, P 2", "P r t");
    assert_dead("r: A 0..1, B 2; s: A 0..1, C 2; xor r s; disjoint A B C", "A B C r s");
    assert_dead("r: A 1, B 1; s: A 1, B 1; xor r s", "");
    // Through inheritance, the superclass's other objects keep their bound.
    assert_dead("B < A; r: A *, X 1; s: B *, Y 1; xor r s; t: X 0..1, X 2", "X r t");
    assert_dead("disjoint A B C; r: A *, X 1; s: B *, Y 1; xor r s; t: X 0..1, X 2", "C X r t");
}

#[test]
fn an_xor_whose_side_cannot_be_told_is_not_checked() {
    let report = check("r: A 0..1, A 2; s: A 0..1, A 2; xor r s");
    assert_eq!(
        (dead_despite_gaps(&report), fields(&report["not_checked"], "name")),
        (String::new(), "xor".into())
    );
}

#[test]
fn dependencies() {
    assert_dead("create A B; instantiate B C; C < A", "A B C");
    assert_dead("create A B; derive B A", "");
    assert_dead("call A B; call B A", "");
    // Counting makes every B an A, and only then does the chain never end.
    assert_dead("A < S; B < S; create A B; r: S 1, A 1", "A B S r");
}

#[test]
fn subsets_and_redefinitions() {
    assert_dead("r: A *, B 0..1; s: A *, B 2 subsets=r_1", "A r s");
    let shared = "r: A *, B 0..1; s: A *, X 1 subsets=r_1; t: A *, Y 1 subsets=r_1";
    assert_dead(&format!("{shared}; X < B; Y < B"), "");
    assert_dead(&format!("{shared}; disjoint B X Y"), "A r s t");
    assert_dead("C < A; r: A *, B 2; s: C *, B 0..1 redefines=r_1", "C s");
    assert_dead("C < A; r: A *, B 2; s: C *, B 0..1 subsets=r_1", "");
    assert_dead("r: A *, B 0..1; s: A *, B 2; s < r", "A r s");
}

#[test]
fn a_large_family_is_still_decided() {
    let narrow =
        repeated(30, |i| format!("X{i} < B; s{i}: A{i} *, X{i} 1 redefines=r_1; A{i} < A"));
    assert_dead(&format!("r: A *, B 1\n{narrow}"), "");
    assert_dead(&format!("r: A *, B *\n{narrow}Both < A0; Both < A1"), "");
    assert_dead(&format!("r: A *, B *\n{narrow}disjoint B X0 X1; A0 < A1"), "A0 s0");
}

#[test]
fn n_ary_associations() {
    assert_dead("t: A 1, B 1, C 1", "");
    assert_dead("t: A 0..1, B 0..1, C 0..1; r: A 1, B 2", "");
    assert_dead("t: A 1, B 1, C 1; r: A 1, B 2", "A B r t");
    assert_dead("t: A *, B *, C 1; r: C 0..1, C 2", "C r t");
}

#[test]
fn wide_choices_do_not_multiply_out() {
    assert_dead(&repeated(50, |i| format!("r{i}: W{i} 0..1, P 1 part")), "");
    assert_dead(
        &repeated(30, |i| format!("a{i}: H 1, A{i} 1; b{i}: H 1, B{i} 2; xor a{i} b{i}")),
        "",
    );
    assert_dead(
        &repeated(300, |i| format!("partition R A{i} B{i}; r{i}: A{i} 1, B{i} {}", 2 + i % 5)),
        "",
    );
    let crowded = repeated(50, |i| format!("r{i}: W 0..1, P 1 part")) + "n: W 1, P 1..49";
    assert!(dead(&check(&crowded)).starts_with("P W"));
}

#[test]
fn long_chains_do_not_overflow_the_stack() {
    let chain = repeated(30_000, |i| format!("C{} < C{i}", i + 1)) + "create C0 C30000";
    assert_eq!(read(xmi(&chain)).check(Duration::MAX).dead_classes().count(), 30_001);
}

#[test]
fn without_time_what_is_hard_is_undecided_and_the_rest_is_still_reported() {
    let report = read(xmi("r: A 0..1, A 2; disjoint S B C")).check(Duration::ZERO);
    assert_eq!(report.dead_classes().collect::<Vec<_>>(), ["A"]);
    assert!(report.has_undecided());
    assert_eq!(read(xmi("disjoint S B C")).check(Duration::ZERO).verdict, Verdict::Undecided);
}

#[test]
fn explaining_a_hard_conflict_ends_without_a_timeout() {
    let xors = repeated(30, |i| format!("a{i}: H 1, A{i} 1; b{i}: H 1, B{i} 1; xor a{i} b{i};"));
    let targets = repeated(30, |i| format!("A{i} B{i} ")).replace(['\n', ';'], "");
    let sketch = format!("{xors} disjoint T {targets}; n: H 1, T 1..29");
    assert!(read(xmi(&sketch)).check(Duration::MAX).dead_classes().any(|class| class == "H"));
}

#[test]
fn a_model_that_is_built_in_code_has_every_construct_that_it_was_given() {
    let dead = |has_xor: bool| {
        let mut model = uclaont::ModelBuilder::default();
        let whole = model.abstract_class("Whole");
        let [a, b, both, part, alone] =
            ["A", "B", "Both", "Part", "Alone"].map(|name| model.class(name));
        model.subclasses(whole, &[a, b], true);
        [a, b].into_iter().for_each(|general| model.subclasses(general, &[both], false));
        let owners = [a, b].map(|owner| model.composition("", (owner, "", "1"), (part, "", "*")));
        has_xor.then(|| model.xor(&owners));
        model.association("", &[(alone, "", "*"), (a, "friend", "1")]);
        model.invariant(alone, "", "friend->isEmpty()");
        model.build("model").check(Duration::MAX).dead_classes().collect::<Vec<_>>().join(" ")
    };
    assert_eq!([dead(false), dead(true)], ["Both Part Alone", "Both Alone"]);
}
