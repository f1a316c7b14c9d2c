//! Turns a program's runs into blocks with as few branches as its order allows. Linear.
//!
//! Jumps go straight through empty blocks, code that nothing reaches is dropped, and a branch round a jump is inverted:
//!
//! ```text
//!     s_cbranch_scc1 a                  s_cbranch_scc0 b
//!     s_branch b              =>    a:
//! a:
//! ```

use gpuc_buffers::Buffer;
use gpuc_isa_amdgpu::{Instruction, Opcode};

use super::body::Body;
use super::node::{Link, Node};
use super::program::{Program, Run};

pub(super) fn lay_out(program: &mut Program) -> Body {
    let mut runs = program.take_runs();
    thread_jumps(&mut runs);
    let order = reachable(&runs);
    choose_branches(&mut runs, &order);
    build(program, &runs, &order)
}

/// The branch that is taken exactly when this one is not.
pub(super) fn inverse(branch: Opcode) -> Opcode {
    match branch {
        Opcode::SCbranchScc0 => Opcode::SCbranchScc1,
        Opcode::SCbranchScc1 => Opcode::SCbranchScc0,
        Opcode::SCbranchVccz => Opcode::SCbranchVccnz,
        Opcode::SCbranchVccnz => Opcode::SCbranchVccz,
        Opcode::SCbranchExecz => Opcode::SCbranchExecnz,
        Opcode::SCbranchExecnz => Opcode::SCbranchExecz,
        _ => unreachable!("{branch:?} is a conditional branch"),
    }
}

fn thread_jumps(runs: &mut [Run]) {
    let mut destinations: Buffer<Option<usize>> = Buffer::filled(None, runs.len());
    let mut path = Buffer::new();
    for first in 0..runs.len() {
        let mut run = first;
        // A run on the path is its own destination for now, which ends the walk round a cycle of empty runs.
        let destination = loop {
            if let Some(known) = destinations[run] {
                break known;
            }
            destinations[run] = Some(run);
            path.push(run);
            match &runs[run] {
                Run { nodes, condition: None, next: Some(next), .. } if nodes.is_empty() => run = *next,
                _ => break run,
            }
        };
        path.drain(..).for_each(|run| destinations[run] = Some(destination));
    }
    for run in runs {
        run.next = run.next.and_then(|next| destinations[next]);
        run.condition = run.condition.and_then(|(opcode, target)| Some((opcode, destinations[target]?)));
        run.condition.take_if(|(_, target)| Some(*target) == run.next);
    }
}

fn reachable(runs: &[Run]) -> Buffer<usize> {
    let (mut reached, mut stack) = (Buffer::filled(false, runs.len()), Buffer::filled(0, 1));
    while let Some(run) = stack.pop() {
        if !std::mem::replace(&mut reached[run], true) {
            stack.extend(runs[run].next.into_iter().chain(runs[run].condition.map(|(_, target)| target)));
        }
    }
    (0..runs.len()).filter(|&run| reached[run]).collect()
}

/// Makes a run fall through if either of its ways out can, and end the wave instead of jumping to where it ends.
fn choose_branches(runs: &mut [Run], order: &[usize]) {
    for pair in order.windows(2) {
        let (run, following) = (pair[0], pair[1]);
        let Some(next) = runs[run].next.filter(|&next| next != following) else { continue };
        match runs[run].condition {
            Some((opcode, target)) if target == following => {
                (runs[run].condition, runs[run].next) = (Some((inverse(opcode), next)), Some(following));
            }
            _ if runs[next].nodes.is_empty() && runs[next].condition.is_none() && runs[next].next.is_none() => {
                runs[run].next = None;
            }
            _ => {}
        }
    }
}

fn build(program: &mut Program, runs: &[Run], order: &[usize]) -> Body {
    let jump = |place: usize| runs[order[place]].next.filter(|next| order.get(place + 1) != Some(next));
    let mut is_target = Buffer::filled(false, runs.len());
    for (place, &run) in order.iter().enumerate() {
        runs[run]
            .condition
            .map(|(_, target)| target)
            .into_iter()
            .chain(jump(place))
            .for_each(|run| is_target[run] = true);
    }

    let mut body = std::mem::take(&mut program.body);
    body.is_subroutine = program.is_subroutine;
    body.bounds.push(0);
    let (mut blocks, mut end) = (Buffer::filled(0, runs.len()), 0);
    for (place, &index) in order.iter().enumerate() {
        let run = &runs[index];
        if is_target[index] && body.bounds.last() != Some(&(end as u32)) {
            body.bounds.push(end as u32);
        }
        blocks[index] = body.block_count() as u32;
        assert!(end <= run.nodes.start, "each branch takes the place of one that was there");
        if end != run.nodes.start {
            body.nodes.copy_within(run.nodes.clone(), end);
        }
        end += run.nodes.len();
        if !run.nodes.is_empty() && body.nodes[end - 1].opcode() == Opcode::SSetpcB64 {
            body.bounds.push(end as u32);
            continue;
        }
        let branches = run.condition.into_iter().chain(jump(place).map(|next| (Opcode::SBranch, next)));
        let ends = branches.map(|(opcode, target)| (opcode, Link::Branch(target as u32)));
        for (opcode, link) in ends.chain(run.next.is_none().then_some((Opcode::SEndpgm, Link::None))) {
            body.nodes[end] =
                Node { origin: run.origin, link, ..Node::new(Instruction::control(opcode, 0), program.target.wave) };
            end += 1;
            body.bounds.push(end as u32);
        }
    }
    body.nodes.truncate(end);
    for &end in &body.bounds[1..] {
        if let Link::Branch(target) = &mut body.nodes[end as usize - 1].link {
            *target = blocks[*target as usize];
        }
    }
    body
}
