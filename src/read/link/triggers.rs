//! Triggers, and labels that are typed as `event [guard] / effect`.

use itertools::Itertools;

use super::behaviours::is_made_up;
use super::{Item, Linker};
use crate::model::Element;
use crate::model::machine::{EventKind, Trigger};
use crate::read::vocabulary::{Feature, Kind};

/// The event, the guard and the effect. Each may be empty.
pub fn split_label(label: &str) -> [&str; 3] {
    let (event, rest) = label.split_at(label.find(['[', '/']).unwrap_or(label.len()));
    let mut depth = 0;
    let closes = |letter| {
        depth += i32::from(letter == '[') - i32::from(letter == ']');
        depth == 0
    };
    let (guard, rest) = match rest.starts_with('[').then(|| rest.find(closes)).flatten() {
        Some(end) => (&rest[1..end], &rest[end + 1..]),
        None => ("", rest),
    };
    [event, guard, rest.trim_start().trim_start_matches('/')].map(str::trim)
}

/// The triggers that a label's first part names.
pub fn typed(events: &str) -> Vec<Trigger> {
    let trigger = |event: &str| {
        let (name, has_arguments) =
            event.split_once('(').map_or((event, false), |halves| (halves.0.trim(), true));
        let (kind, name) =
            match name.split_once(' ').map_or((name, has_arguments), |words| (words.0, true)) {
                ("after" | "at" | "tm", true) => (EventKind::Time, event),
                ("when", true) => (EventKind::Change, event),
                ("*" | "all", false) => (EventKind::AnyMessage, name),
                _ => (EventKind::Message, name),
            };
        Trigger { kind, name: name.split_whitespace().join(" "), ports: Vec::new() }
    };
    let mut depth = 0;
    let separates = |letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth == 0 && letter == ','
    };
    events.split(separates).map(str::trim).filter(|event| !event.is_empty()).map(trigger).collect()
}

impl Linker<'_> {
    /// The triggers, and a whole label if one was typed as a trigger's name.
    pub(super) fn triggers(&self, holder: Item, feature: Feature) -> (Vec<Trigger>, String) {
        let (mut triggers, mut label) = (Vec::new(), String::new());
        for item in self.referents(holder, feature) {
            let chain =
                std::iter::successors(Some(item), |&link| self.referent(link, Feature::Referent))
                    .take(3)
                    .collect_vec();
            // `exit` is a filler as the name of a behaviour, but not as that of an event.
            let is_meaningful = |&(index, ref name): &(usize, String)| {
                !name.is_empty()
                    && (index == 2
                        || !is_made_up(name)
                        || ["entry", "exit", "effect", "guard", "activity"]
                            .contains(&&*name.to_lowercase()))
            };
            let mut names = chain
                .iter()
                .map(|&link| self.name(link))
                .enumerate()
                .filter(is_meaningful)
                .map(|entry| entry.1);
            let name = if self.dialect(item).has_events_as_triggers {
                names.next()
            } else {
                names.next_back()
            };
            let is = |kind, variant| {
                chain.iter().any(|&link| {
                    self.kind(link) == kind || self.text(link, Feature::Variant) == variant
                })
            };
            let port = |port| {
                if let Some(Element::Property(port)) = self.element(port) {
                    Some(port)
                } else {
                    None
                }
            };
            let ports = self.referents(item, Feature::Port).filter_map(port).collect_vec();
            // Papyrus-RT's timeout is an event in a library that no file holds.
            let is_timeout = chain.len() == 1
                && self
                    .values(item, Feature::Referent)
                    .any(|event| self.spelling(item, event).contains("UMLRT"));
            let only =
                |kind, name: &str| vec![Trigger { kind, name: name.into(), ports: Vec::new() }];
            let stated = match name {
                _ if is_timeout => only(EventKind::Time, "timeout"),
                name if is(Kind::TimeEvent, "time") => {
                    only(EventKind::Time, &name.unwrap_or("timeout".into()))
                }
                name if is(Kind::ChangeEvent, "change") => {
                    only(EventKind::Change, &name.unwrap_or("change".into()))
                }
                None if is(Kind::AnyEvent, "anyReceive") => only(EventKind::AnyMessage, "*"),
                None if chain.len() == 1 && !self.has(item, Feature::Referent) => Vec::new(),
                None => only(
                    EventKind::Message,
                    self.values(item, Feature::Referent)
                        .next()
                        .map_or("event", |event| self.spelling(item, event)),
                ),
                Some(name) => {
                    label = name;
                    typed(split_label(&label)[0])
                }
            };
            triggers.extend(
                stated.into_iter().map(|trigger| Trigger { ports: ports.clone(), ..trigger }),
            );
        }
        // StarUML writes each trigger twice.
        triggers.dedup();
        (triggers, label)
    }
}
