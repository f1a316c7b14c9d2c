//! Whole kernels: random ones, arguments, what the simplifier must find, and what is refused.

use super::harness::make_legal;
use gpuc_frontend::interpreter::{self, Argument, Launch};
use gpuc_frontend::ir::{Function, Opcode};
use gpuc_frontend::{print, print_function};
use gpuc_generator::{Case, Profile, generate, reduce};

fn read(parameters: &str, body: &str) -> gpuc_frontend::ir::Module {
    let body = body.replace(';', "\n");
    let text = format!("define amdgpu_kernel void @k(ptr addrspace(1) %out{parameters}) {{\n{body}\nret void\n}}");
    gpuc_frontend::read(&text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn count(function: &Function, opcode: Opcode) -> usize {
    let instructions = function.blocks().flat_map(|block| function.instructions(block));
    instructions.filter(|&&instruction| function[instruction].opcode == opcode).count()
}

#[test]
fn random_kernels_keep_their_results() {
    for seed in 0..300 {
        let (processor, lanes) = [("gfx942", 64), ("gfx1100", 32)][seed as usize / 7 % 2];
        let case = generate(seed, Profile::for_seed(seed), lanes);
        let failure = |case: &Case| {
            let (before, legal) = (case.interpret().ok()?, make_legal(&case.module, processor).unwrap());
            let problem = match interpreter::run(&case.module, &legal, &case.launch) {
                Ok(after) => before.compare(&after).err()?.to_string(),
                Err(error) => error.to_string(),
            };
            Some(format!("{problem}\n{}\n{}", print(&case.module), print_function(&case.module, &legal)))
        };
        assert!(case.interpret().is_ok());
        if failure(&case).is_some() {
            panic!("seed {seed}: {}", failure(&reduce(&case, &mut |case| failure(case).is_some())).unwrap());
        }
    }
}

#[test]
fn arguments_of_every_type_are_read_as_dwords() {
    let types = [("i1", 1), ("i8", 1), ("half", 2), ("<3 x i8>", 3), ("i64", 8), ("{i8, i16, float}", 8), ("i128", 16)];
    let parameters: String = (0..).zip(types).map(|(index, (ty, _))| format!(", {ty} %v{index}")).collect();
    let store = |(index, (ty, _))| {
        let place = format!("%p{index} = getelementptr i128, ptr addrspace(1) %out, i32 {index}");
        format!("{place}; store {ty} %v{index}, ptr addrspace(1) %p{index};")
    };
    let module = read(&parameters, &(0..).zip(types).map(store).collect::<String>());
    let values = (1..).zip(types).map(|(first, (_, size))| Argument::Bytes((first..first + size).collect()));
    let launch = Launch::new([1; 3], [1; 3], [Argument::Buffer(vec![0; 128])].into_iter().chain(values).collect());
    let legal = make_legal(&module, "gfx942").unwrap();
    let [before, after] = [&module.functions.values().next().unwrap(), &&legal]
        .map(|kernel| interpreter::run(&module, kernel, &launch).unwrap());
    before.compare(&after).unwrap();
    let loads =
        legal.instructions(legal.entry()).iter().map(|&value| legal[value]).filter(|node| node.opcode == Opcode::Load);
    assert!(loads.map(|load| load.access()).all(|access| access.alignment >= 4 && access.narrowing.name().is_empty()));
}

#[test]
fn simplifications() {
    let load = |ty: &str| format!("%v = load {ty}, ptr addrspace(1) %in, align 16;");
    let rows = [
        // Packed data that only moves is never taken apart.
        (load("<16 x i8>") + "%r = bitcast <16 x i8> %v to <8 x half>", "<8 x half>", Opcode::ExtractElement, 0),
        (load("<4 x float>") + "%r = extractelement <4 x float> %v, i32 2", "float", Opcode::ExtractElement, 0),
        (load("i8") + "%r = sext i8 %v to i32", "i32", Opcode::AShr, 0),
        (load("i8") + "%r = zext i8 %v to i32", "i32", Opcode::And, 0),
        (load("i32") + "%a = mul i32 %v, 9; %b = mul i32 9, %v; %r = sub i32 %a, %b", "i32", Opcode::Mul, 0),
        (load("float") + "%m = fmul contract float %v, %v; %r = fsub contract float 1.0, %m", "float", Opcode::Fma, 1),
        (load("float") + "%m = fmul float %v, %v; %r = fadd contract float %m, %v", "float", Opcode::Fma, 0),
        (
            load("i32")
                + "%c = icmp ult i32 %v, 0; br i1 %c, label %x, label %y; x:; unreachable; y:; %r = add i32 %v, 0",
            "i32",
            Opcode::Branch,
            0,
        ),
    ];
    for (body, ty, opcode, expected) in rows {
        let module = read(", ptr addrspace(1) %in", &format!("{body}; store {ty} %r, ptr addrspace(1) %out"));
        assert_eq!(count(&make_legal(&module, "gfx942").unwrap(), opcode), expected, "{body}");
    }
}

#[test]
fn refusals_name_the_construct() {
    let rows = [
        ("%r = call double @llvm.sin(double %x); store double %r, ptr addrspace(1) %out", "`sin` is not supported"),
        ("store <9999 x i1> zeroinitializer, ptr addrspace(1) %out", "too large"),
    ];
    for (body, expected) in rows {
        let error = make_legal(&read(", double %x", body), "gfx942").err().expect("it is refused");
        assert!(error.message.contains(expected) && error.position.offset().is_some(), "{error}");
    }
}
