//! Takes one theory through the stages.

use super::checker::check_proof;
use super::cycles::critical_cycles;
use super::kinds::Kinds;
use super::parts::{Part, hard_parts};
use super::pool::Kind;
use super::proof::Proof;
use super::saturation::{Consequences, clashes, endless_chains};
use super::theory::{Atom, Theory};
use super::{Doubt, Status};
use crate::deadline::{Deadline, Timeout};

pub struct Run {
    pub theory: Theory,
    pub proof: Proof,
    /// By atom: why it is not known to be live, although it is not empty.
    doubts: Vec<Option<Doubt>>,
}

impl Run {
    pub fn new(theory: Theory, deadline: Deadline) -> Self {
        Self::with_kinds(theory, deadline, &[], |_, _| {})
    }

    /// Also takes the parts that hold `wanted` through stage 3, and passes on the kinds it finds.
    pub fn with_kinds(
        theory: Theory,
        deadline: Deadline,
        wanted: &[Atom],
        mut found: impl FnMut(Part, Vec<Kind>),
    ) -> Self {
        let (mut proof, mut consequences) = (Proof::new(&theory), Consequences::default());
        let mut doubts = vec![None; theory.meanings.len()];
        // Emptiness spreads only afterwards, so that one fault does not hide another.
        let doubtful = clashes(&theory, &mut proof, deadline).and_then(|()| {
            endless_chains(&theory, &mut proof);
            critical_cycles(&theory, &mut proof, deadline)
        });
        consequences.follow(&theory, &mut proof);
        match doubtful.map(|doubtful| hard_parts(&theory, &[&doubtful, wanted].concat())) {
            Ok(parts) if parts.is_empty() => {}
            Ok(parts) => {
                let mut kinds = Kinds::new(&theory, &mut proof, &mut consequences, deadline);
                for part in parts {
                    match kinds.settle(&part) {
                        Ok(kinds) => found(part, kinds),
                        Err(Timeout) => {
                            part.atoms.iter().for_each(|&atom| doubts[atom] = Some(Doubt::Timeout))
                        }
                    }
                }
            }
            Err(Timeout) => doubts.fill(Some(Doubt::Timeout)),
        }
        if let Err(step) = check_proof(&theory, &proof) {
            debug_assert!(false, "the checker rejects {:?}", proof.steps.get(usize::from(step)));
            proof = Proof::new(&theory);
            doubts.fill(Some(Doubt::Rejected));
        }
        Self { theory, proof, doubts }
    }

    /// By entity.
    pub fn statuses(&self) -> impl Iterator<Item = Status> {
        self.theory.supports.iter().map(|atoms| {
            if atoms.iter().any(|&atom| self.proof.is_empty(atom)) {
                return Status::Dead;
            }
            atoms.iter().find_map(|&atom| self.doubts[atom]).map_or(Status::Live, Status::Undecided)
        })
    }
}
