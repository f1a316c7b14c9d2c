//! Inline assembly. Front ends use it with no instruction as a barrier to optimisation and to pass values, and that
//! needs no machine.

use super::{Call, Importer};
use crate::ir::{Assembly, Node, Opcode, Type, Value};

/// A lane has no more vector registers, and a short text can name a huge array.
const MOST_OUTPUTS: usize = 256;

/// Where the value of a register output comes from.
enum OutputSource<'a> {
    Input(Value),
    Exec(&'a str),
    Undefined,
}

impl Importer<'_> {
    pub fn inline_assembly(&mut self, code: &[u8], constraints: &str, is_volatile: bool, call: &Call<'_>) -> Value {
        let is_blank = |line: &[u8]| matches!(line.trim_ascii(), [] | [b';', ..] | [b'/', b'/', ..]);
        match code.split(|&byte| byte == b'\n').all(is_blank).then(|| self.outputs(constraints, call)).flatten() {
            Some(outputs) if call.result.is_aggregate() => self.emit(Node::new(Opcode::Compose, call.result), &outputs),
            Some(outputs) => {
                outputs.first().copied().unwrap_or_else(|| self.emit(Node::new(Opcode::Opaque, Type::VOID), &[]))
            }
            None => {
                let (code, constraints) = (String::from_utf8_lossy(code).into_owned(), constraints.to_owned());
                let immediate = self.module.add_assembly(Assembly { code, constraints, is_volatile });
                self.emit(Node::new(Opcode::Assembly, call.result).with_immediate(immediate), &call.arguments)
            }
        }
    }

    fn outputs(&mut self, constraints: &str, call: &Call<'_>) -> Option<Vec<Value>> {
        let types: Vec<_> = Assembly::output_types(call.result, &self.module.aggregates).take(MOST_OUTPUTS).collect();
        let mut sources = sources(constraints, &call.arguments)?.into_iter();
        let output = |ty: Type| {
            let input = match sources.next()? {
                OutputSource::Exec(register) => return self.read_exec(register, ty),
                OutputSource::Input(input) if self.type_of(input) == ty => input,
                OutputSource::Input(input) if self.type_of(input).bits() == ty.bits() && !ty.is_pointer() => {
                    self.emit(Node::new(Opcode::Bitcast, ty), &[input])
                }
                OutputSource::Input(_) => return None,
                OutputSource::Undefined => self.body.function.undefined(ty),
            };
            Some(self.emit(Node::new(Opcode::Opaque, ty), &[input]))
        };
        types.into_iter().map(output).collect()
    }
}

/// A source for each register output. An output takes the input that is tied to it or that names the same register.
/// Nothing if a named register may hold a value that comes from elsewhere, or if one is set that has a meaning.
fn sources<'a>(constraints: &'a str, arguments: &[Value]) -> Option<Vec<OutputSource<'a>>> {
    let register = |constraint: &'a str| constraint.split_once('{')?.1.strip_suffix('}');
    let takes_argument = |constraint: &&str| !constraint.starts_with(['=', '~']) || constraint.starts_with("=*");
    let (mut tied, mut named) = (rustc_hash::FxHashMap::default(), rustc_hash::FxHashMap::default());
    for (constraint, &input) in constraints.split(',').filter(takes_argument).zip(arguments) {
        match (constraint.parse::<usize>(), register(constraint)) {
            (Ok(output), _) => tied.insert(output, input),
            (_, Some(name)) if name.starts_with("exec") || name == "mode" => return None,
            (_, Some(name)) => named.insert(name, input),
            _ => None,
        };
    }
    // A tie counts the outputs in memory too.
    let outputs =
        constraints.split(',').enumerate().filter(|(_, output)| output.starts_with('=') && !takes_argument(output));
    let source = |(index, output)| match (tied.get(&index), register(output)) {
        (Some(_), Some(name)) if name.starts_with("exec") => None,
        (Some(&input), _) => Some(OutputSource::Input(input)),
        (None, Some(name)) if name.starts_with("exec") => Some(OutputSource::Exec(name)),
        (None, Some(name)) if let Some(&input) = named.get(name) => Some(OutputSource::Input(input)),
        (None, Some(name)) => (named.is_empty() && is_general(name)).then_some(OutputSource::Undefined),
        (None, None) => Some(OutputSource::Undefined),
    };
    outputs.map(source).collect()
}

/// Whether a register holds nothing that a program may count on.
fn is_general(register: &str) -> bool {
    let number = register.strip_prefix(['v', 's', 'a']).map(|rest| rest.trim_start_matches('['));
    number.is_some_and(|number| number.starts_with(|first: char| first.is_ascii_digit()))
        || matches!(register, "vcc" | "vcc_lo" | "vcc_hi" | "m0" | "scc")
}
