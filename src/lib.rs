//! Decides whether a finite system can satisfy a UML class model and, if not, why and how to fix it.
//!
//! ```
//! use uclaont::{DEFAULT_TIMEOUT, Model, ReadOptions, Verdict};
//!
//! let model = Model::read("examples/conference.uml", &ReadOptions::default())?;
//! let report = model.check(DEFAULT_TIMEOUT);
//! assert_eq!(report.verdict, Verdict::Unsatisfiable);
//! assert_eq!(report.findings[0].rule.name, "critical-cycle");
//! # Ok::<(), uclaont::ReadError>(())
//! ```
//!
//! A model can also be built in code:
//!
//! ```
#![doc = include_str!("../examples/in_code.rs")]
//! ```
//!
//! From a [`Model`], [`check`](Model::check) gives a [`Report`] for [`write_reports`]. The other commands are
//! [`show`](Model::show), [`export`](Model::export), [`instance`](Model::instance),
//! [`scenarios`](Model::scenarios), [`simulate`](Model::simulate) and [`Templates::generate`].
//!
//! # The map
//!
//! ```text
//! file -> read -> model -> rules -> ontology -> reason -> explain -> findings -> report
//!                   |                   \-> Turtle                    ^
//!                   \-> lint, activity, machine ----------------------/
//! ```
//!
//! Modules depend one way, from right to left in that picture.
//!
//! | Module | Its one job | Must not know |
//! | --- | --- | --- |
//! | `expression` | OCL's syntax | everything else |
//! | `model` | UML as plain typed data | files' formats, verdicts |
//! | `read` | Bytes to model | the ontology, verdicts |
//! | `rules` | One pure mapping to axioms for each UML construct | files, solvers |
//! | `ontology` | Axioms with their causes, and their Turtle | XMI, solvers |
//! | `reason` | Live, dead and why; instances; the checker | the model, files, wording |
//! | `explain` | A fault as a finding, with verified repairs | output formats |
//! | `lint` | Well-formedness | solvers |
//! | `activity`, `machine` | The two checkers of behaviour | files, each other |
//! | `trace` | Runs of behaviours as plain data | their producers |
//! | `finding` | The finding type and the table of rules | its producers |
//! | `check`, `export`, `instance` | Each joins those for one job | output formats |
//! | `coverage` | What a verdict leaves out, and when that makes it undecided | output formats |
//! | `settings`, `baseline`, `masked` | Which findings a team wants to see | output formats |
//! | `report` | One renderer for each format, and the drawings | solvers' insides |
//! | `generate` | Templates, and the models made from them | reports |
//! | `bench` | The paper's tables | |
//!
//! This file is the whole public face. The command line uses nothing else.

mod activity;
mod baseline;
mod bench;
mod check;
mod coverage;
mod deadline;
mod english;
mod explain;
mod export;
mod expression;
mod finding;
mod generate;
mod graph;
mod instance;
mod lint;
mod lists;
mod machine;
mod masked;
mod model;
mod ontology;
mod oracle;
mod parallel;
mod paths;
mod read;
mod reason;
mod report;
#[path = "../rules/mod.rs"]
mod rules;
mod settings;
mod trace;

pub use activity::{Coverage, ScenarioOptions, Scenarios};
pub use baseline::{Baseline, report_shared_findings_once};
pub use bench::{Benchmark, Measurement};
pub use check::{DEFAULT_TIMEOUT, Report, Timings, Verdict};
pub use finding::{Finding, RULES, Rule, Severity};
pub use generate::{Generated, PlantedFault, Templates};
pub use instance::{InstanceError, InstanceOptions, ObjectDiagram};
pub use machine::{SearchOptions, Simulation, SimulationOptions};
pub use model::{Classification, Counts, Model, Position, XorSemantics};
pub use paths::{has_extension, resolve_parent};
pub use read::{
    AssociationRef, ClassRef, End, ModelBuilder, Problem, ReadError, ReadOptions, UnstatedBounds,
    find_companions, is_model_path,
};
pub use report::{
    DiagramFormat, Outcome, PLANTUML_HEADER, ReportFormat, ScenarioFormat, TraceFormat, printable,
    write_reports,
};
pub use rules::{TRANSFORMATIONS, Transformation};
pub use settings::{Settings, Suppression, report_unused_suppressions};
