//! Where elements come from, and the text that they carry.

use std::ops::Index;
use std::path::{Path, PathBuf};

use super::{Model, Script};

#[derive(Debug, Default)]
pub struct File {
    pub path: PathBuf,
    /// The dialect's name in JSON, and its title in text.
    pub dialect: (&'static str, &'static str),
    pub lines: Lines,
    /// It is an archive or a database, so its positions are not lines of the file itself.
    pub is_binary: bool,
    /// The files that it includes, each with the offset from which its places are counted.
    pub included: Vec<(u32, PathBuf)>,
    /// Empty, unless it is written by hand.
    pub script: Script,
}

/// A byte of a file, counted after decoding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub file: u32,
    pub offset: u32,
}

/// A place as an editor shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1, in bytes of UTF-8.
    pub column: u32,
}

/// The offsets at which the second and later lines of a file start.
#[derive(Debug, Default)]
pub struct Lines {
    starts: Vec<u32>,
    /// Where the later members of an archive, or included files, begin, each at a line 1 of its own.
    members: Vec<u32>,
    /// The offsets of UTF-8 continuation bytes, for columns that count characters.
    continuations: Vec<u32>,
    /// The offset at which the text ends.
    end: u32,
}

impl Lines {
    /// Notes the line breaks in the next piece of the file, which starts at `offset`.
    pub fn scan(&mut self, offset: u32, bytes: &[u8]) {
        self.starts.extend(memchr::memchr_iter(b'\n', bytes).map(|at| offset + at as u32 + 1));
        if !bytes.is_ascii() {
            let continuations = bytes.iter().zip(offset..).filter(|(byte, _)| *byte & 0xc0 == 0x80);
            self.continuations.extend(continuations.map(|(_, at)| at));
        }
        self.end = offset + bytes.len() as u32;
    }

    /// The columns of `offset` and of the end of its line, counted from 1 in Unicode code points.
    pub fn get_character_columns(&self, offset: u32) -> [u32; 2] {
        let line_start = offset + 1 - self.position(offset).column;
        let next_line = self.starts.get(self.starts.partition_point(|&start| start <= offset));
        let next_member = self.members.iter().find(|&&start| start > offset);
        let line_end =
            next_line.into_iter().chain(next_member).min().map_or(self.end, |start| start - 1);
        let count_continuations = |end| self.continuations.partition_point(|&at| at < end) as u32;
        [offset, line_end.max(offset)].map(|at| {
            at - line_start + 1 - (count_continuations(at) - count_continuations(line_start))
        })
    }

    pub fn start_member(&mut self, offset: u32) {
        self.members.push(offset);
    }

    pub fn position(&self, offset: u32) -> Position {
        let member = self.members.iter().copied().rfind(|&start| start <= offset).unwrap_or(0);
        let breaks = |before| self.starts.partition_point(|&start| start <= before);
        let line = &self.starts[breaks(member)..breaks(offset)];
        Position {
            line: line.len() as u32 + 1,
            column: offset - line.last().unwrap_or(&member) + 1,
        }
    }
}

impl Model {
    pub(crate) fn locate(&self, place: Place) -> (&Path, Position) {
        let file = &self.files[place.file as usize];
        let included = file.included.iter().rfind(|included| included.0 <= place.offset);
        (included.map_or(&file.path, |included| &included.1), file.lines.position(place.offset))
    }
}

/// A string that is stored in [`Texts`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Text {
    start: u32,
    len: u32,
}

impl Text {
    pub fn is_empty(self) -> bool {
        self.len == 0
    }
}

/// All the strings of a model, in one allocation.
#[derive(Debug, Default)]
pub struct Texts(String);

impl Texts {
    pub fn add(&mut self, text: &str) -> Text {
        let start = self.0.len() as u32;
        self.0.push_str(text);
        Text { start, len: text.len() as u32 }
    }
}

impl Index<Text> for Texts {
    type Output = str;

    fn index(&self, text: Text) -> &str {
        &self.0[text.start as usize..][..text.len as usize]
    }
}
