//! Any element of a model, and what it is called.

use std::borrow::Cow;
use std::iter::successors;

use itertools::Itertools;

use super::{
    AssociationId, Classifier, ClassifierId, ConstraintId, DependencyId, GeneralizationId, Label,
    Model, PackageId, PropertyId, PropertyRole, SetId,
};

/// A constraint without a name or an id goes by its first words.
const MAX_QUOTED_WORDS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Element {
    Package(PackageId),
    Classifier(ClassifierId),
    Association(AssociationId),
    Property(PropertyId),
    Generalization(GeneralizationId),
    Set(SetId),
    Dependency(DependencyId),
    Constraint(ConstraintId),
    /// A position in the model's list of omissions.
    Omission(u32),
    /// Any part of an activity or a state machine, by its position among their labels.
    Behaviour(u32),
}

/// A model's classifiers, sorted by name.
pub struct ByName(Vec<ClassifierId>);

impl Element {
    pub fn classifier(self) -> Option<ClassifierId> {
        match self {
            Self::Classifier(classifier) => Some(classifier),
            _ => None,
        }
    }
}

impl Model {
    pub(crate) fn label(&self, element: Element) -> &Label {
        match element {
            Element::Package(id) => &self[id].label,
            Element::Classifier(id) => &self[id].label,
            Element::Association(id) => &self[id].label,
            Element::Property(id) => &self[id].label,
            Element::Generalization(id) => &self[id].label,
            Element::Set(id) => &self[id].label,
            Element::Dependency(id) => &self[id].label,
            Element::Constraint(id) => &self[id].label,
            Element::Omission(index) => &self.omissions[index as usize].label,
            Element::Behaviour(index) => &self.behaviour_labels[index as usize].0,
        }
    }

    /// The file's own id, or the qualified name where it has none.
    pub(crate) fn id(&self, element: Element) -> Cow<'_, str> {
        match &self[self.label(element).id] {
            "" => self.qualified_name(element).into(),
            id => id.into(),
        }
    }

    /// The element's own name or, where it has none, one that a modeller would recognise.
    pub(crate) fn name(&self, element: Element) -> Cow<'_, str> {
        let label = self.label(element);
        if !label.name.is_empty() {
            return self[label.name].into();
        }
        match element {
            Element::Association(id) => {
                self[id].ends.iter().map(|&end| self.type_name(end)).join("-").into()
            }
            Element::Property(id) => self.type_name(id),
            Element::Generalization(id) => {
                let ends = [self[id].specific, self[id].general];
                ends.map(|class| self.class_name(class)).join("-").into()
            }
            Element::Behaviour(index) => {
                let line = self.locate(label.place).1.line;
                format!("{} at line {line}", self.behaviour_labels[index as usize].1).into()
            }
            Element::Constraint(id) if label.id.is_empty() && !self[id].body.is_empty() => {
                self[self[id].body].split_whitespace().take(MAX_QUOTED_WORDS).join(" ").into()
            }
            _ if label.id.is_empty() => "unnamed".into(),
            _ => self[label.id].into(),
        }
    }

    /// `the join "Done"`, for a part of a behaviour.
    pub(crate) fn the(&self, element: Element) -> String {
        match element {
            Element::Behaviour(index) if !self.label(element).name.is_empty() => {
                format!(
                    "the {} \"{}\"",
                    self.behaviour_labels[index as usize].1,
                    self.name(element)
                )
            }
            _ => format!("the {}", self.name(element)),
        }
    }

    pub(crate) fn class_name(&self, class: ClassifierId) -> Cow<'_, str> {
        self.name(Element::Classifier(class))
    }

    pub(crate) fn type_name(&self, property: PropertyId) -> Cow<'_, str> {
        self[property].classifier.map_or("?".into(), |class| self.class_name(class))
    }

    /// A name that finds the element in a diagram: `Writes.author` for a property.
    pub(crate) fn title(&self, element: Element) -> Cow<'_, str> {
        let Element::Property(property) = element else { return self.name(element) };
        let context = match (self[property].role, self.holder(property)) {
            (PropertyRole::End(association), Some(holder))
                if self[association].label.name.is_empty() =>
            {
                Element::Classifier(holder)
            }
            (PropertyRole::End(association), _) => Element::Association(association),
            (PropertyRole::Attribute(owner), _) => Element::Classifier(owner),
        };
        format!("{}.{}", self.name(context), self.name(element)).into()
    }

    /// The element and the namespaces around it, innermost first.
    pub(crate) fn ancestry(&self, element: Element) -> impl Iterator<Item = Element> {
        successors(Some(element), |&inner| self.label(inner).namespace)
    }

    /// The names from the outermost namespace down to the element.
    pub(crate) fn path(&self, element: Element) -> Vec<Cow<'_, str>> {
        let mut names: Vec<_> = self.ancestry(element).map(|part| self.name(part)).collect();
        names.reverse();
        names
    }

    pub(crate) fn qualified_name(&self, element: Element) -> String {
        self.path(element).join("::")
    }

    /// Whether a user's word is the element's id, its title, or the end of its qualified name.
    pub(crate) fn is_called(&self, element: Element, word: &str) -> bool {
        let is_qualified = || {
            self.qualified_name(element)
                .strip_suffix(word)
                .is_some_and(|outer| outer.is_empty() || outer.ends_with("::"))
        };
        self[self.label(element).id] == *word
            || self.title(element) == word
            || (word.ends_with(&*self.name(element)) && is_qualified())
    }

    pub(crate) fn classifiers_by_name(&self) -> ByName {
        self.index_by_name(|_| true)
    }

    pub(crate) fn index_by_name(&self, is_included: impl Fn(&Classifier) -> bool) -> ByName {
        let ids = self.classifiers.iter().filter(|(_, class)| is_included(class)).map(|(id, _)| id);
        ByName(ids.sorted_by_key(|&id| &self[self[id].label.name]).collect())
    }

    pub(crate) fn namesakes(&self, ByName(sorted): &ByName, name: &str) -> Vec<ClassifierId> {
        let name_of = |&id: &ClassifierId| &self[self[id].label.name];
        let from = &sorted[sorted.partition_point(|id| name_of(id) < name)..];
        from.iter().copied().take_while(|id| name_of(id) == name).collect()
    }

    /// The only classifier that is called so, or else the only one in the nearest namespace.
    pub(crate) fn nearest_called(
        &self,
        named: &ByName,
        name: &str,
        inside: Option<Element>,
    ) -> Option<ClassifierId> {
        let namesakes = self.namesakes(named, name.rsplit("::").next()?).into_iter();
        let called = namesakes.filter(|&class| {
            !name.contains("::") || self.is_called(Element::Classifier(class), name)
        });
        let around = inside.into_iter().flat_map(|inside| self.ancestry(inside)).collect_vec();
        let distance = |&class: &ClassifierId| {
            let shared = |outer| around.iter().position(|&namespace| namespace == outer);
            self.ancestry(Element::Classifier(class)).find_map(shared).unwrap_or(usize::MAX)
        };
        called.min_set_by_key(distance).into_iter().exactly_one().ok()
    }

    /// Whether the element, or a namespace around it, is called so.
    pub(crate) fn lies_in(&self, element: Element, word: &str) -> bool {
        self.ancestry(element).any(|outer| self.is_called(outer, word))
    }
}
