//! The values of `gpuc run`'s flags.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use gpuc_emulator::Argument;
use num_bigint::{BigInt, Sign};

use crate::cli::{Failure, files};

const MAX_INTEGER_WIDTH: u64 = 1 << 16;

/// One `--arg`.
#[derive(Clone)]
pub(super) enum Spec {
    Scalar(Vec<u8>),
    Bytes(PathBuf),
    Buffer(PathBuf),
    Local(u32),
}

impl FromStr for Spec {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (kind, value) = text.split_once('=').ok_or("expected KIND=VALUE, such as i32=5 or buffer=FILE")?;
        let not_a_number = |_| format!("`{value}` is not a number");
        let double = || value.parse::<f64>().map_err(not_a_number);
        Ok(match kind {
            "bytes" => Self::Bytes(value.into()),
            "buffer" => Self::Buffer(value.into()),
            "local" => Self::Local(parse_unsigned(value)?),
            "f16" => Self::Scalar(half::f16::from_f64(double()?).to_le_bytes().into()),
            "bf16" => Self::Scalar(half::bf16::from_f64(double()?).to_le_bytes().into()),
            "f32" => Self::Scalar(value.parse::<f32>().map_err(not_a_number)?.to_le_bytes().into()),
            "f64" => Self::Scalar(double()?.to_le_bytes().into()),
            _ => match kind.strip_prefix(['i', 'u']).and_then(|width| width.parse().ok()) {
                Some(width @ 1..=MAX_INTEGER_WIDTH) => Self::Scalar(integer_bytes(value, width, kind)?),
                _ => return Err(format!("`{kind}` is not iN, uN, f16, bf16, f32, f64, bytes, buffer or local")),
            },
        })
    }
}

impl Spec {
    pub fn path(&self) -> Option<&Path> {
        if let Self::Bytes(path) | Self::Buffer(path) = self { Some(path) } else { None }
    }

    pub fn load(&self) -> Result<Argument, Failure> {
        Ok(match self {
            Self::Scalar(bytes) => Argument::Bytes(bytes.clone()),
            Self::Bytes(path) => Argument::Bytes(files::read_data(path)?),
            Self::Buffer(path) => Argument::Buffer(files::read_data(path)?),
            Self::Local(size) => Argument::Local(*size),
        })
    }
}

/// One `--map`.
#[derive(Clone)]
pub(super) struct Mapping {
    pub address: u64,
    pub path: PathBuf,
}

impl FromStr for Mapping {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (address, path) = text.split_once('=').ok_or("expected ADDRESS=FILE, such as 0x100000=pixels.bin")?;
        Ok(Self { address: parse_unsigned(address)?, path: path.into() })
    }
}

impl Mapping {
    pub fn load(&self) -> Result<(u64, Vec<u8>), Failure> {
        Ok((self.address, files::read_data(&self.path)?))
    }
}

/// A dimension that is left out is 1.
pub(super) fn parse_dimensions(text: &str) -> Result<[u32; 3], String> {
    let mut sizes = [1; 3];
    for (axis, size) in text.split(',').enumerate() {
        *sizes.get_mut(axis).ok_or("there are at most three dimensions")? = parse_unsigned(size.trim())?;
    }
    if sizes.contains(&0) { Err("each size must be at least 1".into()) } else { Ok(sizes) }
}

/// Decimal, or hexadecimal after `0x`.
fn parse_integer(text: &str) -> Result<BigInt, String> {
    let (digits, radix) = match text.trim_start_matches('-').starts_with("0x") {
        true => (text.replacen("0x", "", 1), 16),
        false => (text.into(), 10),
    };
    BigInt::parse_bytes(digits.as_bytes(), radix).ok_or_else(|| format!("`{text}` is not an integer"))
}

fn parse_unsigned<T: TryFrom<BigInt>>(text: &str) -> Result<T, String> {
    parse_integer(text)?.try_into().map_err(|_| format!("`{text}` is out of range"))
}

/// As in LLVM IR, `iN` takes both the signed and the unsigned reading of its bits.
fn integer_bytes(text: &str, width: u64, kind: &str) -> Result<Vec<u8>, String> {
    let (value, modulus) = (parse_integer(text)?, BigInt::from(1) << width);
    let least = if kind.starts_with('i') { -&modulus / 2 } else { BigInt::ZERO };
    if value < least || value >= modulus {
        return Err(format!("`{text}` does not fit in {kind}"));
    }
    let (_, mut bytes) = if value.sign() == Sign::Minus { value + modulus } else { value }.to_bytes_le();
    bytes.resize(width.div_ceil(8) as usize, 0);
    Ok(bytes)
}
