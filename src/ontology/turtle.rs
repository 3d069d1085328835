//! Turtle's syntax, with OWL's expressions nested as people write them.

use std::io::{self, Write};

use itertools::Itertools;
use smallvec::SmallVec;

const PREFIXES: &str = "\
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix ucl: <urn:uclaont:vocabulary#> .
";

/// A name, a literal or an expression, as it is written.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Node(SmallVec<[u8; 64]>);

impl AsRef<[u8]> for Node {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

macro_rules! node {
    ($($piece:expr),+) => { Node::of(&[$($piece.as_ref()),+]) };
}

impl Node {
    fn of(pieces: &[&[u8]]) -> Self {
        let mut bytes = SmallVec::with_capacity(pieces.iter().map(|piece| piece.len()).sum());
        pieces.iter().for_each(|piece| bytes.extend_from_slice(piece));
        Self(bytes)
    }

    /// A name from a vocabulary, such as `owl:` and `Thing`.
    pub fn word(prefix: &str, name: &str) -> Self {
        node![prefix, name]
    }

    /// A name in the model's own namespace, whose parts hold nothing that an IRI forbids.
    pub fn own(namespace: &str, local: &str, suffix: &str) -> Self {
        // Any other would need escapes that Protégé cannot read.
        let is_plain =
            |part: &str| part.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if suffix.is_empty() && local.starts_with(char::is_alphabetic) && is_plain(local) {
            node![":", local]
        } else {
            node!["<", namespace, local, suffix, ">"]
        }
    }

    /// JSON's escapes are all Turtle's too.
    pub fn text(text: &str) -> Self {
        match text.bytes().any(|byte| byte < b' ' || matches!(byte, b'"' | b'\\')) {
            true => node![serde_json::Value::from(text).to_string()],
            false => node!["\"", text, "\""],
        }
    }

    pub fn number(number: u64) -> Self {
        node![itoa::Buffer::new().format(number)]
    }

    /// An anonymous node of a type, with a list as the value of one property.
    pub fn collection(kind: &str, property: &str, items: impl IntoIterator<Item = Self>) -> Self {
        let mut collection = node!["[ a ", kind, " ; ", property, " ( "];
        for item in items {
            collection.0.extend_from_slice(&item.0);
            collection.0.push(b' ');
        }
        collection.0.extend_from_slice(b") ]");
        collection
    }

    pub fn union(classes: impl IntoIterator<Item = Self>) -> Self {
        match classes.into_iter().unique().at_most_one() {
            Ok(only) => only.unwrap_or_else(|| node!["owl:Nothing"]),
            Err(several) => Self::collection("owl:Class", "owl:unionOf", several),
        }
    }

    pub fn intersection(classes: [Self; 2]) -> Self {
        Self::collection("owl:Class", "owl:intersectionOf", classes)
    }

    pub fn complement(&self) -> Self {
        node!["[ a owl:Class ; owl:complementOf ", self, " ]"]
    }

    /// The objects that have some value of this property in a class.
    pub fn some(&self, class: impl AsRef<[u8]>) -> Self {
        node!["[ a owl:Restriction ; owl:onProperty ", self, " ; owl:someValuesFrom ", class, " ]"]
    }

    /// A cardinality restriction on this property, qualified if a class is given.
    pub fn cardinality(&self, is_least: bool, count: u64, class: Option<&Self>) -> Self {
        let bound = if is_least { " ; owl:min" } else { " ; owl:max" };
        let (qualified, on, class) =
            class.map_or(("", "", &[][..]), |class| ("Qualified", " ; owl:onClass ", &class.0));
        node![
            "[ a owl:Restriction ; owl:onProperty ",
            self,
            bound,
            qualified,
            "Cardinality \"",
            Self::number(count),
            "\"^^xsd:nonNegativeInteger",
            on,
            class,
            " ]"
        ]
    }
}

pub struct Turtle<W: Write> {
    output: io::BufWriter<W>,
    /// That of the statement which is still open.
    subject: Option<Node>,
}

impl<W: Write> Turtle<W> {
    /// `preamble` is more Turtle, which may use the prefixes.
    pub fn new(namespace: &str, preamble: &str, output: W) -> io::Result<Self> {
        if let Err(error) = oxiri::Iri::parse(namespace) {
            return Err(io::Error::new(
                io::ErrorKind::InvalidInput,
                format!("`{namespace}` is not an IRI: {error}"),
            ));
        }
        let mut output = io::BufWriter::with_capacity(1 << 16, output);
        writeln!(
            output,
            "{PREFIXES}@prefix : <{namespace}> .\n\n<{}> a owl:Ontology .\n{preamble}",
            namespace.trim_end_matches('#')
        )?;
        Ok(Self { output, subject: None })
    }

    pub fn say(
        &mut self,
        subject: &Node,
        predicate: &str,
        object: impl AsRef<[u8]>,
    ) -> io::Result<()> {
        let opening: [&[u8]; 3] = match &self.subject {
            Some(open) if open == subject && subject.0[0] != b'[' => [b" ;\n", b"   ", b" "],
            Some(_) => [b" .\n", &subject.0, b" "],
            None => [b"", &subject.0, b" "],
        };
        opening
            .into_iter()
            .chain([predicate.as_bytes(), b" ", object.as_ref()])
            .try_for_each(|piece| self.output.write_all(piece))?;
        self.subject = Some(subject.clone());
        Ok(())
    }

    /// Writes an anonymous node that says all by itself.
    pub fn state(&mut self, node: &Node) -> io::Result<()> {
        let closing: &[u8] = if self.subject.take().is_some() { b" .\n" } else { b"" };
        [closing, &node.0, b" .\n"].into_iter().try_for_each(|piece| self.output.write_all(piece))
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.subject.map_or(Ok(()), |_| self.output.write_all(b" .\n"))?;
        self.output.flush()
    }
}
