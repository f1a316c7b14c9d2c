//! Bounds, races, stale loads, barriers and limits.

use gpuc_emulator::FaultKind::*;

use crate::assemble::*;

#[test]
fn an_access_must_stay_inside_its_buffer_lds_or_scratch() {
    let k = gfx942();
    let last = 4 * (BUFFER_WORDS as i32 - 64);
    let accesses = [
        (load(v(2)), last),
        (store(v(0)), last),
        (op(DsReadB32, &[v(2)], &[OFFSET]), 768),
        (op(ScratchLoadDword, &[v(2)], &[OFF, OFF]), 12),
    ];
    for (access, offset) in accesses {
        k.needs(OutOfBounds, &[], [&[at(offset + 1, access)], &[at(offset, access)]], &[]);
    }
    k.faults(OutOfBounds, &[at(-1, load(v(2)))]);
    k.faults(OutOfBounds, &[at(1024, op(SLoadDword, &[s(4)], &[BUFFER]))]);
    k.faults(OutOfBounds, &[mov(v(2), 0), op(GlobalStoreDword, &[], &[v(2), s(0), v(0)])]);
}

#[test]
fn scalar_loads_and_atomics_must_be_aligned() {
    gfx942().faults(Misaligned, &[at(2, op(SLoadDword, &[s(4)], &[BUFFER]))]);
    gfx942().faults(Misaligned, &[at(2, op(GlobalAtomicAdd, &[OFF], &[OFFSET, BUFFER, v(0)]))]);
}

#[test]
fn a_buffer_resource_drops_what_is_out_of_range() {
    let k = gfx942();
    let with_offset = |access: Instruction| access.with_modifiers(Modifiers::NONE.with_offen(true));
    let resource = [op(SMovB64, &[s(4)], &[BUFFER]), mov(s(6), 12), mov(s(7), 0x2_0000)];
    let load = [with_offset(op(BufferLoadDword, &[v(2)], &[OFFSET, s(4), int(0)])), k.wait_for_all(), store(v(2))];
    assert_eq!(k.words(&[resource, load].concat())[..5], [0, 1, 2, 0, 0]);
    let store = [with_offset(op(BufferStoreDword, &[], &[OFFSET, s(4), int(0), OFFSET]))];
    assert_eq!(k.words(&[&resource[..], &store].concat())[..5], [0, 4, 8, 3, 4]);
}

#[test]
fn a_scalar_load_may_not_read_what_a_vector_store_wrote() {
    let (k, load) = (gfx942(), op(SLoadDword, &[s(4)], &[BUFFER]));
    k.needs(StaleScalarLoad, &[store(v(0)), k.wait_for_all()], [&[at(252, load)], &[at(256, load)]], &[]);
}

/// Sets `v2` to the offset of the same lane in the other of two waves.
fn other_wave(k: &Kernel) -> Instruction {
    op(VXorB32, &[v(2)], &[int(4 * k.target.wave.lanes()), OFFSET]).with_form(Form::E32)
}

#[test]
fn waves_need_a_wait_and_a_barrier_between_their_uses_of_lds() {
    for (seed, k) in (0..8).zip([gfx942(), gfx1100("")].iter().cycle()) {
        let k = Kernel { seed, ..k.clone().with_waves(2) };
        let (write, read) = (op(DsWriteB32, &[], &[OFFSET, v(0)]), op(DsReadB32, &[v(3)], &[v(2)]));
        let (wait, barrier) = (k.wait_for_all(), control(SBarrier, 0));
        for (first, second) in [(write, read), (read, write), (write, op(DsWriteB32, &[], &[v(2), v(0)]))] {
            for wrong in [&[wait][..], &[barrier], &[barrier, wait]] {
                k.needs(Race, &[other_wave(&k), first], [wrong, &[wait, barrier]], &[second]);
            }
        }
    }
}

#[test]
fn a_load_into_lds_is_waited_for_before_the_barrier() {
    for seed in 0..8 {
        let k = Kernel { seed, ..gfx942().with_waves(2) };
        let own_row = [op(VReadfirstlaneB32, &[s(4)], &[OFFSET]), op(SMovB32, &[Operand::M0], &[s(4)])];
        let before =
            [&[other_wave(&k)], &own_row[..], &[control(SNop, 0), op(GlobalLoadLdsDword, &[], &[OFFSET, BUFFER])]];
        let (wait, barrier) = (k.wait(Some(0), None), control(SBarrier, 0));
        k.needs(Race, &before.concat(), [&[barrier, wait], &[wait, barrier]], &[op(DsReadB32, &[v(3)], &[v(2)])]);
    }
}

#[test]
fn waves_may_write_one_value_together_but_not_change_it() {
    let k = gfx942().with_waves(2);
    let write = |register| op(DsWriteB32, &[], &[v(2), register]);
    k.needs(Race, &[mov(v(2), 0), mov(v(3), 1), write(v(2))], [&[write(v(3)), write(v(2))], &[write(v(2))]], &[]);
}

#[test]
fn two_compute_units_need_a_store_wait_and_a_cache_invalidation() {
    let k = gfx1100("").with_waves(2);
    let (before, after) = ([other_wave(&k), store(v(0))], [op(GlobalLoadDword, &[v(3)], &[v(2), BUFFER])]);
    let (wait, barrier, invalidate) =
        (op(SWaitcntVscnt, &[], &[Operand::NULL]), control(SBarrier, 0), op(BufferGl0Inv, &[], &[]));
    for wrong in [[wait, barrier], [barrier, invalidate]] {
        k.needs(Race, &before, [&wrong, &[wait, barrier, invalidate]], &after);
    }
    gfx1100("+cumode").with_waves(2).words(&[&before[..], &[barrier], &after].concat());
}

#[test]
fn a_seed_varies_the_order_of_the_waves() {
    let take_a_number = [
        mov(v(2), 0),
        mov(v(3), 1),
        op(GlobalAtomicAdd, &[v(4)], &[v(2), BUFFER, v(3)]),
        gfx942().wait_for_all(),
        at(4, store(v(4))),
    ];
    let first_number = |seed| Kernel { seed, ..gfx942().with_waves(2) }.words(&take_a_number)[1];
    assert_eq!(first_number(0), 0);
    assert!([0, 64].iter().all(|&number| (1..20).any(|seed| first_number(seed) == number)));
}

#[test]
fn a_barrier_waits_for_a_wave_that_spins_but_not_for_one_that_has_ended() {
    let k = Kernel { step_limit: 1 << 20, seed: 1, ..gfx942().with_waves(2) };
    let first_wave_skips =
        [op(VCmpEqU32, &[Operand::VCC], &[int(0), v(0)]), control(SCbranchVccnz, 1), control(SBarrier, 0)];
    k.needs(Barrier, &first_wave_skips, [&[control(SBranch, u16::MAX)], &[]], &[]);
}

#[test]
fn a_register_must_be_declared() {
    let k = gfx942();
    k.needs(UndeclaredRegister, &[], [&[mov(v(32), 0)], &[mov(v(31), 0)]], &[]);
    k.needs(UndeclaredRegister, &[], [&[op(SMovB64, &[s(18)], &[int(0)])], &[op(SMovB64, &[s(16)], &[int(0)])]], &[]);
    k.faults(UndeclaredRegister, &[op(VAccvgprWriteB32, &[Operand::Agpr(0)], &[v(0)])]);
    let indexed = [op(VMovreldB32, &[v(2)], &[v(0)])];
    gfx1100("").needs(UndeclaredRegister, &[], [&[mov(Operand::M0, 30)], &[mov(Operand::M0, 29)]], &indexed);
}

#[test]
fn a_kernel_that_does_not_end_well_is_stopped() {
    gfx942().faults(StepLimit, &[control(SBranch, u16::MAX)]);
    gfx942().faults(Trap, &[control(STrap, 2)]);
    gfx942().faults(IllegalInstruction, &[control(SBranch, 100)]);
    gfx942().faults(IllegalInstruction, &[op(VAddF32, &[v(2)], &[s(2), s(3)])]);
    gfx942().faults(Unsupported, &[control(SSendmsg, 9)]);
}
