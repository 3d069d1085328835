//! A name from a model stays text in everything that we write.

mod support;

use support::{read, rendered, shown, xmi};
use uclaont::{DEFAULT_TIMEOUT, DiagramFormat, InstanceOptions, Model, ReportFormat};

const HOSTILE: &str =
    "&lt;script&gt;&quot;&#27;[2J&#10;::error ::x&#10;!include /etc/passwd&#8238;%date()";

/// Every class, association and role has the name.
fn model(sketch: &str) -> Model {
    read(xmi(sketch).replace(" name=\"", &format!(" name=\"{HOSTILE}")))
}

fn report(format: ReportFormat) -> String {
    let mut output = Vec::new();
    uclaont::write_reports(
        &[Ok(model("r: A 0..1, A 2; s: B *, A 1").check(DEFAULT_TIMEOUT))],
        format,
        &mut output,
    )
    .unwrap();
    String::from_utf8(output).unwrap()
}

fn drawings(format: DiagramFormat) -> [String; 2] {
    let mut instance = Vec::new();
    model("r: A 1, B 2")
        .instance(&InstanceOptions::default())
        .unwrap()
        .write(format, &mut instance)
        .unwrap();
    [shown(&model("r: A 1, B 2"), format), String::from_utf8(instance).unwrap()]
}

#[test]
fn in_a_terminal() {
    for text in [report(ReportFormat::Text), report(ReportFormat::Concise)]
        .into_iter()
        .chain(drawings(DiagramFormat::Text))
    {
        assert!(
            text.contains("<script>")
                && !text.contains("\x1b[2J")
                && !text.contains('\u{202e}')
                && !text.contains("\n::error"),
            "{text}"
        );
    }
}

#[test]
fn in_html_and_svg() {
    for markup in [report(ReportFormat::Html)].into_iter().chain(drawings(DiagramFormat::Svg)) {
        assert!(
            markup.contains("&lt;script&gt;")
                && !markup.contains("<script")
                && !markup.contains('\x1b')
        );
    }
}

#[test]
fn in_plantuml() {
    for source in drawings(DiagramFormat::Plantuml) {
        assert!(
            source.contains("<U+003C>script")
                && !source.contains("!include")
                && !source.contains("%date")
                && !source.contains('\x1b'),
            "{source}"
        );
    }
}

#[test]
fn in_github_annotations() {
    let lines = report(ReportFormat::Github);
    assert_eq!(
        lines.lines().map(|line| line.split(' ').next().unwrap()).collect::<Vec<_>>(),
        ["::error", "uclaont:"]
    );
    assert!(lines.contains("%25date"));
}

#[test]
fn in_json_it_is_whole() {
    let report: serde_json::Value = serde_json::from_str(&rendered(
        model("r: A 0..1, A 2").check(DEFAULT_TIMEOUT),
        ReportFormat::Json,
    ))
    .unwrap();
    assert!(
        report["models"][0]["dead"][0]["name"].as_str().unwrap().starts_with("<script>\"\x1b[2J\n")
    );
}
