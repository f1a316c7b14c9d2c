//! Each rule of the simplifier and each fusion of the selector, with each of its conditions true and false.
//!
//! A line of `tests/rules` names some types, and gives instructions that compute `%r` by way of `%t` from `%a`, `%b`
//! and `%c`, which take the edge values of the type. It stands for every way to make these choices:
//!
//! | Written | Stands for |
//! |---|---|
//! | `{x\|y}` | `x` or `y` |
//! | `K`, `S` | Any of a few constants, or shift amounts |
//! | `... where $ in x y` | `x` for every `$`, or `y` for every `$` |
//! | `TYPE`, `MOST`, `DENORMAL` | The type, its greatest signed integer, one of its denormals |

use super::edges;
use crate::harness::{self, Config, Target};
use gpuc_frontend::interpreter::{Argument, Launch};
use gpuc_frontend::ir::{Denormals, Type};
use gpuc_generator::Case;
use rayon::prelude::*;

/// So many variants share a kernel.
const BATCH: usize = 64;
/// The bytes of one row of operands, and of one variant's `%r` and `%t`.
const ROW: usize = 32;
const RESULTS: usize = 16;
/// The rows between those of two workgroups, which is such that all operands change.
const GROUP_STEP: usize = 49;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Setting {
    Divergent,
    Uniform,
    /// `%t` has another use.
    Shared,
    Flushing(Denormals),
}

#[test]
fn integers() {
    check_file("integers.txt", &[Setting::Divergent, Setting::Uniform, Setting::Shared]);
}

#[test]
fn floats() {
    let flushing = [Denormals::Flush, Denormals::FlushOperands, Denormals::FlushResults].map(Setting::Flushing);
    check_file("floats.txt", &[&[Setting::Divergent, Setting::Shared], &flushing[..]].concat());
}

fn check_file(name: &str, settings: &[Setting]) {
    let text = std::fs::read_to_string(gpuc_testing::project().join("tests/rules").join(name)).unwrap();
    let part: String = harness::setting("GPUC_TRIALS").unwrap_or_default();
    let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#') && line.contains(&part));
    let mut batches = Vec::new();
    for (types, rule) in lines.map(|line| line.split_once(": ").expect("a rule starts with its types")) {
        for name in types.split(' ') {
            let types = [Type::I32, Type::I64, Type::F16, Type::BF16, Type::F32, Type::F64];
            let ty = *types.iter().find(|ty| format!("{ty:?}") == name).expect("the type is listed");
            let (free, strict): (Vec<_>, Vec<_>) =
                variants(rule, ty).into_iter().partition(|text| may_round_once(text));
            for variants in free.chunks(BATCH).chain(strict.chunks(BATCH)) {
                batches.extend(settings.iter().map(|&setting| Batch { ty, variants: variants.to_vec(), setting }));
            }
        }
    }
    harness::assert_none_fail(batches.par_iter().flat_map(Batch::failures).collect());
}

fn variants(rule: &str, ty: Type) -> Vec<String> {
    let (rule, shared) = rule.split_once(" where $ in ").unwrap_or((rule, "$"));
    let constants =
        if ty.is_float() { "{0.0|-0.0|1.0|-1.0|20.0|inf|nan|DENORMAL}" } else { "{0|1|-1|5|-8|255|256|MOST|LEAST}" };
    let (width, most) = (ty.bits(), i64::MAX >> (64 - ty.bits()));
    let words = [
        ("K", constants.into()),
        ("MOST", most.to_string()),
        ("LEAST", (!most).to_string()),
        ("S", format!("{{1|8|{}|{}}}", width / 2, width - 1)),
        ("DENORMAL", format!("f0x{:01$X}", 3, width as usize / 4)),
        ("TYPE", format!("{ty:?}")),
    ];
    let spell =
        |value| words.iter().fold(rule.replace('$', value), |text, (word, meaning)| text.replace(word, meaning));
    let mut variants: Vec<_> = shared.split(' ').map(spell).flat_map(|text| choices(&text)).collect();
    variants.sort();
    variants.dedup();
    variants
}

/// Makes the innermost choices first, so a text can come more than once.
fn choices(text: &str) -> Vec<String> {
    let Some((before, after)) = text.split_once('}') else { return vec![text.into()] };
    let (before, options) = before.rsplit_once('{').expect("braces come in pairs");
    options.split('|').flat_map(|option| choices(&format!("{before}{option}{after}"))).collect()
}

/// Such a variant gets operands for which nothing is rounded.
fn may_round_once(variant: &str) -> bool {
    let (earlier, last) = variant.rsplit_once(';').expect("a rule has two instructions");
    ["contract", "reassoc"].iter().any(|flag| earlier.contains(flag) && last.contains(flag))
}

struct Batch {
    ty: Type,
    variants: Vec<String>,
    setting: Setting,
}

impl Batch {
    fn failures(&self) -> Vec<String> {
        let case = self.case();
        let mut expected = case.interpret().unwrap_or_else(|error| panic!("{}: {error}", self.variants[0]));
        let expected = &mut expected.buffers[0];
        // The interpreter follows poison bit by bit, where a rule may take all of the value as lost. A stored `i1`
        // always leaves the rest of its byte undefined.
        let results = expected.undefined.chunks_mut(8).filter(|_| self.ty.is_int());
        results
            .filter(|result| ![[0; 8], 0xfe_u64.to_le_bytes()].iter().any(|clean| clean == *result))
            .for_each(|result| result.fill(0xff));
        assert!(
            expected.undefined.chunks(RESULTS).any(|result| result[0] & 1 == 0),
            "{}: all is poison",
            self.variants[0]
        );

        let failure = |target| {
            let object = Config::new(target).compile(&case.module);
            let found = match object.and_then(|object| harness::emulate(&case, &object, 0, super::STEP_LIMIT)) {
                Ok(mut buffers) => buffers.swap_remove(0),
                Err(failure) => return Some(format!("`{}` or a later variant: {failure}", self.variants[0])),
            };
            let at = (0..found.len()).find(|&at| (found[at] ^ expected.bits[at]) & !expected.undefined[at] != 0)?;
            let (id, index) = (at / RESULTS / BATCH, at / RESULTS % BATCH);
            let [found, wanted] =
                [&found, &expected.bits].map(|bytes| harness::values_of(bytes, u64::from_le_bytes)[at / 8]);
            let (variant, operands) = (&self.variants[index], self.operands(id * self.step() + index));
            Some(format!("`{variant}` of {:?} {operands:x?} gives {found:x}, not {wanted:x}", self.ty))
        };
        let described = |&target: &Target| Some(format!("{target}, {:?}: {}", self.setting, failure(target)?));
        Target::ALL[..2].iter().filter_map(described).collect()
    }

    fn step(&self) -> usize {
        if self.setting == Setting::Uniform { GROUP_STEP } else { 1 }
    }

    /// Any 16 rows in a run have every `%a`, and any 256 every pair of `%a` and `%b`.
    fn operands(&self, row: usize) -> [u64; 3] {
        let values = match may_round_once(&self.variants[0]) {
            true => (-8..8).map(|number| edges::encode(self.ty, f64::from(number) + 0.5)).collect(),
            false => edges::edge_values(self.ty),
        };
        [row, row / 16, 3 * row + row / 16 * 5].map(|index| values[index % 16] as u64)
    }

    /// Each variant reads rows of its own, so that it shares no value with another.
    fn case(&self) -> Case {
        let (ty, is_uniform) = (self.ty, self.setting == Setting::Uniform);
        let mut text = format!(
            "gpuc 1
            kernel @k(%out: ptr(global) noalias, %in: ptr(global) noalias readonly) {{
              %id = {}.id.x
              %results = offset %out, %id * {}
              %rows = offset %in, %id * {}\n",
            if is_uniform { "workgroup" } else { "workitem" },
            BATCH * RESULTS,
            self.step() * ROW,
        );
        for (index, variant) in self.variants.iter().enumerate() {
            let load = |(place, name)| {
                format!("%{name}.at = offset #rows, {}; %{name}: {ty:?} = load %{name}.at; ", index * ROW + 8 * place)
            };
            let store = |place: usize, name| {
                format!("; %to{place} = offset #results, {}; store %to{place}, %{name}", index * RESULTS + 8 * place)
            };
            let mut body = ["a", "b", "c"].into_iter().enumerate().map(load).collect::<String>() + variant;
            // Adding +0 makes both zeros the same.
            let is_sign_free = variant.contains("nsz") || variant.contains("fast");
            body += &if is_sign_free { format!("; %sum = fadd %r, 0.0{}", store(0, "sum")) } else { store(0, "r") };
            if self.setting == Setting::Shared {
                let is_free = is_sign_free && !variant.contains("%t = fcmp");
                body += &if is_free { format!("; %size = fabs %t{}", store(1, "size")) } else { store(1, "t") };
            }
            text += &(body.replace('%', &format!("%v{index}.")).replace('#', "%").replace(';', "\n") + "\n");
        }
        let count = if !is_uniform && self.variants.iter().any(|variant| variant.contains("%b")) { 256 } else { 16 };
        let rows = (0..count * self.step() + BATCH).flat_map(|row| self.operands(row).into_iter().chain([0]));
        let buffers = [vec![0; count * BATCH * RESULTS], rows.flat_map(u64::to_le_bytes).collect()];
        let [grid, block] = if is_uniform { [count, 1] } else { [1, count] }.map(|size| [size as u32, 1, 1]);
        let mut case =
            harness::case(&(text + "return\n}\n"), Launch::new(grid, block, buffers.map(Argument::Buffer).into()));
        if let (Setting::Flushing(mode), Some(kernel)) = (self.setting, case.module.functions.values_mut().next()) {
            (kernel.attributes.f32_denormals, kernel.attributes.other_denormals) = (mode, mode);
        }
        case
    }
}
