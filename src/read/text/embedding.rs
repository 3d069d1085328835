//! The ways in which Markdown, AsciiDoc, reStructuredText, Org and HTML open and close a diagram.
//!
//! Site generators differ on where a fence may stand, so one is taken at any indentation.

use winnow::Parser;
use winnow::ascii::{Caseless, space0, space1};
use winnow::combinator::{alt, delimited, opt, preceded, repeat, repeat_till};
use winnow::token::{one_of, rest, take_till, take_until, take_while};

use super::Notation;
use crate::read::grammar::{Grammar, Parse, contains_word, parse_all, parse_prefix, spaced, word};

/// What opens an embedded block.
#[derive(Clone, Copy)]
pub struct Opener<'a> {
    /// None, for sample text or code.
    pub notation: Option<Notation>,
    pub end: BlockEnd<'a>,
    /// What follows on the same line and belongs to the diagram.
    inline: &'a str,
}

#[derive(Clone, Copy)]
pub enum BlockEnd<'a> {
    /// A line of at least these characters.
    Fence(&'a str),
    /// The closing tag of an HTML element, whose text has entities.
    Tag(&'a str),
    /// A line that starts with a template's closer, such as `{{< /mermaid` or `{% endplantuml`.
    Template,
    /// AsciiDoc: the delimiter after the attributes, or else a blank line.
    Delimiter,
    /// reStructuredText: a line that is indented no further than the directive, which may name a file.
    Dedent(&'a str),
    /// There is no block, only the name of a file.
    File(&'a str),
}

#[derive(Default)]
pub struct Extent<'a> {
    pub body: Vec<&'a str>,
    /// How many lines after the opener belong to the block.
    pub line_count: usize,
    pub is_closed: bool,
    pub file: Option<&'a str>,
}

pub fn find_extent<'a>(
    opener: Opener<'a>,
    first_line: &str,
    following: impl Iterator<Item = &'a str>,
) -> Extent<'a> {
    let (mut extent, mut end) = (Extent::default(), opener.end);

    if let BlockEnd::Dedent(file) | BlockEnd::File(file) = end {
        extent.file = Some(file).filter(|file| !file.is_empty());
    }
    let inline = Some(opener.inline).filter(|inline| !inline.trim().is_empty());
    for (line, is_own_line) in
        inline.map(|inline| (inline, false)).into_iter().chain(following.map(|line| (line, true)))
    {
        let trimmed = line.trim();
        let is_closer = match end {
            BlockEnd::File(_) => break,
            BlockEnd::Dedent(_)
                if !trimmed.is_empty() && get_indentation(line) <= get_indentation(first_line) =>
            {
                break;
            }
            BlockEnd::Dedent(_) => false,
            BlockEnd::Fence(fence) => {
                trimmed.starts_with(fence) && trimmed.trim_start_matches(&fence[..1]).is_empty()
            }
            BlockEnd::Template => parse_prefix(template_closer, trimmed).is_some(),
            BlockEnd::Tag(name) => {
                let closer = line.match_indices("</").find(|(index, _)| {
                    parse_prefix(word, &line[index + 2..])
                        .is_some_and(|found| contains_word(&[name, "code"], found))
                });
                extent.body.extend(closer.map(|(index, _)| &line[..index]));
                closer.is_some()
            }
            BlockEnd::Delimiter
                if extent.body.is_empty() && parse_all(delimiter, line).is_some() =>
            {
                (end, extent.line_count) = (BlockEnd::Fence(trimmed), extent.line_count + 1);
                continue;
            }
            // A title or more attributes.
            BlockEnd::Delimiter if extent.body.is_empty() && trimmed.starts_with(['.', '[']) => {
                extent.line_count += 1;
                continue;
            }
            BlockEnd::Delimiter => trimmed.is_empty(),
        };
        extent.line_count += usize::from(is_own_line);
        if is_closer {
            extent.is_closed = true;
            return extent;
        }
        extent.body.push(line);
    }
    // These end with their container.
    extent.is_closed = matches!(end, BlockEnd::File(_) | BlockEnd::Dedent(_) | BlockEnd::Delimiter);
    extent
}

/// Drops the options of a directive of reStructuredText or MyST, such as `:caption: Orders`.
pub fn strip_options(body: &mut Vec<&str>, first_line: &str) {
    if first_line.contains('{') || first_line.contains("::") {
        let is_option = |line: &&&str| {
            parse_prefix(
                (space0, ':', take_while(1.., |c: char| c.is_alphanumeric() || c == '-'), ':'),
                line,
            )
            .is_some()
        };
        let option_count = match body.first().map(|line| line.trim()) {
            Some("---") => {
                body[1..].iter().position(|line| line.trim() == "---").map_or(0, |index| index + 2)
            }
            // The value of an option may continue on lines that are indented further.
            _ if body.first().is_some_and(|line| is_option(&line)) => {
                let is_continuation = |line: &str| {
                    get_indentation(line) > get_indentation(body[0]) && !line.trim().is_empty()
                };
                body.iter().take_while(|line| is_option(line) || is_continuation(line)).count()
            }
            _ => 0,
        };
        body.drain(..option_count);
    }
}

fn get_indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The opener in the first of `lines`. Kroki's directive has its notation in an option on a later line.
pub fn find_opener<'a>(lines: &[&'a str]) -> Option<Opener<'a>> {
    let line = strip_containers(lines[0]);
    parse_prefix(opener, line).or_else(|| {
        let file = line.strip_prefix(".. kroki::")?.trim();
        let mut options =
            lines[1..].iter().map(|line| line.trim()).take_while(|line| line.starts_with(':'));
        let notation =
            parse_notation(options.find_map(|option| option.strip_prefix(":type:"))?.trim())?;
        Some(Opener { notation: Some(notation), end: BlockEnd::Dedent(file), inline: "" })
    })
}

/// Without the markers of block quotes and list items.
pub fn strip_containers(mut line: &str) -> &str {
    let list_marker = alt((
        one_of(['-', '*', '+']).void(),
        (take_while(1..=9, '0'..='9'), one_of(['.', ')'])).void(),
    ));
    let container = spaced(alt(('>'.void(), (list_marker, space1).void())));
    _ = repeat::<_, _, (), _, _>(0.., container).parse_next(&mut line);
    line.trim_start()
}

fn parse_notation(name: &str) -> Option<Notation> {
    match &*name.to_lowercase() {
        "plantuml" | "puml" | "uml" => Some(Notation::PlantUml),
        "mermaid" | "mermaidjs" | "mmd" => Some(Notation::Mermaid),
        "use" => Some(Notation::Use),
        _ => None,
    }
}

/// The notation that an info string or a list of attributes starts with.
fn find_notation(attributes: &str) -> Option<Notation> {
    const WRAPPERS: &[&str] =
        &["kroki", "source", "code", "block", "language", "lang", "type", "class", "diagram"];
    let mut words =
        attributes.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    parse_notation(words.find(|word| !contains_word(WRAPPERS, word))?)
}

fn notation(input: &mut &str) -> Parse<Notation> {
    word.verify_map(parse_notation).verify(|notation| *notation != Notation::Use).parse_next(input)
}

fn opener<'a>(input: &mut &'a str) -> Parse<Opener<'a>> {
    let open = |end| move |notation| Opener { notation: Some(notation), end, inline: "" };
    let template = preceded((alt(("{{<", "{{%", "{%-", "{%")), space0), notation);
    let other = alt((
        template,
        delimited("::", notation, "::"),
        preceded((Caseless("#+begin_src"), space1), notation),
    ));
    let attributes = delimited('[', take_till(1.., ']'), (']', space0, winnow::combinator::eof))
        .verify_map(find_notation);
    let block_macro = alt((
        file_macro("plantuml").map(|file| (Notation::PlantUml, file)),
        file_macro("mermaid").map(|file| (Notation::Mermaid, file)),
    ));
    alt((
        other.map(open(BlockEnd::Template)),
        fence,
        html_element,
        directive,
        attributes.map(open(BlockEnd::Delimiter)),
        block_macro.map(|(notation, file)| open(BlockEnd::File(file))(notation)),
    ))
    .parse_next(input)
}

pub fn fence<'a>(input: &mut &'a str) -> Parse<Opener<'a>> {
    let bars = alt((take_while(3.., '`'), take_while(3.., '~'), take_while(3.., ':')));
    let to_opener = |(bars, info): (&'a str, &'a str)| {
        let notation = find_notation(info);
        // Colons and MyST's directives enclose more Markdown, and backticks on both sides are inline code.
        let is_container = bars.starts_with(':') || info.trim_start().starts_with('{');
        let is_block = !info.contains('`') && (notation.is_some() || !is_container);
        is_block.then_some(Opener { notation, end: BlockEnd::Fence(bars), inline: "" })
    };
    (bars, rest).verify_map(to_opener).parse_next(input)
}

/// `<pre class="mermaid">`, `<pre><code class="language-plantuml">` or `<uml>`.
fn html_element<'a>(input: &mut &'a str) -> Parse<Opener<'a>> {
    let tag = || spaced(delimited('<', (word, take_till(0.., '>')), '>'));
    let get_notation = |(name, attributes): (&str, &str)| {
        let classes = ["class=", "lang="]
            .iter()
            .filter_map(|key| attributes.split_once(key))
            .flat_map(|(_, value)| {
                value
                    .trim_start_matches(['"', '\''])
                    .split(['"', '\''])
                    .take(1)
                    .flat_map(str::split_whitespace)
            });
        let named =
            classes.chain([name]).find_map(|class| parse_notation(class.trim_prefix("language-")));
        named.filter(|notation| {
            *notation != Notation::Use && !attributes.ends_with('/') && name != "img"
        })
    };
    let marked = || tag().verify_map(move |tag| Some((tag.0, get_notation(tag)?)));
    let code = tag().verify(|tag| tag.0 == "code");
    let (name, notation) =
        repeat_till(0.., tag(), marked()).map(|((), found)| found).parse_next(input)?;
    let inline = preceded(opt(code), rest).parse_next(input)?;
    Ok(Opener { notation: Some(notation), end: BlockEnd::Tag(name), inline })
}

/// `.. uml::`, `.. mermaid:: file.mmd` or `.. code-block:: plantuml`.
fn directive<'a>(input: &mut &'a str) -> Parse<Opener<'a>> {
    let to_opener = |(name, argument): (&str, &'a str)| {
        let argument = argument.trim();
        let (notation, file) = match parse_notation(name) {
            Some(notation) => (notation, argument),
            None if ["code", "code-block", "sourcecode", "kroki"].contains(&name) => {
                (parse_notation(argument)?, "")
            }
            None => return None,
        };
        // A caption has no extension.
        let file = if file.contains('.') && !file.ends_with('.') { file } else { "" };
        Some(Opener { notation: Some(notation), end: BlockEnd::Dedent(file), inline: "" })
    };
    (delimited(("..", space1), take_until(1.., "::"), "::"), rest)
        .verify_map(to_opener)
        .parse_next(input)
}

/// AsciiDoc's `name::file[attributes]`.
pub fn file_macro<'a>(name: &'static str) -> impl Grammar<'a, &'a str> {
    delimited((name, "::"), take_till(1.., '['), ('[', take_till(0.., ']'), ']'))
}

fn delimiter<'a>(input: &mut &'a str) -> Parse<&'a str> {
    alt((take_while(2.., '-'), take_while(4.., '.'), take_while(4.., '+'), take_while(3.., '`')))
        .parse_next(input)
}

fn template_closer(input: &mut &str) -> Parse<()> {
    let shortcode = (alt(("{{<", "{{%")), space0, '/').void();
    let liquid = (alt(("{%-", "{%")), space0, "end").void();
    alt((shortcode, liquid, "::end-".void(), Caseless("#+end_src").void())).parse_next(input)
}
