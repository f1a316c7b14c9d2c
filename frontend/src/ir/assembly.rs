//! Inline assembly, with LLVM's constraints. Only a target reads the code.

use super::{Aggregates, Module, Type};

/// In the immediate of an `Assembly`, above its index: every output is in scalar registers.
pub(crate) const UNIFORM_OUTPUTS: u64 = 1 << 32;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Assembly {
    /// `$0` is the first operand.
    pub code: String,
    /// Outputs, inputs and clobbers, such as `=v,s,0,~{memory}`.
    pub constraints: String,
    /// It stays even if its outputs are unused, and keeps its order with others of its kind.
    pub is_volatile: bool,
}

/// What a constraint says of an output or an input.
#[derive(Clone, Copy, Debug)]
pub struct AssemblyOperand<'a> {
    /// It is a part of the result. An output in memory is not: its address is an argument.
    pub is_result: bool,
    /// It may be written before all inputs are read.
    pub is_early: bool,
    pub place: AssemblyPlace<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AssemblyPlace<'a> {
    Scalar,
    Vector,
    Accumulation,
    /// Such as `v7` or `s[0:1]`.
    Named(&'a str),
    /// An input in the registers of the output with this number.
    Tied(usize),
    Immediate,
    Memory,
    /// With the whole constraint.
    Unknown(&'a str),
}

impl Module {
    /// Gives the immediate of an `Assembly`.
    pub fn add_assembly(&mut self, assembly: Assembly) -> u64 {
        let is_uniform = assembly.operands().all(|operand| !operand.is_result || operand.place.is_scalar());
        let index = *self.assembly_indices.entry(assembly).or_insert_with_key(|assembly| {
            self.assemblies.push(assembly.clone());
            self.assemblies.len() as u32 - 1
        });
        u64::from(index) | if is_uniform { UNIFORM_OUTPUTS } else { 0 }
    }

    pub fn assembly(&self, immediate: u64) -> Option<&Assembly> {
        self.assemblies.get(immediate as u32 as usize)
    }
}

impl Assembly {
    /// In the order of their numbers.
    #[doc(hidden)]
    pub fn operands(&self) -> impl Iterator<Item = AssemblyOperand<'_>> + Clone {
        self.constraints.split(',').filter(|text| !text.is_empty() && !text.starts_with('~')).map(operand)
    }

    #[doc(hidden)]
    pub fn clobbers_memory(&self) -> bool {
        self.constraints.split(',').any(|text| text == "~{memory}")
            || self.operands().any(|operand| operand.place == AssemblyPlace::Memory)
    }

    /// The type of each output in `result`, which is an aggregate of them if there are several.
    #[doc(hidden)]
    pub fn output_types(result: Type, aggregates: &Aggregates) -> impl Iterator<Item = Type> {
        (0..).map_while(move |index| match result {
            _ if result.is_aggregate() => Some(aggregates.field(result, index)?.0),
            _ => (index == 0 && result != Type::VOID).then_some(result),
        })
    }
}

impl AssemblyPlace<'_> {
    pub fn is_scalar(self) -> bool {
        match self {
            Self::Named(name) => name.starts_with("vcc") || !name.starts_with(['v', 'a']),
            place => place == Self::Scalar,
        }
    }
}

fn operand(text: &str) -> AssemblyOperand<'_> {
    let codes = text.trim_start_matches(['=', '*', '&', '%']);
    let has = |sign| text[..text.len() - codes.len()].contains(sign);
    let (is_output, is_indirect) = (has('='), has('*'));
    let place = match place(codes) {
        Some(AssemblyPlace::Memory) if is_indirect || !is_output => Some(AssemblyPlace::Memory),
        Some(AssemblyPlace::Memory | AssemblyPlace::Immediate | AssemblyPlace::Tied(_)) if is_output => None,
        place => place.filter(|_| !is_indirect),
    };
    let place = place.unwrap_or(AssemblyPlace::Unknown(text));
    AssemblyOperand { is_result: is_output && !is_indirect, is_early: has('&'), place }
}

/// Of several choices, a register is taken first.
fn place(codes: &str) -> Option<AssemblyPlace<'_>> {
    let codes = codes.split('|').next()?;
    if let Some(name) = codes.strip_prefix('{') {
        return name.strip_suffix('}').map(AssemblyPlace::Named);
    }
    let register = |letter| match letter {
        's' | 'r' => Some(AssemblyPlace::Scalar),
        'v' | 'X' => Some(AssemblyPlace::Vector),
        'a' => Some(AssemblyPlace::Accumulation),
        _ => None,
    };
    match codes {
        _ if let Ok(output) = codes.parse() => Some(AssemblyPlace::Tied(output)),
        "^VA" => Some(AssemblyPlace::Vector),
        _ if let Some(place) = codes.chars().find_map(register) => Some(place),
        _ if codes.contains(['m', 'o']) => Some(AssemblyPlace::Memory),
        _ => codes.contains(['i', 'n', 'I', 'J', 'A', 'B', 'C', 'F']).then_some(AssemblyPlace::Immediate),
    }
}
