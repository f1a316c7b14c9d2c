//! The kernels of an object, with their descriptors and their decoded code.

use gpuc_isa_amdgpu::{Instruction, KernelDescriptor, Target, Violation, decode, encode, encode_dual, validate};
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

pub struct Kernel<'a> {
    pub name: String,
    pub descriptor: KernelDescriptor,
    pub target: Target,
    code: &'a [u8],
}

/// The kernels of a relocatable object.
pub fn kernels(bytes: &[u8], target: Target) -> Vec<Kernel<'_>> {
    let file = object::File::parse(bytes).unwrap();
    let data = |symbol: &object::Symbol| {
        let section = file.section_by_index(symbol.section_index()?).ok()?;
        section.data_range(symbol.address(), symbol.size()).ok()?
    };
    let kernel = |symbol: object::Symbol| {
        let name = symbol.name().ok()?.to_owned();
        let descriptor =
            KernelDescriptor::from_bytes(data(&file.symbol_by_name(&format!("{name}.kd"))?)?.try_into().ok()?);
        Some(Kernel { name, descriptor, target: descriptor.target(target), code: data(&symbol)? })
    };
    file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text).filter_map(kernel).collect()
}

impl Kernel<'_> {
    /// Decodes the code, and checks that each instruction is valid and encodes to the same bytes.
    pub fn instructions(&self) -> Result<Vec<Instruction>, String> {
        let (mut instructions, mut rest, target) = (Vec::new(), self.code, &self.target);
        while !rest.is_empty() {
            let decoded = decode(rest, target).map_err(|error| error.to_string())?;
            let (first, text) = (&decoded.instruction, decoded.instruction.display(target));
            let words =
                decoded.second.map_or_else(|| encode(first, target), |second| encode_dual(first, &second, target));
            let bytes = rest.split_off(..decoded.size).unwrap();
            ensure!(
                words.iter().flat_map(|word| word.to_le_bytes()).eq(bytes.iter().copied()),
                "`{text}` encodes differently"
            );
            // llc lets a result overlap the undefined half of a source.
            let verdict = validate(first, target);
            ensure!(matches!(verdict, Ok(()) | Err(Violation::Overlap)), "`{text}`: {verdict:?}");
            instructions.push(*first);
        }
        Ok(instructions)
    }
}
