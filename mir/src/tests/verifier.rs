//! The verifiers refuse broken functions, and dead code goes.

use super::*;

/// A divergent `if` without an `else`, with the thread edges into its join.
fn triangle() -> (Builder, [Block; 3], [Edge; 2]) {
    let (mut builder, blocks @ [entry, then, join]) = with_blocks();
    let [_, skip] = builder.diverge(entry, [then, join]);
    let arrive = builder.leave(then, &[join])[0];
    builder.leave(join, &[]);
    (builder, blocks, [skip, arrive])
}

fn complaint(fill: impl FnOnce(&mut Builder, [Block; 3], [Edge; 2])) -> String {
    let (mut builder, blocks, edges) = triangle();
    fill(&mut builder, blocks, edges);
    let function = builder.finish();
    let verdict = verify(&function).and_then(|()| ThreadView::new(&function, |it| it.opcode == Opcode(1)).verify());
    verdict.map_or_else(|fault| fault.message, |()| String::new())
}

#[test]
fn only_a_scalar_may_be_used_where_its_definition_does_not_dominate() {
    let use_at_join = |class| {
        complaint(|builder, [_, then, join], _| {
            let value = builder.compute(then, class, &[]);
            builder.consume(join, &[value.into()]);
        })
    };
    assert_eq!(use_at_join(Class::Scalar), "");
    assert!(use_at_join(Class::Vector).contains("does not dominate"));
}

#[test]
fn malformed_instructions_are_refused() {
    let with_uses = |make: fn(&mut Builder, [Value; 2]) -> Operand| {
        complaint(|builder, [entry, ..], _| {
            let values = [Class::Scalar, Class::Vector].map(|class| builder.compute(entry, class, &[]));
            let (result, operand) = (Operand::from(builder.value(Class::Vector)), make(builder, values));
            builder.push(entry, op(Properties::empty()), &[result.with(Constraint::Tied(0))], &[operand]);
        })
    };
    assert_eq!(with_uses(|_, [_, vector]| vector.into()), "");
    assert!(with_uses(|_, [scalar, _]| scalar.into()).contains("another shape"));
    assert!(with_uses(|builder, values| builder.tuple(&values)).contains("mixes"));
    assert!(with_uses(|builder, _| builder.value(Class::Vector).into()).contains("before its definition"));
    assert!(complaint(|builder, [entry, _, join], _| _ = builder.wave_edge(entry, join)).contains("do not suit"));
}

#[test]
fn a_divergent_scalar_is_refused() {
    let merged = |constants: [u32; 2]| {
        complaint(|builder, [.., join], edges| {
            let parameter = builder.parameter(join, Class::Scalar);
            edges
                .into_iter()
                .zip(constants)
                .for_each(|(edge, it)| builder.pass_on_thread_edge(edge, parameter, Argument::Constant(it)));
            builder.consume(join, &[parameter.into()]);
        })
    };
    assert_eq!(merged([1, 1]), "");
    assert!(merged([1, 2]).contains("may differ"));
    let through_flag = complaint(|builder, [entry, ..], _| {
        let scalar = builder.value(Class::Scalar);
        builder.push(entry, Operation::new(Opcode(1), Properties::empty()), &[FLAG], &[]);
        builder.push(entry, op(Properties::empty()), &[scalar.into()], &[FLAG]);
        builder.consume(entry, &[scalar.into()]);
    });
    assert!(through_flag.contains("may differ"));
}

#[test]
fn a_scalar_read_after_a_divergent_exit_is_refused() {
    let (mut builder, [entry, body, exit]) = with_blocks();
    let count = builder.parameter(body, Class::Scalar);
    let next = builder.compute(body, Class::Scalar, &[count]);
    let (into, [_, again]) = (builder.leave(entry, &[body])[0], builder.diverge(body, [exit, body]));
    builder.pass_on_thread_edge(into, count, Argument::Constant(0));
    builder.pass_on_thread_edge(again, count, next.into());
    builder.consume(exit, &[next.into()]);
    builder.leave(exit, &[]);
    assert_eq!(ThreadView::new(&builder.finish(), |_| false).verify().map_err(|fault| fault.block), Err(exit));
}

#[test]
fn a_dead_cycle_goes_and_the_writer_of_a_flag_stays() {
    let (mut builder, [entry, body]) = with_blocks();
    let count = builder.parameter(body, Class::Vector);
    let next = builder.compute(body, Class::Vector, &[count]);
    for constant in [1, 2] {
        builder.push(body, op(Properties::empty()), &[FLAG], &[Operand::constant(constant)]);
    }
    builder.consume(body, &[FLAG]);
    builder.leave(entry, &[body]);
    let again = builder.leave(body, &[body])[0];
    builder.pass(again, count, next.into());
    let mut function = builder.finish();
    remove_dead_code(&mut function);
    let expected = "\
block0: diverged
    wave block1
    thread block1
block1: diverged
    flag = op 2
    op flag
    wave block1
    thread block1
";
    assert_eq!(Listing { function: &function, allocation: None, syntax: &Toy }.to_string(), expected);
}
