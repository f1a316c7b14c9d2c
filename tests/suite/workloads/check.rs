//! One kernel, run three ways: the interpreter on its IR, and the emulator on llc's object and on ours.

use std::path::Path;

use gpuc_emulator::{Argument, CodeObject, Error, FaultKind, Launch, Outcome};
use gpuc_frontend::interpreter;
use gpuc_frontend::ir::Module;

use super::compare::Expected;
use super::recipes::{self, Element, Recipe};

// The relative error that an `f32` may have.
const TENSORS: f64 = 1e-4;
/// These are built with fast math.
const PICTURES: f64 = 1e-3;
/// A ray's colour depends on differences of nearly equal distances.
const FRACTALS: f64 = 2e-2;

pub enum Verdict {
    Agrees,
    /// No recipe gives the kernel inputs on which it is well defined.
    NoInputs(String),
    Differs(String),
}

/// Our object has no say in which inputs are good, so no failure of it can pass for a lack of them.
pub fn check(source: &Path, module: &Module, llc: &CodeObject, ours: &CodeObject) -> Verdict {
    let tolerance = match source.parent().and_then(Path::file_name).and_then(|suite| suite.to_str()) {
        Some("darktable") => PICTURES,
        Some("mandelbulber") => FRACTALS,
        _ => TENSORS,
    };
    let mut objection = None;
    let found = recipes::find_all(source, llc).inspect_err(|error| objection = Some(format!("llc's object: {error}")));
    for (recipe, by_llc) in found.unwrap_or_default() {
        match Judge::new(&recipe, module, llc, &by_llc, tolerance) {
            Ok(judge) => return judge.three_ways(&by_llc, ours).map_or_else(Verdict::Differs, |()| Verdict::Agrees),
            Err(why) => _ = objection.get_or_insert(why),
        }
    }
    without_inputs(&recipes::candidates(source, llc), ours, objection.expect("a recipe was tried"))
}

/// Bad inputs can make right code leave its buffers, race or run for ever. They excuse no other fault.
fn without_inputs(recipes: &[Recipe], ours: &CodeObject, why: String) -> Verdict {
    use FaultKind::{Barrier, Misaligned, OutOfBounds, Race, StepLimit, Trap, Undefined};
    let is_excused = |error: &Error| {
        matches!(error, Error::Fault(fault)
            if matches!(fault.kind, Barrier | Misaligned | OutOfBounds | Race | StepLimit | Trap | Undefined))
    };
    let fault = recipes.iter().filter_map(|recipe| run_seeded(recipe, ours, 1).err()).find(|error| !is_excused(error));
    fault.map_or(Verdict::NoInputs(why), |error| Verdict::Differs(format!("our object: {error}")))
}

fn run_seeded(recipe: &Recipe, object: &CodeObject, seed: u64) -> Result<Outcome, Error> {
    let mut launch = recipe.launch.clone();
    launch.seed = seed;
    object.run(&recipe.kernel, launch)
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
    reference: interpreter::Outcome,
    tolerance: f64,
}

impl<'a> Judge<'a> {
    /// Fails if the kernel is not well defined on the recipe's inputs, or shows nothing.
    fn new(
        recipe: &'a Recipe,
        module: &Module,
        llc: &CodeObject,
        by_llc: &Outcome,
        tolerance: f64,
    ) -> Result<Self, String> {
        let reference = interpret(module, recipe, llc.kernels()[0].wave_size)
            .map_err(|error| format!("the interpreter: {error}"))?;
        let judge = Self { recipe, reference, tolerance };
        let before = memories(&recipe.launch.arguments, &recipe.launch.mapped);
        if judge.interpreted().zip(before).all(|(after, before)| after.compare(before).is_ok()) {
            return Err("it writes nothing that is defined".into());
        }
        // Guessed arguments can make threads overwrite one another's data. Then llc's object disagrees with itself.
        for seed in 1..=3 {
            let again = run_seeded(recipe, llc, seed).map_err(|error| format!("llc's object: {error}"))?;
            let agreement = judge.compare(&memories_of(&again), &memories_of(by_llc));
            agreement.map_err(|why| format!("llc's object depends on the seed: {why}"))?;
        }
        Ok(judge)
    }

    fn three_ways(&self, by_llc: &Outcome, ours: &CodeObject) -> Result<(), String> {
        let by_us = run_seeded(self.recipe, ours, 1).map_err(|error| format!("our object: {error}"))?;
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
