use gpuc_isa_amdgpu::Counters;
use gpuc_isa_amdgpu::Opcode::*;
use gpuc_isa_amdgpu::Operand::{Sgpr as S, Vgpr as V};

use super::*;

fn load(register: u8) -> Item {
    op(GlobalLoadDword, &[V(register)], &[V(100)])
}

fn store() -> Item {
    op(GlobalStoreDword, &[], &[V(100), Operand::None, V(102)])
}

fn lds(register: u8) -> Item {
    op(DsReadB32, &[V(register)], &[V(100)])
}

fn read(register: u8) -> Item {
    op(VNotB32, &[V(99)], &[V(register)])
}

/// The waits alone, in order.
#[track_caller]
fn check_waits(target: &str, items: &[Item], expected: &[&str]) {
    let text = text(&finished(target, items));
    let waits: Vec<_> = text.split(" / ").filter_map(|line| line.strip_prefix("s_waitcnt")).map(str::trim).collect();
    assert_eq!(waits, expected, "{text}");
}

#[test]
fn later_loads_stay_in_flight() {
    check_waits("gfx942", &[load(0), load(1), load(2), read(1), read(0), read(2)], &["vmcnt(1)", "vmcnt(0)"]);
    check_waits("gfx942", &[load(0), store(), read(0)], &["vmcnt(1)"]);
    check_waits("gfx1100", &[load(0), store(), read(0)], &["vmcnt(0)"]);
}

#[test]
fn a_count_stays_below_the_counters_limit() {
    // They are wide, so that no more than two arrive close enough together to share a wait.
    let items: Vec<_> = (0..20).map(|index| op(DsReadB128, &[V(4 * index)], &[V(100)])).chain([read(0)]).collect();
    check_waits("gfx942", &items, &["lgkmcnt(14)"]);
    check_waits("gfx1100", &items, &["lgkmcnt(18)"]);
}

#[test]
fn a_write_waits_like_a_read() {
    check_waits("gfx942", &[load(99), read(0)], &["vmcnt(0)"]);
    check_waits("gfx942", &[load(0), lds(0)], &["vmcnt(0)"]);
    check_waits("gfx942", &[load(0), load(0)], &[]);
}

#[test]
fn what_returns_out_of_order_is_waited_for_in_full() {
    let (scalar, flat) = (op(SLoadDword, &[S(0)], &[S(2)]), op(FlatLoadDword, &[V(5)], &[V(100)]));
    check_waits("gfx942", &[lds(0), scalar, lds(1), read(0)], &["lgkmcnt(0)"]);
    check_waits("gfx942", &[scalar, lds(1), op(SNotB32, &[S(1)], &[S(0)])], &["lgkmcnt(0)"]);
    check_waits("gfx942", &[flat, load(0), read(5)], &["vmcnt(0) lgkmcnt(0)"]);
}

#[test]
fn a_skipped_wait_does_not_count() {
    check_waits("gfx942", &[load(0), branch(SCbranchExecz, 0), read(0), label(0), read(0)], &["vmcnt(0)", "vmcnt(0)"]);
    check_waits("gfx942", &[load(0), branch(SCbranchExecz, 0), load(1), label(0), read(0)], &["vmcnt(0)"]);
}

#[test]
fn a_load_is_in_flight_round_a_back_edge() {
    check_waits("gfx942", &[label(0), read(0), load(0), store(), branch(SCbranchExecnz, 0)], &["vmcnt(1)"]);
}

#[test]
fn a_fence_waits_only_for_what_may_be_in_flight() {
    let fence = Item::Wait(Counters::all());
    check_waits("gfx942", &[fence, store(), fence, fence], &["vmcnt(0)"]);
    check_waits("gfx1100", &[store(), fence, fence], &["_vscnt null, 0x0"]);
    check_waits("gfx942", &[lds(1), load(0), Item::Wait(Counters::LGKM), read(0)], &["vmcnt(0) lgkmcnt(0)"]);
}

#[test]
fn a_pair_waits_as_one() {
    let items = [load(4), op(VMovB32, &[V(0)], &[S(0)]), op(VMovB32, &[V(1)], &[V(4)])];
    check(
        "gfx1100",
        &items,
        "global_load_b32 v4, v[100:101], off / s_waitcnt vmcnt(0) / v_dual_mov_b32 v0, s0 :: v_dual_mov_b32 v1, v4",
    );
}

#[test]
fn many_registers_are_given_back_before_the_stores_end() {
    let deallocates = |items: &[Item]| text(&finished("gfx1100", items)).ends_with("s_nop 0 / s_sendmsg 3");
    assert!(deallocates(&[store()]));
    assert!(!deallocates(&[op(GlobalStoreDword, &[], &[V(0), Operand::None, V(2)])]));
    assert!(!deallocates(&[op(ScratchStoreDword, &[], &[V(100), Operand::None, V(2)])]));
}
