//! A small valid object diagram, in the model's own terms.

use std::collections::BTreeMap;
use std::time::Duration;

use dashu_int::IBig;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::check::{DEFAULT_TIMEOUT, Report};
use crate::coverage::{describe_doubt, find_broken_singletons};
use crate::deadline::Deadline;
use crate::english::list;
use crate::explain::growth;
use crate::finding::Remark;
use crate::model::{
    ClassifierId, ClassifierKind, Element, Hierarchy, LinkCounting, Model, PropertyId,
    PropertyRole, Unchecked,
};
use crate::ontology::{Concept, Entity, Ontology};
use crate::reason::{Instance, Sample, Status, decide, sample};
use crate::rules::{Neighbours, Scope, View, concept, element, role_towards, transform, xsd_type};

/// The most attribute values and repeated links, for each object that `max_objects` allows.
const MAX_VALUES_PER_OBJECT: u64 = 100;

/// What to build an instance of.
#[derive(Clone, Debug)]
pub struct InstanceOptions {
    /// The name, qualified name or id of one class. Without it, all that is live is populated.
    pub class: Option<String>,
    /// Past this many objects, only the population of each class is given.
    pub max_objects: usize,
    /// How long reasoning may take.
    pub timeout: Duration,
}

impl Default for InstanceOptions {
    fn default() -> Self {
        Self { class: None, max_objects: 10_000, timeout: DEFAULT_TIMEOUT }
    }
}

/// Why there is no instance.
#[derive(Debug, thiserror::Error)]
pub enum InstanceError {
    /// The model has no such class, or several.
    #[error("{0}")]
    NoSuchClass(String),
    /// The class is dead, or every class is. The report says why.
    #[error("no finite instance populates it")]
    Dead(Box<Report>),
    /// Its mandatory attribute values and repeated links are past the limit.
    #[error(
        "the instance needs more than {0} attribute values or repeated links; `--max-objects` allows more"
    )]
    TooManyValues(u64),
    /// The search gave no answer.
    #[error("undecided: {0}")]
    Undecided(&'static str),
}

/// Objects and links that meet every checked constraint of a model, or their numbers.
pub struct ObjectDiagram {
    pub(crate) model: Model,
    pub(crate) content: Content,
    /// The classes that were wanted, but that it leaves empty.
    pub(crate) absent: Vec<Element>,
    /// The formal constraints that it may break.
    pub(crate) unchecked: Vec<Unchecked>,
}

pub enum Content {
    Objects(Vec<Object>, Vec<Link>),
    Population { classes: Vec<(ClassifierId, IBig)>, objects: IBig, why: Vec<Remark> },
}

pub struct Object {
    pub name: String,
    /// The most specific ones.
    pub classes: Vec<ClassifierId>,
    pub values: Vec<(PropertyId, Vec<serde_json::Value>)>,
}

#[derive(Clone)]
pub struct Link {
    /// An association, or an attribute, whose owner then comes first.
    pub relationship: Element,
    pub ends: Vec<usize>,
    pub object: Option<usize>,
}

impl Model {
    /// Builds a small instance, which has passed the independent checker.
    pub fn instance(self, options: &InstanceOptions) -> Result<ObjectDiagram, InstanceError> {
        let deadline = Deadline::after(options.timeout);
        let hierarchy = Hierarchy::new(&self);
        let class = options.class.as_deref().map(|name| self.class_named(name)).transpose()?;
        let scope = class
            .and_then(|class| {
                Neighbours::new(&hierarchy).scope_of(Element::Classifier(class), usize::MAX)
            })
            .unwrap_or_else(|| Scope::whole(&self));
        let Ontology { axioms, mut unchecked, provisional, .. } =
            transform(&View::new(&hierarchy, &scope, &[]));
        // An invariant that could not be parsed belongs to no scope.
        let unparsed = self
            .constraints
            .iter()
            .filter(|(_, constraint)| !constraint.is_xor && !constraint.is_informal);
        unchecked.extend(unparsed.filter(|_| class.is_some()).filter_map(|(id, constraint)| {
            Some(Unchecked::formal(Element::Constraint(id), *constraint.invariants.as_ref().err()?))
        }));
        unchecked.extend(provisional.into_iter().map(|entry| entry.0).chain(self.list_omissions()));
        unchecked.retain(|entry| entry.is_formal);
        let value_limit = MAX_VALUES_PER_OBJECT.saturating_mul(options.max_objects as u64);
        let decision = decide(&axioms, deadline);
        let asked = decision
            .statuses()
            .filter(|known| class.is_none_or(|class| known.0 == Entity::Concept(concept(class))))
            .collect_vec();
        let wanted: HashSet<Entity> =
            asked.iter().filter(|known| known.1 == Status::Live).map(|known| known.0).collect();
        if wanted.is_empty() {
            return Err(match asked.iter().find(|known| known.1 != Status::Dead) {
                Some(&(_, Status::Undecided(doubt))) => {
                    InstanceError::Undecided(describe_doubt(doubt))
                }
                _ if asked.is_empty() => {
                    InstanceError::NoSuchClass("the model has no classes".into())
                }
                _ => InstanceError::Dead(Box::new(self.check(options.timeout).about(class))),
            });
        }
        let (content, populated) = match sample(&axioms, &wanted, options.max_objects, deadline)
            .map_err(|doubt| InstanceError::Undecided(describe_doubt(doubt)))?
        {
            Sample::Instance(instance) => {
                let singletons = find_broken_singletons(&self, &instance).into_iter();
                unchecked.extend(singletons.map(|class| {
                    Unchecked::formal(class, "it is a «singleton» with several objects")
                }));
                let content = diagram(&hierarchy, &instance, value_limit)
                    .ok_or(InstanceError::TooManyValues(value_limit))?;
                (content, instance.objects.into_iter().flatten().collect::<HashSet<_>>())
            }
            Sample::TooLarge(population) => {
                let populated = population.classes.iter().map(|class| class.0).collect();
                let classes = population
                    .classes
                    .into_iter()
                    .filter_map(|(class, count)| Some((classifier(class)?, count)))
                    .collect();
                (
                    Content::Population {
                        classes,
                        objects: population.objects,
                        why: growth(&self, &population.growth),
                    },
                    populated,
                )
            }
        };
        let absent = asked
            .iter()
            .filter(
                |known| matches!(known.0, Entity::Concept(class) if !populated.contains(&class)),
            )
            .map(|known| element(known.0))
            .collect();
        Ok(ObjectDiagram { model: self, content, absent, unchecked })
    }

    fn class_named(&self, name: &str) -> Result<ClassifierId, InstanceError> {
        let classes =
            self.classifiers.iter().filter(|(_, class)| class.kind.has_objects()).map(|(id, _)| id);
        match classes.filter(|&id| self.is_called(Element::Classifier(id), name)).collect_vec()[..]
        {
            [class] => Ok(class),
            [] => Err(InstanceError::NoSuchClass(format!("the model has no class `{name}`"))),
            ref several => {
                let spelled = several.iter().map(|&id| {
                    format!(
                        "{} (id {})",
                        self.qualified_name(Element::Classifier(id)),
                        self.id(Element::Classifier(id))
                    )
                });
                Err(InstanceError::NoSuchClass(format!("`{name}` may be {}", list(spelled, "or"))))
            }
        }
    }
}

impl Report {
    /// Keeps only the conflicts, and of those only the ones that empty a class, if one is given.
    fn about(mut self, class: Option<ClassifierId>) -> Self {
        let empties = |elements: &[Element]| {
            class.is_none_or(|class| elements.contains(&Element::Classifier(class)))
        };
        self.findings.retain(|finding| {
            !finding.causes.is_empty()
                && (empties(&finding.elements) || empties(&finding.consequences))
        });
        self
    }
}

fn classifier(concept: Concept) -> Option<ClassifierId> {
    element(Entity::Concept(concept)).classifier()
}

/// None, if it needs more than `remaining_values` attribute values and repeated links.
fn diagram(
    hierarchy: &Hierarchy,
    instance: &Instance,
    mut remaining_values: u64,
) -> Option<Content> {
    let model = hierarchy.model;
    let links = instance.links.iter().map(|link| Link {
        relationship: element(Entity::Relation(link.relation)),
        ends: link.ends.iter().map(|&object| object as usize).collect(),
        object: link.object.map(|object| object as usize),
    });
    let mut links = links.collect_vec();
    adjust_repeated_links(model, &mut links, &mut remaining_values)?;
    links.sort_by(|first, second| {
        (first.relationship, &first.ends).cmp(&(second.relationship, &second.ends))
    });
    let chosen_members = find_chosen_members(model, &links);
    let mandatory = model.properties.iter().filter(|&(id, property)| {
        property.multiplicity.lower > 0 && !property.is_static && role_towards(model, id).is_none()
    });
    let attributes = mandatory.filter_map(|(id, property)| match property.role {
        PropertyRole::Attribute(owner) => Some((owner, id)),
        PropertyRole::End(_) => None,
    });
    let attributes = attributes.into_group_map();
    let mut numbers: HashMap<String, u64> = HashMap::default();
    let object = |(index, concepts): (usize, &Vec<Concept>)| {
        let all =
            concepts.iter().filter_map(|&class| classifier(class)).sorted_unstable().collect_vec();
        let inherited: HashSet<ClassifierId> = all
            .iter()
            .flat_map(|&class| hierarchy.above(class))
            .map(|&id| model[id].general)
            .collect();
        let mut classes =
            all.iter().copied().filter(|class| !inherited.contains(class)).collect_vec();
        classes.extend(all.first().filter(|_| classes.is_empty()));
        let stem = stem(&model.class_name(classes[0]));
        let number = *numbers.entry(stem.clone()).and_modify(|number| *number += 1).or_insert(1);
        let mut values = Vec::new();
        for (class, mandatory) in
            all.iter().filter_map(|class| Some((*class, attributes.get(class)?)))
        {
            let attribute_count = match model[class].is_choice {
                true => usize::from(!chosen_members.contains(&(class, index))),
                false => mandatory.len(),
            };
            for &attribute in &mandatory[..attribute_count] {
                let count = model[attribute].multiplicity.lower;
                remaining_values = remaining_values.checked_sub(count)?;
                let numbers = (1..=count).map(|offset| (number - 1) * count + offset);
                values.push((
                    attribute,
                    numbers.map(|number| value(model, attribute, number)).collect(),
                ));
            }
        }
        Some(Object { name: format!("{stem}{number}"), classes, values })
    };
    Some(Content::Objects(
        instance.objects.iter().enumerate().map(object).collect::<Option<_>>()?,
        links,
    ))
}

/// Each «Union» with each of its objects that has chosen a member which holds objects.
fn find_chosen_members(model: &Model, links: &[Link]) -> HashSet<(ClassifierId, usize)> {
    let unions = model.constraints.values().filter_map(|xor| Some((xor.choice?, &xor.constrained)));
    let members =
        unions.flat_map(|(class, members)| members.iter().map(move |&member| (class, member)));
    let roles = members.filter_map(|(class, member)| {
        let Element::Property(end) = member else { return None };
        Some((model.relationship(end), (class, role_towards(model, end)?.end as usize)))
    });
    let roles = roles.into_group_map();
    let choices = links.iter().flat_map(|link| {
        roles
            .get(&link.relationship)
            .into_iter()
            .flatten()
            .map(|&(class, end)| (class, link.ends[end]))
    });
    choices.collect()
}

/// Undoes the two ways in which the axioms simplify an association with unique and non-unique ends.
fn adjust_repeated_links(
    model: &Model,
    links: &mut Vec<Link>,
    remaining_links: &mut u64,
) -> Option<()> {
    let mut groups: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (index, link) in links.iter().enumerate().filter(|_| model.has_repeating_ends) {
        let Element::Association(id) = link.relationship else { continue };
        let counted_end = match model.get_link_counting(id) {
            LinkCounting::Uniform => None,
            LinkCounting::DistinctTuples(end) => {
                model[id].ends.iter().position(|&other| other == end)
            }
            LinkCounting::RepeatedLinks => {
                model[id].ends.iter().position(|&end| !model.allows_repeats(end))
            }
        };
        if let Some(end_index) = counted_end {
            let mut others = link.ends.clone();
            others.remove(end_index);
            groups.entry((id, end_index, others)).or_default().push(index);
        }
    }
    for ((id, end_index, _), indices) in groups {
        let (end, first) = (model[id].ends[end_index], links[indices[0]].clone());
        let (bounds, count) = (&model[end].multiplicity, indices.len() as u64);
        if model.allows_repeats(end) {
            let gap = bounds.gaps.iter().find(|gap| gap.0 < count && count < gap.1);
            let missing_count = gap.map_or(bounds.lower, |gap| gap.1).saturating_sub(count);
            *remaining_links = remaining_links.checked_sub(missing_count)?;
            links.extend(std::iter::repeat_n(first, missing_count as usize));
        } else if bounds.lower <= 1 {
            indices
                .into_iter()
                .for_each(|index| links[index].ends[end_index] = first.ends[end_index]);
        }
    }
    Some(())
}

/// `monopolyGame` for `Monopoly Game`. It never ends in a digit, so a number can follow it.
fn stem(class: &str) -> String {
    let letters: String = class.chars().filter(|letter| letter.is_alphanumeric()).collect();
    let capitals = letters.find(|letter: char| !letter.is_uppercase()).unwrap_or(letters.len());
    match letters[..capitals].to_lowercase() + &letters[capitals..] {
        stem if stem.is_empty() => "object".into(),
        stem if stem.ends_with(char::is_numeric) => stem + "_",
        stem => stem,
    }
}

/// The `number`th value of an attribute's type.
fn value(model: &Model, attribute: PropertyId, number: u64) -> serde_json::Value {
    let text = |stem: &str| format!("{stem} {number}").into();
    let Some(class) = model[attribute].classifier else {
        return text(&model.name(Element::Property(attribute)));
    };
    let literals = &model[class].literals;
    match xsd_type(&model.class_name(class)) {
        _ if model[class].kind == ClassifierKind::Enumeration && !literals.is_empty() => {
            model[literals[(number - 1) as usize % literals.len()]].into()
        }
        Some("string") => text(&model.name(Element::Property(attribute))),
        Some("boolean") => (number % 2 == 1).into(),
        Some("double" | "float" | "decimal") => (number as f64).into(),
        Some("dateTime") => format!("{}-01-01", 2000 + number % 8000).into(),
        Some("anyURI") => format!("urn:example:{number}").into(),
        Some("byte") => (number as i8).into(),
        Some(_) => number.into(),
        None => text(&model.class_name(class)),
    }
}
