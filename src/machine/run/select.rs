//! Which transitions an event enables.

use super::Runner;
use crate::machine::local::{Doubt, Stimulus};
use crate::machine::table::{Guard, Message};
use crate::machine::value::{both, either, truth};
use crate::model::machine::{EventKind, VertexKind};

/// The most junctions in a row that are looked through.
const MAX_LOOKAHEAD: usize = 64;

impl Runner<'_> {
    /// Finds the innermost transitions for an event. Returns whether it is taken or deferred.
    pub(super) fn select(
        &mut self,
        regions: &[usize],
        message: Message,
        chosen: &mut Vec<(usize, usize)>,
    ) -> bool {
        let (table, mut is_wanted) = (self.table, false);
        for state in
            regions.iter().filter_map(|&region| self.local.active[region]).collect::<Vec<_>>()
        {
            let row = &table.states[state];
            if self.select(&row.regions, message, chosen) {
                is_wanted = true;
                continue;
            }
            let matching = |is_any: bool| {
                let fits = |&id: &usize| {
                    table.transitions[id].patterns.iter().any(|pattern| {
                        pattern.matches(message)
                            && (pattern.kind == EventKind::AnyMessage) == is_any
                    })
                };
                row.outgoing.iter().copied().filter(fits).collect::<Vec<_>>()
            };
            // Any message means any other message, and no timer.
            let is_signal = !matches!(self.step.stimulus, Stimulus::Native(pattern) if matches!(pattern.kind, EventKind::Time | EventKind::Change));
            let candidates = Some(matching(false))
                .filter(|named| !named.is_empty() || !is_signal)
                .unwrap_or_else(|| matching(true));
            let transition = self.pick(candidates, false);
            chosen.extend(transition.map(|transition| (state, transition)));
            is_wanted |=
                transition.is_some() || row.deferred.iter().any(|pattern| pattern.matches(message));
        }
        is_wanted
    }

    /// Chooses one that is enabled, and its way through any junctions. At a branch, some guard is taken to hold.
    pub(super) fn pick(&mut self, candidates: Vec<usize>, is_branch: bool) -> Option<usize> {
        let first = self.pick_one(candidates, is_branch)?;
        let (table, mut last) = (self.table, first);
        for _ in 0..MAX_LOOKAHEAD {
            let junction = table.machine.transitions[last].target;
            let Some(branch) = self
                .is_junction(junction)
                .then(|| self.pick_one(table.states[junction].outgoing.clone(), true))
                .flatten()
            else {
                break;
            };
            self.plan.push((junction, branch));
            last = branch;
        }
        Some(first)
    }

    fn pick_one(&mut self, candidates: Vec<usize>, is_branch: bool) -> Option<usize> {
        let table = self.table;
        let is_guarded = candidates.iter().any(|&id| table.transitions[id].guard != Guard::None);
        let is_else = |id: &usize| {
            table.transitions[*id].guard == Guard::Else
                || (is_branch && is_guarded && table.transitions[*id].guard == Guard::None)
        };
        let (others, guarded): (Vec<_>, Vec<_>) = candidates.into_iter().partition(is_else);
        let verdicts: Vec<_> = guarded
            .into_iter()
            .map(|id| (id, self.is_enabled(id, 0)))
            .filter(|verdict| verdict.1 != Some(false))
            .collect();
        let unknown = verdicts.iter().find(|verdict| verdict.1.is_none()).map(|verdict| verdict.0);
        let mut options: Vec<_> =
            verdicts.iter().map(|&(id, holds)| (Some(id), holds.is_none().then_some(id))).collect();
        if verdicts.iter().all(|verdict| verdict.1.is_none()) {
            let open: Vec<_> =
                others.into_iter().filter(|&id| self.is_enabled(id, 0) != Some(false)).collect();
            options.extend(
                (open.is_empty() && (!is_branch || options.is_empty())).then_some((None, unknown)),
            );
            options.extend(open.into_iter().map(|id| (Some(id), unknown)));
        }
        let (choice, doubtful) = options[self.oracle.choose(options.len())];
        self.doubt(doubtful.map(|id| Doubt::Guard(table.machine.transitions[id].element)));
        choice
    }

    fn is_junction(&self, vertex: usize) -> bool {
        let (kind, row) = (self.table.machine.vertices[vertex].kind, &self.table.states[vertex]);
        matches!(
            kind,
            VertexKind::Junction
                | VertexKind::Join
                | VertexKind::EntryPoint
                | VertexKind::ExitPoint
        ) && !row.forks
            && !row.outgoing.is_empty()
    }

    /// None, if that cannot be worked out.
    fn is_enabled(&mut self, id: usize, depth: usize) -> Option<bool> {
        let (table, transition) = (self.table, &self.table.machine.transitions[id]);
        self.fuel = self.fuel.checked_sub(1).filter(|_| depth < MAX_LOOKAHEAD)?;
        let mut holds = match &table.transitions[id].guard {
            Guard::Code(code) => truth(self.answer(code, &mut Vec::new()).flatten()),
            _ => Some(true),
        };
        if table.machine.vertices[transition.target].kind == VertexKind::Join {
            let is_there = |other: usize| {
                let source = table.machine.transitions[other].source;
                let is_complete = !table.transitions[other].patterns.is_empty()
                    || self.local.is_complete(table, &table.states[source].regions);
                other == id
                    || table.machine.vertices[source].kind != VertexKind::State
                    || (self.local.states().any(|state| state == source) && is_complete)
            };
            holds = both(holds, Some(table.joined_at(transition.target).into_iter().all(is_there)));
        }
        if holds != Some(false) && self.is_junction(transition.target) {
            let branches = table.states[transition.target].outgoing.iter();
            holds = both(
                holds,
                branches.map(|&branch| self.is_enabled(branch, depth + 1)).reduce(either).flatten(),
            );
        }
        holds
    }
}
