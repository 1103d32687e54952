//! Shaders, started on the emulator from given registers: initial masks, killed lanes, helpers and whole waves.

use bcforge_codegen::{FileType, Options};
use bcforge_emulator::{Finished, Shader};
use bcforge_isa::Target;

use crate::harness::{check_lanes_on, checked, chips, compile, kernel, words};

/// `v0` holds the number of each lane.
struct Wave {
    options: Options,
    target: Target,
    /// Every lane of the wave.
    all: u64,
}

fn waves() -> impl Iterator<Item = Wave> {
    [
        ("gfx600", true),
        ("gfx803", true),
        ("gfx900", true),
        ("gfx1010", false),
        ("gfx1100", true),
        ("gfx1150", false),
        ("gfx1200", false),
    ]
    .into_iter()
    .map(|(cpu, wave64)| {
        let mut options = checked(cpu, if wave64 { "+wavefrontsize64" } else { "" });
        (options.triple, options.file_type) = (Some("amdgcn--".to_owned()), FileType::Assembly);
        let mut target = Target::parse(cpu).unwrap();
        target.wave64 = wave64;
        Wave { options, target, all: u64::MAX >> (64 - target.wave_size()) }
    })
}

impl Wave {
    fn run(&self, text: &str, exec: u64, sgprs: &[u32]) -> Finished {
        let assembly = String::from_utf8(compile(text, &self.options).unwrap()).unwrap();
        let code = bcforge_isa::assemble(&assembly, &self.target).unwrap().bytes;
        let mut shader = Shader::new(self.target, &code);
        (shader.exec, shader.sgprs, shader.buffers) = (exec, sgprs.to_vec(), vec![vec![0; 256]]);
        shader.vgprs = vec![std::array::from_fn(|lane| lane as u32)];
        shader.run(&Default::default()).unwrap_or_else(|error| panic!("{error}\n{assembly}"))
    }
}

fn lanes(mask: u64) -> impl Iterator<Item = usize> {
    (0..64).filter(move |lane| mask >> lane & 1 == 1)
}

/// Asserts that just the lanes of `mask` are active at the end, each with `expected` of its number in `v0`.
fn assert_result(end: &Finished, mask: u64, expected: impl Fn(u32) -> u32) {
    assert_eq!(end.exec, mask);
    let results: Vec<u32> = lanes(mask).map(|lane| end.vgpr(0)[lane]).collect();
    assert_eq!(results, lanes(mask).map(|lane| expected(lane as u32)).collect::<Vec<_>>());
}

#[test]
fn the_initial_mask_comes_first_wherever_it_is_asked_for() {
    let shader = |call: &str| {
        format!(
            "define amdgpu_vs float @f(i32 inreg %unused, i32 inreg %input, i32 %lane) {{
              %sum = add i32 %lane, %input
              call void @llvm.amdgcn.init.exec{call}
              %result = bitcast i32 %sum to float
              ret float %result }}"
        )
    };
    for wave in waves() {
        for mask in [0xf0f1, 0x8000_0001_8000_0000, u64::MAX] {
            assert_result(
                &wave.run(&shader(&format!("(i64 {})", mask as i64)), 2, &[0, 7]),
                mask & wave.all,
                |lane| lane + 7,
            );
        }
        for count in [1, 17, 31, wave.target.wave_size()] {
            let input = count << 8 | 0x80ff;
            let end = wave.run(&shader(".from.input(i32 %input, i32 8)"), 0, &[0, input]);
            assert_result(&end, u64::MAX >> (64 - count), |lane| lane + input);
        }
    }
}

#[test]
fn a_killed_lane_stays_dead_after_its_branch_and_its_loop() {
    let text = "define amdgpu_ps float @f(i32 inreg %bound, i32 %lane) {
        entry:
          br label %loop
        loop:
          %round = phi i32 [0, %entry], [%next, %latch]
          %bit = and i32 %lane, 1
          %is_odd = icmp ne i32 %bit, 0
          br i1 %is_odd, label %test, label %latch
        test:
          %sum = add i32 %lane, %round
          %lives = icmp ult i32 %sum, 9
          call void @llvm.amdgcn.kill(i1 %lives)
          br label %latch
        latch:
          %next = add i32 %round, 1
          %again = icmp ult i32 %next, 3
          br i1 %again, label %loop, label %done
        done:
          %is_low = icmp ult i32 %lane, %bound
          call void @llvm.amdgcn.kill(i1 %is_low)
          %result = bitcast i32 %lane to float
          call void @llvm.amdgcn.exp.f32(i32 0, i32 1, float %result, float poison, float poison, float poison, i1 true, i1 true)
          ret float %result }";
    for wave in waves() {
        let end = wave.run(text, wave.all, &[12]);
        assert_result(&end, 0b0101_0111_1111, |lane| lane);
        assert_eq!(end.exports.iter().map(|export| export.exec).collect::<Vec<_>>(), [0b0101_0111_1111]);
        // With no lane left the shader must still say that it is done.
        let exports = wave.run(text, wave.all, &[0]).exports;
        assert!(
            matches!(&exports[..], [only] if only.done && only.exec == 0 && only.components == [None; 4])
        );
    }
}

/// Each lane takes twice the number of its neighbour in the quad, and stores it.
const NEIGHBOUR: &str = "%double = shl i32 %lane, 1
    %theirs = call i32 @llvm.amdgcn.ds.swizzle(i32 %double, i32 32945)
    %kept = call i32 @llvm.amdgcn.WQM(i32 %theirs)
    %slot = getelementptr i32, ptr addrspace(1) %out, i32 %lane
    store i32 %kept, ptr addrspace(1) %slot";

fn assert_neighbours(wave: &Wave, body: &str, exec: u64, live: u64) {
    let text = format!(
        "define amdgpu_ps float @f(ptr addrspace(1) inreg %out, i32 %lane) {{
        {body}
        %result = bitcast i32 %lane to float
        ret float %result }}"
    );
    let address = Shader::buffer_address(0);
    let end = wave.run(&text, exec, &[address as u32, (address >> 32) as u32]);
    assert_result(&end, live, |lane| lane);
    let expected: Vec<u32> =
        (0..64).map(|lane| if live >> lane & 1 == 1 { 2 * (lane ^ 1) } else { 0 }).collect();
    assert_eq!(words(&end.buffers[0]), expected, "{:?}", wave.target);
}

#[test]
fn helper_lanes_compute_but_do_not_store() {
    for wave in waves() {
        assert_neighbours(&wave, &NEIGHBOUR.replace("WQM", "wqm"), 0x8421, 0x8421);
        assert_neighbours(&wave, &NEIGHBOUR.replace("WQM", "strict.wqm"), 0x8421, 0x8421);
        // Here the store comes while the helpers are still needed.
        let twice = NEIGHBOUR.replace("WQM", "wqm") + "\n%later = call i32 @llvm.amdgcn.wqm(i32 %lane)";
        assert_neighbours(&wave, &twice, 0x8421, 0x8421);
    }
}

#[test]
fn a_demoted_lane_goes_on_helping() {
    let demote = "%stays = icmp ne i32 %lane, 1\ncall void @llvm.amdgcn.wqm.demote(i1 %stays)\n";
    for wave in waves() {
        assert_neighbours(&wave, &(demote.to_owned() + &NEIGHBOUR.replace("WQM", "wqm")), 0x13, 0x11);
    }
}

#[test]
fn whole_wave_values_fill_inactive_lanes_and_harm_none() {
    // The odd lanes wait with values of their own while the even ones use the whole wave, in a callee too.
    let neighbour = "%filled = call i32 @llvm.amdgcn.set.inactive(i32 %id, i32 1000)
        %more = add i32 %filled, 1
        %swapped = call i32 @llvm.amdgcn.ds.swizzle(i32 %more, i32 32945)
        %sum = add i32 %swapped, %filled
        %whole = call i32 @llvm.amdgcn.strict.wwm(i32 %sum)";
    let body = format!(
        "%kept = mul i32 %id, 3
        %is_odd = trunc i32 %id to i1
        br i1 %is_odd, label %done, label %even
        even:
        {neighbour}
        %called = call i32 @callee(i32 %id)
        %both = add i32 %whole, %called
        br label %done
        done:
        %result = phi i32 [%kept, %entry], [%both, %even]"
    );
    let text =
        kernel(&body) + &format!("define i32 @callee(i32 %id) noinline {{\n{neighbour}\nret i32 %whole }}");
    check_lanes_on(chips(), &text, 11, |id| if id % 2 == 1 { 3 * id } else { 2 * (1001 + id) });
}
