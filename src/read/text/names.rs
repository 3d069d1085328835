//! What a name in a diagram refers to, by PlantUML's rules.

use std::borrow::Cow;

use foldhash::HashMap;

/// The tree of qualified names. Each node may be a class or a package.
pub struct NameTree<'a> {
    pub nodes: Vec<NameNode>,
    /// With none, a name means one class in every package.
    pub separator: Option<&'a str>,
    /// Spaces in a name do not count, as in Mermaid.
    pub ignores_spaces: bool,
    children: HashMap<(usize, Cow<'a, str>), usize>,
    /// By simple name: the first node that has it, and whether that is the only one.
    by_simple_name: HashMap<Cow<'a, str>, (usize, bool)>,
}

#[derive(Default)]
pub struct NameNode {
    pub class: Option<usize>,
    pub package: Option<usize>,
}

pub const ROOT: usize = 0;

/// Where a qualified name starts from, and its segments.
pub struct NamePath<'a> {
    pub start: usize,
    /// The segments before the last, as they are written.
    pub qualifier: &'a str,
    pub last: &'a str,
}

impl Default for NameTree<'_> {
    fn default() -> Self {
        Self {
            nodes: vec![NameNode::default()],
            separator: None,
            ignores_spaces: false,
            children: HashMap::default(),
            by_simple_name: HashMap::default(),
        }
    }
}

impl<'a> NameTree<'a> {
    fn to_key(&self, name: &'a str) -> Cow<'a, str> {
        if self.ignores_spaces && name.contains(' ') {
            name.replace(' ', "").into()
        } else {
            name.into()
        }
    }

    /// A qualified name starts from the root if its first segment is there, and else from `scope`.
    pub fn split(&self, scope: usize, name: &'a str) -> NamePath<'a> {
        let halves =
            self.separator.and_then(|separator| Some((separator, name.rsplit_once(separator)?)));
        let Some((separator, (qualifier, last))) =
            halves.filter(|(_, halves)| !halves.1.is_empty())
        else {
            return NamePath { start: scope, qualifier: "", last: name };
        };
        let first = qualifier.split(separator).next().unwrap_or_default();
        let is_absolute = first.is_empty() || self.children.contains_key(&(ROOT, first.into()));
        NamePath {
            start: if is_absolute { ROOT } else { scope },
            qualifier: qualifier.trim_prefix(separator),
            last,
        }
    }

    fn list_segments(&self, qualifier: &'a str) -> impl Iterator<Item = &'a str> + use<'a> {
        let separator = self.separator.filter(|_| !qualifier.is_empty());
        separator.into_iter().flat_map(move |separator| qualifier.split(separator))
    }

    /// The node that a name means in `scope`, if it exists. A use, unlike a declaration, also finds the only
    /// node of that simple name elsewhere.
    pub fn find(&self, scope: usize, name: &'a str, is_use: bool) -> Option<usize> {
        let path = self.split(scope, name);
        let namesake =
            self.by_simple_name.get(&self.to_key(name)).filter(|_| path.last.len() == name.len());
        match namesake {
            Some(&(node, _)) if self.separator.is_none() => Some(node),
            Some(&(node, true)) if is_use && node != scope => Some(node),
            _ => {
                let mut segments = self.list_segments(path.qualifier).chain([path.last]);
                segments.try_fold(path.start, |parent, segment| {
                    self.children.get(&(parent, self.to_key(segment))).copied()
                })
            }
        }
    }

    /// The nodes of the qualifier and of the whole path, which are added if they are missing.
    pub fn insert(&mut self, path: &NamePath<'a>) -> (usize, usize) {
        let parent = self
            .list_segments(path.qualifier)
            .fold(path.start, |parent, segment| self.insert_child(parent, segment));
        (parent, self.insert_child(parent, path.last))
    }

    fn insert_child(&mut self, parent: usize, name: &'a str) -> usize {
        let key = self.to_key(name);
        *self.children.entry((parent, key.clone())).or_insert_with(|| {
            let node = self.nodes.len();
            self.nodes.push(NameNode::default());
            self.by_simple_name
                .entry(key)
                .and_modify(|entry| entry.1 = false)
                .or_insert((node, true));
            node
        })
    }
}
