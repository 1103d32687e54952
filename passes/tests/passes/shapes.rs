//! What each pass does, and what it must leave alone. That it keeps the meaning is for the fuzzer to check.
//!
//! In each file of `shapes/`, `; passes: LIST` says what to run, and the comments before a function say what
//! it must then hold: `; has TEXT`, `; lacks TEXT`, `; N times TEXT`, `; is gone` or `; before FIRST | SECOND`.

use bcforge_passes::{Pass, run};

use crate::{assert_valid, parse, print};

/// The text of a function, with the comment that lists its attributes.
fn function<'a>(module: &'a str, name: &str) -> &'a str {
    let head = format!("{name}(");
    let defines = |part: &&str| part.lines().any(|line| line.starts_with("define") && line.contains(&head));
    module.split_inclusive("\n}\n").find(defines).map_or("", |part| {
        let start = part.find("\ndefine").unwrap();
        &part[part[..=start].rfind("\n\n").unwrap_or(0)..]
    })
}

fn holds(check: &str, text: &str) -> bool {
    let (verb, wanted) = check.split_once(' ').unwrap();
    match verb {
        "has" => text.contains(wanted),
        "lacks" => !text.is_empty() && !text.contains(wanted),
        "is" if wanted == "gone" => text.is_empty(),
        "before" => {
            let (first, second) = wanted.split_once(" | ").unwrap();
            text.find(first).zip(text.find(second)).is_some_and(|(first, second)| first < second)
        }
        count => {
            text.matches(wanted.strip_prefix("times ").unwrap()).count() == count.parse::<usize>().unwrap()
        }
    }
}

#[test]
fn each_pass_gives_the_expected_shapes() {
    let (mut failures, mut count) = (String::new(), 0);
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/passes/shapes")).unwrap() {
        let source = std::fs::read_to_string(entry.unwrap().path()).unwrap();
        let (first, rest) = source.split_once('\n').unwrap();
        let mut module = parse(&source);
        run(&mut module, &Pass::parse_list(first.strip_prefix("; passes: ").unwrap()).unwrap());
        assert_valid(&module);
        let (output, mut checks) = (print(&module), Vec::new());
        for line in rest.lines() {
            checks.extend(line.strip_prefix("; "));
            let Some(start) = line.find('@').filter(|_| line.starts_with("define")) else { continue };
            let text = function(&output, line[start..].split('(').next().unwrap());
            count += checks.len();
            for check in checks.drain(..).filter(|check| !holds(check, text)) {
                failures += &format!("not true of {line}: {check}{text}\n");
            }
        }
    }
    assert!(failures.is_empty() && count > 0, "{failures}");
}

#[test]
fn pipelines_are_read_as_opt_spells_them() {
    let names =
        |list| Pass::parse_list(list).map(|passes| passes.iter().map(|pass| pass.name()).collect::<Vec<_>>());
    let nested = "function<eager-inv>(sroa<modify-cfg>,loop-mssa(licm)),early-cse,default<O3>";
    assert_eq!(names(nested).unwrap(), ["sroa", "licm", "gvn", "default<O3>"]);
    for unknown in ["sroa,vectorize", "default<O4>", "repeat<2>(dce)"] {
        assert!(names(unknown).unwrap_err().to_string().starts_with("there is no pass"));
    }
}

/// Nothing may recurse over a chain of instructions, blocks or calls.
#[test]
fn long_chains_need_no_deep_stack() {
    const COUNT: usize = 3000;
    let link = |n: usize| {
        let next = n + 1;
        format!(
            "%v{next} = xor i32 %v{n}, %x\n%c{n} = icmp ult i32 %v{next}, 7\nbr i1 %c{n}, label %b{n}, label %end\nb{n}:\n"
        )
    };
    let calls = |n: usize| format!("define void @g{n}() noinline {{ call void @g{}()\n ret void }}\n", n + 1);
    let (body, calls): (String, String) = (0..COUNT).map(|n| (link(n), calls(n))).unzip();
    let mut module = parse(&format!(
        "define i32 @f(i32 %v0, i32 %x) {{\n{body}ret i32 %v{COUNT}\nend:\nret i32 0\n}}\n{calls}declare void @g{COUNT}()"
    ));
    let optimise = move || {
        run(&mut module, &Pass::parse_list("default<O3>").unwrap());
        module
    };
    assert_valid(&std::thread::Builder::new().stack_size(256 << 10).spawn(optimise).unwrap().join().unwrap());
}
