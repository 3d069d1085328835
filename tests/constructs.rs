//! Constructs and spellings of XMI and Ecore whose misreading changes a verdict.

mod support;

use serde_json::{Value, json as value};
use support::behaviour::document;
use support::text::{assert_shows, dead_classes, plantuml};
use support::{dead, dead_despite_gaps, fields, folder, json, read, run, shown, xmi};
use uclaont::DiagramFormat;

fn check_elements(elements: &str) -> Value {
    json(read(document(elements)))
}

fn format_ecore(classifiers: &str) -> String {
    format!(
        r#"<ecore:EPackage xmlns:ecore="http://www.eclipse.org/emf/2002/Ecore" name="p">{classifiers}</ecore:EPackage>"#
    )
}

#[test]
fn finite_types_run_out_of_distinct_values() {
    let check_attribute = |literal_count: usize, lower: u32, flags: &str| {
        let literals = "<ownedLiteral/>".repeat(literal_count);
        dead(&check_elements(&format!(
            r#"<packagedElement xmi:type="uml:Enumeration" xmi:id="E" name="E">{literals}</packagedElement>
            <packagedElement xmi:type="uml:Class" xmi:id="A" name="A"><ownedAttribute name="e" type="E" {flags}>
            <lowerValue value="{lower}"/><upperValue value="*"/></ownedAttribute></packagedElement>"#
        )))
    };
    assert_eq!(check_attribute(2, 2, ""), "");
    assert_eq!(check_attribute(2, 3, ""), "A");
    assert_eq!(check_attribute(2, 3, r#"isUnique="false""#), "");
    assert_eq!(check_attribute(0, 1, r#"isUnique="false""#), "A");
}

#[test]
fn an_unknown_metaclass_makes_a_pass_undecided() {
    let report = check_elements(
        r#"<packagedElement xmi:type="uml:Class" name="A"/><packagedElement xmi:type="uml:Asociation" xmi:id="r"/>"#,
    );
    assert_eq!(
        (&*dead_despite_gaps(&report), &*fields(&report["undecided"], "because")),
        ("", "skipped")
    );
}

#[test]
fn coverage_counts_invariants_and_names_excluded_associations() {
    let lines = r#"enum E; A -- "* b" B; A -- E : typed; note top of A : inv: b->notEmpty(); note top of B : inv: B.allInstances()->size() = 2"#;
    let report = json(read(plantuml(lines)));
    assert_eq!(report["verdict"], "undecided");
    assert_eq!(report["coverage"]["invariants"], value!({"checked": 1, "of": 2}));
    assert_eq!(report["coverage"]["associations"], value!({"checked": 1, "of": 2}));
    assert_eq!(fields(&report["coverage"]["excluded_associations"], "name"), "typed");
    let directory = folder(&[("m.puml", &plantuml(lines))]);
    let outcome = run(directory.path(), "instance m.puml");
    assert_eq!(outcome.status, 3);
    assert!((outcome.stdout + &outcome.stderr).contains("allInstances"));
}

#[test]
fn every_form_of_uri_fragment_resolves() {
    let reference = |target: &str| {
        format!(
            r#"<eStructuralFeatures xsi:type="ecore:EReference" name="next" lowerBound="1" containment="true" {target}</eStructuralFeatures>"#
        )
    };
    for target in [
        r##"eType="#//A.1">"##,
        r##"eType="#//@eClassifiers.1">"##,
        r##"eType="#/0/A.1">"##,
        r##"><eGenericType eClassifier="#//A.1"/>"##,
    ] {
        let classifiers = format!(
            r#"<eClassifiers xsi:type="ecore:EDataType" name="A"/><eClassifiers xsi:type="ecore:EClass" name="A">{}</eClassifiers>"#,
            reference(target)
        );
        assert_eq!(dead_classes(&json(read(format_ecore(&classifiers)))), "A", "{target}");
    }
}

#[test]
fn the_members_of_a_union_are_alternatives() {
    let check_choice = |stereotype: &str| {
        let lines = format!(
            r#"class U {stereotype} {{; d : D [1]; b : B [1]; }}; class B; D "1" -- "2" D"#
        );
        dead_classes(&json(read(plantuml(&lines))))
    };
    assert_eq!((&*check_choice(""), &*check_choice("<<Union>>")), ("D U", "D"));
}

#[test]
fn an_xor_may_allow_no_alternative() {
    let directory = folder(&[("m.uml", &xmi("r: A *, B 0; s: A *, C 0; xor r s"))]);
    assert_eq!(run(directory.path(), "check m.uml").status, 1);
    assert_eq!(run(directory.path(), "check m.uml --xor at-most-one").status, 0);
}

#[test]
fn xml_is_read_as_its_specification_says() {
    let file = document(
        "<packagedElement xmlns:type=\"urn:x\" xmi:type=\"uml:Class\" name=\"Big\norder\"/>\
        <packagedElement xmi:type=\"uml:Class\"><name>Small <!-- c -->order</name></packagedElement>",
    );
    assert_shows(&file, &["class Big order", "class Small order"]);
}

#[test]
fn an_entity_of_umbrello_takes_part() {
    let file = xmi("r: A 0..1, A 2").replace("uml:Class", "uml:Entity");
    assert_eq!(dead(&json(read(file))), "A r");
}

#[test]
fn a_text_box_of_enterprise_architect_takes_no_part() {
    let record = r#"<xmi:Extension extender="Enterprise Architect"><elements><element xmi:idref="T" xmi:type="uml:Text"/></elements></xmi:Extension></xmi:XMI>"#;
    let file = xmi("class A; class T").replace("</xmi:XMI>", record);
    let tree = shown(&read(file), DiagramFormat::Text);
    assert!(tree.contains("class A") && !tree.contains("class T"), "{tree}");
}

#[test]
fn an_invariant_counts_in_whatever_form_it_is_stated() {
    for specification in [
        r#"xmi:type="uml:OpaqueExpression"><language>English</language><language>OCL</language><body>None.</body><body>false</body>"#,
        r#"xmi:type="uml:LiteralBoolean">"#,
    ] {
        let class = format!(
            r#"<packagedElement xmi:type="uml:Class" name="A"><ownedRule name="i"><specification {specification}</specification></ownedRule></packagedElement>"#
        );
        assert_eq!(dead_classes(&check_elements(&class)), "A", "{specification}");
    }
    let class = r#"<eClassifiers xsi:type="ecore:EClass" name="A">
        <eAnnotations source="http://www.eclipse.org/emf/2002/Ecore"><details key="constraints" value="inJava"/></eAnnotations>
        <eOperations name="never"><eAnnotations source="http://www.eclipse.org/emf/2002/Ecore/OCL"><details key="body" value="false"/></eAnnotations>
        <eParameters name="diagnostics"/><eParameters name="context"/></eOperations></eClassifiers>"#;
    let report = json(read(format_ecore(class)));
    assert_eq!(
        (&*dead_classes(&report), &*fields(&report["not_checked"], "name")),
        ("A", "inJava")
    );
}

#[test]
fn an_end_of_uml_1_may_allow_duplicates() {
    let check_end = |modifier: &str, tag: &str| {
        let file = format!(
            r#"<XMI xmi.version="1.1"><XMI.content><UML:Model name="M"><UML:Class xmi.id="A" name="A"/><UML:Class xmi.id="B" name="B"/>
            <UML:Association><UML:Association.connection><UML:AssociationEnd type="A" multiplicity="1"/><UML:AssociationEnd type="B" multiplicity="1"/></UML:Association.connection></UML:Association>
            <UML:Association><UML:Association.connection><UML:AssociationEnd type="A" multiplicity="1"/><UML:AssociationEnd type="B" multiplicity="2..* {modifier}">{tag}</UML:AssociationEnd></UML:Association.connection></UML:Association>
            </UML:Model></XMI.content></XMI>"#
        );
        dead_classes(&json(read(file)))
    };
    assert_eq!(check_end("", ""), "A B");
    assert_eq!(check_end("{bag}", ""), "");
    assert_eq!(
        check_end("", r#"<UML:TaggedValue tag="deststyle" value="Union=0;AllowDuplicates=1;"/>"#),
        ""
    );
}

#[test]
fn an_xor_may_be_the_symbol_of_an_expression() {
    let rule = r#"<ownedRule constrainedElement="r s"><specification xmi:type="uml:Expression" symbol="xor"/></ownedRule></uml:Model>"#;
    let file = xmi("r: A *, B 0; s: A *, C 0").replace("</uml:Model>", rule);
    assert_eq!(dead_classes(&json(read(file))), "A");
}
