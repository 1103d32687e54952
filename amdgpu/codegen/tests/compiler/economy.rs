//! The optimisations: each must show in the code, and leave the results right on every chip.

use crate::harness::{assembly, check_lanes, kernel};

const WORDS: usize = 8192;

/// A kernel in which `%table` points at words that each hold three times their index.
fn with_table(body: &str) -> String {
    let words: Vec<String> = (0..WORDS).map(|index| format!("i32 {}", 3 * index)).collect();
    let table = format!("@table = addrspace(1) global [{WORDS} x i32] [{}], align 16\n", words.join(", "));
    kernel(&body.replace("%table", "@table")) + &table
}

/// Adds up the words of the table at `%at` and these offsets.
fn sum_of(offsets: &[u32]) -> String {
    let mut body =
        "%row = getelementptr i32, ptr addrspace(1) %table, i32 %at\n%s0 = add i32 0, 0\n".to_owned();
    for (n, offset) in offsets.iter().enumerate() {
        body += &format!("%p{n} = getelementptr i32, ptr addrspace(1) %row, i32 {offset}\n");
        body += &format!("%w{n} = load i32, ptr addrspace(1) %p{n}\n%s{} = add i32 %s{n}, %w{n}\n", n + 1);
    }
    body + &format!("%result = add i32 %s{}, 0", offsets.len())
}

fn count(text: &str, cpu: &str, name: &str) -> usize {
    assembly(text, cpu).lines().filter(|line| line.trim_start().starts_with(name)).count()
}

#[test]
fn neighbouring_loads_become_one() {
    let text = with_table(&format!("%at = mul i32 %id, 5\n{}", sum_of(&[2, 0, 3, 1])));
    assert_eq!(count(&text, "gfx900", "global_load"), 1);
    check_lanes(&text, 9, |id| 3 * (20 * id + 6));
}

#[test]
fn a_store_between_two_loads_keeps_them_apart() {
    let text = with_table(
        "%at = shl i32 %id, 1
        %p = getelementptr i32, ptr addrspace(1) %table, i32 %at
        %q = getelementptr i32, ptr addrspace(1) %p, i32 1
        %a = load i32, ptr addrspace(1) %p
        %same = add i32 %a, 3
        %index = udiv i32 %same, 3
        %alias = getelementptr i32, ptr addrspace(1) %table, i32 %index
        store i32 1000, ptr addrspace(1) %alias
        %b = load i32, ptr addrspace(1) %q
        %result = add i32 %a, %b",
    );
    check_lanes(&text, 9, |id| 6 * id + 1000);
}

#[test]
fn far_offsets_share_an_addition() {
    let sum = |offsets: &[u32]| with_table(&format!("%at = mul i32 %id, 5\n{}", sum_of(offsets)));
    let (one, many) = (sum(&[0, 4000]), sum(&[0, 4000, 4010, 4100, 4200]));
    assert_eq!(count(&many, "gfx1100", "v_add_co_u32"), count(&one, "gfx1100", "v_add_co_u32"));
    check_lanes(&many, 9, |id| 3 * (25 * id + 16310));
}

#[test]
fn loads_are_issued_together_before_their_uses() {
    let text = with_table(&format!("%at = mul i32 %id, 5\n{}", sum_of(&[0, 10, 20, 30])));
    let code = assembly(&text, "gfx900");
    let loads = &code[code.find("global_load").unwrap()..code.rfind("global_load").unwrap()];
    assert!(!loads.contains("s_waitcnt"), "{code}");
}

#[test]
fn many_offsets_from_one_index_are_computed_again_and_not_spilled() {
    const OFFSETS: u32 = 300;
    let each = |line: &dyn Fn(u32) -> String| (1..=OFFSETS).map(line).collect::<String>();
    let before = each(&|n| format!("%x{n} = xor i32 %id, {}\n", n + 64));
    let inside = each(&|n| format!("%m{n} = mul i32 %s{}, 3\n%s{n} = xor i32 %m{n}, %x{n}\n", n - 1));
    let text = kernel(&format!(
        "{before}br label %start\nstart:\nbr label %loop
        loop:\n%s0 = phi i32 [1, %start], [%result, %loop]\n%i = phi i32 [0, %start], [%next, %loop]
        {inside}%result = add i32 %s{OFFSETS}, 0
        %next = add i32 %i, 1\n%again = icmp ult i32 %i, %id\nbr i1 %again, label %loop, label %done\ndone:"
    ));
    assert_eq!(count(&text, "gfx1100", "scratch_"), 0);
    let round = |id: u32, sum: u32| (1..=OFFSETS).fold(sum, |sum, n| sum.wrapping_mul(3) ^ id ^ (n + 64));
    check_lanes(&text, 3, |id| (0..=id).fold(1, |sum, _| round(id, sum)));
}

#[test]
fn halves_that_lie_side_by_side_are_added_at_once() {
    let text = with_table(
        "%p = getelementptr i32, ptr addrspace(1) %table, i32 %id
        %pair = load <2 x i16>, ptr addrspace(1) %p
        %sum = add <2 x i16> %pair, <i16 -1, i16 7>
        %result = bitcast <2 x i16> %sum to i32",
    );
    assert_eq!(count(&text, "gfx900", "v_pk_add_u16"), 1);
    check_lanes(&text, 9, |id| 7 << 16 | (3 * id).wrapping_sub(1) & 0xffff);
}

#[test]
fn bytes_from_two_words_take_one_permutation() {
    let text = kernel(
        "%a = mul i32 %id, 19088743
        %b = mul i32 %id, -1985229329
        %x = bitcast i32 %a to <4 x i8>
        %y = bitcast i32 %b to <4 x i8>
        %mixed = shufflevector <4 x i8> %x, <4 x i8> %y, <4 x i32> <i32 3, i32 4, i32 1, i32 6>
        %result = bitcast <4 x i8> %mixed to i32",
    );
    assert_eq!(count(&text, "gfx900", "v_perm_b32"), 1);
    check_lanes(&text, 9, |id| {
        let [a, b] = [19088743, -1985229329].map(|factor| (id as i32).wrapping_mul(factor).to_le_bytes());
        u32::from_le_bytes([a[3], b[0], a[1], b[2]])
    });
}

#[test]
fn a_wave_of_32_issues_independent_operations_in_pairs() {
    let text = "define [4 x float] @f() {\nret [4 x float] [float 1.0, float 2.0, float 4.0, float 0.5]\n}";
    assert_eq!([count(text, "gfx1100", "v_dual_mov_b32"), count(text, "gfx1030", "v_dual")], [2, 0]);
}
