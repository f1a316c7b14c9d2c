//! tinygrad's and Triton's kernels, whose `launch.json` lists the arguments.

use std::path::Path;

use gpuc_emulator::Argument;

use super::{Element, Recipe, buffer, floats, value, words};

#[derive(serde::Deserialize)]
struct Listed {
    kernel: String,
    /// Only tinygrad fixes the grid and the sizes of the buffers.
    grid: Option<[u32; 3]>,
    block: [u32; 3],
    #[serde(default)]
    dynamic_lds: u32,
    args: Vec<String>,
}

/// For the Triton kernels whose name starts so: the grid, the elements of each buffer, and the scalar arguments.
/// The sizes leave the last tile partly filled where the kernel masks it.
#[rustfmt::skip]
const TRITON: &[(&str, [u32; 3], usize, &[u32])] = &[
    ("vector_add", [3, 1, 1], 2992, &[2992]),
    ("softmax", [3, 1, 1], 3000, &[1000]),
    ("layernorm", [3, 1, 1], 6000, &[2000, 1e-5f32.to_bits()]),
    ("matmul", [2, 2, 1], 144 * 144, &[112, 96, 144]),
    ("attention", [2, 1, 1], 256 * 128, &[256, 0.125f32.to_bits()]),
    ("histogram", [3, 1, 1], 3000, &[3000]),
    ("scatter_add", [2, 1, 1], 1000, &[1000]),
    ("locked_sum", [3, 1, 1], 768, &[]),
    ("scan", [2, 1, 1], 2048, &[]),
    ("sort", [2, 1, 1], 1024, &[]),
    ("gelu_dropout", [2, 1, 1], 2000, &[2000, 0.25f32.to_bits(), 12345]),
];

/// The one scalar argument of a tinygrad kernel is a length.
const TINYGRAD_SCALARS: &[u32] = &[100];
/// Integers serve as indices and as bins, so they are below every buffer's length.
const INTEGER_LIMIT: u32 = 256;

pub fn recipe(name: &str, list: &Path) -> Recipe {
    let text = std::fs::read(list).expect("the suite has a launch.json");
    let mut all: serde_json::Value = serde_json::from_slice(&text).expect("launch.json is JSON");
    let listed: Listed = serde_json::from_value(all[name].take()).expect("launch.json lists the kernel");
    let (_, grid, length, scalars) = match listed.grid {
        Some(grid) => ("", grid, 0, TINYGRAD_SCALARS),
        None => *TRITON.iter().find(|row| name.starts_with(row.0)).expect("each Triton kernel has sizes"),
    };
    let (mut random, mut scalars) = (fastrand::Rng::with_seed(1), scalars.iter().copied());
    let argument = |text: &String| {
        let (label, kind) = text.split_once(": ").expect("an argument is `name: type`");
        match (kind.split_once(" x "), kind.strip_prefix('*')) {
            _ if ["lock", "unused"].contains(&label) => buffer(vec![0; 4]),
            (Some((count, kind)), _) => tensor(&mut random, name, kind, count.parse().expect("a count is a number")),
            (_, Some(kind)) => tensor(&mut random, name, kind, length),
            _ => value(scalars.next()),
        }
    };
    let mut recipe = Recipe::new(&listed.kernel, grid, listed.block, listed.args.iter().map(argument).collect());
    recipe.launch.dynamic_lds = listed.dynamic_lds;
    recipe
}

fn tensor(random: &mut fastrand::Rng, name: &str, kind: &str, count: usize) -> (Argument, Element) {
    let element = match kind {
        "half" | "fp16" => Element::Half,
        "__bf16" | "bf16" => Element::Brain,
        "float" | "fp32" => Element::Single,
        "double" => Element::Double,
        "int" | "i32" => return buffer(words((0..count).map(|_| random.u32(..INTEGER_LIMIT)))),
        "i64" => return buffer(words((0..count).flat_map(|_| [random.u32(..INTEGER_LIMIT), 0]))),
        "long" => {
            return buffer((0..count).flat_map(|_| (random.i64(..) >> random.u32(..62) | 2).to_le_bytes()).collect());
        }
        _ => return buffer((0..count).map(|_| random.u8(..)).collect()),
    };
    if name == "scatter_add_f16" {
        // Sums of sixteenths are exact, so the order of the atomics does not matter.
        let sixteenth = |_| half::f16::from_f32(f32::from(random.i8(-16..=16)) / 16.0).to_le_bytes();
        return (Argument::Buffer((0..count).flat_map(sixteenth).collect()), element);
    }
    // Few distinct values make the search for a maximum succeed; large ones take the long way through a sine.
    let range = match name {
        "argmax_1" => [1.0, 1.000_001],
        // It divides by one of its inputs.
        "attention_tc_3" => [0.5, 1.5],
        "sin" => [-200.0, 200.0],
        _ => [-1.0, 1.0],
    };
    (Argument::Buffer(floats(random, element, count, range)), element)
}
