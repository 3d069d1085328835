//! The paper's two tables, measured on this machine.

mod models;

use std::fmt;
use std::time::{Duration, Instant};

use petgraph::algo::bellman_ford;
use petgraph::graph::DiGraph;
use serde::Serialize;

use crate::check::{DEFAULT_TIMEOUT, Verdict};
use crate::model::{Hierarchy, Model};
use crate::read::{ReadError, ReadOptions};
use crate::reason::population_graph;
use crate::rules::{Scope, View, transform};
use models::Case;

/// Each figure is the median of this many runs.
const RUNS: usize = 9;

/// The paper's benchmark.
#[derive(Debug, Serialize)]
pub struct Benchmark {
    /// The paper's Table 1, and each programmed model again with a fault.
    pub associations: Vec<Measurement>,
    /// The paper's Table 2.
    pub xor: Vec<Measurement>,
}

/// One model of the benchmark. Times are in milliseconds.
#[derive(Debug, Serialize)]
pub struct Measurement {
    /// The model's name in the paper.
    pub name: String,
    /// Its size.
    pub counts: crate::model::Counts,
    /// The verdict that it was built to have.
    pub expected: Verdict,
    /// The verdict that it got.
    pub verdict: Verdict,
    /// Reading its XMI from memory.
    pub reading: f64,
    /// Applying the rules.
    pub transforming: f64,
    /// Deciding it, and checking the proof.
    pub reasoning: f64,
    /// The paper's baseline: Bellman-Ford on the unpruned graph. It cannot see an xor.
    pub bellman_ford: f64,
    /// The paper's own figure, from other hardware.
    pub published: Option<f64>,
}

impl Benchmark {
    /// Checks and times every model.
    pub fn run() -> Result<Self, String> {
        let table = |cases: Vec<Case>| {
            cases.iter().map(measure).collect::<Result<_, _>>().map_err(|error| error.to_string())
        };
        Ok(Self {
            associations: table(models::association_cases()?)?,
            xor: table(models::xor_cases()?)?,
        })
    }

    /// Whether every model got the verdict that it was built to have.
    pub fn is_right(&self) -> bool {
        self.associations.iter().chain(&self.xor).all(|row| row.verdict == row.expected)
    }
}

fn measure(case: &Case) -> Result<Measurement, ReadError> {
    let read = || Model::from_reader(&*case.xmi, &case.name, &ReadOptions::default());
    let mut runs = Vec::new();
    for _ in 0..RUNS {
        let start = Instant::now();
        let model = read()?;
        let (reading, baseline) = (start.elapsed(), baseline(&model));
        let timings = model.check(DEFAULT_TIMEOUT).timings;
        runs.push([reading, timings.transforming, timings.reasoning, baseline]);
    }
    let [reading, transforming, reasoning, bellman_ford] = [0, 1, 2, 3].map(|step| {
        runs.sort_by_key(|run| run[step]);
        runs[RUNS / 2][step].as_secs_f64() * 1000.0
    });
    let report = read()?.check(DEFAULT_TIMEOUT);
    let (name, expected, published) =
        (case.name.clone(), case.expected, case.published_seconds.map(|seconds| seconds * 1000.0));
    Ok(Measurement {
        name,
        counts: report.model.counts,
        expected,
        verdict: report.verdict,
        reading,
        transforming,
        reasoning,
        bellman_ford,
        published,
    })
}

/// The time of the search alone, from a source that leads to every class.
fn baseline(model: &Model) -> Duration {
    let ontology = transform(&View::new(&Hierarchy::new(model), &Scope::whole(model), &[]));
    let edges = population_graph(&ontology.axioms)
        .into_iter()
        .map(|(from, to, least, most)| (from, to, (most as f64 / least as f64).ln()));
    let mut graph = DiGraph::<(), f64>::from_edges(edges);
    let (classes, source) = (graph.node_indices(), graph.add_node(()));
    classes.for_each(|class| _ = graph.add_edge(source, class, 0.0));
    let start = Instant::now();
    std::hint::black_box(bellman_ford(&graph, source).is_err());
    start.elapsed()
}

impl fmt::Display for Benchmark {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (title, rows) in
            [("Table 1: associations", &self.associations), ("Table 2: xor constraints", &self.xor)]
        {
            writeln!(
                f,
                "{title:<34}Classes Assoc.  Xor  Verdict           Read Transform  Reason  Bellman-Ford   Paper*"
            )?;
            for row in rows {
                let verdict =
                    if row.verdict == row.expected { row.verdict.name() } else { "WRONG" };
                let published = row.published.map_or("-".into(), |time| format!("{time:.2}"));
                write!(
                    f,
                    "{:<34}{:>7}{:>7}{:>5}  {verdict:<14}",
                    row.name, row.counts.classes, row.counts.associations, row.counts.xor
                )?;
                writeln!(
                    f,
                    "{:>8.3}{:>10.3}{:>8.3}{:>14.3}{published:>9}",
                    row.reading, row.transforming, row.reasoning, row.bellman_ford
                )?;
            }
            writeln!(f)?;
        }
        writeln!(
            f,
            "Milliseconds, the median of {RUNS} runs. Bellman-Ford is the paper's baseline, and cannot see an xor."
        )?;
        writeln!(
            f,
            "The paper's models were never published: these are reconstructions of the stated sizes."
        )?;
        writeln!(f, "* As published, from other hardware (Java on a Core i7), so not comparable.")
    }
}
