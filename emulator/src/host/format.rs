//! Takes the arguments of a `printf` from the bytes that a kernel sent, as its format asks for them.

use fish_printf::Arg;

/// A width or a precision from an argument counts as no more than this.
const WIDEST: i32 = 1 << 16;

/// Arguments in words of eight bytes, as HIP sends them. A string fills as many as it needs.
pub(super) struct Words<'a>(pub &'a [u8]);

/// Arguments that each have their own size, as in OpenCL.
pub(super) struct SizedArguments<'a>(pub std::slice::Iter<'a, &'a [u8]>);

impl<'a> Words<'a> {
    pub fn word(&mut self) -> Option<u64> {
        self.0.split_off(..8).map(little_endian)
    }

    pub fn string(&mut self) -> Option<&'a [u8]> {
        let text = until_zero(self.0);
        self.0.split_off(..(text.len() + 1).next_multiple_of(8).min(self.0.len())).map(|_| text)
    }
}

pub(super) fn print_words(format: &[u8], mut words: Words<'_>, out: &mut Vec<u8>) {
    print(format, out, |is_string| if is_string { words.string() } else { words.0.split_off(..8) });
}

pub(super) fn print_sized(format: &[u8], mut arguments: SizedArguments<'_>, out: &mut Vec<u8>) {
    print(format, out, |_| arguments.0.next().copied());
}

/// A conversion that has no argument, or that C does not define, ends the output of its call.
fn print<'a>(mut format: &[u8], out: &mut Vec<u8>, mut next: impl FnMut(bool) -> Option<&'a [u8]>) -> Option<()> {
    loop {
        out.extend(format.split_off(..format.iter().position(|&byte| byte == b'%').unwrap_or(format.len()))?);
        let length = format.iter().skip(1).position(|byte| b"%cdiouxXeEfFgGaAsp".contains(byte))? + 2;
        let conversion = Conversion::read(std::str::from_utf8(format.split_off(..length)?).ok()?)?;
        if conversion.letter == '%' {
            out.push(b'%');
            continue;
        }
        let stars = conversion.layout.matches('*').map(|_| Some(little_endian(next(false)?) as i32));
        let stars: Vec<_> = stars.collect::<Option<_>>()?;
        let bytes = next(conversion.letter == 's')?;
        // A vector of three has the size of one of four.
        let size = bytes.len() / conversion.elements.next_power_of_two();
        for index in 0..conversion.elements {
            out.extend((index > 0).then_some(b','));
            conversion.print(&stars, &bytes[index * size..][..size], out)?;
        }
    }
}

struct Conversion<'a> {
    /// The `%`, with flags, width and precision.
    layout: &'a str,
    /// More than one for OpenCL's `%v4f`.
    elements: usize,
    integer_bits: u32,
    letter: char,
}

impl<'a> Conversion<'a> {
    fn read(text: &'a str) -> Option<Self> {
        let (text, letter) = (&text[..text.len() - 1], text.chars().next_back()?);
        let rest = text.trim_end_matches(['h', 'l', 'j', 'z', 't', 'L']);
        let integer_bits = match &text[rest.len()..] {
            "hh" => 8,
            "h" => 16,
            "" | "hl" => 32,
            _ => 64,
        };
        let (layout, elements) = rest.split_once('v').unwrap_or((rest, "1"));
        let is_modest = layout.split(|it: char| !it.is_ascii_digit()).all(|digits| digits.len() <= 5);
        let elements = elements.parse().ok().filter(|count| (1..=16).contains(count) && is_modest)?;
        Some(Self { layout, elements, integer_bits, letter })
    }

    fn print(&self, stars: &[i32], bytes: &[u8], out: &mut Vec<u8>) -> Option<()> {
        let (bits, unused) = (little_endian(bytes), 64 - self.integer_bits);
        let value = match (self.letter, bytes.len()) {
            ('s', _) => Arg::String(String::from_utf8_lossy(until_zero(bytes)).into()),
            ('c', _) => Arg::UInt(bits & 0xff),
            ('p', _) => Arg::UInt(bits),
            ('d' | 'i', _) => Arg::SInt((bits << unused) as i64 >> unused, 64),
            ('o' | 'u' | 'x' | 'X', _) => Arg::UInt(bits << unused >> unused),
            (_, 2) => Arg::Float(half::f16::from_bits(bits as u16).into()),
            (_, 4) => Arg::Float(f32::from_bits(bits as u32).into()),
            _ => Arg::Float(f64::from_bits(bits)),
        };
        let stars = stars.iter().map(|&star| Arg::SInt(star.clamp(-WIDEST, WIDEST).into(), 64));
        let (mut text, format) = (String::new(), format!("{}{}", self.layout, self.letter));
        fish_printf::printf_c_locale(&mut text, format.as_str(), &mut stars.chain([value]).collect::<Vec<_>>()).ok()?;
        out.extend(text.bytes());
        Some(())
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().take(8).rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

fn until_zero(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}
