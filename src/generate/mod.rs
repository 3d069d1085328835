//! Generates models from templates. Knows nothing of reports.
//!
//! The templates are [`fold`]ed into a wrapper metamodel, a wrapper model of the right size is
//! [`grow`]n, and that is [`unfold`]ed into objects.

mod fold;
mod grow;
mod plan;
mod resolve;
mod syntax;
mod unfold;
mod xmi;

use std::path::{Path, PathBuf};

use fastrand::Rng;
use itertools::Itertools;
use serde::Serialize;

use crate::explain::fact;
use crate::expression::offset_in;
use crate::model::{ClassifierId, Hierarchy, Lines, Model, PropertyId};
use crate::read::{ReadOptions, read_text};
use crate::reason::{Instance, Link, check_instance};
use crate::rules::{Scope, View, concept, role_towards, transform};
use grow::Grower;
use plan::{NodeKind, Plan, Value};
use unfold::Objects;

/// The most elements of one model.
const MAX_SIZE: u64 = 100_000_000;
/// How often a model is grown anew if it misses its size or lacks a fault. Small ones may.
const TRIES: u64 = 40;

macro_rules! files {
    ($($name:literal $suffix:literal),*) => { [$(($name, include_str!(concat!("../../templates/", $name, $suffix)))),*] };
}

const BUILT_IN: [(&str, &str); 5] = files!["structured-process" ".template", "statechart" ".template", "railway" ".template", "rbac" ".template", "class-model" ".template"];
const METAMODELS: [(&str, &str); 3] = files!["uml" ".puml", "railway.ecore" "", "rbac.ecore" ""];

/// A file of templates that are well defined, and that can finish.
pub struct Templates {
    /// The file's text.
    pub text: String,
    /// The metamodel's text, if it is built in.
    pub metamodel_text: Option<&'static str>,
    path: PathBuf,
    metamodel: Model,
    plan: Plan,
    /// Its models are not held to the metamodel at each run, since tests do that.
    is_trusted: bool,
}

/// A generated model.
pub struct Generated {
    /// The faults that were planted.
    pub faults: Vec<PlantedFault>,
    /// How many elements it has, of those that count.
    pub size: u64,
    metamodel: Model,
    is_uml: bool,
    plan: Plan,
    objects: Objects,
    rng: Rng,
}

/// Where a fault was planted.
#[derive(Debug, Serialize)]
pub struct PlantedFault {
    /// The template that made it.
    pub template: String,
    /// What is wrong.
    pub fault: String,
    /// The ids of the objects that the template made.
    pub elements: Vec<String>,
}

impl Templates {
    /// Takes the name of a built-in file, or else a path.
    pub fn open(name: &Path) -> Result<Self, String> {
        if let Some((_, text)) = BUILT_IN.iter().find(|known| name == known.0) {
            return Self::new(text.to_string(), name, true);
        }
        let known = BUILT_IN.iter().map(|known| known.0).join(", ");
        Self::parse(
            read_text(name)
                .map_err(|error| format!("{error}; the built-in templates are {known}"))?,
            name,
        )
    }

    /// `path` names the text in messages, and is where the path of its metamodel starts from.
    pub fn parse(text: String, path: &Path) -> Result<Self, String> {
        Self::new(text, path, false)
    }

    fn new(text: String, path: &Path, is_built_in: bool) -> Result<Self, String> {
        let located =
            |(at, message): syntax::Fault| locate(path, &text, offset_in(&text, at), &message);
        let (file, options) = (syntax::parse(&text).map_err(located)?, ReadOptions::default());
        let beside = path.with_file_name(file.metamodel);
        let is_built_in_too = file.metamodel == "uml" || is_built_in || !beside.exists();
        let metamodel_text = METAMODELS
            .iter()
            .find(|known| known.0 == file.metamodel && is_built_in_too)
            .map(|known| known.1);
        let metamodel = metamodel_text.map_or_else(
            || Model::read(&beside, &options),
            |text| Model::from_reader(text.as_bytes(), file.metamodel, &options),
        );
        let metamodel = metamodel.map_err(|error| located((file.metamodel, error.to_string())))?;
        let plan = resolve::resolve(&text, &file, &Hierarchy::new(&metamodel)).map_err(located)?;
        let templates = Self {
            is_trusted: is_built_in && !cfg!(debug_assertions),
            text,
            metamodel_text,
            path: path.into(),
            metamodel,
            plan,
        };
        templates.plan.verify().map_err(|(template, message)| templates.at(template, &message))?;
        Ok(templates)
    }

    /// The wrapper metamodel, as PlantUML.
    pub fn wrapper(&self) -> String {
        self.plan.wrapper()
    }

    /// The files that were read.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.metamodel.paths().chain([&*self.path])
    }

    fn at(&self, template: usize, message: &str) -> String {
        locate(&self.path, &self.text, self.plan.templates[template].offset, message)
    }

    /// A model within 5% of `size`. The same arguments give the same model.
    pub fn generate(self, size: u64, seed: u64, faults: u32) -> Result<Generated, String> {
        let (plan, mut rng) = (&self.plan, Rng::with_seed(seed));
        let spans = plan.spans();
        let (span, tolerance) = (plan.span(&spans, 0), size / 20);
        if size > MAX_SIZE
            || span.least > size.saturating_add(tolerance)
            || span.most.min(MAX_SIZE) < size - tolerance
        {
            let range = format!("from {} to {}", span.least, span.most.min(MAX_SIZE));
            return Err(self.at(
                0,
                &format!("the size {size} cannot be reached: the sizes of its models go {range}"),
            ));
        }
        if u64::from(faults) > size
            || (faults > 0 && plan.templates.iter().all(|template| template.fault.is_none()))
        {
            return Err(self.at(0, "there is no template with a fault, or no room for so many"));
        }
        let mut failure = (0, String::new());
        for attempt in 0..TRIES.min(2 + MAX_SIZE / 10 / size.max(1)) {
            let mut tree =
                Grower::grow(plan, &spans, size, (faults, size * 9 / 10 / (1 + attempt)), &mut rng);
            if tree.size.abs_diff(size) > tolerance || tree.faults.len() != faults as usize {
                failure = (
                    0,
                    format!(
                        "no model of size {size} with {faults} faults was found; the last try gave {} with {}",
                        tree.size,
                        tree.faults.len()
                    ),
                );
                continue;
            }
            match unfold::unfold(plan, &mut tree, &mut rng) {
                Ok(objects) => return self.finish(&tree, objects, rng),
                Err(problem) => failure = problem,
            }
        }
        Err(self.at(failure.0, &failure.1))
    }

    fn finish(self, tree: &grow::Tree, objects: Objects, rng: Rng) -> Result<Generated, String> {
        let planted = |&instance: &u32| {
            let grow::Instance { template, first_slot, .. } = tree.instances[instance as usize];
            let template = &self.plan.templates[template];
            let simple =
                template.nodes.iter().positions(|node| matches!(node.kind, NodeKind::Simple(..)));
            let elements =
                simple.map(|place| format!("_{}", tree.slots[first_slot + place][0])).collect();
            PlantedFault {
                template: template.name.clone(),
                fault: template.fault.clone().unwrap_or_default(),
                elements,
            }
        };
        let (faults, place) = (
            tree.faults.iter().map(planted).collect(),
            self.at(0, "a model of these templates breaks the metamodel"),
        );
        let is_uml = self.metamodel_text == Some(METAMODELS[0].1);
        let generated = Generated {
            faults,
            size: tree.size,
            metamodel: self.metamodel,
            is_uml,
            plan: self.plan,
            objects,
            rng,
        };
        match (!self.is_trusted).then(|| generated.breach()).flatten() {
            Some(breach) => Err(format!("{place}, in which {breach}")),
            None => Ok(generated),
        }
    }
}

impl Generated {
    fn node(&self, object: u32) -> (ClassifierId, &[(PropertyId, Vec<Value>)]) {
        let (template, place) = self.objects.nodes[object as usize];
        match &self.plan.templates[template as usize].nodes[place as usize].kind {
            NodeKind::Simple(class, attributes) => (*class, attributes),
            _ => unreachable!("only simple nodes make objects"),
        }
    }

    /// What the instance checker objects to. A planted fault excuses all but what XML cannot hold.
    fn breach(&self) -> Option<String> {
        let (model, hierarchy) = (&self.metamodel, Hierarchy::new(&self.metamodel));
        let mut ontology = transform(&View::new(&hierarchy, &Scope::whole(model), &[]));
        if !self.faults.is_empty() {
            ontology = ontology.retaining(|causes| {
                causes.iter().all(|cause| matches!(cause, crate::model::Cause::Composition(_)))
            });
        }
        let classes = model
            .classifiers
            .iter()
            .map(|(class, _)| hierarchy.ancestors(class).into_iter().map(concept).collect_vec())
            .collect_vec();
        let link = |source: u32, &(reference, target): &(PropertyId, u32)| {
            let role = role_towards(model, reference)?;
            Some(Link {
                relation: role.relation,
                ends: if role.end == 0 { [source, target] } else { [target, source] }[..].into(),
                object: None,
            })
        };
        let instance = Instance {
            objects: (0..self.objects.nodes.len() as u32)
                .map(|object| classes[crate::model::number(self.node(object).0)].clone())
                .collect(),
            links: self
                .objects
                .links
                .iter()
                .zip(0..)
                .flat_map(|(links, source)| links.iter().filter_map(move |to| link(source, to)))
                .collect(),
        };
        let broken = check_instance(&ontology.axioms, &instance).err()?;
        let causes = &ontology.causes[ontology.axioms.element_offset(broken)?];
        let names = || {
            broken
                .entities()
                .into_iter()
                .map(|entity| model.title(crate::rules::element(entity)))
                .join(", ")
        };
        Some(causes.first().map_or_else(
            || format!("a link may not be repeated, and each needs its classes: {}", names()),
            |&cause| fact(model, cause),
        ))
    }
}

fn locate(path: &Path, text: &str, offset: usize, message: &str) -> String {
    let mut lines = Lines::default();
    lines.scan(0, text.as_bytes());
    let position = lines.position(offset as u32);
    format!("{}:{}:{}: {message}", path.display(), position.line, position.column)
}
