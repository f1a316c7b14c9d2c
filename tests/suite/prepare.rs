//! The passes round legalization keep what a kernel computes: each kernel is interpreted before and after them.

use fastrand::Rng;
use gpuc_frontend::interpreter::{self, Argument, Launch};
use gpuc_frontend::ir::{Access, AddressSpace, Function, Intrinsic, Module, Opcode, Type, Value};
use gpuc_isa_amdgpu::Target;
use gpuc_lowering::legalize::legalize;
use gpuc_lowering::polish::polish;
use gpuc_lowering::prepare::prepare;
use gpuc_target_amdgpu::capabilities::AmdgpuCapabilities;
use gpuc_target_amdgpu::expand::Expansions;
use gpuc_target_amdgpu::object::Arguments;
use std::fmt::Write;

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
    let prepared = prepare(&module, id, &capabilities).unwrap();
    let arguments = Arguments::new(&prepared, &module).unwrap();
    let legal = legalize(&prepared, &module.aggregates, &Expansions::new(&capabilities.0, &arguments.layout)).unwrap();
    let mut polished = legal.clone();
    polish(&mut polished);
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

fn refusal(body: &str, rest: &str) -> String {
    let module = read(&kernel(body, rest));
    prepare(&module, module.kernels().next().unwrap(), &capabilities("gfx942")).err().expect("it is refused").message
}

#[test]
fn needless_blocks_and_parameters_go() {
    let body = "
          %odd = trunc i32 %x to i1
          br i1 true, label %test, label %never
        never:
          br label %join
        test:
          br i1 %odd, label %left, label %right
        left:
          br label %join
        right:
          br label %join
        join:
          %same = phi i32 [0, %never], [%x, %left], [%x, %right]
          %differs = phi i32 [0, %never], [1, %left], [2, %right]
          %sum = add i32 %same, %differs
          store i32 %sum, ptr addrspace(1) %out";
    let function = prepared(body, "");
    assert_eq!((function.block_count(), count(&function, Opcode::Select)), (1, 1));
}

#[test]
fn a_constant_exit_keeps_a_ballot_in_its_cycle() {
    let body = "
          br label %loop
        loop:
          %turn = phi i32 [0, %entry], [%next, %loop], [%next, %vote]
          %next = add i32 %turn, 1
          %mine = icmp eq i32 %turn, %id
          br i1 %mine, label %vote, label %loop
        vote:
          %lanes = call i64 @llvm.amdgcn.ballot.i64(i1 true)
          store i64 %lanes, ptr addrspace(1) %out
          br i1 false, label %loop, label %exit
        exit:";
    assert_eq!(count(&prepared(body, ""), Opcode::Branch), 2);
}

#[test]
fn a_switch_keeps_the_header_of_an_irreducible_cycle() {
    let turn = |name: &str, other: &str| {
        format!(
            "{name}:
               %{name}.left = phi i32 [%id, %entry], [%{other}.next, %{other}]
               %{name}.next = sub i32 %{name}.left, 1
               %{name}.lanes = call i64 @llvm.amdgcn.ballot.i64(i1 true)
               %{name}.slot = getelementptr i64, ptr addrspace(1) %out, i32 %{name}.left
               store i64 %{name}.lanes, ptr addrspace(1) %{name}.slot
               %{name}.done = icmp eq i32 %{name}.left, 0
               br i1 %{name}.done, label %exit, label %{other}\n"
        )
    };
    for (default, case) in [("a", "b"), ("b", "a")] {
        let switch = format!("%odd = and i32 %id, 1\n switch i32 %odd, label %{default} [i32 1, label %{case}]\n");
        prepared(&(switch + &turn("a", "b") + &turn("b", "a") + "exit:"), "");
    }
}

#[test]
fn random_switches_reach_the_same_targets() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..60 {
        let (ty, limit) = rng.choice([("i3", 8), ("i8", 40), ("i64", 40), ("i128", 40)]).unwrap();
        let (density, targets) = (rng.u32(1..=10), rng.u32(1..5));
        let cases = (0..limit).filter_map(|case| (rng.u32(..10) < density).then_some((case - 4, rng.u32(..targets))));
        let cases: String = cases.map(|(case, target)| format!("{ty} {case}, label %case{target}\n")).collect();
        let mut body = format!(
            "br label %loop
             loop:
               %turn = phi i256 [-6, %entry], [%next, %join]
               %tested = trunc i256 %turn to {ty}
               switch {ty} %tested, label %case0 [{cases}]\n"
        );
        (0..4).for_each(|target| writeln!(body, "case{target}: br label %join").unwrap());
        body += "
            join:
              %taken = phi i8 [0, %case0], [1, %case1], [2, %case2], [3, %case3]
              %next = add i256 %turn, 1
              %index = trunc i256 %next to i32
              %first = getelementptr i8, ptr addrspace(1) %out, i32 8
              %slot = getelementptr i8, ptr addrspace(1) %first, i32 %index
              store i8 %taken, ptr addrspace(1) %slot
              %more = icmp slt i32 %index, 40
              br i1 %more, label %loop, label %exit
            exit:";
        prepared(&body, "");
    }
}

#[test]
fn calls_are_inlined_with_their_own_copies() {
    let body = "
        %pair = alloca {i32, i32}, addrspace(5)
        store {i32, i32} {i32 3, i32 4}, ptr addrspace(5) %pair
        %first = call i32 @bump(ptr addrspace(5) byval({i32, i32}) %pair, i32 %x)
        %second = call i32 @bump(ptr addrspace(5) byval({i32, i32}) %pair, i32 %first)
        store i32 %second, ptr addrspace(1) %out";
    let rest = "
        define i32 @bump(ptr addrspace(5) byval({i32, i32}) %pair, i32 %by) {
          %old = load i32, ptr addrspace(5) %pair
          %size = call i32 @size(i32 %by)
          %new = add i32 %old, %size
          store i32 %new, ptr addrspace(5) %pair
          ret i32 %new
        }
        define i32 @size(i32 %value) {
          %negative = icmp slt i32 %value, 0
          br i1 %negative, label %negate, label %keep
        negate:
          %chosen = extractelement <2 x i32> <i32 7, i32 9>, i32 1
          %negated = sub i32 %chosen, %value
          ret i32 %negated
        keep:
          ret i32 %value
        }";
    assert_eq!(count(&prepared(body, rest), Opcode::Alloca), 0);
}

#[test]
fn what_cannot_be_prepared_is_named() {
    let calling = |name: &str, callees: &str| format!("define void @{name}() {{\n{callees}\n ret void\n}}\n");
    let recursive = calling("f", "call void @g()") + &calling("g", "call void @f()");
    let twice = |level: u32| calling(&format!("f{level}"), &format!("call void @f{}()\n", level + 1).repeat(2));
    let doubling = (0..40).map(twice).collect::<String>() + &calling("f40", "");
    let looping = "br label %loop\n loop:\n %new = alloca i32, addrspace(5)\n br label %loop\n exit:";
    for (body, rest, expected) in [
        ("call void @f()", recursive.as_str(), "cannot call `f`: every call is inlined, so recursion"),
        ("call void @f()", "declare void @f()", "cannot call `f`: it is an external function"),
        ("call void @f0()", doubling.as_str(), "inlining would add more than"),
        (looping, "", "`alloca` in a loop"),
        ("atomicrmw add ptr addrspace(1) %out, i32 1 monotonic, align 2", "", "must be aligned to 4 bytes"),
    ] {
        let message = refusal(body, rest);
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn bulk_memory_of_any_length_and_overlap() {
    for bytes in [0, 1, 3, 7, 15, 16, 29, 64, 256, 257, 320, 351] {
        for length in [bytes.to_string(), "%length".into()] {
            let start = format!(
                "%wide = zext i32 %id to i64
                 %length = add i64 %wide, {bytes}
                 %byte = trunc i32 %x to i8
                 %near = getelementptr i8, ptr addrspace(1) %out, i32 5\n"
            );
            let transfer = |name: &str, to: &str, from: &str| {
                format!(
                    "call void @llvm.{name}.p1.p1.i64(ptr addrspace(1) %{to}, ptr addrspace(1) %{from}, i64 {length}, i1 false)"
                )
            };
            let set =
                format!("call void @llvm.memset.p1.i64(ptr addrspace(1) %near, i8 %byte, i64 {length}, i1 false)");
            for call in [
                transfer("memcpy", "near", "in"),
                transfer("memmove", "near", "out"),
                transfer("memmove", "out", "near"),
                set,
            ] {
                prepared(&(start.clone() + &call), "");
            }
        }
    }
}

/// Random loads and stores, some under branches and some at variable offsets, to 64 bytes at `%memory`.
fn random_accesses(rng: &mut Rng, pointer: &str, types: &[&str], unit: u32, indexed: bool) -> String {
    let mut body = String::from("%variable = and i32 %id, 3\n");
    for step in 0..rng.u32(2..16) {
        let (ty, offset) = (rng.choice(types).unwrap(), rng.u32(..32 / unit) * unit);
        let index = if indexed && rng.u32(..4) == 0 { "%variable" } else { "0" };
        let base = if index == "0" { "%memory".into() } else { format!("%base{step}") };
        let branches = rng.u32(..5) == 0;
        if branches {
            let _ = writeln!(body, "%skip{step} = icmp ult i32 %id, {}", rng.u32(1..THREADS));
            let _ = writeln!(body, "br i1 %skip{step}, label %after{step}, label %step{step}\n step{step}:");
        }
        let _ = writeln!(body, "%base{step} = getelementptr i32, {pointer} %memory, i32 {index}");
        let _ = writeln!(body, "%at{step} = getelementptr i8, {pointer} {base}, i32 {offset}");
        let _ = writeln!(body, "%other{step} = getelementptr i8, ptr addrspace(1) %out, i32 {}", 128 + step * 16);
        let (inner, outer) = (format!("{pointer} %at{step}"), format!("ptr addrspace(1) %other{step}"));
        let (from, to) = if rng.bool() { (inner, outer) } else { (outer, inner) };
        let _ = writeln!(
            body,
            "%value{step} = load {ty}, {from}, align {unit}\n store {ty} %value{step}, {to}, align {unit}"
        );
        if branches {
            let _ = writeln!(body, "br label %after{step}\n after{step}:");
        }
    }
    body
}

#[test]
fn allocas_with_mixed_accesses_become_values() {
    let types =
        ["i8", "i16", "i24", "i32", "i64", "<3 x i16>", "<4 x i32>", "ptr addrspace(1)", "{i8, i32}", "[3 x i16]"];
    let mut rng = Rng::with_seed(3);
    for round in 0..300 {
        let unit = 1 << rng.u32(..3);
        let body = format!(
            "%memory = alloca [64 x i8], align 4, addrspace(5)
             call void @llvm.memcpy.p5.p1.i64(ptr addrspace(5) %memory, ptr addrspace(1) %in, i64 {}, i1 false)
             {}",
            rng.choice([0, 10, 64]).unwrap(),
            random_accesses(&mut rng, "ptr addrspace(5)", &types, unit, round % 2 == 0),
        );
        assert_eq!(count(&prepared(&body, ""), Opcode::Alloca), 0, "{body}");
    }
}

#[test]
fn unoptimised_code_loses_its_allocas_and_flat_accesses() {
    let body = "
          %cursor = alloca ptr
          %total = alloca i32
          %where = alloca ptr
          store ptr %total, ptr %where
          store ptr %flat, ptr %cursor
          store i32 0, ptr %total
          %end = getelementptr i32, ptr %flat, i32 9
          br label %loop
        loop:
          %at = load ptr, ptr %cursor
          %term = load i32, ptr %at
          %target = load ptr, ptr %where
          %old = load i32, ptr %target
          %new = add i32 %old, %term
          store i32 %new, ptr %target
          %next = getelementptr i32, ptr %at, i32 1
          store ptr %next, ptr %cursor
          %more = icmp ult ptr %next, %end
          br i1 %more, label %loop, label %exit
        exit:
          %result = load i32, ptr %total
          store i32 %result, ptr addrspace(1) %out";
    let function = prepared(body, "");
    assert_eq!(count(&function, Opcode::Alloca), 0);
    assert_eq!(load_spaces(&function), [AddressSpace::Global]);
}

fn load_spaces(function: &Function) -> Vec<AddressSpace> {
    find(function, Opcode::Load).filter_map(|load| function[function.operands(load)[0]].ty.address_space()).collect()
}

#[test]
fn only_pointers_with_one_address_space_are_narrowed() {
    let body = "
        %odd = trunc i32 %id to i1
        %local = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @shared to ptr), i32 %id
        store i32 %x, ptr %local
        %maybe = select i1 %odd, ptr %local, ptr null
        %missing = icmp eq ptr %maybe, null
        %surely = select i1 %missing, ptr %local, ptr %maybe
        %either = select i1 %missing, ptr %flat, ptr %local
        %first = load i32, ptr %surely
        %second = load i32, ptr %either
        %sum = add i32 %first, %second
        store i32 %sum, ptr addrspace(1) %out
        %slot = getelementptr ptr, ptr addrspace(1) %out, i32 1
        store ptr %maybe, ptr addrspace(1) %slot";
    let function = prepared(body, "@shared = addrspace(3) global [8 x i32] poison");
    assert_eq!(load_spaces(&function), [AddressSpace::Global, AddressSpace::Local, AddressSpace::Flat]);
}

#[test]
fn every_atomic_keeps_its_meaning() {
    let integers = "xchg add sub and nand or xor max min umax umin uinc_wrap udec_wrap usub_cond usub_sat";
    let floats = "xchg fadd fsub fmax fmin fmaximum fminimum";
    let places = [("ptr addrspace(1)", "%out"), ("ptr addrspace(5)", "%own"), ("ptr", "%either")];
    let types = [
        ("i8", integers),
        ("i16", integers),
        ("i32", integers),
        ("i64", integers),
        ("half", floats),
        ("double", floats),
    ];
    for (ty, operations) in types {
        for (pointer, base) in places {
            let mut body = String::from(
                "%own = alloca [256 x i8], align 8, addrspace(5)
                 call void @llvm.memcpy.p5.p1.i64(ptr addrspace(5) %own, ptr addrspace(1) %out, i64 256, i1 false)
                 %own.flat = addrspacecast ptr addrspace(5) %own to ptr
                 %out.flat = addrspacecast ptr addrspace(1) %out to ptr
                 %odd = trunc i32 %id to i1
                 %either = select i1 %odd, ptr %own.flat, ptr %out.flat\n",
            );
            let _ = writeln!(body, "%value = load {ty}, ptr addrspace(1) %in");
            for (index, operation) in operations.split(' ').enumerate() {
                let _ = writeln!(
                    body,
                    "%at{index} = getelementptr {ty}, {pointer} {base}, i32 {index}
                     %old{index} = atomicrmw {operation} {pointer} %at{index}, {ty} %value monotonic
                     %slot{index} = getelementptr i64, ptr addrspace(1) %out, i32 {}
                     store {ty} %old{index}, ptr addrspace(1) %slot{index}",
                    index + 32
                );
            }
            if operations == integers {
                let _ = writeln!(body, "cmpxchg {pointer} %at0, {ty} %value, {ty} 7 monotonic monotonic");
                let _ = writeln!(body, "cmpxchg {pointer} %at1, {ty} %value, {ty} 7 monotonic monotonic");
            }
            body += "%copy = getelementptr i8, ptr addrspace(1) %out, i32 512
                     call void @llvm.memcpy.p1.p5.i64(ptr addrspace(1) %copy, ptr addrspace(5) %own, i64 256, i1 false)";
            prepared(&body, "");
        }
    }
}

#[test]
fn contended_atomics_are_native_where_the_processor_allows() {
    for (processor, operation, native) in [
        ("gfx942", r#"xor ptr addrspace(1) %outs, i32 %x syncscope("agent") monotonic"#, true),
        ("gfx1100", r#"xor ptr addrspace(1) %outs, i32 %x syncscope("agent") monotonic"#, false),
        ("gfx942", "xor ptr addrspace(1) %outs, i32 %x monotonic", false),
        ("gfx1100", "xor ptr addrspace(1) %outs, i32 %x monotonic, !amdgpu.no.fine.grained.memory !{}", true),
        ("gfx1100", "add ptr addrspace(1) %outs, i32 %x monotonic", true),
        ("gfx942", "add ptr addrspace(1) %outs, i8 77 monotonic", false),
    ] {
        let [function, ..] = check_for(processor, &kernel(&format!("atomicrmw {operation}"), ""));
        assert_eq!(count(&function, Opcode::AtomicRmw) == 1, native, "{processor}: {operation}");
    }
}

#[test]
fn a_load_is_unclobbered_unless_a_write_can_come_first() {
    let (load, store) = ("%loaded = load i32, ptr addrspace(1) %out\n", "store i32 1, ptr addrspace(1) %out\n");
    let fence = |scope: &str| format!("fence syncscope(\"{scope}\") acq_rel\n");
    let looping = format!(
        "br label %loop\n loop:\n {load}{store} %again = icmp ne i32 %loaded, 1\n br i1 %again, label %loop, label %exit\n exit:"
    );
    for (body, unclobbered) in [
        (format!("{load}{store}"), true),
        (format!("{store}{load}"), false),
        (format!("store i32 1, ptr addrspace(1) %in\n{load}"), true),
        (looping, false),
        (fence("agent") + load, false),
        (fence("workgroup") + load + store, true),
        (fence("workgroup") + load + store + &fence("workgroup"), false),
    ] {
        let function = prepared(&body, "");
        let accesses: Vec<Access> = find(&function, Opcode::Load).map(|load| function[load].access()).collect();
        assert_eq!((accesses[1].unclobbered, accesses[1].invariant), (unclobbered, false), "{body}");
        assert_eq!(accesses[0].invariant, !body.contains("%in"), "{body}");
    }
}

#[test]
fn merged_accesses_touch_the_same_bytes() {
    let mut rng = Rng::with_seed(4);
    let (mut before, mut after) = (0, 0);
    let kinds: [(&[&str], u32); 3] = [
        (&["i32", "i32", "i64", "<2 x i32>", "<3 x i32>"], 4),
        (&["i16", "<3 x i16>", "<2 x half>"], 2),
        (&["i8", "<3 x i8>", "i16"], 1),
    ];
    for (types, unit) in kinds.into_iter().cycle().take(450) {
        let accesses = random_accesses(&mut rng, "ptr addrspace(1)", types, unit, true);
        let body = format!("%memory = getelementptr i8, ptr addrspace(1) %out, i32 128\n{accesses}");
        let count_accesses = |function: &Function| count(function, Opcode::Load) + count(function, Opcode::Store);
        let [_, legal, polished] = check_for("gfx942", &kernel(&body, ""));
        before += count_accesses(&legal);
        after += count_accesses(&polished);
    }
    assert!(after < before);
}

#[test]
fn narrow_accesses_are_merged_into_dwords() {
    for (narrow, extension, accesses) in
        [("i8", "sext", 9), ("i8", "zext", 9), ("i16", "sext", 2), ("half", "fpext", 2), ("bfloat", "fpext", 2)]
    {
        let wide = if extension == "fpext" { "float" } else { "i32" };
        let mut body = String::from("%copies = getelementptr i8, ptr addrspace(1) %out, i32 64\n");
        for index in [3, 0, 1, 2, 7, 6, 5, 4] {
            let _ = writeln!(
                body,
                "%from{index} = getelementptr {narrow}, ptr addrspace(1) %in, i32 {index}
                 %value{index} = load {narrow}, ptr addrspace(1) %from{index}
                 %wide{index} = {extension} {narrow} %value{index} to {wide}
                 %to{index} = getelementptr {wide}, ptr addrspace(1) %out, i32 {index}
                 store {wide} %wide{index}, ptr addrspace(1) %to{index}
                 %copy{index} = getelementptr {narrow}, ptr addrspace(1) %copies, i32 {}
                 store {narrow} %value{index}, ptr addrspace(1) %copy{index}",
                7 - index
            );
        }
        let function = polished(&body, "");
        // The arguments take one load, and the wide values two stores.
        assert_eq!(count(&function, Opcode::Load) + count(&function, Opcode::Store), accesses + 3, "{narrow}");
    }
}

#[test]
fn volatile_accesses_stay_apart() {
    let body = "
        %next = getelementptr i16, ptr addrspace(1) %out, i32 1
        %first = load volatile i16, ptr addrspace(1) %out
        %second = load volatile i16, ptr addrspace(1) %next
        store volatile i16 %second, ptr addrspace(1) %out
        store volatile i16 %first, ptr addrspace(1) %next";
    assert_eq!(count(&polished(body, ""), Opcode::Store), 2);
}

#[test]
fn indices_share_an_address_only_if_they_cannot_wrap_apart() {
    for (step, flags, shared) in [(4, "", true), (6, "", false), (6, "nsw", true)] {
        let mut body = format!(
            "br label %loop
             loop:
               %turn = phi i32 [0, %entry], [%next, %loop]
               %start = shl i32 %x, 2
               %small = ashr i32 %start, 30
               %first = mul i32 %small, %small
               %row = shl i32 %first, 4
               %next = add i32 %turn, {step}\n"
        );
        for index in 0..4 {
            let _ = writeln!(
                body,
                "%column{index} = add {flags} i32 %turn, {index}
                 %index{index} = add {flags} i32 %row, %column{index}
                 %at{index} = getelementptr i32, ptr addrspace(1) %out, i32 %index{index}
                 store i32 %index{index}, ptr addrspace(1) %at{index}"
            );
        }
        body += "%more = icmp ult i32 %next, %id\n br i1 %more, label %loop, label %exit\n exit:";
        assert_eq!(count(&polished(&body, ""), Opcode::Store) == 1, shared, "{step} {flags}");
    }
}

#[test]
fn invariants_leave_their_loops() {
    let body = "
          br label %loop
        loop:
          %turn = phi i32 [0, %entry], [%next, %loop]
          %square = mul i32 %x, %x
          %sum = xor i32 %square, %turn
          store i32 %sum, ptr addrspace(1) %out
          %next = add i32 %turn, 1
          %more = icmp ult i32 %turn, %id
          br i1 %more, label %loop, label %exit
        exit:";
    let function = polished(body, "");
    let is_in_entry = |opcode| find(&function, opcode).all(|value| function.block_of(value) == Some(function.entry()));
    assert!(is_in_entry(Opcode::Mul) && !is_in_entry(Opcode::Xor));
}

#[test]
fn only_a_divergent_resource_gets_a_waterfall_loop() {
    for (base, lane_reads) in [("%in", 4), ("%ins", 0)] {
        let body = format!(
            "%resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) {base}, i16 0, i64 64, i32 159744)
             %pair = call <2 x i32> @llvm.amdgcn.raw.ptr.buffer.load.v2i32(ptr addrspace(8) %resource, i32 8, i32 0, i32 0)
             store <2 x i32> %pair, ptr addrspace(1) %out"
        );
        let function = polished(&body, "");
        assert_eq!(count(&function, Opcode::Intrinsic(Intrinsic::ReadFirstLane)), lane_reads);
        assert!(
            function
                .blocks()
                .skip(1)
                .flat_map(|block| function.parameters(block))
                .all(|&value| function[value].ty == Type::I32)
        );
    }
}

#[test]
fn llvm_tests_are_prepared_to_valid_ir() {
    let Some(folder) = gpuc_testing::shared("llvm-tests/codegen") else { return };
    let capabilities = capabilities("gfx1100");
    let mut prepared = 0;
    for path in gpuc_testing::files(&folder, "ll") {
        let Ok(module) = gpuc_frontend::read(&std::fs::read_to_string(path).unwrap()) else { continue };
        for function in module.kernels().filter_map(|kernel| prepare(&module, kernel, &capabilities).ok()) {
            assert_prepared(&module, &function);
            prepared += 1;
        }
    }
    assert!(prepared > 100);
}
