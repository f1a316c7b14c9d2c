//! Settles what each function is compiled for. The options come first, then what it names, then the module.

use crate::ir::{Function, FunctionId, Module};
use crate::{Error, ErrorKind, Options};
use cranelift_entity::SecondaryMap;
use gpuc_isa_amdgpu::{Setting, Target};

const DEFAULT_PROCESSOR: &str = "gfx942";

pub(crate) struct Targets {
    /// The processor, and the modes that hold for a whole object.
    pub object: Target,
    functions: SecondaryMap<FunctionId, Option<Target>>,
}

impl Targets {
    pub fn new(options: &Options, module: &Module) -> Result<Self, Error> {
        let named = || {
            module
                .processor
                .as_deref()
                .or(module.kernels().chain(module.functions.keys()).find_map(|id| processor(module, id)))
        };
        let id = options.processor.as_deref().or_else(named).unwrap_or(DEFAULT_PROCESSOR);
        let kind = if options.processor.is_some() { ErrorKind::Options } else { ErrorKind::Input };
        let bare = Target::parse(id).map_err(|error| Error::new(kind, error))?;
        let chosen =
            bare.with_attributes(&options.attributes).map_err(|error| Error::new(ErrorKind::Options, error))?;
        let mut targets = Self { object: chosen, functions: SecondaryMap::new() };
        module.kernels().try_for_each(|id| targets.add(options, module, id, chosen))?;
        Ok(targets)
    }

    /// A subroutine is compiled as the kernel that may run it, if there is one.
    pub fn add_subroutine(
        &mut self,
        options: &Options,
        module: &Module,
        id: FunctionId,
        kernel: Option<FunctionId>,
    ) -> Result<(), Error> {
        self.functions[id] = kernel.map(|kernel| self.of(kernel));
        if kernel.is_none() { self.add(options, module, id, self.object) } else { Ok(()) }
    }

    fn add(&mut self, options: &Options, module: &Module, id: FunctionId, chosen: Target) -> Result<(), Error> {
        let refusal = |why| Error::new(ErrorKind::Input, format!("`@{}`: {why}", module.functions[id].name));
        let own = function_target(options, module, id, chosen).map_err(refusal)?;
        self.functions[id] = Some(own);
        self.share_modes(&own).map_err(refusal)
    }

    fn share_modes(&mut self, function: &Target) -> Result<(), String> {
        let Target { xnack, sramecc, .. } = &mut self.object;
        for (name, shared, own) in [("xnack", xnack, function.xnack), ("sramecc", sramecc, function.sramecc)] {
            if *shared == Setting::Any {
                *shared = own;
            } else if own != Setting::Any && own != *shared {
                return Err(format!("its `{name}` differs from an earlier kernel's, and an object has one setting"));
            }
        }
        Ok(())
    }

    pub fn of(&self, function: FunctionId) -> Target {
        let mut target = self.functions[function].unwrap_or(self.object);
        (target.xnack, target.sramecc) = (self.object.xnack, self.object.sramecc);
        target
    }
}

fn processor(module: &Module, id: FunctionId) -> Option<&str> {
    module.functions[id].attributes.processor.as_deref().or(module.processor.as_deref())
}

/// `chosen` is the object's processor under the options alone.
fn function_target(options: &Options, module: &Module, id: FunctionId, chosen: Target) -> Result<Target, String> {
    let Function { attributes, .. } = &module.functions[id];
    let named = processor(module, id).and_then(|id| id.split(':').next());
    let is_for_another = named.is_some_and(|name| name != chosen.processor.name);
    if let Some(name) = named.filter(|_| is_for_another && options.processor.is_none()) {
        return Err(format!(
            "it is for {name}, and the object for {}; choose one with `--mcpu`",
            chosen.processor.name
        ));
    }
    let is_open = |setting| setting == Setting::Any || setting == Setting::Unsupported && !is_for_another;
    let is_settled = |name: &str| match name {
        "xnack" => !is_open(chosen.xnack),
        "sramecc" => !is_open(chosen.sramecc),
        "cumode" => options.attributes.contains(name),
        "wavefrontsize32" | "wavefrontsize64" => options.attributes.contains("+wavefrontsize"),
        _ => false,
    };
    let features = attributes.features.as_deref().or(module.features.as_deref()).unwrap_or_default();
    chosen.with_attributes_except(features, is_settled).map_err(|error| error.to_string())
}
