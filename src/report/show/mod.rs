//! The model as it was read, so that its author can see whether it was understood.

mod behaviours;
mod json;
mod plantuml;
mod tree;

use std::io::{self, Write};

use foldhash::HashMap;
use itertools::Itertools;

pub use plantuml::PLANTUML_HEADER;

use super::DiagramFormat;
use super::draw::class_diagram;
use crate::model::{
    Classifier, ClassifierKind, Element, Model, PropertyId, PropertyRole, Refinement,
};

impl Model {
    /// Writes the model as it was read, with assumed bounds marked.
    pub fn show(&self, format: DiagramFormat, output: &mut dyn Write) -> io::Result<()> {
        match format {
            DiagramFormat::Text => tree::write(&Contents::of(self), output)
                .and_then(|()| behaviours::write(self, output)),
            DiagramFormat::Json => json::write(&Contents::of(self), output),
            DiagramFormat::Plantuml => plantuml::write(&Contents::of(self), output),
            DiagramFormat::Svg => class_diagram::whole(self).write_svg(output),
        }
    }
}

/// Whether it is more than a name that something has for its type.
fn is_defined(classifier: &Classifier) -> bool {
    !matches!(classifier.kind, ClassifierKind::Primitive | ClassifierKind::Other)
        || classifier.label.namespace.is_some()
}

/// A model, indexed by what contains what.
struct Contents<'a> {
    model: &'a Model,
    members: HashMap<Option<Element>, Vec<Element>>,
    refinements: HashMap<PropertyId, Vec<Refinement>>,
    /// The numbers of the xors that an association or an attribute is under.
    xors: HashMap<Element, Vec<u32>>,
}

impl<'a> Contents<'a> {
    fn of(model: &'a Model) -> Self {
        let packages = model.packages.iter().map(|(id, _)| Element::Package(id));
        let classifiers = model
            .classifiers
            .iter()
            .filter(|(_, class)| is_defined(class))
            .map(|(id, _)| Element::Classifier(id));
        let others = (model.associations.iter().map(|(id, _)| Element::Association(id)))
            .chain(model.sets.iter().map(|(id, _)| Element::Set(id)))
            .chain(model.dependencies.iter().map(|(id, _)| Element::Dependency(id)))
            .chain(model.constraints.iter().map(|(id, _)| Element::Constraint(id)));
        let generalizations = model.generalizations.iter().map(|(id, edge)| {
            (Some(Element::Classifier(edge.specific)), Element::Generalization(id))
        });
        let properties = model.properties.iter().map(|(id, property)| match property.role {
            PropertyRole::Attribute(owner) => {
                (Some(Element::Classifier(owner)), Element::Property(id))
            }
            PropertyRole::End(association) => {
                (Some(Element::Association(association)), Element::Property(id))
            }
        });
        let named = classifiers
            .chain(others)
            .chain(packages)
            .map(|element| (model.label(element).namespace, element));
        let xors = model.constraints.values().filter(|constraint| constraint.is_xor).zip(1..);
        let xors = xors.flat_map(|(xor, number)| {
            xor.constrained
                .iter()
                .filter_map(move |&listed| Some((model.links_of(listed)?, number)))
        });
        Self {
            model,
            xors: xors.unique().into_group_map().into_iter().collect(),
            members: generalizations
                .chain(properties)
                .chain(named)
                .into_group_map()
                .into_iter()
                .collect(),
            refinements: model
                .refinements
                .iter()
                .map(|&refinement| (refinement.narrow, refinement))
                .into_group_map()
                .into_iter()
                .collect(),
        }
    }

    /// Those of a package, classifier or association, or with `None` the outermost ones.
    fn members(&self, container: Option<Element>) -> &[Element] {
        self.members.get(&container).map_or(&[], Vec::as_slice)
    }

    /// The properties that one subsets, or redefines.
    fn refined_by(&self, property: PropertyId, redefines: bool) -> impl Iterator<Item = Element> {
        let refinements = self.refinements.get(&property).into_iter().flatten();
        refinements
            .filter(move |refinement| refinement.redefines == redefines)
            .map(|refinement| Element::Property(refinement.wide))
    }

    /// What UML writes in braces after a property.
    fn modifiers(&self, id: PropertyId, name: impl Fn(Element) -> String) -> Vec<String> {
        let property = &self.model[id];
        let flags = [
            (!property.is_unique, "nonunique"),
            (property.is_qualified, "qualified"),
            (property.is_union, "union"),
            (property.is_static, "static"),
        ];
        let refinements =
            [(false, "subsets"), (true, "redefines")].into_iter().flat_map(|(redefines, verb)| {
                self.refined_by(id, redefines).map(move |wide| (verb, wide))
            });
        let flags = flags.into_iter().filter(|flag| flag.0).map(|flag| flag.1.to_owned());
        flags.chain(refinements.map(|(verb, wide)| format!("{verb} {}", name(wide)))).collect()
    }
}
