//! Writes generated objects as XMI, in Eclipse's manner.

use std::io::{self, Write};

use fastrand::Rng;
use itertools::Itertools;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use quick_xml::escape::escape;

use super::Generated;
use super::plan::Value;
use crate::expression::is_name;
use crate::lists::Lists;
use crate::model::{ClassifierId, Element, Model, PropertyId, number};

const UML: &str = "xmlns:xmi=\"http://www.omg.org/spec/XMI/20131001\" xmi:version=\"20131001\" xmlns:uml=\"http://www.eclipse.org/uml2/5.0.0/UML\"";
const EMF: &str = "xmlns:xmi=\"http://www.omg.org/XMI\" xmi:version=\"2.0\" xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\"";

struct Writer<'a> {
    generated: &'a Generated,
    /// By classifier and by property: what XML calls it.
    classes: Vec<String>,
    features: Vec<String>,
    /// By object: the other sides of the references to it. EMF ignores a single reference whose
    /// opposite is many, so both sides are written.
    inverse_links: Lists<(PropertyId, u32)>,
    rng: Rng,
    text: Vec<u8>,
}

impl Generated {
    /// Writes the model as XMI.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let (model, objects) = (&self.metamodel, &self.objects);
        let prefixes =
            model
                .classifiers
                .iter()
                .map(|(class, _)| {
                    if self.is_uml {
                        ("uml".into(), String::new())
                    } else {
                        namespace(model, class)
                    }
                })
                .collect_vec();
        let declared = prefixes
            .iter()
            .zip(&model.has_objects)
            .filter(|(_, has)| **has && !self.is_uml)
            .map(|((prefix, uri), _)| format!(" xmlns:{prefix}=\"{}\"", escape(uri)))
            .unique();
        let header = format!(" {}{}", if self.is_uml { UML } else { EMF }, declared.format(""));
        let inverse_links = objects.links.iter().zip(0..).flat_map(|(links, source)| {
            links.iter().filter_map(move |&(reference, target)| {
                let opposite = model
                    .opposite(reference)
                    .filter(|&opposite| !model[opposite].label.name.is_empty())?;
                let is_containment = model[reference].is_composite || model[opposite].is_composite;
                (!is_containment).then_some((target as usize, (opposite, source)))
            })
        });
        let mut writer = Writer {
            inverse_links: Lists::grouped(objects.nodes.len(), inverse_links),
            generated: self,
            classes: model
                .classifiers
                .iter()
                .zip(&prefixes)
                .map(|((class, _), (prefix, _))| {
                    format!("{prefix}:{}", xml_name(&model.class_name(class)))
                })
                .collect(),
            features: model
                .properties
                .iter()
                .map(|(id, _)| xml_name(&model.name(Element::Property(id))))
                .collect(),
            rng: self.rng.clone(),
            text: b"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n".into(),
        };
        let mut is_part = vec![false; objects.nodes.len()];
        objects
            .links
            .iter()
            .flatten()
            .filter(|link| model[link.0].is_composite)
            .for_each(|link| is_part[link.1 as usize] = true);
        let roots = is_part.iter().positions(|is| !is).collect_vec();
        if let [root] = roots[..] {
            writer.tree(root as u32, &header, out)?;
        } else {
            writer.put(&["<xmi:XMI", &header, ">\n"]);
            roots.into_iter().try_for_each(|root| writer.tree(root as u32, "", out))?;
            writer.put(&["</xmi:XMI>\n"]);
        }
        out.write_all(&writer.text)
    }
}

/// The prefix and the URI of a class's package.
fn namespace(model: &Model, class: ClassifierId) -> (String, String) {
    let package = model
        .ancestry(Element::Classifier(class))
        .find_map(|outer| if let Element::Package(id) = outer { Some(id) } else { None });
    let name = package.map_or("model".into(), |package| model.name(Element::Package(package)));
    let stated = package.map(|package| &model[model[package].uri]).filter(|uri| !uri.is_empty());
    let suffix = package
        .map(number)
        .filter(|&number| number > 0)
        .map_or(String::new(), |number| number.to_string());
    (
        xml_name(&name) + &suffix,
        stated.map_or_else(
            || format!("urn:uclaont:{}", utf8_percent_encode(&name, NON_ALPHANUMERIC)),
            String::from,
        ),
    )
}

fn xml_name(name: &str) -> String {
    let name = name.replace(|letter: char| !is_name(letter) || letter == '$', "_");
    if name.starts_with(|first: char| first.is_alphabetic() || first == '_') {
        name
    } else {
        format!("_{name}")
    }
}

impl Writer<'_> {
    fn put(&mut self, pieces: &[&str]) {
        pieces.iter().for_each(|piece| self.text.extend_from_slice(piece.as_bytes()));
    }

    fn tree(&mut self, root: u32, header: &str, out: &mut dyn Write) -> io::Result<()> {
        let (model, links) = (&self.generated.metamodel, &self.generated.objects.links);
        // Each object with the reference that holds it, and its links that are still to be looked at.
        let mut open = Vec::new();
        let mut entering = Some((root, None));
        loop {
            if let Some((object, holder)) = entering.take() {
                let mut parts = links[object as usize]
                    .iter()
                    .filter(|link| model[link.0].is_composite)
                    .peekable();
                self.start_tag(object, holder, if holder.is_none() { header } else { "" });
                self.text.extend_from_slice(if parts.peek().is_some() { b">\n" } else { b"/>\n" });
                open.extend(parts.peek().is_some().then_some((object, holder, parts)));
            }
            let Some((object, holder, parts)) = open.last_mut() else { return Ok(()) };
            entering = parts.next().map(|&(reference, part)| (part, Some(reference)));
            if entering.is_none() {
                let name = holder
                    .map_or(&self.classes[number(self.generated.node(*object).0)], |holder| {
                        &self.features[number(holder)]
                    });
                ["</", name, ">\n"]
                    .iter()
                    .for_each(|piece| self.text.extend_from_slice(piece.as_bytes()));
                open.pop();
            }
            if self.text.len() > 1 << 16 {
                out.write_all(&self.text)?;
                self.text.clear();
            }
        }
    }

    fn start_tag(&mut self, object: u32, holder: Option<PropertyId>, header: &str) {
        let Self { generated, classes, features, inverse_links, rng, text } = self;
        let mut put = |pieces: &[&str]| {
            pieces.iter().for_each(|piece| text.extend_from_slice(piece.as_bytes()))
        };
        let ((class, attributes), mut own, mut digits) =
            (generated.node(object), itoa::Buffer::new(), itoa::Buffer::new());
        let (class, own) = (&classes[number(class)], own.format(object));
        match holder {
            Some(holder) => put(&[
                "<",
                &features[number(holder)],
                if generated.is_uml { " xmi:type=\"" } else { " xsi:type=\"" },
                class,
                "\"",
            ]),
            None => put(&["<", class, header]),
        }
        put(&[" xmi:id=\"_", own, "\""]);
        for (feature, values) in attributes {
            put(&[" ", &features[number(*feature)], "=\""]);
            match &values
                [if values.len() > 1 { rng.u32(..values.len() as u32) as usize } else { 0 }]
            {
                Value::Range(from, to) => put(&[digits.format(rng.i64(*from..=*to))]),
                Value::Text(pieces) => pieces.iter().enumerate().for_each(|(place, piece)| {
                    put(&[if place > 0 { own } else { "" }, &escape(piece)])
                }),
            }
            put(&["\""]);
        }
        let links = generated.objects.links[object as usize]
            .iter()
            .filter(|link| !generated.metamodel[link.0].is_composite);
        let mut links: smallvec::SmallVec<[_; 8]> =
            links.chain(&inverse_links[object as usize]).copied().collect();
        links.sort_by_key(|link| link.0);
        for same in links.chunk_by(|first, second| first.0 == second.0) {
            put(&[" ", &features[number(same[0].0)], "=\""]);
            same.iter().enumerate().for_each(|(place, link)| {
                put(&[if place > 0 { " _" } else { "_" }, digits.format(link.1)])
            });
            put(&["\""]);
        }
    }
}
