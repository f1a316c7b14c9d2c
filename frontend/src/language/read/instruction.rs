//! Instructions: `[%name[: TYPE] =] OPERATION [QUALIFIER]... [OPERAND, ...]`.

use super::operand::{Operand, Operands};
use super::{Reader, Symbol};
use crate::builder::idioms::Idiom;
use crate::ir::implied::{self, Known};
use crate::ir::{
    Access, AtomicOperation, FloatCondition, IntCondition, Intrinsic, MatrixOperation, Narrowing, Node, Opcode,
    Ordering, Properties, Scope, Type, Unrolling, Value,
};
use crate::language::words::{
    ACCESS_SWITCHES, FLAGS, INTRINSIC_PREFIX, UNROLLINGS, default_ordering, names_an_operation,
};
use crate::text::{Cursor, Parsed, fail, separated, unescaped};
use smallvec::SmallVec;

impl<'a> Reader<'a> {
    pub(super) fn instruction(&mut self) -> Parsed<()> {
        let position = self.cursor.position();
        let (mut name, mut written) = (None, None);
        if self.cursor.peek() == b'%' {
            name = Some(self.cursor.name(1)?);
            written = self.cursor.eat(b':').then(|| self.ty()).transpose()?;
            self.cursor.expect(b'=')?;
        }
        let value = match Idiom::from_name(self.cursor.peek_word()) {
            Some(idiom) if !self.at_label() => {
                self.cursor.word();
                idiom.append(&mut self.body.function, self.body.block, position)
            }
            _ => self.operation(Node::new(Opcode::Undefined, Type::VOID).at(position), written)?,
        };
        match (name, self.body.function[value].ty) {
            (None, _) => Ok(()),
            (Some(_), Type::VOID) => fail(position, "this instruction has no result to name"),
            (_, ty) if written.is_some_and(|written| written != ty) => {
                fail(position, format!("the result is of type `{ty:?}`"))
            }
            (Some(name), _) => self.body.define(name, value, position),
        }
    }

    fn at_label(&self) -> bool {
        let mut after = self.cursor;
        after.name(0).is_ok() && (after.peek() == b':' || (after.eat(b'(') && after.peek() == b'%'))
    }

    fn operation(&mut self, mut node: Node, written: Option<Type>) -> Parsed<Value> {
        (node.opcode, node.immediate) = self.opcode()?;
        let mut access = Access { ordering: default_ordering(node.opcode), alignment: 0, ..Access::aligned(1) };
        if names_an_operation(node.opcode) {
            access.operation = self.choice(AtomicOperation::ALL, AtomicOperation::name)?;
        }
        while !node.is(Properties::TERMINATOR) && self.qualifier(&mut node, &mut access)? {}
        let operands = self.operands(&mut node)?;
        let operands = self.resolve_all(&node, written, &operands)?;
        let function = &self.body.function;
        let Some(ty) =
            written.or_else(|| implied::result(&mut self.module, function, (node.opcode, node.immediate), &operands))
        else {
            let name = node.opcode.name();
            return fail(node.position, format!("the result of `{name}` needs a type, as in `%x: f32 = {name} ...`"));
        };
        node.ty = ty;
        if node.opcode.has_access() {
            if access.alignment == 0 {
                let last = operands.last().map(|&last| function[last].ty);
                access.alignment = implied::alignment(&self.module, ty, last, node.opcode);
            }
            node.immediate |= access.to_immediate();
        }
        Ok(self.body.function.append(self.body.block, node, &operands))
    }

    /// With the condition or the operation that follows some.
    fn opcode(&mut self) -> Parsed<(Opcode, u64)> {
        let start = self.cursor;
        if start.peek() == b'}' || self.at_label() {
            return start.expected("`jump`, `branch`, `switch` or `return` to end the block");
        }
        let word = self.cursor.word();
        let name = word.strip_prefix(INTRINSIC_PREFIX).unwrap_or(word);
        let Some(opcode) = Opcode::from_name(word)
            .or_else(|| Intrinsic::from_name(name).map(Opcode::Intrinsic))
            .filter(|&opcode| can_be_written(opcode))
        else {
            let matrix = MatrixOperation::find(name).map(|immediate| (Opcode::Intrinsic(Intrinsic::Matrix), immediate));
            return matrix.map_or_else(|| unknown_operation(start), Ok);
        };
        let immediate = match opcode {
            Opcode::ICmp => self.choice(IntCondition::ALL, IntCondition::name)? as u64,
            Opcode::FCmp => self.choice(FloatCondition::ALL, FloatCondition::name)? as u64,
            Opcode::Reduce | Opcode::Intrinsic(Intrinsic::WaveReduce) => {
                self.choice(Opcode::REDUCTIONS, Opcode::name)?.to_immediate()
            }
            _ => 0,
        };
        Ok((opcode, immediate))
    }

    fn choice<T: Copy>(&mut self, all: &[T], name: fn(T) -> &'static str) -> Parsed<T> {
        match all.iter().find(|&&choice| self.cursor.eat_word(name(choice))) {
            Some(&choice) => Ok(choice),
            None => self.cursor.expected(&format!("one of {}", separated(all.iter().map(|&choice| name(choice))))),
        }
    }

    /// Says whether it found one.
    fn qualifier(&mut self, node: &mut Node, access: &mut Access) -> Parsed<bool> {
        let start = self.cursor;
        if !start.peek().is_ascii_lowercase() || start.starts_line() {
            return Ok(false);
        }
        if let Some((_, flag)) = FLAGS.iter().find(|(word, _)| self.cursor.eat_word(word)) {
            node.flags |= *flag;
            return Ok(true);
        }
        if !node.opcode.has_access() {
            return Ok(false);
        }
        if self.eat_switch(&ACCESS_SWITCHES, access) {
            return Ok(true);
        }
        let word = self.cursor.word();
        match (word, Narrowing::from_name(word), Ordering::from_name(word), Scope::from_name(word)) {
            ("align", ..) => access.alignment = self.alignment()?,
            ("alias", ..) => match self.bracketed(Cursor::number)? {
                [class @ 0..32] => access.alias_class = class,
                _ => return fail(start.position(), "an alias class is below 32"),
            },
            (_, Some(narrowing), ..) => access.narrowing = narrowing,
            (_, _, Some(ordering), _) => access.ordering = ordering,
            (.., Some(scope)) => access.scope = scope,
            _ => {
                self.cursor = start;
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// With the edges and the numbers that stand among them.
    fn operands(&mut self, node: &mut Node) -> Parsed<Operands<'a>> {
        let mut operands = Operands::new();
        match node.opcode {
            Opcode::Alloca => node.immediate = u64::from(self.cursor.number::<u32>()?) << 32,
            Opcode::Call | Opcode::CallIndirect => return self.callee(node).and_then(|()| self.bracketed_operands()),
            Opcode::Assembly => return self.assembly(node).and_then(|()| self.bracketed_operands()),
            Opcode::Jump => self.edge()?,
            Opcode::Branch | Opcode::Switch => {
                operands.push(self.operand()?);
                self.cursor.expect(b',')?;
                self.edge()?;
                if node.opcode == Opcode::Branch {
                    self.cursor.expect(b',').and_then(|()| self.edge())?;
                }
                while node.opcode == Opcode::Switch && self.cursor.eat(b',') {
                    self.cursor.check_list(operands.len())?;
                    operands.push(self.operand()?);
                    self.cursor.expect(b':').and_then(|()| self.edge())?;
                }
            }
            Opcode::ExtractField | Opcode::InsertField => {
                for _ in 0..if node.opcode == Opcode::InsertField { 2 } else { 1 } {
                    operands.push(self.operand()?);
                    self.cursor.expect(b',')?;
                }
                node.immediate = self.cursor.number()?;
            }
            _ if self.cursor.starts_line() || self.cursor.peek() == b'}' => {}
            _ => {
                while operands.is_empty() || self.cursor.eat(b',') {
                    self.cursor.check_list(operands.len() + 1)?;
                    operands.push(self.operand()?);
                }
            }
        }
        if node.opcode == Opcode::Offset {
            node.immediate = self.factor()?;
        } else if matches!(node.opcode, Opcode::Jump | Opcode::Branch) && !self.cursor.starts_line() {
            node.set_unrolling(self.unrolling()?);
        }
        if self.cursor.starts_line() || self.cursor.peek() == b'}' {
            Ok(operands)
        } else {
            self.cursor.expected("`,` or the end of the line")
        }
    }

    fn unrolling(&mut self) -> Parsed<Unrolling> {
        match UNROLLINGS.iter().find(|(word, _)| self.cursor.eat_word(word)) {
            Some((_, Unrolling::Wanted)) if self.cursor.peek() == b'(' => {
                self.bracketed(Cursor::number).map(|[copies]| Unrolling::By(copies))
            }
            row => Ok(row.map_or(Unrolling::Unspecified, |row| row.1)),
        }
    }

    fn factor(&mut self) -> Parsed<u64> {
        if !self.cursor.eat(b'*') {
            return Ok(1);
        }
        self.cursor.eat_number(0).map_or_else(|| self.cursor.expected("a number, as in `offset %p, %i * 4`"), Ok)
    }

    fn callee(&mut self, node: &mut Node) -> Parsed<()> {
        match (self.cursor.position(), self.symbol()?) {
            (_, Symbol::Function(id)) => node.immediate = id.as_u32().into(),
            (position, Symbol::Global(_)) => return fail(position, "this is a variable, not a function"),
        }
        Ok(())
    }

    fn assembly(&mut self, node: &mut Node) -> Parsed<()> {
        let is_volatile = self.cursor.eat_word("volatile");
        let code = unescaped(self.cursor.string()?).into_owned();
        self.cursor.expect(b',')?;
        let constraints = unescaped(self.cursor.string()?).into_owned();
        node.immediate = self.module.add_assembly(crate::ir::Assembly { code, constraints, is_volatile });
        Ok(())
    }

    fn resolve_all(
        &mut self,
        node: &Node,
        result: Option<Type>,
        operands: &[Operand<'a>],
    ) -> Parsed<SmallVec<[Value; 4]>> {
        let function = &self.body.function;
        let evident = operands.iter().map(|operand| match *operand {
            Operand::Typed(value) => Some(function[value].ty),
            Operand::Untyped(_) => None,
        });
        let known = Known::new(&self.module, function, (node.opcode, node.immediate), result, evident);
        let types: SmallVec<[_; 4]> = (0..operands.len()).map(|index| known.operand(index)).collect();
        operands.iter().zip(types).map(|(&operand, ty)| self.resolve(operand, ty)).collect()
    }
}

fn can_be_written(opcode: Opcode) -> bool {
    !opcode.properties().contains(Properties::CONSTANT)
        && !matches!(opcode, Opcode::Parameter | Opcode::Intrinsic(Intrinsic::Matrix))
        && !matches!(opcode, Opcode::Intrinsic(intrinsic) if intrinsic.is_internal())
}

#[cold]
fn unknown_operation<T>(start: Cursor<'_>) -> Parsed<T> {
    let word = start.peek_word();
    if !start.peek().is_ascii_alphabetic() || word.len() >= 64 {
        return start.expected("an operation, such as `add`");
    }
    if word == "phi" {
        return fail(
            start.position(),
            "there is no operation `phi`: give the block a parameter, as in `loop(%i: i32):`",
        );
    }
    let opcodes = Opcode::ALL.iter().copied().chain(Intrinsic::ALL.iter().copied().map(Opcode::Intrinsic));
    let names = opcodes.filter(|&opcode| can_be_written(opcode)).map(Opcode::name).chain(["global.id.x", "barrier"]);
    let nearest = match word {
        "br" => Some("branch"),
        "mod" => Some("urem"),
        "ret" => Some("return"),
        "getelementptr" => Some("offset"),
        _ => names
            .map(|name| (strsim::osa_distance(word, name), name))
            .min()
            .filter(|&(distance, _)| distance <= (word.len() / 3).clamp(1, 2))
            .map(|(_, name)| name),
    };
    let advice = nearest.map(|name| format!(": did you mean `{name}`?")).unwrap_or_default();
    fail(start.position(), format!("there is no operation `{word}`{advice}"))
}
