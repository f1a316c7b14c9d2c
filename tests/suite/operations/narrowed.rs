//! Loads and stores of an `i32` that the `.ir` qualifiers narrow to one or two bytes.

use super::Trial;
use crate::harness::{self, Target};
use gpuc_frontend::interpreter::{Argument, Launch};

const THREADS: u32 = 4;

/// Each makes `%own` point to the thread's 16 bytes. A flat pointer hides its address space.
const MEMORIES: [(&str, &str); 5] = [
    ("global memory", "%own = offset %record, 0"),
    ("LDS", "%own = offset @records, %id * 16"),
    ("flat memory", "%flat: ptr = addrspacecast %record\n %own = opaque %flat"),
    ("scratch memory", "%stack = alloca align(16) 16\n %own = opaque %stack"),
    ("a promoted alloca", "%own = alloca align(16) 16"),
];

/// The start of a load and of a store, each with its address.
const POINTER_ACCESSES: [&str; 2] = ["load NARROW %from", "store NARROW %to"];
const BUFFER_ACCESSES: [&str; 2] =
    ["buffer.load NARROW %buffer, undef, 2, 0, 0", "buffer.store NARROW %buffer, undef, 10, 0, 0"];

pub fn narrowed_accesses(target: Target) -> Vec<Trial> {
    let buffer = "%own = offset %record, 0\n %buffer = make.buffer.rsrc %own, 0, 16, 822243328";
    let by_pointer = MEMORIES.map(|memory| (memory, POINTER_ACCESSES));
    let mut trials = Vec::new();
    for (memory, accesses) in by_pointer.into_iter().chain([(("a buffer", buffer), BUFFER_ACCESSES)]) {
        for narrowing in ["u8", "s8", "u16", "s16"] {
            // There are instructions that store the high half of a register.
            trials.extend([0, 16].map(|shift| trial(memory, accesses, narrowing, shift, target)));
        }
    }
    trials
}

fn trial((memory, own): (&str, &str), accesses: [&str; 2], narrowing: &str, shift: u32, target: Target) -> Trial {
    let [load, store] = accesses.map(|access| access.replace("NARROW", &format!("{narrowing} align(2)")));
    let text = format!(
        "gpuc 1
        local @records: [{THREADS} x <4 x i32>]
        kernel @k(%out: ptr(global), %memory: ptr(global)) {{
          %id = workitem.id.x
          %record = offset %memory, %id * 16
          {own}
          %before: <4 x i32> = load %record
          store %own, %before
          %from = offset %own, 2
          %to = offset %own, 10
          %old: i32 = {load}
          %result = offset %out, %id * 4
          store %result, %old
          %word = extractelement %before, 3
          %new = lshr %word, {shift}
          {store}, %new
          %after: <4 x i32> = load %own
          store %record, %after
          return
        }}"
    );
    let mut random = fastrand::Rng::with_seed(1);
    let buffers = [vec![0; 4 * THREADS as usize], (0..16 * THREADS).map(|_| random.u8(..)).collect()];
    let mut launch = Launch::new([1; 3], [THREADS, 1, 1], buffers.map(Argument::Buffer).into());
    launch.wave_size = target.wave_size;
    Trial::exact(format!("{narrowing} in {memory}, shifted by {shift}"), harness::case(&text, launch))
}
