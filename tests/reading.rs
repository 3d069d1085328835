//! Files as people save them, bad files, and models that are spread over several.

mod support;

use serde_json::Value;
use support::{dead, dead_despite_gaps, fields, folder, json, read, run, shown, xmi};
use uclaont::{DiagramFormat, Model, ReadOptions};

fn tree(file: impl AsRef<[u8]>) -> String {
    shown(&read(file), DiagramFormat::Text)
}

fn refusal(file: impl AsRef<[u8]>) -> String {
    Model::from_reader(file.as_ref(), "model.uml", &ReadOptions::default()).unwrap_err().to_string()
}

#[test]
fn the_way_a_file_is_saved_makes_no_difference() {
    let clean = xmi("r: Café 1, B 2..*");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{}", clean.replace("UTF-8", "UTF-16"))
            .encode_utf16()
            .flat_map(bytes)
            .collect()
    };
    let element = &clean[clean.find("<packagedElement xmi:type=\"uml:Association\"").unwrap()
        ..clean.find("</uml:Model>").unwrap()];
    let saved: [Vec<u8>; 9] = [
        format!("\u{feff}{clean}").into(),
        format!("\n\n{clean}").into(),
        clean.replace('\n', "\r\n").into(),
        clean.replace("UTF-8", "windows-1252").chars().map(|letter| letter as u8).collect(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        clean.replacen("<xmi:XMI", "<!DOCTYPE XMI SYSTEM \"missing.dtd\"><xmi:XMI", 1).into(),
        clean.replace(" name=\"B\"", " name=\"B\" name=\"B\"").into(),
        clean.replace(element, &element.repeat(2)).into(),
    ];
    for (number, file) in saved.iter().enumerate() {
        assert_eq!(tree(file), tree(&clean), "variant {number}");
    }
}

#[test]
fn multiplicities_as_people_type_them() {
    for (typed, meant) in [
        ("0..n", "0..*"),
        ("1 .. *", "1..*"),
        ("N", "0..*"),
        ("1,3..5", "1, 3..5"),
        ("[2]", "2"),
        ("4, 1..3", "1..4"),
        ("1...*", "1..*"),
    ] {
        let file =
            xmi("A.x: B ?").replace("name=\"x\"", &format!("name=\"x\" multiplicity=\"{typed}\""));
        assert!(tree(file).contains(&format!("x : B [{meant}]")), "{typed}");
    }
}

#[test]
fn only_internal_entities_are_expanded() {
    let declare = |entities: &str| {
        let doctype = format!("<!DOCTYPE XMI [{entities}]><xmi:XMI");
        xmi("class A").replace("name=\"A\"", "name=\"&e;\"").replacen("<xmi:XMI", &doctype, 1)
    };
    assert!(tree(declare(r#"<!ENTITY f "Or"><!ENTITY e "&f;der">"#)).contains("class Order"));
    assert!(tree(declare(r#"<!ENTITY e SYSTEM "Cargo.toml">"#)).contains("class \u{fffd}\n"));

    let nested: String = (1..10)
        .map(|level| format!(r#"<!ENTITY e{level} "{}">"#, format!("&e{};", level - 1).repeat(10)))
        .collect();
    let file =
        declare(&format!(r#"<!ENTITY e0 "{}">{nested}<!ENTITY e "&e9;">"#, "text".repeat(1000)));
    let model = Model::from_reader(file.as_bytes(), "m.uml", &ReadOptions::default());
    assert!(model.unwrap_err().to_string().contains("expands"));
}

#[test]
fn bad_input_is_refused_with_its_cause_and_place() {
    let good = xmi("r: A 1, B 1");
    let cases = [
        (String::new(), "model.uml: no model was recognised: the file is empty"),
        ("hello".into(), "it is in no format"),
        (
            "<html><body/></html>".into(),
            "model.uml:1:1: no model was recognised: it is XML, but not XMI",
        ),
        ("<xmi:XMI/>".into(), "it holds no UML package or class"),
        (
            good[..good.find("</uml:Model>").unwrap()].into(),
            "model.uml:12:1: the file is truncated",
        ),
        (good.replace("</uml:Model>", "</uml:Other>"), "model.uml:12:1: the XML is malformed"),
        (good.replace("UTF-8", "EBCDIC-9"), "unknown encoding `EBCDIC-9`"),
        ("{\"_type\": \"Project\",\n\"name\": ".into(), "model.uml:2:8: the JSON is truncated"),
        (format!("<xmi:XMI>{}", "<a>".repeat(100_000)), "nesting limit of 1000 levels"),
        (
            format!("{{\"_type\": \"Project\", \"a\": {}{}}}", "[".repeat(500), "]".repeat(500)),
            "nesting limit of 100 levels",
        ),
    ];
    for (file, expected) in cases {
        assert!(refusal(&file).contains(expected), "{}", refusal(&file));
    }
    assert!(
        refusal(xmi("class Café").chars().map(|letter| letter as u8).collect::<Vec<_>>())
            .contains("not valid UTF-8")
    );
}

#[test]
fn a_file_past_the_size_limit_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(3 << 30).unwrap();
    assert!(
        Model::read(file.path(), &ReadOptions::default())
            .unwrap_err()
            .to_string()
            .contains("size limit of 2 GiB")
    );
}

/// A model in which each `class` needs an object of another file's class.
fn needing(class: &str, reference: &str) -> String {
    xmi(&format!("{class}.x: Stub 1"))
        .replace("type=\"Stub\">", &format!("><type href=\"{reference}\"/>"))
}

fn first_report(folder: &std::path::Path, arguments: &str) -> Value {
    serde_json::from_str::<Value>(
        &run(folder, &format!("check {arguments} --output-format json")).stdout,
    )
    .unwrap()["models"][0]
        .clone()
}

const DOOMED: &str = "r: Doomed 0..1, Doomed 2";

#[test]
fn references_are_followed_through_cycles_and_mappings() {
    let files = [
        ("a/first.uml", needing("A", "../b/second%20file.uml#B")),
        (
            "b/second file.uml",
            needing("B", "../a/first.uml#A").replace(
                "<upperValue value=\"1\"/>",
                "<upperValue value=\"1\"/><redefinedProperty href=\"pathmap://LIB/last.uml#r_1\"/>",
            ),
        ),
        ("library/last.uml", xmi(DOOMED)),
    ];
    let folder = folder(&files.each_ref().map(|(name, content)| (*name, content.as_str())));
    let unmapped = first_report(folder.path(), "a/first.uml");
    assert_eq!(
        (dead(&unmapped), fields(&unmapped["findings"], "rule")),
        (String::new(), "unresolved-reference".into())
    );
    assert_eq!(
        dead(&first_report(folder.path(), "a/first.uml --map pathmap://LIB/=library")),
        "A B Doomed r x x"
    );
}

#[test]
fn a_reference_never_leaves_the_allowed_folders() {
    let folder = folder(&[
        ("work/model.uml", &needing("A", "../secret.uml#Doomed")),
        ("secret.uml", &xmi(DOOMED)),
    ]);
    assert_eq!(dead_despite_gaps(&first_report(&folder.path().join("work"), "model.uml")), "");
    std::fs::create_dir(folder.path().join(".git")).unwrap();
    assert_eq!(dead(&first_report(&folder.path().join("work"), "model.uml")), "A Doomed r x");
}

#[test]
fn what_is_missing_never_makes_anything_dead() {
    let sketch = format!("abstract S; Doomed < S; {DOOMED}; A.x: Stub 1; A.y: Stub 1");
    let folder =
        folder(&[("model.uml", &xmi(&sketch).replace("type=\"Stub\"", "type=\"gone.uml#G\""))]);
    let report = first_report(folder.path(), "model.uml");
    assert_eq!(
        (dead(&report), fields(&report["findings"], "rule")),
        ("Doomed r".into(), "critical-cycle unresolved-reference".into())
    );
}

#[test]
fn a_folder_reports_a_shared_fault_once_and_skips_what_is_no_model() {
    let pointer = "version https://git-lfs.github.com/spec/v1\n";
    let files = [
        ("a.uml", needing("A", "shared.xml#Doomed")),
        ("b.uml", needing("B", "shared.xml#Doomed")),
        ("shared.xml", xmi(DOOMED)),
    ];
    let mut files = files.each_ref().map(|(name, content)| (*name, content.as_str())).to_vec();
    files.extend([("notes.txt", "hello"), ("pom.xml", "<project/>"), ("picture.png", pointer)]);
    let checked = run(folder(&files).path(), "check .");
    assert_eq!(
        (
            checked.status,
            checked.stdout.matches("error[").count(),
            checked.stdout.matches("unsatisfiable").count()
        ),
        (1, 1, 3)
    );
    files.push(("large.uml", pointer));
    let checked = run(folder(&files).path(), "check .");
    assert!(
        checked.status == 2
            && checked.stderr.contains("Git LFS pointer")
            && checked.stdout.contains("error[")
    );
}

/// Damage of any kind gives an answer or a refusal.
#[test]
fn damaged_files_never_panic() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut paths: Vec<_> =
        std::fs::read_dir("tests/fixtures").unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let mut readable = 0;
    for original in paths.iter().map(|path| std::fs::read_to_string(path).unwrap()) {
        for _ in 0..150 {
            let mut pieces: Vec<&str> = original.split_inclusive(['"', '\'', '\n']).collect();
            let (from, to) = (rng.usize(..pieces.len()), rng.usize(..pieces.len()));
            pieces[to] = pieces[from];
            if let Ok(model) =
                Model::from_reader(pieces.concat().as_bytes(), "model.uml", &ReadOptions::default())
            {
                shown(&model, DiagramFormat::Svg);
                model.export(None, uclaont::DEFAULT_TIMEOUT, std::io::sink()).unwrap();
                support::json(model);
                readable += 1;
            }
        }
    }
    assert!(readable > 200);
}

/// A must have two of itself and be had by one at most, but for what `change` does to the file.
fn changed(from: &str, to: &str) -> Value {
    let file = xmi("r: A 0..1, A 2");
    assert!(file.contains(from));
    json(read(file.replace(from, to)))
}

#[test]
fn a_bound_that_is_not_a_literal_limits_nothing() {
    for bound in
        [r#"<upperValue xmi:type="uml:Expression"/>"#, r#"<upperValue href="other.uml#n"/>"#]
    {
        let report = changed(r#"<upperValue value="1"/>"#, bound);
        assert_eq!(
            (&*dead_despite_gaps(&report), report["not_checked"].as_array().unwrap().len()),
            ("", 1)
        );
    }
}

#[test]
fn a_static_end_takes_no_part() {
    assert_eq!(dead(&changed(r#"name="r_1""#, r#"isStatic="true""#)), "");
}

#[test]
fn an_unknown_child_does_not_speak_for_its_owner() {
    let report = changed(
        r#"<lowerValue value="2"/>"#,
        r#"<lowerValue value="2"/><x><isStatic>true</isStatic></x>"#,
    );
    assert_eq!(dead_despite_gaps(&report), "A r");
}

#[test]
fn merise_writes_a_range_with_a_comma() {
    let report = changed(
        r#"<lowerValue value="2"/><upperValue value="2"/>"#,
        "<multiplicity>2,n</multiplicity>",
    );
    assert_eq!(dead(&report), "A r");
}

#[test]
fn an_xor_over_an_association_without_ends_is_not_checked() {
    let file = xmi("r: A 1, B 1; xor r s").replace(
        "</uml:Model>",
        r#"<packagedElement xmi:type="uml:Association" xmi:id="s"/></uml:Model>"#,
    );
    assert_eq!(fields(&json(read(file))["not_checked"], "name"), "xor");
}

#[test]
fn a_superclass_that_is_not_found_may_be_any_class() {
    let file = xmi("abstract S; A < S; B < S; r: A 0..1, A 2");
    let lost = file.replace(r#"xmi:id="B_is_S" general="S""#, r#"general="gone""#);
    assert_eq!(dead(&json(read(lost))), "A r");
}

#[test]
fn a_token_may_lie_across_any_batch() {
    let filler = "<é> ".repeat(30_000);
    for padding in [
        format!("<!--{filler}-->"),
        format!("<ownedComment><![CDATA[{filler}]]></ownedComment>"),
        format!("<ownedComment body=\"{filler}\"/>"),
        format!("<ownedComment>{}</ownedComment>", "é&amp;".repeat(30_000)),
    ] {
        let file = xmi("r: A 0..1, A 2").replace("<ownedEnd", &format!("{padding}\n<ownedEnd"));
        let report = json(read(file));
        assert_eq!(
            (
                &*dead(&report),
                &report["findings"][0]["causes"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|cause| cause["line"].as_u64().unwrap())
                    .max()
            ),
            ("A r", &Some(10))
        );
    }
}
