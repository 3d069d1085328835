//! The markup that PlantUML and Mermaid allow in names and labels.

use winnow::Parser;
use winnow::ascii::{digit1, hex_digit1};
use winnow::combinator::{alt, delimited, opt, repeat};
use winnow::token::{any, one_of, take_while};

use super::grammar::{Parse, find_enclosed, keyword, parse_all, parse_prefix, symbol};

/// Looking only this far for the end of a tag keeps a line of brackets linear.
const MAX_TAG_LENGTH: usize = 100;

const TAGS: &[&str] = &[
    "b", "i", "u", "s", "w", "br", "em", "strong", "del", "sub", "sup", "color", "size", "font",
    "back", "plain", "img", "span",
];

/// The names in `<<…>>` and `«…»`, without PlantUML's spots.
pub fn find_stereotypes(text: &str) -> impl Iterator<Item = &str> {
    // Mermaid shows angle brackets only if they are escaped.
    let all = find_enclosed(text, "<<", ">>")
        .chain(find_enclosed(text, "«", "»"))
        .chain(find_enclosed(text, "&lt;&lt;", "&gt;&gt;"));
    all.flat_map(|names| names.rsplit(')').next().unwrap_or(names).split(',')).map(str::trim)
}

/// A name as it is shown, without markup and stereotypes.
pub fn render_plain(text: &str) -> String {
    if !text.contains(['<', '«', '\\', '*', '&']) {
        return text.trim().into();
    }
    let inside = |closer| take_while(0..=MAX_TAG_LENGTH, move |character| character != closer);
    let stereotype = alt((("<<", inside('>'), ">>").void(), ("«", inside('»'), "»").void()));
    let line_break = symbol(&["\\n", "\\l", "\\r", "**"]).value(" ");
    let segment = alt((line_break, stereotype.value(""), tag.value(""), any.take()));
    let plain: String = parse_prefix(repeat(0.., segment), text).unwrap_or_default();
    decode_characters(plain.trim())
}

/// With each `<U+0041>` and `&#65;` spelled out.
pub fn decode_characters(text: &str) -> String {
    let hexadecimal =
        delimited("<U+", hex_digit1, '>').verify_map(|digits| u32::from_str_radix(digits, 16).ok());
    let decimal = delimited("&#", digit1.parse_to(), ';');
    let character = alt((alt((hexadecimal, decimal)).verify_map(char::from_u32), any));
    parse_prefix(repeat(0.., character), text).unwrap_or_default()
}

/// Without the tags and the emphasis around it.
pub fn trim_markup(mut text: &str) -> &str {
    loop {
        text = text.trim();
        let tail_start = text.ceil_char_boundary(text.len().saturating_sub(MAX_TAG_LENGTH));
        let last_tag = text[tail_start..].rfind('<').map(|index| &text[tail_start + index..]);
        let emphasized = ["**", "//", "__", "\"\""]
            .into_iter()
            .find_map(|mark| text.strip_circumfix(mark, mark));
        text = if let Some(first) = parse_prefix(tag, text) {
            &text[first.len()..]
        } else if let Some(last) = last_tag.and_then(|last| parse_all(tag, last)) {
            &text[..text.len() - last.len()]
        } else if let Some(inside) = emphasized.filter(|inside| !inside.is_empty()) {
            inside
        } else {
            return text;
        };
    }
}

fn tag<'a>(input: &mut &'a str) -> Parse<&'a str> {
    // `<U+0041>` is a character, and `<S>` a type parameter.
    let style =
        (opt('/'), keyword(TAGS).verify(|name: &str| !matches!(name, "U" | "S" | "W"))).void();
    let name = alt((style, one_of(['&', '$']).void()));
    ('<', name, take_while(0..=MAX_TAG_LENGTH, |character| character != '>'), '>')
        .take()
        .parse_next(input)
}
