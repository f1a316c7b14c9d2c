//! What the two printers share: unique names, and the spelling of lists and integers.

use super::quoted;
use crate::ir::{Block, Function, Name, Opcode, Type, Value};
use cranelift_entity::EntityRef;
use num_bigint::BigInt;
use rustc_hash::FxHashSet;
use std::fmt::{self, Display};

/// What becomes of a name that is a number. LLVM wants them in order, which a pass need not keep.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Numbers {
    Kept,
    Replaced,
}

/// A different name for each value and block of a function, without its sigil.
pub(crate) struct Spelling {
    values: Vec<Option<String>>,
    blocks: Vec<String>,
}

impl Spelling {
    pub(crate) fn new(function: &Function, numbers: Numbers) -> Self {
        let mut taken = FxHashSet::default();
        let mut claim = |name: Option<Name<'_>>, prefix: char, index: usize| {
            let mut text = match name {
                Some(Name::Text(text)) if !text.is_empty() => text.replace('\0', ""),
                Some(Name::Number(number)) if numbers == Numbers::Kept && taken.insert(number.to_string()) => {
                    return number.to_string();
                }
                _ => format!("{prefix}{index}"),
            };
            while !taken.insert(text.clone()) {
                text = format!("{text}.{index}");
            }
            quoted(&text).into_owned()
        };
        let mut values = vec![None; function.value_count()];
        let mut blocks = Vec::with_capacity(function.block_count());
        for block in function.blocks() {
            blocks.push(claim(function.block_name(block), 'b', block.index()));
            for &value in function.parameters(block).iter().chain(function.instructions(block)) {
                if function[value].ty != Type::VOID {
                    values[value.index()] = Some(claim(function.value_name(value), 'v', value.index()));
                }
            }
        }
        Self { values, blocks }
    }

    /// A value that no block lists has a name too, so that broken IR can be printed.
    pub(crate) fn value(&self, value: Value) -> impl Display {
        fmt::from_fn(move |f| match self.values.get(value.index()) {
            Some(Some(name)) => write!(f, "%{name}"),
            _ => write!(f, "%unlisted{}", value.index()),
        })
    }

    pub(crate) fn block(&self, block: Block) -> &str {
        self.blocks.get(block.index()).map_or("missing", String::as_str)
    }
}

/// Items with commas between them.
pub(crate) fn separated<T: Display>(items: impl IntoIterator<Item = T> + Clone) -> impl Display {
    fmt::from_fn(move |f| {
        for (index, item) in items.clone().into_iter().enumerate() {
            write!(f, "{}{item}", if index == 0 { "" } else { ", " })?;
        }
        Ok(())
    })
}

/// An integer constant, or an element of one that is the same in all, in signed decimal.
pub(crate) fn integer(function: &Function, value: Value) -> impl Display {
    let (node, bits) = (&function[value], function[value].ty.element_bits());
    fmt::from_fn(move |f| match bits {
        1 => write!(f, "{}", node.immediate != 0),
        2..=64 => write!(f, "{}", (node.immediate << (64 - bits)) as i64 >> (64 - bits)),
        _ if node.opcode == Opcode::Constant => write!(f, "{}", node.immediate),
        _ => {
            let limbs = function.operands(value).iter().rev();
            let number = limbs.fold(BigInt::ZERO, |high, &limb| (high << 64) + function[limb].immediate);
            let modulus = BigInt::from(1) << bits;
            let number = number % &modulus;
            write!(f, "{}", if number.bit((bits - 1).into()) { number - modulus } else { number })
        }
    })
}
