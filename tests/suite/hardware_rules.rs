//! The rules of AMD's guides and errata that only some processors have, and two checkers that share nothing with gpuc.
//!
//! The checkers are in `../shared/hardware-rules`. They read finished objects with LLVM's tools.

use std::path::{Path, PathBuf};

use gpuc::{Compiler, Emit, Options};
use gpuc_frontend::interpreter::{Argument, Launch};
use gpuc_generator::Case;
use gpuc_testing::{Tool, files, project};
use rayon::prelude::*;

use crate::harness::{self, Config, Target};

const GFX942: Target = Target { processor: "gfx942", wave_size: 64 };
const WAVE32: Target = Target { processor: "gfx1100", wave_size: 32 };
const WAVE64: Target = Target { processor: "gfx1100", wave_size: 64 };

/// One wave runs `body`, in which `%p` points to 32 bytes of the thread's own. They hold small `f16` integers.
fn case(body: &str, target: Target) -> Case {
    let text = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %all) {{
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %p = getelementptr [8 x i32], ptr addrspace(1) %all, i32 %id
          {body}
          ret void
        }}"
    );
    // Lanes 16 apart hold the same, as WMMA needs.
    let halves: Vec<_> = (0..1024).map(|index| [0x3c00, 0x4000, 0, 0xbc00, 0x4200][index % 256 % 5]).collect();
    let buffer = Argument::Buffer(harness::bytes_of(&halves, u16::to_le_bytes));
    let mut launch = Launch::new([1; 3], [target.wave_size, 1, 1], vec![buffer]);
    launch.wave_size = target.wave_size;
    harness::case(&text, launch)
}

#[track_caller]
fn check(body: &str, target: Target) {
    harness::check(&case(body, target), &Config::new(target), 1)
        .unwrap_or_else(|failure| panic!("{target}: {failure}"));
}

#[test]
fn a_factor_may_be_the_addend() {
    let body = "%x = load <16 x half>, ptr addrspace(1) %p
        %c = bitcast <16 x half> %x to <8 x float>
        %d = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<16 x half> zeroinitializer, <16 x half> %x, <8 x float> %c)
        store <8 x float> %d, ptr addrspace(1) %p";
    check(body, WAVE32);
}

#[test]
fn an_inline_constant_of_a_mixed_product_is_read_as_a_half() {
    // The last two are 1 / 2π and the least denormal, whose inline constants have other values as halves.
    for (factor, is_mixed) in
        [("1.0", true), ("-4.0", true), ("0x3FC45F3060000000", false), ("0x36A0000000000000", false)]
    {
        let body = format!(
            "%x = load half, ptr addrspace(1) %p
            %y = load float, ptr addrspace(1) %p
            %wide = fpext half %x to float
            %r = call float @llvm.fma.f32(float %wide, float {factor}, float %y)
            store float %r, ptr addrspace(1) %p"
        );
        for target in [GFX942, WAVE32] {
            check(&body, target);
            let options = Options::new().processor(target.processor).emit(Emit::Assembly);
            let assembly = Compiler::new(options).compile(&case(&body, target).module).unwrap().bytes;
            let assembly = String::from_utf8(assembly).unwrap();
            assert_eq!(assembly.contains("v_fma_mix_f32"), is_mixed, "{assembly}");
            assert_eq!(assembly.contains("op_sel_hi:[1,1,0]"), is_mixed, "{assembly}");
        }
    }
}

#[test]
fn a_constant_factor_of_a_dot_product_keeps_its_halves() {
    let body = "%x = load <2 x half>, ptr addrspace(1) %p
        %a = call half @llvm.amdgcn.fdot2.f16.f16(<2 x half> <half 2.0, half 0.0>, <2 x half> %x, half 0.0)
        %c = fpext half %a to float
        %b = call float @llvm.amdgcn.fdot2(<2 x half> %x, <2 x half> <half -4.0, half 0.0>, float %c, i1 false)
        store float %b, ptr addrspace(1) %p";
    check(body, WAVE32);
}

#[test]
fn fp8_is_widened_and_packed_by_parts() {
    let body = "%x = load i32, ptr addrspace(1) %p
        %a = call float @llvm.amdgcn.cvt.f32.fp8(i32 %x, i32 1)
        %pair = call <2 x float> @llvm.amdgcn.cvt.pk.f32.bf8(i32 %x, i1 true)
        %b = extractelement <2 x float> %pair, i32 1
        %low = call i32 @llvm.amdgcn.cvt.pk.bf8.f32(float %a, float %b, i32 %x, i1 false)
        %both = call i32 @llvm.amdgcn.cvt.pk.bf8.f32(float %b, float %a, i32 %low, i1 true)
        store i32 %both, ptr addrspace(1) %p";
    check(body, GFX942);
}

/// The emulator has no vector caches, so this looks at the bits.
#[test]
fn a_volatile_buffer_access_bypasses_the_caches() {
    let body =
        "%r = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %all, i16 0, i64 64, i32 0)
        %x = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %r, i32 0, i32 0, i32 -2147483648)
        call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %x, ptr addrspace(8) %r, i32 0, i32 0, i32 -2147483648)";
    for (target, expected) in [(GFX942, ["sc0 sc1"; 2]), (WAVE32, ["glc dlc", "dlc"])] {
        let text = String::from_utf8(Config::new(target).assembly(&case(body, target).module).unwrap()).unwrap();
        let accesses = text.lines().filter(|line| line.trim_start().starts_with("buffer_"));
        let bits: Vec<_> = accesses.filter_map(|line| Some(line.rsplit_once(", 0 ")?.1)).collect();
        assert_eq!(bits, expected, "{text}");
    }
}

/// Between them they have dual issue, matrices, spills, wide shifts, LDS and divergent loops.
const SAMPLE: [&str; 7] = [
    "tinygrad/divide_i64",
    "tinygrad/matmul_f16_tc",
    "triton/attention_f16",
    "triton/sort",
    "hashcat/sha256",
    "darktable/atrous",
    "darktable/bloom.bloom_hblur",
];

#[test]
fn checkers_on_a_sample() {
    run_checkers(&SAMPLE);
}

#[test]
#[ignore = "takes minutes"]
fn checkers_on_all() {
    run_checkers(&[".ll"]);
}

fn run_checkers(words: &[&str]) {
    let tools = ["llc-22", "llvm-objdump-22", "llvm-readelf-22", "python3"].map(Tool::find);
    let (Some(rules), Some(workloads), [Some(_), Some(_), Some(_), Some(python)]) =
        (gpuc_testing::shared("hardware-rules"), gpuc_testing::workloads(), tools)
    else {
        return;
    };
    let findings = |target: Target| {
        let folder = tempfile::tempdir().unwrap();
        let mut sources = [files(&rules, "ll"), files(&project().join("tests/faults"), "ll")].concat();
        for suite in ["tinygrad", "triton", "hashcat", "darktable", "mandelbulber"] {
            let all = files(&workloads.join(target.processor).join(suite), "ll").into_iter();
            sources.extend(all.filter(|path| words.iter().any(|word| path.to_string_lossy().contains(word))));
        }
        let objects: Vec<_> = sources.iter().filter_map(|source| compile(source, target, folder.path())).collect();
        let cache = folder.path().join("forms.json");
        std::fs::write(&cache, std::fs::read(rules.join("llvm_forms.json")).unwrap()).unwrap();
        let run = |script: &str, first: &Path| {
            let output = python.command().arg(rules.join(script)).arg(first).args(&objects).output().unwrap();
            assert!(output.stderr.is_empty(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
            String::from_utf8(output.stdout).unwrap()
        };
        let report = run("hardware_rules.py", Path::new(target.processor)) + &run("llvm_oracle.py", &cache);
        report.lines().filter(|line| !is_explained(line)).map(|line| format!("{target}: {line}")).collect::<Vec<_>>()
    };
    harness::assert_none_fail([GFX942, WAVE32, WAVE64].into_par_iter().flat_map(findings).collect());
}

/// Gives the object's path, unless the input is for another processor or wave size.
fn compile(source: &Path, target: Target, folder: &Path) -> Option<PathBuf> {
    let text = std::fs::read_to_string(source).unwrap();
    let other = if target == GFX942 { "; gfx11" } else { "; gfx942" };
    if text.starts_with(other) || target == WAVE64 && text.contains("@llvm.amdgcn.wmma") {
        return None;
    }
    // The workloads name their wave size.
    let text = if target == WAVE64 { text.replace("+wavefrontsize32", "+wavefrontsize64") } else { text };
    let options = Options::new().processor(target.processor).attributes(format!("+wavefrontsize{}", target.wave_size));
    let output = gpuc::read(text.as_bytes()).and_then(|module| Compiler::new(options).compile(&module));
    let bytes = output.unwrap_or_else(|error| panic!("{} for {target}: {error}", source.display())).bytes;
    let [name, suite] = [source, source.parent().unwrap()].map(|path| path.file_name().unwrap().to_string_lossy());
    let path = folder.join(format!("{suite}-{name}.o"));
    std::fs::write(&path, bytes).unwrap();
    Some(path)
}

/// The oracle cannot follow a long branch. It also counts the result of an LDS read as one of vector arithmetic, and so
/// adds `s_nop 0` between the wait for it and a DPP move.
fn is_explained(line: &str) -> bool {
    let pads_lds_read = line.contains("before `v_mov_b32_dpp")
        && line.ends_with("['S_WAITCNT 49279'] -> ['S_WAITCNT 49279', 'S_NOP 0']");
    pads_lds_read || line.ends_with("has a computed jump")
}
