//! EMF's URI fragments, which name an element by its path: `//Package/Name.1/@eStructuralFeatures.0`.

use foldhash::HashMap;
use itertools::Itertools;
use percent_encoding::percent_decode_str;

use crate::model::Texts;
use crate::read::document::{Document, NodeId};
use crate::read::vocabulary::{Feature, Kind};

pub struct FragmentIndex {
    roots: Vec<NodeId>,
    /// By parent, and by name or by `@` and the containing feature.
    children: HashMap<(NodeId, String), Vec<NodeId>>,
}

impl FragmentIndex {
    pub fn new(document: &Document, texts: &Texts) -> Self {
        let mut index = Self { roots: Vec::new(), children: HashMap::default() };
        // EMF counts namesakes in the order of its metamodel, in which structural features come last.
        let is_feature =
            |node: &NodeId| matches!(document[*node].kind, Kind::Property | Kind::Reference);
        for node in document.nodes().sorted_by_key(is_feature) {
            let Some(parent) = document[node].parent else {
                index.roots.push(node);
                continue;
            };
            if !matches!(document[node].kind, Kind::Annotation | Kind::Constraint) {
                index
                    .children
                    .entry((parent, texts[document[node].name].into()))
                    .or_default()
                    .push(node);
            }
            if let Some(feature) = document.text(node, Feature::Container) {
                index
                    .children
                    .entry((parent, format!("@{}", &texts[feature])))
                    .or_default()
                    .push(node);
            }
        }
        // Node ids are in the order of the file.
        for ((_, segment), nodes) in &mut index.children {
            if segment.starts_with('@') {
                nodes.sort_unstable_by_key(|node| node.index());
            }
        }
        index
    }

    pub fn find(&self, fragment: &str) -> Option<NodeId> {
        let mut segments = fragment.strip_prefix('/')?.split('/');
        let root_index = match segments.next()? {
            "" => 0,
            digits => digits.parse().ok()?,
        };
        segments.try_fold(*self.roots.get(root_index)?, |parent, segment| {
            self.find_child(parent, segment)
        })
    }

    fn find_child(&self, parent: NodeId, segment: &str) -> Option<NodeId> {
        let get = |name: &str, ordinal: usize| {
            let key = (parent, percent_decode_str(name).decode_utf8_lossy().into());
            self.children.get(&key)?.get(ordinal).copied()
        };
        let numbered =
            segment.rsplit_once('.').and_then(|(name, ordinal)| get(name, ordinal.parse().ok()?));
        numbered.or_else(|| get(segment, 0))
    }
}
