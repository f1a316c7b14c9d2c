//! One kernel, run three ways: the interpreter on its IR, and the emulator on llc's object and on ours.

use std::path::Path;

use gpuc_emulator::{Argument, CodeObject, Launch, Outcome};
use gpuc_frontend::interpreter;
use gpuc_frontend::ir::Module;

use super::compare::{Expected, Tolerance};
use super::recipes::{self, Element, Recipe};

const TENSORS: Tolerance = Tolerance { single: 1e-4, outliers: 0.0 };
/// These are built with fast math, and branch on their results.
const PICTURES: Tolerance = Tolerance { single: 1e-3, outliers: 0.02 };
/// A ray's last step depends on a threshold, and its colour on differences of nearly equal distances.
const FRACTALS: Tolerance = Tolerance { single: 2e-2, outliers: 0.05 };

pub enum Verdict {
    Agrees,
    /// No recipe gives the kernel inputs on which it is well defined.
    NoInputs(String),
    Differs(String),
}

pub fn check(source: &Path, module: &Module, llc: &CodeObject, ours: &CodeObject) -> Verdict {
    let (recipe, by_llc) = match recipes::find(source, llc) {
        Ok(found) => found,
        Err(error) => return Verdict::NoInputs(format!("llc's object: {error}")),
    };
    let reference = match interpret(module, &recipe, llc.kernels()[0].wave_size) {
        Ok(outcome) => outcome,
        Err(error) => return Verdict::NoInputs(format!("the interpreter: {error}")),
    };
    let tolerance = match source.parent().and_then(Path::file_name).and_then(|suite| suite.to_str()) {
        Some("darktable") => PICTURES,
        Some("mandelbulber") => FRACTALS,
        _ => TENSORS,
    };
    let judge = Judge { recipe: &recipe, reference: &reference, tolerance };
    let Err(why) = judge.three_ways(&by_llc, ours) else { return Verdict::Agrees };
    // Guessed arguments can make threads overwrite one another's data. Then llc's object disagrees with itself.
    match judge.run_seeded(llc).and_then(|again| judge.compare(&memories_of(&again), &memories_of(&by_llc))) {
        Ok(()) => Verdict::Differs(why),
        Err(why) => Verdict::NoInputs(format!("llc's object depends on the seed: {why}")),
    }
}

fn interpret(module: &Module, recipe: &Recipe, wave_size: u32) -> Result<interpreter::Outcome, interpreter::Error> {
    let Launch { grid, block, arguments, dynamic_lds, mapped, .. } = recipe.launch.clone();
    let arguments = arguments.into_iter().map(|argument| match argument {
        Argument::Bytes(bytes) => interpreter::Argument::Bytes(bytes),
        Argument::Buffer(bytes) => interpreter::Argument::Buffer(bytes),
        Argument::Local(size) => interpreter::Argument::Local(size),
        other => unreachable!("no recipe uses {other:?}"),
    });
    let mut launch = interpreter::Launch::new(grid, block, arguments.collect());
    (launch.wave_size, launch.dynamic_lds, launch.mapped) = (wave_size, dynamic_lds, mapped);
    let kernel = module.function_named(&recipe.kernel).expect("the recipe names the module's kernel");
    interpreter::run(module, &module.functions[kernel], &launch)
}

/// The buffers, by the positions of their arguments, and then the mapped memory.
fn memories<'a>(arguments: &'a [Argument], mapped: &'a [(u64, Vec<u8>)]) -> Vec<&'a [u8]> {
    let buffers =
        arguments.iter().map(|argument| if let Argument::Buffer(bytes) = argument { &bytes[..] } else { &[] });
    buffers.chain(mapped.iter().map(|(_, bytes)| &bytes[..])).collect()
}

fn memories_of(outcome: &Outcome) -> Vec<&[u8]> {
    memories(&outcome.arguments, &outcome.mapped)
}

struct Judge<'a> {
    recipe: &'a Recipe,
    reference: &'a interpreter::Outcome,
    tolerance: Tolerance,
}

impl Judge<'_> {
    fn three_ways(&self, by_llc: &Outcome, ours: &CodeObject) -> Result<(), String> {
        let by_us = self.run_seeded(ours).map_err(|fault| format!("our object: {fault}"))?;
        let (by_llc, by_us) = (memories_of(by_llc), memories_of(&by_us));
        if let Some((index, answer)) =
            self.recipe.answer.as_ref().filter(|(index, answer)| !by_us[*index].starts_with(answer))
        {
            return Err(format!("argument {index} should start with {answer:?}"));
        }
        let interpreted: Vec<_> = self.interpreted().map(|bytes| &bytes.bits[..]).collect();
        self.compare(&by_llc, &interpreted).map_err(|why| format!("llc's object against the interpreter: {why}"))?;
        self.compare(&by_us, &interpreted).map_err(|why| format!("our object against the interpreter: {why}"))?;
        self.compare(&by_us, &by_llc).map_err(|why| format!("our object against llc's: {why}"))
    }

    fn run_seeded(&self, object: &CodeObject) -> Result<Outcome, String> {
        let mut launch = self.recipe.launch.clone();
        launch.seed = 1;
        object.run(&self.recipe.kernel, launch).map_err(|error| error.to_string())
    }

    fn interpreted(&self) -> impl Iterator<Item = &interpreter::Bytes> {
        self.reference.buffers.iter().chain(&self.reference.mapped)
    }

    /// What the interpreter finds undefined is left out.
    fn compare(&self, found: &[&[u8]], expected: &[&[u8]]) -> Result<(), String> {
        let before = memories(&self.recipe.launch.arguments, &self.recipe.launch.mapped);
        self.interpreted().enumerate().try_for_each(|(index, interpreted)| {
            let element = self.recipe.elements.get(index).copied().unwrap_or(Element::Single);
            let expected =
                Expected { element, before: before[index], after: expected[index], undefined: &interpreted.undefined };
            expected.compare(found[index], self.tolerance).map_err(|why| format!("memory {index}: {why}"))
        })
    }
}
