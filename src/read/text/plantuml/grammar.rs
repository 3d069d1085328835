//! The statements of PlantUML's class diagrams. Each starts a line, and some open a block of lines.

use winnow::Parser;
use winnow::ascii::{Caseless, digit1, space0, space1};
use winnow::combinator::{
    alt, delimited, eof, not, opt, peek, preceded, repeat, separated, terminated,
};
use winnow::error::EmptyError;
use winnow::token::{one_of, rest, take_till, take_while};

use super::link::link;
use super::tokens::{
    blank, color, declared_name, decorations, quoted, reference, stereotype, type_parameters, url,
};
use crate::expression::offset_in;
use crate::read::grammar::{
    Grammar, Parse, balanced, contains_word, keyword, line, parse_all, parse_prefix, phrase,
    spaced, symbol, word,
};
use crate::read::markup::find_stereotypes;
use crate::read::text::statements::{Body, ClassDeclaration, Name, NoteTarget, Statement};
use crate::read::vocabulary::Kind;

const CLASS_KEYWORDS: &[&str] = &[
    "class",
    "abstract",
    "interface",
    "enum",
    "entity",
    "annotation",
    "exception",
    "struct",
    "protocol",
    "metaclass",
    "stereotype",
    "record",
    "dataclass",
    "diamond",
    "circle",
];
/// The elements of other kinds of diagram, which `allowmixing` admits.
const ELEMENT_KEYWORDS: &[&str] = &[
    "object",
    "map",
    "json",
    "state",
    "person",
    "actor",
    "usecase",
    "boundary",
    "control",
    "collections",
    "agent",
    "label",
    "port",
    "portin",
    "portout",
];
/// These are packages if a brace follows, and else elements.
const CONTAINER_KEYWORDS: &[&str] = &[
    "package",
    "namespace",
    "rectangle",
    "hexagon",
    "node",
    "artifact",
    "folder",
    "file",
    "frame",
    "cloud",
    "action",
    "process",
    "database",
    "storage",
    "component",
    "card",
    "queue",
    "stack",
];
const POSITIONS: &[&str] = &["left", "right", "top", "bottom", "center"];

pub fn statement<'a>(input: &mut &'a str) -> Parse<Statement<'a>> {
    let first_line = line.parse_next(input)?;
    if let Some(statement) = parse_all(single_line_statement, first_line) {
        return Ok(statement);
    }
    if let Some((mut class, is_open)) = parse_all(class_header, first_line) {
        if class.body.is_none() && (is_open || opt(brace_on_next_line).parse_next(input)?.is_some())
        {
            class.body = Some(if class.kind == Kind::Other {
                foreign_body(input)
            } else {
                class_body(input)
            });
        }
        return Ok(Statement::Class(class.into()));
    }
    if let Some(name) = parse_all(package_header, first_line) {
        brace_on_next_line.parse_next(input)?;
        return Ok(Statement::OpenPackage { name, is_empty: false });
    }
    if let Some((target, brace)) = parse_all((note_header, opt(spaced('{'))), first_line) {
        let (mut subdiagram_depth, mut has_second_header) = (0, false);
        let closer = |line: &str| {
            subdiagram_depth += i32::from(line == "{{") - i32::from(line == "}}");
            has_second_header |= subdiagram_depth <= 0 && parse_all(note_header, line).is_some();
            subdiagram_depth <= 0
                && if brace.is_some() { line == "}" } else { is_end_of("note", line) }
        };
        // A second header shows that the first note has lost its end.
        let text = take_block(input, closer).filter(|_| !has_second_header);
        return Ok(text.map_or(Statement::Unclosed, |text| Statement::Note { text, target }));
    }
    styling_block(first_line, input)
}

/// Takes a statement that is not understood, with its block if it opens one.
pub fn skip_statement(input: &mut &str) -> Parse<()> {
    if line.parse_next(input)?.ends_with('{') {
        take_braced_block(input);
    }
    Ok(())
}

/// The start of a statement that only another kind of diagram has.
pub fn foreign_statement(input: &mut &str) -> Parse<()> {
    const KEYWORDS: &[&str] = &[
        "participant",
        "activate",
        "deactivate",
        "autonumber",
        "alt",
        "loop",
        "group",
        "ref",
        "box",
        "start",
        "stop",
        "fork",
        "partition",
        "while",
        "if",
        "repeat",
        "robust",
        "concise",
        "clock",
        "binary",
        "nwdiag",
        "salt",
        "archimate",
    ];
    let operand = (take_till(0.., ['[', '(', '\n']), alt(("[*]", "(*)")));
    let arrow_to_element =
        (reference, space0, take_while(1.., ['-', '.', '<', '>']), space0, one_of(['[', '(', ':']));
    let not_pair = not(('(', take_till(0.., [',', ')', '\n']), ','));
    let element = preceded(not_pair, one_of(['[', '(', ':', '|', '='])).void();
    alt((
        keyword(KEYWORDS).void(),
        keyword(ELEMENT_KEYWORDS).void(),
        element,
        operand.void(),
        arrow_to_element.void(),
    ))
    .parse_next(input)
}

fn single_line_statement<'a>(input: &mut &'a str) -> Parse<Statement<'a>> {
    // Each alternative must reach the end of the line, or the next is tried.
    fn whole<'a>(grammar: impl Grammar<'a, Statement<'a>>) -> impl Grammar<'a, Statement<'a>> {
        terminated(grammar, (space0, eof))
    }
    let member = (reference, spaced(':'), not(':'), rest)
        .map(|(class, _, _, text)| Statement::Member { class, text });
    let stereotypes = (
        reference.verify(|name: &str| !is_keyword(name)),
        repeat::<_, _, (), _, _>(1.., stereotype).take(),
    );
    let package = (package_header, spaced('{'), opt(spaced('}')));
    alt((
        whole(link),
        whole(('}', opt(';')).map(|_| Statement::ClosePackage)),
        whole(note_line),
        whole(
            package.map(|(name, _, closer)| Statement::OpenPackage {
                name,
                is_empty: closer.is_some(),
            }),
        ),
        whole(command),
        whole(styling_line.map(|()| Statement::Inert)),
        whole(member),
        whole(stereotypes.map(|(class, text)| Statement::Stereotypes { class, text })),
    ))
    .parse_next(input)
}

fn is_keyword(name: &str) -> bool {
    [CLASS_KEYWORDS, CONTAINER_KEYWORDS, &["note"]].iter().any(|list| contains_word(list, name))
}

fn command<'a>(input: &mut &'a str) -> Parse<Statement<'a>> {
    let separator =
        alt((keyword(&["none", "null"]).value(None), spaced(take_till(1.., ' ')).map(Some)));
    let removal = (keyword(&["remove", "restore"]), space1, alt((quoted, rest)));
    alt((
        preceded((phrase("set"), keyword(&["separator", "namespaceSeparator"])), separator)
            .map(Statement::Separator),
        removal.map(|(verb, _, pattern)| Statement::Removal {
            pattern,
            is_removed: verb.eq_ignore_ascii_case("remove"),
        }),
        (phrase("newpage"), rest).map(|_| Statement::NewPage),
        preceded(phrase("title"), inline_text).map(Statement::Title),
    ))
    .parse_next(input)
}

/// What follows `title` or `caption` on its line.
fn inline_text<'a>(input: &mut &'a str) -> Parse<&'a str> {
    preceded(alt((spaced(":"), space1)), rest.map(str::trim))
        .verify(|text: &str| !text.is_empty())
        .parse_next(input)
}

fn styling_line(input: &mut &str) -> Parse<()> {
    let argument = || take_while(1.., |c| !matches!(c, '{' | '}'));
    let direction = (alt((phrase("left to right"), phrase("top to bottom"))), phrase("direction"));
    let caption = (
        opt(keyword(POSITIONS)),
        keyword(&["caption", "header", "footer", "mainframe"]),
        inline_text,
    );
    let legend = (phrase("legend"), not((legend_position, space0, eof)), inline_text);
    let commands =
        &["skinparam", "skinparamlocked", "skin", "scale", "page", "minwidth", "hide", "show"];
    let with_argument = (keyword(commands), opt(Caseless("-class")), space1, argument());
    let link =
        (phrase("url"), opt(keyword(&["of", "for"])), spaced(reference), opt(phrase("is")), url);
    let sprite = (
        phrase("sprite"),
        rest.verify(|text: &str| {
            !text.ends_with('{') && (!text.contains("<svg") || text.ends_with("</svg>"))
        }),
    );
    let style = rest.verify(|text: &str| {
        text.starts_with("<style") && (text.ends_with("</style>") || text.contains('='))
    });
    alt((
        direction.void(),
        keyword(&["allow_mixing", "allowmixing", "layout_new_line", "rotate", "footbox"]).void(),
        caption.void(),
        legend.void(),
        with_argument.void(),
        link.void(),
        sprite.void(),
        style.void(),
    ))
    .parse_next(input)
}

fn legend_position(input: &mut &str) -> Parse<()> {
    repeat(0..=2, keyword(POSITIONS)).parse_next(input)
}

/// A block that only styles or captions the diagram, or describes an element that is no class.
fn styling_block<'a>(first_line: &'a str, input: &mut &'a str) -> Parse<Statement<'a>> {
    let caption = delimited(
        opt(keyword(POSITIONS)),
        keyword(&["title", "caption", "header", "footer", "legend"]),
        legend_position,
    );
    let description = (
        alt((keyword(ELEMENT_KEYWORDS), keyword(CONTAINER_KEYWORDS))),
        spaced(reference),
        decorations,
    );
    let text = if let Some(name) = parse_all(caption, first_line) {
        take_block(input, |line| is_end_of(name, line))
    } else if first_line == "<style>" {
        take_block(input, |line| line == "</style>" || line == "<style>")
    } else if parse_prefix(phrase("sprite"), first_line).is_some() {
        take_block(input, |line| {
            line == "}" || is_end_of("sprite", line) || line.ends_with("</svg>")
        })
    } else if let Some(((_, name, _), opener)) = parse_prefix(
        (description, spaced(alt(("[", preceded((phrase("as"), space0), "\""))))),
        first_line,
    ) {
        let closer = if opener == "[" { ']' } else { '"' };
        let is_closed = (opener == "[" && first_line.ends_with(']'))
            || take_block(input, |line| line.ends_with(closer)).is_some();
        return Ok(if is_closed {
            Statement::Class(ClassDeclaration::new(Name::new(name), Kind::Other).into())
        } else {
            Statement::Unclosed
        });
    } else {
        let header = (
            keyword(&["skinparam", "skinparamlocked"]),
            take_till(0.., '{'),
            opt(('{', opt(spaced('}')))),
        );
        match parse_all(header, first_line).ok_or(EmptyError)?.2 {
            Some((_, Some(_))) => return Ok(Statement::Inert),
            Some(_) => {}
            None => brace_on_next_line.parse_next(input)?,
        }
        // A link in the block shows that it has lost its brace.
        take_braced_block(input).filter(|text| !text.lines().any(is_certainly_statement))
    };
    Ok(if text.is_some() { Statement::Inert } else { Statement::Unclosed })
}

fn is_end_of(name: &str, line: &str) -> bool {
    parse_all(
        (Caseless("end"), space0, opt(one_of(['h', 'r']).verify(|_| name == "note")), word),
        line,
    )
    .is_some_and(|parts| parts.3.eq_ignore_ascii_case(name))
}

/// The lines before one that `is_closer` accepts. Without one it takes all, and returns None.
fn take_block<'a>(input: &mut &'a str, mut is_closer: impl FnMut(&str) -> bool) -> Option<&'a str> {
    let start = *input;
    loop {
        let length = offset_in(start, input);
        if is_closer(line.parse_next(input).ok()?) {
            return Some(start[..length].trim());
        }
    }
}

fn take_braced_block<'a>(input: &mut &'a str) -> Option<&'a str> {
    let mut depth = 1;
    take_block(input, |line| {
        for unquoted in line.split('"').step_by(2) {
            depth += unquoted.matches('{').count() as i64 - unquoted.matches('}').count() as i64;
        }
        depth <= 0
    })
}

fn brace_on_next_line(input: &mut &str) -> Parse<()> {
    preceded(blank, line.verify(|line: &str| line == "{")).void().parse_next(input)
}

/// The name of the package, or None for a group that only steers the layout.
fn package_header<'a>(input: &mut &'a str) -> Parse<Option<Name<'a>>> {
    let name = preceded((space0, not(one_of(['#', '{']))), declared_name);
    let named = delimited(
        (opt(one_of(['+', '-', '#', '~'])), keyword(CONTAINER_KEYWORDS)),
        opt(name),
        decorations,
    );
    alt((phrase("together").value(None), named)).parse_next(input)
}

/// A declaration, and whether it ends in an opening brace.
fn class_header<'a>(input: &mut &'a str) -> Parse<(ClassDeclaration<'a>, bool)> {
    let start = *input;
    (opt(one_of(['+', '-', '#', '~'])), opt(keyword(&["public", "final", "static"])), space0)
        .parse_next(input)?;
    let is_element = |name: &str| {
        [ELEMENT_KEYWORDS, CONTAINER_KEYWORDS]
            .iter()
            .any(|list| contains_word(list, name.trim_prefix("mix_")))
    };
    let element = terminated(word.verify(is_element), opt('/'));
    let first_word = alt((
        terminated(keyword(CLASS_KEYWORDS), peek(one_of([' ', '\t', '"']))),
        symbol(&["<>", "()"]),
        element,
    ))
    .parse_next(input)?;
    let lowercase = first_word.to_lowercase();
    let kind = match &*lowercase {
        "interface" | "protocol" | "circle" | "()" => Kind::Interface,
        "enum" => Kind::Enumeration,
        "diamond" | "<>" => Kind::Diamond,
        name if CLASS_KEYWORDS.contains(&name) => Kind::Class,
        _ => Kind::Other,
    };
    let second_word =
        opt(terminated(phrase("class").verify(|_: &str| lowercase == "abstract"), peek(space1)))
            .parse_next(input)?;
    // Only a package may have its brace on the next line.
    let is_package = |name: &str| contains_word(&["package", "namespace"], name);
    let bracketed =
        alt((balanced('[', ']'), balanced('(', ')'))).verify(|_: &str| kind == Kind::Other);
    let alias =
        |(shown, key): (&'a str, Option<&'a str>)| Name { key: key.unwrap_or(shown), shown };
    let name = spaced(alt((
        (bracketed, opt(preceded(phrase("as"), spaced(reference)))).map(alias),
        declared_name,
    )));
    let mut class =
        ClassDeclaration::new(name.verify(|_| !is_package(first_word)).parse_next(input)?, kind);
    class.is_generic = matches!(&*lowercase, "interface" | "entity" | "()" | "circle");
    class.abstraction = (lowercase == "abstract").then(|| match second_word {
        Some(second) => (&start[offset_in(start, first_word)..offset_in(start, second)], ""),
        None => (first_word, "class"),
    });
    loop {
        let found = decorations.parse_next(input)?;
        class.stereotypes.extend(found.stereotypes.into_iter().flat_map(find_stereotypes));
        class.tags.extend(found.tags);
        class.stereotypes.extend(opt(delimited(spaced('{'), "abstract", '}')).parse_next(input)?);
        let supertype = spaced(terminated(reference, opt(type_parameters)));
        let supertypes =
            (keyword(&["extends", "implements"]), separated(1.., supertype, spaced(',')));
        let Some((verb, names)): Option<(_, Vec<_>)> = opt(supertypes).parse_next(input)? else {
            break;
        };
        class
            .supertypes
            .extend(names.into_iter().map(|name| (name, verb.eq_ignore_ascii_case("implements"))));
    }
    if let Some(members) = opt(spaced(balanced('{', '}'))).parse_next(input)? {
        class.body = Some(Body { members: members.split(';').collect(), is_closed: true });
    }
    let json_value = (digit1.void(), rest).void().verify(|()| lowercase == "json");
    let is_open = terminated(opt(spaced('{')), (opt(spaced(json_value)), opt(';')))
        .parse_next(input)?
        .is_some();
    Ok((class, is_open))
}

/// PlantUML would take the rest of the diagram for members, so a body ends early at what must be a statement.
fn class_body<'a>(input: &mut &'a str) -> Body<'a> {
    let mut body = Body::default();
    while let Ok(Some(member)) =
        opt(line.verify(|line: &str| !is_certainly_statement(line))).parse_next(input)
    {
        body.is_closed = member == "}" || member == "};";
        if body.is_closed {
            break;
        }
        body.members.push(member);
    }
    body
}

fn foreign_body<'a>(input: &mut &'a str) -> Body<'a> {
    let text = take_braced_block(input).filter(|text| !text.lines().any(is_certainly_statement));
    Body { members: Vec::new(), is_closed: text.is_some() }
}

fn is_certainly_statement(line: &str) -> bool {
    let line = line.trim();
    if line.ends_with('{') {
        return parse_all(class_header, line).is_some_and(|(class, _)| class.kind != Kind::Other)
            || parse_prefix(keyword(&["package", "namespace"]), line).is_some();
    }
    (line.contains("--") || line.contains('"') || line.contains('|'))
        && matches!(parse_all(link, line), Some(Statement::Link(link)) if link.is_class_specific() && link.arrow != "=")
}

fn note_header<'a>(input: &mut &'a str) -> Parse<NoteTarget<'a>> {
    let on_link = (opt(keyword(POSITIONS)), keyword(&["on", "of"]), phrase("link"))
        .value(NoteTarget::LastLinks(1));
    // The member after `::` may have a signature.
    let member = ("::", alt((quoted, take_till(1.., [' ', '\t']))));
    let class = terminated(super::tokens::path(&[".", "-", "/", "\\\\"]), opt(member));
    let class =
        alt((terminated(reference, peek(alt((eof, space1, terminated(":", not(':')))))), class));
    let beside = preceded(keyword(POSITIONS), opt(preceded(phrase("of"), spaced(class))));
    let target = alt((
        on_link,
        preceded(phrase("as"), spaced(reference)).map(|name| NoteTarget::Floating(Some(name))),
        beside.map(|class| class.map_or(NoteTarget::LastClass, NoteTarget::Class)),
    ));
    delimited(phrase("note"), target, decorations).parse_next(input)
}

fn note_line<'a>(input: &mut &'a str) -> Parse<Statement<'a>> {
    let floating = (
        preceded(phrase("note"), spaced(quoted)),
        preceded(phrase("as"), spaced(reference)),
        decorations,
    );
    let constraint = (phrase("constraint"), phrase("on"), phrase("links"), opt(color))
        .value(NoteTarget::LastLinks(2));
    let attached = (alt((note_header, constraint)), preceded(spaced(':'), rest));
    alt((
        floating.map(|(text, name, _)| Statement::Note {
            text,
            target: NoteTarget::Floating(Some(name)),
        }),
        attached.map(|(target, text): (_, &str)| Statement::Note { text: text.trim(), target }),
    ))
    .parse_next(input)
}
