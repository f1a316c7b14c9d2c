//! Every row of the table, in every form, against the parser and LLVM's assembler. Random bytes also go through the
//! decoder and the encoder.

use std::collections::BTreeSet;
use std::fmt::Write;

use fastrand::Rng;
use gpuc_isa_amdgpu::*;
use gpuc_testing::Tool;

const FORMS: [Form; 7] = [Form::General, Form::E32, Form::Sdwa, Form::Dpp, Form::Dpp8, Form::E64Dpp, Form::E64Dpp8];
const SAMPLES_OF_A_FORM: usize = 4;

/// An instruction, or a VOPD pair.
type Sample = (Instruction, Option<Instruction>);

/// Makes valid instructions: it starts from plain operands, and keeps each random change that the validator takes.
struct Sampler {
    target: Target,
    rng: Rng,
}

impl Sampler {
    fn sample(&mut self, opcode: Opcode, form: Form) -> Instruction {
        let mut instruction = self.plain(opcode, form);
        assert_eq!(validate(&instruction, &self.target), Ok(()), "{}", instruction.display(&self.target));
        for _ in 0..24 {
            let changed = self.change(instruction);
            if validate(&changed, &self.target).is_ok() {
                instruction = changed;
            }
        }
        instruction
    }

    fn plain(&self, opcode: Opcode, form: Form) -> Instruction {
        let (info, mut instruction) = (opcode.info(), Instruction::new(opcode, &[], &[]).with_form(form));
        let needs_address = info.format == Format::Scratch && !self.target.has(Features::SCRATCH_ADDRESS_MODES);
        let defs = instruction.defs.iter_mut().zip(info.defs());
        for ((operand, info), first) in defs.chain(instruction.uses.iter_mut().zip(info.uses())).zip((0..).step_by(32))
        {
            *operand = match info.files {
                _ if info.ty == ValueType::Mask => Operand::VCC,
                _ if opcode.info().name().starts_with("s_waitcnt") => Operand::NULL,
                files if files.contains(Files::NONE) && !(needs_address && files.contains(Files::VECTOR)) => {
                    Operand::None
                }
                files if files.contains(Files::VECTOR) => Operand::Vgpr(first),
                files if files.contains(Files::ACCUMULATION) => Operand::Agpr(first),
                files if files.contains(Files::INLINE) && opcode.info().format != Format::Mubuf => {
                    Operand::constant32(1)
                }
                files if files.contains(Files::SCALAR) => Operand::Sgpr(first / 2),
                _ => Operand::Literal(0x1234),
            };
        }
        if info.name().starts_with("v_cmpx") && self.target.has(Features::NULL_REGISTER) {
            instruction.defs[0] = Operand::None;
        }
        instruction.modifiers = match form {
            Form::Dpp | Form::E64Dpp => Modifiers::NONE.with_dpp_control(0x151),
            Form::Sdwa if info.format != Format::Vopc => Modifiers::NONE.with_dst_select(SdwaSelect::Dword),
            _ if opcode.has(Properties::NAMES_FORMATS)
                && opcode.for_formats(Modifiers::NONE, info.has_scales()) != opcode =>
            {
                Modifiers::NONE.with_cbsz(2).with_blgp(4)
            }
            _ => Modifiers::NONE,
        };
        tie(instruction)
    }

    fn change(&mut self, mut instruction: Instruction) -> Instruction {
        let info = instruction.opcode.info();
        match self.rng.usize(..13) {
            index @ 0..2 if index < info.defs().len() => instruction.defs[index] = self.operand(ValueType::B32),
            index @ 2..7 if index - 2 < info.uses().len() => {
                instruction.uses[index - 2] = self.operand(info.uses()[index - 2].ty);
            }
            _ => {
                let bit = if self.rng.bool() { self.rng.u32(..31) } else { self.rng.u32(32..57) };
                instruction.modifiers = match self.rng.u8(..16) {
                    0 if info.unit != Unit::VectorAlu => instruction.modifiers.with_offset(self.rng.i32(-5000..0)),
                    _ => Modifiers::from_bits(instruction.modifiers.bits() ^ 1 << bit),
                };
            }
        }
        tie(instruction)
    }

    fn operand(&mut self, ty: ValueType) -> Operand {
        let number = self.rng.u8(..);
        match self.rng.u8(..10) {
            0..3 => Operand::Vgpr(number),
            3..5 => Operand::Sgpr(number / 2),
            5 => Operand::Agpr(number),
            6 => [Operand::VCC, Operand::EXEC, Operand::M0, Operand::NULL, Operand::None][usize::from(number % 5)],
            7 => Operand::Inline(Inline::integer(self.rng.i64(-16..=64)).unwrap()),
            8 if ty == ValueType::B32 => Operand::constant32(2f32.to_bits()),
            8 if ty != ValueType::B16 => {
                Operand::constant32([0.5f32, -4.0, 0.15915494][usize::from(number % 3)].to_bits())
            }
            _ => Operand::Literal(self.rng.u32(..) >> if ty.is_half() { 16 } else { 0 }),
        }
    }

    fn pairs(&mut self, samples: &mut Vec<Sample>) {
        let target = self.target;
        let halves = |form| Opcode::ALL.iter().copied().filter(move |opcode| opcode.has_form(form, &target));
        for (x, y) in halves(Form::DualX).flat_map(|x| halves(Form::DualY).map(move |y| (x, y))) {
            let mut pairs = std::iter::repeat_with(|| (self.sample(x, Form::DualX), self.sample(y, Form::DualY)));
            let (x, y) = pairs.find(|(x, y)| validate_dual(x, y, &target).is_ok()).unwrap();
            samples.push((x, Some(y)));
        }
    }
}

fn tie(mut instruction: Instruction) -> Instruction {
    let info = instruction.opcode.info();
    match info.tied_use() {
        Some(index) if !instruction.defs[0].is_none() => instruction.uses[index] = instruction.defs[0],
        _ if info.name().contains("_swap_b") && info.format == Format::Vop1 => {
            (instruction.defs[1], instruction.uses[1]) = (instruction.uses[0], instruction.defs[0]);
        }
        _ => {}
    }
    instruction
}

fn text((first, second): &Sample, target: &Target) -> String {
    match second {
        Some(second) => format!("{} :: {}", first.display(target), second.display(target)),
        None => first.display(target).to_string(),
    }
}

fn bytes((first, second): &Sample, target: &Target) -> Vec<u8> {
    let words = second.map_or_else(|| encode(first, target), |second| encode_dual(first, &second, target));
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn parse_line(line: &str, target: &Target) -> Sample {
    match parse(line, &[], target).unwrap_or_else(|error| panic!("{target}: {line}: {error}"))[..] {
        [(_, Statement::Instruction(only, _))] => (only, None),
        [(_, Statement::Instruction(x, _)), (_, Statement::Instruction(y, _))] => (x, Some(y)),
        _ => panic!("{line} is not one instruction"),
    }
}

/// Assembles the lines in one call, and gives each one's bytes.
fn assemble(assembler: Tool, target: &Target, lines: &[String]) -> Vec<Vec<u8>> {
    let halves = if target.has(Features::REGISTER_HALVES) { ",+real-true16" } else { "" };
    let (cpu, wave) =
        (format!("-mcpu={}", target.processor.name), format!("-mattr=+wavefrontsize{}{halves}", target.wave.lanes()));
    let output =
        assembler.run(&["-triple=amdgcn-amd-amdhsa", &cpu, &wave, "-show-encoding"], lines.join("\n").as_bytes());
    let output = String::from_utf8(output.unwrap_or_else(|errors| panic!("{target}:\n{errors}"))).unwrap();
    let lists = output.lines().filter_map(|line| line.split_once("encoding: [")?.1.strip_suffix(']'));
    lists.map(|list| list.split(',').map(|byte| u8::from_str_radix(&byte[2..], 16).unwrap()).collect()).collect()
}

fn check_table(processor: &str, attributes: &str) {
    let target = Target::parse(processor).unwrap().with_attributes(attributes).unwrap();
    let mut sampler = Sampler { target, rng: Rng::with_seed(1) };
    let mut samples = Vec::new();
    for &opcode in Opcode::ALL.iter().filter(|opcode| opcode.exists_on(target.processor)) {
        for form in FORMS.into_iter().filter(|&form| opcode.has_form(form, &target)) {
            samples.extend((0..SAMPLES_OF_A_FORM).map(|_| (sampler.sample(opcode, form), None)));
        }
    }
    sampler.pairs(&mut samples);

    let lines: Vec<_> = samples.iter().map(|sample| text(sample, &target)).collect();
    for (sample, line) in samples.iter().zip(&lines) {
        let encoded = bytes(sample, &target);
        let decoded = decode(&encoded, &target).unwrap_or_else(|error| panic!("{line}: {error}"));
        assert_eq!(&text(&(decoded.instruction, decoded.second), &target), line);
        assert_eq!((decoded.instruction.defs, decoded.instruction.uses), (sample.0.defs, sample.0.uses), "{line}");
        assert_eq!(decoded.size, encoded.len(), "{line}");
        let parsed = parse_line(line, &target);
        assert_eq!((&text(&parsed, &target), &bytes(&parsed, &target)), (line, &encoded));
        assert!(sample.1.is_some() || usize::from(sample.0.dwords(&target)) * 4 == encoded.len(), "{line}");
    }

    let Some(assembler) = Tool::find("llvm-mc-22") else { return };
    let assembled = assemble(assembler, &target, &lines);
    assert_eq!(assembled.len(), samples.len());
    let mut differences = String::new();
    for ((sample, line), theirs) in samples.iter().zip(&lines).zip(assembled) {
        let ours = bytes(sample, &target);
        // LLVM 22 drops `sc1` from an `f64` atomic whose result is in accumulation registers.
        let loses_scope = line.contains("_atomic_") && line.contains("_f64 a[") && line.ends_with("sc1");
        if ours != theirs && !loses_scope {
            writeln!(differences, "{line}: ours {ours:02x?}, theirs {theirs:02x?}").unwrap();
        }
    }
    assert!(differences.is_empty(), "{target}:\n{differences}");
}

#[test]
fn gfx942_rows_agree_with_the_assembler() {
    check_table("gfx942", "");
}

#[test]
fn gfx1100_wave64_rows_agree_with_the_assembler() {
    check_table("gfx1100", "+wavefrontsize64");
}

#[test]
fn gfx1151_wave32_rows_agree_with_the_assembler() {
    check_table("gfx1151", "");
}

#[test]
fn gfx90a_rows_agree_with_the_assembler() {
    check_table("gfx90a", "");
}

#[test]
fn gfx950_rows_agree_with_the_assembler() {
    check_table("gfx950", "");
}

#[test]
fn gfx1201_wave32_rows_agree_with_the_assembler() {
    check_table("gfx1201", "");
}

#[test]
fn gfx1201_wave64_rows_agree_with_the_assembler() {
    check_table("gfx1201", "+wavefrontsize64");
}

#[test]
fn random_bytes_decode_or_are_refused() {
    let mut rng = Rng::with_seed(2);
    for target in ["gfx90a", "gfx950", "gfx1151", "gfx1201"].map(|id| Target::parse(id).unwrap()) {
        let mut opcodes = BTreeSet::new();
        for _ in 0..200_000 {
            let input = &rng.u128(..).to_le_bytes()[..rng.usize(3..=16)];
            let Ok(Decoded { instruction, second, size, .. }) = decode(input, &target) else { continue };
            assert!(size <= input.len() && !text(&(instruction, second), &target).is_empty());
            if second.is_none() && validate(&instruction, &target).is_ok() {
                let again = decode(&bytes(&(instruction, None), &target), &target).unwrap().instruction;
                assert_eq!(text(&(again, None), &target), text(&(instruction, None), &target));
                opcodes.insert(instruction.opcode);
            }
        }
        assert!(opcodes.len() > 300, "only {} opcodes were met", opcodes.len());
    }
}

/// Each line of the file is a processor, a spelling, `=>`, and how it is printed or a part of its error after `!`.
#[test]
fn other_spellings_mean_what_they_do_to_the_assembler() {
    let mut accepted = std::collections::BTreeMap::<_, Vec<_>>::new();
    for case in include_str!("spellings.txt").lines().filter(|case| !case.is_empty()) {
        let (processor, rest) = case.split_once(' ').unwrap();
        let (target, (line, expected)) = (Target::parse(processor).unwrap(), rest.split_once(" => ").unwrap());
        if let Some(part) = expected.strip_prefix("! ") {
            let error = parse(&line.replace("\\n", "\n"), &[], &target).expect_err(line).to_string();
            assert!(error.contains(part), "{line}: {error}");
        } else {
            assert_eq!(text(&parse_line(line, &target), &target), expected);
            accepted.entry(processor).or_default().push(line.to_owned());
        }
    }
    let Some(assembler) = Tool::find("llvm-mc-22") else { return };
    for (processor, lines) in accepted {
        let target = Target::parse(processor).unwrap();
        let assembled = assemble(assembler, &target, &lines);
        assert_eq!(assembled.len(), lines.len());
        for (line, theirs) in lines.iter().zip(assembled) {
            assert_eq!(bytes(&parse_line(line, &target), &target), theirs, "{line}");
        }
    }
}

#[test]
fn labels_are_numbered() {
    use Statement::{Branch, Label};
    let text =
        "top: 1:\ns_branch 1f /* two\nlines */\ns_branch 1b\n1: s_branch 1b\ns_branch .Lend\ns_branch top\n.Lend:";
    let jump = |label| Branch(Opcode::SBranch, label);
    let expected = [
        (1, Label(0)),
        (1, Label(1)),
        (2, jump(2)),
        (4, jump(1)),
        (5, Label(2)),
        (5, jump(2)),
        (6, jump(3)),
        (7, jump(0)),
        (8, Label(3)),
    ];
    assert_eq!(parse(text, &[], &Target::default()).unwrap(), expected);
}
