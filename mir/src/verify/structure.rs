//! The shape of each block and each instruction.

use super::{Fault, Verdict, ensure, locate};
use crate::{
    Block, BlockKind, Class, ClobberId, Constraint, File, Function, Instruction, Opcode, Operand, OperandKind,
    Properties,
};

pub(super) fn verify(function: &Function) -> Result<(), Fault> {
    for block in function.blocks() {
        locate(edges(function, block), block, None)?;
        for (index, instruction) in function.instructions(block).iter().enumerate() {
            let verdict = placement(function, block, index).and_then(|()| operands(function, instruction));
            locate(verdict, block, Some(index))?;
        }
    }
    Ok(())
}

fn edges(function: &Function, block: Block) -> Verdict {
    let (wave, thread) = (function.wave_cfg(), function.thread_cfg());
    let counts = (wave.outgoing(block).len(), thread.outgoing(block).len());
    let fits = match function.terminator(block) {
        None => matches!(counts, (1, 0 | 1)),
        Some(_) if function.diverges(block) => counts == (1, 2),
        Some(_) => matches!(counts, (0, 0) | (2, 0..=2)),
    };
    ensure(fits, || format!("{} wave edges and {} thread edges do not suit the block's end", counts.0, counts.1))?;
    let in_thread_graph = counts.1 + thread.incoming(block).len() + thread.parameters(block).len() > 0;
    ensure(function.is_thread_block(block) || !in_thread_graph, || "a wave-only block is in the thread CFG")?;
    let is_entered = function.graphs.iter().any(|graph| !graph.incoming(block).is_empty());
    let is_reached = wave.incoming(block).iter().any(|&edge| wave.source(edge) < block);
    match block.as_u32() {
        0 => ensure(!is_entered, || "an edge enters the entry"),
        _ => ensure(is_reached, || "no wave edge enters the block from an earlier one"),
    }
}

fn placement(function: &Function, block: Block, index: usize) -> Verdict {
    let instructions = function.instructions(block);
    let instruction = &instructions[index];
    let (definitions, uses) = (function.definitions(instruction), function.uses(instruction));
    let is_vector = |operand| function.file(operand) == Some(File::Vector);
    let has_vectors = definitions.iter().chain(uses).any(is_vector);
    ensure(function.kind(block) != BlockKind::WaveOnly || !has_vectors, || "a wave-only block has vector values")?;
    let is_first = (block.as_u32(), index) == (0, 0);
    ensure(instruction.operation.opcode != Opcode::INPUTS || is_first, || "the inputs do not come first")?;
    if instruction.has(Properties::TERMINATOR) {
        ensure(index + 1 == instructions.len(), || "a terminator is not last")?;
        ensure(definitions.iter().all(|operand| operand.width() == 0), || "a terminator defines values")?;
        ensure(instruction.operation.clobbers == ClobberId::NONE, || "a terminator clobbers registers")?;
        ensure(!has_vectors, || "a terminator reads vector values")?;
    }
    Ok(())
}

fn operands(function: &Function, instruction: &Instruction) -> Verdict {
    let (definitions, uses) = (function.definitions(instruction), function.uses(instruction));
    for operand in definitions.iter().chain(uses) {
        let is_same_file = |&value| Some(function.class(value).file()) == function.file(operand);
        ensure(function.parts(operand).iter().all(is_same_file), || "a tuple mixes the register files")?;
    }
    for operand in uses {
        let suits = matches!(operand.constraint(), Constraint::Any | Constraint::Pinned(_) | Constraint::Preferred(_));
        ensure(suits, || "a use has a definition's constraint")?;
    }
    definitions.iter().try_for_each(|operand| definition(function, operand, definitions, uses))?;
    if instruction.has(Properties::RECOMPUTABLE) {
        let is_move =
            matches!((definitions, uses), ([to], [from, ..]) if to.width() <= 2 && from.as_constant().is_some());
        ensure(is_move, || "a recomputable instruction is not a move of a constant")?;
    }
    match instruction.operation.opcode {
        Opcode::DIVERGENT_BRANCH => {
            // An inverse ballot makes a mask of plain scalars.
            let is_scalar = |&value| function.class(value) != Class::Vector;
            let reads_mask = matches!(uses, [mask] if function.parts(mask).iter().all(is_scalar));
            ensure(
                reads_mask && instruction.has(Properties::TERMINATOR),
                || "this is no terminator that reads one mask",
            )
        }
        Opcode::COPY => {
            ensure(matches!(definitions, [to] if to.constraint() == Constraint::Tied(0)), || "a copy is not tied")
        }
        _ => Ok(()),
    }
}

fn definition(function: &Function, operand: &Operand, definitions: &[Operand], uses: &[Operand]) -> Verdict {
    ensure(operand.kind() != OperandKind::Constant, || "a constant is defined")?;
    ensure(!function.parts(operand).iter().any(|value| value.is_undefined()), || "the undefined value is defined")?;
    match operand.constraint() {
        Constraint::Tied(index) => {
            let matches =
                |source: &Operand| (source.width(), function.file(source)) == (operand.width(), function.file(operand));
            ensure(
                uses.get(usize::from(index)).is_some_and(matches),
                || "a definition is tied to a use of another shape",
            )?;
            let rivals = definitions.iter().filter(|other| other.constraint() == operand.constraint());
            ensure(rivals.count() == 1, || "two definitions are tied to one use")
        }
        Constraint::Reusing(index) => {
            ensure(usize::from(index) < uses.len(), || "a definition reuses a use that is missing")
        }
        _ => Ok(()),
    }
}
