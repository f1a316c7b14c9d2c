//! `--link`: which definition a name stands for, and what is left out.

use crate::bitcode::assemble;
use crate::harness::{self, values_of};
use gpuc::{Compiler, Options};
use gpuc_frontend::interpreter::{Argument, Launch};
use gpuc_testing::{Tool, project};

fn inputs() -> [Vec<u8>; 3] {
    ["main.ll", "first.ll", "second.ll"].map(|name| std::fs::read(project().join("tests/link").join(name)).unwrap())
}

fn compile([main, first, second]: [Vec<u8>; 3], options: Options) -> Result<Vec<u8>, gpuc::Error> {
    Ok(Compiler::new(options.verify(true).link("first", first).link("second", second)).compile_text(main)?.bytes)
}

fn run(object: &[u8]) -> Vec<u32> {
    let launch = Launch::new([1; 3], [1; 3], vec![Argument::Buffer(vec![0; 20]), Argument::Bytes(vec![1, 0, 0, 0])]);
    let case = harness::case("gpuc 1 kernel @k() { return }", launch);
    values_of(&harness::emulate(&case, &harness::load(object).unwrap(), 1, 1000).unwrap()[0], u32::from_le_bytes)
}

#[test]
fn each_name_finds_its_own_definition() {
    for (processor, version) in [("gfx942", 9402), ("gfx1100", 11000)] {
        assert_eq!(run(&compile(inputs(), Options::new().processor(processor)).unwrap()), [2, 1220, 2, 7, version]);
    }
}

#[test]
fn any_input_may_be_bitcode() {
    let Some(assembler) = Tool::find("llvm-as-22") else { return };
    let (texts, expected) = (inputs(), compile(inputs(), Options::new()).unwrap());
    let bitcode = texts.each_ref().map(|text| assemble(&assembler, text).unwrap());
    for choice in 1..8 {
        let mixed = std::array::from_fn(|index| [&texts, &bitcode][choice >> index & 1][index].clone());
        assert!(compile(mixed, Options::new()).unwrap() == expected, "{choice:03b}");
    }
}

#[test]
fn a_control_constant_that_is_defined_has_its_own_value() {
    let mut inputs = inputs();
    inputs[2].extend(b"@__oclc_ISA_version = linkonce_odr protected addrspace(4) constant i32 9010");
    assert_eq!(run(&compile(inputs, Options::new()).unwrap())[4], 9010);
}

#[test]
fn an_error_names_the_library() {
    let cases = [
        ("icmp eq", "icmp ne", "the intrinsic `llvm.amdgcn.kill` is not supported (in `@first` of first)"),
        (
            "call i32 @callback()",
            "call i32 @of_no_processor()",
            "the type `fp128` is not supported (in `@of_no_processor` of first)",
        ),
        (
            "ret i32 %all",
            "retrun",
            "expected a terminator to end the block, found `retrun` (in `@first` of first, line 37)",
        ),
        ("@table = ", "\0", "the input is a binary file: gpuc compiles `.ir`, `.ll` and `.bc` files (in first)"),
    ];
    for (old, new, message) in cases {
        let mut inputs = inputs();
        inputs[1] = String::from_utf8_lossy(&inputs[1]).replace(old, new).into();
        let error = compile(inputs, Options::new()).unwrap_err();
        assert_eq!((&*error.message, error.location), (message, None));
    }
}
