//! What state machines do, and the faults of systems of them.

mod support;

use serde_json::Value;
use support::behaviour::{document, machine, pair};
use support::{fields, json, read, rendered};
use uclaont::{DEFAULT_TIMEOUT, ReportFormat, SearchOptions, SimulationOptions, TraceFormat};

fn alone(statements: &str) -> String {
    document(&machine("M", statements))
}

/// The states that are entered and left after the start, as in `-A +B`.
fn log(file: &str, events: &str) -> String {
    let (options, mut output) = (
        SimulationOptions {
            events: Some(events.split(' ').map(String::from).collect()),
            ..Default::default()
        },
        Vec::new(),
    );
    read(file).simulate(&options).unwrap().write(TraceFormat::Text, &mut output).unwrap();
    let text = String::from_utf8(output).unwrap();
    let changes = text.lines().skip_while(|line| !line.contains("2. ")).filter_map(|line| {
        let (word, state) = line.trim().split_once(' ')?;
        Some(format!(
            "{}{state}",
            match word {
                "enter" => '+',
                "exit" => '-',
                _ => return None,
            }
        ))
    });
    changes.collect::<Vec<_>>().join(" ")
}

fn findings(report: &Value) -> String {
    let all = report["findings"].as_array().unwrap().iter().map(|finding| {
        format!("{}[{}]", finding["severity"].as_str().unwrap(), finding["rule"].as_str().unwrap())
    });
    all.collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_finds(file: String, expected: &str) {
    assert_eq!(findings(&json(read(file))), expected);
}

#[test]
fn exits_go_inside_out_and_the_innermost_transition_wins() {
    let file = alone(
        "initial > S | S.a.initial > S.a.A | S.b.initial > S.b.B | S.a.A > S.a.C: x | S.b.B > S.b.D: x | S > T: x | T > S.b.D: y",
    );
    assert_eq!(log(&file, "x x y"), "-A +C -B +D -C -D -S +T -T +S +D +A");
}

#[test]
fn internal_local_and_external_transitions() {
    let file = alone(
        "initial > S | S.r.initial > S.r.A | S > S internal: i | S > S.r.A local: l | S > S.r.A: e",
    );
    assert_eq!(["i", "l", "e"].map(|event| log(&file, event)), ["", "-A +A", "-A -S +S +A"]);
}

#[test]
fn histories() {
    let file = alone(
        "initial > S | S.r.initial > S.r.A | S.r.A > S.r.B.r.D: in | S.r.B.r.initial > S.r.B.r.C | S > T: out | T > S.r.deepHistory: deep | T > S.r.shallowHistory: shallow",
    );
    assert!(
        log(&file, "in out deep").ends_with("+S +B +D")
            && log(&file, "in out shallow").ends_with("+S +B +C")
    );
}

#[test]
fn forks_joins_and_completion() {
    let file = alone(
        "initial > I | I > fork: go | fork > S.a.A | fork > S.b.B | S.a.A > join | S.b.B > S.b.C: on | S.b.C > join | join > T | T.r.initial > T.r.final | T > U | U > terminate: end",
    );
    assert_eq!(log(&file, "go on"), "-I +S +A +B -B +C -A -C -S +T +final -final -T +U");
}

#[test]
fn a_junction_reads_before_the_effect_and_a_choice_after() {
    let file = |kind: &str| {
        alone(&format!(
            "initial > A: / x = 0 | A > {kind}: go / x = x + 1 | {kind} > B: [x == 0] | {kind} > C"
        ))
    };
    assert_eq!([log(&file("junction"), "go"), log(&file("choice"), "go")], ["-A +B", "-A +C"]);
}

#[test]
fn a_submachine_is_entered_and_left_by_its_points() {
    let inner = machine("N", "initial > A | entryPoint > B | B > exitPoint: out").replacen(
        "name=",
        "xmi:id=\"N\" name=",
        1,
    );
    let points = r#"name="S" submachine="N"><connection xmi:type="uml:ConnectionPointReference" xmi:id="M.in" entry="N.entryPoint"/><connection xmi:type="uml:ConnectionPointReference" xmi:id="M.off" exit="N.exitPoint"/>"#;
    let outer = machine("M", "initial > T | T > S: go | S > U")
        .replace("name=\"S\">", points)
        .replace("target=\"M.S\"", "target=\"M.in\"")
        .replace("source=\"M.S\"", "source=\"M.off\"");
    assert_eq!(log(&document(&(outer + &inner)), "go out"), "-T +S +B -B -S +U");
}

const ASKS: &str = "initial > Idle | Idle > Waiting: go / p.ask().send(); | Waiting > Idle: answer";

#[test]
fn each_fault() {
    assert_finds(pair(ASKS, "initial > S | S > S: ask / send answer to p"), "");
    assert_finds(
        pair(ASKS, "initial > S | S > T: ask | T > S: ask / p->answer()"),
        "error[deadlock] warning[unvisited]",
    );
    assert_finds(
        pair(ASKS, "initial > S | S > S: ask / p->answer(); p->answer()"),
        "error[unhandled-event]",
    );
    assert_finds(pair("initial > S | S > S: go / p->ask()", "initial > S | S > S: ask"), "");
    assert_finds(
        pair(
            "initial > S: / p->ask() | S > S: answer / p->ask(); p->ask()",
            "initial > S | S > S: ask / p->answer()",
        ),
        "error[queue-overflow]",
    );
    assert_finds(
        pair(
            "initial > S: / p->ping() | S > S: pong / p->ping()",
            "initial > S | S > S: ping / p->pong()",
        ),
        "warning[livelock]",
    );
    assert_finds(alone("initial > A | A > B: go"), "warning[dead-end]");
    assert_finds(alone("initial > A | A > final: go"), "");
}

#[test]
fn a_deferred_event_is_kept() {
    let sender = "initial > final: / p->second(); p->first()";
    assert_finds(
        pair(sender, "initial > S | S > T: first | T > final: second | S defers second"),
        "",
    );
    assert!(
        findings(&json(read(pair(sender, "initial > S | S > T: first | T > final: second"))))
            .contains("error[unhandled-event]")
    );
}

#[test]
fn synchronous_calls() {
    let caller = "initial > S | S > S: go / p.ask().invoke();";
    assert_finds(pair(caller, "initial > S | S > S: ask / p.done().reply();"), "");
    assert_finds(pair(caller, "initial > S | S > S: ask / reply; reply"), "error[bad-reply]");
    assert_finds(pair(caller, "initial > S | S > S: ask"), "error[deadlock]");
}

#[test]
fn variables_decide_guards() {
    let counts = |most: u32| {
        pair(
            &format!(
                "initial > S | S > S: go [n < {most}] / n++; p->tick() | S > final: go [else]"
            ),
            "initial > S | S > T: tick | T > U: tick | U > final: stop",
        )
    };
    assert!(!findings(&json(read(counts(1)))).contains("unhandled"));
    assert!(findings(&json(read(counts(3)))).contains("error[unhandled-event]"));
}

#[test]
fn a_not_whose_reach_is_in_doubt_decides_nothing() {
    let has_error = |start: u32, guard: &str| {
        let machine = alone(&format!("initial > A: / x = {start} | A > final: go [{guard}]"));
        findings(&json(read(machine))).contains("error")
    };
    assert!(!has_error(2, "not x = 1") && !has_error(2, "not (x = 1)"));
    assert!(has_error(1, "not x = 1") && has_error(1, "not (x = 1)"));
}

#[test]
fn no_error_rests_on_a_guess() {
    for (server, doubt) in [
        ("S > S: ask [isReady()] / p->answer()", "condition"),
        ("S > S: ask / work(n); if (n > 5) p->answer();", "condition"),
        ("S > T: ask / while (x) { p->answer(); } | T > S: ask / p->answer()", "code"),
    ] {
        let report = json(read(pair(ASKS, &format!("initial > S | {server}"))));
        let has_doubt = |finding: &Value| {
            finding["severity"] == "warning"
                && finding["argument"][0]["text"].as_str().is_some_and(|text| text.contains(doubt))
        };
        assert!(!findings(&report).contains("error"), "{report}");
        assert!(report["findings"].as_array().unwrap().iter().any(has_doubt), "{report}");
        assert!(!report["not_checked"].as_array().unwrap().is_empty());
    }
    let hasty = json(read(pair(
        &format!("{ASKS} | Waiting > Idle: after 5 s"),
        "initial > S | S > S: ask / p->answer()",
    )));
    assert!(
        !findings(&hasty).contains("error") && hasty.to_string().contains("timer firing early")
    );
}

#[test]
fn static_rules() {
    assert_finds(alone("A > B: go | B > A: go"), "error[no-initial-state]");
    assert_finds(alone("initial > A | A > A: go | B > A: go"), "warning[no-way-in]");
    assert_finds(
        alone("initial > A | A > A: go | A > final: go [x > 1]"),
        "warning[competing-transitions]",
    );
    assert_finds(
        alone("initial > A | A > choice: go | choice > A: [x < 0] | choice > A: [x > 0]"),
        "warning[stuck-choice]",
    );
    assert_finds(alone("initial > A | A > B | B > A"), "note[machine-sketch]");
    let loose = pair(ASKS, "initial > S | S > S: ask / p->answer(); clock->tick()");
    assert_finds(loose, "warning[unconnected-port]");
}

#[test]
fn the_limit_on_states_is_undecided() {
    let report = read(pair(ASKS, "initial > S | S > S: ask / p->answer()"))
        .check_with(DEFAULT_TIMEOUT, SearchOptions { max_states: 1, ..Default::default() });
    assert!(report.has_undecided() && report.findings.is_empty());
}

#[test]
fn reduction_changes_nothing() {
    let mut faulty = 0;
    for seed in 0..300 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut random = || {
            let transitions = (0..6).map(|i| {
                format!(
                    " | S{} > S{}: {}{}",
                    i % 3,
                    rng.u8(..3),
                    ["a", "b", "go", "after 1"][rng.usize(..4)],
                    ["", "", " / p->a()", " / p->b()"][rng.usize(..4)]
                )
            });
            format!("initial > S0{}", transitions.collect::<String>())
        };
        let file = pair(&random(), &random());
        let [reduced, whole] = [false, true].map(|no_reduction| {
            let report = read(&file).check_with(
                DEFAULT_TIMEOUT,
                SearchOptions { no_reduction, queue_size: Some(2), ..Default::default() },
            );
            let report = &serde_json::from_str::<Value>(&rendered(report, ReportFormat::Json))
                .unwrap()["models"][0];
            let faults = report["findings"].as_array().unwrap().iter().filter(|finding| {
                finding["rule"] != "unhandled-event" && finding["rule"] != "livelock"
            });
            let lengths: std::collections::BTreeSet<_> = faults
                .map(|finding| {
                    (finding["rule"].to_string(), finding["trace"].as_array().map(Vec::len))
                })
                .collect();
            (report["systems"].clone(), lengths)
        });
        faulty += usize::from(fields(&whole.0, "verdict") == "faulty");
        assert_eq!(reduced, whole, "{file}");
    }
    assert!(faulty > 50);
}

#[test]
fn a_trace_is_a_sequence_diagram() {
    let file = pair(ASKS, "initial > S | S > T: ask | T > S: ask / p->answer()");
    let diagram = rendered(read(&file).check(DEFAULT_TIMEOUT), ReportFormat::Plantuml);
    assert!(
        diagram.contains(
            "[->> M0 : go\nhnote over M0 : Waiting\nM0 ->> M1 : ask\nhnote over M1 : T\n"
        ),
        "{diagram}"
    );
    assert!(
        rendered(read(&file).check(DEFAULT_TIMEOUT), ReportFormat::Html)
            .contains(">Waiting</text>")
    );
}

#[test]
fn what_skipped_code_may_do_is_no_ground_for_an_error() {
    let waits =
        |effect: &str| alone(&format!("initial > A: / n = 0; {effect} | A > final: go [n == 1]"));
    assert_finds(waits(""), "error[deadlock] warning[unvisited]");
    assert_finds(waits("n = 1; if (n == 1) { return; } n = 2;"), "");
    assert_finds(waits("printf(x, ++n);"), "");
    assert_finds(alone("initial > A: / n = 0 | A doActivity n = 1 | A > final: go [n == 1]"), "");
    let report =
        json(read(pair(&ASKS.replace(".send()", ""), "initial > S | S > S: ask / p->answer()")));
    assert!(!findings(&report).contains("error"));
    let cut = pair(ASKS, "initial > S | S > S: ask")
        .replace("partWithPort=\"b\"", "partWithPort=\"gone\"");
    assert_eq!(json(read(cut))["not_checked"][0]["kind"], "connector");
}

fn get_system_verdict(file: String) -> String {
    fields(&json(read(file))["systems"], "verdict")
}

#[test]
fn a_machine_that_still_moves_hides_no_deadlock() {
    let waits = "initial > Idle: / p->ask() | Idle > Done: answer | Done > Done: go";
    let report = json(read(pair(
        waits,
        "initial > S | S > S: ask | S > S: tick | T > S: tick / p->answer()",
    )));
    assert!(findings(&report).starts_with("error[deadlock]"), "{}", findings(&report));
}

#[test]
fn a_burst_overflows_only_a_stated_queue_size() {
    let burst = format!("initial > Idle | Idle > Idle: go / {}", "p->ask(); ".repeat(9));
    let file = pair(&burst, "initial > S | S > S: ask");
    assert_eq!(get_system_verdict(file.clone()), "ok");
    let options = SearchOptions { queue_size: Some(8), ..Default::default() };
    let report = read(file).check_with(DEFAULT_TIMEOUT, options);
    assert!(report.findings.iter().any(|finding| finding.rule.name == "queue-overflow"));
}

#[test]
fn a_possible_fault_or_send_leaves_the_system_undecided() {
    for server in [
        "S > S: ask [isReady()] / p->answer()",
        "S > S: ask / p->answer(); while (x) { p->answer(); }",
    ] {
        assert_eq!(get_system_verdict(pair(ASKS, &format!("initial > S | {server}"))), "undecided");
    }
    assert_eq!(
        get_system_verdict(pair(ASKS, "initial > S | S > S: ask / work(); p->answer()")),
        "ok"
    );
    let counts =
        "initial > S: / n = 0 | S > S: press / n = n + 1 | S > S: go [n == 5 * 5] / p->bad()";
    assert_ne!(get_system_verdict(pair(counts, "initial > S | S > S: tick")), "ok");
}

#[test]
fn a_completion_comes_before_a_queued_event() {
    let sender = "initial > S: / p->first(); p->second() | S > S: go";
    let receiver = "initial > A | A > B: first | B > C | C > D: second | D > D: tick";
    assert_eq!(get_system_verdict(pair(sender, receiver)), "ok");
}

#[test]
fn a_state_invariant_or_a_setter_leaves_the_system_undecided() {
    let invariant = r#"name="A" stateInvariant="i"><ownedRule xmi:id="i"><specification xmi:type="uml:OpaqueExpression" body="n = 2"/></ownedRule>"#;
    assert_eq!(
        get_system_verdict(alone("initial > A | A > final: go").replace(r#"name="A">"#, invariant)),
        "undecided"
    );
    let file = pair(
        "initial > A | A > B: go / setN(1); | B > final: [n == 1]",
        "initial > S | S > S: tick",
    );
    assert_eq!(get_system_verdict(file), "undecided");
}

#[test]
fn a_send_in_an_activity_or_a_log_line_leaves_the_system_undecided() {
    let effect = r#"name="ask" source="B.S" target="B.S"><effect xmi:type="uml:Activity"><node xmi:type="uml:SendSignalAction" signal="answer"/></effect></transition>"#;
    let in_activity = pair(ASKS, "initial > S | S > S: ask")
        .replace(r#"name="ask" source="B.S" target="B.S"/>"#, effect)
        .replace(
            "</uml:Model>",
            r#"<packagedElement xmi:type="uml:Signal" xmi:id="answer" name="answer"/></uml:Model>"#,
        );
    let in_log = pair(ASKS, "initial > S | S > S: ask / printf(p.answer().send());");
    assert_eq!([in_activity, in_log].map(get_system_verdict), ["undecided"; 2]);
}
