//! What diagrams say only by convention: xors, generalization sets, association classes and diamonds.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::diagram::{Association, Diagram, End, Thing};
use crate::expression::{is_name, offset_in};
use crate::read::grammar::{contains_word, find_enclosed};
use crate::read::vocabulary::Kind;

#[derive(Default)]
pub struct Xor<'a> {
    /// Each place where it is written.
    pub texts: Vec<&'a str>,
    pub associations: Vec<usize>,
    /// By their places among all the attributes.
    pub attributes: Vec<usize>,
    /// It may mean other associations than these.
    pub is_doubtful: bool,
}

pub struct Set<'a> {
    pub name: &'a str,
    /// Each place where it is written.
    pub texts: Vec<&'a str>,
    pub members: Vec<usize>,
}

/// The words of a text, without markup around them.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split("\\n").flat_map(|line| line.split(|c| !is_name(c))).filter(|word| word.len() > 1)
}

pub fn word<'a>(text: &'a str, wanted: &[&str]) -> Option<&'a str> {
    words(text).find(|word| contains_word(wanted, word))
}

const FLAGS: &[&str] = &["disjoint", "overlapping", "complete", "incomplete", "covering"];

/// The part of a text that lists a set's flags: one in braces, or else all of it.
fn flags(text: &str) -> Option<&str> {
    let is_flags = |list: &&str| {
        words(list).next().is_some() && words(list).all(|one| word(one, FLAGS).is_some())
    };
    find_enclosed(text, "{", "}").chain([text]).find(is_flags)
}

/// The name of each xor that a text speaks of. It is empty in a plain `{xor}`.
fn xors(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let whole = words(text).exactly_one().is_ok().then_some(text).filter(|_| !text.contains('{'));
    find_enclosed(text, "{", "}").chain(whole).filter_map(move |inside| {
        let first = word(inside, &["xor"]).filter(|&xor| words(inside).next() == Some(xor))?;
        Some((
            inside[offset_in(inside, first) + first.len()..].trim_matches(|c| !is_name(c)),
            inside,
        ))
    })
}

impl<'a> Diagram<'a> {
    /// Makes one association of the lines at each diamond, and gives association classes their lines.
    pub fn join_lines(&mut self) {
        let mut joined: HashMap<usize, usize> = HashMap::new();
        for line in 0..self.associations.len() {
            let is_diamond = |end: &(usize, End)| self.classes[end.0].kind == Kind::Diamond;
            let Some(place) = self.associations[line].ends.iter().position(is_diamond) else {
                continue;
            };
            let (diamond, _) = self.associations[line].ends.remove(place);
            let (first, ends) = (
                *joined.entry(diamond).or_insert(line),
                std::mem::take(&mut self.associations[line].ends),
            );
            let association = &mut self.associations[first];
            association.ends.extend(
                ends.into_iter().map(|(class, end)| (class, End { composite: None, ..end })),
            );
            (association.class, association.tail) = (self.classes[diamond].body, None);
        }
        let lines = self.lines_by_class();
        for (class, pair) in std::mem::take(&mut self.bodies) {
            let Thing::Pair(ends, _) = pair else { continue };
            match self
                .between(pair, &lines)
                .into_iter()
                .find(|&line| self.associations[line].class.is_none())
            {
                Some(line) => self.associations[line].class = Some(class),
                None => {
                    let at = self.classes[class].key;
                    let ends = ends.map(|end| (end, End::new(&at[..0]))).into();
                    self.associations.push(Association {
                        at,
                        label: &at[..0],
                        ends,
                        class: Some(class),
                        tail: None,
                    });
                }
            }
        }
    }

    /// The lines that a pair may mean: the last one before it, then earlier ones, then later ones.
    fn between(&self, thing: Thing, lines: &HashMap<usize, Vec<usize>>) -> Vec<usize> {
        let Thing::Pair([first, second], drawn) = thing else { return Vec::new() };
        let at = |class| lines.get(&class).map_or(&[][..], Vec::as_slice);
        let joins = |&line: &usize| matches!(&self.associations[line].ends[..], [one, other] if [one.0, other.0] == [first, second] || [other.0, one.0] == [first, second]);
        let found = std::cmp::min_by_key(at(first), at(second), |lines| lines.len())
            .iter()
            .copied()
            .filter(joins);
        let (earlier, later): (Vec<_>, Vec<_>) = found.partition(|&line| line < drawn);
        earlier.into_iter().rev().chain(later).collect()
    }

    /// The labels of lines and the notes on them, each with its line.
    fn remarks(
        &self,
        line_of: impl Fn(Thing) -> Option<usize>,
    ) -> impl Iterator<Item = (&'a str, usize)> {
        self.notes.iter().filter_map(move |note| {
            Some((note.text, line_of(*note.about.iter().exactly_one().ok()?)?))
        })
    }

    pub fn xors(&self) -> Vec<Xor<'a>> {
        let line_of = |thing| if let Thing::Association(line) = thing { Some(line) } else { None };
        let labels = self.associations.iter().map(|association| association.label).zip(0..);
        let mut marked: BTreeMap<(usize, &str), Xor> = BTreeMap::new();
        for (text, line) in labels.chain(self.remarks(line_of)) {
            for (name, inside) in xors(text) {
                let xor = marked.entry((name.len(), name)).or_default();
                xor.texts.push(inside);
                xor.associations.push(line);
            }
        }
        for ((attribute, _), place) in
            self.classes.iter().flat_map(|class| &class.attributes).zip(0..)
        {
            for modifier in attribute
                .label
                .modifiers
                .iter()
                .filter(|modifier| modifier.word.eq_ignore_ascii_case("xor"))
            {
                let xor = marked.entry((modifier.target.len(), modifier.target)).or_default();
                xor.texts.push(modifier.whole);
                xor.attributes.push(place);
            }
        }
        // People also write `{xor}` at the ends of the lines.
        for (association, line) in self.associations.iter().zip(0..) {
            for text in association.ends.iter().filter_map(|end| end.1.label.find_modifier("xor")) {
                let xor = marked.entry((text.len() - 3, text[3..].trim())).or_default();
                xor.texts.push(text);
                xor.associations.push(line);
            }
        }
        let lines = std::cell::LazyCell::new(|| self.lines_by_class());
        let notes =
            self.notes.iter().filter(|note| !matches!(note.about[..], [Thing::Association(_)]));
        let noted =
            notes.filter_map(|note| Some(self.xor(xors(note.text).next()?.1, &note.about, &lines)));
        marked.into_values().chain(noted).collect()
    }

    fn xor(&self, text: &'a str, about: &[Thing], lines: &HashMap<usize, Vec<usize>>) -> Xor<'a> {
        let mut xor = Xor { texts: vec![text], ..Xor::default() };
        xor.associations.extend(about.iter().filter_map(|&thing| {
            if let Thing::Association(line) = thing { Some(line) } else { None }
        }));
        for &thing in about.iter().filter(|thing| matches!(thing, Thing::Pair(..))) {
            let candidates = self.between(thing, lines);
            let mentions = about
                .iter()
                .filter(|&&other| self.between(other, lines).first() == candidates.first())
                .count();
            xor.is_doubtful |=
                candidates.is_empty() || (candidates.len() > mentions && about.len() > 1);
            xor.associations.extend(candidates);
        }
        // A note on the far classes means their lines to the one class that they all meet.
        let classes = about
            .iter()
            .filter_map(|&thing| if let Thing::Class(class) = thing { Some(class) } else { None })
            .collect_vec();
        let touching = classes
            .iter()
            .flat_map(|class| lines.get(class))
            .flatten()
            .copied()
            .unique()
            .collect_vec();
        let ends = |line: usize| self.associations[line].ends.iter().map(|end| end.0);
        let spokes = |hub| {
            touching.iter().copied().filter(move |&line| ends(line).contains(&hub)).collect_vec()
        };
        let is_hub = |&hub: &usize| {
            let far = spokes(hub).into_iter().flat_map(ends).filter(|&class| class != hub);
            classes.len() > 1 && far.sorted().eq(classes.iter().copied().sorted())
        };
        match touching.iter().flat_map(|&line| ends(line)).unique().filter(is_hub).exactly_one() {
            Ok(hub) => xor.associations.extend(spokes(hub)),
            Err(_) => {
                xor.is_doubtful |= !classes.is_empty();
                xor.associations.extend(&touching);
            }
        }
        xor
    }

    /// Flags on several lines make a set of those. Unnamed flags that stand once cover all the plain lines.
    pub fn sets(&mut self) -> Vec<Set<'a>> {
        let line_of =
            |thing| if let Thing::Generalization(line) = thing { Some(line) } else { None };
        let labels =
            self.generalizations.iter().map(|generalization| generalization.label).zip(0..);
        let mut sets: BTreeMap<(usize, &str, String), Set> = BTreeMap::new();
        for (label, line) in labels.chain(self.remarks(line_of)) {
            for text in label.split("\\n") {
                let Some(listed) = flags(text) else { continue };
                let name = words(text).find(|&one| word(one, FLAGS).is_none()).unwrap_or_default();
                let kind = words(listed).map(str::to_lowercase).sorted().join(" ");
                let set = sets
                    .entry((self.generalizations[line].general, name, kind))
                    .or_insert(Set { name, texts: Vec::new(), members: Vec::new() });
                set.texts.push(listed);
                set.members.push(line);
            }
        }
        let below = self
            .generalizations
            .iter()
            .map(|generalization| generalization.general)
            .zip(0..)
            .into_group_map();
        let labelled = |general, label: &str| {
            let lines = below.get(&general).into_iter().flatten().copied();
            lines.filter(|&line: &usize| self.generalizations[line].label == label).collect_vec()
        };
        for (&(general, name, _), set) in sets.iter_mut().filter(|(_, set)| set.members.len() == 1)
        {
            set.members.extend(labelled(general, name));
        }
        let mut sets = sets.into_values().collect_vec();
        let mut doubtful = Vec::new();
        for note in
            self.notes.iter().filter(|note| !matches!(note.about[..], [Thing::Generalization(_)]))
        {
            let Some(listed) = flags(note.text) else { continue };
            if words(note.text).count() > words(listed).count() + 2 {
                doubtful.push(listed);
                continue;
            }
            let has = |class| note.about.contains(&Thing::Class(class));
            let members = match note.about[..] {
                [Thing::Generalization(first), Thing::Generalization(second)] => {
                    Some(vec![first, second])
                }
                [Thing::Class(general)] => {
                    Some(labelled(general, "")).filter(|lines| below.get(&general) == Some(lines))
                }
                _ => {
                    let lines = self.generalizations.iter().positions(|line| has(line.specific));
                    let families =
                        lines.into_group_map_by(|&line| self.generalizations[line].general);
                    let is_whole = |(general, lines): &(usize, Vec<usize>)| {
                        lines.len() + usize::from(has(*general)) == note.about.len()
                    };
                    families.into_iter().filter(is_whole).exactly_one().ok().map(|family| family.1)
                }
            };
            match members {
                Some(members) => sets.push(Set { name: "", texts: vec![listed], members }),
                None => doubtful.push(listed),
            }
        }
        doubtful
            .into_iter()
            .for_each(|flags| self.report(flags, "does not say which generalizations it is about"));
        sets.sort_by_key(|set| (set.name.len(), set.name));
        sets
    }

    /// Notes with clauses of OCL are invariants. Other notes may be constraints, in OCL or in prose.
    pub fn read_constraints(&mut self) {
        for note in 0..self.notes.len() {
            let text = self.notes[note].text;
            let class = if let [Thing::Class(class)] = self.notes[note].about[..] {
                Some(class)
            } else {
                None
            };
            let is_known = flags(text).is_some() || xors(text).next().is_some();
            if !self.add_invariants(text, class) && !is_known {
                let braced = text
                    .strip_circumfix('{', '}')
                    .filter(|inside| !inside.contains('"') && !inside.starts_with('{'));
                let is_formula = text.starts_with("self.") || word(text, &["xor"]).is_some();
                self.constraints
                    .extend(braced.or(is_formula.then_some(text)).map(|body| (body.trim(), class)));
            }
        }
    }

    /// Takes out the lines that end at a removed class.
    pub fn drop_removed_lines(&mut self) {
        let is_removed = |class: usize| self.classes[class].is_removed;
        for association in &mut self.associations {
            association.class = association.class.filter(|&class| !is_removed(class));
            if association.ends.iter().any(|end| is_removed(end.0)) {
                association.ends.clear();
            }
        }
        self.dependencies.retain(|line| !line.0.into_iter().any(is_removed));
        self.invariants.retain(|entry| !entry.1.is_some_and(is_removed));
        self.constraints.retain(|entry| !entry.1.is_some_and(is_removed));
    }
}
