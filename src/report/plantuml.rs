//! Text that PlantUML shows as it is.

use std::fmt::Write;

/// Spells out whatever PlantUML could take for markup, a directive or the end of a name.
pub fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut previous = ' ';
    for letter in text.chars() {
        // Doubled, these marks start a style; at the start, a list or a visibility.
        if letter.is_alphanumeric()
            || (matches!(letter, ' ' | '_' | '-' | '.') && previous.is_alphanumeric())
            || (letter == '_' && escaped.is_empty())
        {
            escaped.push(letter);
        } else {
            _ = write!(escaped, "<U+{:04X}>", u32::from(letter));
        }
        previous = letter;
    }
    // PlantUML takes `<…>` at the end of a name for a type parameter.
    if escaped.ends_with('>') {
        escaped.truncate(escaped.rfind('<').unwrap_or_default());
        _ = write!(escaped, "&#{};", u32::from(previous));
    }
    escaped
}

/// As [`escaped`], but leaves the signs of OCL readable.
pub fn escaped_code(text: &str) -> String {
    let (mut code, mut letters, mut previous) = (String::new(), text.chars().peekable(), ' ');
    while let Some(letter) = letters.next() {
        let starts_tag = letter == '<' && !matches!(letters.peek(), Some(' ' | '=' | '>'));
        let is_doubled = letter == previous && !matches!(letter, ' ' | '(' | ')' | ':');
        if letter.is_alphanumeric()
            || (" ().,:=<>+-_|".contains(letter) && !starts_tag && !is_doubled)
        {
            code.push(letter);
        } else {
            _ = write!(code, "<U+{:04X}>", u32::from(letter));
        }
        previous = letter;
    }
    code
}
