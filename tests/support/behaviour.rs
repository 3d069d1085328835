//! Writes activities and state machines as XMI, from statements between semicolons.

use std::fmt::Write;

pub fn document(body: &str) -> String {
    format!(
        "<uml:Model xmlns:uml=\"http://www.eclipse.org/uml2/5.0.0/UML\" name=\"Model\">\n{body}</uml:Model>\n"
    )
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

/// `start > A > decision1 > [yes] B > final`. A name starts with its kind, or else is an action.
pub fn activity(paths: &str) -> String {
    let kinds = [
        ("start", "InitialNode"),
        ("final", "ActivityFinalNode"),
        ("drop", "FlowFinalNode"),
        ("decision", "DecisionNode"),
        ("merge", "MergeNode"),
        ("fork", "ForkNode"),
        ("join", "JoinNode"),
        ("accept", "AcceptEventAction"),
    ];
    let (mut body, mut known, mut flows) = (String::new(), std::collections::HashSet::new(), 0);
    for path in paths.split(';') {
        let mut previous = None;
        for step in path.split('>').map(str::trim).filter(|step| !step.is_empty()) {
            let (guard, name) =
                step.strip_prefix('[').and_then(|step| step.split_once("] ")).unwrap_or(("", step));
            if known.insert(name) {
                let kind = kinds
                    .iter()
                    .find(|kind| name.starts_with(kind.0))
                    .map_or("OpaqueAction", |kind| kind.1);
                writeln!(body, r#"<node xmi:type="uml:{kind}" xmi:id="{name}" name="{name}"/>"#)
                    .unwrap();
            }
            if let Some(source) = previous.replace(name) {
                flows += 1;
                writeln!(body, r#"<edge xmi:type="uml:ControlFlow" xmi:id="e{flows}" name="{guard}" source="{source}" target="{name}"/>"#).unwrap();
            }
        }
    }
    document(&format!(
        "<packagedElement xmi:type=\"uml:Activity\" name=\"Work\">\n{body}</packagedElement>\n"
    ))
}

/// `initial > A | A > B: go [x > 1] / x = 0 | B.r.initial > B.r.C | B defers go | B entry code`
///
/// `B.r.C` is the state C in the region r of B. A name starts with its kind, or else is a state.
pub fn machine(name: &str, statements: &str) -> String {
    let (mut vertices, mut extras, mut transitions) = (Vec::new(), Vec::new(), String::new());
    for statement in statements.split(" | ").map(str::trim) {
        let (head, label) = statement
            .split_once(':')
            .filter(|halves| halves.0.contains(" > "))
            .unwrap_or((statement, ""));
        if let Some((source, target)) = head.split_once(" > ") {
            let (target, kind) = target.split_once(' ').unwrap_or((target, "external"));
            vertices.extend([source, target]);
            writeln!(transitions, r#"<transition kind="{kind}" name="{}" source="{name}.{source}" target="{name}.{target}"/>"#, escaped(label.trim())).unwrap();
        } else if let [state, word, text] = statement.splitn(3, ' ').collect::<Vec<_>>()[..] {
            let tag = if word == "defers" { "deferrableTrigger" } else { word };
            extras.push((state, format!(r#"<{tag} name="{}"/>"#, escaped(text))));
        }
    }
    let regions = inside(name, "", &vertices, &extras);
    format!(
        "<ownedBehavior xmi:type=\"uml:StateMachine\" name=\"{name}\"><region>{regions}{transitions}</region></ownedBehavior>\n"
    )
}

fn inside(machine: &str, prefix: &str, paths: &[&str], extras: &[(&str, String)]) -> String {
    let names = |prefix: &str| {
        let mut names: Vec<_> =
            paths.iter().filter_map(|path| path.strip_prefix(prefix)?.split('.').next()).collect();
        names.sort_unstable();
        names.dedup();
        names
    };
    let vertex = |name: &str| {
        let path = format!("{prefix}{name}");
        let kind = match name.trim_end_matches(|c: char| c.is_ascii_digit()) {
            "final" => "FinalState\"".to_owned(),
            kind if kind.starts_with(char::is_lowercase) => {
                format!("Pseudostate\" kind=\"{kind}\"")
            }
            _ => "State\"".into(),
        };
        let regions: String = names(&format!("{path}."))
            .iter()
            .map(|region| {
                format!(
                    "<region>{}</region>",
                    inside(machine, &format!("{path}.{region}."), paths, extras)
                )
            })
            .collect();
        let own: String =
            extras.iter().filter(|extra| extra.0 == path).map(|extra| extra.1.as_str()).collect();
        format!(
            "<subvertex xmi:type=\"uml:{kind} xmi:id=\"{machine}.{path}\" name=\"{name}\">{own}{regions}</subvertex>\n"
        )
    };
    names(prefix).into_iter().map(vertex).collect()
}

/// Two machines, a and b, whose ports `p` are connected. Each has a timer `clock`.
pub fn pair(first: &str, second: &str) -> String {
    let class = |name: &str, statements| {
        let ports = format!(
            r#"<ownedPort xmi:id="{name}p" name="p"/><ownedPort name="clock"/><ownedAttribute name="n"><defaultValue xmi:type="uml:LiteralInteger"/></ownedAttribute>"#
        );
        format!(
            "<packagedElement xmi:type=\"uml:Class\" xmi:id=\"{name}\" name=\"{name}\">{ports}{}</packagedElement>\n",
            machine(name, statements)
        )
    };
    let top = r#"<packagedElement xmi:type="uml:Class" name="Top"><ownedAttribute xmi:id="a" name="a" type="A"/><ownedAttribute xmi:id="b" name="b" type="B"/>
        <ownedConnector><end partWithPort="a" role="Ap"/><end partWithPort="b" role="Bp"/></ownedConnector></packagedElement>"#;
    document(&(class("A", first) + &class("B", second) + top))
}
