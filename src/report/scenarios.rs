//! Test scenarios as text, JSON, Gherkin and a page, each with a summary of its activity.

use std::io::{self, Write};

use itertools::Itertools;
use maud::html;
use serde_json::json;

use super::draw::activity_diagram;
use super::tokens::{flat, guard, steps};
use super::{printable, write_json};
use crate::activity::{Scenarios, Suite};
use crate::english::{counted, list};
use crate::model::Model;
use crate::model::activity::{Activity, NodeKind};
use crate::trace::Firing;

/// Later scenarios of a page have no drawing.
const MAX_DRAWN: usize = 50;

/// How to write scenarios.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum ScenarioFormat {
    /// For reading.
    #[default]
    Text,
    /// For programs.
    Json,
    /// For Cucumber and its like.
    Gherkin,
    /// One page, with each scenario drawn on its activity.
    Html,
}

enum Line {
    /// What is done, and by whom.
    Action(String),
    Condition(String),
    End(String),
}

impl Scenarios<'_> {
    /// Writes the scenarios.
    pub fn write(&self, format: ScenarioFormat, out: &mut dyn Write) -> io::Result<()> {
        match format {
            ScenarioFormat::Text => self.text(out),
            ScenarioFormat::Json => self.json(out),
            ScenarioFormat::Gherkin => self.gherkin(out),
            ScenarioFormat::Html => self.html(out),
        }
    }

    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        for suite in &self.suites {
            writeln!(out, "{}: {}\n", title(self.model, suite), summary(self.model, suite))?;
            for (run, number) in suite.scenarios.iter().zip(1..) {
                writeln!(out, "Scenario {number}")?;
                lines(self.model, suite.activity, run)
                    .try_for_each(|line| writeln!(out, "  {}", line.plain()))?;
                writeln!(out)?;
            }
        }
        Ok(())
    }

    fn gherkin(&self, out: &mut dyn Write) -> io::Result<()> {
        // A file has one feature, so each activity is a rule of it.
        writeln!(out, "Feature: {}", printable(&self.model.files[0].path.to_string_lossy()))?;
        for suite in &self.suites {
            let title = title(self.model, suite);
            writeln!(out, "\n  # {}\n  Rule: {title}", summary(self.model, suite))?;
            for (run, number) in suite.scenarios.iter().zip(1..) {
                writeln!(out, "\n    Scenario: {title} {number}\n      Given {title} has started")?;
                for (line, place) in lines(self.model, suite.activity, run).zip(0..) {
                    let keyword = if place == 0 { "When" } else { "And" };
                    match line {
                        Line::Action(action) => writeln!(out, "      {keyword} {action}"),
                        Line::Condition(condition) => {
                            writeln!(out, "      {keyword} it holds that {condition}")
                        }
                        Line::End(end) => writeln!(out, "      Then {end}"),
                    }?;
                }
            }
        }
        Ok(())
    }

    fn json(&self, out: &mut dyn Write) -> io::Result<()> {
        #[derive(serde::Serialize)]
        struct Scenario<'a> {
            steps: Vec<super::tokens::Step<'a>>,
        }
        #[derive(serde::Serialize)]
        struct Entry<'a> {
            #[serde(flatten)]
            about: serde_json::Value,
            scenarios: Vec<Scenario<'a>>,
        }
        let model = self.model;
        let entry = |suite: &Suite| Entry {
            about: json!({
                "id": model.id(suite.activity.element),
                "name": model.name(suite.activity.element),
                "summary": summary(model, suite),
                "uncovered": suite.uncovered.iter().map(|&element| model.id(element)).collect_vec(),
            }),
            scenarios: suite
                .scenarios
                .iter()
                .map(|run| Scenario { steps: steps(model, suite.activity, run) })
                .collect(),
        };
        write_json(
            &std::collections::BTreeMap::from([(
                "activities",
                self.suites.iter().map(entry).collect_vec(),
            )]),
            out,
        )
    }

    fn html(&self, out: &mut dyn Write) -> io::Result<()> {
        let model = self.model;
        let body = html! {
            @for suite in &self.suites {
                h2 { (title(model, suite)) }
                p { (summary(model, suite)) }
                @for (run, number) in suite.scenarios.iter().zip(1..) {
                    details open[number == 1] {
                        summary { "Scenario " (number) }
                        div.body {
                            div.story { ol { @for line in lines(model, suite.activity, run) { li { (line.plain()) } } } }
                            @if let Some(diagram) = (number <= MAX_DRAWN).then(|| activity_diagram::with_run(model, suite.activity, run, &[])).flatten() { figure { (diagram.markup()) } }
                        }
                    }
                }
            }
        };
        super::html::write_page("uclaont scenarios", body, out)
    }
}

impl Line {
    fn plain(self) -> String {
        match self {
            Self::Action(text) | Self::End(text) => text,
            Self::Condition(text) => format!("[{text}]"),
        }
    }
}

fn shown(text: &str) -> String {
    printable(&flat(text)).into()
}

fn title(model: &Model, suite: &Suite) -> String {
    shown(&model.name(suite.activity.element))
}

/// The actions and the choices of a run, and its end.
fn lines(model: &Model, activity: &Activity, run: &[Firing]) -> impl Iterator<Item = Line> {
    let node = |firing: &Firing| &activity.nodes[firing.node as usize];
    let told = run.iter().flat_map(move |firing| {
        let (node, name) = (node(firing), &model[model.label(node(firing).element).name]);
        let lane = node.partition.map_or(String::new(), |lane| format!("{}: ", model.name(lane)));
        let name = Some(name)
            .filter(|name| !name.is_empty())
            .or(Some(&model[node.calls]).filter(|name| !name.is_empty()));
        let action = node
            .kind
            .is_action()
            .then(|| Line::Action(shown(&(lane + name.unwrap_or(&model.name(node.element))))));
        let question = name
            .filter(|name| node.kind == NodeKind::Decision && !name.starts_with("Decision"))
            .map_or(String::new(), |name| format!("{name}: "));
        action.into_iter().chain(
            guard(model, activity, firing).map(|guard| Line::Condition(shown(&(question + guard)))),
        )
    });
    let last = run
        .last()
        .map(node)
        .filter(|node| node.kind == NodeKind::Final && !model.label(node.element).name.is_empty());
    told.chain([Line::End(last.map_or("it ends".into(), |node| {
        shown(&format!("it ends at {}", model.name(node.element)))
    }))])
}

fn summary(model: &Model, suite: &Suite) -> String {
    let activity = suite.activity;
    let kinds = activity
        .nodes
        .iter()
        .map(|node| node.kind.name())
        .sorted()
        .dedup_with_count()
        .map(|(count, kind)| counted(count, kind));
    let lanes =
        (!activity.partitions.is_empty()).then(|| counted(activity.partitions.len(), "partition"));
    let parts = kinds.chain([counted(activity.flows.len(), "flow")]).chain(lanes).join(", ");
    let soundness = match suite.is_sound {
        Some(true) if suite.is_structured => "Sound and well structured",
        Some(true) => "Sound, but not well structured",
        Some(false) => "Not sound, as `check` explains; only runs that end are listed",
        None => "Its soundness is undecided",
    };
    let found = match suite.scenarios.len() {
        0 => "No complete run meets the constraints".into(),
        count if suite.is_cut => {
            format!("The first {}; `--max-paths` allows more", counted(count, "path"))
        }
        count => counted(count, "scenario"),
    };
    let uncovered = (!suite.uncovered.is_empty()).then(|| {
        format!(
            " No such run reaches {}.",
            list(suite.uncovered.iter().map(|&element| model.the(element)), "or")
        )
    });
    shown(&format!("{parts}. {soundness}. {found}.{}", uncovered.unwrap_or_default()))
}
