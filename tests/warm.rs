//! A warm compiler takes its tables from the thread's context. This is a binary of its own, for the counting allocator.

use gpuc::{Compiler, Options};

/// A kernel of so many divergent diamonds.
fn kernel(diamonds: usize) -> String {
    let diamond = |n: usize| {
        let m = n + 1;
        format!(
            "%c{n} = icmp ult %x{n}, {m}\nbranch %c{n}, t{n}, j{n}(%x{n})\nt{n}:\n%y{n}: i32 = load volatile %p\njump j{n}(%y{n})\nj{n}(%x{m}: i32):\n"
        )
    };
    let body: String = (0..diamonds).map(diamond).collect();
    format!("gpuc 1\nkernel @k(%p: ptr(global)) {{\n%x0 = workitem.id.x\n{body}store %p, %x{diamonds}\nreturn\n}}")
}

fn allocations(text: &str) -> u64 {
    let compiler = Compiler::new(Options::new().verify(false));
    // Buffers of one type change roles until each is large enough for any.
    (0..50).for_each(|_| drop(compiler.compile_text(text).unwrap()));
    allocation_counter::measure(|| drop(compiler.compile_text(text))).count_total
}

/// What is left is the module, the output, and the reader's tables of names, which borrow from the text.
#[test]
fn a_warm_compilation_allocates_little() {
    let [small, large] = [1, 40].map(|diamonds| allocations(&kernel(diamonds)));
    assert!(small <= 70 && large <= 100, "{small} allocations for a small kernel, and {large} for a large one");
}
