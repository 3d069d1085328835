//! A diagram with a fault never passes because damage made a reader drop the fault.

mod support;

use support::json;
use uclaont::{Model, ReadOptions};

const SEED_COUNT: u64 = 1500;

/// `~` marks the lines that state the fault. Damage to those may leave a valid diagram without it.
const PLANTUML: &str = r#"@startuml
!define WIDE left to right direction
skinparam class {
  BackgroundColor White
}
/' Two kinds
   of party '/
package "Sales desk" {
  abstract class Party {
    name : String
    rename(to : String)
  }
  enum Kind {
    SMALL
  }
}
note as Remark
  Agreed in March
end note
class "Big order" as Order {
  total : int
}
!if 1 == 1
Party "1" -- "*" Order : places
!endif
legend
  Draft
endlegend
~Crate "1" -- "2" Box : holds
~Crate "1" -- "1" Box : labels
@enduml
"#;

const MERMAID: &str = r#"---
title: Orders
---
classDiagram
  %% Two kinds of party
  accDescr {
    Orders and crates
  }
  namespace Sales {
    class Party {
      +String name
      +rename(to)
    }
  }
  class Order["Big order"] {
    +int total
  }
  note for Order "Agreed in March"
  Party "1" -- "*" Order : places
~  Crate "1" -- "2" Box : holds
~  Crate "1" -- "1" Box : labels
"#;

const USE: &str = r#"model Orders
/* Two kinds
   of party */
enum Kind { small, large }
class Party
attributes
  name : String init: 'none'
operations
  rename(to : String) begin self.name := to end
end
~class Crate end
~class Box end
association Knows between
  Party[*] role friend
  Party[*] role admirer
end
~association Holds between Crate[1] role holder Box[2] role held end
~association Labels between Crate[1] role labeller Box[1] role labelled end
"#;

const STRAY_LINES: [&str; 9] =
    ["}", "{", "\"", "class Stray {", "note as Stray", "/'", "/*", "!if 0", "<<<<<<< HEAD"];

/// One deletion, truncation or stray line, outside the lines that state the fault.
fn damage(template: &str, seed: u64) -> (String, bool) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut lines: Vec<String> = template.lines().map(String::from).collect();
    let free_indices = (0..lines.len()).filter(|&index| !lines[index].starts_with('~'));
    let index = rng.choice(free_indices.collect::<Vec<_>>()).unwrap();
    let line = &mut lines[index];
    let delimiter = rng
        .choice(line.match_indices(['{', '}', '"', '\'']).map(|found| found.0).collect::<Vec<_>>());
    let offset = rng.usize(..line.len());
    let kind = rng.u8(..5);
    match kind {
        0 => drop(line.remove(delimiter.unwrap_or(offset))),
        1 => drop(line.remove(offset)),
        2 => line.clear(),
        3 => lines.insert(index, rng.choice(STRAY_LINES).unwrap().into()),
        _ => {
            line.truncate(offset);
            lines.truncate(index + 1);
        }
    }
    (lines.join("\n").replace('~', "") + "\n", kind == 4)
}

fn passes(text: &str, path: &str) -> bool {
    let model = Model::from_reader(text.as_bytes(), path, &ReadOptions::default());
    model.is_ok_and(|model| json(model)["verdict"] == "satisfiable")
}

/// `is_complete` says whether the tool accepts a truncated text.
#[track_caller]
fn assert_no_silent_pass(template: &str, path: &str, is_complete: impl Fn(&str) -> bool) {
    let intact = template.replace('~', "");
    let report =
        json(Model::from_reader(intact.as_bytes(), path, &ReadOptions::default()).unwrap());
    assert_eq!(
        (report["verdict"].as_str(), report["not_checked"].as_array().map(Vec::len)),
        (Some("unsatisfiable"), Some(0))
    );
    for seed in 0..SEED_COUNT {
        let (text, is_truncated) = damage(template, seed);
        assert!(
            !passes(&text, path) || (is_truncated && is_complete(&text)),
            "seed {seed}:\n{text}"
        );
    }
}

fn is_balanced(text: &str) -> bool {
    let count = |delimiter| text.matches(delimiter).count();
    [("{", "}"), ("[", "]"), ("(", ")"), ("/*", "*/")]
        .iter()
        .all(|&(open, close)| count(open) == count(close))
        && count("\"") % 2 == 0
}

#[test]
fn damaged_plantuml_never_passes() {
    assert_no_silent_pass(PLANTUML, "m.puml", |_| false);
}

#[test]
fn damaged_mermaid_never_passes() {
    let ends_statement = |text: &str| {
        is_balanced(text)
            && !["class", "note", "for", "namespace", "--", ":"]
                .iter()
                .any(|token| text.trim_end().ends_with(token))
    };
    assert_no_silent_pass(MERMAID, "m.mmd", ends_statement);
}

#[test]
fn damaged_use_never_passes() {
    let ends_declaration = |text: &str| {
        let rest = text.rsplit_once("\nend").map_or(text, |split| split.1);
        is_balanced(text)
            && (text.trim_end().ends_with("end")
                || !rest.contains("class") && !rest.contains("association"))
    };
    assert_no_silent_pass(USE, "m.use", ends_declaration);
}
