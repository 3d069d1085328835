//! Soundness, rules and scenarios of activities.

mod support;

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;
use support::behaviour::activity;
use support::{fields, folder, json, read, run};
use uclaont::{Coverage, DEFAULT_TIMEOUT, ScenarioFormat, ScenarioOptions};

const CHOICE: &str = "start > decision > [yes] A > merge > final; decision > [no] B > merge";

fn check(paths: &str) -> Value {
    json(read(activity(paths)))
}

#[track_caller]
fn assert_finds(paths: &str, verdict: &str, rules: &str) {
    let report = check(paths);
    assert_eq!(
        (&*fields(&report["activities"], "verdict"), &*fields(&report["findings"], "rule")),
        (verdict, rules)
    );
}

/// The actions of each scenario.
fn scenarios(paths: &str, options: ScenarioOptions) -> Vec<String> {
    let (model, mut output) = (read(activity(paths)), Vec::new());
    model
        .scenarios(&options, DEFAULT_TIMEOUT)
        .unwrap()
        .write(ScenarioFormat::Json, &mut output)
        .unwrap();
    let all: Value = serde_json::from_slice(&output).unwrap();
    let actions = |scenario: &Value| {
        scenario["steps"]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(|step| step["name"].as_str().filter(|name| name.len() == 1))
            .collect()
    };
    all["activities"][0]["scenarios"].as_array().unwrap().iter().map(actions).collect()
}

#[test]
fn a_fault_names_two_nodes_and_a_repair() {
    let report = check(&CHOICE.replace("merge", "join"));
    let finding = &report["findings"][0];
    assert_eq!(
        (&*fields(&finding["elements"], "name"), &finding["rule"]),
        ("decision join", &"stuck-join".into())
    );
    assert_eq!(finding["repairs"][0]["message"], "make the join \"join\" a merge");
    assert_eq!(report["activities"][0]["trace"].as_array().unwrap().len(), 3);
    let report = check(&CHOICE.replace("decision", "fork"));
    assert_eq!(fields(&report["findings"][0]["elements"], "name"), "fork merge");
    assert_eq!(report["findings"][0]["repairs"][0]["message"], "make the merge \"merge\" a join");
}

#[test]
fn loops_and_finals() {
    assert_finds(
        "start > decision > [a] final; decision > [b] merge > A > merge",
        "unsound",
        "endless-loop",
    );
    assert_finds("start > fork > final; fork > merge > A > merge", "sound", "");
    assert_finds(
        "start > merge > fork > decision > [again] merge; decision > [done] final; fork > drop",
        "unsound",
        "token-collision",
    );
    assert_finds("start > merge > A > merge", "unsound", "endless-activity unfinished-thread");
}

#[test]
fn shortcuts_are_forgiven_with_a_warning() {
    assert_finds(
        "start > A > decision > [again] A; decision > [done] final",
        "sound",
        "implicit-gateway",
    );
    assert_finds(
        "start > A > [yes] B > merge > final; A > [no] merge",
        "sound",
        "implicit-gateway",
    );
    assert_finds(
        "start > decision > [a] fork > join > final; decision > [b] fork > join",
        "sound",
        "implicit-gateway",
    );
    assert_finds("start > A > B > D > final; A > C > D", "sound", "");
    assert_finds("start > merge1 > [a] A > merge2 > final; merge1 > [b] merge2", "sound", "");
}

#[test]
fn no_error_rests_on_what_is_not_modelled() {
    let report = check("start > join > final; accept > join");
    assert_eq!(
        (&*fields(&report["activities"], "verdict"), &*fields(&report["not_checked"], "name")),
        ("undecided", "accept")
    );
}

#[test]
fn the_textbook_rules_are_off_until_they_are_selected() {
    let folder = folder(&[(
        "a.uml",
        &activity(
            "start > fork > A > final; fork > decision > [x] drop; decision > [y] a > final; decision > [y] B",
        ),
    )]);
    let rules = |options: &str| {
        fields(
            &serde_json::from_str::<Value>(
                &run(folder.path(), &format!("check a.uml --output-format json {options}")).stdout,
            )
            .unwrap()["models"][0]["findings"],
            "rule",
        )
    };
    assert_eq!(rules(""), "dead-end-action duplicate-guard");
    assert_eq!(
        rules("--select textbook"),
        "dead-end-action duplicate-guard initial-flow similar-actions unbalanced-joins unmerged-decision unpaired-fork"
    );
    assert_eq!(rules("--select unpaired-fork"), "unpaired-fork");
}

#[test]
fn pins_and_structured_nodes() {
    let file = support::behaviour::document(
        r#"<packagedElement xmi:type="uml:Activity" name="Outer">
        <node xmi:type="uml:InitialNode" xmi:id="i"/><node xmi:type="uml:DecisionNode" xmi:id="d"/><node xmi:type="uml:ActivityFinalNode" xmi:id="f"/>
        <node xmi:type="uml:StructuredActivityNode" xmi:id="s" name="Inner"><structuredNodeInput xmi:id="pin"/>
          <node xmi:type="uml:OpaqueAction" xmi:id="a"/><node xmi:type="uml:MergeNode" xmi:id="m"/><node xmi:type="uml:OpaqueAction" xmi:id="b"/>
          <edge xmi:type="uml:ControlFlow" source="a" target="m"/><edge xmi:type="uml:ControlFlow" source="a" target="m"/><edge xmi:type="uml:ControlFlow" source="m" target="b"/></node>
        <edge xmi:type="uml:ControlFlow" source="i" target="d"/><edge xmi:type="uml:ObjectFlow" source="d" target="pin"/>
        <edge xmi:type="uml:ObjectFlow" source="d" target="pin"/><edge xmi:type="uml:ControlFlow" source="s" target="f"/></packagedElement>"#,
    );
    let activities = &json(read(file))["activities"];
    assert_eq!(
        [&activities[0]["verdict"], &activities[1]["name"], &activities[1]["verdict"]],
        ["sound", "Inner", "unsound"]
    );
}

#[test]
fn large_structured_activities_reduce() {
    let fork: String = (0..2000)
        .map(|i| {
            format!("fork > decision{i} > [a] A{i} > merge{i} > join; decision{i} > [b] merge{i};")
        })
        .collect();
    let nest: String = (0..5000)
        .map(|i| {
            format!("merge{i} > merge{0}; decision{0} > [on] decision{i} > [back] merge{i};", i + 1)
        })
        .collect();
    for paths in [
        format!("start > fork; {fork} join > final"),
        format!("start > merge0; {nest} merge5000 > decision5000; decision0 > [out] final"),
    ] {
        let verdict = &check(&paths)["activities"][0];
        assert_eq!(
            (&verdict["verdict"], &verdict["well_structured"]),
            (&"sound".into(), &true.into())
        );
    }
}

/// Plays the whole token game.
fn is_sound(edges: &[(&str, &str)]) -> bool {
    let around = |node: &str, is_in| -> Vec<usize> {
        (0..edges.len())
            .filter(|&edge| node == if is_in { edges[edge].1 } else { edges[edge].0 })
            .collect()
    };
    let mut states = vec![BTreeSet::from_iter(around("start", false))];
    let (mut numbers, mut arrows) = (HashMap::from([(states[0].clone(), 0)]), Vec::new());
    for number in 0.. {
        let Some(state) = states.get(number).cloned() else { break };
        for &token in &state {
            let node = edges[token].1;
            let taken = if node.starts_with("join") { around(node, true) } else { vec![token] };
            let outs = around(node, false);
            let choices = if node.starts_with("decision") {
                outs.iter().map(|&out| vec![out]).collect()
            } else {
                vec![outs]
            };
            for given in
                choices.into_iter().filter(|_| taken.iter().all(|edge| state.contains(edge)))
            {
                let mut next: BTreeSet<_> = state
                    .iter()
                    .copied()
                    .filter(|edge| !taken.contains(edge) && node != "final")
                    .collect();
                if !given.into_iter().all(|edge| next.insert(edge)) {
                    return false;
                }
                let later = *numbers.entry(next.clone()).or_insert(states.len());
                states.extend((later == states.len()).then_some(next));
                arrows.push((number, later));
            }
        }
    }
    let mut ends: Vec<_> = states.iter().map(BTreeSet::is_empty).collect();
    while let Some(&(earlier, _)) = arrows.iter().find(|arrow| ends[arrow.1] && !ends[arrow.0]) {
        ends[earlier] = true;
    }
    ends.into_iter().all(|can| can)
}

#[test]
fn verdicts_agree_with_the_whole_token_game() {
    let mut sound = 0;
    for seed in 0..4000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let gates: Vec<_> = (0..rng.usize(2..8))
            .map(|i| format!("{}{i}", ["decision", "decision", "join"][rng.usize(..3)]))
            .collect();
        let mut edges = vec![("start", &*gates[0])];
        for (place, gate) in gates.iter().enumerate() {
            edges.push((gate, gates.get(place + 1).map_or("final", |next| next)));
            let other = gates
                .get(rng.usize(..gates.len() + 3))
                .map_or(["final", "drop"][rng.usize(..2)], |other| other);
            edges.extend(rng.bool().then_some((&**gate, other)));
        }
        let paths: String = edges.iter().map(|(from, to)| format!("{from} > {to};")).collect();
        sound += usize::from(is_sound(&edges));
        assert_eq!(
            check(&paths)["activities"][0]["verdict"],
            if is_sound(&edges) { "sound" } else { "unsound" },
            "{paths}"
        );
    }
    assert!((500..3500).contains(&sound), "{sound}");
}

#[test]
fn scenarios_cover_what_is_asked() {
    let twice = "start > decision1 > A > merge1 > decision2 > C > merge2 > final; decision1 > B > merge1; decision2 > D > merge2";
    let with = |cover| ScenarioOptions { cover, ..ScenarioOptions::default() };
    assert_eq!(scenarios(twice, with(Coverage::Edges)).len(), 2);
    assert_eq!(
        BTreeSet::from_iter(scenarios(twice, with(Coverage::Paths))),
        ["AC", "AD", "BC", "BD"].map(String::from).into()
    );
    let optional = "start > decision > A > merge > final; decision > merge";
    assert_eq!(
        (
            scenarios(optional, with(Coverage::Nodes)),
            scenarios(optional, with(Coverage::Edges)).len()
        ),
        (vec!["A".to_owned()], 2)
    );
    let looping = "start > merge > A > decision > final; decision > merge";
    assert_eq!(scenarios(looping, with(Coverage::Edges)), ["AA"]);
    assert_eq!(scenarios(looping, ScenarioOptions { loops: 2, ..with(Coverage::Paths) }).len(), 3);
}

#[test]
fn scenarios_meet_constraints_or_say_that_none_can() {
    let both = "start > fork > A > join > final; fork > B > join";
    let before = |first: &str, second: &str| ScenarioOptions {
        before: vec![(first.into(), second.into())],
        ..ScenarioOptions::default()
    };
    assert_eq!(
        [scenarios(both, before("A", "B")), scenarios(both, before("B", "A"))],
        [["AB"], ["BA"]]
    );
    assert_eq!(
        scenarios(
            CHOICE,
            ScenarioOptions { forbid: vec!["A".into()], ..ScenarioOptions::default() }
        ),
        ["B"]
    );
    assert_eq!(
        BTreeSet::from_iter(scenarios(
            both,
            ScenarioOptions { count: Some(20), ..ScenarioOptions::default() }
        ))
        .len(),
        2
    );
    let folder = folder(&[("a.uml", &activity(CHOICE))]);
    let impossible = run(folder.path(), "scenarios a.uml --require A --require B");
    assert!(
        impossible.status == 1
            && impossible.stdout.contains("No complete run meets the constraints")
    );
    assert!(run(folder.path(), "scenarios a.uml --require Z").stderr.contains("lacks `Z`"));
    assert!(
        run(folder.path(), "scenarios a.uml --require A --output-format gherkin")
            .stdout
            .contains("When it holds that decision: yes\n      And A\n      Then it ends")
    );
}

#[test]
fn a_guard_on_a_branch_of_a_fork_may_starve_its_join() {
    let file = activity("start > fork > [urgent] A > join > final; fork > B > join").replace(
        r#"name="urgent" source="fork" target="A"/>"#,
        r#"source="fork" target="A"><guard xmi:type="uml:OpaqueExpression" body="urgent"/></edge>"#,
    );
    assert_eq!(fields(&json(read(file))["findings"], "rule"), "stuck-join");
}

#[test]
fn no_scenario_takes_guards_that_contradict_each_other() {
    let twice = "start > decision1 > [x = 1] A > merge1 > decision2 > [x = 1] C > merge2 > final; \
        decision1 > [x != 1] B > merge1; decision2 > [x != 1] D > merge2";
    let options = ScenarioOptions { cover: Coverage::Paths, ..Default::default() };
    assert_eq!(
        BTreeSet::from_iter(scenarios(twice, options)),
        ["AC", "BD"].map(String::from).into()
    );
}

#[test]
fn a_join_specification_or_a_weight_leaves_the_activity_undecided() {
    let specified = activity(&CHOICE.replace("merge", "join")).replace(
        r#"name="join"/>"#,
        r#"name="join"><joinSpec xmi:type="uml:OpaqueExpression" body="yes or no"/></node>"#,
    );
    let weighted = activity("start > A > final").replace(
        r#"target="final"/>"#,
        r#"target="final"><weight xmi:type="uml:LiteralInteger" value="2"/></edge>"#,
    );
    for file in [specified, weighted] {
        let report = json(read(file));
        assert_eq!(
            (&*fields(&report["activities"], "verdict"), &*fields(&report["findings"], "rule")),
            ("undecided", "unchecked-behaviour")
        );
    }
}

#[test]
fn a_loop_may_write_to_a_data_store() {
    let file =
        activity("start > merge > A > decision > [done] final; decision > [again] merge; A > S")
            .replace(r#"OpaqueAction" xmi:id="S""#, r#"DataStoreNode" xmi:id="S""#);
    let report = json(read(file));
    assert_eq!(
        (&*fields(&report["activities"], "verdict"), &*fields(&report["findings"], "rule")),
        ("sound", "")
    );
}
