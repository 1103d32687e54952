//! Every integer operation at many widths, on both units, against 128-bit arithmetic.

use crate::harness::{Dice, Expression, assembly, check_lanes_on, checked, chips, evaluate, kernel, rounds};

/// Operands of some width, without and with their signs.
#[derive(Clone, Copy)]
struct Operands {
    bits: u32,
    a: u128,
    b: u128,
    c: u128,
    sa: i128,
    sb: i128,
}

impl Operands {
    fn new([a, b, c]: [u128; 3], bits: u32) -> Operands {
        let signed = |value: u128| (value << (128 - bits)) as i128 >> (128 - bits);
        Operands { bits, a, b, c, sa: signed(a), sb: signed(b) }
    }

    fn max(self) -> u128 {
        u128::MAX >> (128 - self.bits)
    }

    fn signed_range(self) -> std::ops::RangeInclusive<i128> {
        !((self.max() >> 1) as i128)..=(self.max() >> 1) as i128
    }

    fn saturate(self, value: i128) -> Option<u128> {
        Some(value.clamp(*self.signed_range().start(), *self.signed_range().end()) as u128)
    }

    fn overflows(self, value: Option<i128>) -> Option<u128> {
        Some(value.is_none_or(|value| !self.signed_range().contains(&value)).into())
    }

    fn wraps(self, value: Option<u128>) -> Option<u128> {
        Some(value.is_none_or(|value| value > self.max()).into())
    }

    fn amount(self) -> u32 {
        (self.b % u128::from(self.bits)) as u32
    }

    /// `a:b`, shifted right.
    fn funnel(self, by: u32) -> Option<u128> {
        Some(self.a.checked_shl(self.bits - by).unwrap_or(0) | self.b.checked_shr(by).unwrap_or(0))
    }

    fn is_divisible(self) -> bool {
        self.sb != 0 && (self.sa, self.sb) != (*self.signed_range().start(), -1)
    }
}

/// `T` is the type and `W` its width. The host gives `None` for poison.
type Case = (&'static str, fn(Operands) -> Option<u128>);

#[rustfmt::skip]
const CASES: &[Case] = &[
    ("add T %a, %b", |x| Some(x.a.wrapping_add(x.b))),
    ("sub T %a, %b", |x| Some(x.a.wrapping_sub(x.b))),
    ("mul T %a, %b", |x| Some(x.a.wrapping_mul(x.b))),
    ("udiv T %a, %b", |x| x.a.checked_div(x.b)),
    ("urem T %a, %b", |x| x.a.checked_rem(x.b)),
    ("sdiv T %a, %b", |x| x.is_divisible().then(|| (x.sa / x.sb) as u128)),
    ("srem T %a, %b", |x| x.is_divisible().then(|| (x.sa % x.sb) as u128)),
    ("%rs = urem T %b, W\n%r = shl T %a, %rs", |x| Some(x.a << x.amount())),
    ("%rs = urem T %b, W\n%r = lshr T %a, %rs", |x| Some(x.a >> x.amount())),
    ("%rs = urem T %b, W\n%r = ashr T %a, %rs", |x| Some((x.sa >> x.amount()) as u128)),
    ("%rc = icmp slt T %a, %b\n%r = zext i1 %rc to T", |x| Some((x.sa < x.sb).into())),
    ("%rc = icmp uge T %a, %b\n%r = sext i1 %rc to T", |x| Some(if x.a >= x.b { u128::MAX } else { 0 })),
    ("%rc = icmp sgt T %a, %b\n%r = select i1 %rc, T %b, T %a", |x| Some(x.sa.min(x.sb) as u128)),
    ("%rc = icmp ne T %a, %b\n%r = select i1 %rc, T %c, T %a", |x| Some(if x.a != x.b { x.c } else { x.a })),
    ("%rc = icmp sgt T %a, -1\n%rn = sub T 0, %a\n%r = select i1 %rc, T %a, T %rn", |x| Some(x.sa.unsigned_abs())),
    ("call T @llvm.smax(T %a, T %b)", |x| Some(x.sa.max(x.sb) as u128)),
    ("call T @llvm.umin(T %a, T %b)", |x| Some(x.a.min(x.b))),
    ("call T @llvm.ctpop(T %a)", |x| Some(x.a.count_ones().into())),
    ("call T @llvm.ctlz(T %a, i1 0)", |x| Some((x.a.leading_zeros() + x.bits - 128).into())),
    ("call T @llvm.cttz(T %a, i1 0)", |x| Some(x.a.trailing_zeros().min(x.bits).into())),
    ("call T @llvm.bitreverse(T %a)", |x| Some(x.a.reverse_bits() >> (128 - x.bits))),
    ("call T @llvm.fshl(T %a, T %b, T %c)", |x| x.funnel(x.bits - (x.c % u128::from(x.bits)) as u32)),
    ("call T @llvm.fshr(T %a, T %b, T %c)", |x| x.funnel((x.c % u128::from(x.bits)) as u32)),
    ("call T @llvm.fshl(T %a, T %b, T 5)", |x| x.funnel(x.bits - 5)),
    ("call T @llvm.uadd.sat(T %a, T %b)", |x| Some(x.a.saturating_add(x.b).min(x.max()))),
    ("call T @llvm.usub.sat(T %a, T %b)", |x| Some(x.a.saturating_sub(x.b))),
    ("call T @llvm.sadd.sat(T %a, T %b)", |x| x.saturate(x.sa.saturating_add(x.sb))),
    ("call T @llvm.ssub.sat(T %a, T %b)", |x| x.saturate(x.sa.saturating_sub(x.sb))),
    ("call T @llvm.scmp(T %a, T %b)", |x| Some(x.sa.cmp(&x.sb) as i128 as u128)),
    ("%rp = call {T, i1} @llvm.umul.with.overflow(T %a, T %b)\n%ro = extractvalue {T, i1} %rp, 1\n%r = zext i1 %ro to T",
        |x| x.wraps(x.a.checked_mul(x.b))),
    ("%rp = call {T, i1} @llvm.smul.with.overflow(T %a, T %b)\n%ro = extractvalue {T, i1} %rp, 1\n%r = zext i1 %ro to T",
        |x| x.overflows(x.sa.checked_mul(x.sb))),
];

/// Operations whose `%b` is replaced by a constant, which takes other paths.
const WITH_CONSTANTS: std::ops::Range<usize> = 0..12;

fn expression(template: &str, bits: u32) -> Expression {
    let text = template.replace('T', &format!("i{bits}")).replace('W', &bits.to_string());
    Expression {
        text: if text.starts_with('%') { text } else { format!("%r = {text}") },
        result_type: format!("i{bits}"),
    }
}

fn check_width(bits: u32) {
    for round in 0..rounds() {
        let mut dice = Dice(u64::from(bits) + 1000 * round);
        let mut cases: Vec<(Case, Option<u128>)> = CASES.iter().map(|&case| (case, None)).collect();
        cases.extend(CASES[WITH_CONSTANTS].iter().map(|&case| (case, Some(dice.integer(bits)))));
        let fill = |(case, constant): &(Case, Option<u128>)| match constant {
            Some(constant) => expression(&case.0.replace("%b", &constant.to_string()), bits),
            None => expression(case.0, bits),
        };
        let expressions: Vec<Expression> = cases.iter().map(fill).collect();
        // Each width and round has another pair of chips.
        let (chips, turn) = (chips(), bits as usize + round as usize);
        let (gcn, rdna) = (&chips[turn % 6], &chips[6 + turn % 5]);
        for (options, is_uniform, count) in
            [(gcn, false, 64), (rdna, false, 32), (if bits.is_multiple_of(3) { gcn } else { rdna }, true, 3)]
        {
            let inputs: Vec<[u128; 3]> =
                (0..count).map(|_| std::array::from_fn(|_| dice.integer(bits))).collect();
            for (&[a, b, c], results) in
                inputs.iter().zip(evaluate(&format!("i{bits}"), &expressions, &inputs, options, is_uniform))
            {
                for ((case, constant), result) in cases.iter().zip(results) {
                    let x = Operands::new([a, constant.unwrap_or(b), c], bits);
                    let expected = case.1(x).map_or(result, |value| value & x.max());
                    assert_eq!(
                        result, expected,
                        "i{bits} {} of {a:#x}, {:#x}, {c:#x}, uniform: {is_uniform}, {:?}",
                        case.0, x.b, options.cpu
                    );
                }
            }
        }
    }
}

#[test]
fn within_one_word() {
    [7, 16, 24, 32].into_iter().for_each(check_width);
}

#[test]
fn within_two_words() {
    [33, 48, 64].into_iter().for_each(check_width);
}

#[test]
fn wider() {
    [65, 128].into_iter().for_each(check_width);
}

#[test]
fn narrow_vectors_keep_their_elements_apart() {
    type VectorCase = (&'static str, fn(u128, u128) -> u128);
    let cases: [VectorCase; 3] = [
        (
            "%ra = bitcast i48 %a to <6 x i8>\n\
             %rb = bitcast i48 %b to <6 x i8>\n\
             %rs = add <6 x i8> %ra, %rb\n\
             %r = bitcast <6 x i8> %rs to i48",
            |a, b| (0..6).map(|byte| (((a >> (8 * byte)) + (b >> (8 * byte))) & 0xff) << (8 * byte)).sum(),
        ),
        (
            "%ra = bitcast i48 %a to <4 x i12>\n\
             %rs = shufflevector <4 x i12> %ra, <4 x i12> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>\n\
             %r = bitcast <4 x i12> %rs to i48",
            |a, _| (0..4).map(|part| (a >> (12 * part) & 0xfff) << (36 - 12 * part)).sum(),
        ),
        (
            "%ra = bitcast i48 %a to <48 x i1>\n\
             %ri = urem i48 %b, 48\n\
             %rs = insertelement <48 x i1> %ra, i1 true, i48 %ri\n\
             %r = bitcast <48 x i1> %rs to i48",
            |a, b| a | 1 << (b % 48),
        ),
    ];
    let mut dice = Dice(1);
    let inputs: Vec<[u128; 3]> = (0..20).map(|_| std::array::from_fn(|_| dice.integer(48))).collect();
    for options in chips() {
        let results = evaluate("i48", &cases.map(|case| expression(case.0, 48)), &inputs, &options, false);
        let expected: Vec<Vec<u128>> =
            inputs.iter().map(|x| cases.iter().map(|case| case.1(x[0], x[1])).collect()).collect();
        assert_eq!(results, expected);
    }
}

#[test]
fn on_gfx90a_a_wide_shift_avoids_an_amount_in_the_last_vgpr() {
    let text = kernel(
        r#"%amount = call i32 asm "v_mov_b32 $0, $1", "={v7},v"(i32 %id)
        %wide = zext i32 %amount to i64
        %shifted = lshr i64 21474836487, %wide
        %result = trunc i64 %shifted to i32"#,
    );
    let reads_v7 = |cpu: &str| {
        assembly(&text, cpu).lines().any(|line| line.contains("v_lshrrev_b64") && line.contains(", v7,"))
    };
    assert_eq!(["gfx90a", "gfx942"].map(reads_v7), [false, true]);
    check_lanes_on(vec![checked("gfx90a", "")], &text, 40, |id| ((5u64 << 32 | 7) >> id) as u32);
}
