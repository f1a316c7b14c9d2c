//! Scheduling keeps every dependence, and starts loads early.

use fastrand::Rng;

use super::*;

const SPACES: [Properties; 3] = [Properties::GLOBAL, Properties::LOCAL, Properties::PRIVATE];

/// The opcode of an instruction is its kinds.
impl Model for Toy {
    fn cost(&self, operation: &Operation) -> Cost {
        let kinds = Kinds::from_bits_retain(operation.opcode.0 as u8);
        let (pipe, busy, latency) = match operation.properties {
            properties if properties.contains(Properties::LOCAL) => (Pipe::Local, 1, 16),
            properties if properties.intersects(Properties::LOAD | Properties::STORE) => (Pipe::Memory, 1, 100),
            _ if kinds == Kinds::MATRIX => (Pipe::Matrix, 4, 4),
            _ => (Pipe::Vector, 1, 2),
        };
        Cost {
            kinds,
            pipe,
            issue: 1,
            busy,
            latency,
            slow_latency: latency,
            chain_latency: latency,
            drains_loads: false,
        }
    }
}

fn schedule_for(function: &mut Function, description: &RegisterFile) {
    let analyses = Analyses::compute(function);
    schedule(function, &analyses, [description; 2], &Toy);
}

/// One block, whose instructions have their old positions as modifiers.
fn random_block(seed: u64) -> Function {
    let mut rng = Rng::with_seed(seed);
    let (mut builder, [block]) = with_blocks();
    let mut values = vec![Value::undefined(File::Vector)];
    let mut flag_is_fresh = rng.bool();
    builder.push(block, Operation::new(Opcode::INPUTS, Properties::empty()), &[], &[]);
    for position in 1..rng.u64(..120) {
        let space = SPACES[rng.usize(..3)] | SPACES[rng.usize(..3)];
        let properties = match rng.usize(..24) {
            0..6 => Properties::LOAD | space,
            6 => Properties::LOAD,
            7 | 8 => Properties::STORE | space,
            9 => Properties::LOAD | Properties::EFFECTS | space,
            10 => Properties::BARRIER,
            _ => Properties::empty(),
        };
        let mut uses: Vec<Operand> = (0..rng.usize(..3)).map(|_| values[rng.usize(..values.len())].into()).collect();
        uses.extend((flag_is_fresh && rng.bool()).then_some(FLAG));
        values.push(builder.value(Class::Vector));
        let writes_flag = rng.usize(..5) == 0;
        flag_is_fresh = writes_flag || flag_is_fresh && rng.bool();
        let definitions = [values[values.len() - 1].into(), FLAG];
        let opcode = Opcode((1 << rng.u16(..9)) % 256);
        let operation = Operation { opcode, modifiers: position, alias_class: rng.u16(..3), ..op(properties) };
        builder.push(block, operation, &definitions[..1 + usize::from(writes_flag)], &uses);
    }
    builder.leave(block, &[]);
    builder.finish()
}

fn must_keep_order(first: &Instruction, second: &Instruction) -> bool {
    let changes = |it: &Instruction| it.has(Properties::STORE | Properties::EFFECTS | Properties::BARRIER);
    let classes = [first, second].map(|it| it.operation.alias_class);
    let overlaps = SPACES.iter().any(|&space| first.has(space) && second.has(space))
        && (classes[0] == classes[1] || classes.contains(&0));
    let fences = |fence: &Instruction, it: &Instruction| {
        fence.has(Properties::BARRIER) && SPACES.iter().any(|&space| it.has(space))
    };
    (changes(first) && changes(second))
        || ((changes(first) || changes(second)) && overlaps)
        || fences(first, second)
        || fences(second, first)
}

/// Each reader of the flag with its writer, by old position.
fn flag_flow(function: &Function) -> Vec<(u64, Option<u64>)> {
    let (mut writer, mut flow) = (None, Vec::new());
    for instruction in function.instructions.items() {
        if function.uses(instruction).contains(&FLAG) {
            flow.push((instruction.operation.modifiers, writer));
        }
        if function.definitions(instruction).contains(&FLAG) {
            writer = Some(instruction.operation.modifiers);
        }
    }
    flow.sort_unstable();
    flow
}

#[test]
fn random_blocks_keep_their_dependences() {
    let mut exchanged = 0;
    for seed in seeds(1000) {
        let old = random_block(seed);
        let mut new = old.clone();
        schedule_for(&mut new, &toy_file([&[8, 64][..], &[16, 64], &[64], &[6]][seed as usize % 4], 1));
        assert_eq!(verify(&new), Ok(()), "seed {seed}");
        assert_eq!(flag_flow(&old), flag_flow(&new), "seed {seed}");
        let [body @ .., _terminator] = new.instructions.items() else { panic!("the block is empty") };
        for (index, first) in body.iter().enumerate() {
            for second in body[index..].iter().filter(|it| it.operation.modifiers < first.operation.modifiers) {
                assert!(!must_keep_order(second, first), "seed {seed}: {second:?} and {first:?}");
                exchanged += 1;
            }
        }
    }
    assert!(exchanged > 10_000);
}

/// How many loads are issued before the first sum, of 40 that are each added to it in turn.
fn loads_in_flight(capacities: &[Register]) -> usize {
    let (mut builder, [block]) = with_blocks();
    let mut sum = Value::undefined(File::Vector);
    for _ in 0..40 {
        let loaded = builder.value(Class::Vector);
        builder.push(block, op(Properties::LOAD | Properties::GLOBAL), &[loaded.into()], &[]);
        sum = builder.compute(block, Class::Vector, &[sum, loaded]);
    }
    builder.consume(block, &[sum.into()]);
    builder.leave(block, &[]);
    let (mut function, description) = (builder.finish(), toy_file(capacities, 1));
    schedule_for(&mut function, &description);
    assert!(allocate(&function, &description).usage(File::Vector).registers <= capacities[0]);
    function.instructions(block).iter().take_while(|it| it.has(Properties::LOAD)).count()
}

#[test]
fn loads_start_as_early_as_the_first_capacity_allows() {
    assert_eq!(loads_in_flight(&[64]), 40);
    assert!((10..=16).contains(&loads_in_flight(&[16, 64])));
}

/// Each sum takes a tile of each factor at each step. In the order written, all tiles of the second are live at once.
#[test]
fn a_tiled_product_is_ordered_so_that_it_does_not_spill() {
    const SIDE: usize = 6;
    let (mut builder, [entry, body, exit]) = with_blocks();
    let mut sums = [[(); SIDE]; SIDE].map(|row| row.map(|()| builder.compute(entry, Class::Vector, &[])));
    let mut load = |()| {
        let tile = builder.value(Class::Vector);
        builder.push(body, op(Properties::LOAD | Properties::LOCAL), &[tile.into()], &[]);
        tile
    };
    let [left, right] = [[[(); SIDE]; SIDE]; 2].map(|factor| factor.map(|tiles| tiles.map(&mut load)));
    for (row, left) in sums.iter_mut().zip(left) {
        for (sum, right) in row.iter_mut().zip(right) {
            *sum =
                (0..SIDE).fold(*sum, |sum, step| builder.compute(body, Class::Vector, &[sum, left[step], right[step]]));
        }
    }
    sums.as_flattened().iter().for_each(|&sum| builder.consume(exit, &[sum.into()]));
    builder.leave(entry, &[body]);
    builder.leave(body, &[exit]);
    builder.leave(exit, &[]);
    let (mut function, description) = (builder.finish(), toy_file(&[64], 1));
    schedule_for(&mut function, &description);
    assert_eq!(allocate(&function, &description).usage(File::Vector).slots, 0);
}

/// The kinds of a block's instructions after scheduling, a letter for each. `|` is a directive, the next of
/// `directives`. Each `m` adds to the last, and each `v` reads the `l` of its number.
fn steered(letters: &str, directives: &[Directive]) -> String {
    let kinds = [('m', Kinds::MATRIX), ('v', Kinds::VECTOR), ('l', Kinds::LOCAL_READ), ('g', Kinds::MEMORY_READ)];
    let (mut builder, [block]) = with_blocks();
    let (mut directives, mut loaded, mut sum) = (directives.iter(), std::collections::VecDeque::new(), None);
    for letter in letters.chars() {
        let Some(&(_, kind)) = kinds.iter().find(|kind| kind.0 == letter) else {
            builder.push(block, directives.next().unwrap().operation(), &[], &[]);
            continue;
        };
        let result = builder.value(Class::Vector);
        let (properties, source) = match letter {
            'm' => (Properties::empty(), sum.replace(result)),
            'v' => (Properties::empty(), loaded.pop_front()),
            'l' => (Properties::LOAD | Properties::LOCAL, None),
            _ => (Properties::LOAD | Properties::GLOBAL, None),
        };
        loaded.extend((letter == 'l').then_some(result));
        let uses: Vec<_> = source.into_iter().map(Operand::from).collect();
        builder.push(block, Operation::new(Opcode(kind.bits().into()), properties), &[result.into()], &uses);
    }
    builder.leave(block, &[]);
    let mut function = builder.finish();
    schedule_for(&mut function, &toy_file(&[64], 1));
    assert_eq!(verify(&function), Ok(()));
    let letter = |it: &Instruction| {
        kinds.iter().find(|kind| it.operation.opcode.0 == kind.1.bits().into()).map_or('|', |kind| kind.0)
    };
    function.instructions(block).iter().take(letters.len()).map(letter).collect()
}

#[test]
fn only_the_kinds_that_a_barrier_names_cross_it() {
    let before = |passing| {
        let letters = steered("lvm|gml", &[Directive::Barrier(passing)]);
        let mut before: Vec<_> = letters.chars().take_while(|&letter| letter != '|').collect();
        before.sort_unstable();
        String::from_iter(before)
    };
    assert_eq!(before(Kinds::empty()), "lmv");
    assert_eq!(before(Kinds::MEMORY_READ), "glmv");
    assert_eq!(before(Kinds::MATRIX), "lmmv");
    assert_eq!(before(Kinds::VECTOR), "lm");
}

#[test]
fn groups_issue_in_the_order_of_their_directives() {
    let group = |kinds, size| Directive::Group { kinds, size, pipeline: 7 };
    let pipeline = [group(Kinds::MATRIX, 2), group(Kinds::MEMORY_READ, 1)].repeat(2);
    assert_eq!(steered("ggmmmm||||", &pipeline).replace('|', ""), "mmgmmg");
    assert_eq!(steered("ggmmmm", &[]), "mggmmm");
    assert_eq!(steered("|llllllmmm", &[Directive::Interleave(Kinds::LOCAL_READ)]).replace('|', ""), "llllmllmm");
}

/// A list scheduler that looked at every ready node would take hours over this.
#[test]
fn a_huge_block_of_independent_work_is_scheduled() {
    const LOADS: usize = 200_000;
    let (mut builder, [block]) = with_blocks();
    let loaded: Vec<_> = (0..LOADS).map(|_| builder.value(Class::Vector)).collect();
    loaded.iter().for_each(|&it| builder.push(block, op(Properties::LOAD | Properties::GLOBAL), &[it.into()], &[]));
    let sum = loaded.into_iter().reduce(|sum, value| builder.compute(block, Class::Vector, &[sum, value])).unwrap();
    builder.consume(block, &[sum.into()]);
    builder.leave(block, &[]);
    let (mut function, description) = (builder.finish(), toy_file(&[64], 1));
    schedule_for(&mut function, &description);
    assert_eq!(allocate(&function, &description).usage(File::Vector).slots, 0);
}
