//! The Turtle export, read back by an independent OWL library.

mod support;

use horned_owl::io::rdf::reader::{ConcreteRcRDFOntology, read as read_owl};
use horned_owl::io::{ParserConfiguration, RDFParserConfiguration};
use horned_owl::model::Component;
use horned_owl::ontology::set::SetOntology;
use support::{assert_current, random, read, xmi};
use uclaont::{DEFAULT_TIMEOUT, Model, ReadOptions};

fn turtle(model: &Model, base: Option<&str>) -> String {
    let mut output = Vec::new();
    model.export(base, DEFAULT_TIMEOUT, &mut output).unwrap();
    String::from_utf8(output).unwrap()
}

/// Every triple must belong to an axiom.
fn axioms(turtle: &str) -> Vec<Component<std::rc::Rc<str>>> {
    let configuration = RDFParserConfiguration {
        common: ParserConfiguration::default(),
        format: Some(oxrdfio::RdfFormat::Turtle),
    };
    let (ontology, rest): (ConcreteRcRDFOntology, _) =
        read_owl(&mut turtle.as_bytes(), configuration).unwrap();
    assert!(rest.is_complete(), "{rest:?}\n{turtle}");
    SetOntology::from(ontology).into_iter().map(|axiom| axiom.component).collect()
}

#[test]
fn the_examples_are_exported_and_read_back() {
    for path in
        std::fs::read_dir("examples").unwrap().map(|entry| entry.unwrap().path()).filter(|path| {
            path.extension().is_some_and(|suffix| suffix == "uml")
                && !std::fs::read_to_string(path).unwrap().contains("source=")
        })
    {
        let exported = turtle(&Model::read(&path, &ReadOptions::default()).unwrap(), None);
        assert!(axioms(&exported).iter().any(|axiom| matches!(axiom, Component::SubClassOf(_))));
        assert_current(
            std::path::Path::new("ontologies")
                .join(path.with_extension("ttl").file_name().unwrap()),
            &exported,
        );
    }
}

#[test]
fn every_construct_reads_back() {
    for seed in 0..60 {
        let lines = random::statements(seed, true);
        let declared = axioms(&turtle(&read(xmi(&lines.join("\n"))), None))
            .iter()
            .filter(|axiom| matches!(axiom, Component::DeclareClass(_)))
            .count();
        assert_eq!(
            declared,
            lines
                .iter()
                .filter(|line| line.starts_with("class ") || line.starts_with("t:"))
                .count(),
            "seed {seed}"
        );
    }
}

#[test]
fn iris_come_from_names_and_equal_names_stay_apart() {
    let named = |id: &str| {
        xmi("class A; class B")
            .replace("xmi:id=\"A\"", id)
            .replace("name=\"A\"", "name=\"Line Item\"")
            .replace("name=\"B\"", "name=\"Line Item\"")
    };
    let exported = turtle(&read(named("xmi:id=\"first\"")), Some("https://example.org/shop"));
    assert_eq!(
        exported,
        turtle(&read(named("xmi:id=\"second\"")), Some("https://example.org/shop"))
    );
    let iris: Vec<_> = axioms(&exported)
        .into_iter()
        .filter_map(|axiom| {
            if let Component::DeclareClass(class) = axiom {
                Some(class.0.0.to_string())
            } else {
                None
            }
        })
        .collect();
    assert!(
        iris.len() == 2 && iris.contains(&"https://example.org/shop#Line%20Item".into()),
        "{iris:?}"
    );
}

#[test]
fn values_comments_and_dead_classes_are_described() {
    let monopoly =
        turtle(&Model::read("examples/monopoly.uml", &ReadOptions::default()).unwrap(), None);
    assert!(
        monopoly.contains("rdfs:range xsd:integer")
            && monopoly.contains("owl:oneOf")
            && monopoly.contains("owl:propertyDisjointWith")
    );
    assert!(
        turtle(&read(std::fs::read("tests/fixtures/ea-2.1.xml").unwrap()), None)
            .contains("rdfs:comment \"What a customer asks for.\"")
    );
    assert!(
        turtle(&read(xmi("r: A 0..1, A 2")), None)
            .contains("ucl:deadBecause \"Each A has at least 2")
    );
}

#[test]
fn a_hostile_name_stays_one_label() {
    let exported = turtle(
        &read(
            xmi("class A")
                .replace("name=\"A\"", "name=\"x&gt; . &quot;&#10;&lt;y&gt; a owl:Class . \\\""),
        ),
        None,
    );
    assert_eq!(
        axioms(&exported)
            .iter()
            .filter(|axiom| matches!(axiom, Component::DeclareClass(_)))
            .count(),
        1
    );
}
