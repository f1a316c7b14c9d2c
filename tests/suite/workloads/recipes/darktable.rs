//! darktable's kernels. Their arguments have types but no names, so what the integers mean is guessed.

use gpuc_emulator::{Argument, Kernel, Parameter, ParameterKind};

use super::{Element, Recipe, buffer, floats, image, value, words};

/// The side of each image. The grid is wider, so that some lanes fall outside.
const SIDE: u32 = 24;
/// Tables are indexed by 16 bits.
const TABLE_LENGTH: usize = 1 << 16;
const LOCAL_BYTES: u32 = 16 << 10;
/// A Bayer pattern, which is what a lone unsigned argument mostly is.
const FILTERS: u32 = 0x9494_9494;
/// In `dt_colorspaces_iccprofile_info_cl_t`, the words that hold the size of the tables and say that they are used.
const PROFILE_INTEGERS: [(usize, u32); 2] = [(18, TABLE_LENGTH as u32), (37, 1)];

/// Most kernels take the width and the height first. A guess is how many integers are sides, and what the rest are.
const GUESSES: [(usize, u32); 5] = [(2, 1), (2, 2), (2, 0), (4, 1), (usize::MAX, 0)];

pub fn guesses(kernel: &Kernel) -> Vec<Recipe> {
    let (mut random, mut mapped) = (fastrand::Rng::with_seed(1), Vec::new());
    let arguments = kernel.parameters.iter().map(|parameter| argument(&mut random, parameter, &mut mapped)).collect();
    let mut base = Recipe::new(&kernel.name, [2, 3, 1], [16, 8, 1], arguments);
    base.launch.mapped = mapped;
    base.launch.step_limit = 500_000;

    // Kernels that filter rows through LDS want a workgroup to be one row.
    let rows = kernel.parameters.iter().any(|parameter| parameter.kind == ParameterKind::Local).then(|| {
        let mut rows = base.clone();
        (rows.launch.grid, rows.launch.block) = ([1, SIDE, 1], [128, 1, 1]);
        rows
    });
    let has_unsigned_sides = kernel.parameters.iter().filter(|parameter| type_name(parameter) == "uint").count() > 1;
    let is_integer = |&index: &usize| match type_name(&kernel.parameters[index]) {
        "uint" => has_unsigned_sides,
        other => other == "int",
    };
    let integers: Vec<_> = (0..kernel.parameters.len()).filter(is_integer).collect();
    let mut lists: Vec<Vec<u32>> = Vec::new();
    for (sides, rest) in GUESSES {
        let list = (0..integers.len()).map(|position| if position < sides { SIDE } else { rest }).collect();
        if !lists.contains(&list) {
            lists.push(list);
        }
    }
    let guess = |base: &Recipe, list: &[u32]| {
        let mut recipe = base.clone();
        integers.iter().zip(list).for_each(|(&index, &integer)| recipe.launch.arguments[index] = value([integer]).0);
        recipe
    };
    [base].iter().chain(&rows).flat_map(|base| lists.iter().map(|list| guess(base, list))).collect()
}

fn type_name(parameter: &Parameter) -> &str {
    parameter.type_name.as_deref().expect("OpenCL kernels name their arguments' types")
}

fn argument(
    random: &mut fastrand::Rng,
    parameter: &Parameter,
    mapped: &mut Vec<(u64, Vec<u8>)>,
) -> (Argument, Element) {
    let (name, size) = (type_name(parameter), parameter.size as usize);
    let mut reals = |count| floats(random, Element::Single, count, [0.2, 0.9]);
    match (parameter.kind, name) {
        (ParameterKind::Local, _) => (Argument::Local(LOCAL_BYTES), Element::Bytes),
        (ParameterKind::Buffer, "buffer_image*") => image(random, SIDE, mapped),
        (ParameterKind::Buffer, "dt_colorspaces_iccprofile_info_cl_t*") => {
            let mut profile = reals(40);
            PROFILE_INTEGERS
                .iter()
                .for_each(|&(word, integer)| profile[4 * word..][..4].copy_from_slice(&integer.to_le_bytes()));
            buffer(profile)
        }
        (ParameterKind::Buffer, "dt_iop_roi_t*" | "cairo_rectangle_int_t*") => {
            buffer(words([0, 0, SIDE, SIDE, 1f32.to_bits()]))
        }
        (ParameterKind::Buffer, _) if name.contains("float") => {
            (Argument::Buffer(reals(TABLE_LENGTH)), Element::Single)
        }
        (ParameterKind::Buffer, _) if name.contains("char") => {
            buffer((0..TABLE_LENGTH / 4).map(|_| random.u8(..3)).collect())
        }
        (ParameterKind::Buffer, _) => buffer(words((0..TABLE_LENGTH / 4).map(|_| random.u32(1..3)))),
        (_, _) if name.starts_with("float") => (Argument::Bytes(reals(size / 4)), Element::Bytes),
        (_, "uint") => value([FILTERS]),
        _ if size < 4 => (Argument::Bytes(vec![1; size]), Element::Bytes),
        _ => value(vec![1; size / 4]),
    }
}
