//! Finds a model's systems: which machines run together, and where their messages go.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::code::{Mode, Statement, walk};
use super::table::{Message, Pattern, Signals, Table};
use crate::graph::reachable;
use crate::model::machine::{EventKind, Plug};
use crate::model::{ClassifierId, Element, Hierarchy, PropertyId, Upper};

/// The most parts of one system, those inside others included.
const MAX_PARTS: usize = 1000;

pub struct System<'a> {
    /// The class with the parts, or a machine that runs alone.
    pub element: Element,
    pub members: Vec<Member<'a>>,
    /// Parts and ports that stand for many but are taken once, and connectors that were left out.
    pub approximated: Vec<Element>,
    /// Ports that a machine uses, and that lead nowhere.
    pub unconnected: Vec<Element>,
}

pub struct Member<'a> {
    pub name: String,
    pub table: &'a Table<'a>,
    /// By port: the members that it leads to, each with its own port.
    pub routes: Vec<Vec<(usize, Option<usize>)>>,
    /// What the environment may offer it.
    pub natives: Vec<Pattern>,
    /// Those among them that skipped code may be sending instead, each with the element that has it.
    pub guesses: Vec<(Pattern, Element)>,
    /// The elements whose skipped code names a connected port or a message.
    pub sending_code: Vec<Element>,
    /// The ports that lead only to other members.
    closed_ports: Vec<usize>,
}

struct Object {
    class: ClassifierId,
    name: String,
    parts: Vec<(PropertyId, usize)>,
    member: Option<usize>,
}

/// A port of an object, and whether it is seen from inside.
type Socket = (usize, Option<PropertyId>, bool);

pub fn systems<'a>(
    hierarchy: &Hierarchy,
    tables: &'a [Table<'a>],
    signals: &Signals,
) -> Vec<System<'a>> {
    let model = hierarchy.model;
    let parts = model
        .connectors
        .iter()
        .flat_map(|connector| connector.ends)
        .filter_map(|plug| model[plug.part?].classifier);
    let inner: HashSet<ClassifierId> = parts.collect();
    let tops = model
        .connectors
        .iter()
        .map(|connector| connector.owner)
        .unique()
        .filter(|class| !inner.contains(class));
    let mut systems = tops
        .map(|top| assemble(hierarchy, tables, top))
        .filter(|system| !system.members.is_empty())
        .collect_vec();
    let is_used = |table: &&Table| {
        systems
            .iter()
            .flat_map(|system| &system.members)
            .any(|member| std::ptr::eq(member.table, *table))
    };
    let alone = tables
        .iter()
        .filter(|table| !is_used(table) && model.label(table.machine.element).place.file == 0)
        .map(|table| {
            let (element, routes) = (table.machine.element, vec![Vec::new(); table.ports.len()]);
            let members = vec![Member {
                name: model.name(element).into(),
                table,
                routes,
                natives: Vec::new(),
                guesses: Vec::new(),
                sending_code: Vec::new(),
                closed_ports: Vec::new(),
            }];
            System { element, members, approximated: Vec::new(), unconnected: Vec::new() }
        });
    let alone = alone.collect_vec();
    systems.extend(alone);
    systems.iter_mut().for_each(|system| system.find_natives(signals));
    systems
}

fn assemble<'a>(hierarchy: &Hierarchy, tables: &'a [Table<'a>], top: ClassifierId) -> System<'a> {
    let model = hierarchy.model;
    let mut system = System {
        element: Element::Classifier(top),
        members: Vec::new(),
        approximated: Vec::new(),
        unconnected: Vec::new(),
    };
    let table_of = |class| {
        hierarchy
            .ancestors(class)
            .into_iter()
            .find_map(|class| tables.iter().find(|table| table.machine.owner == Some(class)))
    };
    let connectors = |class| {
        let classes = hierarchy.ancestors(class);
        model.connectors.iter().filter(move |connector| classes.contains(&connector.owner))
    };
    let is_many = |id: PropertyId| {
        !model[id].multiplicity.is_assumed && model[id].multiplicity.upper > Upper::Limited(1)
    };
    let mut objects =
        vec![Object { class: top, name: String::new(), parts: Vec::new(), member: None }];
    let mut wires: HashMap<Socket, Vec<Socket>> = HashMap::default();
    for number in 0.. {
        let Some(Object { class, name, .. }) = objects.get(number) else { break };
        let (class, name) = (*class, name.clone());
        if let Some(table) = table_of(class) {
            objects[number].member = Some(system.members.len());
            let name = if number == 0 { model.class_name(class).into() } else { name.clone() };
            system.members.push(Member {
                name,
                table,
                routes: Vec::new(),
                natives: Vec::new(),
                guesses: Vec::new(),
                sending_code: Vec::new(),
                closed_ports: Vec::new(),
            });
        }
        let is_own = |&element: &Element| {
            matches!(element, Element::Behaviour(_))
                && model.label(element).namespace == Some(Element::Classifier(class))
        };
        system
            .approximated
            .extend(model.unmodelled.iter().map(|left_out| left_out.0).filter(is_own));
        let wired = connectors(class)
            .flat_map(|connector| connector.ends)
            .filter_map(|plug| plug.part)
            .collect_vec();
        for &part in
            hierarchy.ancestors(class).into_iter().flat_map(|class| hierarchy.held_by(class))
        {
            // An optional part of its owner's own class would make the system endless.
            let is_recursive =
                |part_class| part_class == class && model[part].multiplicity.lower == 0;
            if model.class_at(part).is_some_and(is_recursive) && model[part].is_composite {
                system.approximated.push(Element::Property(part));
                continue;
            }
            let is_active = |class| table_of(class).is_some() || connectors(class).next().is_some();
            let Some(class) = model.class_at(part).filter(|&class| {
                !model[part].is_port
                    && (wired.contains(&part) || (model[part].is_composite && is_active(class)))
            }) else {
                continue;
            };
            system.approximated.extend(
                (is_many(part) || objects.len() >= MAX_PARTS).then_some(Element::Property(part)),
            );
            if let place @ ..MAX_PARTS = objects.len() {
                let own = model.name(Element::Property(part));
                objects[number].parts.push((part, place));
                objects.push(Object {
                    class,
                    name: if number == 0 { own.into() } else { format!("{name}.{own}") },
                    parts: Vec::new(),
                    member: None,
                });
            }
        }
        let socket = |Plug { part, port }| match part {
            Some(part) => objects[number]
                .parts
                .iter()
                .find(|known| known.0 == part)
                .map(|known| (known.1, port, false)),
            None => Some((number, port, true)),
        };
        for (first, second) in connectors(class)
            .filter_map(|connector| socket(connector.ends[0]).zip(socket(connector.ends[1])))
        {
            wires.entry(first).or_default().push(second);
            wires.entry(second).or_default().push(first);
        }
    }
    for (number, object) in objects.iter().enumerate() {
        let Some(member) = object.member else { continue };
        let table = system.members[member].table;
        for (place, &(_, port)) in table.ports.iter().enumerate() {
            let sockets = if model[port].is_port {
                ends_of(&wires, number, port)
            } else {
                named_by(hierarchy, &objects, object, port)
            };
            let route = sockets.iter().filter_map(|&(object, port, _)| {
                let member = objects[object].member?;
                Some((
                    member,
                    system.members[member]
                        .table
                        .ports
                        .iter()
                        .position(|known| Some(known.1) == port),
                ))
            });
            let route = route.collect_vec();
            system.approximated.extend(
                (route.len() > 1 || (is_many(port) && !route.is_empty()))
                    .then_some(Element::Property(port)),
            );
            // A port whose type is in a library, such as a timer's, needs no connector.
            let is_service =
                model[port].classifier.is_some_and(|class| model[class].kind.is_value())
                    || table.timers.contains(&place);
            let is_loose = sockets.is_empty()
                && model[port].is_port
                && number > 0
                && !is_service
                && table.uses(place);
            system.unconnected.extend(is_loose.then_some(Element::Property(port)));
            let is_closed = !route.is_empty() && route.len() == sockets.len();
            system.members[member].closed_ports.extend(is_closed.then_some(place));
            system.members[member].routes.push(route);
        }
    }
    [&mut system.approximated, &mut system.unconnected]
        .into_iter()
        .for_each(|list| *list = list.iter().copied().unique().collect());
    system
}

/// Where a port's connectors end, once they have been followed through the borders of parts.
fn ends_of(wires: &HashMap<Socket, Vec<Socket>>, object: usize, port: PropertyId) -> Vec<Socket> {
    let across = |socket: Socket| wires.get(&socket).into_iter().flatten().copied();
    let through = |(object, port, is_inside): Socket| across((object, port, !is_inside));
    let first =
        [false, true].into_iter().flat_map(|is_inside| across((object, Some(port), is_inside)));
    reachable(first, through)
        .into_iter()
        .filter(|&socket| through(socket).next().is_none())
        .collect()
}

/// What an attribute stands for: one of its owner's parts, or the objects of its class.
fn named_by(
    hierarchy: &Hierarchy,
    objects: &[Object],
    owner: &Object,
    attribute: PropertyId,
) -> Vec<Socket> {
    let fits = |object: &Object| {
        hierarchy
            .model
            .class_at(attribute)
            .is_some_and(|class| hierarchy.conforms(object.class, class))
    };
    match owner.parts.iter().find(|part| part.0 == attribute) {
        Some(part) => vec![(part.1, None, false)],
        None => objects.iter().positions(fits).map(|object| (object, None, false)).collect(),
    }
}

impl System<'_> {
    /// An event is native if no code sends it and it does not come through a connector, or if code that was skipped may send it.
    fn find_natives(&mut self, signals: &Signals) {
        let (mut sent, mut mentioned) = (vec![Vec::new(); self.members.len()], HashMap::default());
        let mut sending_code = vec![Vec::new(); self.members.len()];
        let patterns = self
            .members
            .iter()
            .flat_map(|member| &member.table.transitions)
            .flat_map(|row| &row.patterns);
        let messages: HashSet<&str> = patterns
            .filter(|pattern| pattern.kind == EventKind::Message)
            .map(|pattern| &*signals.names[pattern.message.signal])
            .collect();
        for (number, member) in self.members.iter().enumerate() {
            for (element, code) in member.table.code() {
                walk(code, &mut |statement| match statement {
                    Statement::Send(send) if send.mode != Mode::Reply => {
                        let route = send
                            .port
                            .as_ref()
                            .and_then(|port| member.table.port(port))
                            .map_or(vec![(number, None)], |port| member.routes[port].clone());
                        route.into_iter().for_each(|(target, port)| {
                            sent[target]
                                .push(Message { port, signal: signals.number(&send.signal) })
                        });
                    }
                    Statement::Skipped(words) => {
                        let is_connected = |word: &str| {
                            member
                                .table
                                .port(word)
                                .is_some_and(|port| !member.routes[port].is_empty())
                        };
                        if words.iter().any(|word| {
                            word == "send" || is_connected(word) || messages.contains(&**word)
                        }) {
                            mentioned.extend(
                                words
                                    .iter()
                                    .filter(|_| self.members.len() > 1)
                                    .map(|word| (word, element)),
                            );
                            sending_code[number].push(element);
                        }
                    }
                    _ => {}
                });
            }
        }
        for ((member, sent), own_code) in self.members.iter_mut().zip(sent).zip(&sending_code) {
            member.sending_code.clone_from(own_code);
            for pattern in member
                .table
                .transitions
                .iter()
                .flat_map(|row| row.patterns.iter().copied())
                .unique()
            {
                let is_message = matches!(pattern.kind, EventKind::Message | EventKind::AnyMessage);
                let mention = mentioned
                    .get(&signals.names[pattern.message.signal])
                    .copied()
                    .filter(|_| is_message);
                let peer = pattern
                    .message
                    .port
                    .into_iter()
                    .flat_map(|port| &member.routes[port])
                    .find_map(|peer| sending_code[peer.0].first().copied());
                let is_closed =
                    pattern.message.port.is_some_and(|port| member.closed_ports.contains(&port));
                if !is_message
                    || mention.is_some()
                    || ((!is_closed || peer.is_some())
                        && !sent.iter().any(|&message| pattern.matches(message)))
                {
                    member.natives.push(pattern);
                    member.guesses.extend(mention.or(peer).map(|element| (pattern, element)));
                }
            }
        }
    }
}
