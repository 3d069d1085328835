//! The grammar of USE, the UML-based Specification Environment.

use winnow::Parser;
use winnow::combinator::{
    alt, delimited, eof, not, opt, peek, preceded, repeat, separated, terminated,
};
use winnow::error::EmptyError;

use super::diagram::{Association, AttributeType, Diagram, End, Fault, Generalization};
use super::statements::parse_statements;
use crate::expression::{Tokens, is_word, offset_in};
use crate::model::Upper;
use crate::read::bounds::{Bounds, range_list};
use crate::read::grammar::{Grammar, Parse, parse_all, parse_prefix};
use crate::read::label::Modifier;
use crate::read::ocl::{Context, Declaration, DeclarationKind};
use crate::read::vocabulary::Kind;

const DECLARATION_KEYWORDS: &[&str] = &[
    "enum",
    "abstract",
    "constraints",
    "context",
    "class",
    "dataType",
    "signal",
    "association",
    "aggregation",
    "composition",
    "associationclass",
    "associationClass",
];
const CLASSIFIER_KEYWORDS: &[&str] = DECLARATION_KEYWORDS.split_at(4).1;
const RESERVED_WORDS: &[&str] = &[
    "attributes",
    "operations",
    "constraints",
    "statemachines",
    "end",
    "between",
    "context",
    "inv",
    "pre",
    "post",
];
const BASIC_TYPES: &[&str] =
    &["Integer", "Real", "String", "Boolean", "UnlimitedNatural", "OclAny", "OclVoid", "Date"];
const COLLECTIONS: &[&str] = &["Set", "Bag", "Sequence", "OrderedSet", "Collection"];

enum Statement<'a> {
    Import(&'a str),
    Model(&'a str),
    Enumeration(&'a str, Vec<&'a str>),
    Classifier(Box<Classifier<'a>>),
    Invariants(Vec<Declaration<'a>>),
}

/// A class, an association, or both.
#[derive(Default)]
struct Classifier<'a> {
    keyword: &'a str,
    name: &'a str,
    abstraction: Option<&'a str>,
    /// The superclasses, and the text from `<` to the last of them.
    generals: Option<(Vec<&'a str>, &'a str)>,
    ends: Vec<AssociationEnd<'a>>,
    /// The word that makes the first end the whole.
    composition: Option<(&'a str, &'static str)>,
    attributes: Vec<(End<'a>, &'a str)>,
    invariants: Vec<Declaration<'a>>,
    machines: Vec<&'a str>,
}

struct AssociationEnd<'a> {
    class: &'a str,
    end: End<'a>,
    has_qualifier: bool,
    derivation: Option<Declaration<'a>>,
}

/// Whether the text starts as a specification does. Unless that `is_expected`, a declaration or the end must follow.
pub fn has_header(text: &str, is_expected: bool) -> bool {
    let header = (repeat::<_, _, (), _, _>(0.., import), annotations, token("model"), name);
    let next = alt((one_token(DECLARATION_KEYWORDS), token("@"), preceded(trivia, eof)));
    parse_prefix((header, opt(next)), text).is_some_and(|(_, next)| is_expected || next.is_some())
}

pub fn parse(text: &str) -> Result<Diagram<'_>, Fault<'_>> {
    let mut diagram = Diagram { is_single: true, ..Diagram::new(text) };
    for (statement, source) in parse_statements(text, trivia, statement, skip_declaration) {
        match statement {
            None => diagram.report(source, "starts a declaration that was not understood"),
            Some(Statement::Import(file)) => diagram.imports.push(file),
            Some(Statement::Model(name)) => diagram.title = name,
            Some(Statement::Enumeration(name, literals)) => {
                let class = declare(&mut diagram, name, Kind::Enumeration);
                diagram.classes[class].literals = literals;
            }
            Some(Statement::Classifier(classifier)) => add_classifier(&mut diagram, *classifier),
            Some(Statement::Invariants(invariants)) => {
                diagram.invariants.extend(invariants.into_iter().map(|invariant| (invariant, None)))
            }
        }
    }
    // The linker looks for these among the imports.
    for class in diagram.classes.iter_mut().filter(|class| !class.is_declared) {
        class.kind = Kind::Stub;
    }
    Ok(diagram)
}

fn declare<'a>(diagram: &mut Diagram<'a>, name: &'a str, kind: Kind) -> usize {
    if diagram.find_class(name).is_some_and(|class| diagram.classes[class].is_declared) {
        diagram.report(name, "is declared twice");
    }
    diagram.declare(name, kind)
}

fn add_classifier<'a>(diagram: &mut Diagram<'a>, classifier: Classifier<'a>) {
    let Classifier { keyword, name, .. } = classifier;
    let class = match keyword {
        "association" | "aggregation" | "composition" => None,
        "dataType" | "signal" => Some(declare(diagram, name, Kind::DataType)),
        _ => Some(declare(diagram, name, Kind::Class)),
    };
    if let Some(specific) = class {
        diagram.classes[specific].abstraction = classifier.abstraction.map(|word| (word, ""));
        let (generals, clause) = classifier.generals.unwrap_or_default();
        let whole = (generals.len() == 1).then_some(clause);
        for at in generals {
            let general = diagram.mention(at);
            diagram.generalize(Generalization {
                specific,
                general,
                is_realization: false,
                label: "",
                at,
                whole,
            });
        }
        for (attribute, declared) in classifier.attributes {
            let is_value = BASIC_TYPES.contains(&declared) || declared.contains('(');
            let declared = if is_value {
                AttributeType::Named(declared)
            } else {
                AttributeType::Class(diagram.mention(declared))
            };
            diagram.classes[specific].attributes.push((attribute, declared));
        }
    }
    diagram
        .invariants
        .extend(classifier.invariants.into_iter().map(|invariant| (invariant, class)));
    diagram.machines.extend(classifier.machines);
    let qualifier_count = classifier.ends.iter().filter(|end| end.has_qualifier).count();
    let mut ends = Vec::new();
    for AssociationEnd { class, mut end, has_qualifier, derivation } in classifier.ends {
        end.is_qualified = qualifier_count > usize::from(has_qualifier);
        end.composite = classifier.composition.filter(|_| !ends.is_empty());
        diagram.invariants.extend(derivation.map(|derivation| (derivation, None)));
        ends.push((diagram.mention(class), end));
    }
    if !ends.is_empty() {
        diagram.associate(Association { at: name, label: name, ends, class, tail: None });
    }
}

/// Space and comments. A comment that is never closed is left to be reported.
fn trivia(input: &mut &str) -> Parse<()> {
    let line_comment = (alt(("--", "//")), winnow::ascii::till_line_ending).void();
    let block_comment = crate::read::grammar::enclosed("/*", "*/").void();
    repeat(
        0..,
        alt((
            winnow::token::take_while(1.., char::is_whitespace).void(),
            line_comment,
            block_comment,
        )),
    )
    .parse_next(input)
}

fn any_token<'a>(input: &mut &'a str) -> Parse<&'a str> {
    preceded(trivia, not("/*")).parse_next(input)?;
    let token;
    (token, *input) = input.split_at(Tokens::get_length(input));
    Some(token).filter(|token| !token.is_empty()).ok_or(EmptyError)
}

fn token<'a>(expected: &'static str) -> impl Grammar<'a, &'a str> {
    any_token.verify(move |token: &str| token == expected)
}

fn one_token<'a>(expected: &'static [&'static str]) -> impl Grammar<'a, &'a str> {
    any_token.verify(move |token: &str| expected.contains(&token))
}

fn name<'a>(input: &mut &'a str) -> Parse<&'a str> {
    any_token
        .verify(|token: &str| is_word(token) && !RESERVED_WORDS.contains(&token))
        .parse_next(input)
}

/// `Class`, or `Model#Class`.
fn qualified_name<'a>(input: &mut &'a str) -> Parse<&'a str> {
    preceded(trivia, (name, opt(('#', name))).take()).parse_next(input)
}

/// Brackets, with whatever is balanced between them.
fn bracketed<'a>(opener: &'static str) -> impl Grammar<'a, ()> {
    move |input: &mut &'a str| {
        token(opener).parse_next(input)?;
        let mut depth = 1;
        while depth > 0 {
            match any_token.parse_next(input)? {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth -= 1,
                "between" | "attributes"
                    if !input.trim_start().starts_with(['-', '.', ')', '=', '<', ',', ':']) =>
                {
                    return Err(EmptyError);
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn annotations(input: &mut &str) -> Parse<()> {
    repeat(0.., (token("@"), name, opt(bracketed("(")))).parse_next(input)
}

fn statement<'a>(input: &mut &'a str) -> Parse<Statement<'a>> {
    let literals =
        delimited(token("{"), separated(1.., name, token(",")), (token("}"), opt(token(";"))));
    let declaration = alt((
        preceded(token("model"), name).map(Statement::Model),
        preceded(token("enum"), (name, literals))
            .map(|(name, literals)| Statement::Enumeration(name, literals)),
        token("constraints").map(|_| Statement::Invariants(Vec::new())),
        context.map(Statement::Invariants),
        classifier.map(|classifier| Statement::Classifier(classifier.into())),
    ));
    alt((import.map(Statement::Import), preceded(annotations, declaration))).parse_next(input)
}

/// Skips to the next line that starts a declaration.
fn skip_declaration(input: &mut &str) -> Parse<()> {
    let starts_declaration = |line: &str| {
        let start =
            (one_token(DECLARATION_KEYWORDS), name, not(one_token(&[":", "[", ".", "->", "("])));
        parse_prefix(start, line).is_some()
    };
    let line = crate::read::grammar::line;
    let mut skipped = preceded(
        line,
        repeat::<_, _, (), _, _>(0.., line.verify(|line: &str| !starts_declaration(line))),
    )
    .take();
    // Nothing after an unclosed comment can be trusted.
    let text = skipped.parse_next(input)?;
    if text.rfind("/*") > text.rfind("*/") && !input.contains("*/") {
        *input = &input[input.len()..];
    }
    Ok(())
}

/// `import * from "file"`, `import A from "file"` or `import {A, B} from "file"`.
fn import<'a>(input: &mut &'a str) -> Parse<&'a str> {
    let names = separated::<_, _, (), _, _, _, _>(1.., qualified_name, token(","));
    let selection = alt((token("*").void(), bracketed("{"), names));
    let file = any_token.verify_map(|token: &str| {
        token.get(1..token.len() - 1).filter(|_| token.starts_with(['"', '\'']))
    });
    delimited((token("import"), selection, token("from")), file, opt(token(";"))).parse_next(input)
}

fn classifier<'a>(input: &mut &'a str) -> Parse<Classifier<'a>> {
    let (abstraction, keyword, name) =
        (opt(token("abstract")), one_token(CLASSIFIER_KEYWORDS), name).parse_next(input)?;
    let mut classifier = Classifier { keyword, name, abstraction, ..Classifier::default() };
    let generals = preceded(token("<"), separated(1.., qualified_name, token(",")));
    classifier.generals = opt(preceded(trivia, generals.with_taken())).parse_next(input)?;
    let mut ends = preceded(token("between"), repeat(2.., association_end));
    if matches!(keyword, "association" | "aggregation" | "composition") {
        classifier.ends = terminated(ends, token("end")).parse_next(input)?;
        classifier.composition = (keyword == "composition").then_some((keyword, "association"));
        return Ok(classifier);
    }
    if keyword.starts_with("association") {
        classifier.ends = opt(ends.by_ref()).parse_next(input)?.unwrap_or_default();
    }
    loop {
        match any_token.parse_next(input)? {
            "end" => return Ok(classifier),
            "attributes" => {
                for (attribute, declared, derivation) in
                    repeat::<_, _, Vec<_>, _, _>(0.., attribute).parse_next(input)?
                {
                    classifier.attributes.push((attribute, declared));
                    classifier.invariants.extend(derivation);
                }
            }
            "operations" => repeat::<_, _, (), _, _>(0.., operation).parse_next(input)?,
            "constraints" => classifier
                .invariants
                .extend(repeat::<_, _, Vec<_>, _, _>(0.., invariant).parse_next(input)?),
            "statemachines" => {
                classifier.machines = repeat(0.., state_machine).parse_next(input)?
            }
            word @ ("aggregation" | "composition") if !classifier.ends.is_empty() => {
                classifier.composition = (word == "composition").then_some((word, ""));
            }
            _ => return Err(EmptyError),
        }
    }
}

fn association_end<'a>(input: &mut &'a str) -> Parse<AssociationEnd<'a>> {
    let class = preceded(annotations, qualified_name).parse_next(input)?;
    let text = preceded(trivia, crate::read::grammar::enclosed("[", "]")).parse_next(input)?.trim();
    let mut found =
        AssociationEnd { class, end: End::new(class), has_qualifier: false, derivation: None };
    found.end.label.bounds =
        Some((text, parse_all(range_list, text).unwrap_or_else(|| Bounds::unreadable(text))));
    loop {
        let refinement =
            preceded(trivia, (one_token(&["subsets", "redefines"]), name).with_taken());
        let derivation =
            formula((one_token(&["derived", "derive"]), opt(bracketed("(")), token("=")).void());
        if let Some(role) = opt(preceded(token("role"), name)).parse_next(input)? {
            found.end.label.role = role;
        } else if let Some(((word, target), whole)) = opt(refinement).parse_next(input)? {
            found.end.label.modifiers.push(Modifier { word, target, whole });
        } else if let Some(word) = opt(one_token(&["ordered", "union", ";"])).parse_next(input)? {
            found.end.label.modifiers.push(Modifier { word, target: "", whole: word });
        } else if let Some(derivation) = opt(derivation).parse_next(input)? {
            found.derivation = Some(derivation);
        } else if opt((token("qualifier"), bracketed("("))).parse_next(input)?.is_some() {
            found.has_qualifier = true;
        } else {
            return Ok(found);
        }
    }
}

/// An attribute, its type or the type of its elements, and its derivation.
fn attribute<'a>(input: &mut &'a str) -> Parse<(End<'a>, &'a str, Option<Declaration<'a>>)> {
    let role = delimited(annotations, name, token(":")).parse_next(input)?;
    let collection = (one_token(COLLECTIONS), delimited(token("("), type_name, token(")")));
    let (collection, declared) = alt((
        collection.map(|(kind, element)| (Some(kind), element)),
        type_name.map(|name| (None, name)),
    ))
    .parse_next(input)?;
    let mut end = End::new(declared);
    end.label.role = role;
    end.implied = Some((
        declared,
        Bounds::range(0, if collection.is_some() { Upper::Unlimited } else { Upper::Limited(1) }),
    ));
    if let Some(whole @ ("Bag" | "Sequence")) = collection {
        end.label.modifiers.push(Modifier { word: "nonunique", target: "", whole });
    }
    let clause = |keywords| formula((one_token(keywords), one_token(&[":", "="])).void());
    let value = (opt(clause(&["init"])), opt(clause(&["derive", "derived"])), opt(token(";")))
        .parse_next(input)?;
    Ok((end, declared, value.1))
}

fn type_name<'a>(input: &mut &'a str) -> Parse<&'a str> {
    let has_arguments =
        any_token.verify(|token: &str| token == "Tuple" || COLLECTIONS.contains(&token));
    preceded(trivia, alt(((has_arguments, bracketed("(")).take(), qualified_name)))
        .parse_next(input)
}

/// A value that follows `introduction`.
fn formula<'a>(introduction: impl Grammar<'a, ()>) -> impl Grammar<'a, Declaration<'a>> {
    let to_declaration = |(body, whole)| Declaration {
        kind: DeclarationKind::Other,
        context: None,
        name: "",
        body,
        whole,
    };
    preceded(trivia, preceded(introduction, expression).with_taken()).map(to_declaration)
}

fn operation(input: &mut &str) -> Parse<()> {
    let body = alt(((token("="), expression).void(), statement_block));
    // A constructor of a data type passes arguments to its superclass.
    let parameters = repeat::<_, _, (), _, _>(1..=2, bracketed("("));
    let signature = (annotations, name, parameters, opt((token(":"), type_name)));
    (signature, opt(body), conditions, opt(token(";"))).void().parse_next(input)
}

fn conditions(input: &mut &str) -> Parse<()> {
    repeat(0.., (annotations, one_token(&["pre", "post"]), opt(name), token(":"), expression))
        .parse_next(input)
}

/// `begin … end`, in USE's action language.
fn statement_block(input: &mut &str) -> Parse<()> {
    let (mut previous, mut depth) = (token("begin").parse_next(input)?, 1);
    while depth > 0 {
        let current = any_token.parse_next(input)?;
        match current {
            _ if previous == "." => {}
            "begin" | "if" | "do" => depth += 1,
            "end" | "endif" => depth -= 1,
            "attributes" | "operations" => return Err(EmptyError),
            _ => {}
        }
        previous = current;
    }
    Ok(())
}

fn state_machine<'a>(input: &mut &'a str) -> Parse<&'a str> {
    let state = (
        name.verify(|name: &str| name != "transitions"),
        opt((token(":"), name)),
        opt(bracketed("[")),
    );
    let transition = (name, token("->"), name, opt(bracketed("{")));
    let states = preceded(token("states"), repeat::<_, _, (), _, _>(1.., state));
    let transitions = preceded(token("transitions"), repeat::<_, _, (), _, _>(1.., transition));
    delimited(token("psm"), name, (states, transitions, token("end"))).parse_next(input)
}

/// `context v : Class inv …`, or the conditions of an operation, which constrain no object.
fn context<'a>(input: &mut &'a str) -> Parse<Vec<Declaration<'a>>> {
    token("context").parse_next(input)?;
    let signature =
        (qualified_name, token("::"), name, bracketed("("), opt((token(":"), type_name)));
    if opt((signature, conditions)).parse_next(input)?.is_some() {
        return Ok(Vec::new());
    }
    let variables: Option<Vec<_>> =
        opt(terminated(separated(1.., name, token(",")), token(":"))).parse_next(input)?;
    let (variables, class) = (variables.unwrap_or_default(), qualified_name.parse_next(input)?);
    let context = Some(Context {
        variable: variables.first().copied(),
        class: class.rsplit('#').next().unwrap_or(class),
    });
    let in_context = |invariant: Declaration<'a>| Declaration {
        context,
        kind: if variables.len() > 1 { DeclarationKind::Other } else { invariant.kind },
        ..invariant
    };
    repeat(0.., invariant.map(in_context)).parse_next(input)
}

fn invariant<'a>(input: &mut &'a str) -> Parse<Declaration<'a>> {
    let clause = (opt(token("existential")), token("inv"), opt(name), token(":"), expression);
    let ((existential, _, name, _, body), whole) =
        preceded((annotations, trivia), clause.with_taken()).parse_next(input)?;
    let kind =
        if existential.is_some() { DeclarationKind::Other } else { DeclarationKind::Invariant };
    Ok(Declaration { kind, context: None, name: name.unwrap_or_default(), body, whole })
}

/// The text of an OCL expression: operands with an operator between each two. The linker parses it.
fn expression<'a>(input: &mut &'a str) -> Parse<&'a str> {
    const PREFIXES: &[&str] = &["not", "-", "+", "if", "let", "#"];
    const OPERATORS: &[&str] = &[
        "::", "=", "<>", "<", "<=", ">", ">=", "+", "-", "*", "/", "div", "and", "or", "xor",
        "implies", "then", "else", "in", ",", ":", "#",
    ];
    let is_atom = |token: &str| {
        token == "*"
            || (token.starts_with(|first: char| {
                crate::expression::is_name(first) || first == '\'' && token.len() > 1
            }) && !RESERVED_WORDS.contains(&token))
    };
    let operand = || {
        let navigation = (one_token(&[".", "->"]), any_token.verify(is_word)).void();
        let previous_value = (token("@"), token("pre")).void();
        let suffix = alt((
            navigation,
            bracketed("("),
            bracketed("["),
            bracketed("{"),
            previous_value,
            token("endif").void(),
        ));
        let atom = alt((bracketed("("), any_token.verify(is_atom).void()));
        (
            repeat::<_, _, (), _, _>(0.., one_token(PREFIXES)),
            atom,
            repeat::<_, _, (), _, _>(0.., suffix),
        )
    };
    let start = preceded(trivia, peek(winnow::token::rest)).parse_next(input)?;
    (operand(), repeat::<_, _, (), _, _>(0.., (one_token(OPERATORS), operand())))
        .parse_next(input)?;
    Ok(&start[..offset_in(start, input)])
}
