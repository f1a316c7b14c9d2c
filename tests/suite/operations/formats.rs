//! Formatted buffer accesses. gpuc's object and llc's must both give the values that are written out here.

use crate::harness::{self, Config, Failure, Llc, Target, bytes_of};
use gpuc_emulator::CodeObject;
use gpuc_frontend::interpreter::{Argument, Launch};
use gpuc_generator::Case;
use gpuc_isa_amdgpu::Features;
use gpuc_testing::Tool;
use rayon::prelude::*;

/// CDNA's data format and number format, and RDNA's format.
type Format = (u32, u32, u32);

const INVALID: Format = (0, 0, 0);
const R8_UINT: Format = (1, 4, 5);
const R16_FLOAT: Format = (2, 7, 13);
const R32_FLOAT: Format = (4, 7, 22);
const RG8_SSCALED: Format = (3, 3, 17);
const RG16_SNORM: Format = (5, 1, 24);
const RG16_FLOAT: Format = (5, 7, 29);
const RG32_SINT: Format = (11, 5, 49);
const RGB32_FLOAT: Format = (13, 7, 60);
const RGBA8_UNORM: Format = (10, 0, 42);
const RGBA8_SINT: Format = (10, 5, 47);
const RGBA16_USCALED: Format = (12, 2, 53);
const RGBA16_UINT: Format = (12, 4, 55);
const RGBA32_UINT: Format = (14, 4, 61);
const PACKED_UNORM: Format = (9, 0, 36);

/// Threads, of which the last is out of the buffer's range.
const THREADS: usize = 4;
/// The bytes of a thread in each argument.
const RECORD: usize = 16;
const UNTOUCHED: u8 = 0xaa;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Direction {
    Load,
    Store,
}
use Direction::{Load, Store};

/// The type, the format, the channel or constant that each component selects, and the bytes before and after.
type Row = (Direction, &'static str, Format, &'static str, Vec<u8>, Vec<u8>);

fn floats(values: &[f32]) -> Vec<u8> {
    bytes_of(values, f32::to_le_bytes)
}

fn ints(values: &[i32]) -> Vec<u8> {
    bytes_of(values, i32::to_le_bytes)
}

fn shorts(values: &[u16]) -> Vec<u8> {
    bytes_of(values, u16::to_le_bytes)
}

/// A row for each instruction, at least.
fn rows() -> Vec<Row> {
    // In an `f16` it lies nearer to the next number after 1.
    let above_one = 1.0009;
    vec![
        (Load, "float", R16_FLOAT, "r001", shorts(&[0xc100]), floats(&[-2.5])),
        (Load, "<2 x float>", RG16_SNORM, "rg01", shorts(&[0x8000, 0x7fff]), floats(&[-1.0, 1.0])),
        (Load, "<3 x float>", RG8_SSCALED, "g1r0", vec![0x80, 5], floats(&[5.0, 1.0, -128.0])),
        (Load, "<4 x float>", RGBA8_UNORM, "bgra", vec![0, 51, 255, 102], floats(&[1.0, 0.2, 0.0, 0.4])),
        (Load, "<4 x i32>", RG32_SINT, "rg01", ints(&[-7, 1 << 30]), ints(&[-7, 1 << 30, 0, 1])),
        (Load, "i32", RGBA32_UINT, "argb", ints(&[1, 2, 3, 4]), ints(&[4])),
        (Load, "<2 x i32>", INVALID, "rg01", ints(&[1, 2]), ints(&[0, 0])),
        (Load, "half", R32_FLOAT, "r001", floats(&[above_one]), shorts(&[0x3c00])),
        (Load, "<2 x half>", RGBA16_USCALED, "rgba", shorts(&[3, 2051, 0, 0]), shorts(&[0x4200, 0x6802])),
        (Load, "<3 x half>", RG16_FLOAT, "gr10", shorts(&[0x1234, 0xc567]), shorts(&[0xc567, 0x1234, 0x3c00])),
        (Load, "<4 x i16>", RGBA8_SINT, "rgba", vec![1, 0xff, 0x80, 0x7f], shorts(&[1, 0xffff, 0xff80, 0x7f])),
        (Store, "i32", R8_UINT, "r001", ints(&[200]), vec![200]),
        (Store, "<2 x float>", RG16_SNORM, "rg01", floats(&[-3.0, 0.25]), shorts(&[0x8001, 0x2000])),
        (Store, "<3 x float>", RGB32_FLOAT, "rgb1", floats(&[1.5, -0.0, 1e-40]), floats(&[1.5, -0.0, 1e-40])),
        (Store, "<4 x float>", RGBA8_UNORM, "bgra", floats(&[0.2, f32::NAN, 7.0, -1.0]), vec![255, 0, 51, 0]),
        (Store, "<4 x float>", R16_FLOAT, "r001", floats(&[above_one, 2.0, 3.0, 4.0]), shorts(&[0x3c00])),
        (Store, "float", INVALID, "r001", floats(&[1.0]), vec![]),
        (Store, "half", R32_FLOAT, "r001", shorts(&[0xc100]), floats(&[-2.5])),
        (Store, "<2 x i16>", RG32_SINT, "rg01", shorts(&[0xfffe, 9]), ints(&[-2, 9])),
        (Store, "<3 x half>", RGB32_FLOAT, "rgb1", shorts(&[0x3c00, 0x4000, 0xb800]), floats(&[1.0, 2.0, -0.5])),
        (Store, "<4 x i16>", RGBA16_UINT, "rgba", shorts(&[1, 2, 0xffff, 4]), shorts(&[1, 2, 0xffff, 4])),
    ]
}

/// Each way to name a thread's record: the family, the resource, and the operands after it, with the cache policy.
/// `%own` starts at the record, so it differs by lane, as the scalar offset of the last does.
const ADDRESSES: [(&str, &str, &str); 4] = [
    ("raw.ptr", "ptr addrspace(8) %raw", "i32 %place, i32 0, i32 0"),
    ("struct", "<4 x i32> %words", "i32 %id, i32 0, i32 0, i32 1"),
    ("struct.ptr", "ptr addrspace(8) %own", "i32 0, i32 0, i32 0, i32 -2147483648"),
    ("raw", "<4 x i32> %own.words", "i32 0, i32 %zero, i32 2"),
];

fn flags(target: Target, (data, number, format): Format, selects: &str) -> u32 {
    let selects = selects.chars().rfold(0, |high, name| high << 3 | "01--rgba".find(name).unwrap() as u32);
    selects | if target.has(Features::BUFFER_RANGE_MODES) { format << 12 } else { data << 15 | number << 12 }
}

/// Each thread moves its record from the second argument to the first.
fn kernel(target: Target, name: usize, (direction, ty, format, selects, ..): &Row, address: usize) -> String {
    let (family, resource, operands) = ADDRESSES[address];
    let (buffer, body) = match direction {
        Load => (
            "%in",
            format!(
                "%value = call {ty} @llvm.amdgcn.{family}.buffer.load.format({resource}, {operands})
                store {ty} %value, ptr addrspace(1) %out.record"
            ),
        ),
        Store => (
            "%out",
            format!(
                "%value = load {ty}, ptr addrspace(1) %in.record
                call void @llvm.amdgcn.{family}.buffer.store.format({ty} %value, {resource}, {operands})"
            ),
        ),
    };
    // RDNA is told to check the offset of a raw access, and the index of a structured one.
    let structured = flags(target, *format, selects);
    let raw = structured | if target.has(Features::BUFFER_RANGE_MODES) { 3 << 28 } else { 0 };
    let (own, own_stride, own_size) = if family == "raw" { (raw, 0, RECORD) } else { (structured, RECORD, 1) };
    let (make, records) = ("call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1", THREADS - 1);
    format!(
        "define amdgpu_kernel void @k{name}(ptr addrspace(1) %out, ptr addrspace(1) %in) {{
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %zero = lshr i32 %id, 4
          %place = mul i32 %id, {RECORD}
          %in.record = getelementptr i8, ptr addrspace(1) %in, i32 %place
          %out.record = getelementptr i8, ptr addrspace(1) %out, i32 %place
          %raw = {make}(ptr addrspace(1) {buffer}, i16 0, i64 {bytes}, i32 {raw})
          %structured = {make}(ptr addrspace(1) {buffer}, i16 {RECORD}, i64 {records}, i32 {structured})
          %bits = ptrtoint ptr addrspace(8) %structured to i128
          %words = bitcast i128 %bits to <4 x i32>
          %is.inside = icmp ult i32 %id, {records}
          %own.size = select i1 %is.inside, i64 {own_size}, i64 0
          %own = {make}(ptr addrspace(1) {buffer}.record, i16 {own_stride}, i64 %own.size, i32 {own})
          %own.bits = ptrtoint ptr addrspace(8) %own to i128
          %own.words = bitcast i128 %own.bits to <4 x i32>
          {body}
          ret void
        }}
        ",
        bytes = RECORD * records
    )
}

fn record(bytes: &[u8]) -> Vec<u8> {
    bytes.iter().copied().chain(std::iter::repeat(UNTOUCHED)).take(RECORD).collect()
}

/// The input of the second thread is zeros, so that no lane can pass with another's value.
fn case(target: Target, text: &str, row: &Row) -> Case {
    let input = [record(&row.4), vec![0; RECORD], record(&row.4), record(&row.4)].concat();
    let arguments = vec![Argument::Buffer(vec![UNTOUCHED; THREADS * RECORD]), Argument::Buffer(input)];
    let mut case = harness::case(text, Launch::new([1; 3], [THREADS as u32, 1, 1], arguments));
    target.adapt(&mut case.launch);
    case
}

/// Zeros give zeros in each format, as a load out of range does, but where a component selects 1.
fn expected((direction, ty, _, selects, _, after): &Row) -> Vec<u8> {
    let size = if ty.contains("half") || ty.contains("i16") { 2 } else { 4 };
    let keep = |(index, &byte)| if *direction == Load && selects.as_bytes()[index / size] == b'1' { byte } else { 0 };
    let zeros: Vec<_> = after.iter().enumerate().map(keep).collect();
    [&after[..], &zeros, after, if *direction == Load { &zeros } else { &[] }].map(record).concat()
}

fn run(case: &Case, object: &CodeObject) -> Result<Vec<u8>, Failure> {
    Ok(harness::emulate(case, object, 1, 10_000)?.swap_remove(0))
}

#[test]
fn each_instruction_converts_by_its_resource() {
    let rows = rows();
    Target::ALL.into_par_iter().for_each(|target| {
        let pairs = rows.iter().flat_map(|row| (0..ADDRESSES.len()).map(move |address| (row, address))).enumerate();
        let kernels: Vec<_> = pairs.map(|(name, (row, address))| (row, kernel(target, name, row, address))).collect();
        let all = gpuc_frontend::read(&kernels.iter().map(|(_, text)| text.as_str()).collect::<String>()).unwrap();
        let ours = Config::new(target).compile(&all).unwrap_or_else(|failure| panic!("{target}: {failure}"));
        let peer = Llc::find().map(|llc| llc.compile(&gpuc_frontend::print_ll(&all), target).unwrap());
        for (row, text) in &kernels {
            for (compiler, object) in [("gpuc", &ours)].into_iter().chain(peer.iter().map(|peer| ("llc", peer))) {
                let found = run(&case(target, text, row), object).map_err(|failure| failure.to_string());
                assert_eq!(found, Ok(expected(row)), "from {compiler} for {target}: {text}");
            }
        }
    });
}

/// Legal IR holds components in other types, which its text for LLVM must undo.
#[test]
fn bitcode_and_printed_stages_mean_the_same() {
    let Some(assembler) = Tool::find("llvm-as-22") else { return };
    let (target, config) = (Target::ALL[0], Config::new(Target::ALL[0]));
    for row in rows() {
        // Only a structured load may give integers in LLVM.
        let text = kernel(target, 0, &row, 1);
        let mut case = case(target, &text, &row);
        let from_bitcode = gpuc::read(crate::bitcode::assemble(&assembler, &text).unwrap()).unwrap();
        assert_eq!(config.assembly(&from_bitcode).unwrap(), config.assembly(&case.module).unwrap(), "{text}");

        let (_, legal) = config.stages(&case.module).into_iter().find(|(stage, _)| stage == "legalize").unwrap();
        *case.module.functions.values_mut().next().unwrap() = legal;
        let printed = gpuc_frontend::print_ll(&case.module);
        let again = gpuc::read(crate::bitcode::assemble(&assembler, &printed).unwrap()).unwrap();
        assert_eq!(run(&case, &config.compile(&again).unwrap()).unwrap(), expected(&row), "{printed}");
    }
}

#[test]
fn what_the_guides_leave_open_is_reported() {
    let rows = [
        ("Unsupported", (Load, "float", PACKED_UNORM, "rgba", ints(&[0]), vec![])),
        ("Unsupported", (Load, "float", R32_FLOAT, "-gba", ints(&[0]), vec![])),
        ("Unsupported", (Load, "i16", RG32_SINT, "rg01", ints(&[1 << 15, 0]), vec![])),
        ("Undefined", (Load, "<2 x float>", R32_FLOAT, "rgba", ints(&[0]), vec![])),
        ("Unsupported", (Store, "i32", R8_UINT, "r001", ints(&[256]), vec![])),
        ("Unsupported", (Store, "float", RG16_FLOAT, "rg01", ints(&[0]), vec![])),
        ("Unsupported", (Store, "<2 x float>", RG8_SSCALED, "rg01", ints(&[0, 0]), vec![])),
        ("Unsupported", (Store, "<3 x float>", RGB32_FLOAT, "gbr1", ints(&[0, 0, 0]), vec![])),
    ];
    for target in Target::ALL {
        for (kind, row) in &rows {
            let case = case(target, &kernel(target, 0, row, 0), row);
            let failure = run(&case, &Config::new(target).compile(&case.module).unwrap()).unwrap_err();
            assert_eq!(failure.kind, *kind, "{row:?} for {target}: {failure}");
        }
    }
}

#[test]
fn an_element_is_aligned_and_wholly_in_range() {
    let row = (Load, "<2 x i32>", RG32_SINT, "rg01", ints(&[1, 2, 3, 4]), vec![]);
    for target in Target::ALL {
        let at = |offset: usize| {
            let text = kernel(target, 0, &row, 0).replace("%raw, i32 %place", &format!("%raw, i32 {offset}"));
            let case = case(target, &text, &row);
            let output = run(&case, &Config::new(target).compile(&case.module).unwrap());
            output.map(|output| output[..8].to_vec()).map_err(|failure| failure.kind)
        };
        let end = RECORD * (THREADS - 1);
        assert_eq!(at(end - 8), Ok(ints(&[3, 4])), "{target}");
        assert_eq!(at(end - 4), Ok(ints(&[0, 0])), "{target}");
        assert_eq!(at(2), Err("Misaligned".into()), "{target}");
    }
}
