//! The operations that are calls in LLVM.

use super::instruction::{Lines, narrow_type};
use super::passing;
use crate::ir::signature::RESOURCE;
use crate::ir::{Access, Flags, FunctionId, Intrinsic, Opcode, Type};
use crate::llvm::import::intrinsic::{BUFFER_ATOMICS, REDUCTIONS};
use crate::text::{escaped, quoted, separated};

impl Lines<'_> {
    pub(super) fn call(&mut self) -> String {
        let (writer, node) = (self.writer, &self.writer.function[self.instruction]);
        let mut arguments: Vec<_> = (0..self.operands.len()).map(|index| self.typed(index)).collect();
        let reduction =
            || REDUCTIONS.iter().find(|(_, opcode)| opcode.to_immediate() == node.immediate).expect("it is verified").0;
        let name = match node.opcode {
            Opcode::Call => {
                let name = format!("@{}", quoted(&writer.module.functions[node.callee()].name));
                return self.call_function(node.callee(), &name);
            }
            Opcode::CallIndirect => {
                let last = self.operands.len() - 1;
                let address = match self.operand_type(last).address_space() {
                    Some(crate::ir::AddressSpace::Flat) => writer.value(self.operands[last]).to_string(),
                    _ => self.step(format!("addrspacecast {} to ptr", arguments[last])).to_string(),
                };
                return self.call_function(node.callee(), &address);
            }
            Opcode::DynamicAlloca => {
                return format!("alloca i8, {}, align {}, addrspace(5)", arguments[0], node.access().alignment);
            }
            Opcode::Assembly => return self.assembly(node.immediate, arguments),
            Opcode::Opaque => return self.opaque(),
            Opcode::Intrinsic(intrinsic) if intrinsic.is_formatted() => return self.formatted_buffer(),
            Opcode::Intrinsic(intrinsic) if intrinsic.is_buffer_access() => {
                return self.buffer(intrinsic, node.access());
            }
            Opcode::Intrinsic(Intrinsic::SharedAperture) => return self.aperture(3),
            Opcode::Intrinsic(Intrinsic::PrivateAperture) => return self.aperture(5),
            Opcode::FTrunc => "trunc".to_owned(),
            Opcode::IsFpClass if writer.function.constant_bits(self.operands[1]).is_none() => "amdgcn.class".to_owned(),
            Opcode::Reduce => format!("vector.reduce.{}", reduction()),
            opcode @ (Opcode::Abs | Opcode::Ctlz | Opcode::Cttz) => {
                arguments.push(format!("i1 {}", node.flags.contains(Flags::EDGE_IS_POISON)));
                opcode.name().to_owned()
            }
            opcode @ (Opcode::MemCopy | Opcode::MemMove | Opcode::MemSet) => {
                for (index, &address) in
                    self.operands[..if opcode == Opcode::MemSet { 1 } else { 2 }].iter().enumerate()
                {
                    let pointer = writer.ty(self.operand_type(index));
                    arguments[index] = format!("{pointer} align {} {}", node.access().alignment, writer.value(address));
                }
                arguments.push(format!("i1 {}", node.access().volatile));
                opcode.name().to_owned()
            }
            Opcode::Intrinsic(Intrinsic::WaveReduce) => {
                arguments.push("i32 0".to_owned());
                format!("amdgcn.wave.reduce.{}", reduction().trim_start_matches('s'))
            }
            Opcode::Intrinsic(Intrinsic::MakeBufferResource) => {
                if self.operand_type(2) == Type::I32 {
                    arguments[2] = format!("i64 {}", self.step(format!("zext {} to i64", arguments[2])));
                }
                "amdgcn.make.buffer.rsrc".to_owned()
            }
            Opcode::Intrinsic(load) if load.is_buffer_load_to_lds() => {
                let order = [0, 5, 6, 1, 2, 3, 7, 4].into_iter().filter(|&index| index != 1 || !self.is_raw());
                arguments = order.map(|index| self.typed(index)).collect();
                format!("{}{}", self.buffer_family(), load.name().trim_start_matches("buffer"))
            }
            Opcode::Intrinsic(Intrinsic::Matrix) => {
                format!("amdgcn.{}", node.matrix().llvm_name())
            }
            Opcode::Intrinsic(swap @ (Intrinsic::Permlane16Swap | Intrinsic::Permlane32Swap)) => {
                let pair =
                    self.step(format!("call {{ i32, i32 }} @llvm.amdgcn.{}({})", swap.name(), arguments.join(", ")));
                let [first, second] =
                    [0, 1].map(|index| self.step(format!("extractvalue {{ i32, i32 }} {pair}, {index}")));
                let half = self.step(format!("insertelement <2 x i32> poison, i32 {first}, i32 0"));
                return format!("insertelement <2 x i32> {half}, i32 {second}, i32 1");
            }
            Opcode::Intrinsic(intrinsic) => format!("amdgcn.{}", intrinsic.name()),
            opcode => opcode.name().to_owned(),
        };
        format!("call{} {} @llvm.{name}({}){}", self.flags(), writer.ty(node.ty), arguments.join(", "), self.accuracy())
    }

    fn call_function(&self, id: FunctionId, address: &str) -> String {
        let (writer, callee) = (self.writer, &self.writer.module.functions[id]);
        let arguments = callee.arguments.iter().zip(self.operands).map(|(argument, &operand)| {
            format!("{}{} {}", writer.ty(argument.ty), passing(writer.module, argument), writer.value(operand))
        });
        format!("call {} {address}({})", writer.ty(callee.result), separated(arguments))
    }

    fn assembly(&self, immediate: u64, mut arguments: Vec<String>) -> String {
        let assembly = self.writer.module.assembly(immediate).expect("it is verified");
        let inputs = assembly.constraints.split(',').filter(|text| !text.starts_with('=') || text.contains('*'));
        for ((argument, &operand), _) in
            arguments.iter_mut().zip(self.operands).zip(inputs).filter(|(_, text)| text.contains('*'))
        {
            *argument = format!(
                "{} elementtype(i8) {}",
                self.writer.ty(self.writer.function[operand].ty),
                self.writer.value(operand)
            );
        }
        let [code, constraints] = [&assembly.code, &assembly.constraints].map(|text| escaped(text.as_bytes()));
        let (result, effect) = (self.writer.ty(self.result), if assembly.is_volatile { " sideeffect" } else { "" });
        format!("call {result} asm{effect} {code}, {constraints}({}) convergent", arguments.join(", "))
    }

    fn opaque(&mut self) -> String {
        match self.result {
            Type::VOID => "call void asm sideeffect \"\", \"~{memory}\"()".to_owned(),
            // No register class holds what is not made of whole dwords.
            ty if ty.is_aggregate() || !ty.bits().is_multiple_of(32) => format!("freeze {}", self.typed(0)),
            ty => format!("call {} asm sideeffect \"\", \"=v,0\"({})", self.writer.ty(ty), self.typed(0)),
        }
    }

    fn aperture(&mut self, space: u8) -> String {
        let flat = self
            .step(format!("addrspacecast ptr addrspace({space}) inttoptr (i32 4 to ptr addrspace({space})) to ptr"));
        let bits = self.step(format!("ptrtoint ptr {flat} to i64"));
        format!("trunc i64 {} to i32", self.step(format!("lshr i64 {bits}, 32")))
    }

    fn is_raw(&self) -> bool {
        self.writer.function[self.operands[1]].opcode == Opcode::Undefined
    }

    fn buffer_family(&self) -> String {
        let pointer = if self.operand_type(0) == RESOURCE { ".ptr" } else { "" };
        format!("amdgcn.{}{pointer}.buffer", if self.is_raw() { "raw" } else { "struct" })
    }

    fn buffer_address(&self) -> Vec<String> {
        (0..5).filter(|&index| index != 1 || !self.is_raw()).map(|index| self.typed(index)).collect()
    }

    /// LLVM tells the components by their type, and its raw loads give only floats. Any other type is converted.
    fn formatted_buffer(&mut self) -> String {
        let (held, bits, count) = self.writer.function.components(self.instruction);
        let number = if bits == 16 { Type::F16 } else { Type::F32 };
        let components = if count == 1 { number } else { number.vector(count) };
        let (family, address) = (self.buffer_family(), self.buffer_address().join(", "));
        let types = [components, Type::int(components.bits()), Type::int(held.bits()), held];
        if self.result != Type::VOID {
            let load = format!("call {} @llvm.{family}.load.format({address})", self.writer.ty(components));
            return if components == held { load } else { self.recast(load, types, "zext") };
        }
        let mut value = self.typed(5);
        if components != held {
            let [components, narrow, wide, held] = types;
            let line = self.recast(format!("freeze {value}"), [held, wide, narrow, components], "trunc");
            value = format!("{} {}", self.writer.ty(components), self.step(line));
        }
        format!("call void @llvm.{family}.store.format({value}, {address})")
    }

    /// Takes what `line` gives from the first of the types to the last. `resize` is for a step that changes the size.
    fn recast(&mut self, line: String, types: [Type; 4], resize: &str) -> String {
        types.windows(2).filter(|pair| pair[0] != pair[1]).fold(line, |line, pair| {
            let cast = if pair[0].bits() == pair[1].bits() { "bitcast" } else { resize };
            let value = self.step(line);
            format!("{cast} {} {value} to {}", self.writer.ty(pair[0]), self.writer.ty(pair[1]))
        })
    }

    fn buffer(&mut self, intrinsic: Intrinsic, access: Access) -> String {
        let mut arguments: Vec<_> = (5..self.operands.len()).rev().map(|index| self.stored(index, access)).collect();
        arguments.extend(self.buffer_address());
        let operation = match intrinsic {
            Intrinsic::BufferLoad => "load".to_owned(),
            Intrinsic::BufferStore => "store".to_owned(),
            Intrinsic::BufferCmpXchg => "atomic.cmpswap".to_owned(),
            _ => {
                let known = BUFFER_ATOMICS.iter().find(|(_, operation)| *operation == access.operation);
                format!("atomic.{}", known.map_or(access.operation.name(), |(name, _)| name))
            }
        };
        let is_load = intrinsic == Intrinsic::BufferLoad;
        let result = self.writer.ty(narrow_type(access).filter(|_| is_load).unwrap_or(self.result));
        let line = format!("call {result} @llvm.{}.{operation}({})", self.buffer_family(), arguments.join(", "));
        if is_load { self.extend(line, access) } else { line }
    }
}
