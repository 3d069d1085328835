//! Templates, and the models that they make.

mod support;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use quick_xml::events::Event;
use support::{fields, folder, json, read, run};
use uclaont::{PlantedFault, Templates};

fn generate(name: &str, size: u64, seed: u64, faults: u32) -> (String, Vec<PlantedFault>) {
    let (model, mut xmi) = (
        Templates::open(Path::new(name)).unwrap().generate(size, seed, faults).unwrap(),
        Vec::new(),
    );
    model.write(&mut xmi).unwrap();
    (String::from_utf8(xmi).unwrap(), model.faults)
}

/// By id: each object's attributes, its `class` and `parent`, and its parts by their references.
struct Objects(HashMap<String, HashMap<String, String>>);

impl Objects {
    fn of(xmi: &str) -> Self {
        let (mut reader, mut objects, mut open) = (
            quick_xml::Reader::from_str(xmi),
            HashMap::<_, HashMap<_, String>>::new(),
            Vec::<String>::new(),
        );
        reader.config_mut().expand_empty_elements = true;
        loop {
            match reader.read_event().unwrap() {
                Event::Start(tag) => {
                    let mut features: HashMap<_, _> = tag
                        .attributes()
                        .flatten()
                        .map(|pair| (pair.key.into_inner().to_owned(), pair.value.to_string()))
                        .collect();
                    let (id, class) = (
                        features["xmi:id"].clone(),
                        features.get("xsi:type").or(features.get("xmi:type")),
                    );
                    features.insert(
                        "class".into(),
                        class.map_or("", |class| class.split(':').nth(1).unwrap()).into(),
                    );
                    if let Some(parent) = open.last() {
                        *objects
                            .get_mut(parent)
                            .unwrap()
                            .entry(tag.name().into_inner().to_owned())
                            .or_default() += &format!(" {id}");
                        features.insert("parent".into(), parent.clone());
                    }
                    open.push(id.clone());
                    objects.insert(id, features);
                }
                Event::End(_) => _ = open.pop(),
                Event::Eof => return Self(objects),
                _ => {}
            }
        }
    }

    fn all(&self, class: &str) -> Vec<&str> {
        self.0
            .iter()
            .filter(|object| object.1["class"] == class)
            .map(|object| object.0.as_str())
            .collect()
    }

    /// Follows features with dots between them.
    fn get<'a>(&'a self, id: &'a str, path: &str) -> Vec<&'a str> {
        path.split('.').fold(vec![id], |ids, feature| {
            ids.iter()
                .filter_map(|&id| self.0[id].get(feature))
                .flat_map(|ids| ids.split_whitespace())
                .collect()
        })
    }
}

#[test]
fn processes_are_sound_and_class_models_satisfiable() {
    for seed in 0..100 {
        let report = json(read(generate("structured-process", 100 + 5 * seed, seed, 0).0));
        assert_eq!(
            (&*fields(&report["activities"], "verdict"), &*fields(&report["findings"], "rule")),
            ("sound", ""),
            "seed {seed}"
        );
        let report = json(read(generate("class-model", 20 + seed, seed, 0).0));
        assert_eq!(report["verdict"], "satisfiable", "seed {seed}");
        assert!(report["counts"]["classes"].as_u64().unwrap().abs_diff(20 + seed) <= 1 + seed / 20);
    }
}

#[test]
fn check_finds_every_planted_fault() {
    for (name, size) in [("structured-process", 800), ("class-model", 60), ("statechart", 400)] {
        for seed in 0..30 {
            let (xmi, planted) = generate(name, size, seed, 1 + seed as u32 % 5);
            let report = json(read(xmi));
            let found: Vec<_> = report["findings"]
                .as_array()
                .unwrap()
                .iter()
                .flat_map(|finding| finding["elements"].as_array().unwrap())
                .map(|element| element["id"].as_str().unwrap())
                .collect();
            assert_eq!(planted.len(), 1 + seed as usize % 5);
            assert!(
                planted.iter().all(|fault| fault.elements.iter().any(|id| found.contains(&&**id))),
                "{name}, seed {seed}"
            );
        }
    }
}

#[test]
fn statecharts_meet_their_constraints() {
    for seed in 0..10 {
        let xmi = generate("statechart", 600, seed, 0).0;
        let chart = Objects::of(&xmi);
        assert!(chart.all("Region").iter().all(|region| {
            chart
                .get(region, "subvertex.class")
                .iter()
                .filter(|&&class| class == "Pseudostate")
                .count()
                == 1
        }));
        assert!(
            chart
                .all("Transition")
                .iter()
                .all(|id| chart.get(id, "source.parent") == chart.get(id, "target.parent"))
        );
        assert_eq!(
            chart
                .all("Trigger")
                .iter()
                .flat_map(|id| chart.get(id, "event.signal"))
                .collect::<HashSet<_>>()
                .len(),
            chart.all("Trigger").len()
        );
        let report = json(read(&xmi));
        assert_eq!(
            (&*fields(&report["systems"], "verdict"), &*fields(&report["findings"], "rule")),
            ("ok", "")
        );
    }
}

/// The name of a constraint for each breach of it.
fn railway_breaches(net: &Objects) -> Vec<&'static str> {
    let watchers = |switch: &str| {
        net.all("Sensor")
            .into_iter()
            .filter(|sensor| net.get(sensor, "monitors").contains(&switch))
            .collect::<Vec<_>>()
    };
    let leads_elsewhere = |route: &str| {
        let regions = net.get(route, "entry.parent.elements.connectsTo.parent");
        let others =
            regions.iter().filter(|region| !net.get(route, "entry.parent").contains(region));
        others.clone().count() != 1
            || others.flat_map(|region| net.get(region, "semaphores")).collect::<Vec<_>>()
                != net.get(route, "exit")
    };
    type IsBroken<'a> = &'a dyn Fn(&str) -> bool;
    let constraints: [(&str, &str, IsBroken); 6] = [
        ("ConnectedSegments", "Sensor", &|id| net.get(id, "monitors.length").len() > 5),
        ("PosLength", "Segment", &|id| net.get(id, "length")[0].parse::<i32>().unwrap() <= 0),
        ("RouteSensor", "Setting", &|id| {
            watchers(net.get(id, "target")[0])
                .iter()
                .any(|sensor| !net.get(id, "parent.requires").contains(sensor))
        }),
        ("SemaphoreNeighbor", "Route", &leads_elsewhere),
        ("SwitchSensor", "Switch", &|id| watchers(id).is_empty()),
        ("SwitchSet", "Setting", &|id| net.get(id, "position") != net.get(id, "target.position")),
    ];
    constraints
        .into_iter()
        .flat_map(|(name, class, breaks)| {
            net.all(class).into_iter().filter(move |id| breaks(id)).map(move |_| name)
        })
        .collect()
}

#[test]
fn railways_break_their_constraints_only_where_faults_are_planted() {
    for seed in 0..12 {
        let (xmi, planted) = generate("railway", 400, seed, seed as u32);
        let mut expected: Vec<_> = planted.iter().map(|planted| planted.fault.as_str()).collect();
        expected.sort_unstable();
        assert_eq!(railway_breaches(&Objects::of(&xmi)), expected);
        assert!(Objects::of(&xmi).0.len().abs_diff(400) <= 20);
    }
}

#[test]
fn policies_meet_their_constraints() {
    for seed in 0..10 {
        let policy = Objects::of(&generate("rbac", 500, seed, 0).0);
        let (roles, number) = (policy.all("Role"), |id: &str| id[1..].parse::<u32>().unwrap());
        assert!(roles.iter().all(|role| policy.get(role, "inherits").iter().all(|junior| number(
            junior
        ) < number(
            role
        )) && !policy.get(role, "permissions").is_empty()));
        assert!(policy.all("User").iter().all(|user| !policy.get(user, "roles").is_empty()));
        let administrators: Vec<_> =
            roles.iter().flat_map(|role| policy.get(role, "administrator")).collect();
        assert!(
            administrators.len() > 3
                && HashSet::<&&str>::from_iter(&administrators).len() == administrators.len()
        );
        assert!(policy.all("Session").iter().all(|session| {
            policy.get(session, "parent.roles").contains(&policy.get(session, "active")[0])
        }));
    }
}

/// A change of these bytes changes every user's models.
#[test]
fn a_seed_gives_the_same_bytes_everywhere() {
    support::assert_current("tests/fixtures/generated.xmi", &generate("rbac", 20, 7, 0).0);
    assert_ne!(generate("rbac", 100, 1, 0).0, generate("rbac", 100, 2, 0).0);
}

const METAMODEL: &str = "@startuml\nabstract class Item\nclass Box extends Item {\nname : String [1]\n}\nclass Toy extends Item {\nage : int\n}\nBox \"0..1 box\" *-- \"0..3 items\" Item\n@enduml";

fn refusal(templates: &str) -> String {
    let folder =
        folder(&[("m.puml", METAMODEL), ("t", &format!("metamodel \"m.puml\"\n{templates}"))]);
    let outcome = run(folder.path(), "generate t --size 10");
    assert_eq!((outcome.status, &*outcome.stdout), (2, ""));
    outcome.stderr
}

#[test]
fn errors_point_into_the_file() {
    for (templates, message) in [
        ("template A {\n a: }", "t:3:5: expected a name, but found `}`"),
        ("template A extends B {} template B extends A {}", "t:2:44: A extends itself"),
        ("template A { a: Toy a.box -> b }", "t:2:30: A has no node `b`"),
        ("template A { a: Toy b: B a.box -> b } template B {}", "`b` stands for a template"),
        (
            "template A { b: B } abstract template B { e: endpoint Toy } template C extends B {}",
            "C does not bind the endpoint `e`",
        ),
        (
            "template A { b: B c: C } template B { c: C } template C { b: outer B }",
            "C can occur outside any B",
        ),
        ("template A { a: Item }", "t:2:17: Item is abstract"),
        ("template A { a: Toy b: Toy a.box -> b }", "`box` leads to a Box, which a Toy is not"),
        ("template A { a: Toy { age = old } }", "that is not a value of int"),
        ("template A { a: Box }", "`a` needs a value for `name`"),
        ("template A { b: B } template B { t: Toy b: B[2] }", "B can never finish"),
        (
            "template A { b: B[0..3] } template B { t: Toy }",
            "the size 10 cannot be reached: the sizes of its models go from 0 to 3",
        ),
        (
            "template A { a: Box { name = x } b: B[*] } template B { a: outer A t: Toy in a.a.items }",
            "in which each Box has at most 3 Items",
        ),
    ] {
        assert!(refusal(templates).contains(message), "{}", refusal(templates));
    }
}

#[test]
fn a_users_metamodel_and_the_list_of_faults() {
    let templates = "metamodel \"m.puml\"\ntemplate Nest { box: Box { name = \"<{n}>\" } inner: Nest[0..1] toy: Toy { box = box } inner.box.box -> box }\ntemplate Odd extends Nest fault \"odd\" {}";
    let folder = folder(&[("m.puml", METAMODEL), ("t", templates)]);
    assert_eq!(run(folder.path(), "generate t --size 20000 --faults 2 -o out.xmi").status, 0);
    let boxes = Objects::of(&std::fs::read_to_string(folder.path().join("out.xmi")).unwrap());
    assert_eq!(
        (boxes.0.len(), boxes.get("_0", "name"), boxes.get("_0", "items").len()),
        (20000, vec!["&lt;0&gt;"], 2)
    );
    assert_eq!(
        std::fs::read_to_string(folder.path().join("out.xmi.faults.json"))
            .unwrap()
            .matches("\"odd\"")
            .count(),
        2
    );
}
