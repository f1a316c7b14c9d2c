//! What `gpuc analyze` reports: the dominators, post-dominators, cycles and uniformity of each function.

mod dot;
mod json;
mod subject;
mod text;

use crate::compiler::{decode, without_panics};
use crate::ir::{FunctionId, Module};
use crate::pipeline::{make_legal, make_machine_ir};
use crate::stages::Stages;
use crate::unit::Unit;
use crate::{Compiler, Emit, Error, limits};
use gpuc_lowering::calls::Exports;
use gpuc_target_amdgpu::object::Callees;
use std::borrow::Cow;
use std::io::{self, Write};
use subject::Subject;

/// How an [`Analysis`] is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Tables for people.
    #[default]
    Text,
    /// One JSON object, with a list of functions.
    Json,
    /// A Graphviz graph, with a cluster for each function and each cycle.
    Dot,
}

/// What is analysed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// Every function, as it is written.
    #[default]
    Ir,
    /// The thread CFG of the MachineIR of each kernel, and of each function that is not inlined.
    Mir,
}

impl Compiler {
    /// Analyses text in gpuc's own language or in LLVM IR. Only [`Level::Mir`] needs code that gpuc can compile.
    ///
    /// ```
    /// use gpuc::analyze::{Format, Level};
    ///
    /// let text = "define i32 @double(i32 %x) {\n %y = add i32 %x, %x\n ret i32 %y\n}";
    /// let mut json = Vec::new();
    /// gpuc::Compiler::default().analyze(text, Level::Ir)?.write(Format::Json, &mut json)?;
    /// assert!(String::from_utf8(json)?.contains(r#""divergent_values":["x","y"]"#));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn analyze(&self, text: impl AsRef<[u8]>, level: Level) -> Result<Analysis, Error> {
        let input = decode(text.as_ref())?;
        without_panics(|| match level {
            Level::Ir => Ok(Analysis::of_module(&self.read_all(&input)?)),
            Level::Mir => {
                let module = self.read(&input)?;
                let sources = module.sources.clone();
                self.analyze_machine_ir(module, input.text()).map_err(|error| error.placed(sources.as_deref()))
            }
        })
    }

    fn analyze_machine_ir(&self, module: Module, text: &str) -> Result<Analysis, Error> {
        let options = self.options.clone().emit(Emit::Object);
        let unit = Unit::new(&options, Cow::Owned(module), Exports::Dropped, text.as_bytes())?;
        let module = &*unit.module;
        let analyze = |id: FunctionId| {
            let (name, stages) = (&module.functions[id].name, &mut Stages::new(&options));
            let target = unit.target(id);
            let selected =
                make_legal(stages, &target, module, module.functions[id].clone()).and_then(|(legal, analyses, _)| {
                    make_machine_ir(stages, &target, module, &legal, analyses, &Callees::default())
                });
            Ok(Subject::of_mir(name, &selected.map_err(|stop| stop.into_error(text.as_bytes(), name))?.function))
        };
        Ok(Analysis {
            functions: module
                .kernels()
                .chain(unit.subroutines.iter().copied())
                .map(analyze)
                .collect::<Result<_, Error>>()?,
        })
    }
}

/// The control flow and the divergence of some functions.
pub struct Analysis {
    functions: Vec<Subject>,
}

impl Analysis {
    /// Analyses each function that has a body, as it is written. The module must be valid.
    pub fn of_module(module: &Module) -> Self {
        let defined = module.functions.values().filter(|function| function.block_count() > 0);
        Self { functions: defined.map(Subject::of_ir).collect() }
    }

    /// Writes a little at a time, so `out` should be buffered. Past [`limits::LISTED_BLOCKS`], it writes nothing and
    /// fails.
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        let listed: usize = self.functions.iter().map(Subject::listed_blocks).sum();
        if format != Format::Dot && listed > limits::LISTED_BLOCKS {
            let what = "the number of blocks, counted for each cycle that holds them,";
            let message = format!("{what} is over the limit of {}; the DOT format has none", limits::LISTED_BLOCKS);
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        match format {
            Format::Text => text::write(&self.functions, out),
            Format::Json => json::write(&self.functions, out),
            Format::Dot => dot::write(&self.functions, out),
        }
    }
}
