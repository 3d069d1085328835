//! What to draw of a class model: all of it, or just what takes part in a conflict.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::{Diagram, Edge, EdgeKind, End, Node, Shape};
use crate::finding::Finding;
use crate::model::{
    AssociationId, Cause, ClassifierId, ClassifierKind, DependencyId, DependencyKind, Element,
    GeneralizationId, Hierarchy, Model, PropertyId, PropertyRole, SetId,
};

/// A conflict with more causes is told, not drawn.
const MAX_DRAWN_CAUSES: usize = 60;

struct Drawer<'a> {
    model: &'a Model,
    diagram: Diagram,
    classes: HashMap<ClassifierId, usize>,
    guilty: HashSet<Cause>,
}

pub fn whole(model: &Model) -> Diagram {
    let mut drawer = Drawer {
        model,
        diagram: Diagram::default(),
        classes: HashMap::default(),
        guilty: HashSet::default(),
    };
    for (id, _) in model.classifiers.iter().filter(|(_, class)| {
        !matches!(class.kind, ClassifierKind::Primitive | ClassifierKind::Other)
    }) {
        drawer.class(id);
    }
    for (id, property) in model.properties.iter() {
        if let PropertyRole::Attribute(owner) = property.role {
            let line = format!(
                "{} : {} [{}]",
                model.name(Element::Property(id)),
                model.type_name(id),
                property.multiplicity.marked()
            );
            let owner = drawer.class(owner);
            drawer.diagram.nodes[owner].lines.push(line);
        }
    }
    let elements = (model.generalizations.iter().map(|(id, _)| Element::Generalization(id)))
        .chain(model.sets.iter().map(|(id, _)| Element::Set(id)))
        .chain(model.associations.iter().map(|(id, _)| Element::Association(id)))
        .chain(model.dependencies.iter().map(|(id, _)| Element::Dependency(id)))
        .chain(
            model
                .constraints
                .iter()
                .filter(|(_, constraint)| constraint.is_xor)
                .map(|(id, _)| Element::Constraint(id)),
        );
    drawer.finish(elements.collect())
}

/// The classes of a conflict, with the guilty bounds and the dead classes marked.
pub fn conflict(hierarchy: &Hierarchy, finding: &Finding) -> Option<Diagram> {
    let model = hierarchy.model;
    if finding.causes.is_empty() || finding.causes.len() > MAX_DRAWN_CAUSES {
        return None;
    }
    let mut drawer = Drawer {
        model,
        diagram: Diagram::default(),
        classes: HashMap::default(),
        guilty: finding.causes.iter().copied().collect(),
    };
    let told = finding.argument.iter().flat_map(|remark| &remark.sources).copied();
    let mut elements = Vec::new();
    for element in
        finding.causes.iter().map(|cause| cause.element()).chain(told).chain([finding.elements[0]])
    {
        elements.push(model.links_of(element).unwrap_or(element));
        match element {
            Element::Set(id) => {
                elements.extend(model[id].members.iter().copied().map(Element::Generalization))
            }
            Element::Constraint(id) => elements
                .extend(model[id].constrained.iter().filter_map(|&listed| model.links_of(listed))),
            Element::Classifier(id) if drawer.guilty.contains(&Cause::Abstract(id)) => {
                elements.extend(hierarchy.below(id).iter().copied().map(Element::Generalization))
            }
            _ => {}
        }
    }
    for class in finding.elements.iter().filter_map(|element| element.classifier()) {
        let node = drawer.class(class);
        drawer.diagram.nodes[node].is_marked = true;
    }
    Some(drawer.finish(elements.into_iter().unique().collect()))
}

impl Drawer<'_> {
    fn finish(mut self, elements: Vec<Element>) -> Diagram {
        let model = self.model;
        let (mut sets, mut xors): (HashMap<GeneralizationId, SetId>, HashMap<Element, Vec<usize>>) =
            Default::default();
        for &element in &elements {
            match element {
                Element::Set(id) => {
                    sets.extend(model[id].members.iter().map(|&member| (member, id)))
                }
                Element::Constraint(id) => {
                    let note = self.diagram.add(Node {
                        shape: Shape::Note,
                        is_marked: self.guilty.contains(&Cause::Xor(id)),
                        ..Node::titled("{xor}".into())
                    });
                    model[id]
                        .constrained
                        .iter()
                        .filter_map(|&listed| model.links_of(listed))
                        .unique()
                        .for_each(|links| xors.entry(links).or_default().push(note));
                }
                _ => {}
            }
        }
        // Generalizations come first, so that they are the ones to point upwards.
        for element in elements
            .into_iter()
            .sorted_by_key(|element| !matches!(element, Element::Generalization(_)))
        {
            let notes = xors.get(&element).map_or(&[][..], Vec::as_slice);
            match element {
                Element::Classifier(id) => _ = self.class(id),
                Element::Generalization(id) => self.generalization(id, sets.get(&id).copied()),
                Element::Association(id) => self.association(id, notes),
                Element::Property(id) => self.attribute(id, notes),
                Element::Dependency(id) => self.dependency(id),
                _ => {}
            }
        }
        self.diagram
    }

    fn class(&mut self, id: ClassifierId) -> usize {
        let (model, class) = (self.model, &self.model[id]);
        *self.classes.entry(id).or_insert_with(|| {
            self.diagram.add(Node {
                keyword: (class.kind != ClassifierKind::Class)
                    .then(|| format!("«{}»", class.kind.name())),
                lines: class.literals.iter().map(|&literal| model[literal].into()).collect(),
                is_abstract: class.is_abstract,
                ..Node::titled(model.class_name(id).into())
            })
        })
    }

    fn generalization(&mut self, id: GeneralizationId, set: Option<SetId>) {
        let edge = &self.model[id];
        let kind =
            if edge.is_realization { EdgeKind::Realization } else { EdgeKind::Generalization };
        let causes = set
            .into_iter()
            .flat_map(|set| [Cause::Disjoint(set), Cause::Covering(set)])
            .chain([Cause::Generalization(id), Cause::Abstract(edge.general)]);
        let edge = Edge {
            label: set.map_or(String::new(), |set| self.model[set].constraint()),
            is_marked: { causes }.any(|cause| self.guilty.contains(&cause)),
            ..Edge::new(kind, self.class(edge.general), self.class(edge.specific))
        };
        self.diagram.edges.push(edge);
    }

    fn end(&mut self, id: PropertyId) -> Option<(usize, End)> {
        let (model, property) = (self.model, &self.model[id]);
        let is_guilty = |cause| self.guilty.contains(&cause);
        let refinement =
            [(Cause::Subsets(id), " {subsets}"), (Cause::Redefines(id), " {redefines}")]
                .into_iter()
                .find(|tie| is_guilty(tie.0));
        let end = End {
            role: model[property.label.name].to_owned() + refinement.map_or("", |tie| tie.1),
            bounds: property.multiplicity.marked(),
            has_diamond: model.opposite(id).is_some_and(|part| model[part].is_composite),
            is_marked: is_guilty(Cause::Lower(id))
                || is_guilty(Cause::Upper(id))
                || refinement.is_some(),
        };
        Some((self.class(property.classifier?), end))
    }

    fn association(&mut self, id: AssociationId, notes: &[usize]) {
        let association = &self.model[id];
        let Some(mut ends) =
            association.ends.iter().map(|&end| self.end(end)).collect::<Option<Vec<_>>>()
        else {
            return;
        };
        ends.sort_by_key(|end| !end.1.has_diamond);
        let class = association.class.map(|class| self.class(class));
        let name = if class.is_some() { "" } else { &self.model[association.label.name] };
        self.line(name, ends, &[notes, class.as_slice()].concat());
    }

    fn attribute(&mut self, id: PropertyId, notes: &[usize]) {
        if let (Some(owner), Some(end)) = (self.model.holder(id), self.end(id)) {
            let owner = (
                self.class(owner),
                End { has_diamond: self.model[id].is_composite, ..End::default() },
            );
            self.line("", vec![owner, end], notes);
        }
    }

    fn line(&mut self, name: &str, ends: Vec<(usize, End)>, attached: &[usize]) {
        if let Some(joint) = self.diagram.join(name.into(), ends, !attached.is_empty()) {
            self.diagram
                .edges
                .extend(attached.iter().map(|&node| Edge::new(EdgeKind::Anchor, joint, node)));
        }
    }

    fn dependency(&mut self, id: DependencyId) {
        let dependency = &self.model[id];
        let label = if dependency.kind == DependencyKind::Plain {
            String::new()
        } else {
            format!("«{}»", dependency.kind.name())
        };
        for (client, supplier) in dependency.clients.iter().cartesian_product(&dependency.suppliers)
        {
            if let (Some(client), Some(supplier)) = (client.classifier(), supplier.classifier()) {
                let edge =
                    Edge::new(EdgeKind::Dependency, self.class(client), self.class(supplier));
                self.diagram.edges.push(Edge {
                    label: label.clone(),
                    is_marked: self.guilty.contains(&Cause::Dependency(id)),
                    ..edge
                });
            }
        }
    }
}
