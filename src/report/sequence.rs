//! Runs of state machines as text, JSON and PlantUML.

use std::io::{self, Write};

use itertools::Itertools;
use serde_json::{Value, json};

use super::draw::sequence_diagram;
use super::plantuml::escaped;
use super::tokens::flat;
use super::{Outcome, printable, write_json};
use crate::machine::Simulation;
use crate::trace::{Sequence, Turn};

/// A longer run loses its middle in text.
const MAX_TOLD: usize = 40;

/// How to write a simulation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum TraceFormat {
    /// A log of the states that are entered and left.
    #[default]
    Text,
    /// For programs.
    Json,
    /// A sequence diagram, as source text for PlantUML.
    Plantuml,
    /// One page, with a sequence diagram of each run.
    Html,
}

impl Simulation {
    /// Writes the runs.
    pub fn write(&self, format: TraceFormat, out: &mut dyn Write) -> io::Result<()> {
        match format {
            TraceFormat::Text => self.log(out),
            TraceFormat::Json => {
                let systems = self.runs.iter().map(|run| {
                    let ignored = run.ignored.iter().map(|(after, event)| json!({"after": after, "event": event}));
                    json!({"name": run.system, "trace": steps(&run.sequence), "ignored": ignored.collect_vec(), "end": run.end})
                });
                write_json(&json!({"systems": systems.collect_vec()}), out)
            }
            TraceFormat::Plantuml => {
                self.runs.iter().try_for_each(|run| plantuml(&run.system, &run.sequence, out))
            }
            TraceFormat::Html => {
                let body = maud::html! { @for run in &self.runs { h2 { (printable(&run.system)) } figure { (sequence_diagram::markup(&run.sequence)) } p { "It stops because " (run.end) "." } } };
                super::html::write_page("uclaont simulation", body, out)
            }
        }
    }

    fn log(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut line = |indent: usize, text: String| {
            writeln!(out, "{:indent$}{}", "", printable(&flat(&text)))
        };
        for run in &self.runs {
            line(0, run.system.clone())?;
            let mut ignored = run.ignored.iter().peekable();
            for number in 0..=run.sequence.turns.len() {
                ignored
                    .peeking_take_while(|event| event.0 == number)
                    .try_for_each(|event| line(2, format!("nothing takes {}", event.1)))?;
                let Some(turn) = run.sequence.turns.get(number) else { break };
                let unhandled = if turn.is_unhandled { ", not handled" } else { "" };
                line(
                    2,
                    format!(
                        "{}. {}: {}{unhandled}",
                        number + 1,
                        run.sequence.lifelines[turn.lifeline].0,
                        turn.event
                    ),
                )?;
                turn.changes.iter().try_for_each(|(enters, state)| {
                    line(7, format!("{} {state}", if *enters { "enter" } else { "exit" }))
                })?;
                sends(&run.sequence, turn).try_for_each(|send| line(7, format!("send {send}")))?;
            }
            line(2, format!("It stops because {}.", run.end))?;
        }
        Ok(())
    }
}

fn sends(sequence: &Sequence, turn: &Turn) -> impl Iterator<Item = String> {
    turn.sends.iter().map(|(receiver, signal)| {
        format!(
            "{signal} to {}",
            receiver.map_or("the environment", |lifeline| &sequence.lifelines[lifeline].0)
        )
    })
}

/// One line for each step, in columns.
pub fn lines(sequence: &Sequence) -> Vec<String> {
    let cells = |(turn, number): (&Turn, usize)| {
        let event =
            format!("{}{}", turn.event, if turn.is_native { " (from outside)" } else { "" });
        let change = if turn.is_unhandled {
            format!("{}, not handled", turn.from)
        } else {
            format!("{} -> {}", turn.from, turn.to)
        };
        [
            format!("{number}."),
            sequence.lifelines[turn.lifeline].0.clone(),
            event,
            change,
            sends(sequence, turn).join(", "),
        ]
        .map(|cell| flat(&cell))
    };
    let skipped = MAX_TOLD / 2..sequence.turns.len().saturating_sub(MAX_TOLD / 2);
    let rows = sequence
        .turns
        .iter()
        .zip(1..)
        .filter(|(_, number)| !skipped.contains(&(number - 1)))
        .map(cells)
        .collect_vec();
    let [a, b, c, d] = [0, 1, 2, 3].map(|column| {
        rows.iter().map(|row| row[column].chars().count().min(60)).max().unwrap_or(0)
    });
    let line = |[number, name, event, change, sent]: &[String; 5]| {
        format!(
            "{number:>a$} {name:b$}  {event:c$}  {change:d$}  {}{sent}",
            if sent.is_empty() { "" } else { "sends " }
        )
        .trim_end()
        .to_owned()
    };
    let mut lines = rows.iter().map(line).collect_vec();
    if !skipped.is_empty() {
        lines.insert(skipped.start, format!("({} more; JSON lists them all)", skipped.len()));
    }
    lines
}

pub fn steps(sequence: &Sequence) -> Vec<Value> {
    let name = |lifeline: usize| &sequence.lifelines[lifeline].0;
    let step = |turn: &Turn| {
        let changes = turn
            .changes
            .iter()
            .map(|(enters, state)| json!({if *enters { "enter" } else { "exit" }: state}));
        let sends = turn
            .sends
            .iter()
            .map(|(receiver, signal)| json!({"signal": signal, "to": receiver.map(name)}));
        json!({
            "machine": name(turn.lifeline), "event": turn.event, "native": turn.is_native, "handled": !turn.is_unhandled,
            "from": turn.from, "to": turn.to, "changes": changes.collect_vec(), "sends": sends.collect_vec(),
        })
    };
    sequence.turns.iter().map(step).collect()
}

/// A diagram for each finding that has a run of state machines.
pub fn write_findings(outcomes: &[Outcome], out: &mut dyn Write) -> io::Result<()> {
    let findings = outcomes.iter().flatten().flat_map(|report| &report.findings);
    findings
        .filter_map(|finding| Some((finding, finding.sequence()?)))
        .try_for_each(|(finding, sequence)| plantuml(&finding.message, sequence, out))
}

fn plantuml(title: &str, sequence: &Sequence, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "@startuml\ntitle {}", escaped(title))?;
    for (number, (name, _)) in sequence.lifelines.iter().enumerate() {
        writeln!(out, "participant \"{}\" as M{number}", escaped(name))?;
    }
    for (number, (_, state)) in sequence.lifelines.iter().enumerate() {
        writeln!(
            out,
            "{}hnote over M{number} : {}",
            if number == 0 { "" } else { "/ " },
            escaped(state)
        )?;
    }
    for Turn { lifeline, event, is_native, is_unhandled, to, sends, .. } in &sequence.turns {
        if *is_native {
            writeln!(out, "[->> M{lifeline} : {}", escaped(event))?;
        }
        let state = if *is_unhandled { format!("{event} is not handled") } else { to.clone() };
        writeln!(out, "hnote over M{lifeline} : {}", escaped(&state))?;
        for (receiver, signal) in sends {
            writeln!(
                out,
                "M{lifeline} ->>{} : {}",
                receiver.map_or("]".into(), |receiver| format!(" M{receiver}")),
                escaped(signal)
            )?;
        }
    }
    writeln!(out, "@enduml")
}
