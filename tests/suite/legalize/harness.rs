//! Runs one operation on edge values and random ones, a thread for each choice of operands.

use gpuc_frontend::interpreter::{self, Approximation, Argument, Bytes, Launch};
use gpuc_frontend::ir::{Function, Module, Type};
use gpuc_frontend::{Diagnostic, verify_function};
use gpuc_isa_amdgpu::Target;
use gpuc_lowering::{legalize, prepare};
use gpuc_target_amdgpu::abi::ArgumentLayout;
use gpuc_target_amdgpu::capabilities::AmdgpuCapabilities;
use gpuc_target_amdgpu::expand::Expansions;
use std::fmt::Write;

const THREADS: usize = 512;
/// The bytes that each thread has for each operand and for its result.
const STRIDE: usize = 128;

pub fn make_legal(module: &Module, processor: &str) -> Result<Function, Diagnostic> {
    let target = Target::parse(processor).unwrap();
    let id = module.kernels().next().unwrap();
    let mut prepared = module.functions[id].clone();
    prepare::prepare(module, &mut prepared, &AmdgpuCapabilities(target))?;
    let layout = ArgumentLayout::new(&prepared, &module.aggregates);
    let legal = legalize::legalize(
        &prepared,
        &mut Default::default(),
        &module.aggregates,
        &Expansions::new(&target, &layout),
        &mut 0,
    )?
    .function;
    verify_function(module, &legal)?;
    legalize::check(&legal)?;
    Ok(legal)
}

/// Instructions, separated by `;`, that compute `%r` from `%a`, `%b` and `%c`.
pub struct Operation {
    result: String,
    operands: Vec<String>,
    body: String,
    attributes: &'static str,
    ulps: u64,
    /// Instructions to follow the body, which replace `%r` by a `%w` that is defined only if no step made poison.
    witness: Option<String>,
}

pub fn operation(result: &str, operands: &[&str], body: impl Into<String>) -> Operation {
    let operands = operands.iter().map(|&ty| ty.into()).collect();
    Operation { result: result.into(), operands, body: body.into(), attributes: "", ulps: 0, witness: None }
}

/// A call of `llvm.NAME` on the operands, and then on `rest`.
pub fn call(result: &str, name: &str, operands: &[&str], rest: &str) -> Operation {
    let arguments: Vec<_> = operands.iter().zip(["a", "b", "c"]).map(|(ty, name)| format!("{ty} %{name}")).collect();
    operation(result, operands, format!("%r = call {result} @llvm.{name}({}{rest})", arguments.join(", ")))
}

impl Operation {
    pub fn flushing(self) -> Self {
        Self { attributes: r#""denormal-fp-math-f32"="preserve-sign,preserve-sign""#, ..self }
    }

    pub fn within(self, ulps: u64) -> Self {
        Self { ulps, ..self }
    }

    /// For bodies that make poison: the interpreter follows it bit by bit, where a rewriting may take all as lost.
    pub fn witnessed_by(self, witness: String) -> Self {
        Self { witness: Some(witness), ..self }
    }

    pub fn check(&self) {
        self.check_with("gfx942", &[Approximation::Nearest]);
    }

    /// With the machine's approximations 1 ulp off either way too.
    pub fn check_nudged(&self) {
        self.check_with("gfx942", &[Approximation::Nearest, Approximation::Down, Approximation::Up]);
    }

    pub fn check_with(&self, processor: &str, approximations: &[Approximation]) {
        let module = self.module("", "%r");
        let legal = make_legal(&module, processor).unwrap_or_else(|error| panic!("{error}\n{}", self.body));
        let inputs: Vec<_> = self.operands.iter().zip(0..).map(|(ty, place)| inputs(ty, place)).collect();
        let buffers = [vec![0; THREADS * STRIDE]].into_iter().chain(inputs.clone()).map(Argument::Buffer);
        let mut launch = Launch::new([1; 3], [THREADS as u32, 1, 1], buffers.collect());
        launch.wave_size = Target::parse(processor).unwrap().wave.lanes();
        let run = |module: &Module, kernel: &Function, launch: &Launch| {
            let outcome =
                interpreter::run(module, kernel, launch).unwrap_or_else(|error| panic!("{error}\n{}", self.body));
            outcome.buffer(0).clone()
        };
        let original = |module: &Module| run(module, &module.functions[module.function_named("k").unwrap()], &launch);
        let mut expected = original(&module);
        if let Some(witness) = &self.witness {
            let poison = original(&self.module(witness, "%w")).undefined;
            let results = expected.undefined.chunks_mut(STRIDE).zip(poison.chunks(STRIDE));
            results
                .filter(|(_, poison)| poison.iter().any(|&bits| bits != 0))
                .for_each(|(result, _)| result.fill(0xff));
        } else {
            let is_defined = |result: &[u8]| result[0] & 1 == 0;
            assert!(expected.undefined.chunks(STRIDE).any(is_defined), "no result of `{}` is defined", self.body);
        }
        for &approximation in approximations {
            launch.approximation = approximation;
            self.compare(&expected, &run(&module, &legal, &launch), &inputs);
        }
    }

    fn compare(&self, expected: &Bytes, found: &Bytes, inputs: &[Vec<u8>]) {
        for start in (0..THREADS).map(|thread| thread * STRIDE) {
            let is_right =
                |at: usize| ((expected.bits[at] ^ found.bits[at]) | found.undefined[at]) & !expected.undefined[at] == 0;
            let word = |bytes: &[u8]| u128::from_le_bytes(bytes[start..start + 16].try_into().unwrap());
            let is_near = || {
                let is_defined = word(&expected.undefined) == 0 && word(&found.undefined) == 0;
                is_defined && word(&expected.bits).abs_diff(word(&found.bits)) <= self.ulps.into()
            };
            assert!(
                (start..start + STRIDE).all(is_right) || self.ulps > 0 && is_near(),
                "`{}` {} of {:x?}, at byte {:?}, gives {:x} (undefined: {:x}), not {:x}",
                self.body,
                self.attributes,
                inputs.iter().map(|input| word(input)).collect::<Vec<_>>(),
                (0..STRIDE).find(|at| !is_right(start + at)),
                word(&found.bits),
                word(&found.undefined),
                word(&expected.bits),
            );
        }
    }

    fn module(&self, more: &str, stored: &str) -> Module {
        let names = ["r", "a", "b", "c"][..=self.operands.len()].iter();
        let parameters: Vec<_> = names.clone().map(|name| format!("ptr addrspace(1) %{name}.all")).collect();
        let mut text =
            format!("define amdgpu_kernel void @k({}) {} {{\nentry:\n", parameters.join(", "), self.attributes);
        text += "%id = call i32 @llvm.amdgcn.workitem.id.x()\n";
        for name in names.clone() {
            writeln!(text, "%{name}.at = getelementptr [{STRIDE} x i8], ptr addrspace(1) %{name}.all, i32 %id")
                .unwrap();
        }
        for (name, ty) in names.skip(1).zip(&self.operands) {
            writeln!(text, "%{name} = load {ty}, ptr addrspace(1) %{name}.at, align 16").unwrap();
        }
        let (body, result) = (format!("{};{more}", self.body).replace(';', "\n"), &self.result);
        text += &format!("{body}\nstore {result} {stored}, ptr addrspace(1) %r.at, align 16\nret void\n}}\n");
        text += "!0 = !{float 1.0}\n!1 = !{float 2.5}\n";
        gpuc_frontend::read(&text).unwrap_or_else(|error| panic!("{error}\n{text}"))
    }
}

/// The first threads of operands 0 and 1 take each pair of edge values.
fn inputs(ty: &str, place: u32) -> Vec<u8> {
    let element = ty.trim_end_matches('>').rsplit(" x ").next().unwrap();
    let float = [("half", Type::F16), ("bfloat", Type::BF16), ("float", Type::F32), ("double", Type::F64)];
    let float = float.iter().find(|(name, _)| *name == element).map(|&(_, ty)| ty);
    let width = float.map_or_else(|| element[1..].parse().unwrap_or(64), Type::bits) as usize;
    let edges = float.map_or_else(|| integer_edges(width.min(128)), float_edges);
    let mut random = fastrand::Rng::with_seed(place.into());
    let mut bytes: Vec<u8> = (0..THREADS * STRIDE).map(|_| random.u8(..)).collect();
    for (thread, slot) in bytes.chunks_mut(STRIDE).enumerate() {
        for (index, field) in
            slot.chunks_exact_mut(width.div_ceil(8)).enumerate().take(if ty == element { 1 } else { 8 })
        {
            let value = match (thread < edges.len().pow(2), float) {
                (true, _) => {
                    edges[(thread / edges.len().pow(place % 2) + index + place as usize / 2 * thread / 5) % edges.len()]
                }
                (false, Some(ty)) if random.bool() => moderate_float(ty, &mut random),
                (false, Some(_)) => random.u128(..),
                (false, None) => {
                    ((random.i128(..) >> 128_usize.saturating_sub(width)) >> random.usize(..width.min(128))) as u128
                }
            };
            let fill = if float.is_none() && value >> 127 != 0 { 0xff } else { 0 };
            field
                .iter_mut()
                .zip(value.to_le_bytes().into_iter().chain([fill; STRIDE]))
                .for_each(|(byte, new)| *byte = new);
        }
    }
    bytes
}

fn integer_edges(width: usize) -> Vec<u128> {
    let (sign, middle) = (1_u128 << (width - 1), 1_u128 << (width / 2));
    let small = [0, 1, 2, 3, 7, 33, width as u128 - 1, u128::MAX, u128::MAX - 1];
    small.into_iter().chain([sign, sign - 1, sign + 1, middle, middle - 1, sign / 2 + middle + 1]).collect()
}

fn fraction_bits(ty: Type) -> u32 {
    [(Type::F16, 10), (Type::BF16, 7), (Type::F32, 23)].iter().find(|row| row.0 == ty).map_or(52, |row| row.1)
}

fn float_edges(ty: Type) -> Vec<u128> {
    let (sign, unit) = (1_u128 << (ty.bits() - 1), 1_u128 << fraction_bits(ty));
    let (infinity, one) = (sign - unit, sign / 2 - unit);
    let positive =
        [0, 1, unit - 1, unit, one - unit - 1, one - unit, one, one + 1, one + unit + unit / 4, infinity - 1];
    let negative = [0, 3, one, one + unit + unit / 2, infinity].map(|magnitude| sign | magnitude);
    positive.into_iter().chain(negative).chain([infinity, infinity + unit / 2]).collect()
}

/// Within a few dozen binades of one, and often with a short fraction, which makes ties.
fn moderate_float(ty: Type, random: &mut fastrand::Rng) -> u128 {
    let (sign, unit) = (1_u128 << (ty.bits() - 1), 1_u128 << fraction_bits(ty));
    let binades = if ty == Type::F16 || random.bool() { 12 } else { 72 };
    let fraction =
        random.u128(..unit) & (u128::MAX << random.u32(..fraction_bits(ty))) | u128::from(random.u8(..4) == 0);
    (sign * u128::from(random.u8(..4) == 0)) | (sign / 2 + unit * random.u128(..binades) - 5 * unit + fraction)
}
