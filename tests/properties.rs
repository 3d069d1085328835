//! What must hold of every model, on seeded random ones.

mod support;

use std::collections::BTreeSet;

use serde_json::Value;
use support::random::statements;
use support::{check, fields, read, xmi};
use uclaont::{InstanceError, InstanceOptions};

const SEEDS: u64 = 600;

fn dead_in(lines: &[String]) -> BTreeSet<String> {
    fields(&check(&lines.join("\n"))["dead"], "id").split_whitespace().map(String::from).collect()
}

/// Sets one bound of an end such as `r2_1`.
fn edit(lines: &mut [String], end: &str, is_lower: bool, value: &str) {
    let (association, place) = end.split_once('_').unwrap();
    let line = lines.iter_mut().find(|line| line.contains(&format!("{association}:"))).unwrap();
    let mut words: Vec<String> = line.split(' ').map(String::from).collect();
    let bounds =
        words.iter_mut().filter(|word| word.contains("..")).nth(place.parse().unwrap()).unwrap();
    let (lower, upper) = bounds.split_once("..").unwrap();
    let comma = if upper.ends_with(',') { "," } else { "" };
    *bounds =
        if is_lower { format!("{value}..{upper}") } else { format!("{lower}..{value}{comma}") };
    *line = words.join(" ");
}

#[test]
fn the_models_are_varied() {
    let reports: Vec<Value> =
        (0..SEEDS).map(|seed| check(&statements(seed, true).join("\n"))).collect();
    let rules: BTreeSet<_> = reports
        .iter()
        .flat_map(|report| report["findings"].as_array().unwrap())
        .map(|finding| finding["rule"].as_str().unwrap())
        .collect();
    for rule in [
        "critical-cycle",
        "counting-conflict",
        "several-owners",
        "contradiction",
        "endless-ownership",
        "endless-dependency",
    ] {
        assert!(rules.contains(rule), "no model has a {rule}");
    }
    assert!(
        reports.iter().filter(|report| report["verdict"] == "satisfiable").count()
            > SEEDS as usize / 4
    );
}

#[test]
fn loosening_a_bound_never_kills() {
    for seed in 0..SEEDS {
        let mut lines = statements(seed, true);
        let before = dead_in(&lines);
        let is_lower = seed % 4 < 2;
        edit(&mut lines, &format!("r0_{}", seed % 2), is_lower, if is_lower { "0" } else { "*" });
        assert!(dead_in(&lines).is_subset(&before), "seed {seed}");
    }
}

#[test]
fn order_and_names_never_matter() {
    for seed in 0..SEEDS {
        let lines = statements(seed, true);
        let mut renamed: Vec<_> = lines.iter().map(|line| line.replace('C', "Ü")).collect();
        fastrand::Rng::with_seed(seed).shuffle(&mut renamed);
        assert_eq!(
            dead_in(&renamed).iter().map(|name| name.replace('Ü', "C")).collect::<BTreeSet<_>>(),
            dead_in(&lines),
            "seed {seed}"
        );
    }
}

/// An instance is handed out only after the independent checker has accepted it.
#[test]
fn a_class_has_an_instance_exactly_when_it_is_live() {
    for seed in 0..SEEDS {
        let lines = statements(seed, true);
        let (dead, text) = (dead_in(&lines), xmi(&lines.join("\n")));
        for class in ["C0", "C1", "C2"] {
            match read(&text).instance(&InstanceOptions {
                class: Some(class.into()),
                ..InstanceOptions::default()
            }) {
                Ok(diagram) => {
                    assert!(!dead.contains(class) && !diagram.is_too_large(), "seed {seed}")
                }
                Err(error) => assert!(
                    dead.contains(class) && matches!(error, InstanceError::Dead(_)),
                    "seed {seed}: {error}"
                ),
            }
        }
        assert!(
            !matches!(
                read(&text).instance(&InstanceOptions::default()),
                Err(InstanceError::Undecided(_))
            ),
            "seed {seed}"
        );
    }
}

#[test]
fn repairs_of_bounds_work_when_they_are_made_by_hand() {
    let mut made = 0;
    for seed in 0..SEEDS {
        let lines = statements(seed, true);
        for finding in check(&lines.join("\n"))["findings"].as_array().unwrap() {
            let repairs = finding["repairs"]
                .as_array()
                .unwrap()
                .iter()
                .map(|repair| repair["changes"].as_array().unwrap());
            for changes in
                repairs.filter(|changes| changes.iter().all(|change| change.get("value").is_some()))
            {
                let mut repaired = lines.clone();
                for change in changes {
                    edit(
                        &mut repaired,
                        change["id"].as_str().unwrap(),
                        change["kind"] == "lower",
                        change["value"].to_string().trim_matches('"'),
                    );
                }
                assert!(
                    !dead_in(&repaired).contains(finding["elements"][0]["id"].as_str().unwrap()),
                    "seed {seed}"
                );
                made += 1;
            }
        }
    }
    assert!(made > 100);
}
