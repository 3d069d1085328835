//! Each tool's way to write the same things.

mod support;

use std::io::{Cursor, Write};

use support::{json, read, shown};
use uclaont::{DiagramFormat, Model, Problem, ReadOptions};

const LINES: &str = "lines : Line [1..*] {composite}";
const UNSTATED: &str = "order : Order [0..* (assumed)]";

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("tests/fixtures/{name}")).unwrap()
}

#[track_caller]
fn assert_shows(file: impl AsRef<[u8]>, tool: &str, lines: &[&str]) {
    let tree = shown(&read(file), DiagramFormat::Text);
    assert!(
        tree.starts_with(&format!("model.uml ({tool})"))
            && !tree.contains("left out")
            && !tree.contains("Embedded"),
        "{tree}"
    );
    for expected in lines {
        assert!(
            tree.lines().any(|line| line.trim() == *expected),
            "`{expected}` is not in\n{tree}"
        );
    }
}

/// XMI 2 with some header, and some bounds on the end `lines`.
fn signed(header: &str, bounds: &str) -> String {
    format!(
        r#"<xmi:XMI xmlns:xmi="http://schema.omg.org/spec/XMI/2.1"><uml:Model name="Shop">{header}
        <ownedMember xmi:type="uml:Class" xmi:id="o" name="Order"/><ownedMember xsi:type="uml:Class" xmi:id="l" name="Line"/>
        <ownedMember xmi:type="uml:Association" xmi:id="a" name="has%20many" memberEnd="e1 e2"><ownedEnd xmi:id="e1" name="order" type="o"/>
        <ownedEnd xmi:id="e2" name="lines" type="l">{bounds}</ownedEnd></ownedMember></uml:Model></xmi:XMI>"#
    )
}

fn zipped(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn enterprise_architect() {
    let tool = "Enterprise Architect";
    let from_the_extension = [
        "cancelled : Order [1, 3..5]",
        "cause : Slow [0..*] {composite}",
        "dataType Colour",
        "xor: has, cancels",
        "dependency «instantiate» Order -> Line",
        "constraint small: inv: lines->forAll(l | true)",
    ];
    assert_shows(
        fixture("ea-2.1.xml"),
        tool,
        &[
            LINES,
            UNSTATED,
            "number : int [0..* (assumed)]",
            "generalization set Pace {disjoint, incomplete}: Rush, Slow",
        ],
    );
    assert_shows(fixture("ea-2.1.xml"), tool, &from_the_extension);
    let from_tags = [
        "association has with class Discount",
        "xor: has, cancels",
        "notes : ? [0..3]",
        "dependency «derive» Order -> Line",
    ];
    assert_shows(
        fixture("ea-1.1.xml"),
        tool,
        &[&[LINES, UNSTATED, "specialises Order"], &from_tags[..]].concat(),
    );
    assert_shows(fixture("ea-1.0.xmi"), tool, &[LINES, UNSTATED, "abstract class Order"]);
}

#[test]
fn argouml_and_umbrello() {
    let lines = [
        "lines : Line [1, 3..*] {composite}",
        "order : Order [1]",
        "xor: has",
        "realizes Priced",
        "dependency «create» Order -> Line",
    ];
    assert_shows(fixture("argouml.xmi"), "ArgoUML", &lines);
    assert_shows(
        zipped(&[("shop.argo", b"<argo/>"), ("shop.xmi", &fixture("argouml.xmi"))]),
        "ArgoUML",
        &lines,
    );
    assert_shows(fixture("umbrello.xmi"), "Umbrello", &[LINES, UNSTATED]);
}

#[test]
fn magicdraw() {
    let lines = [LINES, UNSTATED, "dependency «create» Order -> Line"];
    assert_shows(fixture("magicdraw.mdxml"), "MagicDraw", &lines);
    let own = b"<xmi:XMI><uml:Model name='Own'><packagedElement xmi:type='uml:Class' name='Rush'><generalization><general href='#o'/></generalization></packagedElement></uml:Model></xmi:XMI>";
    let archive = zipped(&[
        ("com.nomagic.magicdraw.uml_model.model", own),
        ("com.nomagic.magicdraw.uml_model.shared_model", &fixture("magicdraw.mdxml")),
    ]);
    assert_shows(archive, "MagicDraw", &[&lines[..], &["specialises Order"]].concat());
}

#[test]
fn staruml() {
    let lines = [
        LINES,
        UNSTATED,
        "xor: has, cancels",
        "association has with class Discount",
        "dependency «create» Order -> Line",
    ];
    assert_shows(fixture("staruml.mdj"), "StarUML", &lines);
    let export = signed(
        r#"<xmi:Documentation exporter="StarUML"/>"#,
        r#"<lowerValue value="*"/><upperValue value="*"/>"#,
    );
    assert_shows(export, "StarUML XMI", &["association has many", "lines : Line [0..*]", UNSTATED]);
}

#[test]
fn omg_and_ecore() {
    assert_shows(
        fixture("canonical.xmi"),
        "OMG XMI",
        &[LINES, "order : Order & Co [0..1]", "dependency «derive» Order & Co -> Line"],
    );
    assert_shows(
        fixture("shop.cmof"),
        "CMOF",
        &[LINES, "order : Order [0..1]", "specialises Order"],
    );
    assert_shows(
        fixture("shop.ecore"),
        "Ecore",
        &[
            LINES,
            "order : Order [0..1]",
            "specialises Order",
            "constraint small: lines->forAll(l | true)",
        ],
    );
}

#[test]
fn bounds_that_mean_different_things_in_different_tools() {
    let exporter = |name| format!(r#"<xmi:Documentation exporter="{name}"/>"#);
    let (many, one) = ("lines : Line [0..*]", "order : Order [1 (assumed)]");
    assert_shows(
        signed(&exporter("Visual Paradigm"), r#"<upperValue value="*"/>"#),
        "Visual Paradigm",
        &[many, UNSTATED],
    );
    assert_shows(
        signed(&exporter("Visual Paradigm"), r#"<lowerValue value="1"/>"#),
        "Visual Paradigm",
        &["lines : Line [1]"],
    );
    assert_shows(
        signed(&exporter("Bouml"), r#"<lowerValue value="*"/><upperValue value="*"/>"#),
        "BOUML",
        &[many, UNSTATED],
    );
    assert_shows(
        signed(&exporter("Altova UModel"), "<lowerValue/><upperValue/>"),
        "UModel",
        &[many],
    );
    assert_shows(signed("", "<lowerValue/><upperValue/>"), "OMG XMI", &["lines : Line [0]", one]);
    let modelio = r#"<eAnnotations source="Objing"><contents xmi:type="uml:Class" name="Embedded"/></eAnnotations>"#;
    assert_shows(
        signed(modelio, r#"<upperValue value="*"/>"#),
        "Modelio",
        &["lines : Line [1..*]", one],
    );
    assert_shows(signed(r#"<eAnnotations source="genmymodel"/>"#, ""), "GenMyModel", &[one]);
    assert_shows(
        format!("<!--xtools2_universal_type_manager-->{}", signed("", "")),
        "Rational Software Architect",
        &[one],
    );
}

#[test]
fn papyrus_says_xor_in_the_name_or_the_text() {
    let xors = |rule: &str| json(read(signed(rule, "")))["counts"]["xor"].clone();
    assert_eq!(xors(r#"<ownedRule name="XOR: Containment" constrainedElement="a"/>"#), 1);
    assert_eq!(
        xors(
            r#"<packagedElement xmi:type="uml:Constraint" name="c"><specification xmi:type="uml:LiteralString" value="xor"/></packagedElement>"#
        ),
        1
    );
    assert_eq!(
        xors(
            r#"<ownedRule name="c"><specification xmi:type="uml:OpaqueExpression"><body>{xor}</body></specification></ownedRule>"#
        ),
        1
    );
    assert_eq!(
        xors(
            r#"<ownedRule name="c"><specification xmi:type="uml:OpaqueExpression"><body>a xor b</body></specification></ownedRule>"#
        ),
        0
    );
}

#[test]
fn an_archive_that_claims_to_be_huge_is_refused_unread() {
    let mut archive = zipped(&[("shop.xmi", &fixture("argouml.xmi"))]);
    let directory = archive.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
    archive[directory + 24..directory + 28].copy_from_slice(&(1u32 << 30).to_le_bytes());
    let error =
        Model::from_reader(&archive[..], "shop.zargo", &ReadOptions::default()).unwrap_err();
    assert!(matches!(error.problem, Problem::UnpacksTooLarge), "{error}");
}

#[test]
fn staruml_joins_the_lines_at_a_diamond() {
    let line = |class: &str| {
        format!(
            r#"{{"_type":"UMLClass","_id":"{class}","name":"{class}"}},{{"_type":"UMLAssociation",
        "end1":{{"_type":"UMLAssociationEnd","reference":{{"$ref":"d"}}}},
        "end2":{{"_type":"UMLAssociationEnd","name":"at","multiplicity":"0..2","reference":{{"$ref":"{class}"}}}}}}"#
        )
    };
    let lines = ["A", "B", "C"].map(line).join(",");
    let file = format!(
        r#"{{"_type":"Project","ownedElements":[{{"_type":"UMLNaryAssociationNode","_id":"d","name":"meets"}},{lines}]}}"#
    );
    assert_shows(&file, "StarUML", &["association meets", "at : C [0..2]"]);
    assert_eq!(json(read(file))["counts"]["associations"], 1);
}

#[test]
fn stereotypes_in_extensions_and_in_built_in_profiles() {
    let value = r#"<ownedMember xmi:type="uml:Class" name="Money"><xmi:Extension extender="StarUML">
        <stereotype value="dataType"/></xmi:Extension></ownedMember>"#;
    assert_shows(signed(value, ""), "StarUML XMI", &["dataType Money"]);
    let realization = r#"<XMI xmi.version="1.2"><XMI.content><UML:Model name="M"><UML:Namespace.ownedElement>
        <UML:Class xmi.id="c" name="C"/><UML:Interface xmi.id="i" name="I"/>
        <UML:Abstraction xmi.id="a" client="c" supplier="i"><UML:ModelElement.stereotype>
        <UML:Stereotype href="http://argouml.org/profiles/uml14/default-uml14.xmi#.:0834"/>
        </UML:ModelElement.stereotype></UML:Abstraction></UML:Namespace.ownedElement></UML:Model></XMI.content></XMI>"#;
    assert!(shown(&read(realization), DiagramFormat::Plantuml).contains("<|.."));
}
