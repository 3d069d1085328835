//! Generalizations between classes.

use super::{Transformation, View, concept};
use crate::model::Cause;
use crate::ontology::{Axiom, Ontology};

pub const GENERALIZATION: Transformation = Transformation {
    name: "Generalization, interface realization",
    meaning: "Every object of the subclass is one of the superclass.",
    owl: "`rdfs:subClassOf`",
    apply: generalizations,
};

fn generalizations(view: &View, ontology: &mut Ontology) {
    for &id in &view.scope.generalizations {
        let ends = [view.model[id].specific, view.model[id].general];
        if ends.iter().all(|&end| view.model.has_objects(end))
            && view.keeps(Cause::Generalization(id))
        {
            let [sub, sup] = ends.map(concept);
            ontology.add(Axiom::SubClass { sub, sup }, [Cause::Generalization(id)]);
        }
    }
}
