//! The source lines of a finding, and its repairs as diffs, for files that are written by hand.

use std::ops::Range;

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::printable;
use crate::finding::{Finding, Repair};
use crate::model::{Edit, Model, Place};

const MAX_LINES: usize = 12;
/// A longer line is not shown.
const MAX_BYTES: usize = 400;

/// A line of source, or what is drawn beneath it.
pub struct Row {
    /// A line's number or a diff's sign.
    pub margin: String,
    pub text: String,
}

/// The span of the line around an offset.
fn line_around(model: &Model, file: u32, offset: usize) -> Option<Range<usize>> {
    let text = &model.files[file as usize].script.text;
    let near = text.floor_char_boundary(offset.saturating_sub(MAX_BYTES))
        ..text.floor_char_boundary(offset + MAX_BYTES);
    let start = text[near.start..offset].rfind('\n').map_or(near.start, |at| near.start + at + 1);
    let end = text[offset..near.end].find(['\r', '\n']).map_or(near.end, |at| offset + at);
    (end - start < MAX_BYTES).then_some(start..end)
}

fn shown(text: &str) -> String {
    printable(&text.replace('\t', " ")).into()
}

/// The lines that state the causes, each with carets beneath them.
pub fn underlined(model: &Model, finding: &Finding) -> Vec<Row> {
    if model.files.iter().all(|file| file.script.marks.is_empty()) {
        return Vec::new();
    }
    let subject =
        finding.explains_undecided.then(|| model.get_statement_marks(finding.elements[0]));
    let marks = finding
        .causes
        .iter()
        .flat_map(|&cause| model.marks_of(cause))
        .chain(subject.into_iter().flatten());
    let spans = marks.map(|(file, mark)| (file, mark.span.start, mark.span.end)).sorted().dedup();
    let lines = spans.chunk_by(|&(file, start, _)| (file, line_around(model, file, start)));
    let mut rows = Vec::new();
    let mut path = model.locate(model.label(finding.elements[0]).place).0;
    for ((file, line), spans) in lines.into_iter().take(MAX_LINES) {
        let Some(line) = line else { continue };
        let text = &model.files[file as usize].script.text;
        let (here, position) = model.locate(Place { file, offset: line.start as u32 });
        if std::mem::replace(&mut path, here) != here {
            rows.push(Row {
                margin: String::new(),
                text: shown(&format!("in {}:", here.display())),
            });
        }
        let column = |offset: usize| shown(&text[line.start..offset.min(line.end)]).width();
        let mut carets = String::new();
        for (_, start, end) in spans {
            let gap = column(start).saturating_sub(carets.len());
            carets += &(" ".repeat(gap) + &"^".repeat((column(end) - column(start)).max(1)));
        }
        rows.push(Row { margin: position.line.to_string(), text: shown(&text[line.clone()]) });
        rows.push(Row { margin: String::new(), text: carets });
    }
    rows
}

/// Each line that a repair changes, before and after.
pub fn diff(model: &Model, repair: &Repair) -> Vec<Row> {
    let mut edits = model.edits(&repair.changes).unwrap_or_default();
    edits.sort_by_key(|edit| (edit.file, edit.span.start));
    edits.dedup_by_key(|edit| (edit.file, edit.span.start));
    let line_of = |edit: &Edit| (edit.file, line_around(model, edit.file, edit.span.start));
    let changed = |edits: &[Edit]| {
        let (file, line) = line_of(&edits[0]);
        let (text, line) = (&model.files[file as usize].script.text, line?);
        let (mut after, mut done) = (String::new(), line.start);
        for edit in edits {
            after = after + text.get(done..edit.span.start)? + &edit.text;
            done = edit.span.end;
        }
        after += text.get(done..line.end)?;
        let number = model.locate(Place { file, offset: line.start as u32 }).1.line;
        let row = |sign, text: &str| Row { margin: format!("{number} {sign}"), text: shown(text) };
        Some(
            [row('-', &text[line])]
                .into_iter()
                .chain((!after.trim().is_empty()).then(|| row('+', &after))),
        )
    };
    let lines = edits.chunk_by(|first, second| line_of(first) == line_of(second)).map(changed);
    let lines = lines.collect::<Option<Vec<_>>>().filter(|lines| lines.len() <= MAX_LINES);
    lines.into_iter().flatten().flatten().collect()
}
