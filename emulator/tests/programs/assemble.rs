//! From a list of instructions to a code object, and running it.

use gpuc_emulator::{Argument, CodeObject, Error, FaultKind, Launch, Outcome};
pub use gpuc_isa_amdgpu::Operand::{Sgpr as s, Vgpr as v};
use gpuc_isa_amdgpu::metadata::{self, Metadata};
pub use gpuc_isa_amdgpu::{DescriptorField as Field, Form, Instruction, Modifiers, Opcode::*, Operand};
use gpuc_isa_amdgpu::{KernelDescriptor, Opcode, RegisterCounts, Target, WaitCounts, encode, encode_dual};
use object::write::{Object, Symbol, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, SectionKind, SymbolFlags, SymbolKind, SymbolScope};

/// The prologue leaves the buffer's address here, and four times the thread's number in `OFFSET`.
pub const BUFFER: Operand = s(2);
pub const OFFSET: Operand = v(1);
pub const OFF: Operand = Operand::None;
pub const BUFFER_WORDS: u32 = 256;

pub fn op(opcode: Opcode, defs: &[Operand], uses: &[Operand]) -> Instruction {
    Instruction::new(opcode, defs, uses)
}

pub fn control(opcode: Opcode, immediate: u16) -> Instruction {
    Instruction::control(opcode, immediate)
}

pub fn int(bits: u32) -> Operand {
    Operand::constant32(bits)
}

pub fn mov(register: Operand, bits: u32) -> Instruction {
    if register.is_vgpr() {
        op(VMovB32, &[register], &[int(bits)]).with_form(Form::E32)
    } else {
        op(SMovB32, &[register], &[int(bits)])
    }
}

pub fn load(register: Operand) -> Instruction {
    op(GlobalLoadDword, &[register], &[OFFSET, BUFFER])
}

pub fn store(register: Operand) -> Instruction {
    op(GlobalStoreDword, &[], &[OFFSET, BUFFER, register])
}

pub fn at(offset: i32, access: Instruction) -> Instruction {
    access.with_modifiers(Modifiers::NONE.with_offset(offset))
}

/// A kernel with one buffer, whose word N holds N, 1 KiB of LDS and 16 bytes of scratch memory.
#[derive(Clone)]
pub struct Kernel {
    pub target: Target,
    pub descriptor: KernelDescriptor,
    pub threads: u32,
    pub seed: u64,
    pub step_limit: u64,
}

pub fn gfx942() -> Kernel {
    Kernel::new(Target::parse("gfx942").unwrap())
}

pub fn gfx1201() -> Kernel {
    Kernel::new(Target::parse("gfx1201").unwrap())
}

pub fn gfx1100(attributes: &str) -> Kernel {
    Kernel::new(Target::parse("gfx1100").unwrap().with_attributes(attributes).unwrap())
}

impl Kernel {
    fn new(target: Target) -> Self {
        let mut descriptor =
            KernelDescriptor::new(&target, RegisterCounts { sgprs: 18, vgprs: 32, agprs: 0, uses_vcc: true }, 0);
        descriptor.set_entry_offset(KernelDescriptor::ENTRY_ALIGNMENT as i64);
        let fields = [(Field::KERNARG_SEGMENT_PTR, 1), (Field::USER_SGPR_COUNT, 2), (Field::GROUP_SEGMENT_SIZE, 1024)];
        for (field, value) in
            fields.into_iter().chain([(Field::PRIVATE_SEGMENT_SIZE, 16), (Field::ENABLE_PRIVATE_SEGMENT, 1)])
        {
            descriptor.set(field, value);
        }
        Self { target, descriptor, threads: target.wave.lanes(), seed: 0, step_limit: 1000 }
    }

    pub fn with_waves(self, waves: u32) -> Self {
        Self { threads: waves * self.target.wave.lanes(), ..self }
    }

    /// `None` leaves a counter alone.
    pub fn wait(&self, vm: Option<u8>, lgkm: Option<u8>) -> Instruction {
        let none = WaitCounts::none(&self.target);
        let counts = WaitCounts { vm: vm.unwrap_or(none.vm), lgkm: lgkm.unwrap_or(none.lgkm), ..none };
        control(SWaitcnt, counts.encode(&self.target))
    }

    pub fn wait_for_all(&self) -> Instruction {
        self.wait(Some(0), Some(0))
    }

    pub fn object(&self, body: &[Instruction]) -> Vec<u8> {
        let prologue = [
            op(SLoadDwordx2, &[BUFFER], &[s(0)]),
            op(VLshlrevB32, &[OFFSET], &[int(2), v(0)]),
            self.wait_for_all(),
            control(SNop, 7),
        ];
        let mut text = self.descriptor.to_bytes().to_vec();
        text.resize(KernelDescriptor::ENTRY_ALIGNMENT, 0);
        let code = [&prologue, body, &[control(SEndpgm, 0)]].concat();
        for issue in code.chunk_by(|first, _| first.form == Form::DualX) {
            let words =
                if let [x, y] = issue { encode_dual(x, y, &self.target) } else { encode(&issue[0], &self.target) };
            text.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        }
        let mut file = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
        let code = file.add_section(Vec::new(), b".text".into(), SectionKind::Text);
        file.append_section_data(code, &text, 256);
        let notes = file.add_section(Vec::new(), b".note".into(), SectionKind::Note);
        file.append_section_data(notes, &self.note(), 4);
        let (kind, scope, section) = (SymbolKind::Data, SymbolScope::Dynamic, SymbolSection::Section(code));
        file.add_symbol(Symbol {
            name: b"k.kd".into(),
            value: 0,
            size: 64,
            kind,
            scope,
            weak: false,
            section,
            flags: SymbolFlags::None,
        });
        // The writer does not know the machine, so its number and flags are put in afterwards.
        let mut bytes = file.write().unwrap();
        bytes[18..20].copy_from_slice(&224u16.to_le_bytes());
        bytes[48..52].copy_from_slice(&self.target.elf_flags().to_le_bytes());
        bytes
    }

    fn note(&self) -> Vec<u8> {
        let kernel = metadata::Kernel {
            name: "k".into(),
            symbol: "k.kd".into(),
            args: vec![metadata::Argument { size: 8, value_kind: "global_buffer".into(), ..Default::default() }],
            kernarg_segment_size: 8,
            max_flat_workgroup_size: 256,
            wavefront_size: self.target.wave.lanes(),
            ..Default::default()
        };
        let contents = rmp_serde::to_vec_named(&Metadata { kernels: vec![kernel], ..Default::default() }).unwrap();
        let header = [7, contents.len() as u32, metadata::NOTE_TYPE].map(u32::to_le_bytes);
        let mut note = [header.as_flattened(), b"AMDGPU\0\0", &contents].concat();
        note.resize(note.len().next_multiple_of(4), 0);
        note
    }

    pub fn launch(&self) -> Launch {
        let buffer = Argument::Buffer((0..BUFFER_WORDS).flat_map(u32::to_le_bytes).collect());
        let mut launch = Launch::new([1; 3], [self.threads, 1, 1], vec![buffer]);
        (launch.seed, launch.step_limit) = (self.seed, self.step_limit);
        launch
    }

    pub fn run(&self, body: &[Instruction]) -> Result<Outcome, Error> {
        CodeObject::load(&self.object(body))?.run("k", self.launch())
    }

    /// The buffer afterwards.
    #[track_caller]
    pub fn words(&self, body: &[Instruction]) -> Vec<u32> {
        let outcome = self.run(body).unwrap_or_else(|error| panic!("{error}"));
        outcome.buffer(0).unwrap().as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
    }

    #[track_caller]
    pub fn faults(&self, kind: FaultKind, body: &[Instruction]) {
        let error = self.run(body).map(|_| ()).expect_err("the program should fault");
        assert_eq!(error.fault().map(|fault| fault.kind), Some(kind), "{error}");
    }

    /// The program faults with `wrong` between its two parts, and runs with `right` there.
    #[track_caller]
    pub fn needs(
        &self,
        kind: FaultKind,
        before: &[Instruction],
        [wrong, right]: [&[Instruction]; 2],
        after: &[Instruction],
    ) {
        self.faults(kind, &[before, wrong, after].concat());
        self.words(&[before, right, after].concat());
    }
}
