//! Finds the conflicts that an accepted conflict masks.
//!
//! A dead class has one finding, however many conflicts empty it. Once that finding is ignored or
//! in the baseline, the others must be reported in its place.

use std::time::Duration;

use foldhash::HashSet;
use itertools::Itertools;

use crate::check::Report;
use crate::deadline::{Budget, Deadline};
use crate::explain::explain;
use crate::finding::Finding;
use crate::model::{Cause, Element, Hierarchy, Model, PropertyRole};
use crate::ontology::Entity;
use crate::reason::decide;
use crate::rules::{Scope, View, transform};

/// How many causes of each accepted conflict are left out in turn.
const MAX_RELAXED_CAUSES: usize = 8;
/// How often the search is repeated while all that it finds is accepted too.
const MAX_PASSES: usize = 4;
/// The work for one decision.
const DECISION_WORK: usize = 10_000_000;

fn is_class_conflict(finding: &Finding) -> bool {
    !finding.causes.is_empty() && finding.elements[0].classifier().is_some()
}

/// What the causes of a finding belong to. Other bounds of the same associations give the same conflict.
fn list_statements(model: &Model, finding: &Finding) -> HashSet<Element> {
    let get_statement = |element| match element {
        Element::Property(end) if let PropertyRole::End(association) = model[end].role => {
            Element::Association(association)
        }
        _ => element,
    };
    finding.causes.iter().map(|cause| get_statement(cause.element())).collect()
}

impl Report {
    /// Applies `filter`, which withholds findings, and then reports the conflicts that the withheld
    /// ones mask. Those pass through `filter` too.
    pub fn filter_findings(&mut self, timeout: Duration, mut filter: impl FnMut(&mut Self)) {
        let deadline = Deadline::after(timeout);
        filter(self);
        let mut searched_count = 0;
        for _ in 0..MAX_PASSES {
            let accepted_count =
                self.withheld.iter().filter(|finding| is_class_conflict(finding)).count();
            if std::mem::replace(&mut searched_count, accepted_count) == accepted_count {
                break;
            }
            let masked = self.find_masked_conflicts(deadline);
            let mut kept = std::mem::replace(&mut self.findings, masked);
            filter(self);
            kept.append(&mut self.findings);
            kept.sort_by_key(|finding| finding.severity);
            self.findings = kept;
        }
    }

    /// Any other conflict lacks a cause of each accepted one, so it survives leaving that cause out.
    fn find_masked_conflicts(&self, deadline: Deadline) -> Vec<Finding> {
        let accepted =
            self.withheld.iter().filter(|finding| is_class_conflict(finding)).collect_vec();
        let get_key = |finding: &Finding| {
            (finding.rule.name, finding.elements.iter().copied().sorted().collect_vec())
        };
        let mut known: HashSet<_> = self.findings.iter().map(get_key).collect();
        let accepted_statements =
            accepted.iter().map(|finding| list_statements(&self.model, finding)).collect_vec();
        let hierarchy = Hierarchy::new(&self.model);
        let ontology = transform(&View::new(&hierarchy, &Scope::whole(&self.model), &[]));
        let round_count = accepted.iter().map(|finding| finding.causes.len()).max().unwrap_or(0);
        let mut masked = Vec::new();
        for round in 0..round_count.min(MAX_RELAXED_CAUSES) {
            let dropped: HashSet<Cause> = accepted
                .iter()
                .map(|finding| finding.causes[round % finding.causes.len()])
                .collect();
            let relaxed =
                ontology.retaining(|causes| !causes.iter().any(|cause| dropped.contains(cause)));
            let mut faults =
                decide(&relaxed.axioms, deadline.within(&Budget::new(DECISION_WORK))).faults();
            faults.retain(|fault| matches!(fault.subject, Entity::Concept(_)));
            masked.extend(explain(&hierarchy, &relaxed, faults, deadline, |finding| {
                let statements = list_statements(&self.model, finding);
                let is_restatement =
                    accepted_statements.iter().any(|known| statements.is_subset(known));
                !is_restatement && known.insert(get_key(finding))
            }));
        }
        for finding in &mut masked {
            finding.consequences.retain(|&element| !self.model.is_association_class(element));
        }
        masked
    }
}
