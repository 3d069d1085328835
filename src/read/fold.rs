//! Moves what tools say beside an element onto the element, so that linking sees one form.

use foldhash::{HashSet, HashSetExt};

use super::dialect::ECORE;
use super::document::{Document, NodeId, Value};
use super::vocabulary::{Feature, Kind};
use crate::model::Text;

pub fn fold(document: &mut Document) {
    let is_ecore = |node: NodeId| text(document, node, Feature::Key) == "EPackage";
    if document.nodes().next().is_some_and(is_ecore) {
        document.clues.push(ECORE.into());
    }
    // Older releases of PlantUML sign an export only with the name of its model.
    let is_plantuml = |node: NodeId| &document.texts[document[node].name] == "PlantUML";
    if document.nodes().next().is_some_and(is_plantuml) && document.clues == ["xmi.version"] {
        document.clues.push("PlantUML".into());
    }
    document.resolve();
    let (mut stated_rules, mut declared_rules, mut has_diamonds) =
        (HashSet::new(), Vec::new(), false);
    for node in document.nodes() {
        match document[node].kind {
            Kind::Application | Kind::Stereotype => apply_stereotype(document, node),
            Kind::TaggedValue => tagged_value(document, node, &mut declared_rules),
            Kind::Record => record(document, node),
            Kind::Connector => connector(document, node),
            Kind::ClassLink => class_link(document, node),
            Kind::Constraint => constraint(document, node, &mut stated_rules),
            Kind::Diamond => has_diamonds = true,
            _ => {}
        }
    }
    add_rules_in_code(document, declared_rules);
    if has_diamonds {
        join_diamonds(document);
    }
    if document.mentions(Feature::RelatedLinks) {
        document.nodes().for_each(|node| related_links(document, node));
    }
    document.resolve();
}

fn text(document: &Document, node: NodeId, feature: Feature) -> &str {
    &document.texts[document.text(node, feature).unwrap_or_default()]
}

fn subject(document: &Document, node: NodeId) -> Option<NodeId> {
    document.node(document.value(node, Feature::Subject)?)
}

fn copy(document: &mut Document, from: NodeId, to: NodeId, features: &[Feature]) {
    for &feature in features {
        for value in document.values(from, feature).collect::<Vec<_>>() {
            document.add(to, feature, value);
        }
    }
}

fn apply_stereotype(document: &mut Document, node: NodeId) {
    let name = match document[node].kind {
        Kind::Application => document.text(node, Feature::Key).unwrap_or_default(),
        _ => document[node].name,
    };
    for base in document.values(node, Feature::Subject).collect::<Vec<_>>() {
        if let Some(base) = document.node(base) {
            document.add(base, Feature::Stereotype, Value::Text(name));
        }
    }
}

/// A tagged value of XMI 1, or a detail of an Eclipse annotation.
/// `declared` gets the class and the name of each constraint that Ecore declares.
fn tagged_value(document: &mut Document, node: NodeId, declared: &mut Vec<(NodeId, String)>) {
    let Some(holder) = subject(document, node).or(document[node].parent) else { return };
    let definition = document.value(node, Feature::Type).and_then(|tag| document.node(tag));
    let key = document.text(node, Feature::Key).or(definition.map(|tag| document[tag].name));
    let (key, value) = (key.unwrap_or_default(), text(document, node, Feature::Value).to_owned());
    let feature = Feature::named(&document.texts[key]);
    if document[holder].kind != Kind::Annotation {
        use Feature::*;
        if matches!(&document.texts[key], "sourcestyle" | "deststyle")
            && value.contains("AllowDuplicates=1")
        {
            document.set_flag(holder, IsUnique, false);
        }
        if &document.texts[key] == "ea_stype" {
            demote_drawing_aid(document, holder, &value);
        }
        if let Some(
            feature
            @ (Documentation | Stereotype | Lower | Upper | AssociationClass | RelatedLinks),
        ) = feature
            && !value.is_empty()
        {
            document.state(holder, feature, &value);
        }
        return;
    }
    let Some(element) = document[holder].parent else { return };
    let source = &document.texts[document[holder].name];
    if feature == Some(Feature::Documentation) {
        document.state(element, Feature::Documentation, &value);
    } else if source.ends_with("2002/Ecore") && &document.texts[key] == "constraints" {
        declared.extend(value.split_whitespace().map(|name| (element, name.to_owned())));
    } else if source.contains("OCL") && is_invariant_operation(document, element) {
        if let Some(class) = document[element].parent.filter(|_| &document.texts[key] == "body") {
            add_rule(document, class, document[node].offset, document[element].name, &value, "OCL");
        }
    } else if source.contains("OCL") {
        let is_invariant = match (document[element].kind, &document.texts[key]) {
            // `name$message` is the text that is shown when the invariant `name` fails.
            (Kind::Class | Kind::Primitive | Kind::Enumeration | Kind::Package, key) => {
                !key.contains('$')
            }
            (Kind::Property | Kind::Reference, key) => matches!(key, "derivation" | "derive"),
            _ => false,
        };
        if is_invariant {
            let rule = add_rule(document, element, document[node].offset, key, &value, "OCL");
            if matches!(document[element].kind, Kind::Property | Kind::Reference) {
                document.set_flag(rule, Feature::IsDerived, true);
            }
        }
    } else if source.ends_with("UML") && value.is_empty() {
        document.add(element, Feature::Stereotype, Value::Text(key));
    }
}

fn add_rule(
    document: &mut Document,
    owner: NodeId,
    offset: u32,
    name: Text,
    body: &str,
    language: &str,
) -> NodeId {
    let rule = document.add_node(Kind::Constraint, Some(owner), offset);
    document[rule].name = name;
    document.state(rule, Feature::Body, body);
    document.state(rule, Feature::Language, language);
    rule
}

/// EMF's validator calls an operation whose first parameter is the chain of diagnostics.
fn is_invariant_operation(document: &Document, node: NodeId) -> bool {
    document[node].kind == Kind::Operation
        && document
            .descendants(node)
            .any(|inner| &document.texts[document[inner].name] == "diagnostics")
}

/// Adds each of the `declared` constraints that has no OCL, so that it is listed as not checked.
fn add_rules_in_code(document: &mut Document, mut declared: Vec<(NodeId, String)>) {
    if declared.is_empty() {
        return;
    }
    let rules = document.nodes().filter(|&node| document[node].kind == Kind::Constraint);
    let stated: HashSet<_> =
        rules.map(|rule| (document[rule].parent, &document.texts[document[rule].name])).collect();
    declared.retain(|(class, name)| !stated.contains(&(Some(*class), &**name)));
    for (class, name) in declared {
        let name = document.texts.add(&name);
        add_rule(document, class, document[class].offset, name, "", "Java");
    }
}

fn record(document: &mut Document, node: NodeId) {
    let is_end = document[node].parent.is_some_and(|outer| document[outer].kind == Kind::Connector);
    match subject(document, node) {
        _ if is_end => {}
        Some(element) => {
            let features = [Feature::Documentation, Feature::Stereotype, Feature::RelatedLinks];
            copy(document, node, element, &features);
            let metaclass = text(document, node, Feature::RecordType).to_owned();
            demote_drawing_aid(document, element, &metaclass);
            if document[element].kind == Kind::Proxy {
                copy(document, node, element, &[Feature::Referent]);
            }
        }
        None if document.has(node, Feature::RelatedLinks) => {
            document.forget(node, Feature::Subject);
            document[node].kind = Kind::Comment;
        }
        None => {}
    }
}

/// Enterprise Architect exports these parts of a drawing as classes, and names their metaclass elsewhere.
fn demote_drawing_aid(document: &mut Document, node: NodeId, metaclass: &str) {
    document[node].kind = match (document[node].kind, metaclass) {
        (Kind::Class, "ProxyConnector") => Kind::Proxy,
        (Kind::Class, "Text" | "Note" | "Boundary" | "UMLDiagram" | "Hyperlink") => Kind::Other,
        (kind, _) => kind,
    };
}

/// Enterprise Architect writes most constraints twice, the second time in a record.
fn constraint(document: &mut Document, node: NodeId, stated: &mut HashSet<(NodeId, String)>) {
    let is_record =
        |outer: &NodeId| matches!(document[*outer].kind, Kind::Record | Kind::Connector);
    let Some(record) = document[node].parent.filter(is_record) else {
        let name = text(document, node, Feature::Body).split(':').next().unwrap_or_default();
        stated.extend(subject(document, node).map(|element| (element, name.trim().to_owned())));
        return;
    };
    let name = document.texts[document[node].name].to_owned();
    match subject(document, record) {
        Some(element) if !stated.contains(&(element, name)) => {
            document[node].parent = Some(element);
            document.add(node, Feature::Subject, Value::Node(element));
        }
        _ => document[node].kind = Kind::Other,
    }
}

/// Enterprise Architect ties a note to relationships with `idref1=ID;idref2=ID;`.
fn related_links(document: &mut Document, node: NodeId) {
    if document.has(node, Feature::RelatedLinks) && document[node].kind != Kind::Record {
        let links = text(document, node, Feature::RelatedLinks).to_owned();
        for (_, id) in links.split(';').filter_map(|link| link.split_once('=')) {
            document.refer(node, Feature::Subject, id);
        }
        if document[node].kind == Kind::Other {
            document[node].kind = Kind::Comment;
        }
    }
}

/// A connector has what the author typed, and is all that an export keeps of a relationship
/// whose other side lies outside it.
fn connector(document: &mut Document, node: NodeId) {
    let Some(Value::Id(id)) = document.value(node, Feature::Subject) else { return };
    let side = |feature| document.node(document.value(node, feature)?);
    let (Some(source), Some(target)) = (side(Feature::Source), side(Feature::Target)) else {
        return;
    };
    let kind = match text(document, node, Feature::RecordType) {
        "Association" | "Aggregation" | "Composition" => Kind::Association,
        "Generalization" => Kind::Generalization,
        "Realisation" | "Realization" => Kind::Realization,
        "Dependency" | "Abstraction" => Kind::Dependency,
        "Usage" => Kind::Usage,
        _ => return,
    };
    let spelling = document.texts[document.ids.spelling(id)].to_owned();
    let class =
        document.value(node, Feature::AssociationClass).and_then(|class| document.node(class));
    let written =
        document.ids.named(id).or(class.filter(|&c| document[c].kind == Kind::AssociationClass));
    let element = written.unwrap_or_else(|| document.add_node(kind, None, document[node].offset));
    if written.is_none() {
        document.identify(element, &spelling);
        document[element].name = document[node].name;
    }
    document.alias(element, &spelling);
    copy(
        document,
        node,
        element,
        &[Feature::Documentation, Feature::Stereotype, Feature::AssociationClass],
    );
    for (side, feature, prefix) in
        [(source, Feature::Source, "src"), (target, Feature::Target, "dst")]
    {
        let Some(classifier) = document.value(side, Feature::Subject) else { continue };
        if kind != Kind::Association {
            if written.is_none() {
                document.add(element, feature, classifier);
            }
            continue;
        }
        // An end's id is the connector's, with two digits replaced.
        let end_id =
            format!("EAID_{prefix}{}", spelling.get("EAID_00".len()..).unwrap_or_default());
        let known = document.ids.find(&end_id, &document.texts);
        let is_listed = |end| matches!(end, Value::Id(end) if document.texts[document.ids.spelling(end)] == end_id);
        if known.is_none()
            && written.is_some()
            && !document.values(element, Feature::MemberEnd).any(is_listed)
        {
            continue;
        }
        let end = known.unwrap_or_else(|| {
            document.add_node(Kind::Property, Some(element), document[side].offset)
        });
        if known.is_none() {
            document.identify(end, &end_id);
            document[end].name = document[side].name;
            document.add(element, Feature::OwnedEnd, Value::Node(end));
            document.add(end, Feature::Type, classifier);
            copy(
                document,
                if side == source { target } else { source },
                end,
                &[Feature::Aggregation],
            );
        }
        copy(document, side, end, &[Feature::Multiplicity, Feature::Documentation]);
    }
}

fn class_link(document: &mut Document, node: NodeId) {
    let features = [Feature::Association, Feature::AssociationClass, Feature::Subject];
    let sides = features.into_iter().flat_map(|feature| document.values(node, feature));
    let sides: Vec<_> = sides.filter_map(|side| document.node(side)).collect();
    let of_kind =
        |kinds: &[Kind]| sides.iter().copied().find(|&side| kinds.contains(&document[side].kind));
    let association = of_kind(&[Kind::Association]);
    if let (Some(association), Some(class)) =
        (association, of_kind(&[Kind::Class, Kind::AssociationClass]))
    {
        document.add(association, Feature::AssociationClass, Value::Node(class));
    }
}

/// Makes each diamond the association, with the far ends of the lines that touch it.
fn join_diamonds(document: &mut Document) {
    for line in document.nodes() {
        let ends = document.values(line, Feature::OwnedEnd).filter_map(|end| document.node(end));
        let diamond = |end: &NodeId| {
            let node = document.node(document.value(*end, Feature::Type)?)?;
            (document[node].kind == Kind::Diamond).then_some(node)
        };
        let (inner, outer): (Vec<_>, Vec<_>) = ends.partition(|end| diamond(end).is_some());
        if let (Some(diamond), &[end]) = (inner.first().and_then(diamond), &outer[..]) {
            (document[line].kind, document[inner[0]].kind) = (Kind::Other, Kind::Other);
            document[end].parent = Some(diamond);
            document.add(diamond, Feature::OwnedEnd, Value::Node(end));
        }
    }
    for node in document.nodes() {
        if document[node].kind == Kind::Diamond {
            document[node].kind = Kind::Association;
        }
    }
}
