//! How time, memory and code grow when a kernel of one shape is made ten times larger.

use crate::report::{Goal, Report, figure, greatest, print_table, progress, row};
use crate::resources::Resources;
use crate::{Settings, clock, ours};
use anyhow::{Result, anyhow};
use gpuc::{Compiler, Options};
use gpuc_generator::Shape;

const SMALLEST: usize = 1000;
const MILLION: usize = 1_000_000;
/// Ten times this has more live values than a thread's scratch memory can hold, and is rightly refused.
const MOST_LIVE_VALUES_SIZE: usize = 100_000;
/// As many for each size, since the least of more samples would make the smaller of two look faster.
const SAMPLES: usize = 3;
/// A size is not tried if the growth so far says that it would take longer than this.
const MOST_SECONDS: f64 = 120.0;

struct Cost {
    seconds: f64,
    kibibytes: f64,
    code_bytes: f64,
    stages: ours::Stages,
}

pub fn measure(settings: &Settings, report: &mut Report) -> Result<()> {
    let sizes: Vec<_> = std::iter::successors(Some(SMALLEST), |size| Some(size * 10))
        .take_while(|&size| size <= settings.largest)
        .collect();
    let shapes: Vec<_> = Shape::ALL.into_iter().filter(|shape| format!("{shape:?}").contains(&settings.only)).collect();
    let processors = if settings.quick { &settings.mcpu[..1] } else { &settings.mcpu };
    let bar = progress("Scaling", processors.len() * shapes.len() * sizes.iter().sum::<usize>() / SMALLEST);
    let (mut rows, mut growths, mut largest) = (Vec::new(), Vec::new(), Vec::new());
    for (processor, &shape) in
        processors.iter().flat_map(|processor| shapes.iter().map(move |shape| (processor, shape)))
    {
        let mut previous: Option<Cost> = None;
        for &size in sizes.iter().filter(|&&size| !shape.keeps_values_live() || size <= MOST_LIVE_VALUES_SIZE) {
            let label = format!("{processor} {shape:?} {size}");
            let Some(cost) = report.unless_failed(&label, Cost::of(settings, processor, shape, size)) else { break };
            bar.inc((size / SMALLEST) as u64);
            largest.extend(
                (size == MILLION).then(|| (label.clone(), [cost.seconds, cost.kibibytes / f64::from(1 << 20)])),
            );
            if let Some(previous) = previous {
                let growth = [
                    cost.seconds / previous.seconds,
                    cost.kibibytes / previous.kibibytes,
                    cost.code_bytes / previous.code_bytes,
                ];
                let [time, memory, code] = growth.map(figure);
                let longest = greatest(&cost.stages.0, 2, |stage| stage.1).into_iter();
                let longest: Vec<_> = longest
                    .map(|(name, seconds)| format!("{name} {:.0}%", 100.0 * seconds / cost.stages.total()))
                    .collect();
                rows.push(row![
                    label,
                    figure(cost.seconds),
                    figure(cost.kibibytes / 1024.0),
                    time,
                    memory,
                    code,
                    longest.join(", ")
                ]);
                growths.push((label.clone(), growth));
                if size * 10 <= settings.largest && cost.seconds * growth[0] > MOST_SECONDS {
                    report.could_not_measure(&label, &anyhow!("ten times this would take more than {MOST_SECONDS} s"));
                    break;
                }
            }
            previous = Some(cost);
        }
    }
    drop(bar);
    let header =
        ["shape and instructions", "seconds", "MiB", "time grew", "memory grew", "code grew", "longest stages"];
    print_table("Ten times the input", &header, rows);
    for (index, (what, bound)) in [("Time", 13.0), ("Memory", 12.0), ("Code", 12.0)].into_iter().enumerate() {
        let values = growths.iter().map(|(label, growth)| (label.clone(), growth[index]));
        report.judge(&format!("{what} for ten times the input"), Goal::AtMost(bound), values);
    }
    for (index, (what, bound)) in [("Seconds", 4.0), ("GiB", 0.8)].into_iter().enumerate() {
        let values = largest.iter().map(|(label, cost)| (label.clone(), cost[index]));
        report.judge(&format!("{what} for a million instructions"), Goal::AtMost(bound), values);
    }
    Ok(())
}

/// The shapes with many values that are live across many blocks, at sizes that have 2,500 loads and 10,000 allocas.
pub fn measure_verification(settings: &Settings, report: &mut Report) -> Result<()> {
    let (mut rows, mut ratios) = (Vec::new(), Vec::new());
    for processor in &settings.mcpu {
        for (shape, largest) in [(Shape::MaskedLoads, 22_500), (Shape::Allocas, 130_000)] {
            for size in [largest / 10, largest] {
                let module = shape.build(size).module;
                let [plain, verified] = [false, true].map(|verify| {
                    let compiler = Compiler::new(Options::new().processor(processor).verify(verify));
                    clock::least(2, || Ok(clock::time(|| Ok(compiler.compile(&module)?))?.0))
                });
                let (label, plain, verified) = (format!("{processor} {shape:?} {size}"), plain?, verified?);
                rows.push(row![label, figure(1e3 * plain), figure(1e3 * verified), figure(verified / plain)]);
                ratios.push((label, verified / plain));
            }
        }
    }
    print_table("With --verify", &["shape and instructions", "ms without", "ms with", "times as long"], rows);
    report.judge("Time with --verify against the time without", Goal::AtMost(5.0), ratios);
    Ok(())
}

impl Cost {
    /// Of a whole process, so that its memory is its own.
    fn of(settings: &Settings, processor: &str, shape: Shape, size: usize) -> Result<Self> {
        let folder = settings.cache.join("scaling");
        std::fs::create_dir_all(&folder)?;
        let [input, output, statistics] =
            ["ll", "o", "json"].map(|kind| folder.join(format!("{shape:?}-{size}.{kind}")));
        std::fs::write(&input, gpuc_frontend::print_ll(&shape.build(size).module))?;
        let mut command = ours::command(processor, &input, &output);
        command.arg("--stats").arg(&statistics);
        let kibibytes = clock::peak_memory(&command)?;
        let seconds = clock::least(SAMPLES, || clock::time_process(&mut command))?;
        let code_bytes = Resources::of(&std::fs::read(output)?).code_bytes.into();
        Ok(Self { seconds, kibibytes, code_bytes, stages: ours::Stages::read(&statistics)? })
    }
}
