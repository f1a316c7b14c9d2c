//! Calls that are not inlined. Random kernels cover their control flow, and these their other forms.

mod peer;

use crate::harness::{self, Config};
use gpuc::{Compiler, Emit, Options};
use gpuc_frontend::interpreter::{Argument, Launch};
use object::{Object, ObjectSymbol};

/// `body` computes `%r` from the thread's `%id`.
fn kernel(body: &str, rest: &str) -> String {
    format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
         entry:
           %id = call i32 @llvm.amdgcn.workitem.id.x()
           {body}
           %own = getelementptr i32, ptr addrspace(1) %out, i32 %id
           store i32 %r, ptr addrspace(1) %own
           ret void
         }}
         {rest}"
    )
}

/// Checks every configuration, and the interpreter too, also on the module as it is printed in each language.
fn check(body: &str, rest: &str, expected: impl Fn(u32) -> u32) {
    let expected = harness::bytes_of(&(0..70).map(expected).collect::<Vec<_>>(), u32::to_le_bytes);
    let launch = || Launch::new([1; 3], [70, 1, 1], vec![Argument::Buffer(vec![0; expected.len()])]);
    let case = harness::case(&kernel(body, rest), launch());
    for text in [gpuc_frontend::print(&case.module), gpuc_frontend::print_ll(&case.module)] {
        harness::interpret(&harness::case(&text, launch())).unwrap().buffers[0].compare(&expected).unwrap();
    }
    for config in Config::all() {
        let found = config.compile(&case.module).and_then(|object| harness::emulate(&case, &object, 1, 1 << 24));
        assert!(found.unwrap_or_else(|failure| panic!("{config}: {failure}"))[0] == expected, "{config}");
    }
}

fn compile(text: &str, emit: Emit) -> Result<gpuc::Output, gpuc::Error> {
    Compiler::new(Options::new().emit(emit)).compile_text(text)
}

#[test]
fn mutual_recursion() {
    let half = |own, other, base| {
        format!(
            "define internal i32 @{own}(i32 %n) {{
               %ends = icmp eq i32 %n, 0
               br i1 %ends, label %end, label %more
             end:
               ret i32 {base}
             more:
               %m = sub i32 %n, 1
               %rest = call i32 @{other}(i32 %m)
               %sum = add i32 %rest, %n
               ret i32 %sum
             }}\n"
        )
    };
    let functions = half("even", "odd", 1000) + &half("odd", "even", 2000);
    check("%r = call i32 @even(i32 %id)", &functions, |id| id * (id + 1) / 2 + 1000 * (1 + id % 2));
}

#[test]
fn a_table_of_functions_that_differs_by_lane() {
    let rest = "@table = internal addrspace(4) constant [2 x ptr] [ptr @twice, ptr @negated]
        define internal i32 @twice(i8 signext %x) {\n %w = sext i8 %x to i32\n %y = shl i32 %w, 1\n ret i32 %y\n}
        define linkonce_odr i32 @negated(i8 signext %x) {\n %w = sext i8 %x to i32\n %y = sub i32 0, %w\n ret i32 %y\n}";
    let body = "%odd = and i32 %id, 1
        %entry.of = getelementptr ptr, ptr addrspace(4) @table, i32 %odd
        %f = load ptr, ptr addrspace(4) %entry.of
        %r = call i32 %f(i8 signext -3)";
    check(body, rest, |id| if id % 2 == 0 { -6i32 as u32 } else { 3 });
}

#[test]
fn variable_arguments() {
    let rest = "define internal i32 @sum(i32 %first, ...) noinline {
          %list = alloca ptr, addrspace(5)
          %copy = alloca ptr, addrspace(5)
          call void @llvm.va_start.p5(ptr addrspace(5) %list)
          call void @llvm.va_copy.p5(ptr addrspace(5) %copy, ptr addrspace(5) %list)
          %next = load ptr, ptr addrspace(5) %copy
          %a = load i32, ptr %next
          %second = getelementptr i8, ptr %next, i32 4
          %b = load double, ptr %second, align 4
          call void @llvm.va_end.p5(ptr addrspace(5) %list)
          %c = fptoui double %b to i32
          %ab = add i32 %a, %c
          %all = add i32 %ab, %first
          ret i32 %all
        }";
    check("%r = call i32 (i32, ...) @sum(i32 100, i32 %id, double 7.0)", rest, |id| 107 + id);
}

#[test]
fn a_callee_shares_lds_and_a_barrier_with_its_kernel() {
    let rest = r#"@shared = internal addrspace(3) global [70 x i32] poison
        @private = internal addrspace(3) global [70 x i32] poison, align 16
        define internal i32 @neighbour() noinline {
          fence syncscope("workgroup") release
          call void @llvm.amdgcn.s.barrier()
          fence syncscope("workgroup") acquire
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %other = sub i32 69, %id
          %cell = getelementptr i32, ptr addrspace(3) @shared, i32 %other
          %x = load i32, ptr addrspace(3) %cell
          ret i32 %x
        }"#;
    let body = "%cell = getelementptr i32, ptr addrspace(3) @shared, i32 %id
        %mine = getelementptr i32, ptr addrspace(3) @private, i32 %id
        store i32 %id, ptr addrspace(3) %cell
        store i32 500, ptr addrspace(3) %mine
        %x = call i32 @neighbour()
        %y = load i32, ptr addrspace(3) %mine
        %r = add i32 %x, %y";
    check(body, rest, |id| 569 - id);
}

#[test]
fn a_frame_that_is_large_and_more_aligned_than_the_stack() {
    let rest = "define internal i32 @leaf(i32 %x) noinline {\n ret i32 %x\n}
        define internal i32 @large(i32 %i) noinline {
          %array = alloca [3000 x i32], align 128, addrspace(5)
          %cell = getelementptr i32, ptr addrspace(5) %array, i32 %i
          store volatile ptr addrspace(5) %array, ptr addrspace(5) %cell
          %same = call i32 @leaf(i32 %i)
          %address = load volatile i32, ptr addrspace(5) %cell
          %excess = and i32 %address, 127
          %sum = add i32 %excess, %same
          ret i32 %sum
        }";
    let body = "%small = alloca i32, addrspace(5)\n store volatile i32 0, ptr addrspace(5) %small\n %r = call i32 @large(i32 %id)";
    check(body, rest, |id| id);
}

#[test]
fn inlining_stops_at_its_budget() {
    let level = |n| {
        format!(
            "define internal i32 @f{n}(i32 %x) {{\n%a = call i32 @f{m}(i32 %x)\n%b = call i32 @f{m}(i32 %a)\nret i32 %b\n}}\n",
            m = n + 1
        )
    };
    let leaf = "define internal i32 @f40(i32 %x) {\n%y = mul i32 %x, %x\nret i32 %y\n}";
    let output =
        compile(&kernel("%r = call i32 @f0(i32 %id)", &((0..40).map(level).collect::<String>() + leaf)), Emit::Object);
    assert!(output.unwrap().bytes.len() < 1 << 20);
}

#[test]
fn a_kernel_has_room_for_its_deepest_chain_of_calls() {
    let user = |name, bytes, call| {
        format!(
            "define internal void @{name}() noinline {{\n%a = alloca [{bytes} x i8], addrspace(5)\nstore volatile i8 0, ptr addrspace(5) %a\n{call}\nret void\n}}\n"
        )
    };
    let rest = user("inner", 1024, "") + &user("outer", 2048, "call void @inner()") + &user("other", 2560, "");
    let text = kernel("call void @outer()\ncall void @other()\n%r = add i32 %id, 1", &rest);
    assert!((3072..3200).contains(&compile(&text, Emit::Object).unwrap().kernels[0].scratch_bytes));
    let is_dynamic = |text: &str| {
        String::from_utf8(compile(text, Emit::Assembly).unwrap().bytes).unwrap().contains("uses_dynamic_stack 1")
    };
    assert!(!is_dynamic(&text));
    assert!(is_dynamic(&text.replace("call void @inner()", "call void @outer()")));
}

#[test]
fn exported_and_external_functions_are_for_the_linker() {
    let rest = "declare i32 @elsewhere(i32)
        define weak i32 @replaceable(i32 %x) {\n ret i32 %x\n}
        define i32 @unused(i32 %x) {\n ret i32 %x\n}
        define linkonce_odr i32 @discarded(i32 %x) {\n ret i32 %x\n}
        @second = alias i32 (i32), ptr @unused";
    let text = kernel("%x = call i32 @elsewhere(i32 %id)\n%r = call i32 @replaceable(i32 %x)", rest);
    let bytes = compile(&text, Emit::Object).unwrap().bytes;
    let file = object::File::parse(&*bytes).unwrap();
    let find = |name| file.symbol_by_name(name).map(|symbol| (symbol.is_undefined(), symbol.is_weak()));
    let found = ["elsewhere", "replaceable", "unused", "second", "discarded"].map(find);
    assert_eq!(found, [Some((true, false)), Some((false, true)), Some((false, false)), Some((false, false)), None]);
    assert!(compile(&text, Emit::Hsaco).unwrap_err().message.contains("`elsewhere` is not defined"));
}

#[test]
fn an_export_that_cannot_be_compiled_does_not_stop_the_kernels() {
    for body in [
        "%x = alloca x86_fp80, addrspace(5)",
        "%x = call i32 @llvm.amdgcn.permlane64.i32(i32 0)\nstore i32 %x, ptr null",
    ] {
        let function = format!("define void @unused() {{\n{body}\nret void\n}}");
        let output = compile(&kernel("%r = add i32 %id, 1", &function), Emit::Object).unwrap();
        assert!(output.warnings[0].message.starts_with("exported functions are left out"), "{body}");
        assert_eq!(compile(&function, Emit::Object).unwrap_err().kind, gpuc::ErrorKind::Input);
    }
}

#[test]
fn an_alloca_may_follow_an_operation_that_becomes_a_loop() {
    let body = "%most = call i32 @llvm.amdgcn.wave.reduce.umin.i32(i32 %id, i32 0)
        %array = alloca [70 x i32], addrspace(5)
        %cell = getelementptr i32, ptr addrspace(5) %array, i32 %id
        store volatile i32 %most, ptr addrspace(5) %cell
        %low = load volatile i32, ptr addrspace(5) %cell
        %r = and i32 %low, 31";
    check(body, "", |_| 0);
}

#[test]
fn a_call_of_another_type_than_its_callee_passes_what_it_has() {
    let rest = "define internal float @negate(float %x) {\n %y = fneg float %x\n ret float %y\n}";
    let case = harness::case(
        &kernel("%r = call i32 @negate(i32 %id)", rest),
        Launch::new([1; 3], [2, 1, 1], vec![Argument::Buffer(vec![0; 8])]),
    );
    let found = harness::emulate(&case, &Config::all()[0].compile(&case.module).unwrap(), 1, 1 << 20).unwrap();
    assert_eq!(harness::values_of(&found[0], u32::from_le_bytes), [1 << 31, 1 << 31 | 1]);
}

#[test]
fn on_gfx90a_objects_must_agree_on_their_kind_of_stack() {
    let text = kernel("%r = call i32 @elsewhere(i32 %id)", "declare i32 @elsewhere(i32)");
    let compile = |features| Compiler::new(Options::new().processor("gfx90a").attributes(features)).compile_text(&text);
    assert!(compile("").unwrap_err().message.contains("+enable-flat-scratch"));
    assert!(compile("+enable-flat-scratch").is_ok());
}
