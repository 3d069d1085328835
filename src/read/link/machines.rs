//! State machines, with their submachines copied in, and connectors.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::behaviours::{Outline, is_made_up};
use super::triggers::{split_label, typed};
use super::{Item, Linker};
use crate::model::machine::{
    Code, Connector, Plug, StateMachine, Transition, TransitionKind, Vertex, VertexKind,
};
use crate::model::{Element, PropertyId};
use crate::read::error::MAX_DEPTH;
use crate::read::vocabulary::{Feature, Kind};

/// Submachines are not copied into a machine that has grown past this.
const MAX_VERTICES: usize = 100_000;

/// One copy of a machine.
#[derive(Default)]
struct Copy {
    vertices: HashMap<Item, usize>,
    regions: HashMap<Item, usize>,
}

impl Linker<'_> {
    pub(super) fn machines(&mut self, roots: &[Item], outline: &Outline) {
        let states = self.items_with(&[Kind::State], &[Feature::Referent]);
        let used: HashSet<Item> =
            states.filter_map(|state| self.referent(state, Feature::Referent)).collect();
        let owners = self.items_with(&[Kind::Class, Kind::Component], &[Feature::Life]);
        let owners: HashMap<Item, Item> = owners
            .filter_map(|class| Some((self.referent(class, Feature::Life)?, class)))
            .collect();
        for &root in roots.iter().filter(|root| !used.contains(root) || owners.contains_key(root)) {
            let holder = self.parent(root).filter(|&class| !self.has(class, Feature::Life));
            let owner = owners
                .get(&root)
                .copied()
                .or(holder)
                .and_then(|class| self.element(class)?.classifier());
            let mut machine = StateMachine {
                element: self.part(root, "state machine"),
                owner,
                regions: Vec::new(),
                vertices: Vec::new(),
                transitions: Vec::new(),
            };
            self.copy(&mut vec![root], None, outline, &mut machine);
            if !machine.transitions.is_empty()
                || machine.vertices.iter().any(|vertex| vertex.kind == VertexKind::State)
            {
                self.model.machines.push(machine);
            }
        }
        if !self.model.machines.is_empty() {
            self.items(&[Kind::Wire]).for_each(|item| self.connector(item, outline));
            for item in self.items_with(&[Kind::Property], &[Feature::Default]) {
                if let Some(Element::Property(id)) = self.element(item) {
                    self.model.defaults.push((id, self.written(item, Feature::Default)));
                }
            }
        }
        // TismTool says by these how machines share threads.
        for item in self.items_with(
            &[
                Kind::Class,
                Kind::Component,
                Kind::Property,
                Kind::Port,
                Kind::Wire,
                Kind::Transition,
                Kind::State,
            ],
            &[Feature::Stereotype],
        ) {
            if !self.model.machines.is_empty()
                && self
                    .stereotypes(item)
                    .iter()
                    .any(|name| name.contains("thread") || name.contains("mutex"))
            {
                self.leave_out(item, "element", "its threads and locks are not modelled");
            }
        }
        for state in self.items_with(&[Kind::State], &[Feature::Restriction]) {
            if !matches!(&*self.written(state, Feature::Restriction), "" | "true") {
                self.leave_out(state, "state", "it has an invariant, which is not checked");
            }
        }
        self.model.unmodelled = self.model.unmodelled.iter().copied().unique().collect();
    }

    /// Copies the last of `roots` into a state, or into the machine itself.
    fn copy(
        &mut self,
        roots: &mut Vec<Item>,
        state: Option<usize>,
        outline: &Outline,
        machine: &mut StateMachine,
    ) -> Copy {
        let (root, mut copy) = (roots[roots.len() - 1], Copy::default());
        let mut items = outline
            .within(root, |item| !matches!(self.kind(item), Kind::Activity | Kind::StateMachine));
        items.retain(|&item| {
            matches!(
                self.kind(item),
                Kind::State | Kind::FinalState | Kind::Pseudostate | Kind::Transition
            ) && self.original(item).is_none()
        });
        self.retain_drawn(&mut items, outline);
        let (transitions, vertices): (Vec<_>, Vec<_>) =
            items.into_iter().partition(|&item| self.kind(item) == Kind::Transition);
        // Some tools keep vertices outside their machine.
        let ends = transitions
            .iter()
            .flat_map(|&item| {
                [Feature::Source, Feature::Target].map(|end| self.referent(item, end))
            })
            .flatten();
        let ends = ends
            .filter(|&end| {
                self.kind(end) != Kind::PointReference && !self.is_border_of_other(end, root)
            })
            .collect_vec();
        for item in vertices.into_iter().chain(ends) {
            let outer =
                [item].into_iter().chain(self.around(item)).take_while(|&outer| outer != root);
            let missing = outer
                .filter(|&outer| outer == item || self.kind(outer) == Kind::State)
                .take_while(|outer| !copy.vertices.contains_key(outer));
            for item in missing.collect_vec().into_iter().rev() {
                let vertex = self.vertex(item, root, state, &mut copy, machine);
                self.submachine(item, vertex, roots, outline, &mut copy, machine);
            }
        }
        let has_triggers = transitions.iter().any(|&item| self.has(item, Feature::Trigger));
        for item in transitions {
            let end = |feature| copy.vertices.get(&self.referent(item, feature)?).copied();
            match end(Feature::Source).zip(end(Feature::Target)) {
                Some((source, target)) => {
                    let transition = self.transition(
                        item,
                        [source, target],
                        machine.vertices[source].kind,
                        has_triggers,
                    );
                    machine.transitions.push(transition);
                }
                None => self.leave_out(item, "transition", "one of its ends is missing"),
            }
        }
        copy
    }

    /// Whether a vertex is an entry or exit point of another machine.
    fn is_border_of_other(&self, item: Item, root: Item) -> bool {
        self.parent(item)
            .is_some_and(|outer| self.kind(outer) == Kind::StateMachine && outer != root)
    }

    fn vertex(
        &mut self,
        item: Item,
        root: Item,
        host: Option<usize>,
        copy: &mut Copy,
        machine: &mut StateMachine,
    ) -> usize {
        let kind = match (self.kind(item), &*self.text(item, Feature::Variant).to_lowercase()) {
            (Kind::FinalState, _) | (Kind::Pseudostate, "final") => VertexKind::Final,
            (Kind::Pseudostate, "choice") => VertexKind::Choice,
            (Kind::Pseudostate, "junction") => VertexKind::Junction,
            (Kind::Pseudostate, "fork") => VertexKind::Fork,
            (Kind::Pseudostate, "join") => VertexKind::Join,
            (Kind::Pseudostate, "entrypoint") => VertexKind::EntryPoint,
            (Kind::Pseudostate, "exitpoint") => VertexKind::ExitPoint,
            (Kind::Pseudostate, "shallowhistory") => VertexKind::ShallowHistory,
            (Kind::Pseudostate, "deephistory") => VertexKind::DeepHistory,
            (Kind::Pseudostate, "terminate") => VertexKind::Terminate,
            (Kind::Pseudostate, _) => VertexKind::Initial,
            _ => VertexKind::State,
        };
        let outer = || self.around(item).take_while(|&outer| outer != root);
        let state = outer().find_map(|outer| copy.vertices.get(&outer).copied()).or(host);
        let is_point = matches!(kind, VertexKind::EntryPoint | VertexKind::ExitPoint);
        let border = state.filter(|_| is_point);
        let holder = outer().find(|&outer| matches!(self.kind(outer), Kind::Region | Kind::State));
        let sibling = || machine.regions.iter().position(|&around| around == state);
        let region = match (border, holder) {
            (Some(state), _) => Some(machine.vertices[state].region),
            (None, Some(holder)) if !is_point && copy.regions.contains_key(&holder) => {
                Some(copy.regions[&holder])
            }
            // The first vertex of a region may follow the machine's own points.
            (None, Some(_)) if !is_point => {
                sibling().filter(|region| !copy.regions.values().contains(region))
            }
            (None, _) => sibling(),
        };
        let region = region.unwrap_or_else(|| {
            machine.regions.push(state);
            machine.regions.len() - 1
        });
        copy.regions.extend(holder.filter(|_| !is_point).map(|holder| (holder, region)));
        let element = self.part(item, kind.name());
        if self.kind(item) == Kind::Unknown {
            self.leave_out(item, "state", "its metaclass is not known");
        }
        let [entry, exit, activity] = [Feature::Entry, Feature::Exit, Feature::DoActivity]
            .map(|feature| code(element, &self.written(item, feature)));
        let deferred = self.triggers(item, Feature::Deferred).0;
        machine.vertices.push(Vertex {
            element,
            kind,
            region,
            border,
            entry,
            exit,
            activity,
            deferred,
        });
        copy.vertices.insert(item, machine.vertices.len() - 1);
        machine.vertices.len() - 1
    }

    fn submachine(
        &mut self,
        item: Item,
        state: usize,
        roots: &mut Vec<Item>,
        outline: &Outline,
        copy: &mut Copy,
        machine: &mut StateMachine,
    ) {
        let is_usable = |inner: &Item| {
            !roots.contains(inner)
                && roots.len() < MAX_DEPTH
                && machine.vertices.len() < MAX_VERTICES
        };
        let inner = self
            .referent(item, Feature::Referent)
            .or(Some(item).filter(|&item| self.kind(item) == Kind::StateMachine));
        let points = match inner.filter(is_usable) {
            Some(inner) => {
                roots.push(inner);
                let points = self.copy(roots, Some(state), outline, machine).vertices;
                roots.pop();
                points
            }
            None if self.has(item, Feature::Referent) => {
                self.leave_out(item, "state", "its submachine is missing, recursive or too large");
                HashMap::default()
            }
            None => return,
        };
        for reference in
            outline.children(item).filter(|&child| self.kind(child) == Kind::PointReference)
        {
            let point = self
                .referent(reference, Feature::Entry)
                .or(self.referent(reference, Feature::Exit));
            copy.vertices.insert(
                reference,
                point.and_then(|point| points.get(&point).copied()).unwrap_or(state),
            );
        }
        // A transition may also be drawn straight to the submachine's point.
        for (point, vertex) in
            points.into_iter().filter(|point| machine.vertices[point.1].border == Some(state))
        {
            copy.vertices.entry(point).or_insert(vertex);
        }
    }

    /// Where a machine has no triggers, its authors typed them as names.
    fn transition(
        &mut self,
        item: Item,
        [source, target]: [usize; 2],
        from: VertexKind,
        has_triggers: bool,
    ) -> Transition {
        let (element, name) = (self.part(item, "transition"), self.name(item));
        let (mut triggers, mut label) = self.triggers(item, Feature::Trigger);
        if triggers.is_empty() && !is_made_up(&name) && (!has_triggers || name.contains(['[', '/']))
        {
            let is_branch = matches!(from, VertexKind::Choice | VertexKind::Junction)
                && !name.contains(['[', '/']);
            label = if is_branch { format!("[{name}]") } else { name };
            triggers.extend(
                (from == VertexKind::State)
                    .then(|| typed(split_label(&label)[0]))
                    .into_iter()
                    .flatten(),
            );
        }
        let [_, guard, effect] = split_label(&label);
        let stated =
            |feature, typed| code(element, &self.written(item, feature)).or(code(element, typed));
        let kind = match &*self.text(item, Feature::Variant).to_lowercase() {
            "internal" if source == target => TransitionKind::Internal,
            "local" if !self.dialect(item).has_false_locals => TransitionKind::Local,
            _ => TransitionKind::External,
        };
        let guard = stated(Feature::Guard, guard).filter(|guard| guard.text != "true");
        Transition {
            element,
            source,
            target,
            kind,
            triggers,
            guard,
            effect: stated(Feature::Effect, effect),
        }
    }

    fn connector(&mut self, item: Item, outline: &Outline) {
        let property = |end, feature| match self.element(self.referent(end, feature)?)? {
            Element::Property(id) => Some(id),
            _ => None,
        };
        let plug = |end| {
            let role = property(end, Feature::Port).filter(|_| {
                property(end, Feature::Part).is_some() == self.has(end, Feature::Part)
            })?;
            let (part, port) = if self.model[role].is_port {
                (
                    property(end, Feature::Part)
                        .or_else(|| self.find_part_with(item, role, outline)),
                    Some(role),
                )
            } else {
                (Some(role), None)
            };
            Some(Plug { part, port })
        };
        let ends = outline.children(item).filter_map(plug).collect_array();
        match self.owner(item).zip(ends) {
            Some((owner, ends)) => self.model.connectors.push(Connector { owner, ends }),
            None if self.owner(item).is_some() => {
                self.leave_out(item, "connector", "it does not join two parts or ports")
            }
            None => {
                let ports = outline.children(item).filter_map(|end| property(end, Feature::Port));
                let classes = ports.filter_map(|port| self.model.holder(port)).collect_vec();
                let connected =
                    self.model.machines.iter().filter(|machine| {
                        machine.owner.is_some_and(|owner| classes.contains(&owner))
                    });
                let reason = "a collaboration connects its ports, which is not modelled";
                self.model.unmodelled.extend(connected.map(|machine| (machine.element, reason)));
            }
        }
    }

    /// The one part beside `connector` whose class has `port`, for an end that names no part.
    fn find_part_with(
        &self,
        connector: Item,
        port: PropertyId,
        outline: &Outline,
    ) -> Option<PropertyId> {
        let class =
            self.model.holder(port).filter(|&class| Some(class) != self.owner(connector))?;
        let parts = outline.children(self.parent(connector)?).filter_map(|item| {
            match self.element(item)? {
                Element::Property(part) if self.model[part].classifier == Some(class) => Some(part),
                _ => None,
            }
        });
        parts.exactly_one().ok()
    }
}

fn code(element: Element, text: &str) -> Option<Code> {
    (!text.is_empty()).then(|| Code { element, text: text.into() })
}
