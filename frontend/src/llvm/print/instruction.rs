//! Instructions. One that LLVM lacks becomes several, of which all but the last get names that start with `$`.

use super::function::Writer;
use crate::ir::{Access, Flags, Narrowing, Opcode, Ordering, Scope, Type, Value};
use crate::llvm::text::{Form, form_of};
use cranelift_entity::EntityRef;
use std::fmt::{self, Formatter};

/// The lines of one instruction.
pub(super) struct Lines<'a> {
    pub(super) writer: &'a Writer<'a>,
    pub(super) instruction: Value,
    pub(super) operands: &'a [Value],
    pub(super) result: Type,
    steps: Vec<String>,
}

impl Writer<'_> {
    pub(super) fn write_instruction(&self, f: &mut Formatter<'_>, instruction: Value) -> fmt::Result {
        let (operands, result) = (self.function.operands(instruction), self.function[instruction].ty);
        // LLVM has no instruction for it, and a promise may be dropped.
        if self.function[instruction].opcode == Opcode::AssumeRange {
            return Ok(());
        }
        let mut lines = Lines { writer: self, instruction, operands, result, steps: Vec::new() };
        let last = lines.last_line();
        lines.steps.iter().try_for_each(|step| writeln!(f, "  {step}"))?;
        if result == Type::VOID {
            writeln!(f, "  {last}")
        } else {
            writeln!(f, "  {} = {last}", self.value(instruction))
        }
    }
}

impl Lines<'_> {
    /// Adds a line, and gives the name of its result.
    pub(super) fn step(&mut self, operation: String) -> String {
        let name = format!("%${}.{}", self.instruction.index(), self.steps.len());
        self.steps.push(format!("{name} = {operation}"));
        name
    }

    pub(super) fn typed(&self, index: usize) -> String {
        self.writer.typed(self.operands[index]).to_string()
    }

    pub(super) fn operand_type(&self, index: usize) -> Type {
        self.writer.function[self.operands[index]].ty
    }

    fn last_line(&mut self) -> String {
        let (writer, operands) = (self.writer, self.operands);
        let node = &writer.function[self.instruction];
        let (name, flags, result, all) =
            (node.opcode.name(), self.flags(), writer.ty(node.ty), writer.all_typed(operands));
        let pair = || format!("{}, {}", writer.typed(operands[0]), writer.value(operands[1]));
        match (node.opcode, form_of(name)) {
            (Opcode::ICmp, _) => format!("icmp {} {}", node.int_condition().name(), pair()),
            (Opcode::FCmp, _) => {
                format!("fcmp{flags} {} {}", node.float_condition().name(), pair())
            }
            (Opcode::Bitcast | Opcode::AddressSpaceCast, _) => self.reinterpret(),
            (_, Some(Form::Binary(_))) => format!("{name}{flags} {}{}", pair(), self.accuracy()),
            (_, Some(Form::Cast(_))) => format!("{name}{flags} {all} to {result}"),
            (_, Some(_)) => format!("{name}{flags} {all}"),
            (Opcode::Shuffle, _) => format!("shufflevector {all}"),
            (Opcode::ExtractField, _) => format!("extractvalue {all}, {}", node.immediate),
            (Opcode::InsertField, _) => format!("insertvalue {all}, {}", node.immediate),
            (Opcode::Offset, _) => format!("getelementptr{flags} [{} x i8], {all}", node.immediate),
            (Opcode::UMulHigh, _) => self.multiply_high("zext"),
            (Opcode::SMulHigh, _) => self.multiply_high("sext"),
            (Opcode::Compose, _) => self.compose(),
            (Opcode::Alloca, _) => {
                format!("alloca [{} x i8], align {}, addrspace(5)", node.alloca_size(), node.access().alignment)
            }
            (Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg | Opcode::Fence, _) => {
                self.access(node.opcode, node.access())
            }
            _ => self.call(),
        }
    }

    /// Those that LLVM allows on this operation.
    pub(super) fn flags(&self) -> String {
        use Opcode::*;
        let node = &self.writer.function[self.instruction];
        let words: &[_] = match node.opcode {
            Add | Sub | Mul | Shl | Trunc => &[(" nuw", Flags::NO_UNSIGNED_WRAP), (" nsw", Flags::NO_SIGNED_WRAP)],
            Offset => &[(" nusw", Flags::NO_SIGNED_WRAP), (" nuw", Flags::NO_UNSIGNED_WRAP)],
            UDiv | SDiv | LShr | AShr => &[(" exact", Flags::EXACT)],
            Or => &[(" disjoint", Flags::DISJOINT)],
            ZExt | UiToFp => &[(" nneg", Flags::NON_NEGATIVE)],
            SiToFp | Freeze | ExtractElement | InsertElement => &[],
            opcode if opcode != FCmp && !node.ty.is_float() => &[],
            _ => &[
                (" nnan", Flags::NO_NANS),
                (" ninf", Flags::NO_INFINITIES),
                (" nsz", Flags::NO_SIGNED_ZEROS),
                (" arcp", Flags::RECIPROCAL),
                (" contract", Flags::CONTRACT),
                (" afn", Flags::APPROXIMATE),
                (" reassoc", Flags::REASSOCIATE),
            ],
        };
        words.iter().filter(|(_, flag)| node.flags.contains(*flag)).map(|(word, _)| *word).collect()
    }

    pub(super) fn accuracy(&self) -> &'static str {
        match self.writer.function[self.instruction].flags {
            _ if !self.result.is_float() => "",
            flags if flags.contains(Flags::ULP_2_5) => ", !fpmath !{float 2.5}",
            flags if flags.contains(Flags::ULP_1) => ", !fpmath !{float 1.0}",
            _ => "",
        }
    }

    fn reinterpret(&mut self) -> String {
        let (from, is_cast) = (self.operand_type(0), self.writer.function[self.instruction].opcode != Opcode::Bitcast);
        if is_cast && from != self.result {
            return format!("addrspacecast {} to {}", self.typed(0), self.writer.ty(self.result));
        }
        self.bitcast(self.typed(0), from, self.result)
    }

    /// LLVM's `bitcast` takes no pointer to another type.
    pub(super) fn bitcast(&mut self, mut typed: String, from: Type, to: Type) -> String {
        let writer = self.writer;
        let integers = |ty: Type| writer.ty(ty.with_element(Type::int(ty.element_bits())));
        if from != to && from.is_pointer() {
            typed = format!("{} {}", integers(from), self.step(format!("ptrtoint {typed} to {}", integers(from))));
        }
        if from != to && to.is_pointer() {
            let bits = self.step(format!("bitcast {typed} to {}", integers(to)));
            return format!("inttoptr {} {bits} to {}", integers(to), writer.ty(to));
        }
        format!("bitcast {typed} to {}", writer.ty(to))
    }

    fn multiply_high(&mut self, extension: &str) -> String {
        let (bits, length) = (self.result.element_bits(), self.result.length());
        let (wide, amount) = match self.result.is_vector() {
            true => (format!("<{length} x i{}>", bits * 2), format!("splat (i{} {bits})", bits * 2)),
            false => (format!("i{}", bits * 2), bits.to_string()),
        };
        let [a, b] = [0, 1].map(|index| self.step(format!("{extension} {} to {wide}", self.typed(index))));
        let product = self.step(format!("mul {wide} {a}, {b}"));
        let high = self.step(format!("lshr {wide} {product}, {amount}"));
        format!("trunc {wide} {high} to {}", self.writer.ty(self.result))
    }

    fn compose(&mut self) -> String {
        let (whole, mut line) = (self.writer.ty(self.result), None);
        let (operation, index_type) =
            if self.result.is_vector() { ("insertelement", "i32 ") } else { ("insertvalue", "") };
        for index in 0..self.operands.len() {
            let so_far = line.map_or_else(|| "poison".to_owned(), |line| self.step(line));
            line = Some(format!("{operation} {whole} {so_far}, {}, {index_type}{index}", self.typed(index)));
        }
        line.unwrap_or_else(|| format!("freeze {whole} poison"))
    }

    fn access(&mut self, opcode: Opcode, access: Access) -> String {
        let ordering = match access.ordering {
            Ordering::NotAtomic | Ordering::Unordered if matches!(opcode, Opcode::AtomicRmw | Opcode::CmpXchg) => {
                Ordering::Monotonic
            }
            ordering => ordering,
        };
        let is_atomic = ordering != Ordering::NotAtomic;
        let synchronization = if is_atomic { format!("{} {}", scope(access), ordering.name()) } else { String::new() };
        let (atomic, volatile) =
            (if is_atomic { " atomic" } else { "" }, if access.volatile { " volatile" } else { "" });
        let end = format!(", align {}{}", access.alignment, metadata(opcode, access));
        let all = self.writer.all_typed(self.operands);
        match opcode {
            Opcode::Fence => format!("fence{synchronization}{}", metadata(opcode, access)),
            Opcode::Load => {
                let loaded = self.writer.ty(narrow_type(access).unwrap_or(self.result));
                self.extend(format!("load{atomic}{volatile} {loaded}, {all}{synchronization}{end}"), access)
            }
            Opcode::Store => {
                format!("store{atomic}{volatile} {}, {}{synchronization}{end}", self.stored(1, access), self.typed(0))
            }
            Opcode::AtomicRmw => format!("atomicrmw{volatile} {} {all}{synchronization}{end}", access.operation.name()),
            _ => {
                let failure = if ordering == Ordering::Sequential {
                    ordering
                } else if ordering.acquires() {
                    Ordering::Acquire
                } else {
                    Ordering::Monotonic
                };
                let bits = Type::int(self.result.bits());
                let [expected, new] = [1, 2].map(|index| self.typed_as(index, bits));
                let (address, failure) = (self.typed(0), failure.name());
                let pair = self.step(format!(
                    "cmpxchg{volatile} {address}, {bits:?} {expected}, {bits:?} {new}{synchronization} {failure}{end}"
                ));
                let old = format!("extractvalue {{ {bits:?}, i1 }} {pair}, 0");
                if bits == self.result {
                    return old;
                }
                let old = self.step(old);
                self.bitcast(format!("{bits:?} {old}"), bits, self.result)
            }
        }
    }

    /// The name of an operand's bits as another type.
    pub(super) fn typed_as(&mut self, index: usize, ty: Type) -> String {
        if self.operand_type(index) == ty {
            return self.writer.value(self.operands[index]).to_string();
        }
        let line = self.bitcast(self.typed(index), self.operand_type(index), ty);
        self.step(line)
    }

    pub(super) fn extend(&mut self, load: String, access: Access) -> String {
        let Some(narrow) = narrow_type(access) else { return load };
        let extension = if matches!(access.narrowing, Narrowing::S8 | Narrowing::S16) { "sext" } else { "zext" };
        format!("{extension} {narrow:?} {} to i32", self.step(load))
    }

    pub(super) fn stored(&mut self, index: usize, access: Access) -> String {
        let Some(narrow) = narrow_type(access) else { return self.typed(index) };
        format!("{narrow:?} {}", self.step(format!("trunc {} to {narrow:?}", self.typed(index))))
    }
}

pub(super) fn narrow_type(access: Access) -> Option<Type> {
    match access.narrowing {
        Narrowing::None => None,
        Narrowing::U8 | Narrowing::S8 => Some(Type::I8),
        Narrowing::U16 | Narrowing::S16 => Some(Type::I16),
    }
}

fn scope(access: Access) -> String {
    match (access.scope, access.one_address_space) {
        (Scope::System, false) => String::new(),
        (Scope::System, true) => " syncscope(\"one-as\")".to_owned(),
        (scope, one) => format!(" syncscope(\"{}{}\")", scope.name(), if one { "-one-as" } else { "" }),
    }
}

fn metadata(opcode: Opcode, access: Access) -> String {
    let attachments = [
        (access.nontemporal, ", !nontemporal !{i32 1}"),
        (access.invariant && opcode == Opcode::Load, ", !invariant.load !{}"),
        (access.unclobbered, ", !amdgpu.noclobber !{}"),
        (access.coarse_grained, ", !amdgpu.no.fine.grained.memory !{}, !amdgpu.no.remote.memory !{}"),
        (access.local_only, ", !mmra !{!\"amdgpu-synchronize-as\", !\"local\"}"),
    ];
    attachments.iter().filter(|(is_set, _)| *is_set).map(|(_, text)| *text).collect()
}
