//! Builds a class model in code.

use super::ReadOptions;
use super::document::{Document, NodeId, Value};
use super::files::Files;
use super::link::link;
use super::vocabulary::{Feature, Kind};
use crate::model::Model;

/// Builds a class model in code. The [front page](crate) shows how.
///
/// The elements that it returns belong to it, and mean nothing to another builder.
#[derive(Default)]
pub struct ModelBuilder(Document);

/// A class of a [`ModelBuilder`].
#[derive(Clone, Copy, Debug)]
pub struct ClassRef(NodeId);

/// An association of a [`ModelBuilder`].
#[derive(Clone, Copy, Debug)]
pub struct AssociationRef(NodeId);

/// An end of an association: its class, its role, and a multiplicity such as `1..*`.
pub type End<'a> = (ClassRef, &'a str, &'a str);

impl ModelBuilder {
    /// Adds a class.
    pub fn class(&mut self, name: &str) -> ClassRef {
        ClassRef(self.add(Kind::Class, None, name))
    }

    /// Adds a class whose objects all belong to its subclasses.
    pub fn abstract_class(&mut self, name: &str) -> ClassRef {
        let class = self.class(name);
        self.0.set_flag(class.0, Feature::IsAbstract, true);
        class
    }

    /// Makes some classes subclasses of one, as a generalization set.
    pub fn subclasses(&mut self, general: ClassRef, subclasses: &[ClassRef], are_disjoint: bool) {
        let set = self.add(Kind::GeneralizationSet, None, "");
        self.0.set_flag(set, Feature::IsDisjoint, are_disjoint);
        for subclass in subclasses {
            let generalization = self.add(Kind::Generalization, Some(subclass.0), "");
            self.0.add(generalization, Feature::Target, Value::Node(general.0));
            self.0.add(set, Feature::Generalization, Value::Node(generalization));
        }
    }

    /// Adds an association with two ends or more.
    pub fn association(&mut self, name: &str, ends: &[End]) -> AssociationRef {
        let association = self.add(Kind::Association, None, name);
        ends.iter().for_each(|&end| _ = self.end(association, end));
        AssociationRef(association)
    }

    /// Adds a composition.
    pub fn composition(&mut self, name: &str, whole: End, part: End) -> AssociationRef {
        let association = self.association(name, &[whole]);
        let part = self.end(association.0, part);
        self.0.set_flag(part, Feature::Containment, true);
        association
    }

    /// Draws an `{xor}` across some associations.
    pub fn xor(&mut self, alternatives: &[AssociationRef]) {
        let xor = self.add(Kind::Constraint, None, "xor");
        alternatives
            .iter()
            .for_each(|alternative| self.0.add(xor, Feature::Subject, Value::Node(alternative.0)));
    }

    /// Adds an OCL invariant of a class.
    pub fn invariant(&mut self, class: ClassRef, name: &str, ocl: &str) {
        let constraint = self.add(Kind::Constraint, Some(class.0), name);
        self.0.state(constraint, Feature::Body, ocl);
        self.0.state(constraint, Feature::Language, "OCL");
    }

    /// `name` stands for the model in reports.
    pub fn build(self, name: &str) -> Model {
        let options = ReadOptions::default();
        link(Files::of(self.0, name.as_ref(), &options), &options)
    }

    fn add(&mut self, kind: Kind, parent: Option<NodeId>, name: &str) -> NodeId {
        let node = self.0.add_node(kind, parent, self.0.nodes().len() as u32);
        self.0.state(node, Feature::Name, name);
        node
    }

    fn end(&mut self, association: NodeId, (class, role, multiplicity): End) -> NodeId {
        let end = self.add(Kind::Property, Some(association), role);
        self.0.add(end, Feature::Type, Value::Node(class.0));
        self.0.state(end, Feature::Multiplicity, multiplicity);
        self.0.add(association, Feature::OwnedEnd, Value::Node(end));
        end
    }
}
