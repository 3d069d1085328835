//! The ontology of a model as Turtle, with what is dead marked.

use std::io::{self, Write};
use std::time::Duration;

use itertools::Itertools;

use crate::deadline::Deadline;
use crate::explain::reasons;
use crate::model::{Hierarchy, Model};
use crate::ontology::write_turtle;
use crate::parallel::side_by_side;
use crate::reason::decide;
use crate::rules::{ModelNames, Scope, View, transform};

impl Model {
    /// Writes the model as a self-contained OWL 2 DL ontology.
    ///
    /// IRIs start with `base_iri`, or else with a URN made from the model's name. Whatever is found
    /// dead within `timeout` is annotated with the reason.
    pub fn export(
        &self,
        base_iri: Option<&str>,
        timeout: Duration,
        output: impl Write,
    ) -> io::Result<()> {
        let ontology = transform(&View::new(&Hierarchy::new(self), &Scope::whole(self), &[]));
        let (faults, names) = side_by_side(
            self.classifiers.len(),
            || decide(&ontology.axioms, Deadline::after(timeout)).faults(),
            || ModelNames::new(self, &ontology.axioms),
        );
        let reasons = reasons(self, &ontology, faults);
        let dead = reasons.iter().flat_map(|(entities, reason)| {
            entities.iter().map(move |&entity| (entity, reason.as_str()))
        });
        let dead = dead.collect_vec();
        let namespace = match base_iri {
            Some(base) if base.ends_with(['#', '/']) => base.into(),
            Some(base) => format!("{base}#"),
            None => ModelNames::default_namespace(self),
        };
        write_turtle(&ontology.axioms, &names, &namespace, &dead, output)
    }
}
