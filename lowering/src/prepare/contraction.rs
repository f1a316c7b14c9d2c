//! Overrules what the input says about fusing a multiplication with an addition. It follows inlining.

use gpuc_frontend::ir::Opcode::{FAdd, FMul, FMulAdd, FSub};
use gpuc_frontend::ir::{Flags, Function, Node};

/// Lets every multiplication fuse with an addition or a subtraction.
pub fn allow_contraction(function: &mut Function) {
    set_contraction(function, true);
}

/// Rounds every product, that of a `fmuladd` too. An `fma` stays fused.
pub fn forbid_contraction(function: &mut Function) {
    if function.summary().has(FMulAdd) {
        split_multiply_adds(function);
    }
    set_contraction(function, false);
}

fn set_contraction(function: &mut Function, is_allowed: bool) {
    for block in function.blocks() {
        for index in 0..function.instructions(block).len() {
            let instruction = function.instructions(block)[index];
            if matches!(function[instruction].opcode, FAdd | FSub | FMul) {
                function[instruction].flags.set(Flags::CONTRACT, is_allowed);
            }
        }
    }
}

fn split_multiply_adds(function: &mut Function) {
    for block in function.blocks() {
        for instruction in function.take_instructions(block) {
            let node = function[instruction];
            if let (FMulAdd, &[left, right, addend]) = (node.opcode, function.operands(instruction)) {
                let multiply = Node::new(FMul, node.ty).with_flags(node.flags).at(node.position);
                let product = function.append(block, multiply, &[left, right]);
                function.set_opcode(instruction, FAdd);
                function.set_operands(instruction, &[product, addend]);
            }
            function.place(block, instruction);
        }
    }
}
