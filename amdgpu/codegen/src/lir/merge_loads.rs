//! Joins the loads of neighbouring kernel arguments into wide scalar loads.

use super::{Access, Function, InstId, Op, Space, Value};

/// The sizes of scalar loads in dwords, widest first.
const WIDTHS: [usize; 5] = [16, 8, 4, 2, 1];

/// `loads` has, by dword, the results of the single-dword loads from the argument segment, which
/// stand in the entry block. Those that are still there are merged.
pub(crate) fn run(function: &mut Function, loads: &[Option<Value>]) {
    let position: hashbrown::HashMap<Value, usize> = (function.insts(0).enumerate())
        .filter(|(_, inst)| matches!(inst.op, Op::Load(_)))
        .map(|(at, inst)| (inst.result(0), at))
        .collect();
    let is_live =
        |dword: usize| loads.get(dword).copied().flatten().is_some_and(|value| position.contains_key(&value));
    let mut replacement: hashbrown::HashMap<Value, Value> = hashbrown::HashMap::new();
    let mut dword = 0;
    while dword < loads.len() {
        // A wide load starts and ends on a wanted dword, and at most a quarter of it is waste.
        let suits = |&width: &usize| {
            let wanted = (dword..dword + width).filter(|&at| is_live(at)).count();
            is_live(dword) && is_live(dword + width - 1) && 4 * wanted >= 3 * width
        };
        let width = WIDTHS.into_iter().find(suits).unwrap_or(1);
        if let (Some(first), 2..) = (loads[dword], width) {
            let address = function.producer(first).map(|load| load.args.clone()).unwrap_or_default();
            let access = Access { may_be_scalar: true, ..Access::plain(Space::Global, 4 * width as u8) };
            let wide: InstId = function.new_inst(Op::Load(access), &address, vec![false; width]);
            function.blocks[0].insts[position[&first]] = wide;
            let old = loads[dword..dword + width].iter();
            replacement
                .extend(old.zip(function.inst(wide).results()).filter_map(|(&old, new)| Some((old?, new))));
        }
        dword += width;
    }
    for block in 0..function.blocks.len() {
        function.map_uses(block, |value| *replacement.get(&value).unwrap_or(&value));
    }
    super::cleanup::remove_dead_code(function);
}
