//! Accounts for the input that no element of the model stands for.

use itertools::Itertools;

use super::{Item, Linker};
use crate::model::{Label, Omission, OmissionKind, Place};
use crate::read::files::Address;
use crate::read::inert::find_misspelled_feature;
use crate::read::vocabulary::{Feature, Kind};

impl Linker<'_> {
    pub(super) fn omit(&mut self, item: Item, kind: OmissionKind, text: String) {
        let label = self.label(item);
        self.model.omissions.push(Omission { label, kind, text });
    }

    fn omit_at(&mut self, place: Place, kind: OmissionKind, name: &str, text: String) {
        let label = Label { name: self.model.texts.add(name), place, ..Label::default() };
        self.model.omissions.push(Omission { label, kind, text });
    }

    /// Lists what the parsers skipped, and the metaclasses, features and names that are unknown.
    pub(super) fn list_omissions(&mut self) {
        for (source, file) in self.sources.iter().zip(0..) {
            for skipped in &source.document.omissions {
                self.omit_at(
                    Place { file, offset: skipped.offset },
                    skipped.kind,
                    &skipped.name,
                    skipped.reason.clone(),
                );
            }
            for (name, &offset) in
                source.document.unknown_features.iter().sorted_by_key(|entry| (entry.1, entry.0))
            {
                let advice =
                    find_misspelled_feature(name).map(|known| format!("; did you mean `{known}`?"));
                if advice.is_some() || source.dialect.has_closed_schema {
                    let reason =
                        format!("the feature `{name}` is not known{}", advice.unwrap_or_default());
                    self.omit_at(Place { file, offset }, OmissionKind::Unknown, name, reason);
                }
            }
        }
        for item in self.list_unknown_elements().collect_vec() {
            let kind = if self.kind(item) == Kind::Unknown {
                OmissionKind::Unknown
            } else {
                OmissionKind::OtherNotation
            };
            let name = Some(self.name(item))
                .filter(|name| !name.is_empty())
                .map_or("an element".into(), |name| format!("`{name}`"));
            self.omit(
                item,
                kind,
                format!("{name} is a `{}`, which is not read", self.text(item, Feature::Key)),
            );
        }
        self.list_external_elements();
    }

    /// The members of packages and classes whose metaclass is not read.
    fn list_unknown_elements(&self) -> impl Iterator<Item = Item> {
        self.items(&[Kind::Unknown, Kind::OtherNotation]).filter(|&item| {
            // What UML 1 nests in these belongs to behaviours and examples.
            self.parent(item).is_some_and(|owner| {
                self.kind(owner) == Kind::Package || self.kind(owner).is_structural()
            }) && self
                .around(item)
                .all(|outer| !self.kind(outer).is_placeholder() || self.parent(outer).is_none())
        })
    }

    fn list_external_elements(&mut self) {
        let has_unread_file = self.model.omissions.iter().any(|omission| {
            matches!(omission.kind, OmissionKind::MissingFile | OmissionKind::UnreadableFile)
        });
        for stub in self.items(&[Kind::Stub]) {
            let Some(id) = self.get_id(stub).filter(|_| self.follow_placeholder(stub) == stub)
            else {
                continue;
            };
            // USE declares every class, while an export leaves out the other packages of its project.
            if self.document(stub).script.text.is_empty() {
                self.model.external_ids.push(id);
            } else if !has_unread_file {
                self.omit(
                    stub,
                    OmissionKind::Unknown,
                    format!("`{}` is not declared", &self.model[id]),
                );
            }
        }
        if self.sources[0].dialect.has_global_ids {
            self.model.external_ids.extend(self.sources[0].document.ids.dangling());
        }
    }

    /// Whether a file, a statement or an element is missing, which may hold subclasses of any class.
    pub(super) fn is_incomplete(&self) -> bool {
        let mut addresses = self.sources.iter().flat_map(|source| source.addresses.values());
        addresses.any(|address| matches!(address, Address::Missing(..)))
            || self.sources.iter().any(|source| {
                source
                    .document
                    .omissions
                    .iter()
                    .any(|skipped| skipped.kind != OmissionKind::OtherNotation)
            })
            || self.list_unknown_elements().any(|item| self.kind(item) == Kind::Unknown)
    }
}
