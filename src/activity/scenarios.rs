//! Test scenarios: sets of complete runs that cover an activity.

use std::time::Duration;

use itertools::Itertools;

use super::guards::GuardMemory;
use super::net::Net;
use super::runs::{MAX_REQUIRED, Run, Runs, Wishes};
use super::{Checker, firings};
use crate::deadline::{Deadline, Timeout};
use crate::model::activity::Activity;
use crate::model::{Element, Model};
use crate::oracle::Oracle;
use crate::trace::Firing;

/// How often a random run is tried before a shortest one takes its place.
const RANDOM_TRIES: usize = 1000;

/// What the scenarios of an activity cover together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Coverage {
    /// Every flow.
    #[default]
    Edges,
    /// Every node.
    Nodes,
    /// Every sequence of choices, with loops bounded.
    Paths,
}

/// Which scenarios to find. Nodes are given by name or id.
#[derive(Clone, Debug, clap::Args)]
pub struct ScenarioOptions {
    /// Only this activity
    #[arg(long, value_name = "NAME")]
    pub activity: Option<String>,
    /// What the scenarios cover together
    #[arg(long, default_value = "edges", value_name = "WHAT")]
    pub cover: Coverage,
    /// How often a path may go back round a loop
    #[arg(long, default_value_t = 1, value_name = "N")]
    pub loops: u32,
    /// The most paths to list
    #[arg(long, default_value_t = 1000, value_name = "N")]
    pub max_paths: usize,
    /// Make this many random interleavings instead
    #[arg(long, value_name = "N", conflicts_with = "cover")]
    pub count: Option<usize>,
    /// What the random ones start from
    #[arg(long, default_value_t = 0, value_name = "N")]
    pub seed: u64,
    /// Every scenario passes this node
    #[arg(long, value_name = "NODE")]
    pub require: Vec<String>,
    /// No scenario passes this node
    #[arg(long, value_name = "NODE")]
    pub forbid: Vec<String>,
    /// Every scenario passes both nodes, and A first
    #[arg(long, value_parser = pair, value_name = "A,B")]
    pub before: Vec<(String, String)>,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (first, second) = text.split_once(',').ok_or("it must have the form A,B")?;
    Ok((first.trim().into(), second.trim().into()))
}

impl Default for ScenarioOptions {
    fn default() -> Self {
        Self {
            activity: None,
            cover: Coverage::Edges,
            loops: 1,
            max_paths: 1000,
            count: None,
            seed: 0,
            require: Vec::new(),
            forbid: Vec::new(),
            before: Vec::new(),
        }
    }
}

/// The scenarios of a model's activities.
pub struct Scenarios<'a> {
    pub(crate) model: &'a Model,
    pub(crate) suites: Vec<Suite<'a>>,
}

pub struct Suite<'a> {
    pub activity: &'a Activity,
    pub scenarios: Vec<Vec<Firing>>,
    /// What no complete run that meets the constraints reaches.
    pub uncovered: Vec<Element>,
    pub is_sound: Option<bool>,
    pub is_structured: bool,
    /// There are more paths than were asked for.
    pub is_cut: bool,
}

impl Scenarios<'_> {
    /// Whether some activity is unsound, or has no run that meets the constraints.
    pub fn has_fault(&self) -> bool {
        self.suites.iter().any(|suite| suite.is_sound == Some(false) || suite.scenarios.is_empty())
    }
}

impl Model {
    /// Finds complete runs of the activities that have every node which the options name.
    pub fn scenarios(
        &self,
        options: &ScenarioOptions,
        timeout: Duration,
    ) -> Result<Scenarios<'_>, String> {
        let deadline = Deadline::after(timeout);
        let is_chosen = |activity: &&Activity| {
            options.activity.as_ref().is_none_or(|name| self.is_called(activity.element, name))
        };
        let mut refusal =
            options.activity.as_ref().map_or("the model has no activity".into(), |name| {
                format!("the model has no activity `{name}`")
            });
        let mut suites = Vec::new();
        for activity in self.activities.iter().filter(is_chosen) {
            match self.wishes(activity, options) {
                Ok(wishes) => suites.push(
                    self.suite(activity, &wishes, options, deadline).map_err(|Timeout| {
                        format!(
                            "{} has too many states, or the time ran out",
                            self.the(activity.element)
                        )
                    })?,
                ),
                Err(reason) => refusal = reason,
            }
        }
        if suites.is_empty() { Err(refusal) } else { Ok(Scenarios { model: self, suites }) }
    }

    fn wishes(&self, activity: &Activity, options: &ScenarioOptions) -> Result<Wishes, String> {
        let count = activity.nodes.len() + 1;
        let mut wishes = Wishes {
            fulfils: vec![0; count],
            awaits: vec![0; count],
            is_forbidden: vec![false; count],
            all: 0,
            guards: GuardMemory::default(),
        };
        let called = |name: &String| {
            let nodes = activity
                .nodes
                .iter()
                .positions(|node| self.is_called(node.element, name))
                .collect_vec();
            if nodes.is_empty() {
                Err(format!(
                    "no activity has all the nodes that are named: {} lacks `{name}`",
                    self.the(activity.element)
                ))
            } else {
                Ok(nodes)
            }
        };
        let required = options
            .require
            .iter()
            .chain(options.before.iter().flat_map(|pair| [&pair.0, &pair.1]))
            .unique()
            .collect_vec();
        if required.len() > MAX_REQUIRED {
            return Err(format!("at most {MAX_REQUIRED} nodes can be required"));
        }
        wishes.guards =
            GuardMemory::new(self, activity, (required.len()..MAX_REQUIRED).map(|bit| 1 << bit));
        for (place, name) in required.into_iter().enumerate() {
            wishes.all |= 1 << place;
            called(name)?.into_iter().for_each(|node| wishes.fulfils[node] |= 1 << place);
            for (_, later) in options.before.iter().filter(|pair| pair.0 == *name) {
                called(later)?.into_iter().for_each(|node| wishes.awaits[node] |= 1 << place);
            }
        }
        for name in &options.forbid {
            called(name)?.into_iter().for_each(|node| wishes.is_forbidden[node] = true);
        }
        Ok(wishes)
    }

    fn suite<'a>(
        &self,
        activity: &'a Activity,
        wishes: &Wishes,
        options: &ScenarioOptions,
        deadline: Deadline,
    ) -> Result<Suite<'a>, Timeout> {
        let checker = Checker::new(self, activity, deadline);
        let judged = checker.judge();
        let net = Net::new(checker.graph(judged.reading));
        let mut suite = Suite {
            activity,
            scenarios: Vec::new(),
            uncovered: Vec::new(),
            is_sound: judged.is_sound.ok(),
            is_structured: judged.is_structured,
            is_cut: false,
        };
        let runs = Runs::new(&net, wishes);
        let Some(shortest) = runs.any(None, deadline)? else { return Ok(suite) };
        let (mut found, to_end) = (Vec::new(), runs.distances_to_an_end());
        match (options.count, options.cover) {
            (Some(count), _) => {
                let mut rng = fastrand::Rng::with_seed(options.seed);
                for _ in 0..count {
                    deadline.spend(0)?;
                    found.push(
                        (0..RANDOM_TRIES)
                            .find_map(|_| runs.random(&mut rng, &to_end))
                            .unwrap_or_else(|| shortest.clone()),
                    );
                }
            }
            (None, Coverage::Paths) => {
                let mut oracle = Oracle::default();
                while found.len() <= options.max_paths {
                    deadline.spend(0)?;
                    found.extend(runs.path(&mut oracle, options.loops));
                    if !oracle.advance() {
                        break;
                    }
                }
                suite.is_cut = found.len() > options.max_paths;
                found.truncate(options.max_paths);
            }
            (None, coverage) => {
                let missed;
                (found, missed) = cover(&runs, coverage == Coverage::Nodes, &to_end, deadline)?;
                let element = |edge: usize| {
                    let flow = &activity.flows[net.edges[edge].flow as usize];
                    if coverage == Coverage::Nodes {
                        activity.nodes[flow.target as usize].element
                    } else {
                        flow.element
                    }
                };
                suite.uncovered = missed.into_iter().map(element).unique().collect();
            }
        }
        found.extend((found.is_empty() && options.count.is_none()).then_some(shortest));
        suite.scenarios = found.iter().map(|run| firings(activity, &net, run)).collect();
        Ok(suite)
    }
}

/// Few runs that reach every edge, or every edge's target. Also returns the edges that none does.
fn cover(
    runs: &Runs,
    by_node: bool,
    to_end: &[u32],
    deadline: Deadline,
) -> Result<(Vec<Run>, Vec<usize>), Timeout> {
    let net = runs.net;
    let covered = |run: &Run| match by_node {
        true => run
            .iter()
            .map(|step| step.gate as usize)
            .unique()
            .flat_map(|gate| &net.incoming[gate])
            .map(|&edge| edge as usize)
            .collect_vec(),
        false => run
            .iter()
            .flat_map(|step| net.given(step))
            .map(|&edge| edge as usize)
            .unique()
            .collect(),
    };
    let (mut found, mut missed, mut is_wanted) =
        (Vec::new(), Vec::new(), vec![true; net.edges.len()]);
    for edge in 0..net.edges.len() {
        while is_wanted[edge] {
            deadline.spend(0)?;
            let greedy = runs
                .greedy(&is_wanted, to_end)
                .filter(|run| covered(run).iter().any(|&edge| is_wanted[edge]));
            match greedy.map_or_else(
                || runs.any(Some((edge as u32, by_node)), deadline),
                |run| Ok(Some(run)),
            )? {
                Some(run) => {
                    covered(&run).into_iter().for_each(|edge| is_wanted[edge] = false);
                    found.push(run);
                }
                None => {
                    is_wanted[edge] = false;
                    missed.push(edge);
                }
            }
        }
    }
    let mut uses = found.iter().flat_map(covered).counts();
    found.retain(|run| {
        let edges = covered(run);
        let is_spare = edges.iter().all(|edge| uses[edge] > 1);
        edges
            .iter()
            .filter(|_| is_spare)
            .for_each(|edge| _ = uses.entry(*edge).and_modify(|count| *count -= 1));
        !is_spare
    });
    Ok((found, missed))
}
