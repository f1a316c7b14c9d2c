//! Our callers run right with llc's callees, and llc's with ours, on random signatures.

use crate::harness::{self, Failure, Llc, Target};
use fastrand::Rng;
use gpuc::{Compiler, Options};
use gpuc_frontend::interpreter::{Argument, Launch};
use gpuc_testing::Tool;
use std::fmt::Write;

const THREADS: u32 = 37;
/// Each thread has so many slots of so many bytes.
const SLOTS: u32 = 160;
const SLOT: u32 = 256;
const HELD: u32 = 60;

const SAME_VERSION: &str = "\n!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"amdhsa_code_object_version\", i32 500}";

const NARROW: [&str; 3] = ["i1", "i8", "i16"];
const OTHERS: [&str; 22] = [
    "i32",
    "i64",
    "i128",
    "i24",
    "half",
    "bfloat",
    "float",
    "double",
    "ptr",
    "ptr addrspace(3)",
    "<2 x i16>",
    "<3 x half>",
    "<4 x i8>",
    "<3 x i8>",
    "<3 x i32>",
    "<2 x double>",
    "<5 x i16>",
    "<16 x float>",
    "{ i8, i64 }",
    "{ half, [3 x i16], <2 x half> }",
    "[9 x i32]",
    "[40 x float]",
];

/// Lines that move values between the slots of the thread's records at `%own`.
#[derive(Default)]
struct Lines {
    text: String,
    count: u32,
}

impl Lines {
    fn value(&mut self, instruction: &str) -> String {
        self.count += 1;
        writeln!(self.text, "%v{} = {instruction}", self.count).unwrap();
        format!("%v{}", self.count)
    }

    fn slot(&mut self, base: &str, slot: u32) -> String {
        self.value(&format!("getelementptr i8, ptr addrspace(1) {base}, i32 {}", slot * SLOT))
    }

    fn load(&mut self, ty: &str, base: &str, slot: u32) -> String {
        let address = self.slot(base, slot);
        match ty {
            // Their loads are undefined unless the same type was stored.
            "i1" => {
                let byte = self.value(&format!("load i8, ptr addrspace(1) {address}"));
                self.value(&format!("trunc i8 {byte} to i1"))
            }
            _ => self.value(&format!("load {ty}, ptr addrspace(1) {address}, align 16")),
        }
    }

    /// The receiver of an extended value counts on its upper bits.
    fn store(&mut self, (ty, extension): (&str, &str), value: &str, slot: u32) {
        let (ty, value) = match extension {
            "signext" => ("i32", self.value(&format!("sext {ty} {value} to i32"))),
            _ if NARROW.contains(&ty) => ("i32", self.value(&format!("zext {ty} {value} to i32"))),
            _ => (ty, value.into()),
        };
        let address = self.slot("%own", slot);
        writeln!(self.text, "store {ty} {value}, ptr addrspace(1) {address}, align 16").unwrap();
    }

    /// Keeps many values alive until the lines that this gives.
    fn hold(&mut self, slot: u32) -> Vec<(String, String)> {
        let first = self.slot("%own", slot);
        let hold = |index| {
            let address = self.value(&format!("getelementptr i32, ptr addrspace(1) {first}, i32 {index}"));
            (self.value(&format!("load volatile i32, ptr addrspace(1) {address}")), address)
        };
        (0..HELD).map(hold).collect()
    }

    fn release(&mut self, held: &[(String, String)]) {
        for ((value, _), (_, address)) in held.iter().zip(held.iter().rev()) {
            writeln!(self.text, "store volatile i32 {value}, ptr addrspace(1) {address}").unwrap();
        }
    }
}

fn any_type(random: &mut Rng) -> (&'static str, &'static str) {
    match random.u8(..4) {
        0 => (NARROW[random.usize(..3)], ["", "signext", "zeroext"][random.usize(..3)]),
        _ => (OTHERS[random.usize(..OTHERS.len())], ""),
    }
}

/// A kernel, the declaration of its callee, and the callee.
fn program(seed: u64) -> [String; 3] {
    let random = &mut Rng::with_seed(seed);
    let (mut caller, mut callee) = (Lines::default(), Lines::default());
    let (mut passed, mut parameters) =
        (vec!["ptr addrspace(1) %own".to_owned()], vec!["ptr addrspace(1) %own".to_owned()]);
    let (mut allocas, held_by_callee) = (String::new(), callee.hold(SLOTS - 1));
    for index in 0..random.u32(..[4, 12, 30][seed as usize % 3]) {
        let ((ty, extension), way) = (any_type(random), random.u8(..8));
        // The first thread's input is the same for all.
        let is_uniform = way == 0 && !ty.starts_with(['[', '{']);
        let (mut value, mut received) =
            (caller.load(ty, if is_uniform { "%all" } else { "%own" }, index), format!("%a{index}"));
        let mut how = format!("{ty} {extension} {}", if is_uniform { "inreg" } else { "" });
        if way == 1 && ty != "i1" {
            writeln!(allocas, "%copy{index} = alloca {ty}, align 8, addrspace(5)").unwrap();
            writeln!(caller.text, "store {ty} {value}, ptr addrspace(5) %copy{index}, align 8").unwrap();
            (value, how) = (format!("%copy{index}"), format!("ptr addrspace(5) byval({ty}) align 8"));
            received = callee.value(&format!("load {ty}, ptr addrspace(5) %a{index}, align 8"));
        }
        passed.push(format!("{how} {value}"));
        parameters.push(format!("{how} %a{index}"));
        callee.store((ty, extension), &received, 64 + index);
    }
    for (slot, input) in (100..).zip(["workitem.id.x", "workitem.id.y", "workgroup.id.x"]) {
        let id = callee.value(&format!("call i32 @llvm.amdgcn.{input}()"));
        callee.store(("i32", ""), &id, slot);
    }
    callee.release(&held_by_callee);
    let (ty, extension) = any_type(random);
    let returned = callee.load(ty, "%own", 40);

    let (before, held) = (std::mem::take(&mut caller.text), caller.hold(SLOTS - 2));
    let loads = std::mem::take(&mut caller.text);
    let result = caller.value(&format!("call {extension} {ty} @f{seed}({})", passed.join(", ")));
    caller.store((ty, extension), &result, 110);
    let call = std::mem::take(&mut caller.text);
    caller.release(&held);
    let signature = format!("{extension} {ty} @f{seed}({})", parameters.join(", "));
    let kernel = format!(
        "define amdgpu_kernel void @k{seed}(ptr addrspace(1) %all) {{
         {allocas}%id = call i32 @llvm.amdgcn.workitem.id.x()
         %own = getelementptr [{} x i8], ptr addrspace(1) %all, i32 %id
         {before}{loads}%third = urem i32 %id, 3
         %waits = icmp eq i32 %third, 1
         br i1 %waits, label %end, label %call
         call:
         {call}br label %end
         end:
         {}ret void\n}}\n",
        SLOTS * SLOT,
        caller.text
    );
    [
        kernel,
        format!("declare {signature}\n"),
        format!("define {signature} {{\n{}ret {ty} {returned}\n}}\n", callee.text),
    ]
}

#[test]
fn on_random_signatures() {
    let (Some(llc), Some(linker)) = (Llc::find(), Tool::find("ld.lld-22")) else { return };
    let count = harness::setting("GPUC_SIGNATURES").unwrap_or(16);
    let mut failures = Vec::new();
    for (target, first) in Target::ALL.into_iter().zip((0..).step_by(count)) {
        let programs: Vec<_> = (first..).take(count).map(|seed| (seed, program(seed))).collect();
        let callers: String =
            programs.iter().map(|(_, [kernel, declaration, _])| format!("{kernel}{declaration}")).collect();
        let callees: String = programs.iter().map(|(_, [.., callee])| callee.as_str()).collect();
        let options = Options::new()
            .processor(target.processor)
            .attributes(format!("+wavefrontsize{},+enable-flat-scratch", target.wave_size));
        let ours = |text: &str| {
            Compiler::new(options.clone()).compile_text(text).unwrap_or_else(|error| panic!("{error}")).bytes
        };
        let theirs = |text: &str| llc.object(&format!("{text}{SAME_VERSION}"), target).unwrap();
        // llc counts only the registers of its own module, so the caller's has a function that uses all.
        let last = if target.has(gpuc_isa_amdgpu::Features::MFMA) { "~{v63},~{a63}" } else { "~{v191}" };
        let roomy = format!(
            "{callers}define void @all() {{\ncall void asm \"\", \"{last},~{{s101}},~{{vcc}}\"()\nret void\n}}"
        );
        for (pairing, objects) in
            [("our caller", [ours(&callers), theirs(&callees)]), ("our callee", [theirs(&roomy), ours(&callees)])]
        {
            let linked = harness::load_peer(&link(linker, &objects)).unwrap();
            for (seed, [kernel, _, callee]) in &programs {
                let failure = check(&format!("{kernel}{callee}"), &linked, target, *seed).err();
                failures.extend(failure.map(|failure| format!("{target}, {pairing}, seed {seed}: {failure}")));
            }
        }
    }
    harness::assert_none_fail(failures);
}

fn check(text: &str, object: &gpuc_emulator::CodeObject, target: Target, seed: u64) -> Result<(), Failure> {
    let mut bytes = vec![0; (THREADS * SLOTS * SLOT) as usize];
    Rng::with_seed(seed).fill(&mut bytes);
    let mut launch = Launch::new([1; 3], [THREADS, 1, 1], vec![Argument::Buffer(bytes)]);
    launch.wave_size = target.wave_size;
    harness::check_object(&harness::case(text, launch), object, seed)
}

fn link(linker: Tool, objects: &[Vec<u8>; 2]) -> Vec<u8> {
    let files = objects.each_ref().map(|bytes| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        file
    });
    let [first, second] = files.each_ref().map(|file| file.path().to_str().unwrap());
    linker.run(&["-shared", first, second, "-o", "-"], &[]).unwrap()
}
