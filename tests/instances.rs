//! Object diagrams.

mod support;

use serde_json::{Value, json};
use support::{read, xmi};
use uclaont::{DiagramFormat, InstanceOptions, Model, ReadOptions};

fn written(model: Model, options: &InstanceOptions, format: DiagramFormat) -> String {
    let mut output = Vec::new();
    model.instance(options).unwrap().write(format, &mut output).unwrap();
    String::from_utf8(output).unwrap()
}

fn instance(model: Model, class: Option<&str>) -> Value {
    let options = InstanceOptions { class: class.map(String::from), ..InstanceOptions::default() };
    serde_json::from_str(&written(model, &options, DiagramFormat::Json)).unwrap()
}

fn count(instance: &Value, class: &str) -> usize {
    instance["objects"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|object| object["classes"] == json!([class]))
        .count()
}

#[test]
fn monopoly_has_its_least_population() {
    let game =
        instance(Model::read("examples/monopoly.uml", &ReadOptions::default()).unwrap(), None);
    let counts =
        ["_MonopolyGame", "_Board", "_Die", "_Player", "_Piece"].map(|class| count(&game, class));
    assert_eq!(
        (counts, count(&game, "_Square") + count(&game, "_UnownedProperty")),
        ([1, 1, 2, 2, 2], 40)
    );
    let piece =
        game["objects"].as_array().unwrap().iter().find(|object| object["id"] == "piece1").unwrap();
    assert_eq!(piece["attributes"], json!({"token": "hat"}));
}

#[test]
fn one_class_gets_only_what_it_needs() {
    let diagram = instance(read(xmi("r: A *, B 2; s: A *, C *; t: C 1, D 5")), Some("A"));
    assert_eq!(["A", "B", "C", "D"].map(|class| count(&diagram, class)), [1, 2, 0, 0]);
}

#[test]
fn links_that_are_not_unique_may_share_a_partner() {
    assert_eq!(count(&instance(read(xmi("r: A *, B 3")), None), "B"), 3);
    assert_eq!(count(&instance(read(xmi("r: A *, B 3 bag")), None), "B"), 1);
}

#[test]
fn a_link_that_subsets_another_is_listed_under_both() {
    let diagram = instance(read(xmi("r: A *, B 0..1; s: A *, B 1 subsets=r_1")), None);
    let links = json!([{"association": "r", "ends": {"r_0": "a1", "r_1": "b1"}}, {"association": "s", "ends": {"s_0": "a1", "s_1": "b1"}}]);
    assert_eq!(diagram["links"], links);
}

#[test]
fn past_the_limit_it_gives_the_population_and_why() {
    let chain: Vec<_> = (0..100).map(|i| format!("r{i}: C{i} 1, C{} 2", i + 1)).collect();
    let told =
        written(read(xmi(&chain.join("\n"))), &InstanceOptions::default(), DiagramFormat::Text);
    assert!(
        told.contains("about 10^30 objects")
            && told.contains("at least 2 C1 objects per C0")
            && told.contains("1024  C10"),
        "{told}"
    );
}
