//! Folds templates into their wrapper metamodel, and says how large its models can be.

use std::fmt::Write;

use itertools::Itertools;

use super::plan::{Node, NodeKind, Plan};
use crate::check::DEFAULT_TIMEOUT;
use crate::finding::Severity;
use crate::model::{Model, Multiplicity, Upper};
use crate::read::ReadOptions;

pub const UNBOUNDED: u64 = u64::MAX;

/// The sizes of a template's instances, those of its subtemplates apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Span {
    pub least: u64,
    pub most: u64,
    /// The depth of its shallowest instance.
    pub depth: u64,
}

impl Plan {
    /// As PlantUML: a class for each template, and a composition for each nested node.
    pub fn wrapper(&self) -> String {
        let mut text = String::from("@startuml\n' uclaont: single classification\n");
        for template in &self.templates {
            let parent = template.ancestry.get(1).map(|&parent| &self.templates[parent]);
            let extends =
                parent.map_or(String::new(), |parent| format!(" extends {}", parent.name));
            _ = writeln!(
                text,
                "{}class {}{extends}",
                if template.is_abstract { "abstract " } else { "" },
                template.name
            );
        }
        // A subtemplate may override a node, so each concrete one has lines of its own, from a class of its own.
        for template in self.templates.iter().filter(|template| !template.is_abstract) {
            let has_kinds = template.kinds.len() > 1;
            let owner =
                if has_kinds { format!("Plain{}", template.name) } else { template.name.clone() };
            if has_kinds {
                _ = writeln!(text, "abstract class {}\nclass {owner} extends {0}", template.name);
            }
            for Node { name, kind, lower, upper } in &template.nodes {
                let (line, target) = match *kind {
                    NodeKind::Nested(target) => ("\"0..1\" *-->", target),
                    NodeKind::Pick { template, is_unique: true, .. } => ("\"0..1\" -->", template),
                    NodeKind::Pick { template, .. } => ("\"*\" -->", template),
                    _ => continue,
                };
                let bounds = Multiplicity::new(
                    (*lower).into(),
                    upper.map_or(Upper::Unlimited, |upper| Upper::Limited(upper.into())),
                );
                _ = writeln!(
                    text,
                    "{owner} {line} \"{name}\\n{bounds}\" {}",
                    self.templates[target].name
                );
            }
        }
        text + "@enduml\n"
    }

    /// Fails with a template that no finite model can hold, and the verifier's argument.
    pub fn verify(&self) -> Result<(), (usize, String)> {
        let wrapper = Model::from_reader(self.wrapper().as_bytes(), "", &ReadOptions::default());
        let report =
            wrapper.map_err(|error| (0, error.problem.to_string()))?.check(DEFAULT_TIMEOUT);
        let Some(finding) =
            report.findings.iter().find(|finding| finding.severity == Severity::Error)
        else {
            return Ok(());
        };
        let name = report.model.name(finding.elements[0]);
        let template = self
            .templates
            .iter()
            .position(|template| {
                template.name == name || name.strip_prefix("Plain") == Some(&template.name)
            })
            .unwrap_or(0);
        let argument = finding.sentences().join("\n");
        Err((template, format!("{} can never finish.\n{argument}", self.templates[template].name)))
    }

    /// The templates without a fault that can stand for one.
    pub fn sound_kinds(&self, template: usize) -> impl Iterator<Item = usize> + Clone {
        self.templates[template]
            .kinds
            .iter()
            .copied()
            .filter(|&kind| self.templates[kind].fault.is_none())
    }

    /// Over all that can stand for a template.
    pub fn span(&self, spans: &[Span], template: usize) -> Span {
        let widest = |all: Span, own: Span| Span {
            least: all.least.min(own.least),
            most: all.most.max(own.most),
            depth: all.depth.min(own.depth),
        };
        self.sound_kinds(template)
            .map(|kind| spans[kind])
            .fold(Span { least: UNBOUNDED, most: 0, depth: UNBOUNDED }, widest)
    }

    /// By template.
    pub fn spans(&self) -> Vec<Span> {
        let mut spans =
            vec![Span { least: UNBOUNDED, most: 0, depth: UNBOUNDED }; self.templates.len()];
        for round in 0.. {
            let span = |(template, known): (&super::plan::Template, &Span)| {
                let own = Span { least: template.cost, most: template.cost, depth: 1 };
                let span = template.nested().fold(own, |own, (place, nested)| {
                    let (Node { lower, upper, .. }, inner) =
                        (&template.nodes[place], self.span(&spans, nested));
                    Span {
                        least: own
                            .least
                            .saturating_add(inner.least.saturating_mul((*lower).into())),
                        most: own.most.saturating_add(
                            inner.most.saturating_mul(upper.map_or(UNBOUNDED, u64::from)),
                        ),
                        depth: own.depth.max(if *lower > 0 {
                            inner.depth.saturating_add(1)
                        } else {
                            0
                        }),
                    }
                });
                // What still grows after a round for each template is recursive.
                Span {
                    most: if round > self.templates.len() && span.most != known.most {
                        UNBOUNDED
                    } else {
                        span.most
                    },
                    ..span
                }
            };
            let next = self.templates.iter().zip(&spans).map(span).collect_vec();
            if next == std::mem::replace(&mut spans, next.clone()) {
                break;
            }
        }
        spans
    }
}
