//! Every kernel in `examples` computes what plain Rust does, in the interpreter and on each target.

use crate::harness::{self, Config, Target, bytes_of, values_of};
use fastrand::Rng;
use gpuc_frontend::interpreter::{Argument, Launch};
use gpuc_testing::{files, project};

macro_rules! examples {
    ($($name:ident),* $(,)?) => {
        mod runs {
            $(#[test]
            fn $name() {
                super::$name(super::Example(stringify!($name)));
            })*
        }

        #[test]
        fn none_is_left_out() {
            let paths = files(&project().join("examples"), "ir");
            let names: Vec<_> = paths.iter().filter_map(|path| path.file_stem()?.to_str()).collect();
            assert_eq!(names, [$(stringify!($name)),*]);
        }
    };
}

examples!(
    binary_search,
    collatz,
    compact,
    crc32,
    histogram,
    mandelbrot,
    matrix_multiply,
    reduction,
    saxpy,
    state_machine
);

struct Example(&'static str);

impl Example {
    /// The buffers after each run.
    fn runs(&self, grid: [u32; 3], block: [u32; 3], arguments: Vec<Argument>) -> Vec<Vec<Vec<u8>>> {
        let text = std::fs::read_to_string(project().join(format!("examples/{}.ir", self.0))).unwrap();
        let case = harness::case(&text, Launch::new(grid, block, arguments));
        let interpreted = harness::interpret(&case).unwrap();
        let emulate = |target| {
            let object = Config::new(target).compile(&case.module)?;
            harness::emulate(&case, &object, 1, harness::step_limit(&interpreted))
        };
        let mut runs = Vec::from(
            Target::ALL.map(|target| emulate(target).unwrap_or_else(|failure| panic!("{target}: {failure}"))),
        );
        runs.push(interpreted.buffers.into_iter().map(|buffer| buffer.bits).collect());
        runs
    }

    /// Runs in one dimension, and checks the first argument.
    fn check(&self, groups: u32, threads: u32, arguments: Vec<Argument>, expected: &[u32]) {
        for buffers in self.runs([groups, 1, 1], [threads, 1, 1], arguments) {
            assert_eq!(values_of(&buffers[0], u32::from_le_bytes), expected);
        }
    }
}

fn zeros(dwords: usize) -> Argument {
    Argument::Buffer(vec![0; 4 * dwords])
}

fn integer(value: u32) -> Argument {
    Argument::Bytes(value.to_le_bytes().into())
}

fn integers(values: &[i32]) -> Argument {
    Argument::Buffer(bytes_of(values, i32::to_le_bytes))
}

fn floats(values: &[f32]) -> Argument {
    Argument::Buffer(bytes_of(values, f32::to_le_bytes))
}

fn random<T>(count: usize, mut make: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    let mut random = Rng::with_seed(count as u64);
    (0..count).map(|_| make(&mut random)).collect()
}

fn binary_search(example: Example) {
    let (table, keys) = (Vec::from_iter((-50..50).map(|entry| 3 * entry)), random(150, |random| random.i32(-160..160)));
    let expected: Vec<_> =
        keys.iter().map(|key| table.binary_search(key).map_or(u32::MAX, |place| place as u32)).collect();
    example.check(2, 96, vec![zeros(150), integers(&keys), integer(150), integers(&table), integer(100)], &expected);
}

fn collatz(example: Example) {
    let next = |&n: &u32| (n != 1).then(|| if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
    let expected: Vec<_> = (1..=140).map(|start| std::iter::successors(Some(start), next).count() as u32 - 1).collect();
    example.check(2, 70, vec![zeros(140)], &expected);
}

fn compact(example: Example) {
    let values = random(300, |random| random.i32(-99..99));
    let mut expected: Vec<_> = values.iter().copied().filter(|&value| value > 0).collect();
    expected.sort();
    for buffers in
        example.runs([3, 1, 1], [128, 1, 1], vec![zeros(expected.len()), zeros(1), integers(&values), integer(300)])
    {
        let mut kept = values_of(&buffers[0], i32::from_le_bytes);
        kept.sort();
        assert_eq!(kept, expected);
        assert_eq!(buffers[1], (expected.len() as u32).to_le_bytes());
    }
}

fn crc32(example: Example) {
    let mut messages = random(9 * 70, |random| random.u8(..));
    messages[..9].copy_from_slice(b"123456789");
    let absorb =
        |crc: u32, &byte: &u8| (0..8).fold(crc ^ u32::from(byte), |crc, _| (crc >> 1) ^ ((crc & 1) * 0xedb8_8320));
    let expected: Vec<_> = messages.chunks(9).map(|message| !message.iter().fold(u32::MAX, absorb)).collect();
    assert_eq!(expected[0], 0xcbf4_3926, "the standard's check value");
    example.check(1, 70, vec![zeros(70), Argument::Buffer(messages), integer(9)], &expected);
}

fn histogram(example: Example) {
    let bytes = random(3000, |random| random.u8(..) & random.u8(..));
    let expected: Vec<_> = (0..=255).map(|bin| bytes.iter().filter(|&&byte| byte == bin).count() as u32).collect();
    example.check(2, 256, vec![zeros(256), Argument::Buffer(bytes), integer(3000)], &expected);
}

fn mandelbrot(example: Example) {
    let (width, height, step, limit) = (21, 19, 0.15f32, 40);
    let count = |pixel: u32| {
        let c = (((pixel % width) as f32).mul_add(step, -2.0), ((pixel / width) as f32).mul_add(step, -1.5));
        let next = |&(re, im): &(f32, f32)| Some((re * re - im * im + c.0, (re + re).mul_add(im, c.1)));
        let orbit = std::iter::successors(Some((0.0, 0.0)), next).take(limit as usize);
        orbit.take_while(|(re, im)| re * re + im * im <= 4.0).count() as u32
    };
    let expected: Vec<_> = (0..width * height).map(count).collect();
    let step = Argument::Bytes(step.to_le_bytes().into());
    for buffers in example.runs(
        [3, 3, 1],
        [8, 8, 1],
        vec![zeros(expected.len()), integer(width), integer(height), step, integer(limit)],
    ) {
        assert_eq!(values_of(&buffers[0], u32::from_le_bytes), expected);
    }
}

fn matrix_multiply(example: Example) {
    const N: usize = 32;
    let both = random(2 * N * N, |random| random.f32() - 0.5);
    let (a, b) = both.split_at(N * N);
    let element = |at: usize| (0..N).fold(0.0, |sum, k| a[at / N * N + k].mul_add(b[k * N + at % N], sum));
    let expected: Vec<_> = (0..N * N).map(element).collect();
    for buffers in example.runs([2, 2, 1], [16, 16, 1], vec![zeros(N * N), floats(a), floats(b), integer(N as u32)]) {
        assert_eq!(values_of(&buffers[0], f32::from_le_bytes), expected);
    }
}

fn reduction(example: Example) {
    // Small whole numbers, whose sum is the same in any order.
    let values = random(600, |random| f32::from(random.i8(..)));
    let expected: Vec<_> = values.chunks(256).map(|group| group.iter().sum::<f32>().to_bits()).collect();
    example.check(3, 256, vec![zeros(3), floats(&values), integer(600)], &expected);
}

fn saxpy(example: Example) {
    let (a, x, y) = (1.7f32, random(100, Rng::f32), random(101, Rng::f32));
    let mut expected = y.clone();
    expected.iter_mut().zip(&x).for_each(|(y, &x)| *y = a.mul_add(x, *y));
    let arguments = vec![integer(100), Argument::Bytes(a.to_le_bytes().into()), floats(&x), floats(&y)];
    for buffers in example.runs([2, 1, 1], [64, 1, 1], arguments) {
        assert_eq!(values_of(&buffers[3], f32::from_le_bytes), expected);
    }
}

fn state_machine(example: Example) {
    let code = random(90 * 20, |random| if random.u8(..20) == 0 { 0 } else { random.u8(1..7) });
    let run = |(program, mut register): (&[u8], u32)| {
        let mut operations = program.iter();
        while let Some(&operation @ 1..) = operations.next() {
            match operation {
                1 => register = register.wrapping_add(1),
                2 => register <<= 1,
                3 => register = register.wrapping_neg(),
                4 if register % 2 == 1 => _ = operations.next(),
                _ => {}
            }
        }
        register
    };
    let expected: Vec<_> = code.chunks(20).zip(0..).map(run).collect();
    example.check(1, 90, vec![zeros(90), Argument::Buffer(code), integer(20)], &expected);
}
