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
    let judge = |object: &CodeObject| {
        let mut launch = recipe.launch.clone();
        launch.seed = 1;
        let outcome = object.run(&recipe.kernel, launch).map_err(|error| error.to_string())?;
        compare(&recipe, &reference, &by_llc, &outcome, tolerance)
    };
    match judge(ours) {
        Ok(()) => Verdict::Agrees,
        // Guessed arguments can make threads overwrite one another's data.
        Err(_) if let Err(why) = judge(llc) => Verdict::NoInputs(format!("llc's object, with another seed: {why}")),
        Err(why) => Verdict::Differs(format!("our object: {why}")),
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

fn compare(
    recipe: &Recipe,
    reference: &interpreter::Outcome,
    by_llc: &Outcome,
    seeded: &Outcome,
    tolerance: Tolerance,
) -> Result<(), String> {
    let before = memories(&recipe.launch.arguments, &recipe.launch.mapped);
    let [by_llc, seeded] = [by_llc, seeded].map(|outcome| memories(&outcome.arguments, &outcome.mapped));
    if let Some((index, answer)) = recipe.answer.as_ref().filter(|(index, answer)| !seeded[*index].starts_with(answer))
    {
        return Err(format!("argument {index} should start with {answer:?}"));
    }
    for (index, interpreted) in reference.buffers.iter().chain(&reference.mapped).enumerate() {
        let element = recipe.elements.get(index).copied().unwrap_or(Element::Single);
        let pairs = [
            ("llc's first run against the interpreter", by_llc[index], &interpreted.bits[..]),
            ("against the interpreter", seeded[index], &interpreted.bits[..]),
            ("against llc's first run", seeded[index], by_llc[index]),
        ];
        for (title, found, after) in pairs {
            let expected = Expected { element, before: before[index], after, undefined: &interpreted.undefined };
            expected
                .compare(found, tolerance)
                .map_err(|difference| format!("{title}, memory {index}: {difference}"))?;
        }
    }
    Ok(())
}
