//! Finds the invariants in an OCL document, and the context of each.

use super::document::{Document, NodeId};
use super::vocabulary::{Feature, Kind};
use crate::expression::{Tokens, offset_in};

/// `context variable : Class inv name: body`. Each part is a slice of the text.
#[derive(Clone, Copy)]
pub struct Declaration<'a> {
    pub kind: DeclarationKind,
    pub context: Option<Context<'a>>,
    pub name: &'a str,
    pub body: &'a str,
    /// From the keyword to the end of the body.
    pub whole: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DeclarationKind {
    /// It holds of each object of its context.
    Invariant,
    /// A derivation, or one of USE's invariants over some object or over several at once.
    Other,
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// Another name for `self`.
    pub variable: Option<&'a str>,
    /// It may be qualified.
    pub class: &'a str,
}

#[derive(Default)]
pub struct OclDocument<'a> {
    /// The clauses that constrain objects. Definitions and the conditions of operations do not.
    pub declarations: Vec<Declaration<'a>>,
    /// The text that belongs to no clause.
    pub strays: Vec<&'a str>,
    pub has_clause: bool,
}

pub fn parse_document(text: &str) -> OclDocument<'_> {
    let (mut tokens, mut document) = (Tokens::ocl(text), OclDocument::default());
    let (mut context, mut has_several_variables) = (None, false);
    while !tokens.is_done() {
        let (is_clause, first) = (starts_clause(tokens), tokens.take());
        let get_whole =
            |body: &str| &text[offset_in(text, first)..offset_in(text, body) + body.len()];
        match first {
            "import" | "include" | "library" if !document.has_clause => {
                while !tokens.is_done() && !tokens.starts_line() {
                    tokens.take();
                }
            }
            "endpackage" => {}
            "context" | "package" if is_clause => {
                let header = take_clause(text, &mut tokens);
                let parsed = parse_context(header);
                if first == "context" {
                    has_several_variables =
                        header.split('(').next().is_some_and(|names| names.contains(','));
                    context = Some(parsed.unwrap_or(Context { variable: None, class: header }));
                }
                // Anything else in a header is a clause whose keyword is misspelled.
                if parsed.is_none() && !has_several_variables && !is_feature_signature(header) {
                    document.strays.push(get_whole(header));
                }
            }
            _ if is_clause => {
                let is_existential = first == "existential" && tokens.eat("inv");
                let name = tokens.word().unwrap_or_default();
                if tokens.peek() == "(" {
                    tokens.skip_past(")");
                }
                let has_colon = tokens.eat(":");
                let body = take_clause(text, &mut tokens);
                let kind = match first {
                    _ if !has_colon => {
                        document.strays.push(get_whole(body));
                        continue;
                    }
                    _ if is_existential || has_several_variables => Some(DeclarationKind::Other),
                    "inv" => Some(DeclarationKind::Invariant),
                    "derive" => Some(DeclarationKind::Other),
                    _ => None,
                };
                document.has_clause = true;
                document.declarations.extend(kind.map(|kind| Declaration {
                    kind,
                    context,
                    name,
                    body,
                    whole: get_whole(body),
                }));
            }
            _ => {
                let rest = take_clause(text, &mut tokens);
                document.strays.push(if rest.is_empty() { first } else { get_whole(rest) });
            }
        }
    }
    document
}

/// Takes the tokens up to the start of the next clause.
fn take_clause<'a>(text: &'a str, tokens: &mut Tokens<'a>) -> &'a str {
    let start = offset_in(text, tokens.peek());
    let (mut end, mut last) = (start, "");
    while !tokens.is_done() && (matches!(last, "." | "->" | "@" | "::") || !starts_clause(*tokens))
    {
        last = tokens.take();
        end = offset_in(text, last) + last.len();
    }
    &text[start..end]
}

fn starts_clause(mut tokens: Tokens) -> bool {
    match tokens.take() {
        "inv" | "existential" | "endpackage" => true,
        // These are also names of properties.
        "context" | "package" => tokens.word().is_some_and(|word| {
            !matches!(word, "and" | "or" | "xor" | "implies" | "then" | "else" | "endif")
        }),
        "def" | "pre" | "post" | "body" | "init" | "derive" => {
            tokens.peek() == ":" || tokens.second() == ":"
        }
        _ => false,
    }
}

/// `variable : Package::Class`, or just the class.
fn parse_context(header: &str) -> Option<Context<'_>> {
    let mut tokens = Tokens::ocl(header);
    let variable = (tokens.second() == ":").then(|| (tokens.take(), tokens.take()).0);
    let (first, is_qualified) = (tokens.peek(), tokens.second() == "::");
    let name = tokens.word()?;
    while tokens.eat("::") {
        tokens.word()?;
    }
    let class = if is_qualified { &header[offset_in(header, first)..] } else { name };
    tokens.is_done().then_some(Context { variable, class })
}

/// `Class::property : Type`, or `Class::operation(…) : Type`.
fn is_feature_signature(header: &str) -> bool {
    let mut tokens = Tokens::ocl(header);
    let mut segment_count = 0;
    while tokens.word().is_some() && tokens.eat("::") {
        segment_count += 1;
    }
    segment_count > 0 && matches!(tokens.peek(), ":" | "(")
}

impl Declaration<'_> {
    /// Adds it as a constraint. `decode` undoes the notation's escapes.
    pub fn add_to(
        &self,
        document: &mut Document,
        parent: Option<NodeId>,
        offset: u32,
        decode: fn(&str) -> String,
    ) -> NodeId {
        let node = document.add_node(Kind::Constraint, parent, offset);
        document.state(node, Feature::Name, self.name);
        document.state(node, Feature::Language, "OCL");
        let body = if self.body.is_empty() { self.whole } else { self.body };
        document.state(node, Feature::Body, &decode(body));
        document.set_flag(node, Feature::IsDerived, self.kind == DeclarationKind::Other);
        if let Some(Context { variable, class }) = self.context {
            document.state(node, Feature::Context, &decode(class));
            document.state(node, Feature::Variable, variable.unwrap_or_default());
        }
        node
    }
}
