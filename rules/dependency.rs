//! Dependencies between classes.

use itertools::Itertools;

use super::{Transformation, View, concept};
use crate::model::{Cause, DependencyKind, Element};
use crate::ontology::{Axiom, Ontology, Order};

pub const DEPENDENCY: Transformation = Transformation {
    name: "Dependency",
    meaning: "«Create» and «Instantiate»: each object of the client creates one of the supplier, and every chain of creation ends. \
              «Derive» is the same, as an order of its own. «Call», «Use» and plain dependencies constrain nothing.",
    owl: "`owl:someValuesFrom` on `ucl:directlyCreates` or `ucl:directlyDerivesFrom`; \
          a subproperty of the transitive `ucl:calls`, `ucl:uses` or `ucl:dependsOn`",
    apply: dependencies,
};

fn dependencies(view: &View, ontology: &mut Ontology) {
    let model = view.model;
    let class = |element: &Element| {
        element.classifier().filter(|&class| model.has_objects(class)).map(concept)
    };
    for &id in view.scope.dependencies.iter().filter(|&&id| view.keeps(Cause::Dependency(id))) {
        let order = match model[id].kind {
            DependencyKind::Create | DependencyKind::Instantiate => Order::Creation,
            DependencyKind::Derive => Order::Derivation,
            DependencyKind::Call => Order::Call,
            DependencyKind::Use => Order::Use,
            DependencyKind::Plain => Order::Dependency,
        };
        let suppliers = model[id].suppliers.iter().filter_map(class);
        for (client, supplier) in
            model[id].clients.iter().filter_map(class).cartesian_product(suppliers)
        {
            ontology.add(Axiom::Depends { order, client, supplier }, [Cause::Dependency(id)]);
        }
    }
}
