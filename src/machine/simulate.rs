//! Runs a system once, by chance or by a list of events.

use std::time::Duration;

use itertools::Itertools;

use super::local::{Stimulus, TooLong};
use super::space::{Mishap, Space};
use super::story::Teller;
use super::table::Table;
use super::{compile, queues, system};
use crate::deadline::Deadline;
use crate::model::{Hierarchy, Model};
use crate::trace::Sequence;

/// How to run the state machines.
#[derive(Clone, Debug, clap::Args)]
pub struct SimulationOptions {
    /// Only this system or machine
    #[arg(long, value_name = "NAME")]
    pub system: Option<String>,
    /// What the random choices start from
    #[arg(long, default_value_t = 0, value_name = "N")]
    pub seed: u64,
    /// The most steps to take, or with --events the most after each event
    #[arg(long, default_value_t = 100, value_name = "N")]
    pub steps: usize,
    /// Offer these events in turn; each may start with its part, as in `door:open`
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    pub events: Option<Vec<String>>,
    /// How many events a machine's queue holds [default: as many as a burst needs]
    #[arg(long, value_name = "N")]
    pub queue_size: Option<usize>,
}

impl Default for SimulationOptions {
    fn default() -> Self {
        Self { system: None, seed: 0, steps: 100, events: None, queue_size: None }
    }
}

/// One run of each of a model's systems.
pub struct Simulation {
    pub(crate) runs: Vec<Run>,
}

pub struct Run {
    pub system: String,
    pub sequence: Sequence,
    /// The events that nothing could take, each with the number of steps before it.
    pub ignored: Vec<(usize, String)>,
    pub end: &'static str,
}

struct Simulator<'a, 'b> {
    teller: Teller<'a, 'b>,
    rng: fastrand::Rng,
    state: Vec<u32>,
    made: Vec<u32>,
    deadline: Deadline<'b>,
}

const TIMED_OUT: &str = "the time ran out";

impl Simulation {
    /// Whether a run stopped at the timeout.
    pub fn is_timed_out(&self) -> bool {
        self.runs.iter().any(|run| run.end == TIMED_OUT)
    }
}

impl Model {
    /// Runs each system, or each that knows all the given events.
    pub fn simulate(&self, options: &SimulationOptions) -> Result<Simulation, String> {
        self.simulate_within(options, Duration::MAX)
    }

    /// As [`Self::simulate`], and stops the runs so that their logs are ready after about `timeout`.
    pub fn simulate_within(
        &self,
        options: &SimulationOptions,
        timeout: Duration,
    ) -> Result<Simulation, String> {
        // Describing a step takes several times as long as taking it.
        let deadline = Deadline::after(timeout / 10);
        let hierarchy = Hierarchy::new(self);
        let (tables, signals) = compile(&hierarchy);
        let mut refusal = options
            .system
            .as_ref()
            .map_or("the model has no state machine that can start".into(), |name| {
                format!("the model has no system `{name}`")
            });
        let mut runs = Vec::new();
        for system in system::systems(&hierarchy, &tables, &signals) {
            let is_chosen =
                options.system.as_ref().is_none_or(|name| self.is_called(system.element, name));
            if !is_chosen || !system.members.iter().map(|member| member.table).all(Table::can_start)
            {
                continue;
            }
            let (space, state) =
                (&mut Space::new(&system, &signals, 0), vec![0; system.members.len()]);
            space.queue_size = options.queue_size.unwrap_or_else(|| queues::get_burst_limit(space));
            space.offers_deferred = options.events.is_some();
            let mut simulator = Simulator {
                teller: Teller { model: self, space },
                rng: fastrand::Rng::with_seed(options.seed),
                state: state.clone(),
                made: Vec::new(),
                deadline,
            };
            if let Some(unknown) =
                options.events.iter().flatten().find(|event| !simulator.knows(event))
            {
                refusal = format!(
                    "{} takes no event `{unknown}` from its environment",
                    self.name(system.element)
                );
                continue;
            }
            let mut ignored = Vec::new();
            let end =
                simulator.run(options, &mut ignored).err().unwrap_or("the events are used up");
            let sequence = simulator.teller.sequence(state, &simulator.made).0;
            runs.push(Run { system: self.name(system.element).into(), sequence, ignored, end });
        }
        if runs.is_empty() { Err(refusal) } else { Ok(Simulation { runs }) }
    }
}

/// Whether a user's word means an event: `open`, `port.open` or `door:open`.
fn means(word: &str, member: &str, event: &str) -> bool {
    let word = word
        .trim()
        .strip_prefix(member)
        .and_then(|rest| rest.strip_prefix(':'))
        .unwrap_or(word.trim());
    event == word || event.strip_suffix(word).is_some_and(|port| port.ends_with('.'))
}

impl Simulator<'_, '_> {
    fn knows(&self, word: &str) -> bool {
        self.teller.space.system.members.iter().enumerate().any(|(number, member)| {
            let events =
                member.natives.iter().map(|native| self.teller.message(number, native.message));
            events.chain(["done".into()]).any(|event| means(word, &member.name, &event))
        })
    }

    /// Fails with why it stopped.
    fn run(
        &mut self,
        options: &SimulationOptions,
        ignored: &mut Vec<(usize, String)>,
    ) -> Result<(), &'static str> {
        let Some(events) = &options.events else {
            for _ in 0..options.steps {
                self.step(|_, _| true)?.then_some(()).ok_or("no step is possible")?;
            }
            return Err("the steps are used up");
        };
        self.settle(options.steps)?;
        for word in events {
            let is_meant = |teller: &Teller, step: u32| {
                let made = &teller.space.moves[step as usize];
                !made.is_own
                    && means(
                        word,
                        &teller.space.system.members[made.member as usize].name,
                        &teller.event(step),
                    )
            };
            if !self.step(is_meant)? {
                ignored.push((self.made.len(), word.clone()));
            }
            self.settle(options.steps)?;
        }
        Ok(())
    }

    /// Lets the system take its own steps. A state whose regions have all ended completes too.
    fn settle(&mut self, most: usize) -> Result<(), &'static str> {
        let is_due = |teller: &Teller, step: u32| {
            let made = &teller.space.moves[step as usize];
            let has_regions = |state: usize| {
                !teller.space.system.members[made.member as usize].table.states[state]
                    .regions
                    .is_empty()
            };
            made.is_own
                || matches!(teller.space.steps[step as usize].stimulus, Stimulus::Completion(state, _) if has_regions(state))
        };
        for _ in 0..most {
            if !self.step(is_due)? {
                return Ok(());
            }
        }
        Err("the steps are used up")
    }

    /// Returns whether there was a move that fits.
    fn step(&mut self, fits: impl Fn(&Teller, u32) -> bool) -> Result<bool, &'static str> {
        self.deadline.spend(0).map_err(|_| TIMED_OUT)?;
        let menus = self
            .state
            .iter()
            .enumerate()
            .map(|(member, &local)| self.teller.space.menu(member, local));
        let menus: Vec<_> = menus.try_collect().map_err(|TooLong(reason)| reason)?;
        let starting = menus.iter().find(|menu| menu.starts).map(std::slice::from_ref);
        let steps = starting
            .unwrap_or(&menus)
            .iter()
            .flat_map(|menu| menu.moves.clone())
            .filter(|&step| fits(&self.teller, step))
            .collect_vec();
        let Some(&step) = steps.get(self.rng.u32(..steps.len().max(1) as u32) as usize) else {
            return Ok(false);
        };
        self.made.push(step);
        match self.teller.space.apply(&mut self.state, step) {
            Ok(()) => Ok(true),
            Err(Mishap::Overflow(_)) => Err("a queue is full"),
            Err(Mishap::BadReply(_)) => Err("nobody waits for that reply"),
        }
    }
}
