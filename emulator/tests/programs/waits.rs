//! Registers whose loads may be in flight.

use gpuc_emulator::FaultKind::InFlight;
use gpuc_emulator::InstructionKind;

use crate::assemble::*;

#[test]
fn a_load_must_be_waited_for_before_a_read_or_a_write() {
    for k in [gfx942(), gfx1100("")] {
        for user in [op(VNotB32, &[v(3)], &[v(2)]), mov(v(2), 0)] {
            k.needs(InFlight, &[load(v(2))], [&[k.wait(None, Some(0))], &[k.wait(Some(0), None)]], &[user]);
        }
    }
}

#[test]
fn a_count_covers_all_but_the_last_loads() {
    for k in [gfx942(), gfx1100("")] {
        let loads = [load(v(2)), load(v(3)), load(v(4))];
        k.needs(InFlight, &loads, [&[k.wait(Some(2), None)], &[k.wait(Some(1), None)]], &[store(v(3))]);
    }
}

#[test]
fn stores_share_the_counter_only_on_gfx942() {
    let body = |k: &Kernel| [load(v(2)), store(v(0)), k.wait(Some(1), None), store(v(2))];
    let mut k = gfx942();
    k.target.xnack = gpuc_isa_amdgpu::Setting::Off;
    k.words(&body(&k));
    gfx1100("").faults(InFlight, &body(&gfx1100("")));
}

#[test]
fn scalar_loads_return_in_any_order() {
    let k = gfx942();
    let loads = [op(SLoadDword, &[s(4)], &[BUFFER]), op(SLoadDword, &[s(5)], &[BUFFER])];
    k.needs(InFlight, &loads, [&[k.wait(None, Some(1))], &[k.wait(None, Some(0))]], &[op(SMovB32, &[s(6)], &[s(4)])]);
}

#[test]
fn a_flat_load_needs_both_counters() {
    let k = gfx942();
    let before = [op(VMovB64, &[v(2)], &[BUFFER]), op(FlatLoadDword, &[v(4)], &[v(2)])];
    k.needs(InFlight, &before, [&[k.wait(Some(0), None)], &[k.wait_for_all()]], &[store(v(4))]);
}

#[test]
fn a_load_may_follow_another_into_a_register_only_through_the_same_queue() {
    let k = gfx1100("");
    k.needs(InFlight, &[load(v(2))], [&[op(DsReadB32, &[v(2)], &[OFFSET])], &[load(v(2))]], &[]);
}

#[test]
fn instructions_and_lanes_are_counted() {
    let k = Kernel { threads: 8, ..gfx1100("") };
    let statistics = k.run(&[mov(v(2), 1), control(SDelayAlu, 1), store(v(2))]).unwrap().statistics;
    assert_eq!(statistics.instructions(), 7);
    assert_eq!(statistics.instructions_of(InstructionKind::Vector), 2);
    assert_eq!(statistics.lane_occupancy(), 0.25);
}

#[test]
fn a_load_follows_a_flat_one_whose_lds_part_has_finished() {
    let k = gfx942();
    let flat = [op(VMovB64, &[v(4)], &[BUFFER]), op(FlatLoadDword, &[v(2)], &[v(4)])];
    k.needs(InFlight, &flat, [&[], &[k.wait(None, Some(0))]], &[load(v(2))]);
}

#[test]
fn lds_is_not_touched_while_a_load_into_it_is_in_flight() {
    let k = gfx942();
    let fill = |base| {
        [op(SMovB32, &[Operand::M0], &[int(base)]), control(SNop, 0), op(GlobalLoadLdsDword, &[], &[OFFSET, BUFFER])]
    };
    let before = [fill(0), fill(256)].concat();
    let [early, late] = [[k.wait(Some(1), None)], [k.wait(Some(0), None)]];
    for access in [op(DsReadB32, &[v(2)], &[OFFSET]), op(DsWriteB32, &[], &[OFFSET, v(0)])] {
        k.needs(InFlight, &before, [&[k.wait(None, Some(0))], &early], &[access]);
        k.needs(InFlight, &before, [&early, &late], &[at(256, access)]);
    }
    k.faults(gpuc_emulator::FaultKind::Hazard, &[before[0], before[2]]);
}
