//! Undefined values, by lane and by bit.

use gpuc_emulator::FaultKind::Undefined;

use crate::assemble::*;

/// Nothing ever writes these.
const JUNK: Operand = v(20);
const SCALAR_JUNK: Operand = s(12);

#[test]
fn they_may_not_reach_memory_an_address_or_a_branch() {
    let k = gfx942();
    k.faults(Undefined, &[store(JUNK)]);
    k.faults(Undefined, &[op(DsReadB32, &[v(2)], &[JUNK])]);
    k.faults(Undefined, &[op(SLoadDword, &[s(4)], &[SCALAR_JUNK])]);
    k.faults(Undefined, &[op(SCmpEqU32, &[], &[SCALAR_JUNK, int(0)]), control(SCbranchScc0, 0)]);
    k.faults(Undefined, &[control(SCbranchVccz, 0)]);
    k.faults(Undefined, &[op(SAndSaveexecB64, &[s(4)], &[SCALAR_JUNK]), mov(v(2), 0)]);
}

#[test]
fn the_fault_names_the_first_lane_that_has_one() {
    let set_exec = |bits| op(SMovB64, &[Operand::EXEC], &[int(bits)]);
    let error = gfx942().run(&[set_exec(7), mov(v(2), 1), set_exec(31), store(v(2))]).unwrap_err();
    let fault = error.fault().unwrap();
    assert_eq!((fault.kernel.as_str(), fault.address, fault.wave, fault.lane), ("k", 0x124, 0, Some(3)));
    assert_eq!(fault.instruction, "global_store_dword v1, v2, s[2:3]");
}

#[test]
fn bits_are_tracked_through_logic_shifts_and_sums() {
    let k = gfx1100("");
    let mask = |bits| [op(VAndB32, &[v(3)], &[int(bits), v(2)]), store(v(3))];
    let partly_defined = [
        (op(VLshlrevB32, &[v(2)], &[int(8), JUNK]), 0xff),
        (op(VOrB32, &[v(2)], &[int(0xf0f0), JUNK]), 0xf0f0),
        (op(VLshlAddU32, &[v(2)], &[JUNK, int(4), v(0)]), 0xf),
        (op(VPermB32, &[v(2)], &[JUNK, v(0), int(0x0400_0c05)]), 0x00ff_ff00),
        (op(VAddF16, &[v(2)], &[v(0), v(0)]), 0xffff),
    ];
    for (instruction, defined) in partly_defined {
        k.words(&[&[instruction][..], &mask(defined)].concat());
        for bit in (0..32).map(|bit| 1 << bit).filter(|bit| defined & bit == 0) {
            k.faults(Undefined, &[&[instruction][..], &mask(bit)].concat());
        }
    }
}

#[test]
fn a_select_passes_on_only_the_side_that_it_takes() {
    let select = [op(VCndmaskB32, &[v(2)], &[v(0), JUNK, s(4)]), store(v(2))];
    gfx1100("").needs(Undefined, &[], [&[mov(s(4), 4)], &[mov(s(4), 0)]], &select);
}

#[test]
fn they_survive_a_spill() {
    let k = gfx1100("");
    let through_scratch = [
        op(ScratchStoreDword, &[], &[OFF, OFF, v(2)]),
        op(ScratchLoadDword, &[v(3)], &[OFF, OFF]),
        k.wait_for_all(),
        store(v(3)),
    ];
    k.needs(Undefined, &[], [&[], &[mov(v(2), 1)]], &through_scratch);
    let through_a_lane = [
        op(VWritelaneB32, &[v(2)], &[s(4), int(9)]),
        op(VReadlaneB32, &[s(5)], &[v(2), int(9)]),
        op(VMovB32, &[v(3)], &[s(5)]),
        store(v(3)),
    ];
    k.needs(Undefined, &[], [&[], &[mov(s(4), 1)]], &through_a_lane);
}

#[test]
fn lds_and_what_lies_past_the_arguments_start_undefined() {
    let k = gfx1100("");
    let read = [op(DsReadB32, &[v(2)], &[OFFSET]), k.wait_for_all(), store(v(2))];
    k.needs(Undefined, &[], [&[], &[op(DsWriteB32, &[], &[OFFSET, v(0)])]], &read);
    let copy = |number| [op(VMovB32, &[v(2)], &[s(number)])];
    k.needs(Undefined, &[op(SLoadDwordx4, &[s(4)], &[s(0)]), k.wait_for_all()], [&copy(6), &copy(5)], &[store(v(2))]);
}
