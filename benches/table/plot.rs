//! The plot of compile time against kernel size.

use crate::speed::Times;
use anyhow::Result;
use plotters::prelude::*;
use std::path::Path;

/// A compiler's name, its colour, and its seconds for a kernel.
type Series = (&'static str, RGBColor, fn(&Times) -> f64);

/// The colours stay apart for readers who confuse red and green.
const SERIES: [Series; 2] =
    [("llc -O2", RGBColor(213, 94, 0), |times| times.llc.warm), ("gpuc", RGBColor(0, 114, 178), |times| times.warm)];

pub fn write(path: &Path, kernels: &[&Times]) -> Result<()> {
    let root = SVGBackend::new(path, (760, 460)).into_drawing_area();
    root.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&root)
        .caption("Compile time from text to object, in a warm process", ("sans-serif", 20))
        .margin(16)
        .x_label_area_size(44)
        .y_label_area_size(64)
        .build_cartesian_2d((5.0..20_000.0).log_scale(), (0.01..3000.0).log_scale())?;
    let plain = |value: &f64| format!("{}", (value * 100.0).round() / 100.0);
    chart
        .configure_mesh()
        .light_line_style(TRANSPARENT)
        .x_desc("IR instructions in the kernel")
        .y_desc("CPU time in milliseconds")
        .x_label_formatter(&plain)
        .y_label_formatter(&plain)
        .label_style(("sans-serif", 15))
        .draw()?;
    for (name, colour, seconds) in SERIES {
        let style = colour.mix(0.7).filled();
        let points =
            kernels.iter().map(|times| Circle::new((times.instructions as f64, 1e3 * seconds(times)), 3, style));
        chart.draw_series(points)?.label(name).legend(move |(x, y)| Circle::new((x + 10, y), 4, style));
    }
    let mut legend = chart.configure_series_labels();
    legend.position(SeriesLabelPosition::UpperLeft).label_font(("sans-serif", 15)).background_style(WHITE).draw()?;
    Ok(root.present()?)
}
