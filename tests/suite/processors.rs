//! Each processor's ELF flags, descriptor and occupancy agree with llc's.

use std::fmt::Write;

use gpuc::{Compiler, Options};
use gpuc_isa_amdgpu::{
    DescriptorField as Field, Features, KernelDescriptor, Processor, RegisterCounts, ScratchSetup, Target,
};
use gpuc_testing::Tool;
use object::Object;

use crate::round_trip::kernels;

/// Every processor in each of its modes, with the attributes that choose the mode.
fn targets() -> impl Iterator<Item = (Target, &'static str)> {
    Processor::all().iter().flat_map(|processor| {
        let modes = match processor.has(Features::WAVE32) {
            true => ["+wavefrontsize32", "+wavefrontsize64", "+cumode"],
            false => ["+wavefrontsize64", "+xnack,-sramecc", "-xnack,+sramecc"],
        };
        modes.map(|attributes| (Target::new(processor).with_attributes(attributes).unwrap(), attributes))
    })
}

fn run_llc(llc: Tool, (target, attributes): (Target, &str), filetype: &str, text: &str) -> Vec<u8> {
    let flags =
        [format!("-mcpu={}", target.processor.name), format!("-mattr={attributes}"), format!("-filetype={filetype}")];
    llc.run(&["-mtriple=amdgcn-amd-amdhsa", &flags[0], &flags[1], &flags[2], "-o", "-"], text.as_bytes()).unwrap()
}

/// It says which inputs it does not use, as optimised IR does.
const KERNEL: &str = r#"
@shared = internal addrspace(3) global [100 x i32] poison
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %index) #0 {
  %thread = call i32 @llvm.amdgcn.workitem.id.y()
  %x = call i32 @llvm.amdgcn.workgroup.id.x()
  %z = call i32 @llvm.amdgcn.workgroup.id.z()
  %mine = getelementptr i32, ptr addrspace(3) @shared, i32 %thread
  store volatile i32 %x, ptr addrspace(3) %mine
  %other = getelementptr i32, ptr addrspace(3) @shared, i32 %index
  %value = load volatile i32, ptr addrspace(3) %other
  %sum = add i32 %value, %z
  store i32 %sum, ptr addrspace(1) %out
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.y()
declare i32 @llvm.amdgcn.workgroup.id.x()
declare i32 @llvm.amdgcn.workgroup.id.z()
attributes #0 = { "amdgpu-no-dispatch-ptr" "amdgpu-no-queue-ptr" "amdgpu-no-dispatch-id" "amdgpu-no-implicitarg-ptr"
  "amdgpu-no-workgroup-id-y" "amdgpu-no-cluster-id-y" "amdgpu-no-workitem-id-z" "amdgpu-no-lds-kernel-id"
  "denormal-fp-math-f32"="preserve-sign" }
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 600}
"#;

#[test]
fn flags_and_descriptors_agree_with_llc() {
    let Some(llc) = Tool::find("llc-22") else { return };
    for (target, attributes) in targets() {
        let options = Options::new().processor(target.processor.name).attributes(attributes).verify(true);
        let ours = Compiler::new(options).compile_text(KERNEL).unwrap().bytes;
        // gpuc's kernels always get the start of scratch memory, and never a buffer resource for it.
        let flat = if target.processor.scratch == ScratchSetup::Prologue { ",+enable-flat-scratch" } else { "" };
        let objects = [ours, run_llc(llc, (target, &format!("{attributes}{flat}")), "obj", KERNEL)];
        let [ours, theirs] = objects.each_ref().map(|bytes| {
            let mut descriptor = kernels(bytes, target)[0].descriptor;
            // These depend on the code. The next test compares them for equal registers.
            [Field::VGPR_GRANULES, Field::SGPR_GRANULES].into_iter().for_each(|field| descriptor.set(field, 0));
            (object::File::parse(&**bytes).unwrap().flags(), descriptor)
        });
        assert_eq!(ours, theirs, "{target} {attributes}");
    }
}

/// Scalar, vector and accumulation registers, and bytes of LDS.
const DEMANDS: [[u32; 4]; 11] = [
    [20, 1, 0, 0],
    [27, 25, 0, 0],
    [94, 64, 0, 0],
    [95, 65, 0, 0],
    [20, 97, 0, 0],
    [20, 121, 7, 0],
    [100, 170, 90, 0],
    [20, 256, 0, 0],
    [20, 8, 0, 10240],
    [20, 8, 0, 20480],
    [20, 8, 0, 65536],
];

const THREADS: u32 = 256;

fn demanding_kernels(target: &Target) -> String {
    let mut text = String::new();
    for (index, [sgprs, vgprs, agprs, lds]) in DEMANDS.into_iter().enumerate() {
        let mut clobbers = format!("~{{s{}}},~{{v{}}}", sgprs - 1, vgprs - 1);
        if agprs > 0 && target.has(Features::MFMA) {
            write!(clobbers, ",~{{a{}}}", agprs - 1).unwrap();
        }
        if target.processor.scratch == gpuc_isa_amdgpu::ScratchSetup::Prologue {
            // gpuc leaves room for it in every kernel.
            clobbers += ",~{flat_scratch}";
        }
        let attributes = format!(r#""amdgpu-lds-size"="{lds}" "amdgpu-flat-work-group-size"="{THREADS},{THREADS}""#);
        writeln!(text, "define amdgpu_kernel void @k{index}() {attributes} {{").unwrap();
        writeln!(text, "  call void asm sideeffect \"\", \"{clobbers}\"()\n  ret void\n}}").unwrap();
    }
    text
}

#[test]
fn register_fields_and_occupancy_agree_with_llc() {
    let Some(llc) = Tool::find("llc-22") else { return };
    for (target, attributes) in targets() {
        let text = demanding_kernels(&target);
        let [object, assembly] = ["obj", "asm"].map(|filetype| run_llc(llc, (target, attributes), filetype, &text));
        let (kernels, assembly) = (kernels(&object, target), String::from_utf8(assembly).unwrap());
        let occupancies: Vec<_> = assembly.lines().filter_map(|line| line.strip_prefix("; Occupancy: ")).collect();
        for (index, [sgprs, vgprs, agprs, lds]) in DEMANDS.into_iter().enumerate() {
            let registers = RegisterCounts { sgprs, vgprs, agprs: agprs.min(target.processor.agprs), uses_vcc: false };
            let context = format!("{target} {attributes} {registers:?}, {lds} bytes of LDS");
            let theirs = kernels.iter().find(|kernel| kernel.name == format!("k{index}")).unwrap().descriptor;
            let ours = KernelDescriptor::new(&target, registers, 4);
            // Where LDS limits the waves, llc declares all the registers that this leaves to each.
            let fields = [Field::VGPR_GRANULES, Field::SGPR_GRANULES, Field::ACCUMULATION_GRANULES];
            for field in fields.into_iter().filter(|_| lds == 0) {
                assert_eq!(ours.get(field), theirs.get(field), "{context}: {field:?}");
            }
            let occupancy = target.occupancy_by_registers(registers).min(target.occupancy_by_lds(lds, THREADS));
            assert_eq!(occupancy.to_string(), occupancies[index], "{context}");
        }
    }
}
