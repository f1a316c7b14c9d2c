//! The stages that one function goes through, in order.

use crate::ir::{Function, FunctionId, FunctionKind, Module};
use crate::stages::{Stages, Stop};
use crate::{Emit, FpContract};
use gpuc_frontend::analysis::{self, Analyses};
use gpuc_frontend::print_function;
use gpuc_isa_amdgpu::{Opcode, Target};
use gpuc_lowering::legalize::{self, Legal};
use gpuc_lowering::{optimize, polish, prepare, wave};
use gpuc_target_amdgpu::abi::{Entry, Frame};
use gpuc_target_amdgpu::capabilities::AmdgpuCapabilities;
use gpuc_target_amdgpu::expand::Expansions;
use gpuc_target_amdgpu::object::{Arguments, Callees, Kernel, Resources, Subroutine};
use gpuc_target_amdgpu::select::{Lowered, Selected, select};
use gpuc_target_amdgpu::{finish, machine};

pub(crate) fn compile_kernel(
    stages: &mut Stages<'_>,
    target: &Target,
    module: &Module,
    kernel: Function,
    callees: &Callees,
) -> Result<Kernel, Stop> {
    let Compiled { header, arguments, entry, mut resources, mut code } =
        compile(stages, target, module, kernel, callees)?;
    if *callees != Callees::default() && code.instructions().any(|it| it.opcode == Opcode::SSwappcB64) {
        resources.add_callees(target, &header, callees, &mut code.registers)?;
    }
    Ok(Kernel::new(target, module, &header, arguments, &entry, resources, code))
}

pub(crate) fn compile_subroutine(
    stages: &mut Stages<'_>,
    target: &Target,
    module: &Module,
    id: FunctionId,
) -> Result<Subroutine, Stop> {
    if let Some(refusal) = &module.functions[id].attributes.refusal {
        return Err(Stop::Refused((**refusal).clone()));
    }
    let Compiled { resources, code, .. } =
        compile(stages, target, module, module.functions[id].clone(), &Callees::default())?;
    Ok(Subroutine { id, is_inlined: !module.functions[id].attributes.no_inline, code, resources })
}

struct Compiled {
    /// The function without its body.
    header: Function,
    arguments: Arguments,
    entry: Entry,
    resources: Resources,
    code: finish::Code,
}

/// Each form of the function is dropped as soon as the next is made, to keep the peak of memory low.
fn compile(
    stages: &mut Stages<'_>,
    target: &Target,
    module: &Module,
    function: Function,
    callees: &Callees,
) -> Result<Compiled, Stop> {
    let (legal, analyses, arguments) = make_legal(stages, target, module, function)?;
    let Selected { function: mir, entry, frame } = make_machine_ir(stages, target, module, &legal, analyses, callees)?;
    stages.sizes.machine_instructions = mir.instruction_count();
    let header = legal.function.into_header();
    drop(legal.known);
    let (program, resources) = allocate(stages, target, &header, mir, frame, &entry)?;
    let code = stages.run("finish", || finish::finish(program, &stages.options.finishing()));
    stages.sizes.machine_instructions = code.instruction_count;
    stages.verify(|| code.verify())?;
    Ok(Compiled { header, arguments, entry, resources, code })
}

pub(crate) fn make_legal(
    stages: &mut Stages<'_>,
    target: &Target,
    module: &Module,
    function: Function,
) -> Result<(Legal, Analyses, Arguments), Stop> {
    let (capabilities, mut analyses) = (AmdgpuCapabilities(*target), Analyses::default());
    let mut prepared = function;
    let outcome = stages.run("prepare", || prepare::prepare(module, &mut prepared, &capabilities));
    stages.sizes.built_values = prepared.value_count();
    outcome?;
    match stages.options.fp_contract {
        FpContract::Fast => prepare::allow_contraction(&mut prepared),
        FpContract::On => {}
        FpContract::Off => prepare::forbid_contraction(&mut prepared),
    }
    stages.verify_ir(module, &prepared)?;
    stages.dump(Emit::Prepared, || print_function(module, &prepared))?;
    let mut is_optimized = false;
    if !stages.options.skips_optimizer {
        is_optimized = stages.run("optimize", || {
            let has_work = optimize::has_work(&prepared, &mut analyses);
            if has_work {
                optimize::optimize(module, &mut prepared, &mut analyses);
            }
            has_work
        });
        stages.verify_ir(module, &prepared)?;
    }
    stages.dump(Emit::Optimized, || print_function(module, &prepared))?;
    let arguments = Arguments::new(&prepared, module)?;
    let expansions = Expansions::new(target, &arguments.layout);
    let mut built = prepared.value_count();
    let legal = stages
        .run("legalize", || legalize::legalize(&prepared, &mut analyses, &module.aggregates, &expansions, &mut built));
    stages.sizes.built_values = built;
    let mut legal = legal?;
    drop(prepared);
    stages.verify_ir(module, &legal.function)?;
    let has_new_fields = stages.run("polish", || {
        let has_new_fields = polish::polish(&mut legal, &mut analyses);
        polish::isolate_whole_wave_code(&mut legal, &mut analyses).map(|()| has_new_fields)
    })?;
    stages.verify_ir(module, &legal.function)?;
    if is_optimized {
        stages.run("pack", || optimize::pack(&mut legal, &mut analyses, &expansions, has_new_fields));
        stages.verify_ir(module, &legal.function)?;
    }
    stages.verify(|| legalize::check(&legal.function))?;
    stages.dump(Emit::Legal, || print_function(module, &legal.function))?;
    Ok((legal, analyses, arguments))
}

/// Uniformity, structurization and selection share one cycle nest: under other headers, other lanes would meet.
pub(crate) fn make_machine_ir(
    stages: &mut Stages<'_>,
    target: &Target,
    module: &Module,
    Legal { function, known }: &Legal,
    mut analyses: Analyses,
    callees: &Callees,
) -> Result<Selected, Stop> {
    let (graph, dominators, cycles) = stages.run("cycles", || {
        let flow = analyses.of(function);
        (&flow.graph, flow.dominators(), flow.cycles())
    });
    let uniformity = &stages.run("uniformity", || analysis::uniformity(function, graph, cycles));
    stages.warnings.extend(analysis::warnings(module, function, graph, cycles, uniformity));

    let near_stops = stages.options.stress.near_stops.unwrap_or(wave::NEAR_STOP_LIMIT);
    let wave = &stages.run("structurize", || wave::structurize(function, cycles, uniformity, near_stops));
    stages.verify(|| wave::verify(wave, None, cycles))?;
    stages.dump(Emit::Structured, || wave::print(module, function, wave, None))?;
    let masks = &stages.run("masks", || wave::insert_masks(wave));
    stages.verify(|| wave::verify(wave, Some(masks), cycles))?;
    stages.dump(Emit::Masked, || wave::print(module, function, wave, Some(masks)))?;

    let lowered = Lowered { function, known, dominators, cycles, uniformity, wave, masks };
    if let Some(inspect) = &mut stages.inspect {
        inspect(lowered);
    }
    let mut selected = stages.run("select", || select(target, module, lowered, callees))?;
    let mir = &mut selected.function;
    stages.run("dead code", || gpuc_mir::remove_dead_code(mir));
    verify_mir(stages, mir)?;
    stages.verify(|| machine::thread_view(mir).verify().map_err(|fault| fault.describe(&machine::listing(mir))))?;
    stages.dump(Emit::Mir, || titled(function, machine::listing(mir)))?;
    Ok(selected)
}

fn allocate(
    stages: &mut Stages<'_>,
    target: &Target,
    source: &Function,
    mut mir: gpuc_mir::Function,
    frame: Frame,
    entry: &Entry,
) -> Result<(finish::Program, Resources), Stop> {
    let limits = stages.options.allocating(frame.limits(target, &source.attributes, stages.options.dynamic_lds));
    let limits = machine::Limits { scratch_inputs: entry.scratch, ..limits };
    stages.run("pair", || machine::pair_accesses(&mut mir));
    let analyses = &mut stages.run("liveness", || gpuc_mir::Analyses::compute(&mir));
    stages.run("schedule", || machine::schedule(&mut mir, analyses, target, &limits));
    verify_mir(stages, &mir)?;
    stages.dump(Emit::Scheduled, || titled(source, machine::listing(&mir)))?;
    let allocated = stages.run("allocate", || machine::allocate(&mir, &frame.snippets, analyses, target, &limits));
    stages.verify(|| allocated.check().map_err(|fault| fault.describe(&allocated.listing())))?;
    stages.dump(Emit::Allocated, || titled(source, allocated.listing()))?;
    let resources = Resources::new(target, source, &frame, &allocated)?;
    Ok((stages.run("lower", || allocated.lower(&frame.imports)), resources))
}

fn verify_mir(stages: &Stages<'_>, mir: &gpuc_mir::Function) -> Result<(), Stop> {
    stages.verify(|| gpuc_mir::verify(mir).map_err(|fault| fault.describe(&machine::listing(mir))))
}

fn titled(function: &Function, listing: gpuc_mir::Listing<'_>) -> String {
    let keyword = if function.kind == FunctionKind::Kernel { "kernel" } else { "function" };
    format!("{keyword} @{}\n{listing}", function.name)
}
