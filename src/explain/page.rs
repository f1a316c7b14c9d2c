//! The HTML report: one file, with no script and nothing to fetch.

use super::graphs::{Graphs, Originals, originals};
use super::text::{self, Source};
use crate::ir::{FunctionId, GlobalId, Module};
use crate::stages::Stages;
use crate::unit::{Outcome, Unit};
use crate::{Emit, Error, KernelStatistics, Options};
use gpuc_lowering::calls::Exports;
use gpuc_target_amdgpu::finish::{Code, Label, Origin};
use gpuc_target_amdgpu::select::Lowered;
use std::borrow::Cow;
use std::fmt::{self, Display, Formatter};

/// A diagram of more rows than this is of no use to a reader, and its tracks take quadratic time.
const MOST_ROWS_DRAWN: usize = 2000;

const LEGEND: &str = "<p class=\"legend\"><span class=\"divergent\">Orange</span> is divergent: a branch, a value, a \
    loop that lanes leave apart, or a jump that tests exec. <span class=\"masked\">Yellow</span> blocks may run with \
    lanes switched off. Dashed blocks exist only for the wave. Each block links to its code.</p>";

struct Report<'a> {
    options: Options,
    unit: &'a Unit<'a>,
    originals: Originals<'a>,
    source: &'a Source,
    path: &'a str,
}

struct Section {
    statistics: KernelStatistics,
    causes: String,
    graphs: Graphs,
    /// For each row.
    assembly: Vec<String>,
}

pub(super) fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

pub(super) fn write(options: &Options, module: &Module, source: &Source, path: &str) -> Result<String, Error> {
    let (options, text) = (options.clone().emit(Emit::Object), source.text.as_bytes());
    let mut unit = Unit::new(&options, Cow::Borrowed(module), Exports::Dropped, text)?;
    let code = |it: Outcome<_>| it.result.map_err(|stop| stop.into_error(text, &module.functions[it.id].name));
    let subroutines: Vec<_> = unit.compile_subroutines(&options).into_iter().map(code).collect::<Result<_, _>>()?;
    unit.count_in(&subroutines);
    let report = Report { options, unit: &unit, originals: originals(module), source, path };
    let sections: String =
        module.kernels().map(|id| Ok(report.section(id)?.to_string())).collect::<Result<_, Error>>()?;
    Ok(format!(
        include_str!("page.html"),
        path = escaped(path),
        processor = unit.targets.object.processor.name,
        style = include_str!("page.css"),
        sections = sections,
    ))
}

impl Report<'_> {
    fn section(&self, id: FunctionId) -> Result<Section, Error> {
        let Self { options, unit, originals, source, path } = self;
        let (module, target) = (&*unit.module, &unit.target(id));
        let mut graphs = None;
        let mut inspect = |lowered: Lowered| graphs = Some(Graphs::new(module, originals, lowered, &format!("{id}-")));
        let mut stages = Stages::new(options);
        stages.inspect = Some(&mut inspect);
        let kernel = unit
            .compile_kernel(&mut stages, id, module.functions[id].clone())
            .map_err(|stop| stop.into_error(source.text.as_bytes(), &module.functions[id].name))?;
        let graphs = graphs.expect("a compiled kernel has been inspected");
        Ok(Section {
            statistics: KernelStatistics::new(target, &kernel, Vec::new()),
            causes: text::render(&super::find_causes(module, id, target), source, path, false),
            assembly: assembly_by_row(module, source, &kernel.code, graphs.code.len()),
            graphs,
        })
    }
}

impl Section {
    fn write_statistics(&self, f: &mut Formatter) -> fmt::Result {
        let statistics = &self.statistics;
        let figures: [(&str, &dyn Display); 9] = [
            ("instructions", &statistics.instructions),
            ("bytes of code", &statistics.code_bytes),
            ("scalar registers", &statistics.scalar_registers),
            ("vector registers", &statistics.vector_registers),
            ("scalar spills", &statistics.scalar_spills),
            ("vector spills", &statistics.vector_spills),
            ("bytes of LDS", &statistics.lds_bytes),
            ("bytes of scratch", &statistics.scratch_bytes),
            ("occupancy", &statistics.occupancy),
        ];
        writeln!(f, "<dl>")?;
        figures.iter().try_for_each(|(name, figure)| writeln!(f, "<div><dt>{name}</dt><dd>{figure}</dd></div>"))?;
        writeln!(f, "</dl>")
    }

    fn write_overview(&self, f: &mut Formatter) -> fmt::Result {
        let Graphs { thread, wave, code } = &self.graphs;
        writeln!(f, "<div class=\"overview\">")?;
        if code.len() <= MOST_ROWS_DRAWN {
            writeln!(f, "<figure><h3>Thread CFG</h3>{thread}</figure>\n<figure><h3>Wave CFG</h3>{wave}</figure>")?;
        } else {
            writeln!(f, "<p>The graphs are not drawn: they have more than {MOST_ROWS_DRAWN} blocks.</p>")?;
        }
        writeln!(f, "<div class=\"causes\"><h3>Causes</h3><pre>{}</pre></div></div>{LEGEND}", escaped(&self.causes))
    }

    fn write_code(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "<table><tr><th>IR, as selection sees it</th><th>Assembly</th></tr>")?;
        for (row, (code, assembly)) in self.graphs.code.iter().zip(&self.assembly).enumerate() {
            let (link, assembly) = (&self.graphs.wave.link, escaped(assembly));
            writeln!(f, "<tr id=\"{link}{row}\"><td><pre>{code}</pre></td><td><pre>{assembly}</pre></td></tr>")?;
        }
        writeln!(f, "</table>")
    }
}

impl Display for Section {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "<section><h2>@{}</h2>", escaped(&self.statistics.name))?;
        self.write_statistics(f)?;
        self.write_overview(f)?;
        self.write_code(f)?;
        writeln!(f, "</section>")
    }
}

/// A wave block's label is its row. Code with another label, or that has been moved up or down, stays in the order of
/// the kernel, with the row before it. An instruction names its line of the input where that changes.
fn assembly_by_row(module: &Module, source: &Source, code: &Code, row_count: usize) -> Vec<String> {
    let (mut rows, mut row) = (vec![String::new(); row_count], 0);
    let mut last_line = None;
    for (Origin { label, position }, text) in
        code.assembly_lines(".L", |symbol| &module.globals[GlobalId::from_u32(symbol)].name)
    {
        row =
            label.map(|Label(number)| number as usize).filter(|named| (row..row_count).contains(named)).unwrap_or(row);
        let line = position
            .offset()
            .map(|offset| source.line_number(offset))
            .filter(|&line| last_line.replace(line) != Some(line));
        rows[row] += &line.map_or_else(|| text.clone(), |line| format!("{} ; line {line}\n", text.trim_end()));
    }
    rows
}
