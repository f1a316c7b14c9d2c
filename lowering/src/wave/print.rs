//! The text form of a wave CFG: with its steps, or with the mask operations that they become.

use super::stops::{Stop, StopKind};
use super::{Exit, Mask, MaskOperation, Masks, Place, Role, Step, WaveBlock, WaveCfg, WaveEdge};
use gpuc_frontend::Printer;
use gpuc_frontend::ir::{Function, Module};
use std::fmt::{self, Display};

pub fn print(module: &Module, function: &Function, wave: &WaveCfg, masks: Option<&Masks>) -> String {
    Listing { ir: Printer::new(module, function), function, wave, masks }.to_string()
}

struct Listing<'a> {
    ir: Printer<'a>,
    function: &'a Function,
    wave: &'a WaveCfg,
    masks: Option<&'a Masks>,
}

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} {{", self.ir.signature())?;
        self.wave.blocks.keys().try_for_each(|block| self.write_block(f, block))?;
        writeln!(f, "}}")
    }
}

impl Listing<'_> {
    fn write_block(&self, f: &mut fmt::Formatter<'_>, block: WaveBlock) -> fmt::Result {
        let data = &self.wave.blocks[block];
        let parameters = self.masks.map_or(&[][..], |masks| masks.parameters(block));
        writeln!(f, "{block}{}:", list(parameters.iter().copied().map(Some).collect()))?;
        match self.masks {
            Some(masks) => masks
                .operations(block)
                .iter()
                .try_for_each(|&operation| writeln!(f, "    {}", self.operation(operation)))?,
            None => data.steps.iter().try_for_each(|&step| writeln!(f, "    {}", self.step(step)))?,
        }
        if let Role::Body(body) = data.role {
            writeln!(f, "    {}", self.ir.block_header(body))?;
            for &instruction in self.function.instructions(body) {
                writeln!(f, "        {}", self.ir.instruction(instruction))?;
            }
        }
        let (test, edges) = match data.exit {
            Exit::End => return writeln!(f, "    end"),
            Exit::Jump(edge) => return writeln!(f, "    go to {}", self.edge(edge)),
            Exit::Branch { condition, edges } => (self.ir.value(condition).to_string(), edges),
            Exit::IfEmpty(edges) => ("no lane is active".into(), edges),
            Exit::IfActive(edges) => ("a lane is active".into(), edges),
        };
        writeln!(f, "    if {test} go to {}, else to {}", self.edge(edges[0]), self.edge(edges[1]))
    }

    fn edge(&self, edge: WaveEdge) -> String {
        let arguments = self.masks.map_or(&[][..], |masks| masks.arguments(edge));
        format!("{}{}", self.wave.edges[edge].target, list(arguments.into()))
    }

    fn stop(&self, stop: Stop) -> String {
        match self.wave.stops.kinds[stop] {
            StopKind::Block(block) => self.ir.block_name(block).to_string(),
            StopKind::Latch(header) => format!("the latch of {}", self.ir.block_name(header)),
            StopKind::End => "the end".into(),
        }
    }

    fn place(&self, place: Place) -> String {
        match place {
            Place::Nowhere => "unrecorded".into(),
            Place::Near(stop) => format!("at {}", self.stop(stop)),
            Place::Far(stop) => format!("far, at {}", self.stop(stop)),
        }
    }

    fn step(&self, step: Step) -> String {
        match step {
            Step::Expect(stop) => format!("expect all lanes at {}", self.stop(stop)),
            Step::Park(place) => format!("all lanes wait {}", self.place(place)),
            Step::Split { condition, stay, others } => {
                format!("lanes wait {} if {} is {}", self.place(others), self.ir.value(condition), !stay)
            }
            Step::Clear => "switch all lanes off".into(),
            Step::Resume(place) => format!("resume the lanes {}", self.place(place)),
            Step::Join(place) => format!("join the lanes {}", self.place(place)),
        }
    }

    fn operation(&self, operation: MaskOperation) -> String {
        match operation {
            MaskOperation::Save { result, with: None } => format!("{result} = exec"),
            MaskOperation::Save { result, with: Some(with) } => format!("{result} = exec | {with}"),
            MaskOperation::Union { result, left, right } => format!("{result} = {left} | {right}"),
            MaskOperation::Narrow { condition, stay, before, rest } => {
                let [kept, others] =
                    [stay, !stay].map(|set| format!("{}{}", if set { "" } else { "!" }, self.ir.value(condition)));
                let before = before.map_or_else(String::new, |before| format!("{before} = exec; "));
                let rest = rest.map_or_else(String::new, |rest| format!("{rest} = exec & {others}; "));
                format!("{before}{rest}exec &= {kept}")
            }
            MaskOperation::Restore(mask) => format!("exec = {}", name(mask)),
            MaskOperation::Widen(mask) => format!("exec |= {mask}"),
            MaskOperation::SetDestination(number) => format!("destination = {}", number.map_or(0, u32::from)),
            MaskOperation::NarrowToDestination(number) => format!("exec &= destination == {number}"),
        }
    }
}

fn name(mask: Option<Mask>) -> String {
    mask.map_or_else(|| "0".into(), |mask| mask.to_string())
}

fn list(masks: Vec<Option<Mask>>) -> String {
    if masks.is_empty() {
        String::new()
    } else {
        format!("({})", masks.into_iter().map(name).collect::<Vec<_>>().join(", "))
    }
}
