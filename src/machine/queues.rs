//! Tells a real overflow from a queue that the environment fills, and from a burst that needs a longer one.

use itertools::Itertools;

use super::code::Statement;
use super::explore::{Bounds, Exploration, Fault, FaultKind, Overflows, explore};
use super::space::{Mishap, Space};

/// A queue that grows this much longer than all the sends in the code is taken to grow without end.
const BURST_MARGIN: usize = 256;
/// Random runs find such growth long before a breadth-first search does.
const FLOOD_RUN_COUNT: usize = 16;
const FLOOD_STEPS_PER_EVENT: usize = 16;

/// The longest queue that a burst is taken to need.
pub fn get_burst_limit(space: &Space) -> usize {
    let statements = space.system.members.iter().flat_map(|member| member.table.statements());
    BURST_MARGIN + statements.filter(|statement| matches!(statement, Statement::Send(_))).count()
}

/// Explores a system. Unless `is_size_stated`, `space` is replaced by one whose queues hold every burst.
pub fn explore_with_queues(space: &mut Space, bounds: Bounds, is_size_stated: bool) -> Exploration {
    let first = explore(space, bounds);
    if !first.is_aborted {
        return first;
    }
    let paced_bounds = Bounds { overflows: Overflows::Report, ..bounds };
    let paced = explore(space, paced_bounds);
    let (mut overflows, mut cut) = (list_overflows(paced.faults), paced.cut);
    if !overflows.is_empty() && !is_size_stated {
        let mut roomy = Space::new(space.system, space.signals, get_burst_limit(space));
        if !can_flood(&mut roomy, bounds.takes_risks) {
            let search = explore(&mut roomy, paced_bounds);
            if list_overflows(search.faults).is_empty() {
                (overflows, cut) = (Vec::new(), search.cut);
                let size = if cut.is_none() { roomy.get_longest_queue() } else { space.queue_size };
                *space = Space::new(space.system, space.signals, size);
            }
        }
    }
    let is_faulty = !overflows.is_empty() && !bounds.takes_risks;
    let mut search = explore(space, Bounds { overflows: Overflows::Block { is_faulty }, ..bounds });
    search.faults.extend(overflows);
    search.cut = search.cut.or(cut);
    search
}

fn list_overflows(faults: Vec<Fault>) -> Vec<Fault> {
    faults
        .into_iter()
        .filter(|fault| matches!(fault.kind, FaultKind::Mishap(Mishap::Overflow(_))))
        .collect()
}

/// Whether a random run fills a queue, with the environment acting only when the system is at rest.
fn can_flood(space: &mut Space, takes_risks: bool) -> bool {
    let mut rng = fastrand::Rng::with_seed(0);
    let mut run_once = || {
        let mut state = space.start().ok()?.0;
        for _ in 0..FLOOD_STEPS_PER_EVENT * space.queue_size {
            let menus: Vec<_> = state
                .iter()
                .enumerate()
                .map(|(member, &local)| space.menu(member, local).ok())
                .collect::<Option<_>>()?;
            let (is_starting, has_own) =
                (menus.iter().any(|menu| menu.starts), menus.iter().any(|menu| menu.has_own));
            let is_allowed = |&step: &u32| {
                let made = &space.moves[step as usize];
                made.is_own == has_own && (takes_risks || !made.is_doubtful)
            };
            let steps = menus
                .iter()
                .filter(|menu| menu.starts == is_starting)
                .flat_map(|menu| menu.moves.clone());
            let steps = steps.filter(is_allowed).collect_vec();
            if let Err(mishap) =
                space.apply(&mut state, *steps.get(rng.u32(..steps.len().max(1) as u32) as usize)?)
            {
                return Some(matches!(mishap, Mishap::Overflow(_)));
            }
        }
        None
    };
    (0..FLOOD_RUN_COUNT).any(|_| run_once() == Some(true))
}
