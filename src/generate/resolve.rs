//! Resolves the names in templates, and holds them to the rules of well-definedness.

use itertools::Itertools;

use super::plan::{Edge, Node, NodeKind, Part, Path, Plan, Template, Value};
use super::syntax::{self, Fault, File};
use crate::english::a;
use crate::expression::offset_in;
use crate::graph::reachable;
use crate::model::{ClassifierId, ClassifierKind, Element, Hierarchy, PropertyId, number};
use crate::rules::xsd_type;

/// The most bindings and picks that one path may go through to find its type.
const MAX_DEPTH: usize = 32;

/// What a node stands for.
#[derive(Clone, Copy)]
enum Type {
    Objects(ClassifierId),
    Instances(usize),
}

struct Resolver<'a, 'b> {
    file: &'b File<'a>,
    hierarchy: &'b Hierarchy<'b>,
    /// By template.
    ancestries: Vec<Vec<usize>>,
    /// By template, with those that it inherits.
    nodes: Vec<Vec<&'b syntax::Node<'a>>>,
}

pub fn resolve<'a>(text: &str, file: &File<'a>, hierarchy: &Hierarchy) -> Result<Plan, Fault<'a>> {
    let mut resolver = Resolver { file, hierarchy, ancestries: Vec::new(), nodes: Vec::new() };
    resolver.inherit()?;
    let templates: Vec<_> =
        (0..file.templates.len()).map(|number| resolver.template(number, text)).try_collect()?;
    let plan = Plan { templates };
    resolver.check_containers(&plan)?;
    Ok(plan)
}

impl<'a> Resolver<'a, '_> {
    fn named(&self, name: &str) -> Option<usize> {
        self.file.templates.iter().position(|template| template.name == name)
    }

    fn class(&self, name: &'a str) -> Result<ClassifierId, Fault<'a>> {
        let class = self
            .hierarchy
            .classifier_called(name, None)
            .filter(|&class| self.hierarchy.model.has_objects(class));
        class.ok_or_else(|| {
            (
                name,
                format!(
                    "there is no template `{name}`, and not exactly one such class in the metamodel"
                ),
            )
        })
    }

    fn inherit(&mut self) -> Result<(), Fault<'a>> {
        for (number, template) in self.file.templates.iter().enumerate() {
            if self.named(template.name) != Some(number) || self.class(template.name).is_ok() {
                return Err((
                    template.name,
                    format!("`{}` is already the name of a template or a class", template.name),
                ));
            }
            if let Some(node) = template.nodes.iter().duplicates_by(|node| node.name).next() {
                return Err((
                    node.name,
                    format!("{} already has a node `{}`", template.name, node.name),
                ));
            }
            let mut ancestry = vec![number];
            while let Some(name) = self.file.templates[ancestry[ancestry.len() - 1]].parent {
                let parent =
                    self.named(name).ok_or((name, format!("there is no template `{name}`")))?;
                if ancestry.contains(&parent) {
                    return Err((name, format!("{name} extends itself")));
                }
                ancestry.push(parent);
            }
            let mut nodes: Vec<&syntax::Node> = Vec::new();
            for node in
                ancestry.iter().rev().flat_map(|&ancestor| &self.file.templates[ancestor].nodes)
            {
                match nodes.iter_mut().find(|known| known.name == node.name) {
                    Some(known) => *known = node,
                    None => nodes.push(node),
                }
            }
            self.ancestries.push(ancestry);
            self.nodes.push(nodes);
        }
        Ok(())
    }

    fn type_of(
        &self,
        owner: usize,
        node: &syntax::Node<'a>,
        depth: usize,
    ) -> Result<Type, Fault<'a>> {
        let name = node.target[0].0;
        match (node.mode, self.named(name).filter(|_| node.target.len() == 1)) {
            _ if depth > MAX_DEPTH => {
                Err((node.name, format!("`{}` is defined by itself", node.name)))
            }
            ("=", _) | ("any" | "unique" | "earlier", None) => {
                Ok(self.path(owner, &node.target, depth + 1)?.1)
            }
            (mode, Some(template)) if mode != "endpoint" => Ok(Type::Instances(template)),
            ("" | "endpoint", _) if node.target.len() == 1 => self.class(name).map(Type::Objects),
            _ => Err((name, format!("there is no template `{name}`"))),
        }
    }

    fn path(
        &self,
        owner: usize,
        steps: &syntax::Path<'a>,
        depth: usize,
    ) -> Result<(Path, Type), Fault<'a>> {
        let (mut path, mut at) = (Vec::new(), Type::Instances(owner));
        for &(name, part) in steps {
            let Type::Instances(template) = at else {
                return Err((name, "an object has no nodes; only a template does".into()));
            };
            let place = self.nodes[template].iter().position(|node| node.name == name);
            let place = place.ok_or_else(|| {
                (name, format!("{} has no node `{name}`", self.file.templates[template].name))
            })?;
            at = self.type_of(template, self.nodes[template][place], depth)?;
            path.push((
                place,
                match part {
                    "first" => Part::First,
                    "last" => Part::Last,
                    _ => Part::All,
                },
            ));
        }
        Ok((path, at))
    }

    fn objects(
        &self,
        owner: usize,
        steps: &syntax::Path<'a>,
    ) -> Result<(Path, ClassifierId), Fault<'a>> {
        let last = steps[steps.len() - 1].0;
        match self.path(owner, steps, 0)? {
            (path, Type::Objects(class)) => Ok((path, class)),
            _ => Err((
                last,
                format!(
                    "`{last}` stands for a template; name one of its nodes, as in `{last}.node`"
                ),
            )),
        }
    }

    fn feature(&self, class: ClassifierId, name: &'a str) -> Result<PropertyId, Fault<'a>> {
        let (hierarchy, model) = (self.hierarchy, self.hierarchy.model);
        let mut held =
            hierarchy.ancestors(class).into_iter().flat_map(|class| hierarchy.held_by(class));
        held.find(|&&id| model[model[id].label.name] == *name)
            .copied()
            .ok_or_else(|| (name, format!("{} has no feature `{name}`", model.class_name(class))))
    }

    fn edge(&self, owner: usize, edge: &syntax::Edge<'a>) -> Result<Edge, Fault<'a>> {
        let model = self.hierarchy.model;
        let ((source, from), (target, to)) =
            (self.objects(owner, &edge.source)?, self.objects(owner, &edge.target)?);
        let reference = self.feature(from, edge.reference)?;
        if !model.class_at(reference).is_some_and(|wanted| self.hierarchy.conforms(to, wanted)) {
            let message = format!(
                "`{}` leads to {}, which {} is not",
                edge.reference,
                a(&model.type_name(reference)),
                a(&model.class_name(to))
            );
            return Err((edge.reference, message));
        }
        // Of two opposite references only one is written, and that is the containment if there is one.
        let is_named = |end: PropertyId| !model[end].label.name.is_empty();
        let is_better = |&other: &PropertyId| {
            model[other].is_composite
                || (!model[reference].is_composite
                    && is_named(other)
                    && number(other) < number(reference))
        };
        Ok(match model.opposite(reference).filter(is_better) {
            Some(reference) => Edge { source: target, reference, target: source },
            None => Edge { source, reference, target },
        })
    }

    fn template(&self, number: usize, text: &str) -> Result<Template, Fault<'a>> {
        let (stated, ancestry) = (&self.file.templates[number], &self.ancestries[number]);
        let mut edges = ancestry
            .iter()
            .rev()
            .flat_map(|&ancestor| self.file.templates[ancestor].edges.clone())
            .collect_vec();
        let nodes: Vec<_> = self.nodes[number]
            .iter()
            .map(|node| self.node(number, node, &mut edges))
            .try_collect()?;
        for (place, &node) in self.nodes[number].iter().enumerate() {
            if node.mode == "endpoint" && !stated.is_abstract {
                return Err((
                    stated.name,
                    format!("{} does not bind the endpoint `{}`", stated.name, node.name),
                ));
            }
            if let Some((&parent, &inherited)) =
                ancestry.get(1).and_then(|parent| Some((parent, self.nodes[*parent].get(place)?)))
            {
                let conforms =
                    match (self.type_of(number, node, 0)?, self.type_of(parent, inherited, 0)?) {
                        (Type::Objects(own), Type::Objects(wanted)) => {
                            self.hierarchy.conforms(own, wanted)
                        }
                        (Type::Instances(own), Type::Instances(wanted)) => {
                            self.ancestries[own].contains(&wanted)
                        }
                        _ => false,
                    };
                conforms.then_some(()).ok_or((
                    node.name,
                    format!("`{}` does not have the type that it inherits", node.name),
                ))?;
            }
        }
        let counted = self.file.counted.map(|name| self.class(name)).transpose()?;
        let counts = |node: &&Node| matches!(node.kind, NodeKind::Simple(class, _) if counted.is_none_or(|counted| self.hierarchy.conforms(class, counted)));
        let is_kind = |&other: &usize| {
            !self.file.templates[other].is_abstract && self.ancestries[other].contains(&number)
        };
        Ok(Template {
            name: stated.name.into(),
            offset: offset_in(text, stated.name),
            is_abstract: stated.is_abstract,
            weight: stated.weight,
            fault: ancestry
                .iter()
                .find_map(|&ancestor| self.file.templates[ancestor].fault)
                .map(String::from),
            ancestry: ancestry.clone(),
            kinds: (0..self.nodes.len()).filter(is_kind).collect(),
            cost: nodes.iter().filter(counts).count() as u64,
            edges: edges.iter().map(|edge| self.edge(number, edge)).try_collect()?,
            nodes,
        })
    }

    /// Adds the references among a simple node's values to `edges`.
    fn node(
        &self,
        owner: usize,
        node: &syntax::Node<'a>,
        edges: &mut Vec<syntax::Edge<'a>>,
    ) -> Result<Node, Fault<'a>> {
        let (name, target) = (node.name, node.target[0].0);
        let kind = match (node.mode, self.type_of(owner, node, 0)?) {
            ("", Type::Objects(class)) => self.simple(class, node, edges)?,
            ("endpoint", _) => NodeKind::Endpoint,
            ("=", Type::Objects(_)) => {
                let first = self.nodes[owner]
                    .iter()
                    .find(|first| first.name == target)
                    .filter(|first| first.mode.is_empty());
                first.filter(|_| node.target.len() <= 2).ok_or((
                    target,
                    "a binding is a simple node, or a node of a nested one".into(),
                ))?;
                NodeKind::Binding(self.objects(owner, &node.target)?.0)
            }
            ("", Type::Instances(template)) => NodeKind::Nested(template),
            ("outer", Type::Instances(template)) => NodeKind::Outer(template),
            ("next", Type::Instances(_)) => NodeKind::Next,
            (mode @ ("any" | "unique" | "earlier"), Type::Instances(template)) => {
                let among = self
                    .named(target)
                    .is_none()
                    .then(|| self.path(owner, &node.target, 0))
                    .transpose()?
                    .map(|found| found.0);
                NodeKind::Pick {
                    template,
                    among,
                    is_unique: mode == "unique",
                    is_earlier: mode == "earlier",
                }
            }
            _ => {
                return Err((
                    name,
                    "a binding must lead to objects, and a pick to a template".into(),
                ));
            }
        };
        let is_counted = matches!(kind, NodeKind::Nested(_) | NodeKind::Pick { .. });
        if (node.bounds.is_some() && !is_counted)
            || (!node.values.is_empty() && !matches!(kind, NodeKind::Simple(..)))
        {
            return Err((name, "only a nested node or a pick has a multiplicity, and only a simple node has values".into()));
        }
        let (lower, upper) = node.bounds.unwrap_or((1, Some(1)));
        Ok(Node { name: name.into(), kind, lower, upper })
    }

    fn simple(
        &self,
        class: ClassifierId,
        node: &syntax::Node<'a>,
        edges: &mut Vec<syntax::Edge<'a>>,
    ) -> Result<NodeKind, Fault<'a>> {
        let (hierarchy, model, mut attributes) = (self.hierarchy, self.hierarchy.model, Vec::new());
        if model[class].needs_subclass() {
            return Err((
                node.target[0].0,
                format!("{} is abstract, so a simple node cannot be one", model.class_name(class)),
            ));
        }
        for &(name, ref values) in &node.values {
            let feature = self.feature(class, name)?;
            match (model.class_at(feature), &values[..]) {
                (Some(_), [syntax::Value::Path(target)]) => edges.push(syntax::Edge {
                    source: vec![(node.name, "")],
                    reference: name,
                    target: target.clone(),
                }),
                (Some(_), _) => {
                    return Err((name, format!("`{name}` is a reference, and takes one node")));
                }
                (None, _) => attributes.push((
                    feature,
                    values.iter().map(|value| self.value(feature, name, value)).try_collect()?,
                )),
            }
        }
        let is_mandatory = |id: PropertyId| {
            model.class_at(id).is_none()
                && model[id].multiplicity.lower > 0
                && !model[id].multiplicity.is_assumed
        };
        let mut held =
            hierarchy.ancestors(class).into_iter().flat_map(|class| hierarchy.held_by(class));
        match held.find(|&&id| is_mandatory(id) && attributes.iter().all(|given| given.0 != id)) {
            Some(&id) => Err((
                node.name,
                format!(
                    "`{}` needs a value for `{}`",
                    node.name,
                    model.name(Element::Property(id))
                ),
            )),
            None => Ok(NodeKind::Simple(class, attributes)),
        }
    }

    fn value(
        &self,
        feature: PropertyId,
        name: &'a str,
        value: &syntax::Value<'a>,
    ) -> Result<Value, Fault<'a>> {
        let model = self.hierarchy.model;
        let declared = model[feature].classifier;
        let datatype = declared.and_then(|class| xsd_type(&model.class_name(class)));
        let enumeration =
            declared.filter(|&class| model[class].kind == ClassifierKind::Enumeration);
        let misfit = || (name, format!("that is not a value of {}", model.type_name(feature)));
        let text = match *value {
            syntax::Value::Range(..) if datatype == Some("boolean") || enumeration.is_some() => {
                return Err(misfit());
            }
            syntax::Value::Range(from, to) => return Ok(Value::Range(from, to)),
            syntax::Value::Text(text) => text,
            syntax::Value::Path(ref path) => path.iter().exactly_one().map_err(|_| misfit())?.0,
        };
        let sample = text.replace("{n}", "1");
        let fits = match datatype {
            Some("boolean") => sample.parse::<bool>().is_ok(),
            Some("integer" | "int" | "long" | "short") => sample.parse::<i64>().is_ok(),
            Some("double" | "float" | "decimal") => sample.parse::<f64>().is_ok(),
            _ => true,
        };
        fits.then_some(()).ok_or_else(misfit)?;
        if enumeration.is_some_and(|class| {
            model[class].literals.iter().all(|&literal| model[literal] != *text)
        }) {
            return Err((text, format!("{} has no literal `{text}`", model.type_name(feature))));
        }
        Ok(Value::Text(text.replace("\\\"", "\"").split("{n}").map(String::from).collect()))
    }

    /// An outer template must be around every instance, and a next one beside it.
    fn check_containers(&self, plan: &Plan) -> Result<(), Fault<'a>> {
        let inside = |template: usize| {
            plan.templates[template]
                .nested()
                .flat_map(|(_, nested)| plan.templates[nested].kinds.clone())
        };
        let is_a = |template: usize, general| plan.templates[template].ancestry.contains(&general);
        for (number, template) in plan.templates.iter().enumerate() {
            for (node, stated) in template.nodes.iter().zip(&self.nodes[number]) {
                let name = stated.target[0].0;
                let problem = match (&node.kind, self.named(name)) {
                    (NodeKind::Outer(_), Some(outer)) => {
                        let exposed = reachable(plan.templates[0].kinds.clone(), |host| {
                            inside(host).filter(move |_| !is_a(host, outer))
                        });
                        exposed
                            .contains(&number)
                            .then(|| format!("{} can occur outside any {name}", template.name))
                    }
                    (NodeKind::Next, Some(sibling)) => {
                        let mut lists = plan
                            .templates
                            .iter()
                            .flat_map(Template::nested)
                            .filter(|&(_, nested)| is_a(number, nested));
                        (is_a(number, 0) || lists.any(|(_, nested)| !is_a(nested, sibling))).then(
                            || {
                                format!(
                                    "what follows {} need not be {}",
                                    a(&template.name),
                                    a(name)
                                )
                            },
                        )
                    }
                    (NodeKind::Nested(nested), _) => plan.templates[*nested]
                        .kinds
                        .iter()
                        .all(|&kind| plan.templates[kind].fault.is_some())
                        .then(|| format!("no concrete template without a fault is {}", a(name))),
                    _ => None,
                };
                problem.map_or(Ok(()), |problem| Err((name, problem)))?;
            }
        }
        Ok(())
    }
}
