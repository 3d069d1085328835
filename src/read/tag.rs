//! A start tag, sorted into what XMI itself says and the features of the element.

use std::borrow::Cow;

use quick_xml::events::BytesStart;
use quick_xml::events::attributes::Attribute;
use smallvec::SmallVec;

use super::entities::Entities;
use super::error::Problem;
use super::vocabulary::{Feature, local};

/// Prefixes are ignored throughout: tools leave them undeclared, and rebind them.
#[derive(Default)]
pub struct Tag<'a> {
    pub name: &'a str,
    /// The name is qualified by a metaclass, as those of XMI 1's features are.
    pub is_dotted: bool,
    pub id: Option<Cow<'a, str>>,
    /// An `idref` or an `href`.
    pub reference: Option<Cow<'a, str>>,
    pub metaclass: Option<Cow<'a, str>>,
    /// XMI 1.0's way to give the value of a feature.
    pub value: Option<Cow<'a, str>>,
    /// The element to which this one applies a stereotype.
    pub base: Option<Cow<'a, str>>,
    /// The tool that wrote the file, or this extension.
    pub tool: Option<Cow<'a, str>>,
    pub features: SmallVec<[(Feature, Cow<'a, str>); 6]>,
    /// The other attributes without a prefix.
    pub others: SmallVec<[Attribute<'a>; 3]>,
    pub qualified_name: &'a str,
}

impl<'a> Tag<'a> {
    pub fn read(&mut self, start: &'a BytesStart, entities: &Entities) -> Result<(), Problem> {
        let qualified = start.name().into_inner();
        (self.name, self.qualified_name) = (local(qualified), qualified);
        self.is_dotted = qualified[..qualified.len() - self.name.len()].ends_with('.');
        // Most tags have nothing to normalise, which one pass over the tag shows.
        let is_plain = !start
            .as_bytes()
            .iter()
            .fold(false, |found, &byte| found | (byte == b'&') | (byte < b' '));
        let value = |attribute: Attribute<'a>| {
            if is_plain { Ok(attribute.value) } else { entities.normalize(attribute) }
        };
        for attribute in start.attributes().with_checks(false) {
            let attribute = attribute.map_err(|error| {
                Problem::Malformed(format!("the XML is malformed: in this tag, {error}"))
            })?;
            let key = attribute.key.into_inner();
            let slot = match (local(key), key) {
                (_, "href") => &mut self.reference,
                (_, "exporter") | ("extender", _) => &mut self.tool,
                (name, _) if name.len() == key.len() => {
                    if let Some(feature) = Feature::named(name) {
                        self.features.push((feature, value(attribute)?));
                    } else if name.starts_with("base_") {
                        self.base = Some(value(attribute)?);
                    } else {
                        self.others.push(attribute);
                    }
                    continue;
                }
                _ if key.starts_with("xmlns:") => continue,
                ("id", _) => &mut self.id,
                ("type", _) => &mut self.metaclass,
                ("idref", _) => &mut self.reference,
                ("value", _) => &mut self.value,
                _ => continue,
            };
            if slot.is_none() {
                *slot = Some(value(attribute)?);
            }
        }
        Ok(())
    }

    pub fn get_other(&self, name: &str) -> Option<&str> {
        self.others
            .iter()
            .find(|attribute| attribute.key.into_inner() == name)
            .map(|attribute| &*attribute.value)
    }

    pub fn feature(&self, wanted: Feature) -> Option<&str> {
        self.features.iter().find(|(feature, _)| *feature == wanted).map(|(_, text)| &**text)
    }
}
