//! Random expressions, made of the constants and shapes that the simplifier's rules look for.

use super::harness::operation;
use crate::harness::{self, Config, Target};
use fastrand::Rng;
use gpuc_frontend::interpreter::{Argument, Launch};
use gpuc_testing::Tool;
use rayon::prelude::*;

const WIDTHS: [u32; 6] = [8, 16, 32, 32, 64, 64];

struct Writer {
    random: Rng,
    text: String,
    /// The name and the width of each value.
    values: Vec<(String, u32)>,
}

impl Writer {
    fn define(&mut self, width: u32, instruction: String) -> String {
        let name = format!("%v{}", self.values.len());
        self.text += &format!("{name} = {instruction};");
        self.values.push((name.clone(), width));
        name
    }

    fn pick(&mut self, options: &[&'static str]) -> &'static str {
        options[self.random.usize(..options.len())]
    }

    /// Most often the newest value, so that chains form.
    fn value(&mut self, width: u32) -> String {
        let back = if self.random.bool() { 0 } else { self.random.usize(..self.values.len()) };
        let (name, from) = self.values[self.values.len() - 1 - back].clone();
        let cast = match from.cmp(&width) {
            std::cmp::Ordering::Equal => return name,
            std::cmp::Ordering::Greater => "trunc",
            std::cmp::Ordering::Less => self.pick(&["zext", "sext"]),
        };
        self.define(width, format!("{cast} i{from} {name} to i{width}"))
    }

    fn amount(&mut self, width: u32) -> u32 {
        [1, 2, 8, 16, 24, 31, 32, width - 1][self.random.usize(..8)] % width
    }

    fn operand(&mut self, width: u32) -> String {
        let bit = 1_i64 << self.amount(width);
        let constant = match self.random.u8(..9) {
            0 => bit,
            1 => bit.wrapping_sub(1),
            2 => bit.wrapping_neg(),
            3 | 4 => self.random.i64(-2..6),
            _ => return self.value(width),
        };
        (constant << (64 - width) >> (64 - width)).to_string()
    }

    fn step(&mut self, width: u32) {
        let (x, y, ty) = (self.value(width), self.operand(width), format!("i{width}"));
        let instruction = match self.random.u8(..14) {
            0..=2 => {
                format!("{} {} {ty} {x}, {y}", self.pick(&["add", "add", "sub", "mul"]), self.pick(&["", "nsw", "nuw"]))
            }
            3..=5 => format!("{} {ty} {x}, {y}", self.pick(&["and", "and", "or", "or disjoint", "xor"])),
            6..=8 => format!(
                "{} {ty} {x}, {}",
                self.pick(&["shl", "shl nsw", "shl nuw", "lshr", "lshr", "ashr"]),
                self.amount(width)
            ),
            9 => format!(
                "call {ty} @llvm.{}.{ty}({ty} {x}, {ty} {y})",
                self.pick(&["umin", "umax", "smin", "smax", "usub.sat", "uadd.sat", "sadd.sat", "ssub.sat"])
            ),
            10 => {
                let condition = self.pick(&["eq", "ne", "ult", "uge", "slt", "sgt", "sle"]);
                let truth = self.define(1, format!("icmp {condition} {ty} {x}, {y}"));
                let arms = if self.random.bool() { [x, y] } else { [self.operand(width), self.operand(width)] };
                format!("select i1 {truth}, {ty} {}, {ty} {}", arms[0], arms[1])
            }
            11 => self.by_way_of_floats(&ty, [x, y]),
            12 => {
                let (name, amount) = (self.pick(&["fshl", "fshr"]), self.operand(width));
                format!("call {ty} @llvm.{name}.{ty}({ty} {x}, {ty} {y}, {ty} {amount})")
            }
            _ => {
                let pointer = format!("ptr addrspace({})", self.pick(&["1", "3"]));
                let (name, element) = (format!("%p{}", self.values.len()), self.pick(&["i8", "i32", "[3 x i32]"]));
                self.text += &format!("{name}.base = inttoptr {ty} {y} to {pointer};");
                self.text += &format!("{name} = getelementptr {element}, {pointer} {name}.base, {ty} {x};");
                format!("ptrtoint {pointer} {name} to {ty}")
            }
        };
        self.define(width, instruction);
    }

    fn by_way_of_floats(&mut self, ty: &str, operands: [String; 2]) -> String {
        let (float, suffix) = [("half", "f16"), ("float", "f32"), ("double", "f64")][self.random.usize(..3)];
        let name = format!("%f{}", self.values.len());
        for (index, operand) in operands.iter().enumerate() {
            let conversion = self.pick(&["sitofp", "uitofp"]);
            self.text += &format!("{name}.{index} = {conversion} {ty} {operand} to {float};");
        }
        let operation = match self.pick(&["fadd", "fsub", "fmul", "minnum", "maximum", "copysign"]) {
            opcode if opcode.starts_with('f') => format!("{opcode} {float} {name}.0, {name}.1"),
            function => format!("call {float} @llvm.{function}.{suffix}({float} {name}.0, {float} {name}.1)"),
        };
        self.text += &format!("{name} = {operation};");
        format!("call {ty} @llvm.{}.sat.{ty}.{suffix}({float} {name})", self.pick(&["fptosi", "fptoui"]))
    }
}

/// Instructions that make `%r` from `i64 %a` and `i32 %b`, and more that make a `%w` which is poison if any step is.
fn expression(seed: u64) -> (String, String) {
    let values = vec![("%a".into(), 64), ("%b".into(), 32)];
    let mut writer = Writer { random: Rng::with_seed(seed), text: String::new(), values };
    let mut width = 0;
    for step in 0..writer.random.u8(2..8) {
        if step == 0 || writer.random.u8(..3) == 0 {
            width = WIDTHS[writer.random.usize(..WIDTHS.len())];
        }
        writer.step(width);
    }
    let result = writer.value(64);
    let body = format!("{} %r = bitcast i64 {result} to i64", std::mem::take(&mut writer.text));
    let mut all = "0".to_string();
    for (name, width) in writer.values.clone() {
        let long = writer.define(64, format!("{} i{width} {name} to i64", if width < 64 { "zext" } else { "bitcast" }));
        all = writer.define(64, format!("xor i64 {all}, {long}"));
    }
    (body, format!("{} %w = bitcast i64 {all} to i64", writer.text))
}

/// `GPUC_EXPRESSIONS` asks for more of them.
fn seeds() -> std::ops::Range<u64> {
    0..harness::setting("GPUC_EXPRESSIONS").unwrap_or(300)
}

#[test]
fn rules_keep_every_defined_bit() {
    for (body, witness) in seeds().map(expression) {
        operation("i64", &["i64", "i32"], body).witnessed_by(witness).check();
    }
}

/// LLVM's folder shares nothing with our reader, on which both the interpreter and the compiler rest.
#[test]
fn values_are_those_that_opt_folds() {
    let Some(opt) = Tool::find("opt-22") else { return };
    let functions: String =
        seeds().flat_map(|seed| (0..INPUTS).map(move |index| with_constants(seed, index))).collect();
    let text = format!("target triple = \"amdgcn-amd-amdhsa\"\n{functions}");
    let folded = String::from_utf8(opt.run(&["-S", "-passes=instsimplify"], text.as_bytes()).unwrap()).unwrap();
    let returned = folded.lines().filter_map(|line| line.strip_prefix("  ret i64 "));
    let values: Vec<Option<i64>> = returned.map(|value| value.parse().ok()).collect();
    assert_eq!(values.len(), seeds().count() * INPUTS);
    let compared: usize =
        values.par_chunks(INPUTS).enumerate().map(|(seed, values)| compare_with_folded(seed as u64, values)).sum();
    assert!(2 * compared > values.len(), "only {compared} of {} values are folded and not poison", values.len());
}

/// For each expression.
const INPUTS: usize = 8;

fn inputs(seed: u64, index: usize) -> (i64, i32) {
    let mut random = Rng::with_seed(!(seed * INPUTS as u64 + index as u64));
    (random.i64(..) >> random.u32(..64), random.i32(..) >> random.u32(..32))
}

/// A function without arguments that gives the expression's value for one of its inputs.
fn with_constants(seed: u64, index: usize) -> String {
    let ((a, b), body) = (inputs(seed, index), expression(seed).0);
    let body = format!("%a = bitcast i64 {a} to i64; %b = bitcast i32 {b} to i32; {body}; ret i64 %r");
    format!("define i64 @f{seed}.{index}() {{\n{}\n}}\n", body.replace(';', "\n"))
}

/// Each thread computes the expression from memory, and takes it from our own folder. Tells how many values count.
fn compare_with_folded(seed: u64, folded: &[Option<i64>]) -> usize {
    let (body, witness) = expression(seed);
    let choose = |index| {
        format!(
            "%k{index} = call i64 @f{seed}.{index}(); %is{index} = icmp eq i32 %id, {index}
             %c{} = select i1 %is{index}, i64 %k{index}, i64 %c{index};",
            index + 1
        )
    };
    let kernel = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %rows) {{
           %id = call i32 @llvm.amdgcn.workitem.id.x()
           %row = getelementptr [3 x i64], ptr addrspace(1) %rows, i32 %id
           %second = getelementptr i64, ptr addrspace(1) %row, i32 1
           %third = getelementptr i64, ptr addrspace(1) %row, i32 2
           %a = load i64, ptr addrspace(1) %row; %b = load i32, ptr addrspace(1) %second
           {body}; {witness}; %c0 = bitcast i64 0 to i64; {}
           store i64 %r, ptr addrspace(1) %row; store i64 %c{INPUTS}, ptr addrspace(1) %second
           store i64 %w, ptr addrspace(1) %third
           ret void
         }}\n",
        (0..INPUTS).map(choose).collect::<String>()
    );
    let text = kernel.replace(';', "\n") + &(0..INPUTS).map(|index| with_constants(seed, index)).collect::<String>();
    let rows: Vec<_> = (0..INPUTS).map(|index| inputs(seed, index)).flat_map(|(a, b)| [a, b.into(), 0]).collect();
    let buffer = Argument::Buffer(harness::bytes_of(&rows, i64::to_le_bytes));
    let case = harness::case(&text, Launch::new([1; 3], [INPUTS as u32, 1, 1], vec![buffer]));
    let interpreted = harness::interpret(&case).unwrap().buffers.swap_remove(0);
    let object = Config::new(Target::ALL[seed as usize % Target::ALL.len()]).compile(&case.module).unwrap();
    let emulated = harness::emulate(&case, &object, 0, 100_000).unwrap().swap_remove(0);
    let [interpreted, undefined, emulated] =
        [interpreted.bits, interpreted.undefined, emulated].map(|bytes| harness::values_of(&bytes, i64::from_le_bytes));
    let mut count = 0;
    for (index, &folded) in folded.iter().enumerate().filter(|&(index, _)| undefined[3 * index + 2] == 0) {
        let Some(folded) = folded else { continue };
        let found = [interpreted[3 * index], emulated[3 * index], emulated[3 * index + 1]];
        assert_eq!(found, [folded; 3], "interpreted, run and folded by us:\n{}", with_constants(seed, index));
        count += 1;
    }
    count
}
