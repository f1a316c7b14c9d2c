//! Whole kernels: calls, what is refused, and LLVM's own tests.

use super::{assert_prepared, capabilities, count, kernel, prepared};
use gpuc_frontend::ir::Opcode;
use gpuc_lowering::calls::{Exports, plan};
use gpuc_lowering::prepare::prepare;
use gpuc_target_amdgpu::abi::CONVENTION;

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

fn refusal(body: &str, rest: &str) -> String {
    gpuc::Compiler::default().compile_text(kernel(body, rest)).expect_err("it is refused").message
}

#[test]
fn what_cannot_be_prepared_is_named() {
    let calling = |name: &str, callees: &str| {
        format!("define internal void @{name}() alwaysinline {{\n{callees}\n ret void\n}}\n")
    };
    let twice = |level: u32| calling(&format!("f{level}"), &format!("call void @f{}()\n", level + 1).repeat(2));
    let doubling = (0..40).map(twice).collect::<String>() + &calling("f40", "");
    for (body, rest, expected) in [
        ("call void @f0()", doubling.as_str(), "inlining would add more than"),
        ("atomicrmw add ptr addrspace(1) %out, i32 1 monotonic, align 2", "", "must be aligned to 4 bytes"),
    ] {
        let message = refusal(body, rest);
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn llvm_tests_are_prepared_to_valid_ir() {
    let Some(folder) = gpuc_testing::shared("llvm-tests/codegen") else { return };
    let capabilities = capabilities("gfx1100");
    for path in gpuc_testing::files(&folder, "ll") {
        let text = std::fs::read_to_string(&path).unwrap();
        let mut module = gpuc_frontend::read(&text).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        plan(&mut module, Exports::Dropped, &CONVENTION, |_, _| true).unwrap();
        for kernel in module.kernels() {
            let mut function = module.functions[kernel].clone();
            prepare(&module, &mut function, &capabilities)
                .unwrap_or_else(|error| panic!("{}: {error}", path.display()));
            assert_prepared(&module, &function);
        }
    }
}
