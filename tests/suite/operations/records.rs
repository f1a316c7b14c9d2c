//! Kernels in which each thread works on its own record, in any address space.

use super::Trial;
use crate::harness::{self, Target};
use gpuc_frontend::interpreter::{Argument, Launch};

/// Each thread has so many bytes in each memory.
pub const RECORD: u32 = 128;
pub const THREADS: u32 = 5;

/// The type of pointer, and how `%own` comes to point to the thread's record. A flat pointer is picked at run time.
pub const SPACES: [(&str, &str); 4] = [
    ("ptr addrspace(1)", "%own = getelementptr i8, ptr addrspace(1) %global, i32 0"),
    ("ptr addrspace(3)", "%own = getelementptr i8, ptr addrspace(3) %local, i32 0"),
    ("ptr addrspace(5)", "%own = getelementptr i8, ptr addrspace(5) %private, i32 0"),
    (
        "ptr",
        "%flat0 = addrspacecast ptr addrspace(1) %global to ptr
        %flat1 = addrspacecast ptr addrspace(3) %local to ptr
        %flat2 = addrspacecast ptr addrspace(5) %private to ptr
        %is0 = icmp ult i32 %id, 2
        %is1 = icmp ult i32 %id, 4
        %flat12 = select i1 %is1, ptr %flat1, ptr %flat2
        %own = select i1 %is0, ptr %flat0, ptr %flat12",
    ),
];

/// Who has a record. The address of a workgroup's is uniform.
#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    Thread,
    Workgroup,
}

/// Runs `body` with `%own` pointing to a copy of the thread's record in the second argument, and copies it back.
/// `%id` is the thread's or the workgroup's, `%result` its part of the first argument, and `%zero` is 0.
pub fn trial(
    name: String,
    (pointer, own): (&str, &str),
    owner: Owner,
    body: &str,
    records: Vec<u8>,
    target: Target,
) -> Trial {
    let (id, size) = (if owner == Owner::Workgroup { "workgroup" } else { "workitem" }, THREADS * RECORD);
    let text = format!(
        "@records = addrspace(3) global [{size} x i8] undef, align 64
        define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %memory, ptr addrspace(4) %in, i32 %zero) {{
          %private = alloca [{RECORD} x i8], align 64, addrspace(5)
          %id = call i32 @llvm.amdgcn.{id}.id.x()
          %start = mul i32 %id, {RECORD}
          %result = getelementptr i8, ptr addrspace(1) %out, i32 %start
          %global = getelementptr i8, ptr addrspace(1) %memory, i32 %start
          %local = getelementptr i8, ptr addrspace(3) @records, i32 %start
          %source = getelementptr i8, ptr addrspace(4) %in, i32 %start
          {own}
          %before = load <32 x i32>, ptr addrspace(1) %global, align 64
          store <32 x i32> %before, {pointer} %own, align 64
          {body}
          %after = load <32 x i32>, {pointer} %own, align 64
          store <32 x i32> %after, ptr addrspace(1) %global, align 64
          ret void
        }}"
    );
    let source = records.iter().cycle().skip(RECORD as usize).take(size as usize).copied().collect();
    let mut arguments = Vec::from([vec![0; size as usize], records, source].map(Argument::Buffer));
    arguments.push(Argument::Bytes(vec![0; 4]));
    let (many, one) = ([THREADS, 1, 1], [1; 3]);
    let mut launch =
        if owner == Owner::Workgroup { Launch::new(many, one, arguments) } else { Launch::new(one, many, arguments) };
    launch.wave_size = target.wave_size;
    Trial::exact(format!("{name} through {pointer} by {id}"), harness::case(&text, launch))
}
