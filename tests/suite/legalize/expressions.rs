//! Random integer expressions, made of the constants and shapes that the simplifier's rules look for.

use super::harness::operation;
use fastrand::Rng;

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
        let instruction = match self.random.u8(..12) {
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
                "call {ty} @llvm.{}({ty} {x}, {ty} {y})",
                self.pick(&["umin", "umax", "smin", "smax", "usub.sat"])
            ),
            10 => {
                let condition = self.pick(&["eq", "ne", "ult", "uge", "slt", "sgt", "sle"]);
                let truth = self.define(1, format!("icmp {condition} {ty} {x}, {y}"));
                let arms = if self.random.bool() { [x, y] } else { [self.operand(width), self.operand(width)] };
                format!("select i1 {truth}, {ty} {}, {ty} {}", arms[0], arms[1])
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
}

/// `GPUC_EXPRESSIONS` asks for more of them.
#[test]
fn rules_keep_every_defined_bit() {
    let count = crate::harness::setting("GPUC_EXPRESSIONS").unwrap_or(300);
    for seed in 0..count {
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
            let long =
                writer.define(64, format!("{} i{width} {name} to i64", if width < 64 { "zext" } else { "bitcast" }));
            all = writer.define(64, format!("xor i64 {all}, {long}"));
        }
        let witness = format!("{} %w = bitcast i64 {all} to i64", writer.text);
        operation("i64", &["i64", "i32"], body).witnessed_by(witness).check();
    }
}
