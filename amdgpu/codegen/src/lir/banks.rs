//! Decides which values live in SGPRs, and so which operations run on the scalar unit.
//!
//! A value is scalar if it is uniform, the scalar unit can compute it, and its operands are scalar.
//! A truth value is always a lane mask in SGPRs. If it is scalar, the mask is all ones or all zeros;
//! otherwise only the bits of the active lanes mean anything.

use bcforge_isa::{Target, op};
use hashbrown::HashMap;

use super::divergence::Divergence;
use super::loops::Loops;
use super::{Def, Function, Inst, InstId, IntOp, Op, Predicate, Value, spread};

/// Makes every use after a ragged loop read a value that keeps what each lane saw last.
/// Returns whether it added any, which makes `divergence` stale.
pub(crate) fn add_escapes(function: &mut Function, loops: &Loops, divergence: &Divergence) -> bool {
    if !divergence.is_ragged.contains(&true) {
        return false;
    }
    let mut escapes: HashMap<Value, InstId> = HashMap::new();
    for block in 0..function.blocks.len() {
        // A divergent VGPR keeps its value in the lanes that have left; a lane mask does not.
        let needs_escape = |&value: &Value| {
            (function[value].is_bool || !divergence.is_divergent(value))
                && divergence.escapes(loops, value, block)
        };
        let mut replacement: HashMap<Value, Value> = HashMap::new();
        for value in function.uses(block).filter(needs_escape).collect::<Vec<_>>() {
            let is_bool = function[value].is_bool;
            let id =
                *escapes.entry(value).or_insert_with(|| function.new_inst(Op::Escape, &[value], [is_bool]));
            replacement.insert(value, function.inst(id).result(0));
        }
        if !replacement.is_empty() {
            function.map_uses(block, |value| *replacement.get(&value).unwrap_or(&value));
        }
    }
    for block in (0..function.blocks.len()).filter(|_| !escapes.is_empty()) {
        let escape = |value: Value| escapes.get(&value).copied();
        let mut insts: Vec<InstId> =
            function.blocks[block].params.iter().copied().filter_map(escape).collect();
        for &id in &function.blocks[block].insts {
            insts.push(id);
            insts.extend(function.inst(id).results().filter_map(escape));
        }
        function.blocks[block].insts = insts;
    }
    !escapes.is_empty()
}

/// For each value, whether it is scalar.
pub(crate) fn assign(function: &Function, divergence: &Divergence, target: &Target) -> Vec<bool> {
    let is_uniform = |index: usize| !divergence.is_divergent(Value(index as u32));
    let mut is_scalar: Vec<bool> = (0..function.value_count()).map(is_uniform).collect();
    let (mut changed, mut sweeps) = (true, 0);
    while std::mem::take(&mut changed) {
        sweeps += 1;
        if sweeps > spread::PLAIN_SWEEPS {
            spread::run(function, &mut is_scalar, false, |inst| !has_own_bank(inst));
        }
        for (id, block) in function.blocks.iter().enumerate() {
            for inst in function.insts(id) {
                if !may_be_scalar(inst, &is_scalar, target) {
                    inst.results().for_each(|result| is_scalar[result.index()] = false);
                }
            }
            for edge in block.terminator.edges() {
                for (param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
                    if is_scalar[param.index()] && !is_scalar[arg.index()] {
                        is_scalar[param.index()] = false;
                        changed |= edge.target <= id;
                    }
                }
            }
        }
    }
    debug_assert!(
        function.values.iter().zip(&is_scalar).all(|(info, &scalar)| scalar || info.def != Def::Undef)
    );
    is_scalar
}

/// Whether a uniform result is scalar wherever the operands are. The slots of a machine instruction have
/// decided its results' divergence.
fn has_own_bank(inst: &Inst) -> bool {
    matches!(inst.op, Op::PreferScalar | Op::Machine(_))
}

fn may_be_scalar(inst: &Inst, is_scalar: &[bool], target: &Target) -> bool {
    let has_scalar_operands = || inst.args.iter().all(|arg| is_scalar[arg.index()]);
    match &inst.op {
        Op::Valu(_) | Op::Saturating(_) => false,
        Op::Load(access) => access.may_be_scalar() && has_scalar_operands(),
        Op::Compare(predicate) if inst.args.len() == 4 => {
            matches!(predicate, Predicate::Eq | Predicate::Ne)
                && target.has(op::S_CMP_EQ_U64)
                && has_scalar_operands()
        }
        Op::Int(IntOp::MulHighSigned | IntOp::MulHighUnsigned) if !target.has(op::S_MUL_HI_U32) => false,
        _ => has_own_bank(inst) || has_scalar_operands(),
    }
}
