//! The passes round legalization keep what a kernel computes: each kernel is interpreted before and after them.

mod accesses;
mod atomics;
mod control_flow;
mod kernels;
mod memory;
mod polish;

use fastrand::Rng;
use gpuc_frontend::interpreter::{self, Argument, Launch};
use gpuc_frontend::ir::{Function, Module, Opcode, Value};
use gpuc_isa_amdgpu::Target;
use gpuc_lowering::legalize::legalize;
use gpuc_lowering::polish::polish;
use gpuc_lowering::prepare::prepare;
use gpuc_target_amdgpu::capabilities::AmdgpuCapabilities;
use gpuc_target_amdgpu::expand::Expansions;
use gpuc_target_amdgpu::object::Arguments;

const THREADS: u32 = 5;
/// The bytes of each buffer that are one thread's own.
const SHARE: usize = 1024;

/// A kernel in which `%id` is the thread, `%in` and `%out` are its shares of two buffers, and `%x` is random.
fn kernel(body: &str, rest: &str) -> String {
    format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %outs, ptr addrspace(1) noalias %ins, ptr %flat) {{
         entry:
           %id = call i32 @llvm.amdgcn.workitem.id.x()
           %out = getelementptr [{SHARE} x i8], ptr addrspace(1) %outs, i32 %id
           %in = getelementptr [{SHARE} x i8], ptr addrspace(1) %ins, i32 %id
           %x = load i32, ptr addrspace(1) %in
           {body}
           ret void
         }}
         {rest}"
    )
}

fn capabilities(processor: &str) -> AmdgpuCapabilities {
    AmdgpuCapabilities(Target::parse(processor).unwrap())
}

fn read(text: &str) -> Module {
    gpuc_frontend::read(text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// Gives the kernel as prepared, legalized and polished, having checked that it still computes what it did.
fn check_for(processor: &str, text: &str) -> [Function; 3] {
    let (module, capabilities) = (read(text), capabilities(processor));
    let id = module.kernels().next().unwrap();
    let mut rng = Rng::with_seed(1);
    let buffers = (0..3).map(|_| Argument::Buffer((0..SHARE * THREADS as usize).map(|_| rng.u8(..)).collect()));
    let launch = Launch::new([1; 3], [THREADS, 1, 1], buffers.collect());
    let before =
        interpreter::run(&module, &module.functions[id], &launch).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let mut prepared = module.functions[id].clone();
    prepare(&module, &mut prepared, &capabilities).unwrap();
    let arguments = Arguments::new(&prepared, &module).unwrap();
    let expansions = Expansions::new(&capabilities.0, &arguments.layout);
    let mut polished = legalize(&prepared, &mut Default::default(), &module.aggregates, &expansions, &mut 0).unwrap();
    let legal = polished.function.clone();
    polish(&mut polished, &mut Default::default());
    let polished = polished.function;
    for function in [&prepared, &polished] {
        let fail = |error: &dyn std::fmt::Display| panic!("{error}\n{text}");
        assert_prepared(&module, function);
        match interpreter::run(&module, function, &launch) {
            Ok(after) => before.compare(&after).unwrap_or_else(|error| fail(&error)),
            Err(error) => fail(&error),
        }
    }
    [prepared, legal, polished]
}

fn prepared(body: &str, rest: &str) -> Function {
    let [function, ..] = check_for("gfx942", &kernel(body, rest));
    function
}

fn polished(body: &str, rest: &str) -> Function {
    let [.., function] = check_for("gfx942", &kernel(body, rest));
    function
}

fn assert_prepared(module: &Module, function: &Function) {
    gpuc_frontend::verify_function(module, function).unwrap_or_else(|error| panic!("{}: {error}", function.name));
    for opcode in [Opcode::Call, Opcode::Switch, Opcode::MemCopy, Opcode::MemMove, Opcode::MemSet] {
        assert_eq!(count(function, opcode), 0, "{opcode:?} is left in {}", function.name);
    }
    for block in function.blocks() {
        if let &[yes, no] = function.outgoing_edges(block) {
            assert_ne!(function.edge_target(yes), function.edge_target(no));
        }
        let mut used = function.instructions(block).iter().flat_map(|&instruction| function.operands(instruction));
        assert!(used.all(|&value| function.block_of(value) <= Some(block)), "a use comes before its definition");
    }
}

fn find(function: &Function, opcode: Opcode) -> impl Iterator<Item = Value> {
    let instructions = function.blocks().flat_map(|block| function.instructions(block).iter().copied());
    instructions.filter(move |&instruction| function[instruction].opcode == opcode)
}

fn count(function: &Function, opcode: Opcode) -> usize {
    find(function, opcode).count()
}
