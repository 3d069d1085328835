//! A [`Diagram`] to the elements and facts of a [`Document`], with a mark for each constraint.

use std::collections::HashMap;

use itertools::Itertools;

use super::diagram::{AttributeType, Diagnostic, Diagram, End, Swap};
use super::notes::word;
use super::source::{MappedText, SourceOmission};
use crate::graph::reachable;
use crate::model::{Aspect, Mark, OmissionKind};
use crate::read::document::{Document, NodeId, Value};
use crate::read::markup::{decode_characters, find_stereotypes, render_plain as plain};
use crate::read::ocl::Declaration;
use crate::read::vocabulary::{Feature, Kind};

/// Adds to a document what needs the source of a slice of `text`.
pub struct SpanWriter<'a> {
    pub text: &'a MappedText,
    pub document: &'a mut Document,
}

impl SpanWriter<'_> {
    fn get_offset(&self, at: &str) -> u32 {
        self.text.locate(at).range.start as u32
    }

    /// `instead` is None if no edit of the text drops the constraint.
    fn add_mark(
        &mut self,
        node: NodeId,
        aspect: Aspect,
        text: &str,
        instead: Option<&'static str>,
    ) {
        let (element, span) = (self.document[node].offset, self.text.locate(text));
        let instead = instead.filter(|_| span.is_verbatim);
        self.document.script.marks.push(Mark { element, aspect, span: span.range, instead });
    }

    pub fn add_invariant(&mut self, declaration: &Declaration, parent: Option<NodeId>) {
        let node = declaration.add_to(
            self.document,
            parent,
            self.get_offset(declaration.whole),
            decode_characters,
        );
        self.add_mark(node, Aspect::Statement, declaration.whole, Some(""));
    }

    pub fn add_diagnostic(&mut self, &Diagnostic { text, problem }: &Diagnostic) {
        SourceOmission::unknown(self.text.locate(text).range, text, problem).add_to(self.document);
    }
}

pub struct Emitter<'a> {
    diagram: &'a Diagram<'a>,
    writer: SpanWriter<'a>,
    root: Option<NodeId>,
    /// What every id starts with.
    prefix: String,
    classes: Vec<NodeId>,
    properties: Vec<Property<'a>>,
    /// How often each id has been wanted.
    ids: foldhash::HashMap<String, u32>,
}

struct Property<'a> {
    node: NodeId,
    end: &'a End<'a>,
    /// The class whose objects have it.
    holder: Option<usize>,
    /// Its association's name or its class's, and its own.
    names: [String; 2],
}

impl<'a> Emitter<'a> {
    /// `number` tells it from the other diagrams of its file.
    pub fn emit(mut diagram: Diagram, number: Option<usize>, writer: SpanWriter) {
        diagram.join_lines();
        diagram.read_constraints();
        diagram.drop_removed_lines();
        let (xors, sets) = (diagram.xors(), diagram.sets());
        let name = number.map(|number| {
            if diagram.title.is_empty() {
                format!("diagram {number}")
            } else {
                plain(diagram.title)
            }
        });
        let prefix = number.map_or(String::new(), |number| format!("{number}:"));
        let mut emitter = Emitter {
            diagram: &diagram,
            writer: SpanWriter { text: writer.text, document: writer.document },
            root: None,
            prefix,
            classes: Vec::new(),
            properties: Vec::new(),
            ids: Default::default(),
        };
        let start = diagram.classes.first().map_or(diagram.start, |class| class.key);
        emitter.root = name.map(|name| emitter.node(Kind::Package, None, start, &name));
        emitter.classifiers();
        let associations = emitter.associations();
        let ends = emitter.properties.len();
        emitter.attributes();
        let attributes =
            emitter.properties[ends..].iter().map(|attribute| attribute.node).collect_vec();
        emitter.refinements();
        let generalizations = emitter.generalizations();
        for set in sets {
            let node = emitter.node(Kind::GeneralizationSet, emitter.root, set.texts[0], set.name);
            let members = set
                .members
                .iter()
                .map(|&line| generalizations[line].map_or(Value::Boolean(false), Value::Node));
            members.for_each(|member| {
                emitter.writer.document.add(node, Feature::Generalization, member)
            });
            for (words, feature, aspect, instead) in [
                (&["disjoint"][..], Feature::IsDisjoint, Aspect::Disjoint, "overlapping"),
                (&["complete", "covering"], Feature::IsCovering, Aspect::Covering, "incomplete"),
            ] {
                for flag in set.texts.iter().filter_map(|text| word(text, words)) {
                    emitter.writer.document.set_flag(node, feature, true);
                    emitter.mark(node, aspect, (flag, instead));
                }
            }
        }
        for xor in xors {
            let node = emitter.node(Kind::Constraint, emitter.root, xor.texts[0], "xor");
            let lines = xor
                .associations
                .iter()
                .filter_map(|&line| associations[line])
                .chain(xor.attributes.iter().map(|&place| attributes[place]))
                .map(Value::Node);
            // A subject that is no element makes the linker distrust the list.
            let unknown = xor.is_doubtful.then_some(Value::Boolean(false));
            lines
                .chain(unknown)
                .for_each(|subject| emitter.writer.document.add(node, Feature::Subject, subject));
            xor.texts.iter().for_each(|text| emitter.mark(node, Aspect::Statement, (text, "")));
        }
        emitter.dependencies();
        emitter.constraints();
        for &file in &diagram.imports {
            let offset = emitter.writer.get_offset(file);
            emitter.writer.document.imports.push((offset, file.into()));
        }
        for &name in &diagram.machines {
            let (offset, reason) =
                (emitter.writer.get_offset(name), "it is a protocol state machine of USE".into());
            emitter.writer.document.omit(offset, OmissionKind::OtherNotation, name, reason);
        }
        diagram.diagnostics.iter().for_each(|diagnostic| emitter.writer.add_diagnostic(diagnostic));
    }

    fn constraints(&mut self) {
        for (declaration, class) in &self.diagram.invariants {
            self.writer
                .add_invariant(declaration, class.map(|class| self.classes[class]).or(self.root));
        }
        for &(body, class) in &self.diagram.constraints {
            let node = self.node(
                Kind::Constraint,
                class.map(|class| self.classes[class]).or(self.root),
                body,
                "",
            );
            self.writer.document.state(node, Feature::Body, &decode_characters(body));
            self.writer.add_mark(node, Aspect::Statement, body, None);
        }
    }

    fn node(&mut self, kind: Kind, parent: Option<NodeId>, at: &str, name: &str) -> NodeId {
        let node = self.writer.document.add_node(kind, parent, self.writer.get_offset(at));
        self.writer.document.state(node, Feature::Name, name);
        node
    }

    /// Lines need ids, because their names may repeat or be missing.
    fn identify(&mut self, node: NodeId, name: &str) -> String {
        let mut id = format!("{}{name}", self.prefix);
        while let count @ 2.. =
            *self.ids.entry(id.clone()).and_modify(|count| *count += 1).or_insert(1)
        {
            id = format!("{id}~{count}");
        }
        self.writer.document.identify(node, &id);
        id.split_off(self.prefix.len())
    }

    fn mark(&mut self, node: NodeId, aspect: Aspect, (text, instead): Swap) {
        self.writer.add_mark(node, aspect, text, Some(instead));
    }

    fn class_name(&self, class: usize) -> String {
        self.writer.document.texts[self.writer.document[self.classes[class]].name].into()
    }

    fn classifiers(&mut self) {
        let mut packages = Vec::new();
        for package in &self.diagram.packages {
            let parent = package.parent.map(|parent| packages[parent]).or(self.root);
            packages.push(self.node(
                Kind::Package,
                parent,
                package.name.key,
                &plain(package.name.shown),
            ));
        }
        for class in &self.diagram.classes {
            let parent = class.package.map(|package| packages[package]).or(self.root);
            let kind = if class.kind == Kind::Diamond || class.is_removed {
                Kind::Other
            } else {
                class.kind
            };
            let node = self.node(kind, parent, class.key, &plain(class.shown));
            self.classes.push(node);
            // The files of a model in USE find each other's classes by these ids.
            if kind == Kind::Stub {
                self.writer.document.identify(node, class.key);
            } else if !self.diagram.is_sketch {
                self.writer.document.alias(node, class.key);
                self.writer.document.alias(node, &format!("{}#{}", self.diagram.title, class.key));
            }
            if kind == Kind::Enumeration && class.literals.is_empty() {
                self.writer.document.set_flag(node, Feature::IsOpen, true);
            }
            if let Some(swap) = class.abstraction {
                self.writer.document.set_flag(node, Feature::IsAbstract, true);
                self.mark(node, Aspect::Abstract, swap);
            }
            for stereotype in &class.stereotypes {
                match *stereotype {
                    "extensible" => self.writer.document.set_flag(node, Feature::IsOpen, true),
                    "leaf" => self.writer.document.set_flag(node, Feature::IsLeaf, true),
                    _ => self.stereotype(node, &stereotype.replace([' ', '_'], "")),
                }
            }
            class.literals.iter().for_each(|literal| {
                _ = self.node(Kind::Literal, Some(node), literal, &plain(literal))
            });
        }
    }

    fn stereotype(&mut self, node: NodeId, name: &str) {
        self.writer.document.add_text(node, Feature::Stereotype, name);
    }

    fn associations(&mut self) -> Vec<Option<NodeId>> {
        let mut nodes = Vec::new();
        for line in &self.diagram.associations {
            if line.ends.is_empty() {
                nodes.push(None);
                continue;
            }
            let name = plain(unmarked(line.label));
            let node = self.node(Kind::Association, self.root, line.at, &name);
            let classes = line.ends.iter().map(|end| self.class_name(end.0)).collect_vec();
            let id = self
                .identify(node, &if name.is_empty() { classes.join("-") } else { name.clone() });
            line.tail.into_iter().for_each(|tail| self.mark(node, Aspect::Alternative, tail));
            if let Some(class) = line.class {
                self.writer.document.add(
                    node,
                    Feature::AssociationClass,
                    Value::Node(self.classes[class]),
                );
            }
            for (place, (class, end)) in line.ends.iter().enumerate() {
                let holder = (line.ends.len() == 2).then(|| line.ends[1 - place].0);
                let context = holder
                    .filter(|_| name.is_empty())
                    .map_or(name.clone(), |holder| self.class_name(holder));
                let own = if end.label.role.is_empty() {
                    classes[place].clone()
                } else {
                    plain(end.label.role)
                };
                let end_id = format!("{id}.{own}");
                let end = self.property(node, end, holder, [context, own]);
                self.identify(end, &end_id);
                self.writer.document.add(end, Feature::Type, Value::Node(self.classes[*class]));
                self.writer.document.add(node, Feature::OwnedEnd, Value::Node(end));
            }
            nodes.push(Some(node));
        }
        nodes
    }

    fn attributes(&mut self) {
        let diagram = self.diagram;
        let shown = std::cell::LazyCell::new(|| {
            diagram.classes.iter().map(|class| plain(class.shown)).zip(0..).into_group_map()
        });
        for (holder, class) in diagram.classes.iter().enumerate() {
            for (attribute, declared) in &class.attributes {
                let node = self.property(
                    self.classes[holder],
                    attribute,
                    Some(holder),
                    [self.class_name(holder), plain(attribute.label.role)],
                );
                let declared = match *declared {
                    AttributeType::Named(name) => name,
                    AttributeType::Class(class) => {
                        self.writer.document.add(
                            node,
                            Feature::Type,
                            Value::Node(self.classes[class]),
                        );
                        continue;
                    }
                };
                let (name, key) = declared
                    .rsplit_once(" as ")
                    .map_or((plain(declared), None), |(name, key)| (plain(name), Some(key)));
                let namesakes = shown.get(&name).map_or(&[][..], Vec::as_slice);
                let beside = |&other: &usize| {
                    namesakes.len() == 1 || diagram.classes[other].package == class.package
                };
                let found =
                    match key {
                        Some(key) => diagram.find_class(key),
                        None => namesakes.iter().copied().find(beside).or_else(|| {
                            diagram.find_class(declared).filter(|_| namesakes.is_empty())
                        }),
                    };
                let value = found.map_or_else(
                    || Value::Text(self.writer.document.texts.add(&name)),
                    |class| Value::Node(self.classes[class]),
                );
                self.writer.document.add(node, Feature::Type, value);
            }
        }
    }

    fn property(
        &mut self,
        parent: NodeId,
        end: &'a End<'a>,
        holder: Option<usize>,
        names: [String; 2],
    ) -> NodeId {
        let written = end.label.bounds.as_ref();
        let at = written.map_or(end.gap.0, |written| written.0);
        let node = self.node(Kind::Property, Some(parent), at, &plain(end.label.role));
        if let Some((text, bounds)) = written.or(end.implied.as_ref()) {
            self.writer.document.set_bounds(node, bounds.clone());
            self.writer.add_mark(node, Aspect::Bounds, text, written.map(|_| "%"));
        } else {
            self.mark(node, Aspect::Bounds, end.gap);
        }
        end.composite.into_iter().for_each(|swap| self.mark(node, Aspect::Composition, swap));
        let is_repeating = ["nonunique", "non-unique", "bag", "seq", "sequence"]
            .iter()
            .any(|word| end.label.has_modifier(word));
        for (is_stated, feature, value) in [
            (end.composite.is_some(), Feature::Containment, true),
            (end.is_qualified, Feature::Qualifier, true),
            (end.is_static, Feature::IsStatic, true),
            (end.label.has_modifier("union"), Feature::IsUnion, true),
            (is_repeating, Feature::IsUnique, false),
        ] {
            if is_stated {
                self.writer.document.set_flag(node, feature, value);
            }
        }
        self.properties.push(Property { node, end, holder, names });
        node
    }

    /// A name means the nearest inherited property, or else the only one.
    fn refinements(&mut self) {
        let properties = std::mem::take(&mut self.properties);
        let index = std::cell::LazyCell::new(|| {
            let keys = |Property { names: [context, own], .. }: &Property| {
                [own.to_lowercase(), format!("{context}.{own}").to_lowercase()]
            };
            let named: HashMap<_, Vec<&Property>> = properties
                .iter()
                .flat_map(|property| keys(property).map(|key| (key, property)))
                .into_group_map();
            (
                named,
                self.diagram
                    .generalizations
                    .iter()
                    .map(|line| (line.specific, line.general))
                    .into_group_map(),
            )
        });
        let mut found = Vec::new();
        for narrow in &properties {
            for modifier in &narrow.end.label.modifiers {
                let (feature, aspect) = match modifier.word {
                    "subsets" => (Feature::Subsets, Aspect::Subsets),
                    "redefines" => (Feature::Redefines, Aspect::Redefines),
                    _ => continue,
                };
                let (named, generals) = &*index;
                let ancestors = reachable(narrow.holder, |class| {
                    generals.get(&class).into_iter().flatten().copied()
                });
                let distance = |wide: &&&Property| {
                    ancestors
                        .iter()
                        .position(|&class| Some(class) == wide.holder)
                        .unwrap_or(usize::MAX)
                };
                let others = named
                    .get(&plain(modifier.target).to_lowercase())
                    .into_iter()
                    .flatten()
                    .filter(|wide| wide.node != narrow.node);
                let wide = others.min_set_by_key(distance).into_iter().exactly_one().ok();
                found.push((
                    narrow.node,
                    feature,
                    aspect,
                    modifier.whole,
                    wide.map(|wide| wide.node),
                ));
            }
        }
        for (narrow, feature, aspect, text, wide) in found {
            match wide {
                Some(wide) => self.writer.document.add(narrow, feature, Value::Node(wide)),
                None => self
                    .writer
                    .add_diagnostic(&Diagnostic { text, problem: "names no property, or several" }),
            }
            self.mark(narrow, aspect, (text, ""));
        }
    }

    fn relationship(&mut self, kind: Kind, at: &str, [source, target]: [usize; 2]) -> NodeId {
        let node = self.node(kind, self.root, at, "");
        self.writer.document.add(node, Feature::Source, Value::Node(self.classes[source]));
        self.writer.document.add(node, Feature::Target, Value::Node(self.classes[target]));
        node
    }

    fn generalizations(&mut self) -> Vec<Option<NodeId>> {
        let diagram = self.diagram;
        let lines = diagram.generalizations.iter().map(|line| {
            if diagram.classes[line.specific].is_removed || diagram.classes[line.general].is_removed
            {
                return None;
            }
            let is_realization =
                line.is_realization && diagram.classes[line.general].kind == Kind::Interface;
            let kind = if is_realization { Kind::Realization } else { Kind::Generalization };
            let node = self.relationship(kind, line.at, [line.specific, line.general]);
            line.whole
                .into_iter()
                .for_each(|whole| self.mark(node, Aspect::Statement, (whole, "")));
            Some(node)
        });
        lines.collect()
    }

    fn dependencies(&mut self) {
        for &(ends, label, whole) in &self.diagram.dependencies {
            let node = self.relationship(Kind::Dependency, whole, ends);
            self.identify(
                node,
                &format!("{}..>{}", self.class_name(ends[0]), self.class_name(ends[1])),
            );
            find_stereotypes(label).for_each(|name| self.stereotype(node, name));
            self.mark(node, Aspect::Statement, (whole, ""));
        }
    }
}

/// A line's name, without its constraints and the arrow that says how to read it.
fn unmarked(label: &str) -> &str {
    let name = label.split('{').next().unwrap_or(label).trim();
    let name = name.strip_prefix("< ").or(name.strip_prefix("> ")).unwrap_or(name);
    name.strip_suffix(" >").or(name.strip_suffix(" <")).unwrap_or(name).trim_matches(['"', ' '])
}
