//! Objects and launches that are wrong get an error, and never a panic.

use gpuc_emulator::{Argument, CodeObject, Error, Launch, address};

use crate::assemble::*;

#[test]
fn a_damaged_object_is_refused_or_runs_within_its_limit() {
    let mut random = fastrand::Rng::with_seed(1);
    for k in [gfx942(), gfx1100("")] {
        let object = k.object(&[load(v(2)), k.wait_for_all(), op(VFmaF32, &[v(2)], &[v(2); 3]), store(v(2))]);
        assert!((0..object.len()).all(|length| CodeObject::load(&object[..length]).is_err()));
        let survives = |_: &u32| {
            let mut damaged = object.clone();
            (0..3).for_each(|_| damaged[random.usize(..object.len())] = random.u8(..));
            CodeObject::load(&damaged).and_then(|object| object.run("k", k.launch())).is_ok()
        };
        assert!((1..1000).contains(&(0..1000).filter(survives).count()));
    }
}

#[test]
fn a_launch_must_fit_its_kernel() {
    let k = gfx942();
    let object = CodeObject::load(&k.object(&[])).unwrap();
    let refusal = |change: fn(&mut Launch)| {
        let mut launch = k.launch();
        change(&mut launch);
        match object.run("k", launch) {
            Err(Error::Launch(reason)) => reason,
            other => panic!("{other:?}"),
        }
    };
    assert_eq!(
        refusal(|launch| launch.block = [64, 5, 1]),
        "the block has 320 threads, and the kernel allows at most 256"
    );
    assert_eq!(refusal(|launch| launch.arguments.clear()), "the kernel takes 1 argument, and the launch gives 0");
    assert_eq!(
        refusal(|launch| launch.arguments[0] = Argument::Local(4)),
        "argument 0 must be a buffer, and the launch gives local memory"
    );
    assert!(refusal(|launch| launch.dynamic_lds = u32::MAX).contains("bytes of LDS"));
    assert!(refusal(|launch| launch.grid = [u32::MAX, 1, 1]).contains("2^32 threads"));
    assert!(refusal(|launch| launch.mapped.push((address::buffer(0) + 8, vec![0]))).contains("overlaps"));
}
