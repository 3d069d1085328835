//! Builds a [`Diagram`] from the statements of PlantUML or Mermaid.

use foldhash::HashSet;

use super::diagram::{Diagram, Fault, Generalization, Note, Thing};
use super::statements::{ClassDeclaration, NoteTarget, Statement};
use crate::read::grammar::contains_word;
use crate::read::markup::find_stereotypes;
use crate::read::vocabulary::Kind;

pub struct Builder<'a> {
    pub diagram: Diagram<'a>,
    /// A note or a stereotype may name a class that no statement has named yet, as in Mermaid.
    pub allows_forward_references: bool,
    last_class: Option<usize>,
    /// The statements that opened the open packages.
    open_packages: Vec<&'a str>,
    removals: Vec<(&'a str, bool)>,
}

impl<'a> Builder<'a> {
    pub fn new(diagram: Diagram<'a>) -> Self {
        let diagram = Diagram { is_sketch: true, ..diagram };
        Self {
            diagram,
            allows_forward_references: false,
            last_class: None,
            open_packages: Vec::new(),
            removals: Vec::new(),
        }
    }

    /// `statement` is None if `source` was not understood.
    pub fn add(
        &mut self,
        statement: Option<Statement<'a>>,
        source: &'a str,
    ) -> Result<(), Fault<'a>> {
        let diagram = &mut self.diagram;
        let class_count = diagram.classes.len();
        match statement {
            None => diagram.report(source, "was not understood"),
            Some(Statement::Unclosed) => diagram.report(source, "is never closed"),
            Some(Statement::Inert | Statement::NewPage) => {}
            Some(Statement::Class(declaration)) => {
                self.declare_class(*declaration, source);
                return Ok(());
            }
            Some(Statement::Member { class, text }) => {
                let class = diagram.mention(class);
                diagram.add_member(class, text);
            }
            Some(Statement::Stereotypes { class, text }) => {
                if let Some(class) = self.find_class(class, source) {
                    find_stereotypes(text).for_each(|name| self.diagram.stereotype(class, name));
                }
            }
            Some(Statement::Link(link)) => {
                let drawn = link.add_to(diagram, source);
                diagram.drawn_links.push(drawn);
            }
            Some(Statement::Lollipop { class, interface }) => {
                let specific = diagram.mention(class);
                let general = diagram.add_class(interface, diagram.classes[specific].package);
                diagram.classes[general].kind = Kind::Interface;
                let realization = Generalization {
                    specific,
                    general,
                    is_realization: true,
                    label: "",
                    at: source,
                    whole: Some(source),
                };
                let drawn = diagram.generalize(realization);
                diagram.drawn_links.push(Some(drawn));
            }
            Some(Statement::Note { text, target }) => self.add_note(text, target, source),
            Some(Statement::OpenPackage { name, is_empty }) => {
                diagram.open_package(name, source)?;
                self.open_packages.push(source);
                self.last_class = None;
                if is_empty {
                    self.close_package();
                }
            }
            Some(Statement::ClosePackage) if self.open_packages.is_empty() => {
                diagram.report(source, "closes nothing")
            }
            Some(Statement::ClosePackage) => self.close_package(),
            Some(Statement::Title(title)) => diagram.title = title,
            Some(Statement::Separator(separator)) => diagram.names.separator = separator,
            Some(Statement::Removal { pattern, is_removed }) => {
                self.removals.push((pattern, is_removed))
            }
        }
        if self.diagram.classes.len() > class_count {
            self.last_class = Some(self.diagram.classes.len() - 1);
        }
        Ok(())
    }

    fn close_package(&mut self) {
        self.open_packages.pop();
        self.diagram.scope.pop();
    }

    fn find_class(&mut self, name: &'a str, source: &'a str) -> Option<usize> {
        let found = if self.allows_forward_references {
            Some(self.diagram.mention(name))
        } else {
            self.diagram.find_class(name)
        };
        if found.is_none()
            && self.diagram.find_package(name).is_none()
            && !self.diagram.note_names.contains_key(name)
        {
            self.diagram.report(source, "names no class that is declared before it");
        }
        found
    }

    fn declare_class(&mut self, declaration: ClassDeclaration<'a>, source: &'a str) {
        let (diagram, name) = (&mut self.diagram, declaration.name);
        let specific = diagram.declare(name.key, declaration.kind);
        let class = &mut diagram.classes[specific];
        class.shown = if name.key == name.shown { class.shown } else { name.shown };
        class.abstraction = declaration.abstraction.or(class.abstraction);
        class.tags.extend(declaration.tags);
        for stereotype in declaration.stereotypes.into_iter().chain(find_stereotypes(name.shown)) {
            diagram.stereotype(specific, stereotype);
        }
        for (at, is_realization) in declaration.supertypes {
            let general = diagram.resolve_class(at, false);
            let is_interface = is_realization || diagram.classes[specific].kind == Kind::Interface;
            if is_interface && !diagram.classes[general].is_declared {
                diagram.classes[general].kind = Kind::Interface;
            }
            diagram.generalize(Generalization {
                specific,
                general,
                is_realization,
                label: "",
                at,
                whole: None,
            });
        }
        if let Some(body) = declaration.body {
            body.members.into_iter().for_each(|member| diagram.add_member(specific, member));
            if !body.is_closed {
                diagram.report(source, "is never closed");
            }
        }
        self.last_class = Some(specific);
    }

    fn add_note(&mut self, text: &'a str, target: NoteTarget<'a>, source: &'a str) {
        let about = match target {
            NoteTarget::Floating(name) => {
                self.diagram.note_names.extend(name.map(|name| (name, self.diagram.notes.len())));
                Vec::new()
            }
            NoteTarget::Class(name) => {
                self.find_class(name, source).map(Thing::Class).into_iter().collect()
            }
            NoteTarget::LastClass => self.last_class.map(Thing::Class).into_iter().collect(),
            NoteTarget::LastLinks(count) => {
                self.diagram.drawn_links.iter().rev().take(count).rev().flatten().copied().collect()
            }
        };
        self.diagram.notes.push(Note { text, about });
    }

    pub fn finish(mut self) -> Diagram<'a> {
        for source in std::mem::take(&mut self.open_packages) {
            self.diagram.report(source, "is never closed");
        }
        self.diagram.scope.clear();
        for (pattern, is_removed) in std::mem::take(&mut self.removals) {
            for class in self.select_classes(pattern) {
                self.diagram.classes[class].is_removed = is_removed;
            }
        }
        self.diagram
    }

    /// The classes that a name with wildcards, a `$tag`, a `<<stereotype>>` or `@unlinked` selects.
    fn select_classes(&self, pattern: &'a str) -> Vec<usize> {
        let diagram = &self.diagram;
        let linked = std::cell::LazyCell::new(|| {
            let generalized =
                diagram.generalizations.iter().flat_map(|line| [line.specific, line.general]);
            let dependent = diagram.dependencies.iter().flat_map(|line| line.0);
            let with_body = diagram.bodies.iter().map(|body| body.0);
            diagram
                .lines_by_class()
                .into_keys()
                .chain(generalized)
                .chain(dependent)
                .chain(with_body)
                .collect::<HashSet<_>>()
        });
        let (named_class, named_package) =
            (diagram.find_class(pattern), diagram.find_package(pattern));
        let is_selected = |&index: &usize| {
            let class = &diagram.classes[index];
            let mut packages =
                std::iter::successors(class.package, |&inner| diagram.packages[inner].parent);
            match pattern.strip_circumfix("<<", ">>") {
                Some(name) => {
                    class.stereotypes.iter().any(|own| matches_wildcards(name.trim(), own))
                }
                None if contains_word(&["@unlinked"], pattern) => !linked.contains(&index),
                None if pattern.starts_with('$') && named_class.is_none() => {
                    class.tags.iter().any(|tag| matches_wildcards(pattern, tag))
                }
                None => {
                    named_class == Some(index)
                        || matches_wildcards(pattern, class.key)
                        || packages.any(|package| named_package == Some(package))
                }
            }
        };
        (0..diagram.classes.len()).filter(is_selected).collect()
    }
}

/// `*` in `pattern` stands for any text.
fn matches_wildcards(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inside = text.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    inside.is_some_and(|inside| {
        middle.split('*').try_fold(inside, |rest, part| Some(rest.split_once(part)?.1)).is_some()
    })
}
