//! The `$` escapes of inline assembly, and messages that point into its text.

use super::Shape;

/// Writes out the immediates, and leaves `$N` for the operands in registers.
pub(super) fn fill(code: &str, shapes: &[Shape]) -> Result<String, String> {
    let (mut text, mut rest) = (String::with_capacity(code.len()), code);
    while let Some((before, after)) = rest.split_once('$') {
        text += before;
        let (escape, after) = match after.strip_prefix('{') {
            Some(inside) => inside.split_once('}').ok_or("`${` in inline assembly has no `}`")?,
            None if after.starts_with('$') => after.split_at(1),
            None => after.split_at(after.bytes().take_while(u8::is_ascii_digit).count()),
        };
        let (number, modifier) = escape.split_once(':').unwrap_or((escape, ""));
        let shape = number.parse().ok().and_then(|number: usize| shapes.get(number));
        text += &match (shape, modifier) {
            (Some(Shape::Immediate(value)), "" | "c" | "r") => value.to_string(),
            (Some(Shape::Immediate(value)), "n") => value.wrapping_neg().to_string(),
            (Some(Shape::Dwords(_)), "" | "r") => format!("${number}"),
            // A label is only seen in its own statement, so it needs no number to tell it from its copies.
            _ if escape == ":uid" => "0".into(),
            _ if escape == ":private" => ".L".into(),
            _ if escape == ":comment" => ";".into(),
            _ if escape == "$" => "$".into(),
            _ => return Err(format!("`${escape:.20}` in inline assembly stands for no operand")),
        };
        rest = after;
    }
    Ok(text + rest)
}

pub(super) fn blame(text: &str, line: usize, message: &str) -> String {
    let quoted = text.lines().nth(line - 1).unwrap_or_default().trim();
    format!("{message} (line {line} of the inline assembly: `{quoted:.100}`)")
}
