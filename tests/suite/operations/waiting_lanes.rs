//! An MFMA writes every lane of its result's registers, and must not harm the values of lanes that wait elsewhere.
//!
//! The interpreter runs matrix operations only in whole waves. But a 4 x 4 product stays within four lanes, so these
//! kernels keep those together, and the interpreter runs a copy in which the product is made of permutes.

use crate::harness::{self, Config, bytes_of};
use gpuc_frontend::interpreter::{Argument, Launch};

const THREADS: u32 = 72;

const MFMA: &str = "
    define <4 x float> @product(float %a, float %b, <4 x float> %c) {
      %d = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float %a, float %b, <4 x float> %c, i32 0, i32 0, i32 0)
      ret <4 x float> %d
    }";

const PERMUTES: &str = "
    define <4 x float> @product(float %a, float %b, <4 x float> %c) {
      %a0 = call float @llvm.amdgcn.update.dpp.f32(float %a, float %a, i32 0, i32 15, i32 15, i1 false)
      %a1 = call float @llvm.amdgcn.update.dpp.f32(float %a, float %a, i32 85, i32 15, i32 15, i1 false)
      %a2 = call float @llvm.amdgcn.update.dpp.f32(float %a, float %a, i32 170, i32 15, i32 15, i1 false)
      %a3 = call float @llvm.amdgcn.update.dpp.f32(float %a, float %a, i32 255, i32 15, i32 15, i1 false)
      %rows0 = insertelement <4 x float> poison, float %a0, i32 0
      %rows1 = insertelement <4 x float> %rows0, float %a1, i32 1
      %rows2 = insertelement <4 x float> %rows1, float %a2, i32 2
      %rows = insertelement <4 x float> %rows2, float %a3, i32 3
      %one = insertelement <4 x float> poison, float %b, i32 0
      %column = shufflevector <4 x float> %one, <4 x float> poison, <4 x i32> zeroinitializer
      %d = call <4 x float> @llvm.fma.v4f32(<4 x float> %rows, <4 x float> %column, <4 x float> %c)
      ret <4 x float> %d
    }";

/// Each makes `%r` from `%a`, `%b` and the vectors `%c` and `%e`. `%quad` is the same in each four lanes.
const BODIES: [(&str, &str); 5] = [
    (
        "the addend is what the other lanes keep",
        "br i1 %odd, label %then, label %join
        then:
          %d = call V @product(float %a, float %b, V %c)
          br label %join
        join:
          %r = phi V [%c, %entry], [%d, %then]",
    ),
    (
        "the result of a constant addend meets another value",
        "br i1 %odd, label %then, label %join
        then:
          %d = call V @product(float %a, float %b, V zeroinitializer)
          br label %join
        join:
          %r = phi V [%e, %entry], [%d, %then]",
    ),
    (
        "each arm has a product",
        "br i1 %odd, label %then, label %else
        then:
          %d = call V @product(float %a, float %b, V %c)
          br label %join
        else:
          %f = call V @product(float %b, float %a, V %e)
          %g = fsub V %f, %c
          br label %join
        join:
          %r = phi V [%d, %then], [%g, %else]",
    ),
    (
        "lanes leave a loop with their sums",
        "br label %loop
        loop:
          %turn = phi i32 [0, %entry], [%next, %loop]
          %sum = phi V [%c, %entry], [%r, %loop]
          %r = call V @product(float %a, float %b, V %sum)
          %next = add i32 %turn, 3
          %again = icmp ult i32 %next, %quad
          br i1 %again, label %loop, label %exit
        exit:",
    ),
    (
        "lanes skip iterations, and two sums change places",
        "br label %loop
        loop:
          %turn = phi i32 [0, %entry], [%next, %latch]
          %first = phi V [%c, %entry], [%second, %latch]
          %second = phi V [%e, %entry], [%new, %latch]
          %mixed = add i32 %turn, %quad
          %works = trunc i32 %mixed to i1
          br i1 %works, label %work, label %latch
        work:
          %d = call V @product(float %a, float %b, V %first)
          br label %latch
        latch:
          %new = phi V [%first, %loop], [%d, %work]
          %next = add i32 %turn, 1
          %again = icmp ult i32 %next, %quad
          br i1 %again, label %loop, label %exit
        exit:
          %r = fsub V %new, %second",
    ),
];

fn kernel(body: &str, product: &str) -> String {
    let text = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {{
        entry:
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %quad = lshr i32 %id, 2
          %odd = trunc i32 %quad to i1
          %from = getelementptr {{V, V, float, float}}, ptr addrspace(1) %in, i32 %id
          %all = load volatile {{V, V, float, float}}, ptr addrspace(1) %from
          %c = extractvalue {{V, V, float, float}} %all, 0
          %e = extractvalue {{V, V, float, float}} %all, 1
          %a = extractvalue {{V, V, float, float}} %all, 2
          %b = extractvalue {{V, V, float, float}} %all, 3
          {body}
          %to = getelementptr V, ptr addrspace(1) %out, i32 %id
          store V %r, ptr addrspace(1) %to
          ret void
        }}
        {product}"
    );
    text.replace('V', "<4 x float>")
}

#[test]
fn a_matrix_product_keeps_their_values() {
    let mut random = fastrand::Rng::with_seed(1);
    // Small positive integers, so that every sum is exact and no zero has a sign.
    let input: Vec<_> = (0..12 * THREADS).map(|_| f32::from(random.u8(1..))).collect();
    let buffers = [vec![0; 16 * THREADS as usize], bytes_of(&input, f32::to_le_bytes)];
    let launch = Launch::new([1; 3], [THREADS, 1, 1], buffers.map(Argument::Buffer).into());
    for (name, body) in BODIES {
        let [case, reference] = [MFMA, PERMUTES].map(|product| harness::case(&kernel(body, product), launch.clone()));
        for config in Config::all().into_iter().filter(|config| config.target.processor == "gfx942") {
            let verdict = config.compile(&case.module).and_then(|object| harness::check_object(&reference, &object, 1));
            verdict.unwrap_or_else(|failure| panic!("{name}, for {config}: {failure}"));
        }
    }
}
