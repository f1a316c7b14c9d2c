//! Launches for the kernels of real programs, with inputs that reach their main loops.
//!
//! The tests and the benchmarks share this module, so it depends on the emulator alone.

mod darktable;
mod hashcat;
mod mandelbulber;
mod tensors;

use std::path::Path;

use gpuc_emulator::{Argument, CodeObject, Error, FaultKind, Launch, Outcome};

/// What a buffer holds, which decides how it is filled and compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Bytes,
    Half,
    Brain,
    Single,
    Double,
    /// Four `f32` values and then eight bytes of rounded copies of them.
    Pixel,
}

#[derive(Clone)]
pub struct Recipe {
    pub kernel: String,
    pub launch: Launch,
    /// One for each argument. All mapped memory holds `f32` values.
    pub elements: Vec<Element>,
    /// An argument, and the bytes that it must start with afterwards, where they are known from elsewhere.
    pub answer: Option<(usize, Vec<u8>)>,
}

/// The first of [`find_all`].
pub fn find(source: &Path, object: &CodeObject) -> Result<(Recipe, Outcome), Error> {
    Ok(find_all(source, object)?.swap_remove(0))
}

/// The launches of the kernel in `source`, a workload's `.ll` file, and what `object`, compiled from it, makes of each.
///
/// Where the meaning of the arguments has to be guessed, these are the guesses that run without a fault and write
/// something, the longest run first. If there is none, the error is the last fault.
pub fn find_all(source: &Path, object: &CodeObject) -> Result<Vec<(Recipe, Outcome)>, Error> {
    let (candidates, mut found) = (candidates(source, object), Vec::new());
    let mut fault = Error::Launch("no recipe makes the kernel write anything".into());
    let is_guess = candidates.len() > 1;
    for mut recipe in candidates {
        match recipe.try_on(object) {
            Ok(outcome) if is_guess && recipe.is_unchanged_in(&outcome) => {}
            Ok(outcome) => found.push((recipe, outcome)),
            Err(error) => fault = error,
        }
    }
    found.sort_by_key(|(_, outcome)| std::cmp::Reverse(outcome.statistics.instructions()));
    if found.is_empty() { Err(fault) } else { Ok(found) }
}

/// The launches among which [`find_all`] chooses.
pub fn candidates(source: &Path, object: &CodeObject) -> Vec<Recipe> {
    let folder = source.parent().expect("a workload is in its suite's folder");
    let name = source.file_name().and_then(|name| name.to_str()?.split('.').next()).expect("a workload has a name");
    let kernel = object.kernels().first().expect("a workload has a kernel");
    match folder.file_name().and_then(|suite| suite.to_str()) {
        Some("darktable") => darktable::guesses(kernel),
        Some("hashcat") => vec![hashcat::recipe(name, kernel)],
        Some("mandelbulber") => vec![mandelbulber::recipe(kernel)],
        _ => vec![tensors::recipe(name, &folder.join("launch.json"))],
    }
}

impl Recipe {
    /// Some kernels store padding, or leave a channel unset. Only those are allowed to.
    fn try_on(&mut self, object: &CodeObject) -> Result<Outcome, Error> {
        match object.run(&self.kernel, self.launch.clone()) {
            Err(Error::Fault(fault)) if fault.kind == FaultKind::Undefined && !self.launch.allow_undefined_stores => {
                self.launch.allow_undefined_stores = true;
                self.try_on(object)
            }
            result => result,
        }
    }

    fn is_unchanged_in(&self, outcome: &Outcome) -> bool {
        outcome.arguments == self.launch.arguments && outcome.mapped == self.launch.mapped
    }

    fn new(kernel: &str, grid: [u32; 3], block: [u32; 3], arguments: Vec<(Argument, Element)>) -> Self {
        let (arguments, elements) = arguments.into_iter().unzip();
        let mut launch = Launch::new(grid, block, arguments);
        launch.step_limit = 20_000_000;
        Self { kernel: kernel.into(), launch, elements, answer: None }
    }
}

fn words(values: impl IntoIterator<Item = u32>) -> Vec<u8> {
    values.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn value(bits: impl IntoIterator<Item = u32>) -> (Argument, Element) {
    (Argument::Bytes(words(bits)), Element::Bytes)
}

fn buffer(bytes: Vec<u8>) -> (Argument, Element) {
    (Argument::Buffer(bytes), Element::Bytes)
}

/// `count` random values of a float type, between `low` and `high`.
fn floats(random: &mut fastrand::Rng, element: Element, count: usize, [low, high]: [f32; 2]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for value in (0..count).map(|_| low + (high - low) * random.f32()) {
        match element {
            Element::Half => bytes.extend(half::f16::from_f32(value).to_le_bytes()),
            Element::Brain => bytes.extend(half::bf16::from_f32(value).to_le_bytes()),
            Element::Double => bytes.extend(f64::from(value).to_le_bytes()),
            _ => bytes.extend(value.to_le_bytes()),
        }
    }
    bytes
}

/// An image of `buffer_images.h`: a descriptor, whose pixels are added to `mapped`.
fn image(random: &mut fastrand::Rng, side: u32, mapped: &mut Vec<(u64, Vec<u8>)>) -> (Argument, Element) {
    let high = 1 + mapped.len() as u32;
    mapped.push((u64::from(high) << 32, floats(random, Element::Single, (4 * side * side) as usize, [0.05, 0.95])));
    buffer(words([0, high, side, side]))
}
