//! Whole-wave mode.

use super::{Case, Lane, N, anywhere, check_all, check_refusals};

/// The `x` of the lane `distance` below in the same row of 16, with `inactive` for one that is not active.
fn below(lane: &Lane, distance: usize, inactive: u32) -> Option<u32> {
    (lane.index % 16 >= distance).then(|| lane.wave[lane.index - distance].unwrap_or(inactive))
}

fn row_sum(lane: &Lane, row: usize) -> u32 {
    lane.wave[16 * row..][..16].iter().flatten().fold(0, |sum, &x| sum.wrapping_add(x))
}

macro_rules! scan {
    ($then:literal) => {
        concat!(
            "%s0 = call i32 @llvm.amdgcn.set.inactive.i32(i32 %x, i32 0)
            %d0 = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %s0, i32 273, i32 15, i32 15, i1 false)
            %s1 = add i32 %s0, %d0
            %d1 = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %s1, i32 274, i32 15, i32 15, i1 false)
            %s2 = add i32 %s1, %d1
            %d2 = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %s2, i32 276, i32 15, i32 15, i1 false)
            %s3 = add i32 %s2, %d2
            %d3 = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %s3, i32 280, i32 15, i32 15, i1 false)
            %scan = add i32 %s3, %d3
            ",
            $then
        )
    };
}

const CASES: &[Case] = &[
    Case {
        name: "a scan and its total",
        runs_on: anywhere,
        body: scan!(
            "%last = call i32 @llvm.amdgcn.readlane.i32(i32 %scan, i32 31)
            %total = call i32 @llvm.amdgcn.wwm.i32(i32 %last)
            %own = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %scan)
            %r = xor i32 %own, %total"
        ),
        expected: |it| {
            (0..16).filter_map(|distance| below(it, distance, 0)).fold(0, u32::wrapping_add) ^ row_sum(it, 1)
        },
    },
    Case {
        name: "a lane of the result is read",
        runs_on: anywhere,
        body: scan!(
            "%own = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %scan)
            %r = call i32 @llvm.amdgcn.readlane.i32(i32 %own, i32 15)"
        ),
        expected: |it| row_sum(it, 0),
    },
    Case {
        name: "the result is taken under a branch",
        runs_on: anywhere,
        body: scan!(
            "%low = icmp sgt i32 %x, -1
            br i1 %low, label %then, label %join
            then:
            %own = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %scan)
            br label %join
            join:
            %r = phi i32 [%own, %then], [0, %entry]"
        ),
        expected: |it| (0..16).filter_map(|distance| below(it, distance, 0)).fold(0, u32::wrapping_add) * (!it.x >> 31),
    },
    Case {
        name: "a uniform float and a uniform condition reach inactive lanes",
        runs_on: anywhere,
        body: "%same = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %n)
            %float = uitofp i32 %same to float
            %bits = bitcast float %float to i32
            %large = fcmp ogt float %float, 1.0
            %s = call i32 @llvm.amdgcn.set.inactive.i32(i32 %x, i32 %bits)
            %chosen = select i1 %large, i32 %s, i32 77
            %d = call i32 @llvm.amdgcn.update.dpp.i32(i32 1000, i32 %chosen, i32 273, i32 15, i32 15, i1 false)
            %r = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %d)",
        expected: |it| below(it, 1, (N as f32).to_bits()).unwrap_or(1000),
    },
    Case {
        name: "64 bits",
        runs_on: anywhere,
        body: "%wide = zext i32 %x to i64
            %s = call i64 @llvm.amdgcn.set.inactive.i64(i64 %wide, i64 30064771072)
            %d = call i64 @llvm.amdgcn.update.dpp.i64(i64 0, i64 %s, i32 273, i32 15, i32 15, i1 false)
            %sum = add i64 %s, %d
            %w = call i64 @llvm.amdgcn.strict.wwm.i64(i64 %sum)
            %high = lshr i64 %w, 16
            %r = trunc i64 %high to i32",
        expected: |it| {
            let other = if it.index % 16 == 0 { 0 } else { it.wave[it.index - 1].map_or(7 << 32, u64::from) };
            ((u64::from(it.x) + other) >> 16) as u32
        },
    },
    Case {
        name: "the lane's number and a division are computed in every lane",
        runs_on: anywhere,
        body: "%low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
            %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
            %s = call i32 @llvm.amdgcn.set.inactive.i32(i32 %x, i32 %lane)
            %float = uitofp i32 %s to float
            %third = fdiv float %float, 3.0
            %bits = bitcast float %third to i32
            %partner = xor i32 %lane, 5
            %address = shl i32 %partner, 2
            %d = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %bits)
            %r = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %d)",
        expected: |it| (it.wave[it.index ^ 5].unwrap_or(it.index as u32 ^ 5) as f32 / 3.0).to_bits(),
    },
    Case {
        name: "a ballot counts inactive lanes",
        runs_on: anywhere,
        body: "%s = call i32 @llvm.amdgcn.set.inactive.i32(i32 %x, i32 -1)
            %negative = icmp slt i32 %s, 0
            %mask = call MASK @llvm.amdgcn.ballot.MASK(i1 %negative)
            %all = call MASK @llvm.amdgcn.strict.wwm.MASK(MASK %mask)
            %count = call MASK @llvm.ctpop.MASK(MASK %all)
            %byte = trunc MASK %count to i8
            %r = zext i8 %byte to i32",
        expected: |it| it.wave.iter().map(|x| x.map_or(1, |x| x >> 31)).sum(),
    },
    Case {
        name: "in a loop that lanes leave one by one",
        runs_on: anywhere,
        body: "%turns = and i32 %x, 3
            br label %loop
            loop:
            %turn = phi i32 [0, %entry], [%next, %loop]
            %s = call i32 @llvm.amdgcn.set.inactive.i32(i32 %x, i32 %turn)
            %d = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %s, i32 177, i32 15, i32 15, i1 false)
            %r = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %d)
            %next = add i32 %turn, 1
            %again = icmp ult i32 %turn, %turns
            br i1 %again, label %loop, label %done
            done:",
        expected: |it| it.wave[it.index ^ 1].filter(|x| x & 3 >= it.x & 3).unwrap_or(it.x & 3),
    },
    Case {
        name: "no lane reads another",
        runs_on: anywhere,
        body: "%s = call i32 @llvm.amdgcn.set.inactive.i32(i32 %x, i32 0)
            %sum = xor i32 %s, %y
            %r = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %sum)",
        expected: |it| it.x ^ it.y,
    },
];

#[test]
fn inactive_lanes_take_part() {
    check_all(CASES);
}

#[test]
fn what_inactive_lanes_cannot_compute_is_refused() {
    check_refusals(&[
        (
            r#"%a = call i32 asm "v_mov_b32 $0, 1", "=v"()
            %r = call i32 @llvm.amdgcn.ds.swizzle(i32 %a, i32 1055)
            %w = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %r)
            store volatile i32 %w, ptr addrspace(1) %p"#,
            "did not go through `set.inactive`",
        ),
        (
            "%r = call i32 @llvm.amdgcn.ds.swizzle(i32 %x, i32 1055)
            %w = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %r)
            store volatile i32 %w, ptr addrspace(1) %p",
            "did not go through `set.inactive`",
        ),
        (
            "%s = call i32 @llvm.amdgcn.set.inactive.i32(i32 %x, i32 0)
            %a = getelementptr i32, ptr addrspace(1) %p, i32 %s
            %v = load i32, ptr addrspace(1) %a
            %r = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %v)",
            "across a branch, a loop or an access to memory",
        ),
    ]);
}
