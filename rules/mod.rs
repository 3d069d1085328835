//! The transformation from UML to axioms: one file for each construct, and one table of them.
//!
//! A rule is a pure function of a [`View`] of the model. Rules know nothing of files or solvers,
//! and nothing of each other's output. `docs/owl.md` is generated from their documentation.

mod association;
mod class;
mod clauses;
mod composition;
mod dependency;
mod generalization;
mod generalization_set;
mod ids;
mod invariant;
mod multiplicity;
mod names;
mod refinement;
mod scope;
mod union;
mod value;
mod view;
mod xor;

pub use ids::{concept, element, end_of, entity, player, role_towards};
pub use names::ModelNames;
pub use scope::{Neighbours, Scope};
pub use value::xsd_type;
pub use view::View;

use crate::ontology::Ontology;

/// How one UML construct is transformed.
pub struct Transformation {
    /// The construct.
    pub name: &'static str,
    /// What it means.
    pub meaning: &'static str,
    /// How the export says so.
    pub owl: &'static str,
    apply: fn(&View, &mut Ontology),
}

/// Every rule of the transformation from UML to OWL.
pub const TRANSFORMATIONS: &[Transformation] = &[
    class::CLASS,
    class::ABSTRACT_CLASS,
    class::SINGLE_CLASSIFICATION,
    value::DATA_TYPE,
    value::VALUE_ATTRIBUTE,
    generalization::GENERALIZATION,
    generalization_set::GENERALIZATION_SET,
    association::ASSOCIATION,
    association::CLASS_ATTRIBUTE,
    multiplicity::MULTIPLICITY,
    multiplicity::N_ARY_MULTIPLICITY,
    composition::COMPOSITION,
    refinement::REFINEMENT,
    xor::XOR,
    dependency::DEPENDENCY,
    invariant::INVARIANT,
    union::UNION,
];

pub fn transform(view: &View) -> Ontology {
    let mut ontology = Ontology::default();
    // Growing would copy, and room that is never touched costs nothing.
    let room = 5 * view.scope.len();
    ontology.axioms.reserve(room);
    ontology.causes.reserve(room, room);
    for rule in TRANSFORMATIONS {
        (rule.apply)(view, &mut ontology);
    }
    ontology
}
