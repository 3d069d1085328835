//! The entities that an XML document declares in its own DTD. No external one is read.

use std::borrow::Cow;
use std::cell::Cell;

use foldhash::HashMap;
use quick_xml::escape::{EscapeError, resolve_predefined_entity};
use quick_xml::events::attributes::Attribute;
use quick_xml::{Error, XmlVersion};

use winnow::ascii::multispace1;
use winnow::combinator::alt;
use winnow::token::take_till;

use super::error::{MAX_EXPANDED_BYTES, Problem};
use super::grammar::{enclosed, parse_prefix};

const MAX_ENTITY_DEPTH: usize = 16;

#[derive(Default)]
pub struct Entities {
    values: HashMap<String, String>,
    expanded_bytes: Cell<usize>,
}

impl Entities {
    pub fn declare(&mut self, doctype: &str) {
        for declaration in doctype.split("<!ENTITY").skip(1) {
            let value = alt((enclosed("\"", "\""), enclosed("'", "'")));
            let grammar = (multispace1, take_till(1.., char::is_whitespace), multispace1, value);
            if let Some((_, name, _, value)) = parse_prefix(grammar, declaration) {
                self.values.entry(name.into()).or_insert_with(|| value.into());
            }
        }
    }

    /// Whether an entity stands for text without markup.
    pub fn is_text(&self, name: &str) -> bool {
        self.values.get(name).is_some_and(|value| !value.contains('<'))
    }

    /// The value of an attribute, as XML 1.0 normalises it. An undeclared entity becomes U+FFFD.
    pub fn normalize<'a>(&self, attribute: Attribute<'a>) -> Result<Cow<'a, str>, Problem> {
        let resolve = |name: &str| {
            let value = resolve_predefined_entity(name).or_else(|| {
                let value = self.values.get(name).map_or("\u{fffd}", String::as_str);
                self.expanded_bytes.update(|count| count + value.len() + name.len());
                Some(value)
            });
            value.filter(|_| self.expanded_bytes.get() <= MAX_EXPANDED_BYTES)
        };
        match attribute.normalized_value_with(XmlVersion::Implicit1_0, MAX_ENTITY_DEPTH, resolve) {
            Ok(value) => Ok(value),
            // Tools write a bare `&`.
            Err(Error::Escape(
                EscapeError::UnterminatedEntity(_) | EscapeError::InvalidCharRef(_),
            )) => Ok(attribute.value),
            Err(_) => Err(Problem::ExpandsTooLarge),
        }
    }
}
