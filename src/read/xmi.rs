//! XMI of any version to a [`Document`].
//!
//! A feature may be an attribute, a child with text, a child that refers to an element, or a
//! wrapper around such a child. All of them become the same fact.

use quick_xml::events::BytesStart;
use quick_xml::events::attributes::Attribute;
use quick_xml::name::QName;

use super::document::{Document, NodeId, Value};
use super::entities::Entities;
use super::error::Problem;
use super::inert::is_inert_feature;
use super::tag::Tag;
use super::vocabulary::{Feature, Kind, local};
use crate::model::OmissionKind;

pub struct Xmi<'a> {
    document: &'a mut Document,
    frames: Vec<Frame>,
    text: String,
    is_model: bool,
    pub entities: Entities,
}

/// What the inside of an open XML element means.
#[derive(Clone, Copy)]
enum Frame {
    /// Outside every model element.
    Top,
    Exporter,
    Element(NodeId),
    /// Values of a feature of the element.
    Feature(NodeId, Feature),
    /// A literal or an expression, whose value counts as the feature's own.
    Literal {
        node: NodeId,
        feature: Feature,
        /// What it says if no text follows.
        blank: Option<&'static str>,
    },
    /// Ecore's generic type, which may name its classifier in a child.
    Generic(NodeId, Feature),
    /// A tool's own data, of which little is about the model.
    Extension(Option<NodeId>),
    Skipped,
}

impl<'a> Xmi<'a> {
    pub fn new(document: &'a mut Document) -> Self {
        Self {
            document,
            frames: Vec::new(),
            text: String::new(),
            is_model: false,
            entities: Entities::default(),
        }
    }

    /// Whether the root element has been met, and is that of a model.
    pub fn is_model(&self) -> bool {
        self.is_model
    }

    pub fn text(&mut self, text: &str) {
        if matches!(self.frames.last(), Some(Frame::Feature(..) | Frame::Exporter)) {
            self.text.push_str(text);
        }
    }

    /// A reference to an entity that is not predefined.
    pub fn entity(&mut self, name: &str, offset: u32) -> Result<(), Problem> {
        if self.entities.is_text(name) {
            let reference = format!("&{name};");
            let text =
                self.entities.normalize(Attribute { key: QName(""), value: reference.into() })?;
            self.text(&text);
        } else if matches!(self.frames.last(), Some(Frame::Element(_))) {
            let reason = format!("the entity `&{name};` may hold elements, and is not expanded");
            self.document.omit(offset, OmissionKind::Unknown, name, reason);
        } else {
            self.text(&format!("&{name};"));
        }
        Ok(())
    }

    pub fn comment(&mut self, comment: &str) {
        if comment.starts_with("xtools") {
            self.document.clues.push(comment.into());
        }
    }

    pub fn open(&mut self, start: &BytesStart, offset: u32) -> Result<(), Problem> {
        let outer = self.frames.last().copied();
        // StarUML writes the name of a tag as that of an attribute, even if XML forbids it.
        let is_tool_tag =
            matches!(outer, Some(Frame::Extension(_))) && start.name().into_inner() == "tag";
        if is_tool_tag || matches!(outer, Some(Frame::Skipped)) {
            self.frames.push(Frame::Skipped);
            return Ok(());
        }
        let mut tag = Tag::default();
        tag.read(start, &self.entities)?;
        if !self.is_model {
            self.root(&tag, start)?;
            self.is_model = true;
        }
        let frame = self.enter(outer.unwrap_or(Frame::Top), &tag, offset);
        self.frames.push(frame);
        self.text.clear();
        Ok(())
    }

    pub fn close(&mut self) {
        match self.frames.pop() {
            Some(Frame::Exporter) => self.document.clues.insert(0, self.text.clone()),
            Some(Frame::Feature(node, feature)) if !self.text.trim_ascii().is_empty() => {
                self.document.state(node, feature, &self.text);
                if feature != Feature::Language
                    && let Some(Frame::Literal { blank, .. }) = self.frames.last_mut()
                {
                    *blank = None;
                }
            }
            Some(Frame::Literal { node, feature, blank: Some(text) }) => {
                self.document.state(node, feature, text);
            }
            _ => {}
        }
        self.text.clear();
    }

    fn root(&mut self, tag: &Tag, start: &BytesStart) -> Result<(), Problem> {
        let header = start.attributes_raw();
        let has_namespace = || {
            let names = ["omg.org", "eclipse.org/uml2", "emf/2002/Ecore", "xmi:"];
            names.iter().any(|name| header.contains(name))
        };
        let is_element = Kind::named(tag.name) != Kind::Other;
        if tag.name != "XMI"
            && !(is_element && (has_namespace() || start.name().prefix().is_some()))
        {
            return Err(Problem::NoModel("it is XML, but not XMI".into()));
        }
        let versions = ["eclipse.org/uml2", "cmof", "xmi.version"];
        self.document
            .clues
            .extend(versions.into_iter().filter(|v| header.contains(v)).map(String::from));
        Ok(())
    }

    fn enter(&mut self, outer: Frame, tag: &Tag, offset: u32) -> Frame {
        if let Some(tool) = &tag.tool {
            self.note_tool(tag, tool);
        }
        match (outer, tag.name) {
            (Frame::Extension(node), _) => self.extension(node, tag, offset),
            (Frame::Element(node), "Extension" | "extension") => Frame::Extension(Some(node)),
            (_, "Extension" | "extension" | "extensions") => Frame::Extension(None),
            (Frame::Top, "XMI" | "header" | "content" | "Documentation" | "documentation") => {
                Frame::Top
            }
            (Frame::Top, "exporter") => Frame::Exporter,
            (Frame::Top, _) if tag.reference.is_none() => self.element(None, tag, offset),
            (Frame::Element(node), _) => self.member(node, tag, offset),
            (Frame::Feature(node, feature), _) => self.value(node, feature, tag, offset),
            (Frame::Literal { node, feature: Feature::Body, .. }, "language") => {
                Frame::Feature(node, Feature::Language)
            }
            (Frame::Generic(node, feature), "eClassifier" | "eTypeParameter") => {
                self.document.refer(node, feature, tag.reference.as_deref().unwrap_or_default());
                Frame::Skipped
            }
            (Frame::Literal { node, feature, .. }, "value" | "body" | "symbol") => {
                Frame::Feature(node, feature)
            }
            _ => Frame::Skipped,
        }
    }

    fn note_tool(&mut self, tag: &Tag, tool: &str) {
        let clues = &mut self.document.clues;
        if tag.name.eq_ignore_ascii_case("documentation") {
            clues.insert(0, tool.into());
        } else if clues.len() < 8 && !clues.iter().any(|clue| clue == tool) {
            clues.push(tool.into());
        }
    }

    /// A child of a model element.
    fn member(&mut self, node: NodeId, tag: &Tag, offset: u32) -> Frame {
        let kind = self.document[node].kind;
        let feature = match tag.name {
            "eGenericType" | "eBounds" => return self.generic(node, Feature::Type, tag),
            "eGenericSuperTypes" => return self.generic(node, Feature::Superclass, tag),
            "MultiplicityRange" => return self.describe(node, tag),
            name if name.starts_with("base_") => {
                self.document[node].kind = Kind::Application;
                Some(Feature::Subject)
            }
            "details" => None,
            _ if kind == Kind::Annotation => return Frame::Skipped,
            name => Feature::named(name),
        };
        if feature.is_none() && !tag.is_dotted && tag.name.len() == tag.qualified_name.len() {
            self.note_unknown_feature(kind, tag.name, offset);
        }
        let is_element = tag.id.is_some()
            || tag.metaclass.is_some()
            || !tag.features.is_empty()
            || tag.name.starts_with(char::is_uppercase)
            || (!tag.is_dotted && Kind::implied_by(tag.name) != Kind::Other);
        match (feature, &tag.reference) {
            (Some(feature @ (Feature::Lower | Feature::Upper)), Some(id)) => {
                self.document.state(node, feature, &format!("#{id}"));
                Frame::Skipped
            }
            (Some(feature), Some(id)) => {
                self.document.refer(node, feature, id);
                Frame::Skipped
            }
            (None, Some(_)) => Frame::Skipped,
            (Some(feature @ (Feature::Lower | Feature::Upper | Feature::Body)), _)
                if is_element || tag.name.ends_with("Value") =>
            {
                self.literal(node, feature, tag)
            }
            _ if is_element => self.contained(node, feature, tag, offset),
            (Some(feature), _) => {
                if let Some(value) = &tag.value {
                    self.document.state(node, feature, value);
                }
                Frame::Feature(node, feature)
            }
            // One of XMI 1's wrappers.
            (None, None) if tag.is_dotted => Frame::Element(node),
            (None, None) => self.contained(node, None, tag, offset),
        }
    }

    fn note_unknown_feature(&mut self, kind: Kind, name: &str, offset: u32) {
        if kind.is_structural()
            && !is_inert_feature(name)
            && !self.document.unknown_features.contains_key(name)
        {
            self.document.unknown_features.insert(name.into(), offset);
        }
    }

    /// A child of one of XMI 1's wrappers.
    fn value(&mut self, node: NodeId, feature: Feature, tag: &Tag, offset: u32) -> Frame {
        match &tag.reference {
            Some(id) => {
                self.document.refer(node, feature, id);
                Frame::Skipped
            }
            None if feature == Feature::Body && tag.name == "body" => Frame::Feature(node, feature),
            None if feature == Feature::Body => self.literal(node, feature, tag),
            None => self.contained(node, Some(feature), tag, offset),
        }
    }

    fn contained(&mut self, node: NodeId, by: Option<Feature>, tag: &Tag, offset: u32) -> Frame {
        let frame = self.element(Some(node), tag, offset);
        if let (Frame::Element(child), Some(feature)) = (frame, by.filter(|f| f.holds_elements())) {
            self.document.add(node, feature, Value::Node(child));
        }
        frame
    }

    fn element(&mut self, parent: Option<NodeId>, tag: &Tag, offset: u32) -> Frame {
        let metaclass = tag.metaclass.as_deref();
        let is_uml_tag = || {
            ["UML:", "uml:", "Foundation."]
                .iter()
                .any(|prefix| tag.qualified_name.starts_with(prefix))
        };
        let kind = match (metaclass, Kind::implied_by(tag.name)) {
            _ if tag.base.is_some() => Kind::Application,
            (Some(metaclass), _) => Kind::of_metaclass(metaclass),
            (None, Kind::Other) if tag.name.starts_with(char::is_uppercase) && is_uml_tag() => {
                Kind::of_metaclass(tag.name)
            }
            (None, Kind::Other) => match tag.name {
                "packagedElement"
                | "nestedClassifier"
                | "ownedType"
                | "eClassifiers"
                | "eStructuralFeatures" => Kind::Unknown,
                name => Kind::named(name),
            },
            (None, implied) => implied,
        };
        if kind == Kind::Other && metaclass.map(local) == Some("Diagram") {
            return Frame::Skipped;
        }
        let node = self.document.add_node(kind, parent, offset);
        if kind == Kind::Unknown {
            self.document.state(node, Feature::Key, metaclass.unwrap_or(tag.name));
        }
        for attribute in &tag.others {
            self.note_unknown_feature(kind, attribute.key.into_inner(), offset);
        }
        if tag.id.is_none() && !tag.name.starts_with(char::is_uppercase) {
            self.document.state(node, Feature::Container, tag.name);
        }
        if let Some(id) = &tag.id {
            self.document.identify(node, id);
        }
        if kind == Kind::Application || (parent.is_none() && kind != Kind::TaggedValue) {
            self.document.state(node, Feature::Key, tag.name);
        }
        if let Some(base) = &tag.base {
            self.document.state(node, Feature::Subject, base);
        }
        // An owned end's association is its parent, and interning its id again is costly.
        let implied = (tag.name == "ownedEnd").then_some(Feature::Association);
        for (feature, text) in tag.features.iter().filter(|stated| Some(stated.0) != implied) {
            match (kind, feature) {
                (Kind::Annotation, Feature::Source) => {
                    self.document.state(node, Feature::Name, text)
                }
                _ => self.document.state(node, *feature, text),
            }
        }
        Frame::Element(node)
    }

    /// Takes a tag's features for those of `node`.
    fn describe(&mut self, node: NodeId, tag: &Tag) -> Frame {
        for (feature, text) in &tag.features {
            self.document.state(node, *feature, text);
        }
        Frame::Element(node)
    }

    fn literal(&mut self, node: NodeId, feature: Feature, tag: &Tag) -> Frame {
        let text = tag.feature(Feature::Value).or_else(|| tag.feature(Feature::Body));
        if let Some(text) = text {
            self.document.state(node, feature, text);
        }
        if let Some(language) = tag.feature(Feature::Language) {
            self.document.state(node, Feature::Language, language);
        }
        let is_literal = tag.metaclass.as_deref().is_none_or(|name| name.contains("Literal"));
        let blank = match feature {
            Feature::Body if tag.metaclass.as_deref().map(local) == Some("LiteralBoolean") => {
                "false"
            }
            _ if is_literal || feature == Feature::Body => "",
            _ => "an expression",
        };
        Frame::Literal { node, feature, blank: text.is_none().then_some(blank) }
    }

    /// Ecore's way to name a type that has type arguments.
    fn generic(&mut self, node: NodeId, feature: Feature, tag: &Tag) -> Frame {
        self.document.state(node, feature, tag.feature(Feature::Type).unwrap_or_default());
        Frame::Generic(node, feature)
    }

    /// The few things in tools' extensions that the model proper lacks.
    fn extension(&mut self, outer: Option<NodeId>, tag: &Tag, offset: u32) -> Frame {
        let record =
            outer.filter(|&n| matches!(self.document[n].kind, Kind::Record | Kind::Connector));
        let mut add = |kind, feature: Option<Feature>| {
            let node = self.document.add_node(kind, outer, offset);
            self.document.refer(
                node,
                Feature::Subject,
                tag.reference.as_deref().unwrap_or_default(),
            );
            self.document.state(
                node,
                Feature::Name,
                tag.feature(Feature::Name).unwrap_or_default(),
            );
            if let (Some(outer), Some(feature)) = (outer, feature) {
                self.document.add(outer, feature, Value::Node(node));
            }
            node
        };
        match (tag.name, outer, record) {
            ("modelExtension" | "elements" | "connectors" | "attributes" | "constraints", ..) => {
                Frame::Extension(outer)
            }
            ("lowerValue", Some(node), _) => self.literal(node, Feature::Lower, tag),
            ("upperValue", Some(node), _) => self.literal(node, Feature::Upper, tag),
            ("qualifier", Some(node), None) => Frame::Feature(node, Feature::Qualifier),
            ("appliedStereotype", Some(node), _) => {
                let stereotype = tag.value.as_deref().unwrap_or_default();
                self.document.refer(node, Feature::Stereotype, stereotype);
                Frame::Skipped
            }
            ("stereotype", Some(node), None) => {
                self.document.add_text(
                    node,
                    Feature::Stereotype,
                    tag.feature(Feature::Value).unwrap_or_default(),
                );
                Frame::Skipped
            }
            ("associationClass", ..) => {
                let node = add(Kind::ClassLink, None);
                self.describe(node, tag);
                Frame::Skipped
            }
            ("primitivetypes", ..) => Frame::Top,
            ("EAStub", ..) => {
                let node = add(Kind::Stub, None);
                self.document.identify(node, tag.id.as_deref().unwrap_or_default());
                Frame::Skipped
            }
            ("element" | "attribute", ..) => {
                let node = add(Kind::Record, None);
                if let Some(metaclass) = &tag.metaclass {
                    self.document.state(node, Feature::RecordType, local(metaclass));
                }
                self.document.refer(
                    node,
                    Feature::Referent,
                    tag.get_other("classifier").unwrap_or_default(),
                );
                Frame::Extension(Some(node))
            }
            ("connector", ..) => Frame::Extension(Some(add(Kind::Connector, None))),
            ("source", _, Some(_)) => {
                Frame::Extension(Some(add(Kind::Record, Some(Feature::Source))))
            }
            ("target", _, Some(_)) => {
                Frame::Extension(Some(add(Kind::Record, Some(Feature::Target))))
            }
            ("constraint", _, Some(_)) => {
                let node = add(Kind::Constraint, None);
                let body = tag.feature(Feature::Documentation).unwrap_or_default();
                self.document.state(node, Feature::Body, body);
                let language = tag.feature(Feature::Type).filter(|name| *name == "OCL");
                language.inspect(|name| self.document.state(node, Feature::Language, name));
                Frame::Skipped
            }
            ("documentation", _, Some(node)) => {
                let text = tag.feature(Feature::Value).unwrap_or_default();
                self.document.state(node, Feature::Documentation, text);
                Frame::Skipped
            }
            (
                "properties" | "extendedProperties" | "type" | "role" | "stereotype",
                _,
                Some(node),
            ) => {
                // Here `type` is a name, not a reference.
                for (feature, text) in
                    tag.features.iter().filter(|stated| stated.0 != Feature::Type)
                {
                    self.document.state(node, *feature, text);
                }
                Frame::Skipped
            }
            _ => Frame::Skipped,
        }
    }
}
