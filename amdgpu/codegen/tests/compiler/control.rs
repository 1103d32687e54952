//! Random control flow, irreducible cycles included, against a run of each lane here.

use std::fmt::Write;

use crate::harness::{Dice, check_lanes, chips, kernel, rounds, run, starved, words};

/// Variable 0 starts as the lane's number, and the others as constants, so they are uniform until
/// control flow or arithmetic makes them otherwise. The last counts back edges.
const VARIABLES: usize = 6;
const FUEL: usize = VARIABLES - 1;
const MOST_BACK_EDGES: u32 = 6;
const LANES: u32 = 45;

#[derive(Clone, Copy)]
enum Step {
    /// `to = to * 5 + from + constant`
    Mix { to: usize, from: usize, constant: u32 },
    /// The same, done by a function.
    Call { to: usize, from: usize },
    /// `flag ^= bit of from`
    Flip { from: usize, bit: u32 },
    /// `to += flag`
    Count { to: usize },
}

#[derive(Clone, Copy)]
enum Exit {
    Return,
    Jump(usize),
    /// On a bit of a variable, or on the flag. The first target may be behind, and then costs fuel.
    Branch(Option<(usize, u32)>, [usize; 2]),
    /// On the low two bits of a variable.
    Switch(usize, [usize; 3]),
}

struct Block {
    steps: Vec<Step>,
    exit: Exit,
}

fn generate(dice: &mut Dice) -> Vec<Block> {
    let count = 3 + dice.below(10);
    let block = |index: usize| {
        let step = |_| {
            let (to, from) = (dice.below(FUEL), dice.below(VARIABLES));
            match dice.below(12) {
                0 => Step::Call { to, from },
                1..4 => Step::Flip { from, bit: dice.below(3) as u32 },
                4..6 => Step::Count { to },
                _ => Step::Mix { to, from, constant: dice.below(100) as u32 },
            }
        };
        let steps = (0..index * 7 % 3).map(step).collect();
        if index + 1 == count {
            return Block { steps, exit: Exit::Return };
        }
        let ahead: [usize; 3] = std::array::from_fn(|_| index + 1 + dice.below(count - index - 1));
        let test = (dice.below(4) > 0).then(|| (dice.below(VARIABLES) * dice.below(2), dice.below(3) as u32));
        let exit = match dice.below(16) {
            0 if index > 1 => Exit::Return,
            0..3 => Exit::Jump(ahead[0]),
            3 => Exit::Switch(dice.below(VARIABLES), ahead),
            4..10 if index > 0 => {
                Exit::Branch(test, [1 + dice.below(index), [index + 1, ahead[0]][dice.below(2)]])
            }
            _ => Exit::Branch(test, [ahead[0], index + 1]),
        };
        Block { steps, exit }
    };
    (0..count).map(block).collect()
}

fn interpret(blocks: &[Block], lane: u32) -> u32 {
    let (mut values, mut flag, mut at) = ([lane, 1, 2, 3, 4, 0], false, 0);
    loop {
        for &step in &blocks[at].steps {
            match step {
                Step::Mix { to, from, constant } => {
                    values[to] = values[to].wrapping_mul(5).wrapping_add(values[from]).wrapping_add(constant)
                }
                Step::Call { to, from } => values[to] = values[to].wrapping_sub(values[from]),
                Step::Flip { from, bit } => flag ^= values[from] >> bit & 1 == 1,
                Step::Count { to } => values[to] = values[to].wrapping_add(flag.into()),
            }
        }
        at = match blocks[at].exit {
            Exit::Return => {
                return values
                    .iter()
                    .fold(flag.into(), |hash: u32, &value| hash.wrapping_mul(31).wrapping_add(value));
            }
            Exit::Jump(target) => target,
            Exit::Switch(variable, targets) => targets[(values[variable] as usize % 4).min(2)],
            Exit::Branch(test, targets) => {
                values[FUEL] += u32::from(targets[0] <= at);
                let holds = test.map_or(flag, |(variable, bit)| values[variable] >> bit & 1 == 1);
                targets[usize::from(!holds || (targets[0] <= at && values[FUEL] > MOST_BACK_EDGES))]
            }
        };
    }
}

/// Writes a program as IR in which every block has a phi for every variable.
#[derive(Default)]
struct Printer {
    text: String,
    names: usize,
}

impl Printer {
    fn emit(&mut self, instruction: String) -> String {
        self.names += 1;
        writeln!(self.text, "  %t{} = {instruction}", self.names).unwrap();
        format!("%t{}", self.names)
    }

    fn bit(&mut self, value: &str, bit: u32) -> String {
        let masked = self.emit(format!("and i32 {value}, {}", 1 << bit));
        self.emit(format!("icmp ne i32 {masked}, 0"))
    }

    /// `state` has the variables and then the flag.
    fn step(&mut self, step: Step, state: &mut [String]) {
        match step {
            Step::Mix { to, from, constant } => {
                let scaled = self.emit(format!("mul i32 {}, 5", state[to]));
                let sum = self.emit(format!("add i32 {scaled}, {}", state[from]));
                state[to] = self.emit(format!("add i32 {sum}, {constant}"));
            }
            Step::Call { to, from } => {
                state[to] = self.emit(format!("call i32 @minus(i32 {}, i32 {})", state[to], state[from]))
            }
            Step::Flip { from, bit } => {
                let bit = self.bit(&state[from], bit);
                state[VARIABLES] = self.emit(format!("xor i1 {}, {bit}", state[VARIABLES]));
            }
            Step::Count { to } => {
                let one = self.emit(format!("zext i1 {} to i32", state[VARIABLES]));
                state[to] = self.emit(format!("add i32 {}, {one}", state[to]));
            }
        }
    }

    /// Returns the terminator and its targets.
    fn exit(&mut self, exit: Exit, at: usize, state: &mut [String]) -> (String, Vec<usize>) {
        match exit {
            Exit::Return => {
                let flag = self.emit(format!("zext i1 {} to i32", state[VARIABLES]));
                let hash = state[..VARIABLES].iter().fold(flag, |hash, value| {
                    let scaled = self.emit(format!("mul i32 {hash}, 31"));
                    self.emit(format!("add i32 {scaled}, {value}"))
                });
                let slot = self.emit("getelementptr i32, ptr addrspace(1) %out, i32 %id".to_owned());
                (format!("store i32 {hash}, ptr addrspace(1) {slot}\n  ret void"), vec![])
            }
            Exit::Jump(target) => (format!("br label %b{target}"), vec![target]),
            Exit::Switch(variable, [zero, one, other]) => {
                let low = self.emit(format!("and i32 {}, 3", state[variable]));
                (
                    format!("switch i32 {low}, label %b{other} [i32 0, label %b{zero} i32 1, label %b{one}]"),
                    vec![zero, one, other],
                )
            }
            Exit::Branch(test, [first, second]) => {
                if first <= at {
                    state[FUEL] = self.emit(format!("add i32 {}, 1", state[FUEL]));
                }
                let mut holds =
                    test.map_or(state[VARIABLES].clone(), |(variable, bit)| self.bit(&state[variable], bit));
                if first <= at {
                    let has_fuel = self.emit(format!("icmp ule i32 {}, {MOST_BACK_EDGES}", state[FUEL]));
                    holds = self.emit(format!("and i1 {holds}, {has_fuel}"));
                }
                (format!("br i1 {holds}, label %b{first}, label %b{second}"), vec![first, second])
            }
        }
    }
}

fn print(blocks: &[Block]) -> String {
    let mut printer = Printer::default();
    let mut incoming = vec![vec![Vec::new(); VARIABLES + 1]; blocks.len()];
    incoming[0] =
        ["%id", "1", "2", "3", "4", "0", "false"].map(|value| vec![format!("[{value}, %entry]")]).to_vec();
    let mut bodies = Vec::new();
    for (at, block) in blocks.iter().enumerate() {
        let mut state: Vec<String> = (0..=VARIABLES).map(|variable| format!("%v{at}.{variable}")).collect();
        block.steps.iter().for_each(|&step| printer.step(step, &mut state));
        let (terminator, targets) = printer.exit(block.exit, at, &mut state);
        for target in targets {
            incoming[target]
                .iter_mut()
                .zip(&state)
                .for_each(|(phi, value)| phi.push(format!("[{value}, %b{at}]")));
        }
        bodies.push(format!("{}  {terminator}\n", std::mem::take(&mut printer.text)));
    }
    let mut text = "define i32 @minus(i32 %a, i32 %b) {\n  %r = sub i32 %a, %b\n  ret i32 %r\n}
define amdgpu_kernel void @main(ptr addrspace(1) %out) {
entry:\n  %id = call i32 @llvm.amdgcn.workitem.id.x()\n  br label %b0\n"
        .to_owned();
    for (at, (phis, body)) in incoming.iter().zip(bodies).enumerate() {
        writeln!(text, "b{at}:").unwrap();
        for (variable, phi) in phis.iter().enumerate() {
            let ty = if variable == VARIABLES { "i1" } else { "i32" };
            let definition = if phi.is_empty() {
                format!("freeze {ty} poison")
            } else {
                format!("phi {ty} {}", phi.join(", "))
            };
            writeln!(text, "  %v{at}.{variable} = {definition}").unwrap();
        }
        text += &body;
    }
    text + "}\n"
}

#[test]
fn random_graphs_give_each_lane_its_own_result() {
    for seed in 0..72 * rounds() {
        let blocks = generate(&mut Dice(seed));
        let options = chips()[seed as usize % chips().len()].clone();
        let options = if seed % 3 == 0 { starved(options) } else { options };
        let (text, expected) =
            (print(&blocks), (0..LANES).map(|lane| interpret(&blocks, lane)).collect::<Vec<_>>());
        assert_eq!(
            words(&run(&text, &options, LANES, LANES, &[vec![0; 4 * LANES as usize]])),
            expected,
            "seed {seed}\n{text}"
        );
    }
}

#[test]
fn uniform_values_leave_a_divergent_loop_as_each_lane_saw_them() {
    let body = "br label %loop
        loop:
          %count = phi i32 [0, %entry], [%next, %loop]
          %odd = phi i1 [false, %entry], [%flipped, %loop]
          %next = add i32 %count, 1
          %flipped = xor i1 %odd, true
          %again = icmp ult i32 %count, %id
          br i1 %again, label %loop, label %done
        done:
          %result = select i1 %odd, i32 %next, i32 1000";
    check_lanes(&kernel(body), 70, |id| if id % 2 == 1 { id + 1 } else { 1000 });
}

#[test]
fn lanes_meet_again_after_a_branch() {
    let body = "%low = icmp ult i32 %id, 5
          br i1 %low, label %some, label %all
        some:
          %few = call i64 @llvm.amdgcn.ballot(i1 true)
          br label %all
        all:
          %before = phi i64 [%few, %some], [0, %entry]
          %now = call i64 @llvm.amdgcn.ballot(i1 true)
          %both = add i64 %before, %now
          %result = trunc i64 %both to i32";
    check_lanes(&kernel(body), 20, |id| 0xfffff + if id < 5 { 0x1f } else { 0 });
}

#[test]
fn branches_reach_over_more_than_a_short_jump_can() {
    let body = r#"br label %loop
        loop:
          %count = phi i32 [0, %entry], [%result, %latch]
          %never = icmp eq i32 %id, 99
          br i1 %never, label %far, label %latch
        far:
          call void asm sideeffect "FILLER", ""()
          br label %latch
        latch:
          %result = add i32 %count, 1
          %again = icmp ult i32 %result, %id
          br i1 %again, label %loop, label %done
        done:"#;
    let text = kernel(&body.replace("FILLER", &"v_nop\\0A".repeat(33_000)));
    assert_eq!(words(&run(&text, &chips()[0], 4, 4, &[vec![0; 16]])), [1, 1, 2, 3]);
}

#[test]
fn a_value_is_handed_down_a_long_line_of_phis() {
    const LENGTH: u32 = 20;
    let line = |name: &str| -> String {
        let phi = |n: u32| format!("%{name}{n} = phi i32 [{n}, %entry], [%{name}{}, %loop]\n", n + 1);
        (0..LENGTH).map(phi).collect()
    };
    // One line ends in a divergent value, and the other in a uniform one that is in a VGPR.
    let text = kernel(&format!(
        "br label %loop\nloop:\n%i = phi i32 [0, %entry], [%next, %loop]\n{}{}
        %a{LENGTH} = add i32 %i, %id
        %real = uitofp i32 %i to float
        %b{LENGTH} = fptoui float %real to i32
        %next = add i32 %i, 1\n%again = icmp ult i32 %i, {}\nbr i1 %again, label %loop, label %done
        done:\n%result = add i32 %a0, %b0",
        line("a"),
        line("b"),
        LENGTH + 5
    ));
    check_lanes(&text, 9, |id| id + 2 * 5);
}
