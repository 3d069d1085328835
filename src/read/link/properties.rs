//! Associations, their ends, and attributes.

use foldhash::HashMap;
use itertools::Itertools;
use smallvec::SmallVec;

use super::{Item, Linker};
use crate::model::{
    Association, AssociationId, ClassifierKind, Element, Label, OmissionKind, Property, PropertyId,
    PropertyRole, Refinement, numbered,
};
use crate::read::bounds::Bounds;
use crate::read::document::Value;
use crate::read::grammar::contains_word;
use crate::read::label::EndLabel;
use crate::read::label::parse_modifiers;
use crate::read::vocabulary::{Feature, Kind};

const PROPERTIES: &[Kind] = &[Kind::Property, Kind::Port, Kind::AssociationEnd, Kind::Reference];

type Ends = SmallVec<[Item; 4]>;

impl Linker<'_> {
    pub(super) fn associations(&mut self) {
        let mut claims: HashMap<Item, Ends> = HashMap::default();
        for end in self.items_with(PROPERTIES, &[Feature::Association]) {
            if let Some(association) =
                self.values(end, Feature::Association).find_map(|value| self.find(end, value))
            {
                claims.entry(association).or_default().push(end);
            }
        }
        for item in self.items(&[Kind::Association, Kind::AssociationClass]) {
            let mut ends = self.listed_ends(item);
            if ends.len() < 2 {
                ends = ends
                    .iter()
                    .chain(claims.get(&item).into_iter().flatten())
                    .copied()
                    .unique()
                    .collect();
            }
            if self
                .original(item)
                .is_some_and(|first| first.file != item.file || self.has_same_ends(first, item))
            {
                continue;
            }
            let tied = self
                .values(item, Feature::AssociationClass)
                .find_map(|class| self.find(item, class));
            let class = self.element(tied.unwrap_or(item)).and_then(Element::classifier);
            if ends.is_empty() && tied.is_none() && class.is_some() {
                continue;
            }
            let label = self.label(item);
            let association = self.association(label, &ends);
            if self.element(item).is_none() {
                self.define(item, Element::Association(association));
            }
            if let Some(class) =
                class.filter(|class| !self.associations_of_classes.contains_key(class))
            {
                self.model.associations[association].class = Some(class);
                self.associations_of_classes.insert(class, association);
            }
        }
        self.opposites();
    }

    fn has_same_ends(&self, first: Item, second: Item) -> bool {
        let ends =
            |item| self.values(item, Feature::MemberEnd).map(move |end| self.spelling(item, end));
        ends(first).eq(ends(second))
    }

    fn listed_ends(&mut self, item: Item) -> Ends {
        let is_end = |linker: &Self, end: &Item| PROPERTIES.contains(&linker.kind(*end));
        let owned = self.values(item, Feature::OwnedEnd).filter_map(|end| self.find(item, end));
        let owned: Ends = owned.filter(|end| is_end(self, end)).collect();
        let document = self.document(item);
        let mut ends = Ends::new();
        for member in self.values(item, Feature::MemberEnd) {
            // Where ids repeat, the association means its own end.
            let is_member = |end: &&Item| {
                let id = document[end.node].id.map(Value::Id).filter(|_| end.file == item.file);
                id.is_some_and(|id| {
                    id == member || self.spelling(item, id) == self.spelling(item, member)
                })
            };
            let own =
                owned.iter().take(4).find(|end| is_member(end) && !ends.contains(end)).copied();
            ends.extend(own.or_else(|| self.resolve(item, member)).filter(|end| is_end(self, end)));
        }
        if ends.len() == 2 && ends[0] != ends[1] && owned.iter().all(|end| ends.contains(end)) {
            return ends;
        }
        // An association class may own attributes that a tool wrote as ends.
        let unlisted = if ends.len() < 2 { owned } else { Ends::new() };
        ends.into_iter().chain(unlisted).unique().collect()
    }

    /// Ecore has no associations: two references that name each other make one.
    fn opposites(&mut self) {
        for item in self.items(&[Kind::Reference]) {
            let Some(&opposite) = self.resolve_all(item, Feature::Opposite).first() else {
                continue;
            };
            if opposite != item
                && self.kind(opposite) == Kind::Reference
                && self.element(item).or(self.element(opposite)).is_none()
            {
                let (near, far) = (self.label(item), self.label(opposite));
                let name = format!("{}-{}", &self.model[far.name], &self.model[near.name]);
                let label = Label {
                    name: self.model.texts.add(&name),
                    place: near.place,
                    namespace: near.namespace.and_then(|class| self.model.label(class).namespace),
                    ..Label::default()
                };
                self.association(label, &[opposite, item]);
            }
        }
    }

    fn association(&mut self, label: Label, items: &[Item]) -> AssociationId {
        let id = numbered(self.model.associations.len());
        let ends: SmallVec<[PropertyId; 4]> =
            items.iter().map(|&end| self.property(end, PropertyRole::End(id))).collect();
        for (&end, &item) in ends.iter().zip(items) {
            if self.parent(item).is_some_and(|outer| self.kind(outer) == Kind::Association) {
                self.model.properties[end].label.namespace = Some(Element::Association(id));
            }
        }
        // UML 1 stores the diamond and the qualifier on the end where they are drawn.
        if ends.len() == 2 && self.kind(items[0]) == Kind::AssociationEnd {
            let marks = [ends[1], ends[0]]
                .map(|end| (self.model[end].is_composite, self.model[end].is_qualified));
            for (&end, mark) in ends.iter().zip(marks) {
                let end = &mut self.model.properties[end];
                (end.is_composite, end.is_qualified) = mark;
            }
        }
        self.model.associations.alloc(Association { label, ends, class: None })
    }

    pub(super) fn attributes(&mut self) {
        let qualifiers: foldhash::HashSet<Item> = self
            .items_with(PROPERTIES, &[Feature::Qualifier])
            .flat_map(|end| self.values(end, Feature::Qualifier).map(move |key| (end, key)))
            .filter_map(|(end, key)| self.find(end, key))
            .collect();
        for item in self.items(PROPERTIES) {
            if self.element(item).is_none()
                && let Some(owner) = self.owner(item)
                && !matches!(
                    self.model[owner].kind,
                    ClassifierKind::Enumeration | ClassifierKind::Other
                )
                && self
                    .original(item)
                    .is_none_or(|first| first.file == item.file && self.owner(first) != Some(owner))
                && !qualifiers.contains(&item)
            {
                self.resolve_all(item, Feature::Association);
                self.property(item, PropertyRole::Attribute(owner));
            }
        }
    }

    fn property(&mut self, item: Item, role: PropertyRole) -> PropertyId {
        let (mut label, id) = (self.label(item), numbered(self.model.properties.len()));
        let mut bounds = self.read_bounds(item);
        if self.dialect(item).has_labels_as_names && matches!(role, PropertyRole::End(_)) {
            let text = self.model[label.name].to_owned();
            let typed = EndLabel::parse(&text);
            label.name = self.model.texts.add(typed.role);
            bounds = typed.bounds.map_or(bounds, |typed| typed.1);
        }
        if let Some(text) = bounds.unreadable {
            self.unreadable_bounds.push((id, self.model.omissions.len()));
            self.omit(item, OmissionKind::Bound, text);
        }
        let property = Property {
            label,
            role,
            classifier: self.type_of(item),
            multiplicity: bounds.multiplicity,
            is_composite: self.is_composite(item),
            is_unique: self.read_flag(item, Feature::IsUnique) != Some(false)
                && !parse_modifiers(self.text(item, Feature::Multiplicity)).any(|modifier| {
                    matches!(modifier.word, "nonunique" | "bag" | "seq" | "sequence")
                }),
            is_qualified: self.has(item, Feature::Qualifier),
            is_port: self.kind(item) == Kind::Port,
            is_union: self.flag(item, Feature::IsUnion),
            is_static: self.flag(item, Feature::IsStatic),
        };
        self.model.has_repeating_ends |= !property.is_unique || property.is_qualified;
        self.define(item, Element::Property(id));
        self.model.properties.alloc(property)
    }

    fn is_composite(&mut self, item: Item) -> bool {
        let aggregation = self.text(item, Feature::Aggregation);
        if aggregation.eq_ignore_ascii_case("composite") {
            return true;
        }
        if !aggregation.is_empty() && !contains_word(&["none", "shared", "aggregate"], aggregation)
        {
            self.omit(
                item,
                OmissionKind::Unknown,
                format!("the aggregation `{aggregation}` is not known"),
            );
        }
        self.flag(item, Feature::Containment)
    }

    fn read_bounds(&self, item: Item) -> Bounds {
        let (document, dialect) = (self.document(item), self.dialect(item));
        let get_texts = |holder: Item, feature| {
            self.document(holder)
                .all_texts(holder.node, feature)
                .map(|text| self.decoded(item, text))
        };
        let stated = self
            .values(item, Feature::Multiplicity)
            .find(|value| !matches!(value, Value::Text(text) if text.is_empty()));
        let holder = match stated {
            Some(Value::Bounds(index)) => return document.bounds[index as usize].clone(),
            // XMI 1 may share one multiplicity between ends, by its id.
            Some(Value::Text(text)) => {
                document.ids.find(&self.model[text], &self.model.texts).map(Value::Node)
            }
            other => other,
        };
        let holder = holder
            .and_then(|value| self.find(item, value))
            .filter(|&found| self.kind(found) == Kind::Multiplicity);
        match (holder, stated) {
            (Some(holder), _) => {
                let pairs = get_texts(holder, Feature::Lower)
                    .zip(get_texts(holder, Feature::Upper))
                    .collect_vec();
                Bounds::parse_pairs(pairs.iter().map(|(lower, upper)| (&**lower, &**upper)))
                    .unwrap_or_else(|| Bounds::unstated(dialect.unstated))
            }
            (None, Some(Value::Text(text))) => Bounds::parse(&self.decoded(item, text)),
            _ => {
                let [lower, upper] =
                    [Feature::Lower, Feature::Upper].map(|feature| get_texts(item, feature).next());
                Bounds::parse_separate(lower.as_deref(), upper.as_deref(), dialect)
            }
        }
    }

    pub(super) fn refinements(&mut self) {
        for item in self.items_with(PROPERTIES, &[Feature::Subsets, Feature::Redefines]) {
            let Some(Element::Property(narrow)) = self.element(item) else { continue };
            for (feature, redefines) in [(Feature::Subsets, false), (Feature::Redefines, true)] {
                for wide in self.resolve_all(item, feature) {
                    if let Some(Element::Property(wide)) =
                        self.element(wide).filter(|_| wide != item)
                    {
                        self.model.refinements.push(Refinement { narrow, wide, redefines });
                    }
                }
            }
        }
    }
}
