//! Runs the README and the pages of `docs/`, each in a fresh folder that has `examples/`.
//!
//! An `ir` block is compiled, after it has been saved under the name that its first line may give (`; name.ir`). In a
//! `console` block, the lines after a `$ command` are its output, where `...` stands for any lines.

use crate::cli::Shell;
use gpuc::{Compiler, Options};
use gpuc_testing::{files, project};
use std::fs::read_to_string;
use std::path::PathBuf;

fn pages() -> Vec<PathBuf> {
    [vec![project().join("README.md")], files(&project().join("docs"), "md")].concat()
}

/// The language and the text of each fenced block.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("\n```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

fn matches(expected: &[&str], found: &[&str]) -> bool {
    match expected {
        [] => found.is_empty(),
        ["...", rest @ ..] => (0..=found.len()).any(|skipped| matches(rest, &found[skipped..])),
        [line, rest @ ..] => found.first().is_some_and(|first| first.trim_end() == *line) && matches(rest, &found[1..]),
    }
}

fn run_session(shell: &Shell, session: &str) {
    for step in format!("\n{}", session.replace("\\\n", "")).split("\n$ ").skip(1) {
        let lines: Vec<_> = step.lines().collect();
        let ran = shell.run(&format!("{{ {}\n}} 2>&1", lines[0]));
        let expects_failure = lines.iter().any(|line| line.starts_with("error"));
        let is_right =
            (ran.status != 0) == expects_failure && matches(&lines[1..], &ran.output.lines().collect::<Vec<_>>());
        assert!(is_right, "the manual has\n{step}\nbut the status is {} and the output\n{}", ran.status, ran.output);
    }
}

#[test]
fn commands_and_kernels_do_what_the_manual_says() {
    for page in pages() {
        let shell = Shell::new();
        for (language, text) in blocks(&read_to_string(&page).unwrap()) {
            match language {
                "console" => run_session(&shell, text),
                "ir" => {
                    if let Some(name) = text
                        .lines()
                        .next()
                        .and_then(|line| line.strip_prefix("; "))
                        .filter(|name| name.ends_with(".ir"))
                    {
                        shell.write(name, text);
                    }
                    let compiled = Compiler::new(Options::new().verify(true)).compile_text(text);
                    compiled.unwrap_or_else(|error| panic!("{}", error.render(&page.display().to_string(), false)));
                }
                _ => {}
            }
        }
    }
}

#[test]
fn links_lead_to_files() {
    for page in pages() {
        let text = read_to_string(&page).unwrap();
        let prose = text.split("\n```").step_by(2);
        let links = prose.flat_map(|part| part.split("](").skip(1)).filter_map(|rest| rest.split([')', '#']).next());
        for link in links.filter(|link| !link.is_empty() && !link.contains("://")) {
            assert!(page.with_file_name(link).exists(), "{} links to {link}", page.display());
        }
    }
}

#[test]
fn the_language_page_names_every_operation() {
    use gpuc::ir::{Intrinsic, Opcode, Properties};
    let page = read_to_string(project().join("docs/language.md")).unwrap();
    let words: Vec<_> = page.split(['`', ' ', '\n']).map(|word| word.trim_start_matches("amdgcn.")).collect();
    let opcodes = Opcode::ALL.iter().copied().chain(Intrinsic::ALL.iter().copied().map(Opcode::Intrinsic));
    let names = opcodes.filter(|opcode| !opcode.properties().contains(Properties::CONSTANT)).map(Opcode::name);
    let missing: Vec<_> = names.filter(|name| !words.contains(name)).collect();
    assert!(missing.is_empty(), "{missing:?}");
}
