//! The text of a file that people write by hand, and where each constraint stands in it.

use std::ops::Range;

use super::{Cause, Change, Element, Model, Place};

#[derive(Debug, Default)]
pub struct Script {
    pub text: String,
    /// Sorted by element.
    pub marks: Vec<Mark>,
}

/// The piece of text that states one aspect of an element.
#[derive(Clone, Debug)]
pub struct Mark {
    /// The offset of the element's place.
    pub element: u32,
    pub aspect: Aspect,
    pub span: Range<usize>,
    /// What takes its place to drop the constraint. `%` stands for a new multiplicity.
    /// None if the text cannot be edited, as when a macro produced it.
    pub instead: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aspect {
    Bounds,
    Composition,
    Subsets,
    Redefines,
    Disjoint,
    Covering,
    Abstract,
    /// The whole of a generalization, a dependency or a constraint.
    Statement,
    /// Where an association's line can be marked as an alternative.
    Alternative,
}

/// New text for a span of a file.
pub struct Edit {
    pub file: u32,
    pub span: Range<usize>,
    pub text: String,
}

impl Model {
    /// Where a constraint is written, each with its file. There is none in a file that a tool saved.
    pub(crate) fn marks_of(&self, cause: Cause) -> impl Iterator<Item = (u32, &Mark)> {
        let aspect = match cause {
            Cause::Lower(_) | Cause::Upper(_) => Aspect::Bounds,
            Cause::Composition(_) => Aspect::Composition,
            Cause::Subsets(_) => Aspect::Subsets,
            Cause::Redefines(_) => Aspect::Redefines,
            Cause::Disjoint(_) => Aspect::Disjoint,
            Cause::Covering(_) => Aspect::Covering,
            Cause::Abstract(_) => Aspect::Abstract,
            Cause::Xor(_)
            | Cause::Invariant(_)
            | Cause::Dependency(_)
            | Cause::Generalization(_) => Aspect::Statement,
        };
        self.marks_at(self.label(cause.element()).place, aspect)
    }

    /// Where a constraint or an omitted statement is written.
    pub(crate) fn get_statement_marks(
        &self,
        element: Element,
    ) -> impl Iterator<Item = (u32, &Mark)> {
        self.marks_at(self.label(element).place, Aspect::Statement)
    }

    fn marks_at(&self, place: Place, aspect: Aspect) -> impl Iterator<Item = (u32, &Mark)> {
        let marks = &self.files[place.file as usize].script.marks;
        let own = marks[marks.partition_point(|mark| mark.element < place.offset)..]
            .iter()
            .take_while(move |mark| mark.element == place.offset);
        own.filter(move |mark| mark.aspect == aspect).map(move |mark| (place.file, mark))
    }

    /// The edits of the text that make some changes. None, unless they make them all.
    pub(crate) fn edits(&self, changes: &[Change]) -> Option<Vec<Edit>> {
        let mut edits = Vec::new();
        let mut add = |marks: &mut dyn Iterator<Item = (u32, &Mark)>, bounds: &str| {
            let before = edits.len();
            for (file, mark) in marks {
                let text = mark.instead?.replace('%', bounds);
                edits.push(Edit { file, span: mark.span.clone(), text });
            }
            (edits.len() > before).then_some(())
        };
        for change in changes {
            match *change {
                Change::Lower(end, _) | Change::Upper(end, _) => {
                    let bounds = self.multiplicity_after(end, changes).to_string();
                    add(&mut self.marks_of(Cause::Lower(end)), &bounds)?
                }
                Change::Remove(cause) => add(&mut self.marks_of(cause), "")?,
                Change::AddXor(ref parts) => parts.iter().try_for_each(|&part| {
                    let place = self.label(self.relationship(part)).place;
                    add(&mut self.marks_at(place, Aspect::Alternative), &self.type_name(part))
                })?,
            }
        }
        Some(edits)
    }
}
