//! `gpuc explain`: chains of causes, warnings, and the report in a browser.

use gpuc::{Compiler, Emit, Options};
use gpuc_testing::{Tool, files, project};
use std::fs;

/// Lanes count to their own ids, and then branch on the count.
const COUNTING: &str = "define amdgpu_kernel void @count(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %done = icmp uge i32 %next, %id
  br i1 %done, label %after, label %loop ; a comment
after:
  %few = icmp ult i32 %next, 5
  br i1 %few, label %write, label %join
write:
  store volatile i32 1, ptr addrspace(1) %out
  br label %join
join:
  %wrote = phi i1 [ true, %write ], [ false, %after ]
  br i1 %wrote, label %again, label %end
again:
  store volatile i32 2, ptr addrspace(1) %out
  br label %end
end:
  ret void
}
";

fn explain(text: &str) -> String {
    Compiler::default().explain(text).unwrap().render("k.ll", false)
}

/// The numbers of the lines that each chain quotes.
fn quoted_lines(explanation: &str) -> Vec<Vec<u32>> {
    let numbers = |chain: &str| chain.lines().filter_map(|line| line.split_once(" |")?.0.trim().parse().ok()).collect();
    explanation.split("\nnote: ").skip(1).map(numbers).collect()
}

#[test]
fn each_branch_is_traced_to_its_source() {
    let explanation = explain(COUNTING);
    assert_eq!(quoted_lines(&explanation), [vec![9, 8, 3], vec![12, 11, 9, 8, 3], vec![18, 17, 12, 11, 9, 8, 3]]);
    for sentence in [
        "@count has 3 branches, and 3 are divergent",
        "k.ll:9:3",
        "`%few` depends on `%next` from a loop that lanes leave in different iterations",
        "`%wrote` depends on the way that a lane came from the branch of `after`",
        "`%id` is the source",
    ] {
        assert!(explanation.contains(sentence), "{sentence}\n{explanation}");
    }
    assert_eq!(explain(&format!("\u{feff}{}", COUNTING.trim_end().replace('\n', "\r\n"))), explanation);
    assert_eq!(explain(&COUNTING.replace("workitem", "workgroup")), "@count has no divergent branch\n");
}

/// A kernel with a lane's id in `%v0`, and a pointer in `%p`.
fn kernel(body: &str) -> String {
    format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) {{
             %v0 = call i32 @llvm.amdgcn.workitem.id.x()
             {body}
         end:
             ret void
         }}"
    )
}

#[test]
fn a_long_chain_skips_to_its_source() {
    let steps: String = (1..100).map(|step| format!("%v{step} = mul i32 %v{}, %n\n", step - 1)).collect();
    let explanation = explain(&kernel(&(steps + "%c = icmp eq i32 %v99, 0\nbr i1 %c, label %end, label %end")));
    assert_eq!(quoted_lines(&explanation), [(92..=103).rev().chain([2]).collect::<Vec<_>>()]);
    assert!(explanation.contains("for 89 more"), "{explanation}");
}

#[test]
fn a_variable_in_private_memory_is_no_source() {
    let body = "
        %slot = alloca i32, addrspace(5)
        store i32 %n, ptr addrspace(5) %slot
        %m = load i32, ptr addrspace(5) %slot
        %c = icmp eq i32 %m, 0
        br i1 %c, label %write, label %end
    write:
        store i32 0, ptr addrspace(1) %p
        br label %end";
    assert_eq!(explain(&kernel(body)), "@k has no divergent branch\n");
}

/// Both commands must give one warning, on the line that has `culprit`, and none once `mend` has replaced some text.
fn check_warning(body: &str, culprit: &str, mend: [&str; 2]) {
    let text = kernel(body);
    let warnings = Compiler::default().compile_text(&text).unwrap().warnings;
    let [warning] = &warnings[..] else { panic!("{warnings:?}") };
    assert!(warning.location.as_ref().unwrap().text.contains(culprit), "{warning:?}");
    assert!(explain(&text).contains(&warning.message));
    let mended = text.replace(mend[0], mend[1]);
    assert_eq!(Compiler::default().compile_text(&mended).unwrap().warnings, []);
    assert!(!explain(&mended).contains(&warning.message));
}

#[test]
fn a_barrier_under_a_divergent_branch_gets_a_warning() {
    let body = "
        %c = icmp ult i32 %v0, 7
        br i1 %c, label %inner, label %skip
    skip:
        store i32 0, ptr addrspace(1) %p
        br label %end ; skip
    inner:
        %d = icmp ult i32 %n, 7
        br i1 %d, label %wait, label %end
    wait:
        call void @llvm.amdgcn.s.barrier()
        br label %end";
    check_warning(body, "s.barrier", ["ult i32 %v0, 7", "ult i32 %n, 9"]);
    check_warning(body, "s.barrier", ["br label %end ; skip", "call void @llvm.trap()\nunreachable"]);
}

#[test]
fn a_path_that_traps_gives_no_warning_of_a_barrier() {
    // A failed assertion may have a barrier of its own, and no `unreachable` need follow its trap.
    let waits = "call void @llvm.amdgcn.s.barrier()";
    for (failed, passed) in [(waits, ""), ("", waits)] {
        let body = format!(
            "%c = icmp ult i32 %v0, 7
             br i1 %c, label %failed, label %passed
         failed:
             store i32 0, ptr addrspace(1) %p
             {failed}
             call void asm sideeffect \"s_nop 2\", \"\"()
             br label %end
         passed:
             {passed}
             br label %end"
        );
        check_warning(&body, "s.barrier", ["s_nop 2", "s_trap 2"]);
        check_warning(&body, "s.barrier", [r#"asm sideeffect "s_nop 2", ""()"#, "@llvm.trap()"]);
    }
}

#[test]
fn a_divergent_lane_number_gets_a_warning() {
    let body = "
        %x = call i32 @llvm.amdgcn.readlane.i32(i32 %v0, i32 %v0)
        store i32 %x, ptr addrspace(1) %p
        br label %end";
    check_warning(body, "readlane", ["i32 %v0)", "i32 %n)"]);
}

#[test]
fn a_lock_that_is_released_after_its_loop_gets_a_warning() {
    let body = "
        br label %spin
    spin:
        %old = atomicrmw xchg ptr addrspace(1) %p, i32 1 acquire
        %won = icmp eq i32 %old, 0
        br i1 %won, label %held, label %spin
    held:
        store atomic i32 0, ptr addrspace(1) %p release, align 4
        br label %end";
    let inside = "
        br i1 %won, label %free, label %next
    free:
        store atomic i32 0, ptr addrspace(1) %p release, align 4
        br label %next
    next:
        fence release
        br i1 %won, label %held, label %spin";
    check_warning(body, "atomicrmw", ["br i1 %won, label %held, label %spin", inside]);
}

#[test]
fn a_report_holds_every_instruction_of_an_example() {
    for path in files(&project().join("examples"), "ir") {
        let (text, options) = (fs::read(&path).unwrap(), Options::new().emit(Emit::Assembly));
        let report = Compiler::default().report(&text, "example").unwrap();
        let assembly = String::from_utf8(Compiler::new(options).compile_text(&text).unwrap().bytes).unwrap();
        let mnemonics = |text: &str| -> Vec<String> {
            let words = text.split('\t').filter_map(|line| line.split_whitespace().next());
            words.filter(|word| word.contains('_') && !word.starts_with('.')).map(str::to_owned).collect()
        };
        assert_eq!(mnemonics(&report), mnemonics(&assembly), "{path:?}");
    }
}

/// Runs in the page, and replaces its body with what it finds.
const PROBE: &str = "<script>
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const box = element => element.getBoundingClientRect();
const [thread, wave] = all('figure svg');
const link = (graph, name) => all('.node', graph).find(node => node.firstChild.textContent == name);
const node = (graph, name) => box(link(graph, name).children[1]);
const holds = (outer, inner) => outer.left < inner.left && outer.top < inner.top && outer.bottom > inner.bottom;
const cycle = box(thread.querySelector('.cycle.divergent'));
const [code, assembly] = document.querySelector(link(wave, 'write').getAttribute('href')).cells;
const colour = selector => getComputedStyle(document.querySelector(selector)).color;
const checks = {
  namesStayText: document.querySelector('h2').textContent == '@<img src=x>&amp;' && all('img').length == 0,
  graphsAreSideBySide: box(thread).right <= box(wave).left && node(thread, 'loop').top == node(wave, 'loop').top,
  cycleHoldsItsBlocks: holds(cycle, node(thread, 'loop')) && !holds(cycle, node(thread, 'write')),
  codeIsBesideAssembly: /store/.test(code.textContent) && /global_store/.test(assembly.textContent),
  divergenceIsColoured: colour('td .divergent') != colour('td .uniform'),
  nothingIsFetched: performance.getEntriesByType('resource').length == 0,
};
document.body.textContent = 'failed: [' + Object.keys(checks).filter(name => !checks[name]) + ']';
</script></body>";

#[test]
fn a_browser_lays_the_report_out() {
    let Some(browser) = Tool::find("chromium") else { return };
    let folder = tempfile::tempdir().unwrap();
    let report = Compiler::default().report(COUNTING.replace("@count", "@\"<img src=x>&amp;\""), "<img>.ll").unwrap();
    let page = folder.path().join("report.html");
    fs::write(&page, report.replace("</body>", PROBE)).unwrap();
    let mut command = browser.command();
    command.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]);
    command.args(["--disable-background-networking", "--disable-component-update", "--window-size=1300,900"]);
    // Chromium's sandbox refuses to start as root.
    #[cfg(unix)]
    command.args((std::os::unix::fs::MetadataExt::uid(&page.metadata().unwrap()) == 0).then_some("--no-sandbox"));
    let output = command
        .arg(format!("--user-data-dir={}", folder.path().display()))
        .arg("--dump-dom")
        .arg(page)
        .output()
        .unwrap();
    let document = String::from_utf8_lossy(&output.stdout);
    assert!(document.contains("<body>failed: []"), "{}: {document}", output.status);
}
