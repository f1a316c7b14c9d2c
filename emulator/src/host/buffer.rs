//! The buffer that `__printf_alloc` hands out: the bytes in use, the bytes in all, and then one record for each call.
//!
//! A format in the metadata is `ID:COUNT:SIZE:...:TEXT` for OpenCL, whose records start with the id. For HIP with
//! `-mprintf-kind=buffered` it is `0:0:HASH,TEXT`, and records start with their length.

use super::format::{SizedArguments, Words, print_sized, print_words};
use crate::Printed;
use crate::address::PRINTF_BUFFER;
use crate::memory::{Bytes, Region};

/// What OpenCL promises. Later calls print nothing, as on a device.
const SIZE: u32 = 1 << 20;

pub(super) fn region() -> Region {
    let mut bytes = Bytes::defined(vec![0; SIZE as usize + 8]);
    bytes.define(4, &SIZE.to_le_bytes());
    Region::writable("the buffer of `printf`", PRINTF_BUFFER, bytes)
}

pub(super) fn print(buffer: &[u8], formats: &[String], printed: &mut Printed) {
    let used = buffer.first_chunk().map_or(0, |&used| u32::from_le_bytes(used).min(SIZE));
    let mut records = &buffer[8..8 + used as usize];
    let print_record = if formats.iter().any(|format| format.starts_with("0:0:")) { print_hip } else { print_opencl };
    while let Some((&first, rest)) = records.split_first_chunk() {
        records = print_record(u32::from_le_bytes(first), rest, formats, printed).unwrap_or_default();
    }
}

/// Gives the bytes after the record.
fn print_hip<'a>(control: u32, rest: &'a [u8], formats: &[String], printed: &mut Printed) -> Option<&'a [u8]> {
    let (record, rest) = rest.split_at_checked((control as usize >> 2).checked_sub(4)?)?;
    let mut words = Words(record);
    let format = if control & 2 == 0 {
        words.string()?
    } else {
        let hash = words.word()?;
        let mut listed = formats.iter().filter_map(|format| format.strip_prefix("0:0:")?.split_once(','));
        listed.find(|(own, _)| u64::from_str_radix(own, 16) == Ok(hash))?.1.as_bytes()
    };
    print_words(format, words, printed.stream(control & 1 != 0));
    Some(rest)
}

fn print_opencl<'a>(id: u32, mut rest: &'a [u8], formats: &[String], printed: &mut Printed) -> Option<&'a [u8]> {
    let (count, mut format) = formats.iter().find_map(|it| it.strip_prefix(&format!("{id}:")))?.split_once(':')?;
    let mut arguments = Vec::new();
    for _ in 0..count.parse::<u32>().ok()? {
        let (size, bytes);
        (size, format) = format.split_once(':')?;
        (bytes, rest) = rest.split_at_checked(size.parse().ok()?)?;
        arguments.push(bytes);
    }
    let escapes = [("a", "\x07"), ("b", "\x08"), ("f", "\x0c"), ("n", "\n"), ("r", "\r"), ("v", "\x0b"), ("72", ":")];
    let format =
        escapes.iter().fold(format.to_owned(), |text, (name, meant)| text.replace(&format!("\\{name}"), meant));
    print_sized(format.as_bytes(), SizedArguments(arguments.iter()), &mut printed.output);
    Some(rest)
}
