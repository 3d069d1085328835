//! The ways in which tools differ, as one table.

use super::document::Document;
use super::vocabulary::Kind;
use crate::model::Classification;

/// What a multiplicity means when the file states neither bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum UnstatedBounds {
    /// `1..1`, UML's default.
    One,
    /// `0..*`: the author left the field empty.
    Any,
}

#[derive(Clone, Copy)]
pub struct Dialect {
    pub name: &'static str,
    pub title: &'static str,
    /// Words, in lower case, of which one is in a clue that the tool leaves.
    marks: &'static [&'static str],
    pub unstated: UnstatedBounds,
    pub lone_bound: LoneBound,
    /// An upper bound without a value is `*`, not UML's 0.
    pub blank_upper_is_many: bool,
    /// Names and multiplicities are percent-encoded.
    pub is_percent_encoded: bool,
    /// An abstraction whose supplier is an interface realizes it.
    pub abstraction_realizes: bool,
    /// Every transition is marked as local, whatever it is.
    pub has_false_locals: bool,
    /// A trigger is an event of its own, and the signal that it refers to is only its type.
    pub has_events_as_triggers: bool,
    /// Its files have only the features of the standard metamodel, so any other is a mistake.
    pub has_closed_schema: bool,
    /// An id means one element in all the files of a model.
    pub has_global_ids: bool,
    /// A type that is given only by name is the class of that name, if there is one.
    pub has_named_types: bool,
    /// The name of an end is the whole label that was typed at it.
    pub has_labels_as_names: bool,
    pub classification: Classification,
}

/// What the other bound is, when only one is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LoneBound {
    /// 1, as in UML.
    One,
    /// The written one is the whole multiplicity: `*` is `0..*` and `2` is `2..2`.
    Whole,
    /// Ecore's `0..1`, which also holds when neither is written.
    Optional,
}

const OMG: Dialect = Dialect {
    name: "omg-xmi",
    title: "OMG XMI",
    marks: &[],
    unstated: UnstatedBounds::One,
    lone_bound: LoneBound::One,
    blank_upper_is_many: false,
    is_percent_encoded: false,
    abstraction_realizes: false,
    has_false_locals: false,
    has_events_as_triggers: false,
    has_closed_schema: false,
    has_global_ids: false,
    has_named_types: false,
    has_labels_as_names: false,
    classification: Classification::Multiple,
};

/// A tool that shows and means `1` where its file has no bounds.
const fn strict(
    name: &'static str,
    title: &'static str,
    marks: &'static [&'static str],
) -> Dialect {
    Dialect { name, title, marks, ..OMG }
}

/// A tool in which a multiplicity is a text field that may be left empty.
const fn lax(name: &'static str, title: &'static str, marks: &'static [&'static str]) -> Dialect {
    Dialect {
        name,
        title,
        marks,
        unstated: UnstatedBounds::Any,
        lone_bound: LoneBound::Whole,
        ..OMG
    }
}

const fn uml1(name: &'static str, title: &'static str, marks: &'static [&'static str]) -> Dialect {
    Dialect { abstraction_realizes: true, ..lax(name, title, marks) }
}

const TOOLS: &[Dialect] = &[
    Dialect {
        has_false_locals: true,
        has_events_as_triggers: true,
        has_global_ids: true,
        has_named_types: true,
        ..lax("enterprise-architect", "Enterprise Architect", &["enterprise architect"])
    },
    Dialect {
        lone_bound: LoneBound::One,
        ..lax("magicdraw", "MagicDraw", &["magicdraw", "cameo"])
    },
    lax("visual-paradigm", "Visual Paradigm", &["visual paradigm"]),
    Dialect { has_named_types: true, ..lax("staruml-mdj", "StarUML", &["staruml project"]) },
    Dialect { has_labels_as_names: true, ..uml1("plantuml-xmi", "PlantUML XMI", &["plantuml"]) },
    Dialect { is_percent_encoded: true, ..lax("staruml-xmi", "StarUML XMI", &["staruml"]) },
    lax("bouml", "BOUML", &["bouml"]),
    Dialect { blank_upper_is_many: true, ..lax("umodel", "UModel", &["umodel"]) },
    uml1("argouml", "ArgoUML", &["argouml"]),
    uml1("umbrello", "Umbrello", &["umbrello"]),
    uml1("netbeans-mdr", "NetBeans MDR", &["netbeans"]),
    strict("modelio", "Modelio", &["objing", "modelio"]),
    strict("genmymodel", "GenMyModel", &["genmymodel"]),
    strict("rsa", "Rational Software Architect", &["xtools"]),
];

/// Told from namespaces, which other tools borrow, so only where no tool is named.
const FORMATS: &[Dialect] = &[
    Dialect {
        lone_bound: LoneBound::Optional,
        classification: Classification::Single,
        has_closed_schema: true,
        ..strict("ecore", "Ecore", &[ECORE])
    },
    Dialect {
        has_closed_schema: true,
        ..strict("eclipse-uml2", "Eclipse UML2", &["eclipse.org/uml2"])
    },
    strict("cmof", "CMOF", &["cmof"]),
    uml1("xmi-1", "XMI 1", &["xmi.version"]),
    lax("plantuml", "PlantUML", &["@startuml"]),
    lax("mermaid", "Mermaid", &["classdiagram"]),
    Dialect {
        classification: Classification::Single,
        has_global_ids: true,
        ..lax("use", "USE", &["use model"])
    },
];

pub const CODE: Dialect = lax("code", "built in code", &[]);

/// The clue that a file's root is an Ecore package.
pub const ECORE: &str = "epackage";

impl Dialect {
    pub fn of(document: &Document) -> Self {
        // Some tools sign only the annotations that they put on elements.
        let signatures = document
            .nodes()
            .filter(|&node| document[node].kind == Kind::Annotation)
            .map(|node| &document.texts[document[node].name])
            .filter(|source| source.chars().all(char::is_alphabetic));
        let clues = || document.clues.iter().map(String::as_str);
        let marked = |table: &[Dialect], clue: &str| {
            let clue = clue.to_lowercase();
            table.iter().copied().find(|row| row.marks.iter().any(|mark| clue.contains(mark)))
        };
        let tool = || clues().chain(signatures).find_map(|clue| marked(TOOLS, clue));
        match marked(FORMATS, &document.clues.join(" ")) {
            Some(format) if format.marks == [ECORE] => format,
            format => tool().or(format).unwrap_or(OMG),
        }
    }
}
