//! The formats of buffer resources: what a formatted access finds in memory, and how its numbers are converted
//! (CDNA3 9.1.4 and 9.1.8; RDNA3 9.3, 9.6 and 10.7). What the guides leave open is undefined or unsupported.

use crate::FaultKind;
use crate::alu::Format;
use crate::alu::float::{Float, Rounding};
use crate::error::Checked;
use crate::wave::Tracked;

/// What the bits of a channel mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Number {
    /// A float from 0 to 1, and one from -1 to 1.
    Unorm,
    Snorm,
    /// An integer in memory, and a float in a register.
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    Float,
}

/// In the order of both families' codes.
const NUMBERS: [Number; 7] =
    [Number::Unorm, Number::Snorm, Number::Uscaled, Number::Sscaled, Number::Uint, Number::Sint, Number::Float];

/// The formats whose channels are of one size: how many there are, their bits, CDNA's data format, and the first of
/// RDNA's formats, which has one for each number that the size allows.
const LAYOUTS: [(usize, u32, u32, u32); 10] = [
    (1, 8, 1, 1),
    (1, 16, 2, 7),
    (2, 8, 3, 14),
    (1, 32, 4, 20),
    (2, 16, 5, 23),
    (4, 8, 10, 42),
    (2, 32, 11, 48),
    (4, 16, 12, 51),
    (3, 32, 13, 58),
    (4, 32, 14, 61),
];

/// The values of a `dst_sel` field. The other channels follow the first.
const SELECT_ZERO: usize = 0;
const SELECT_ONE: usize = 1;
const SELECT_FIRST: usize = 4;

const UNDEFINED: Tracked<u32> = Tracked { bits: 0, undefined: u32::MAX };

fn numbers_of(bits: u32) -> &'static [Number] {
    match bits {
        8 => &NUMBERS[..6],
        16 => &NUMBERS,
        _ => &NUMBERS[4..],
    }
}

/// What lies at one address: channels in memory, which become components in registers.
#[derive(Clone, Copy)]
pub(super) struct Element {
    pub channels: usize,
    channel_bits: u32,
    number: Number,
    /// The resource's last dword, which starts with a `dst_sel` for each component.
    flags: u32,
}

impl Element {
    pub fn of_cdna(flags: u32) -> Checked<Option<Self>> {
        let (data, code) = (flags >> 15 & 15, flags >> 12 & 7);
        let number = match code {
            6 => None,
            7 => Some(Number::Float),
            _ => Some(NUMBERS[code as usize]),
        };
        let found = LAYOUTS.iter().find(|layout| layout.2 == data).and_then(|&(channels, channel_bits, ..)| {
            let number = number.filter(|number| numbers_of(channel_bits).contains(number))?;
            Some(Self { channels, channel_bits, number, flags })
        });
        if found.is_none() && data != 0 {
            return unsupported(format_args!("a buffer of data format {data} and number format {code}"));
        }
        Ok(found)
    }

    pub fn of_rdna(flags: u32) -> Checked<Option<Self>> {
        let format = flags >> 12 & 63;
        let found = LAYOUTS.iter().find_map(|&(channels, channel_bits, _, first)| {
            let number = *numbers_of(channel_bits).get(format.checked_sub(first)? as usize)?;
            Some(Self { channels, channel_bits, number, flags })
        });
        if found.is_none() && format != 0 {
            return unsupported(format_args!("a buffer of format {format}"));
        }
        Ok(found)
    }

    pub fn channel_size(self) -> usize {
        self.channel_bits as usize / 8
    }

    pub fn size(self) -> usize {
        self.channels * self.channel_size()
    }

    fn select(self, index: usize) -> usize {
        self.flags as usize >> (3 * index) & 7
    }

    /// The component with this index, in `bits` of a register. `channels` is `None` out of the buffer's range.
    pub fn load(self, channels: Option<&[Tracked<u32>]>, index: usize, bits: u32) -> Checked<Tracked<u32>> {
        let is_integer = matches!(self.number, Number::Uint | Number::Sint);
        match (self.select(index), channels) {
            (SELECT_ZERO, _) | (SELECT_FIRST.., None) => Ok(Tracked::defined(0)),
            (SELECT_ONE, _) if is_integer => Ok(Tracked::defined(1)),
            (SELECT_ONE, _) => Ok(Tracked::defined(float(bits).encode(1.0, Rounding::Nearest) as u32)),
            (select @ SELECT_FIRST.., Some(channels)) => match channels.get(select - SELECT_FIRST) {
                Some(&Tracked { bits: raw, undefined: 0 }) => self.decode(raw.into(), bits).map(defined),
                _ => Ok(UNDEFINED),
            },
            (select, _) => unsupported(format_args!("a buffer whose `dst_sel` is {select}")),
        }
    }

    /// What a store of these components, each of `bits`, leaves in a channel.
    pub fn store(self, components: &[Tracked<u64>], channel: usize, bits: u32) -> Checked<Tracked<u32>> {
        // The guides do not say which way a store reads `dst_sel`. If it only exchanges channels, both ways agree.
        let source = self.select(channel).wrapping_sub(SELECT_FIRST);
        if source >= self.channels || self.select(source) != SELECT_FIRST + channel {
            return unsupported("a formatted store whose `dst_sel` does more than exchange channels");
        }
        match components.get(source) {
            Some(&Tracked { bits: raw, undefined: 0 }) => self.encode(raw, bits).map(defined),
            Some(_) => Ok(UNDEFINED),
            None => unsupported("a formatted store of fewer components than its format has"),
        }
    }

    fn integer(self, bits: u32) -> Format {
        let is_signed = matches!(self.number, Number::Snorm | Number::Sscaled | Number::Sint);
        if is_signed { Format::Signed(bits as u8) } else { Format::Unsigned(bits as u8) }
    }

    fn decode(self, raw: u64, bits: u32) -> Checked<u64> {
        let channel = self.integer(self.channel_bits);
        let whole = channel.extend(raw) as i64 as f64;
        let value = match self.number {
            Number::Uint | Number::Sint | Number::Float => return self.resize(raw, self.channel_bits, bits),
            Number::Unorm | Number::Snorm => (whole / channel.range().1 as f64).max(-1.0),
            Number::Uscaled | Number::Sscaled => whole,
        };
        Ok(float(bits).encode(value, Rounding::Nearest))
    }

    fn encode(self, raw: u64, bits: u32) -> Checked<u64> {
        let least = match self.number {
            Number::Uint | Number::Sint | Number::Float => return self.resize(raw, bits, self.channel_bits),
            Number::Uscaled | Number::Sscaled => return unsupported("a store to a buffer of a scaled format"),
            Number::Unorm => 0.0,
            Number::Snorm => -1.0,
        };
        // A NaN becomes 0.
        let scaled = float(bits).decode(raw).clamp(least, 1.0) * self.integer(self.channel_bits).range().1 as f64;
        Ok(Format::Unsigned(self.channel_bits as u8).extend(scaled.round_ties_even() as i64 as u64))
    }

    /// The same integer or float in another number of bits. A float is truncated (RDNA3 9.3.1).
    fn resize(self, raw: u64, from: u32, to: u32) -> Checked<u64> {
        if from == to {
            return Ok(raw);
        } else if self.number == Number::Float {
            return Ok(float(to).encode(float(from).decode(raw), Rounding::TowardZero));
        }
        let value = self.integer(from).extend(raw);
        if self.integer(to).extend(value) != value {
            return unsupported(format_args!("a formatted access that cuts {} to {to} bits", value as i64));
        }
        Ok(Format::Unsigned(to as u8).extend(value))
    }
}

fn float(bits: u32) -> Float {
    if bits == 16 { Float::Half } else { Float::Single }
}

fn defined(bits: u64) -> Tracked<u32> {
    Tracked::defined(bits as u32)
}

fn unsupported<T>(what: impl std::fmt::Display) -> Checked<T> {
    Err(FaultKind::Unsupported.because(what))
}
