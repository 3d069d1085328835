//! Constraints and comments, and the xors among them.

use std::cell::OnceCell;

use foldhash::HashSet;
use itertools::Itertools;

use super::{Item, Linker};
use crate::model::{Constraint, ConstraintId, Element, Label, PropertyId, Text};
use crate::read::document::Value;
use crate::read::vocabulary::{Feature, Kind};

impl Linker<'_> {
    pub(super) fn constraints(&mut self) {
        let operations = self.items_with(&[Kind::Operation], &[Feature::Condition]);
        let conditions: HashSet<Item> = operations
            .flat_map(|operation| self.referents(operation, Feature::Condition))
            .collect();
        let by_name = OnceCell::new();
        for item in self.items(&[Kind::Constraint, Kind::Comment]) {
            if self.original(item).is_some() || conditions.contains(&item) {
                continue;
            }
            let label = self.label(item);
            let body =
                self.get_specification(item).0.map_or(label.comment, |body| self.plain(item, body));
            let stated =
                self.values(item, Feature::Subject).filter_map(|value| self.find(item, value));
            let owner = self.parent(item).filter(|_| !self.has(item, Feature::Subject));
            let subjects = stated
                .chain(owner)
                .filter_map(|subject| self.element(subject))
                .unique()
                .collect_vec();
            let is_xor = says_xor(&self.model[label.name]) || says_xor(&self.model[body]);
            if self.kind(item) == Kind::Constraint {
                if is_xor || self.is_structural(item, body) {
                    let unresolved = self
                        .values(item, Feature::Subject)
                        .filter(|value| matches!(value, Value::Id(_) | Value::Node(_)))
                        .count()
                        > self.resolve_all(item, Feature::Subject).len();
                    let id = self.constrain(label, is_xor, body, subjects, unresolved);
                    if !is_xor {
                        self.parse_constraint(item, id, &by_name);
                    } else if self.values(item, Feature::Subject).contains(&Value::Boolean(false)) {
                        self.model.constraints[id].invariants =
                            Err("it cannot be told which associations it means");
                    }
                }
            } else if is_xor && subjects.iter().any(|&subject| self.has_links(subject)) {
                let unresolved = self
                    .values(item, Feature::Subject)
                    .any(|value| self.find(item, value).is_none());
                self.constrain(label, true, body, subjects, unresolved);
            } else {
                self.comment(body, &subjects);
            }
        }
        self.xor_dependencies();
    }

    /// The body of a constraint and its language. Of bodies in several languages, that is the one in OCL.
    pub(super) fn get_specification(&self, item: Item) -> (Option<Text>, &str) {
        let list_texts = |feature| self.document(item).all_texts(item.node, feature);
        let languages = list_texts(Feature::Language).map(|language| &self.model[language]);
        let mut pairs = list_texts(Feature::Body).zip(languages);
        match pairs
            .find(|(body, language)| !body.is_empty() && language.to_lowercase().contains("ocl"))
        {
            Some((body, language)) => (Some(body), language),
            None => (
                list_texts(Feature::Body).find(|body| !body.is_empty()),
                self.text(item, Feature::Language),
            ),
        }
    }

    /// Guards, and the conditions of operations, say nothing about which objects exist.
    fn is_structural(&self, item: Item, body: Text) -> bool {
        let is_blank = body.is_empty() && self.document(item)[item.node].name.is_empty();
        let is_on_operations = self
            .referents(item, Feature::Subject)
            .map(|subject| self.kind(subject))
            .all_equal_value()
            .ok()
            == Some(Kind::Operation);
        !is_blank
            && !is_on_operations
            && self.parent(item).is_none_or(|owner| self.element(owner).is_some())
    }

    fn has_links(&self, element: Element) -> bool {
        matches!(element, Element::Property(_)) || self.as_association(element).is_some()
    }

    fn constrain(
        &mut self,
        label: Label,
        is_xor: bool,
        body: Text,
        subjects: Vec<Element>,
        is_partial: bool,
    ) -> ConstraintId {
        let link = |subject| {
            self.as_association(subject).filter(|_| is_xor).map_or(subject, Element::Association)
        };
        let constrained = subjects.into_iter().map(link).collect();
        self.model.constraints.alloc(Constraint {
            label,
            is_xor,
            is_partial,
            body,
            constrained,
            is_informal: false,
            choice: None,
            invariants: Ok(Vec::new()),
        })
    }

    fn comment(&mut self, body: Text, subjects: &[Element]) {
        for &subject in subjects {
            let model = &mut self.model;
            let label = match subject {
                Element::Package(id) => &mut model.packages[id].label,
                Element::Classifier(id) => &mut model.classifiers[id].label,
                Element::Association(id) => &mut model.associations[id].label,
                Element::Property(id) => &mut model.properties[id].label,
                _ => continue,
            };
            if label.comment.is_empty() {
                label.comment = body;
            }
        }
    }

    /// Makes the members of each «Union» the alternatives of an xor.
    pub(super) fn add_choices(&mut self) {
        if !self.model.classifiers.values().any(|class| class.is_choice) {
            return;
        }
        let model = &self.model;
        let get_union = |end: PropertyId| {
            let class = model
                .holder(end)
                .filter(|&class| model[class].is_choice && !model[end].is_static)?;
            // The way back to whatever has a value of the union is no member.
            let is_member = model.opposite(end).is_none_or(|near| {
                let far = &model[end];
                far.label.namespace == Some(Element::Classifier(class))
                    || far.is_composite
                    || (far.multiplicity.lower > 0
                        && !far.label.name.is_empty()
                        && !model[near].is_composite)
            });
            is_member.then_some((class, Element::Property(end)))
        };
        let members =
            model.properties.iter().filter_map(|(end, _)| get_union(end)).into_group_map();
        for (class, members) in members.into_iter().sorted() {
            let name = self.model.texts.add("«Union»");
            let label = Label {
                name,
                place: self.model[class].label.place,
                namespace: Some(Element::Classifier(class)),
                ..Label::default()
            };
            let id = self.constrain(label, true, Text::default(), members, false);
            self.model.constraints[id].choice = Some(class);
        }
    }

    /// Where a tool cannot draw a constraint between two lines, authors draw a dependency.
    fn xor_dependencies(&mut self) {
        for item in self.items(&[Kind::Dependency]) {
            let Some(Element::Dependency(id)) = self.element(item) else { continue };
            let dependency = &self.model[id];
            let subjects =
                dependency.clients.iter().chain(&dependency.suppliers).copied().collect_vec();
            if subjects.iter().all(|&subject| self.has_links(subject))
                && (says_xor(&self.model[dependency.label.name])
                    || self.stereotypes(item).iter().any(|name| name == "xor"))
            {
                self.constrain(dependency.label, true, Text::default(), subjects, false);
            }
        }
    }
}

/// Matches `xor`, `{ XOR }`, `xor2` and `XOR: Containment`, but no sentence or expression.
fn says_xor(text: &str) -> bool {
    let word = text.split(':').next().unwrap_or_default();
    word.trim_matches(|c: char| !c.is_alphabetic()).eq_ignore_ascii_case("xor")
}
