//! The parser of assembly. What it accepts must encode, and survive printing and parsing again.

#![no_main]

use gpuc_isa_amdgpu::{Form, Operand, Processor, Statement, Target, Variable, encode, parse, parse_opcodes};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let variables = [(Operand::Vgpr(0), 1), (Operand::Vgpr(2), 2), (Operand::Sgpr(4), 4), (Operand::Agpr(0), 4)];
    let variables = variables.map(|(first, dwords)| Some(Variable { first, dwords }));
    for target in Processor::all().iter().map(Target::new) {
        parse_opcodes(text, &target);
        for (_, statement) in parse(text, &variables, &target).unwrap_or_default() {
            let Statement::Instruction(instruction, _) = statement else { continue };
            if matches!(instruction.form, Form::DualX | Form::DualY) {
                continue;
            }
            let printed = instruction.display(&target).to_string();
            match parse(&printed, &[], &target).as_deref() {
                Ok([(_, Statement::Instruction(again, _))]) => {
                    assert_eq!(*encode(again, &target), *encode(&instruction, &target), "{printed}");
                }
                other => panic!("{printed}: {other:?}"),
            }
        }
    }
});
