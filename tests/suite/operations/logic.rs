//! Random trees of bitwise operations on a few values, which CDNA4 does by truth tables.

use super::Trial;
use crate::harness::{self, Config, Target};
use fastrand::Rng;
use gpuc_frontend::interpreter::{Argument, Launch};
use gpuc_isa_amdgpu::Features;
use std::fmt::Write;

const TREES: u64 = 150;

pub fn logic_of_three(target: Target) -> Vec<Trial> {
    (0..TREES).filter(|_| target.has(Features::CDNA4_INSTRUCTIONS)).map(trial).collect()
}

/// Writes the operations of a tree, and gives its root.
fn tree(depth: u32, random: &mut Rng, text: &mut String) -> String {
    if depth == 0 || random.u8(..5) == 0 {
        return random
            .choice(["%a", "%a", "%b", "%b", "%c", "%c", "%id", "%uniform", "-1", "-1", "15", "65280"])
            .unwrap()
            .into();
    }
    let [left, right] = [(); 2].map(|()| tree(depth - 1, random, text));
    let name = format!("%t{}", text.len());
    writeln!(text, "{name} = {} i32 {left}, {right}", random.choice(["and", "or", "xor"]).unwrap()).unwrap();
    name
}

fn trial(seed: u64) -> Trial {
    let (mut random, mut body) = (Rng::with_seed(seed), String::new());
    let root = tree(2 + seed as u32 % 3, &mut random, &mut body);
    let text = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %data, i32 %uniform) {{
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %own = getelementptr <4 x i32>, ptr addrspace(1) %data, i32 %id
          %all = load <4 x i32>, ptr addrspace(1) %own
          %a = extractelement <4 x i32> %all, i32 0
          %b = extractelement <4 x i32> %all, i32 1
          %c = extractelement <4 x i32> %all, i32 2
          {body}
          store i32 {root}, ptr addrspace(1) %own
          ret void
        }}"
    );
    let mut bytes = |count: usize| (0..count).map(|_| random.u8(..)).collect();
    let arguments = vec![Argument::Buffer(bytes(64)), Argument::Bytes(bytes(4))];
    Trial::exact(format!("logic {seed}"), harness::case(&text, Launch::new([1; 3], [4, 1, 1], arguments)))
}

#[test]
fn many_trees_take_a_truth_table() {
    let target = Target::ALL.into_iter().find(|target| target.has(Features::CDNA4_INSTRUCTIONS)).unwrap();
    let assembly = |seed| String::from_utf8(Config::new(target).assembly(&trial(seed).case.module).unwrap()).unwrap();
    let count = (0..TREES).filter(|&seed| assembly(seed).contains("v_bitop3_b32")).count() as u64;
    assert!(count > TREES / 4, "{count}");
}
