//! Clean-up and switches, which must keep the threads that meet.

use super::{count, prepared};
use fastrand::Rng;
use gpuc_frontend::ir::Opcode;
use std::fmt::Write;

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
    for _ in 0..200 {
        let spans = [("i3", -4..4), ("i8", -4..36), ("i8", 8..38), ("i32", 0..33), ("i64", -4..36), ("i128", -4..36)];
        let (ty, span) = rng.choice(spans).unwrap();
        let (density, targets) = (rng.u32(1..=10), rng.u32(1..5));
        let cases = span.filter_map(|case| (rng.u32(..10) < density).then_some((case, rng.u32(..targets))));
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
