//! Assembly text to instructions: the inverse of the printer, with the shorter spellings that LLVM's assembler takes.
//!
//! The table gives the mnemonics, the operands and their widths, and the validator picks the form, so only the order
//! of a format's operands and the names of the modifiers are written down here. The cost is linear.

mod immediates;
mod instruction;
mod mnemonics;
mod modifiers;
mod operands;
mod scanner;

use std::collections::HashMap;
use std::fmt;

use crate::{Form, Instruction, Opcode, Operand, Target, validate_dual};
pub use operands::parse_register;
use scanner::Scanner;

/// What a line holds. The halves of a VOPD pair are two instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statement {
    /// Labels are numbered from 0.
    Label(u32),
    Branch(Opcode, u32),
    /// With the number of the variable that each definition, and then each use, was written as.
    Instruction(Instruction, [Option<u8>; 7]),
}

/// The registers that `$N` stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable {
    pub first: Operand,
    pub dwords: u8,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ParseError {
    /// From 1.
    pub line: usize,
    pub message: String,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for ParseError {}

type Parsed<T> = Result<T, String>;

/// Gives each statement with the number of its line. Every instruction is valid, and so is a pair without variables.
pub fn parse(
    text: &str,
    variables: &[Option<Variable>],
    target: &Target,
) -> Result<Vec<(usize, Statement)>, ParseError> {
    let mut parser = Parser { target, variables, line: 0, labels: Labels::default(), statements: Vec::new() };
    let code = without_comments(text);
    for line in code.lines() {
        parser.line += 1;
        parser.line(Scanner::new(line)).map_err(|message| ParseError { line: parser.line, message })?;
    }
    match parser.labels.missing.into_values().min() {
        Some((line, name)) => Err(ParseError { line, message: format!("there is no label `{name}`") }),
        None => Ok(parser.statements),
    }
}

/// The opcode of each instruction, or `None` if the processor has none of that name. Operands are not read.
pub fn parse_opcodes(text: &str, target: &Target) -> Vec<Option<Opcode>> {
    let opcode = |line| {
        let mut scanner = Scanner::new(line);
        while scanner.label().is_some() {}
        (!scanner.is_done()).then(|| mnemonics::find(scanner.word(), target).ok().map(|mnemonic| mnemonic.opcode))
    };
    without_comments(text).lines().filter_map(opcode).collect()
}

/// Lines keep their numbers.
fn without_comments(mut text: &str) -> String {
    let mut code = String::with_capacity(text.len());
    while let Some(start) = text.find([';', '/']) {
        let (before, rest) = text.split_at(start);
        code += before;
        text = if rest.starts_with(';') || rest.starts_with("//") {
            &rest[rest.find('\n').unwrap_or(rest.len())..]
        } else if let Some(inside) = rest.strip_prefix("/*") {
            // One that is never closed stays, and is no instruction.
            let Some((comment, after)) = inside.split_once("*/") else { return code + rest };
            code.push(' ');
            code.extend(comment.matches('\n'));
            after
        } else {
            code.push('/');
            &rest[1..]
        };
    }
    code + text
}

struct Parser<'a> {
    target: &'a Target,
    variables: &'a [Option<Variable>],
    line: usize,
    labels: Labels<'a>,
    statements: Vec<(usize, Statement)>,
}

impl<'a> Parser<'a> {
    fn line(&mut self, mut scanner: Scanner<'a>) -> Parsed<()> {
        while let Some(name) = scanner.label() {
            self.statements.push((self.line, Statement::Label(self.labels.define(name)?)));
        }
        if scanner.is_done() {
            return Ok(());
        }
        let mnemonic = mnemonics::read(&mut scanner, self.target)?;
        if mnemonic.opcode.has(crate::Properties::BRANCHES) && scanner.at_label_use() {
            let label = self.labels.refer(scanner.word(), self.line)?;
            self.statements.push((self.line, Statement::Branch(mnemonic.opcode, label)));
        } else if mnemonic.is_dual() {
            self.pair(&mut scanner, mnemonic)?;
        } else {
            let (instruction, variables) = instruction::read(&mut scanner, mnemonic, self.variables, self.target)?;
            self.statements.push((self.line, Statement::Instruction(instruction, variables)));
        }
        if scanner.is_done() { Ok(()) } else { scanner.expected("the end of the line") }
    }

    fn pair(&mut self, scanner: &mut Scanner<'a>, first: mnemonics::Mnemonic) -> Parsed<()> {
        let x = instruction::read(scanner, first, self.variables, self.target)?;
        scanner.expect("::")?;
        let second = mnemonics::read(scanner, self.target)?;
        if !second.is_dual() {
            return Err("both halves of a pair start with `v_dual_`".into());
        }
        let y = instruction::read(
            scanner,
            mnemonics::Mnemonic { forms: &[Form::DualY], ..second },
            self.variables,
            self.target,
        )?;
        if x.1.iter().chain(&y.1).all(Option::is_none) {
            validate_dual(&x.0, &y.0, self.target).map_err(|violation| violation.to_string())?;
        }
        self.statements.extend([x, y].map(|(half, variables)| (self.line, Statement::Instruction(half, variables))));
        Ok(())
    }
}

/// A label that is a number may be defined again: `1b` is the last `1:`, and `1f` the next.
#[derive(Default)]
struct Labels<'a> {
    defined: HashMap<&'a str, u32>,
    awaited: HashMap<&'a str, u32>,
    /// The first mention of each label that is awaited.
    missing: HashMap<u32, (usize, &'a str)>,
    count: u32,
}

fn is_number(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit())
}

impl<'a> Labels<'a> {
    fn fresh(&mut self) -> u32 {
        self.count += 1;
        self.count - 1
    }

    fn define(&mut self, name: &'a str) -> Parsed<u32> {
        let label = self.awaited.remove(name).unwrap_or_else(|| self.fresh());
        self.missing.remove(&label);
        match self.defined.insert(name, label) {
            Some(_) if !is_number(name) => Err(format!("the label `{name}` is defined twice")),
            _ => Ok(label),
        }
    }

    fn refer(&mut self, written: &'a str, line: usize) -> Parsed<u32> {
        let numbered = |direction| written.strip_suffix(direction).filter(|name| is_number(name));
        if let Some(name) = numbered('b') {
            return self.defined.get(name).copied().ok_or_else(|| format!("no label `{name}` comes before this"));
        }
        let name = numbered('f').unwrap_or(written);
        if let Some(&label) = self.defined.get(written).or(self.awaited.get(name)) {
            return Ok(label);
        }
        let label = self.fresh();
        self.awaited.insert(name, label);
        self.missing.insert(label, (line, name));
        Ok(label)
    }
}
