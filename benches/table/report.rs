//! The table of targets and results, and what the rows share in printing their details.

use anyhow::{Result, ensure};
use comfy_table::{CellAlignment, Table, presets::ASCII_MARKDOWN};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::fmt;

/// Makes a row of a table from anything that can be shown.
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub(crate) use row;

#[derive(Clone, Copy)]
pub enum Goal {
    AtLeast(f64),
    AtMost(f64),
}

impl Goal {
    fn is_met_by(self, value: f64) -> bool {
        match self {
            Self::AtLeast(bound) => value >= bound,
            Self::AtMost(bound) => value <= bound,
        }
    }
}

impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::AtLeast(bound) => write!(f, "at least {bound}"),
            Self::AtMost(bound) => write!(f, "at most {bound}"),
        }
    }
}

#[derive(Default)]
pub struct Report {
    rows: Vec<Vec<String>>,
    /// Rows and kernels that gave no figure.
    failures: usize,
}

impl Report {
    /// Judges a measure by the worst of its labelled values.
    pub fn judge(&mut self, measure: &str, goal: Goal, values: impl IntoIterator<Item = (String, f64)>) {
        let mut values: Vec<_> = values.into_iter().collect();
        values.sort_by(|first, second| first.1.total_cmp(&second.1));
        if matches!(goal, Goal::AtMost(_)) {
            values.reverse();
        }
        let (Some((label, worst)), Some((_, best))) = (values.first(), values.last()) else {
            return self.rows.push(row![measure, goal, "", "", "", "not measured"]);
        };
        let verdict = match values.iter().filter(|&&(_, value)| !goal.is_met_by(value)).count() {
            0 => "met".into(),
            misses => format!("missed by {misses} of {}", values.len()),
        };
        self.rows.push(row![measure, goal, figure(*best), figure(*worst), label, verdict]);
    }

    /// Passes a result on, or notes that something is missing from the figures.
    pub fn unless_failed<T>(&mut self, what: &str, result: Result<T>) -> Option<T> {
        result.inspect_err(|error| self.could_not_measure(what, error)).ok()
    }

    pub fn could_not_measure(&mut self, what: &str, error: &anyhow::Error) {
        self.failures += 1;
        println!("FAILED {what}: {}", format!("{error:#}").lines().next().unwrap_or_default());
    }

    pub fn finish(self) -> Result<()> {
        print_table("Targets", &["measure", "target", "best", "worst", "worst on", "verdict"], self.rows);
        ensure!(self.failures == 0, "the figures leave out {} failures, marked FAILED above", self.failures);
        Ok(())
    }
}

/// Prints nothing if there are no rows. Columns of numbers are set to the right.
pub fn print_table(title: &str, header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
    let rows: Vec<_> = rows.into_iter().collect();
    let Some(first) = rows.first() else { return };
    let mut table = Table::new();
    table.load_preset(ASCII_MARKDOWN).set_header(header);
    for (column, _) in table.column_iter_mut().zip(first).filter(|(_, cell)| cell.starts_with(char::is_numeric)) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    println!("\n## {title}\n\n{}", table.add_rows(rows));
}

pub fn progress(doing: &'static str, steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} {eta}").expect("the template is valid");
    ProgressBar::new(steps as u64).with_style(style).with_message(doing).with_finish(ProgressFinish::AndClear)
}

/// About three significant digits.
pub fn figure(value: f64) -> String {
    let decimals = [100.0, 10.0, 2.0].into_iter().filter(|&bound| value.abs() < bound).count();
    format!("{value:.decimals$}")
}

pub fn geometric_mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value.ln(), count + 1.0));
    f64::exp(sum / count)
}

/// The items with the greatest keys, the greatest first.
pub fn greatest<T>(items: &[T], count: usize, key: impl Fn(&T) -> f64) -> Vec<&T> {
    let mut sorted: Vec<_> = items.iter().collect();
    sorted.sort_by(|first, second| key(second).total_cmp(&key(first)));
    sorted.truncate(count);
    sorted
}
