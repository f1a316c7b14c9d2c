//! Triton's matrix products against plain Rust.
//!
//! The interpreter and the emulator could share a wrong idea of which lane holds which element of a matrix. Triton's
//! authors had hardware, so its kernels give a product only with the right one.

use gpuc::{Compiler, Options};
use gpuc_emulator::{Argument, CodeObject};

use super::recipes::{self, Element};
use crate::harness::values_of;

fn numbers(argument: &Argument, element: Element, integer_size: usize) -> Vec<f64> {
    let (Argument::Buffer(bytes) | Argument::Bytes(bytes)) = argument else { panic!("{argument:?} holds no numbers") };
    match (element, integer_size) {
        (Element::Bytes, 1) => values_of(bytes, |bytes| i8::from_le_bytes(bytes).into()),
        (Element::Bytes, _) => values_of(bytes, |bytes| i32::from_le_bytes(bytes).into()),
        _ => bytes.chunks(element.size()).map(|bytes| element.decode(bytes)).collect(),
    }
}

#[test]
fn matrix_instructions_multiply_matrices() {
    let Some(root) = gpuc_testing::workloads() else { return };
    for processor in super::built(&root) {
        for name in ["matmul_f16.ll", "matmul_f32.ll", "matmul_i8.ll"] {
            let source = root.join(processor).join("triton").join(name);
            let output =
                Compiler::new(Options::new().processor(processor)).compile_text(std::fs::read(&source).unwrap());
            let (recipe, outcome) =
                recipes::find(&source, &CodeObject::load(&output.unwrap().bytes).unwrap().strict()).unwrap();
            let read =
                |index: usize, integer_size| numbers(&outcome.arguments[index], recipe.elements[index], integer_size);
            let (product, left, right) = (read(0, 4), read(1, 1), read(2, 1));
            let [rows, columns, depth] = [3, 4, 5].map(|index| read(index, 4)[0] as usize);
            for (index, found) in product[..rows * columns].iter().enumerate() {
                let term = |k| left[index / columns * depth + k] * right[k * columns + index % columns];
                let expected: f64 = (0..depth).map(term).sum();
                assert!(
                    (found - expected).abs() < 0.03,
                    "{processor} {name}: element {index} is {found}, not {expected}"
                );
            }
        }
    }
}
