//! The attributes of functions and of their arguments. Most are hints, and are skipped.

use super::Reader;
use super::outline::skip_token;
use crate::ir::{Argument, Denormals, Flags, FunctionKind};
use crate::text::{Parsed, fail};

impl Reader<'_> {
    /// Moves past a word, with its number or its bracket.
    pub(super) fn skip_attribute(&mut self) -> Parsed<()> {
        if self.cursor.peek() == b'"' {
            self.cursor.string()?;
            if self.cursor.eat(b'=') {
                self.cursor.string()?;
            }
        } else if matches!(self.cursor.word(), "align" | "cc") && self.cursor.peek().is_ascii_digit() {
            self.cursor.word();
        } else if self.cursor.peek() == b'(' {
            self.cursor.skip_brackets()?;
        }
        Ok(())
    }

    pub(super) fn argument(&mut self) -> Parsed<Argument> {
        let mut argument = Argument::new(self.ty()?);
        while matches!(self.cursor.peek(), b'a'..=b'z' | b'"') {
            let start = self.cursor;
            match self.cursor.word() {
                "align" if self.cursor.peek() != b'(' => argument.alignment = Some(self.cursor.alignment()?),
                "noalias" => argument.no_alias = true,
                "readonly" | "readnone" => argument.read_only = true,
                "writeonly" => argument.write_only = true,
                "inreg" => argument.uniform = true,
                word @ ("byref" | "byval") => {
                    self.cursor.expect(b'(')?;
                    let field = if word == "byref" { &mut argument.by_reference } else { &mut argument.by_value };
                    *field = Some(self.ty()?);
                    self.cursor.expect(b')')?;
                }
                _ => {
                    self.cursor = start;
                    self.skip_attribute()?;
                }
            }
        }
        Ok(argument)
    }

    /// Everything between the arguments and the body.
    pub(super) fn function_attributes(&mut self) -> Parsed<()> {
        while !self.cursor.eat(b'{') {
            if self.cursor.eat(b'#') {
                let number = self.cursor.number()?;
                // LLVM too takes a group that is not defined as an empty one.
                if let Some(&start) = self.outline.attribute_groups.get(&number) {
                    self.at(start, Self::attribute_group)?;
                }
            } else if self.cursor.peek() == b'!' {
                self.function_metadata()?;
            } else {
                self.function_attribute()?;
            }
        }
        Ok(())
    }

    fn attribute_group(&mut self) -> Parsed<()> {
        while self.cursor.peek() != b'}' {
            self.function_attribute()?;
        }
        Ok(())
    }

    fn function_attribute(&mut self) -> Parsed<()> {
        if self.cursor.eat_word("denormal_fpenv") {
            return self.denormal_environment();
        }
        if self.cursor.peek() != b'"' {
            return skip_token(&mut self.cursor, "an attribute");
        }
        let (position, key) = (self.cursor.position(), self.cursor.string()?);
        let value = if self.cursor.eat(b'=') { self.cursor.string()? } else { "true" };
        let (function, state, is_set) = (&mut self.body.function, &mut self.state, value == "true");
        let (attributes, is_kernel) = (&mut function.attributes, function.kind == FunctionKind::Kernel);
        let range = |default| match parse_range(value, default) {
            Some(range) => Ok(Some(range)),
            None => fail(position, format!("`{key}` takes a least and a greatest number, such as \"1,256\"")),
        };
        match key {
            "amdgpu-flat-work-group-size" => attributes.flat_workgroup_size = range(None)?,
            "amdgpu-waves-per-eu" => attributes.waves_per_unit = range(Some(ANY_WAVES))?,
            "uniform-work-group-size" => attributes.uniform_workgroup_size = is_set,
            "amdgpu-ieee" => attributes.no_ieee_mode = !is_set,
            "amdgpu-dx10-clamp" => attributes.no_dx10_clamp = !is_set,
            "denormal-fp-math" => attributes.other_denormals = denormals(value),
            "denormal-fp-math-f32" => state.f32_denormals = Some(denormals(value)),
            "no-nans-fp-math" => state.float_flags.set(Flags::NO_NANS, is_set),
            "no-infs-fp-math" => state.float_flags.set(Flags::NO_INFINITIES, is_set),
            "no-signed-zeros-fp-math" => state.float_flags.set(Flags::NO_SIGNED_ZEROS, is_set),
            "amdgpu-unsafe-fp-atomics" => state.coarse_grained = is_set,
            "target-cpu" if is_kernel => _ = self.module.processor.get_or_insert_with(|| value.to_owned()),
            "target-features" if is_kernel => _ = self.module.features.get_or_insert_with(|| value.to_owned()),
            _ => {}
        }
        Ok(())
    }

    /// The newer spelling of the denormal modes: `(ieee, float: preservesign)`.
    fn denormal_environment(&mut self) -> Parsed<()> {
        let start = self.cursor;
        self.cursor.skip_parentheses()?;
        for mode in start.until(self.cursor)[1..].split(',') {
            match mode.split_once(':') {
                Some((_, mode)) => self.state.f32_denormals = Some(denormals(mode.trim())),
                None => self.body.function.attributes.other_denormals = denormals(mode.trim()),
            }
        }
        Ok(())
    }
}

/// More than any processor fits on an execution unit.
const ANY_WAVES: u32 = 32;

fn parse_range(text: &str, default_most: Option<u32>) -> Option<(u32, u32)> {
    let mut numbers = text.split(',').map(|number| number.trim().parse().ok());
    let least = numbers.next()??;
    let most = numbers.next().unwrap_or(default_most)?;
    Some((least, if most == 0 { default_most? } else { most }))
}

/// The mode of the results comes first, and decides.
fn denormals(mode: &str) -> Denormals {
    if mode.starts_with("preserve") || mode.starts_with("positive") { Denormals::Flush } else { Denormals::Keep }
}
