//! Activities and state machines, as lists of their edges.

use std::io::{self, Write};

use itertools::Itertools;

use crate::model::machine::Code;
use crate::model::{Element, Model};
use crate::report::printable;
use crate::report::tokens::flat;

pub fn write(model: &Model, out: &mut dyn Write) -> io::Result<()> {
    let mut line =
        |indent: &str, text: String| writeln!(out, "{indent}{}", printable(&flat(&text)));
    let described = |element: Element| model.the(element)["the ".len()..].to_owned();
    for activity in &model.activities {
        line("", described(activity.element))?;
        for flow in &activity.flows {
            let [source, target] = [flow.source, flow.target]
                .map(|node| described(activity.nodes[node as usize].element));
            let guard = if flow.guard.is_empty() {
                String::new()
            } else {
                format!("[{}]", &model[flow.guard])
            };
            line("  ", format!("{source} -> {target} {guard}"))?;
        }
    }
    for machine in &model.machines {
        line("", described(machine.element))?;
        for transition in &machine.transitions {
            let [source, target] = [transition.source, transition.target]
                .map(|vertex| described(machine.vertices[vertex].element));
            let events = transition.triggers.iter().map(|trigger| &trigger.name).join(", ");
            let framed = |code: &Option<Code>, before: &str, after: &str| {
                code.as_ref().map_or(String::new(), |code| format!("{before}{}{after}", code.text))
            };
            line(
                "  ",
                format!(
                    "{source} -> {target} {events} {} {}",
                    framed(&transition.guard, "[", "]"),
                    framed(&transition.effect, "/ ", "")
                ),
            )?;
        }
    }
    Ok(())
}
